"""Causal logic models: typed predicates, and probabilistic formulas over them (Dash and Voortman, Defs. 1 to 3)."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from kb.clm.time import Clock
from kb.errors import InputError, Place, quoted, unknown
from kb.logic.formula import Atom, Call
from kb.logic.names import quote, spell, spell_call
from kb.logic.words import counted

TIME = "Time"
LONGEST_LAG = 1_000_000_000

Kind = Literal["open", "logged", "static"]
Form = Literal["event", "state", "signal", "starts", "ends"]

# The values that a band gives to a number.
LEVELS = ("low", "ok", "high")


@dataclass(frozen=True, slots=True)
class Predicate:
    """`types` leaves out the time, which is the last argument of all but static predicates.

    A state or a signal `S` lasts, and comes with two predicates for its changes, named `starts S` and `ends S`. The
    last of a signal's `types` is that of its value. Context is only ever a condition.
    """

    name: str
    types: tuple[str, ...]
    kind: Kind = "open"
    form: Form = "event"
    context: bool = False

    @property
    def lasts(self) -> bool:
        """Whether this is a state or a signal itself, and not one of its changes."""
        return self.form in ("state", "signal")

    @property
    def is_text(self) -> bool:
        """Whether the type of a signal's value, by ending in the word `text`, says that even a number is a name."""
        return bool(self.types) and re.search(r"(?i)\btext$", self.types[-1]) is not None

    @property
    def is_change(self) -> bool:
        return self.form in ("starts", "ends")

    @property
    def state(self) -> str | None:
        """The name of the state or signal that this is, or is a change of."""
        return self.name.partition(" ")[2] if self.is_change else self.name if self.lasts else None

    @property
    def changes(self) -> tuple[Predicate, ...]:
        """The start and the end of a state or a signal. Any other predicate has none."""
        forms: tuple[Form, ...] = ("starts", "ends") if self.lasts else ()
        return tuple(replace(self, name=f"{form} {self.name}", form=form) for form in forms)

    def __str__(self) -> str:
        types = self.types if self.kind == "static" else (*self.types, TIME)
        words = ["context"] if self.context else ["logged"] if self.kind == "logged" and self.form != "signal" else []
        words += [self.form] if self.lasts else []
        return " ".join([*([] if self.is_change else words), spell_call(self.name, map(spell, types))])


