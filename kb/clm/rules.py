"""A model's formulas made ready to match: variables numbered, and each formula findable by its effect or a cause."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kb.clm.model import CausalLogicModel, Condition, Event, Formula, Kind, Term, Variable

Binding = tuple[str | None, ...]


class Slots(NamedTuple):
    """A condition, with each term as a position in the binding."""

    predicate: str
    slots: tuple[int, ...]
    positive: bool
    lag: int | None
    kind: Kind


class Rule:
    """Formula `number`, counting from 1. `blank` is the binding that holds only its constants."""

    def __init__(self, model: CausalLogicModel, number: int, formula: Formula) -> None:
        self.number, self.formula = number, formula
        self.coin, self.width, self.produces = formula.coin, formula.width, formula.effect.positive
        terms: dict[Term, int] = {}

        def compiled(condition: Condition) -> Slots:
            slots = tuple(terms.setdefault(term, len(terms)) for term in condition.terms)
            kind = model.predicates[condition.predicate].kind
            return Slots(condition.predicate, slots, condition.positive, condition.lag, kind)

        self.effect = compiled(formula.effect)
        self.causes = [compiled(cause) for cause in formula.causes]
        self.timed = [(at, cause.positive) for at, cause in enumerate(self.causes) if cause.lag is not None]
        self.distinct = [[terms.setdefault(term, len(terms)) for term in pair] for pair in formula.distinct]
        self.blank: Binding = tuple(None if isinstance(term, Variable) else term for term in terms)
        self._orders: dict[tuple[object, ...], tuple[Slots, ...]] = {}

    def order(self, binding: Binding, matched: int | None = None, *, only_true: bool = False) -> tuple[Slots, ...]:
        """The causes that remain, in the order to match them: first those that facts narrow down.

        With `only_true`, unknown events will not be listed, so a few ticks hold fewer than a whole static relation.
        """
        key = (matched, only_true, *[value is None for value in binding])
        if key not in self._orders:
            bound = {slot for slot, value in enumerate(binding) if value is not None}
            remaining = [cause for at, cause in enumerate(self.causes) if at != matched]
            chosen = []
            while remaining:
                cause = min(remaining, key=lambda one: _breadth(one, bound, only_true))
                remaining.remove(cause)
                chosen.append(cause)
                bound.update(cause.slots)
            self._orders[key] = tuple(chosen)
        return self._orders[key]


def _breadth(cause: Slots, bound: set[int], only_true: bool) -> tuple[bool, bool, bool, bool, int]:
    free = len(set(cause.slots) - bound)
    is_listed = not cause.positive or (cause.kind == "open" and not only_true)
    is_scanned = only_true and cause.kind == "static" and bound.isdisjoint(cause.slots)
    return bool(free) and is_listed, bool(free), is_scanned, cause.kind != "static", free


class Link(NamedTuple):
    """A ground formula, which has a coin of its own. `causes` follow the formula's, the static ones included."""

    rule: Rule
    effect: Event
    causes: tuple[Event, ...]

    @property
    def timed(self) -> list[tuple[Event, bool]]:
        """Each cause that has a time, with the value that it needs."""
        return [(self.causes[at], positive) for at, positive in self.rule.timed]


def bind(binding: Binding, slots: Sequence[int], args: Sequence[str | None]) -> Binding | None:
    """The binding extended so that the slots hold these arguments, if it can be."""
    values = list(binding)
    for slot, arg in zip(slots, args, strict=False):
        if values[slot] is None:
            values[slot] = arg
        elif values[slot] != arg and arg is not None:
            return None
    return tuple(values)


class _Index:
    """Conditions by predicate and by their first constant, so that thousands of formulas cost only those that fit."""

    def __init__(self) -> None:
        self._entries: dict[str, dict[int, dict[str | None, list[tuple[Rule, int]]]]] = {}

    def add(self, rule: Rule, position: int, condition: Slots) -> None:
        constants = [(at, rule.blank[slot]) for at, slot in enumerate(condition.slots) if rule.blank[slot] is not None]
        at, constant = constants[0] if constants else (-1, None)
        self._entries.setdefault(condition.predicate, {}).setdefault(at, {}).setdefault(constant, []).append(
            (rule, position)
        )

    def fitting(self, predicate: str, args: Sequence[str | None]) -> Iterator[tuple[Rule, int]]:
        for at, by_constant in self._entries.get(predicate, {}).items():
            if at >= 0 and args[at] is not None:
                yield from by_constant.get(args[at], ())
            else:
                for entries in by_constant.values():
                    yield from entries


class Rules:
    def __init__(self, model: CausalLogicModel) -> None:
        self.model = model
        self.all = [Rule(model, number, formula) for number, formula in enumerate(model.formulas, 1)]
        self.by_effect, self.by_cause, self._priors = _Index(), _Index(), _Index()
        for rule in self.all:
            self.by_effect.add(rule, -1, rule.effect)
            if not rule.causes:
                self._priors.add(rule, -1, rule.effect)
            for at, _ in rule.timed:
                self.by_cause.add(rule, at, rule.causes[at])
        self.has_hidden = any(predicate.kind == "open" for predicate in model.predicates.values())
        self.has_instant = any(formula.is_instant for formula in model.formulas)
        # Where nothing is certain, any values of any events are possible.
        primed = {
            r.effect.predicate
            for r in self.all
            if not r.causes and r.coin and len({*r.effect.slots}) == len(r.effect.slots) and not any(r.blank)
        }
        timed = {name for name, predicate in model.predicates.items() if predicate.kind != "static"}
        self.allows_anything = timed <= primed and all(rule.coin < 1 for rule in self.all)

    def priors(self, event: Event) -> list[float]:
        return [
            rule.coin
            for rule, _ in self._priors.fitting(event.predicate, event.args)
            if bind(rule.blank, rule.effect.slots, event.args) is not None
        ]
