"""The one index of facts: keys that hold over runs of ticks.

An event is a run of one tick and a static fact a run of all of them. The predicate is the first column of a key like
any other, so one look-up serves any number of predicates at once.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kb.clm.facts.joins import Ints, Mask, codes, ranges
from kb.clm.time import ALWAYS, Span


class Patterns(NamedTuple):
    """Each row asks for the keys that have its `values` in these `columns`, between its `first` and `last` tick."""

    columns: tuple[int, ...]
    values: Ints
    first: Ints
    last: Ints

    @staticmethod
    def of_events(rows: Ints) -> Patterns:
        return Patterns(tuple(range(rows.shape[1] - 1)), rows[:, :-1], rows[:, -1], rows[:, -1])

    @staticmethod
    def of_predicates(predicates: Iterable[int], span: Span = ALWAYS) -> Patterns:
        values = np.fromiter(predicates, np.int64)[:, None]
        return Patterns((0,), values, np.full(len(values), span[0]), np.full(len(values), span[1]))

    def on(self, positions: Iterable[int]) -> Patterns:
        """The same with only some of its columns."""
        kept = list(positions)
        return self._replace(columns=tuple(self.columns[at] for at in kept), values=self.values[:, kept])

    def only(self, which: Mask | Ints) -> Patterns:
        return Patterns(self.columns, self.values[which], self.first[which], self.last[which])

    def merged(self) -> Patterns:
        """The same ticks for the same values, each asked for once."""
        key = codes(self.values)[0]
        by_first, by_last = (np.lexsort((end, key)) for end in (self.first, self.last))
        key, first, last = key[by_first], self.first[by_first], self.last[by_last]
        opens = np.append(True, (key[1:] != key[:-1]) | (first[1:] > last[:-1] + 1))[: len(key)]
        return Patterns(self.columns, self.values[by_first[opens]], first[opens], last[np.roll(opens, -1)])

    def within(self, runs: Runs) -> Patterns:
        return Patterns(self.columns, self.values[runs.pattern], runs.first, runs.last)


class Runs(NamedTuple):
    """Parts of some patterns' spans. `row` is the row of the relation that holds over each."""

    pattern: Ints
    row: Ints
    first: Ints
    last: Ints

    def only(self, which: Mask | Ints) -> Runs:
        return Runs(self.pattern[which], self.row[which], self.first[which], self.last[which])


_NONE = Runs(*np.zeros((4, 0), np.int64))


class Relation:
    """It never changes. It is sorted on demand by whichever columns patterns bind.

    >>> down = Relation(np.array([[0, 7], [0, 7]]), np.array([2, 8]), np.array([4, 8]))
    >>> asked = Patterns((0, 1), np.array([[0, 7]]), np.array([3]), np.array([9]))
    >>> [(runs.first.tolist(), runs.last.tolist()) for runs in (down.overlapping(asked), down.gaps(asked))]
    [([3, 8], [4, 8]), ([5, 9], [7, 9])]
    """

    def __init__(self, keys: Ints, first: Ints, last: Ints) -> None:
        self.keys, self.first, self.last = keys, first, last
        self._indexes: dict[tuple[int, ...], _Index] = {}

    @staticmethod
    def of_events(rows: Ints) -> Relation:
        return Relation(rows[:, :-1], rows[:, -1], rows[:, -1])

    @staticmethod
    def of_spans(spans: Iterable[tuple[int, Span]]) -> Relation:
        """Spans of whole predicates."""
        rows = np.array([(predicate, *span) for predicate, span in spans], np.int64).reshape(-1, 3)
        return Relation(rows[:, :1], rows[:, 1], rows[:, 2])

    def __len__(self) -> int:
        return len(self.keys)

    def __add__(self, other: Relation) -> Relation:
        """The rows of this relation, and then those of the other."""
        columns = zip((self.keys, self.first, self.last), (other.keys, other.first, other.last), strict=True)
        return Relation(*map(np.concatenate, columns))

    def only(self, which: Mask | Ints) -> Relation:
        return Relation(self.keys[which], self.first[which], self.last[which])

    def starts(self, which: Mask | Ints) -> Ints:
        """The event with which each of these rows begins."""
        return np.column_stack([self.keys[which], self.first[which]])

    def overlapping(self, patterns: Patterns, most: float = math.inf) -> Runs:
        """Where the rows that fit each pattern hold within its span, in the order of the patterns and then of time."""
        if not (len(self.keys) and len(patterns.first)):
            return _NONE
        if patterns.columns not in self._indexes:
            self._indexes[patterns.columns] = _Index(self.keys[:, patterns.columns], self.first, self.last)
        pattern, row = self._indexes[patterns.columns].find(patterns, most)
        first = np.maximum(self.first[row], patterns.first[pattern])
        runs = Runs(pattern, row, first, np.minimum(self.last[row], patterns.last[pattern]))
        return runs if (is_real := first <= runs.last).all() else runs.only(is_real)

    def gaps(self, patterns: Patterns) -> Runs:
        """The parts of each pattern's span in which no row fits it. The rows that fit one must not overlap."""
        held, everyone = self.overlapping(patterns), np.arange(len(patterns.first))
        opening = np.concatenate([everyone, held.pattern])
        order = opening.argsort(kind="stable")
        first = np.concatenate([patterns.first, held.last + 1])[order]
        closing = np.concatenate([held.pattern, everyone]).argsort(kind="stable")
        last = np.concatenate([held.first - 1, patterns.last])[closing]
        return Runs(opening[order], np.full(len(order), -1), first, last).only(first <= last)

    def rows_of(self, events: Ints) -> Ints:
        """For each event, a row that holds it, or -1."""
        found, rows = self.overlapping(Patterns.of_events(events)), np.full(len(events), -1)
        rows[found.pattern] = found.row
        return rows


class _Index:
    """Rows sorted by a hash of some columns and then by time. Keys are compared too, so a clash loses nothing."""

    def __init__(self, keys: Ints, first: Ints, last: Ints) -> None:
        for attempt in range(1, len(keys) + 2):
            self._factors = np.array([_mixed(attempt << 8 | column) for column in range(keys.shape[1])], np.int64)
            self._hashes, examples, key = np.unique(keys @ self._factors, return_index=True, return_inverse=True)
            self._keys = keys[examples]
            if (self._keys[key] == keys).all():
                break
        self._ticks, tick = np.unique(np.concatenate([first, last]), return_inverse=True)
        starts, ends = key * len(self._ticks) + tick.reshape(2, -1)
        self._order = starts.argsort(kind="stable")
        self._starts, self._ends = starts[self._order], np.maximum.accumulate(ends[self._order])

    def find(self, patterns: Patterns, most: float) -> tuple[Ints, Ints]:
        """Each pattern with the rows that may overlap it."""
        hashes = patterns.values @ self._factors
        key = self._hashes.searchsorted(hashes)
        asked = (self._hashes.take(key, mode="clip") == hashes).nonzero()[0]
        asked = asked[(self._keys[key[asked]] == patterns.values[asked]).all(axis=1)]
        base = key[asked] * len(self._ticks)
        start = self._ends.searchsorted(base + self._ticks.searchsorted(patterns.first[asked]))
        stop = self._starts.searchsorted(base + self._ticks.searchsorted(patterns.last[asked], "right"))
        owner, place = ranges(start, stop, most)
        return asked[owner], self._order[place]


def _mixed(seed: int) -> int:
    """An odd number of 63 bits that looks random."""
    return pow(seed + 0x9E3779B97F4A7C15, 65537, 2**63 - 25) | 1