@dataclass(frozen=True, slots=True)
class Band:
    """The numbers that are `ok` for a signal, both ends included. Either end may be infinite.

    The band of a counter is one of its increase `per` some unit of time.

    >>> print(Band(0.1, 0.8), Band(-math.inf, 250), Band(0.1, 0.8).level(0.9))
    0.1..0.8 ..250 high
    """

    low: float
    high: float
    per: str | None = None

    def level(self, number: float) -> str:
        return LEVELS[(number >= self.low) + (number > self.high)]

    def __str__(self) -> str:
        ends = ("" if math.isinf(end) else repr(float(end)).removesuffix(".0") for end in (self.low, self.high))
        return "..".join(ends) + f" per {self.per}" * bool(self.per)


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
class CausalFormula:
    """A causal formula, or a prior if it has no causes, or an inhibitor if its effect is negated.

    The effect may follow in any of `width` ticks. `distinct` holds the pairs that `!=` keeps apart. Learning
    leaves the probability alone if it `is_held`. `note` says what normal runs showed.
    """

    probability: float
    causes: tuple[Condition, ...]
    effect: Condition
    width: int = 1
    distinct: tuple[tuple[Term, Term], ...] = ()
    place: Place | None = field(default=None, compare=False, repr=False)
    is_held: bool = field(default=False, compare=False, repr=False)
    note: str = field(default="", compare=False, repr=False)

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
    """`bands` is keyed by a signal and its arguments before the value, or `()` for the whole signal."""

    predicates: Mapping[str, Predicate]
    formulas: tuple[CausalFormula, ...]
    clock: Clock = field(default_factory=Clock)
    start: int | None = None
    bands: Mapping[tuple[str, tuple[str, ...]], Band] = field(default_factory=dict)

    def __str__(self) -> str:
        """The model as a .clm file."""
        header = [f"tick {self.clock}"] if self.clock.milliseconds else []
        header += [f"zone {self.clock.zone}"] if self.clock.zone else []
        header += [] if self.start is None else [f"start {self.clock.spell(self.start)}"]
        for predicate in self.predicates.values():
            header += [] if predicate.is_change else [str(predicate), *self.band_lines.get(predicate.name, ())]
        return "\n".join([*header, "", *(noted(str(one), one.note) for one in self.formulas), ""])

    @cached_property
    def states(self) -> dict[str, Predicate]:
        """The states and the signals, without their changes."""
        return {name: predicate for name, predicate in self.predicates.items() if predicate.lasts}

    @cached_property
    def band_lines(self) -> dict[str, list[str]]:
        """Each signal's bands, as a .clm file writes them."""
        lines: dict[str, list[str]] = {}
        for (signal, args), band in self.bands.items():
            lines.setdefault(signal, []).append(f"band {spell_signal(signal, args)}: {band}")
        return lines

    def band(self, signal: str, args: tuple[str, ...] = ()) -> Band | None:
        """The band of a ground signal, given its arguments before the value: its own, or else its signal's."""
        return self.bands.get((signal, args)) or self.bands.get((signal, ()))

    @cached_property
    def longest_lag(self) -> int:
        return max((formula.longest_lag for formula in self.formulas), default=0)

    @cached_property
    def constants(self) -> list[tuple[str, tuple[str | None, ...]]]:
        """Each use of constants in a formula or a band: the predicate, and its arguments with None for a variable."""
        conditions = (condition for formula in self.formulas for condition in (*formula.causes, formula.effect))
        uses = [(c.predicate, tuple(term if isinstance(term, str) else None for term in c.terms)) for c in conditions]
        for signal in dict.fromkeys(signal for signal, _ in self.bands):
            uses += [(signal, (*(None for _ in self.predicates[signal].types[1:]), level)) for level in LEVELS]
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

    def banded(self, event: Event) -> Event:
        """The event with a number for a signal's value replaced by its level, if the signal has a band."""
        state = self.predicates[event.predicate].state
        if state and event.args and (band := self.band(state, event.args[:-1])):
            with suppress(ValueError):
                return event._replace(args=(*event.args[:-1], band.level(float(event.args[-1]))))
        return event

    def event(self, atom: Atom) -> Event:
        """The event or static fact that an atom of a question or a fact file names."""
        predicate, call = declared(self.predicates, atom)
        args = tuple(term.text for term in call.terms[: len(predicate.types)])
        if predicate.kind == "static":
            return Event(predicate.name, args)
        return Event(predicate.name, args, self.clock.tick(call.terms[-1].text, call.terms[-1].place))


def noted(formula: str, note: str | None) -> str:
    """A formula's line in a .clm file."""
    return f"{formula}  # {note}" if note else formula


def spell_signal(signal: str, args: tuple[str, ...]) -> str:
    """A signal, or a ground signal, as a `band` line names it."""
    return spell_call(signal, map(quote, args)) if args else spell(signal)


def declared(predicates: Mapping[str, Predicate], atom: Atom, *, timed: bool = True) -> tuple[Predicate, Call]:
    """The predicate that an atom uses, which must be declared with as many arguments."""
    name = atom.call.predicate if atom.call else atom.name
    if name not in predicates:
        change, _, state = name.partition(" ")
        if change in ("starts", "ends") and state in predicates:
            raise InputError(f"{quoted(state)} is no state or signal, so it neither starts nor ends", atom.place)
        raise unknown("predicate", name, predicates, atom.place)
    predicate = predicates[name]
    given = len(atom.call.terms) if atom.call else 0
    needed = len(predicate.types) + (timed and predicate.kind != "static")
    if atom.call is None or given != needed:
        cause = f"{quoted(name)} takes {counted(needed, 'argument')}, as in {predicate}, but has {given} here"
        raise InputError(cause, atom.place)
    return predicate, atom.call
