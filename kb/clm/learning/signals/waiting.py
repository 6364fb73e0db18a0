"""Counting how often a variable took a value while it was waiting to, under some cause.

`starts X(v)` can happen only at a tick before which X had another value. Those ticks are its *waiting* time, and every
rate is per tick of it. Sets of ticks are kept as runs, so that counting costs what the changes do.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kb.clm.facts.joins import Ints
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.learning.signals.recordings import History


@dataclass(frozen=True, eq=False)
class Ticks:
    """A set of ticks, as runs that are sorted and do not overlap."""

    first: Ints
    last: Ints

    @staticmethod
    def of(first: Ints, last: Ints) -> Ticks:
        """The union of runs whose first ticks, and whose last, are in order."""
        first, last = first[first <= last], last[first <= last]
        is_apart = first[1:] > last[:-1] + 1
        return Ticks(np.append(first[:1], first[1:][is_apart]), np.append(last[:-1][is_apart], last[-1:]))

    @cached_property
    def _before(self) -> Ints:
        return np.append(0, (self.last - self.first + 1).cumsum())

    def __len__(self) -> int:
        return int(self._before[-1])

    def within(self, first: Ints, last: Ints) -> Ints:
        """How many of these ticks lie in each of some runs."""
        return self._up_to(last) - self._up_to(first - 1)

    def _up_to(self, ticks: Ints) -> Ints:
        begun = self.first.searchsorted(ticks, "right")
        beyond = np.maximum(np.append(0, self.last)[begun] - ticks, 0)
        return np.where(begun > 0, self._before[begun] - beyond, 0)

    def __and__(self, other: Ticks) -> Ticks:
        runs = other._relation.overlapping(self._patterns)
        return Ticks(runs.first, runs.last)

    def __sub__(self, other: Ticks) -> Ticks:
        runs = other._relation.gaps(self._patterns)
        return Ticks(runs.first, runs.last)

    @cached_property
    def _relation(self) -> Relation:
        return Relation(np.zeros((len(self.first), 1), np.int64), self.first, self.last)

    @property
    def _patterns(self) -> Patterns:
        return Patterns((0,), self._relation.keys, self.first, self.last)


@dataclass(frozen=True, eq=False)
class Waiting:
    """The ticks at which a change could have come, and those among them at which it did."""

    ticks: Ticks
    came: Ticks

    @staticmethod
    def of(history: History, value: str | None) -> Waiting:
        """For a change to a value, or with None to any."""
        is_it = history.value == (-1 if value is None else history.values.index(value))
        goes_on = np.append(history.is_change[1:], False)
        came = history.first[history.is_change & (is_it | (value is None))]
        return Waiting(Ticks.of(history.first[~is_it] + 1, (history.last + goes_on)[~is_it]), Ticks(came, came))

    def __and__(self, other: Ticks) -> Waiting:
        return Waiting(self.ticks & other, self.came & other)

    def __sub__(self, other: Ticks) -> Waiting:
        return Waiting(self.ticks - other, self.came - other)


def estimate(times: int, chances: int) -> float:
    """A probability from counts, by Jeffreys' rule, so that what was never seen is unlikely and not impossible."""
    return (times + 0.5) / (chances + 1)
