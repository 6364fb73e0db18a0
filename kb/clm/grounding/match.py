"""The one grounder: the ground instances of a template that fit some seeds (Dash and Voortman, Def. 4).

It never grounds a formula for all constants. A seed binds one condition: the effect, to find what leads into some
events, or a cause, to find what leads out of them. The other conditions are then joined to the facts one at a time,
for the whole batch, so that a stored database answers each join with one query.

Matches stay factorised. One stands for a run of ticks, and for every constant in a slot that no join needed. Questions
list them with `listed`, while learning and the trace only count them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kb.clm.facts.joins import Ints, ranges
from kb.clm.facts.relation import Patterns, Relation, Runs
from kb.clm.grounding.templates import ANY, FIRST, LAST, MEMBER, SEED, ZERO, Slots, Template


@dataclass(frozen=True, slots=True)
class Reading:
    """Which ground formulas count. By default, those whose causes hold if all that is not a fact is false.

    `true` gives the facts that fit some patterns, and `domain` a type's constants in the order of their names. No cause
    lies before `start`. A join of more than `most` rows raises TooLarge. Events in `also` count as true as well, and
    so, given `covered`, does every event outside it. A negated cause with a time is taken to hold unless `negations`
    is set, and every cause with a time unless `timed` is.
    """

    true: Callable[[Patterns], Relation]
    domain: Callable[[str], Ints]
    start: int
    most: float
    also: Relation | None = None
    covered: Relation | None = None
    negations: bool = True
    timed: bool = True


class Matches(NamedTuple):
    """Rows of a template's slots. Of its variables, those in `free` are still ANY."""

    template: Template
    rows: Ints
    free: frozenset[int]

    @property
    def formulas(self) -> Ints:
        return self.template.formulas[self.rows[:, MEMBER]]

    @property
    def widths(self) -> Ints:
        return self.template.widths[self.rows[:, MEMBER]]

    def lags(self, at: int) -> Ints:
        return self.template.lags[self.rows[:, MEMBER], at]

    def events(self, at: int, width: int) -> Ints:
        """The event of one condition in each match, if the window opens at the match's first tick."""
        key = self.template.outline.conditions[at].key
        events = self.rows[:, [*key, *[ZERO] * (width - len(key)), FIRST]]
        events[:, -1] -= self.lags(at)
        return events

    def filled(self, slots: Iterable[int], reading: Reading) -> Matches:
        """A match for each constant in each of these slots that is free."""
        rows, wanted = self.rows, sorted(self.free.intersection(slots))
        for slot in wanted if len(rows) else ():
            constants = reading.domain(self.template.types[slot])
            owner, place = ranges(np.zeros(len(rows), np.int64), np.full(len(rows), len(constants)), reading.most)
            rows = rows[owner]
            rows[:, slot] = constants[place]
        return Matches(self.template, rows, self.free.difference(wanted))

    def by_tick(self, reading: Reading) -> Matches:
        """A match for each tick of each run."""
        if (self.rows[:, FIRST] == self.rows[:, LAST]).all():
            return self
        owner, ticks = ranges(self.rows[:, FIRST], self.rows[:, LAST] + 1, reading.most)
        rows = self.rows[owner]
        rows[:, FIRST] = rows[:, LAST] = ticks
        return self._replace(rows=rows)


def match(template: Template, reading: Reading, seeds: Patterns | None = None, at: int = 0) -> Matches:
    """The matches whose condition `at` fits a seed, or without seeds all of them."""
    conditions = template.outline.conditions
    found = Matches(template, template.blank.copy(), frozenset(template.types))
    if seeds is not None:
        found = _seeded(found, seeds, at, reading)
    if template.timed and not template.outline.is_law:
        rows = found.rows
        rows[:, FIRST] = np.maximum(rows[:, FIRST], reading.start + template.lags.max(axis=1)[rows[:, MEMBER]])
        found = found._replace(rows=rows[rows[:, FIRST] <= rows[:, LAST]])
    waiting = [
        place
        for place, one in enumerate(conditions)
        if place not in (0, at) and (one.kind == "static" or (reading.timed and (one.positive or reading.negations)))
    ]
    while waiting and len(found.rows):
        place = min(waiting, key=lambda place: _breadth(conditions[place], found, reading))
        waiting.remove(place)
        found = (_joined if conditions[place].positive else _without)(found, place, reading)
    for pair in template.outline.distinct:
        found = found.filled(pair, reading)
        left, right = found.rows[:, pair].T
        if template.outline.is_ordered:
            domain = reading.domain(template.types[pair[0]])
            by_number = domain.argsort()
            left, right = (by_number[domain.searchsorted(side, sorter=by_number)] for side in (left, right))
        found = found._replace(rows=found.rows[left < right if template.outline.is_ordered else left != right])
    return found


