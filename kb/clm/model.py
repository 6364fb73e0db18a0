"""Causal logic models: typed predicates, and probabilistic formulas over them (Dash and Voortman, Defs. 1 to 3)."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from kb.clm.time import Clock
from kb.errors import InputError, Place, quoted, unknown
from kb.logic.formula import Atom, Call
from kb.logic.names import quote, spell, spell_call
from kb.logic.words import counted

TIME = "Time"
LONGEST_LAG = 100_000

Kind = Literal["open", "logged", "static"]


@dataclass(frozen=True, slots=True)
class Predicate:
    """`types` leaves out the time, which is the last argument of all but static predicates."""

    name: str
    types: tuple[str, ...]
    kind: Kind = "open"

    def __str__(self) -> str:
        types = self.types if self.kind == "static" else (*self.types, TIME)
        return ("logged " if self.kind == "logged" else "") + spell_call(self.name, map(spell, types))


class Event(NamedTuple):
    """A ground predicate. A static fact is one whose tick is 0, and means nothing."""

    predicate: str
    args: tuple[str, ...]
    tick: int = 0


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


Term = Variable | str


def _spelled(term: Term) -> str:
    return term.name if isinstance(term, Variable) else quote(term)


@dataclass(frozen=True, slots=True)
class Condition:
    """A cause or an effect. A cause's `lag` counts the ticks from it to the effect's first; a static one has None."""

    predicate: str
    terms: tuple[Term, ...]
    positive: bool = True
    lag: int | None = 0

    def spell(self, time: str | None) -> str:
        terms = [*map(_spelled, self.terms), *([] if time is None else [time])]
        return ("" if self.positive else "not ") + spell_call(self.predicate, terms)


@dataclass(frozen=True)
class Formula:
    """A causal formula, or a prior if it has no causes, or an inhibitor if its effect is negated.

    The effect may follow in any of `width` ticks. `distinct` holds the pairs that `!=` keeps apart.
    """

    probability: float
    causes: tuple[Condition, ...]
    effect: Condition
    width: int = 1
    distinct: tuple[tuple[Term, Term], ...] = ()
    place: Place | None = field(default=None, compare=False, repr=False)

    @cached_property
    def coin(self) -> float:
        """The probability of each ground instance's coin: a cause spreads its probability over its window."""
        if self.width == 1 or not self.effect.positive or self.probability == 1:
            return self.probability
        return -math.expm1(math.log1p(-self.probability) / self.width)

    @cached_property
    def is_instant(self) -> bool:
        """Whether a cause may share the effect's tick."""
        return any(cause.lag == 0 for cause in self.causes)

    @property
    def longest_lag(self) -> int:
        return max((cause.lag + self.width - 1 for cause in self.causes if cause.lag is not None), default=0)

    @cached_property
    def body(self) -> str:
        """The formula without its probability."""
        names = {term.name for c in (*self.causes, self.effect) for term in c.terms if isinstance(term, Variable)}
        time = next(name for name in ("T" + "_" * n for n in range(len(names) + 1)) if name not in names)
        lags = [cause.lag for cause in self.causes if cause.lag is not None]
        first = min(lags, default=0)
        causes = [
            cause.spell(None if cause.lag is None else time if cause.lag == first else f"{time}-{cause.lag - first}")
            for cause in self.causes
        ]
        causes += [f"{_spelled(left)} != {_spelled(right)}" for left, right in self.distinct]
        window = f"..{first + self.width - 1}" if self.width > 1 else ""
        effect = self.effect.spell(f"{time}+{first}{window}" if lags else time)
        return f"{' and '.join(causes)} -> {effect}" if causes else effect

    def __str__(self) -> str:
        return f"{self.probability!r}: {self.body}"


@dataclass(frozen=True)
class CausalLogicModel:
    predicates: Mapping[str, Predicate]
    formulas: tuple[Formula, ...]
    clock: Clock = field(default_factory=Clock)
    start: int | None = None

    def __str__(self) -> str:
        """The model as a .clm file."""
        header = [f"tick {self.clock}"] if self.clock.milliseconds else []
        header += [f"zone {self.clock.zone}"] if self.clock.zone else []
        header += [] if self.start is None else [f"start {self.clock.spell(self.start)}"]
        return "\n".join([*header, *map(str, self.predicates.values()), "", *map(str, self.formulas), ""])

    @cached_property
    def longest_lag(self) -> int:
        return max((formula.longest_lag for formula in self.formulas), default=0)

    @cached_property
    def constants(self) -> list[tuple[str, tuple[str | None, ...]]]:
        """Each use of constants in a formula: the predicate, and its arguments with None for a variable."""
        conditions = (condition for formula in self.formulas for condition in (*formula.causes, formula.effect))
        uses = ((c.predicate, tuple(term if isinstance(term, str) else None for term in c.terms)) for c in conditions)
        return [use for use in dict.fromkeys(uses) if any(use[1])]

    def start_of_time(self, earliest: int | None) -> int:
        """The first tick at which anything can happen, given that of the earliest stated event."""
        if self.start is not None or earliest is None:
            return self.start or 0
        start = earliest - self.longest_lag
        return start if self.clock.milliseconds else min(earliest, max(0, start))

    def spell(self, event: Event) -> str:
        """An event or a static fact as a user would type it."""
        time = [] if self.predicates[event.predicate].kind == "static" else [self.clock.spell(event.tick)]
        return spell_call(event.predicate, [*map(spell, event.args), *time])

    def event(self, atom: Atom) -> Event:
        """The event or static fact that an atom of a question or a fact file names."""
        predicate, call = declared(self.predicates, atom)
        args = tuple(term.text for term in call.terms[: len(predicate.types)])
        if predicate.kind == "static":
            return Event(predicate.name, args)
        return Event(predicate.name, args, self.clock.tick(call.terms[-1].text, call.terms[-1].place))


def declared(predicates: Mapping[str, Predicate], atom: Atom, *, timed: bool = True) -> tuple[Predicate, Call]:
    """The predicate that an atom uses, which must be declared with as many arguments."""
    name = atom.call.predicate if atom.call else atom.name
    if name not in predicates:
        raise unknown("predicate", name, predicates, atom.place)
    predicate = predicates[name]
    given = len(atom.call.terms) if atom.call else 0
    needed = len(predicate.types) + (timed and predicate.kind != "static")
    if atom.call is None or given != needed:
        cause = f"{quoted(name)} takes {counted(needed, 'argument')}, as in {predicate}, but has {given} here"
        raise InputError(cause, atom.place)
    return predicate, atom.call
