"""The causes that discovery tries, and how often each came before an event.

A *link* is the left side of a formula without a window. Its *shape* says how its arguments meet the effect's
subjects: each is one of them, or is tied to one by a static relation, or is anything. The links of one shape differ
only in their type of event, so they are indexed and counted together.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from kb.budget import Budget
from kb.clm.facts.joins import Floats, Ints, among, distinct, matches, totals
from kb.clm.grounding.templates import FIRST
from kb.clm.learning.counting import matched, substituted
from kb.clm.learning.event_types import EventType
from kb.clm.learning.log import Log, ticks_within
from kb.clm.limits import most_rows
from kb.clm.model import CausalFormula, Condition, Variable
from kb.clm.time import ALWAYS, Span
from kb.inference.part import TooLarge

# The latest cause of a link has lag 0.
Antecedent = tuple[Condition, ...]
LagRange = tuple[int, int]

_THROUGH = Variable("M")


def subject_variables(count: int) -> tuple[Variable, ...]:
    return tuple(Variable("XYZ"[n] if count <= 3 else f"X{n + 1}") for n in range(count))


def delayed(link: Antecedent, ticks: int) -> Antecedent:
    return tuple(cause if cause.lag is None else replace(cause, lag=cause.lag + ticks) for cause in link)


def canonical(formula: CausalFormula) -> CausalFormula:
    """The formula without its probability, and with its variables named in order of appearance."""
    terms = (term for condition in (formula.effect, *formula.causes) for term in condition.terms)
    variables = dict.fromkeys(term for term in terms if isinstance(term, Variable))
    return replace(substituted(formula, {v: Variable(f"V{n}") for n, v in enumerate(variables)}), probability=0.0)


@dataclass(frozen=True, eq=False)
class Shape:
    """When each of some links held, for which values of the effect's subjects at `bound`.

    A *series* is one link with one such value: `series` has the values and then the link's number. `moments` has
    series * len(ticks) + the place of the tick among `ticks`, in order. `breadth` counts the effects of one moment.
    """

    links: Sequence[Antecedent]
    bound: list[int]
    breadth: float
    series: Ints
    ticks: Ints
    moments: Ints

    @staticmethod
    def of(links: Sequence[Antecedent], subjects: Sequence[str], log: Log, budget: Budget) -> Shape:
        variables = subject_variables(len(subjects))
        bound = [n for n, variable in enumerate(variables) if any(variable in cause.terms for cause in links[0])]
        tables, rows = [], 0
        for number, link in enumerate(links):
            found = matched(CausalFormula(0.0, link, link[0]), log, ALWAYS[0], budget)
            slots = {
                term: slot
                for c, own in zip(link, found.template.outline.conditions[1:], strict=True)
                for term, slot in zip(c.terms, own.key[1:], strict=True)
            }
            table = found.rows[:, [FIRST, *(slots[variables[n]] for n in bound)]]
            tables.append(np.column_stack([table, np.full(len(table), number)]))
            if (rows := rows + len(table)) > most_rows(budget):
                raise TooLarge
        table = np.vstack(tables)
        series, which = distinct(table[:, 1:])
        ticks, when = np.unique(table[:, 0], return_inverse=True)
        breadth = float(np.prod([float(log.size(name)) for n, name in enumerate(subjects) if n not in bound]))
        return Shape(links, bound, breadth, series, ticks, np.sort(which * len(ticks) + when))

    def coins(self, ticks: Ints, subjects: Ints, windows: Sequence[LagRange], budget: Budget) -> NDArray[np.float32]:
        """For each window, link and event, how often the link held at a lag within the window."""
        asked, where = distinct(np.column_stack([subjects[:, self.bound], ticks]))
        series, row = matches(self.series[:, :-1], asked[:, :-1], most_rows(budget))
        base, cell = series * len(self.ticks), self.series[series, -1] * len(asked) + row
        before = {
            lag: np.searchsorted(self.moments, base + np.searchsorted(self.ticks, asked[:, -1] - lag)[row])
            for lag in {lag for first, last in windows for lag in (first - 1, last)}
        }
        counts = np.zeros((len(windows), len(self.links) * len(asked)), np.float32)
        for number, (first, last) in enumerate(windows):
            counts[number, cell] = before[first - 1] - before[last]
        return counts.reshape(len(windows), len(self.links), len(asked)).take(where, axis=2)

    def tossed(self, windows: Sequence[LagRange], spans: Sequence[Span], step: int) -> Floats:
        """For each window and link, the number of its coins for all ground events of one type in these spans.

        A log that states only every so many ticks, its `step`, puts that many together. So lag 0 counts as all of them.
        """
        windows = [(first or 1 - step, last) for first, last in windows]
        series, when = np.divmod(self.moments, max(len(self.ticks), 1))
        reach = (ticks_within(spans, self.ticks + first, self.ticks + last) * self.breadth for first, last in windows)
        link = self.series[series, -1]
        return np.array([totals(link, coins[when].astype(np.float64), len(self.links)) for coins in reach])


def shapes(subjects: Sequence[str], causes: Sequence[EventType], log: Log, budget: Budget) -> Iterator[Shape]:
    """Every shape of one cause for an effect with subjects of these types, but those too large to hold."""
    families: defaultdict[tuple[str, ...], list[EventType]] = defaultdict(list)
    for cause in causes:
        families[cause.subjects].append(cause)
    for types, family in families.items():
        for terms, static in _sharings(types, subjects, log):
            with suppress(TooLarge):
                yield Shape.of([(cause.condition(terms), *static) for cause in family], subjects, log, budget)


def _sharings(
    cause: Sequence[str], effect: Sequence[str], log: Log
) -> Iterator[tuple[tuple[Variable, ...], Antecedent]]:
    targets = dict(zip(subject_variables(len(effect)), effect, strict=True))
    own = [Variable("ABC"[n] if len(cause) <= 3 else f"A{n + 1}") for n in range(len(cause))]
    choices = ([*(v for v in targets if targets[v] == name), own[n]] for n, name in enumerate(cause))
    for terms in product(*choices):
        if len(set(terms)) == len(terms):
            yield terms, ()
            for (term, name), target in product(zip(terms, cause, strict=True), targets):
                if term in own and target not in terms:
                    yield from ((terms, static) for static in _bridges(term, name, target, targets[target], log))


def _bridges(source: Variable, source_type: str, target: Variable, target_type: str, log: Log) -> Iterator[Antecedent]:
    """The static conditions that tie two variables: one relation between them, or membership of the same thing."""
    for name, predicate in log.model.predicates.items():
        if predicate.kind != "static" or not len(facts := log.facts[name]):
            continue
        for here, there in permutations(range(len(predicate.types)), 2):
            first, second = predicate.types[here], predicate.types[there]
            pairs = facts[:, [here + 1, there + 1]]
            mirrored = first == second and here > there and among(pairs[:, ::-1], pairs).all()
            if (first, second) == (source_type, target_type) and not mirrored:
                yield (_static(name, {here: source, there: target}, "S", log),)
            if first == source_type == target_type != second:
                ends = (source, "S"), (target, "R")
                yield tuple(_static(name, {here: end, there: _THROUGH}, rest, log) for end, rest in ends)


def _static(name: str, given: dict[int, Variable], rest: str, log: Log) -> Condition:
    positions = range(len(log.model.predicates[name].types))
    return Condition(name, tuple(given.get(n, Variable(f"{rest}{n + 1}")) for n in positions), lag=None)