def listed(found: Matches, first: Ints, last: Ints, reading: Reading) -> tuple[Matches, Ints]:
    """A match for each single ground formula whose effect lies between its seed's two ticks, and that effect's tick."""
    found = found.by_tick(reading)
    opens, seed = found.rows[:, FIRST], found.rows[:, SEED]
    stop = np.minimum(opens + found.widths, last[seed] + 1)
    owner, ticks = ranges(np.maximum(opens, first[seed]), stop, reading.most)
    return found._replace(rows=found.rows[owner]), ticks


def _breadth(cause: Slots, found: Matches, reading: Reading) -> tuple[bool, bool, bool, bool, int]:
    """Joins that only filter go first, and those that must try every constant go last."""
    free = len(found.free.intersection(cause.key))
    tries_all = not cause.positive or (cause.kind == "open" and reading.covered is not None)
    is_scan = cause.kind == "static" and found.template.types.keys().isdisjoint(set(cause.key) - found.free)
    return bool(free) and tries_all, bool(free), is_scan, cause.kind != "static", free


def _seeded(found: Matches, seeds: Patterns, at: int, reading: Reading) -> Matches:
    template, key = found.template, found.template.outline.conditions[at].key
    seeds = seeds.on(place for place, column in enumerate(seeds.columns) if column < len(key))
    fixed = seeds.on(place for place, column in enumerate(seeds.columns) if key[column] not in template.types)
    runs = template.members[at].overlapping(fixed, reading.most)
    rows, lags = template.blank[runs.row], template.lags[runs.row, at]
    rows[:, SEED], rows[:, LAST] = runs.pattern, runs.last + lags
    rows[:, FIRST] = runs.first + (lags if at else 1 - template.widths[runs.row])
    return _bound(found._replace(rows=rows), [key[column] for column in seeds.columns], seeds.values[runs.pattern])


def _bound(found: Matches, slots: Iterable[int], values: Ints) -> Matches:
    """The matches with these values in their free slots. A variable that stands twice must get the same value."""
    rows, free, differs = found.rows, set(found.free), np.zeros(len(values), np.bool_)
    for column, slot in enumerate(slots):
        if slot in free:
            rows[:, slot] = values[:, column]
            free.remove(slot)
        elif slot in found.free:
            differs |= rows[:, slot] != values[:, column]
    return Matches(found.template, rows[~differs] if differs.any() else rows, frozenset(free))


def _patterns(found: Matches, at: int) -> Patterns:
    key, lags = found.template.outline.conditions[at].key, found.lags(at)
    columns = tuple(column for column, slot in enumerate(key) if slot not in found.free)
    values = found.rows[:, [key[column] for column in columns]]
    return Patterns(columns, values, found.rows[:, FIRST] - lags, found.rows[:, LAST] - lags)


def _narrowed(found: Matches, at: int, runs: Runs) -> Matches:
    """The matches in which a cause holds over these runs."""
    found = found._replace(rows=found.rows.take(runs.pattern, axis=0))
    lags = found.lags(at)
    found.rows[:, FIRST], found.rows[:, LAST] = runs.first + lags, runs.last + lags
    found.rows[:, found.template.outline.conditions[at].fact] = runs.row
    return found


def _joined(found: Matches, at: int, reading: Reading) -> Matches:
    cause, patterns, parts = found.template.outline.conditions[at], _patterns(found, at), []
    if reading.covered is not None and cause.kind != "static":
        known = reading.covered.overlapping(patterns.on([0]))
        if (
            len(known.first) != len(patterns.first)
            or (known.last - known.first != patterns.last - patterns.first).any()
        ):
            parts.append(_narrowed(found, at, reading.covered.gaps(patterns.on([0]))).filled(cause.key, reading))
            parts[0].rows[:, cause.fact] = ANY
            found, patterns = _narrowed(found, at, known), patterns.within(known)
    for relation in (reading.true(patterns), reading.also) if len(found.rows) else ():
        if relation:
            runs = relation.overlapping(patterns, reading.most)
            parts.append(_bound(_narrowed(found, at, runs), cause.key, relation.keys.take(runs.row, axis=0)))
    rows = parts[0].rows if len(parts) == 1 else np.concatenate([found.rows[:0], *(part.rows for part in parts)])
    return Matches(found.template, rows, found.free.difference(cause.key))


def _without(found: Matches, at: int, reading: Reading) -> Matches:
    found = found.filled(found.template.outline.conditions[at].key, reading)
    patterns = _patterns(found, at)
    return _narrowed(found, at, reading.true(patterns).gaps(patterns))
