"""How each true event shares one unit among its active formulas and its prior, in proportion to their coins.

With learned formulas an event can have thousands of causes. But those of one formula are consecutive, once its causes
are sorted by their arguments and then by time. So the table holds one *run* for each event and formula, and lists the
causes only a piece at a time.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kb.budget import Budget
from kb.clm.counting.activity import Blocks, activity, coins_at, fitting_rows
from kb.clm.counting.joins import Floats, Ints, codes, distinct, ranges, totals
from kb.clm.counting.log import Log
from kb.clm.model import Condition, Formula, Variable

_CAUSES_AT_ONCE = 2**21
_BYTES_A_RUN = 100
_BYTES_A_SOURCE = 32


class Edges(NamedTuple):
    """Shares that events pass to their causes, in the order of the effects. Formulas count from 1."""

    effect: Ints
    cause: Ints
    formula: Ints
    share: Floats

    def only(self, which: Ints | np.typing.NDArray[np.bool_] | slice) -> Edges:
        return Edges(self.effect[which], self.cause[which], self.formula[which], self.share[which])

    def merged(self) -> Edges:
        """One edge for each effect, cause and formula, without those that cancel."""
        rows, where = distinct(np.column_stack(self[:3]))
        share, size = (totals(where, values, len(rows)) for values in (self.share, np.abs(self.share)))
        return Edges(rows[:, 0], rows[:, 1], rows[:, 2], share).only(share > 1e-12 * size)

    def largest(self, most: int) -> Edges:
        ranked = self.only(np.lexsort((-self.share, self.effect)))
        return ranked.only(np.arange(len(self.effect)) - np.searchsorted(ranked.effect, ranked.effect) < most)

    @staticmethod
    def joined(pieces: list[Edges]) -> Edges:
        none = np.zeros(0, np.int64)
        return Edges(*map(np.concatenate, zip(Edges(none, none, none, np.zeros(0)), *pieces, strict=True)))


@dataclass(frozen=True, slots=True)
class Shares:
    """A run is an edge to each of `lengths` `sources`, from the one at its `cause` on, scaled by their `portions`.

    A negative run takes back the instances that a negated cause or a `!=` rules out. The runs of `plain` formulas
    need no merging: none is negative, and each names a cause once and whole.
    """

    runs: Edges
    lengths: Ints
    sources: Ints
    portions: Floats
    unexplained: Floats
    plain: list[int]

    def pieces(self, budget: Budget, *, backwards: bool = False) -> Iterator[Edges]:
        """The edges, in pieces that never split an effect."""
        ends = np.cumsum(self.lengths)
        cuts = np.searchsorted(ends, np.arange(0, ends[-1] if len(ends) else 0, _CAUSES_AT_ONCE))
        bounds = [*np.unique(np.searchsorted(self.runs.effect, self.runs.effect[cuts])), len(ends)]
        for first, stop in list(pairwise(bounds))[:: -1 if backwards else 1]:
            budget.check()
            runs = self.runs.only(slice(first, stop))
            run, slot = ranges(runs.cause, runs.cause + self.lengths[first:stop], budget)
            yield Edges(runs.effect[run], self.sources[slot], runs.formula[run], runs.share[run] * self.portions[slot])

    def edges(self, budget: Budget) -> Edges:
        return Edges.joined([piece.merged() for piece in self.pieces(budget)])

    def of_runs(self, which: Ints) -> Shares:
        return replace(self, runs=self.runs.only(which), lengths=self.lengths[which])

    def renumbered(self, order: Ints) -> Shares:
        """The same, with event `order[n]` as event n."""
        new = np.argsort(order)
        runs = self.runs._replace(effect=new[self.runs.effect])
        moved = replace(self, runs=runs, sources=new[self.sources], unexplained=self.unexplained[order])
        return moved.of_runs(np.argsort(runs.effect, kind="stable"))

    def largest(self, most: int, budget: Budget) -> Edges:
        """Each event's `most` largest edges."""
        is_plain = np.isin(self.runs.formula, self.plain)
        plain = self.of_runs(np.flatnonzero(is_plain))
        plain = plain.of_runs(np.lexsort((-plain.runs.share, plain.runs.effect)))
        runs, before = plain.runs, np.cumsum(plain.lengths) - plain.lengths
        # A plain run's shares are equal, and its latest causes are taken.
        lengths = np.clip(most - before + before[np.searchsorted(runs.effect, runs.effect)], 0, plain.lengths)
        plain = replace(plain, runs=runs._replace(cause=runs.cause + plain.lengths - lengths), lengths=lengths)
        others = (piece.merged().largest(most) for piece in self.of_runs(np.flatnonzero(~is_plain)).pieces(budget))
        return Edges.joined([plain.edges(budget), *others]).largest(most)


def shares_of(log: Log, numbers: Mapping[str, Ints], budget: Budget) -> Shares:
    """`numbers` says which event each fact is, or -1 if it is not traced. What would go to those stays unexplained."""
    table = _Table(log, numbers, budget)
    for number, formula in enumerate(log.model.formulas, 1):
        if formula.effect.positive and formula.coin:
            table.add(number, formula)
    return table.finished()


class _Coins(NamedTuple):
    """How many coins a formula tosses for some events, and how many of those have no traced cause."""

    events: Ints
    tossed: Floats
    idle: Floats


class _Table:
    """Shares as they are gathered, not yet divided by each event's `total`. `kept` is the part that stays."""

    def __init__(self, log: Log, numbers: Mapping[str, Ints], budget: Budget) -> None:
        self._log, self._numbers, self._budget = log, numbers, budget
        size = sum(int(np.count_nonzero(own >= 0)) for own in numbers.values())
        self._total, self._kept = np.zeros(size), np.zeros(size)
        self._runs: list[Edges] = []
        self._lengths, self._sources = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        self._portions = [np.zeros(0)]
        self._plain: list[int] = []
        self._slots = self._bytes = 0
        self._effects = cache(self._find_effects)

    def _find_effects(self, effect: Condition, columns: tuple[int, ...]) -> tuple[Ints, Ints]:
        """The traced events that fit the effect, and their numbers, sorted to make look-ups quick."""
        table, numbers = self._log.facts[effect.predicate], self._numbers[effect.predicate]
        rows = fitting_rows(effect, self._log)
        rows = rows[numbers[rows] >= 0]
        rows = rows[np.argsort(codes(table[rows][:, [*columns, 0]])[0])]
        return table[rows], numbers[rows]

    def add(self, number: int, formula: Formula) -> None:
        if not len(self._effects(formula.effect, ())[1]):
            return
        active = activity(formula, self._log, self._budget, with_rows=True)
        if len(active) == 1 and _has_one_instance_a_cause(formula):
            self._plain.append(number)
        own, tossed, idle = map(np.concatenate, zip(*(self._count(number, formula, b) for b in active), strict=True))
        # Whole numbers of coins cancel exactly, and their probabilities would not.
        events, where = np.unique(own, return_inverse=True)
        self._total[events] += formula.coin * totals(where, tossed, len(events))
        self._kept[events] += formula.coin * totals(where, idle, len(events))
        if self._bytes > self._budget.memory:
            raise self._budget.out_of_memory()

    def _count(self, number: int, formula: Formula, blocks: Blocks) -> _Coins:
        table, own = self._effects(formula.effect, blocks.columns)
        timed = [cause.predicate for cause in formula.causes if cause.positive and cause.lag is not None]
        if not (timed and len(blocks.weight)):
            coins = coins_at([blocks], table)
            return _Coins(own, coins, coins)
        causes = np.column_stack([self._numbers[name][rows] for name, rows in zip(timed, blocks.rows.T, strict=True)])
        reached, start, stop, causes = _runs(blocks, table, causes)
        weight, own, traced = blocks.weight[0], own[reached], np.count_nonzero(causes >= 0, axis=1)
        # The instances with no traced cause are the earliest of a run, and are left out of it.
        idle = np.concatenate([[0], np.cumsum(traced == 0)])
        first, share = start + idle[stop] - idle[start], np.full(len(own), weight * formula.coin)
        self._runs.append(Edges(own, self._slots + first * len(timed), np.full(len(own), number), share))
        self._lengths.append((stop - first) * len(timed))
        self._sources.append(np.maximum(causes, 0).ravel())
        self._portions.append(((causes >= 0) / np.maximum(traced, 1)[:, None]).ravel())
        self._slots += causes.size
        self._bytes += len(own) * _BYTES_A_RUN + causes.size * _BYTES_A_SOURCE
        return _Coins(own, weight * (stop - start), weight * (first - start))

    def finished(self) -> Shares:
        runs, total = Edges.joined(self._runs), self._total
        runs = runs._replace(share=runs.share / np.where(total > 0, total, np.inf)[runs.effect])
        unexplained = np.divide(self._kept, total, out=np.ones(len(total)), where=total > 0)
        lengths, sources = np.concatenate(self._lengths), np.concatenate(self._sources)
        found = Shares(runs, lengths, sources, np.concatenate(self._portions), unexplained, self._plain)
        return found.of_runs(np.argsort(runs.effect, kind="stable"))


def _has_one_instance_a_cause(formula: Formula) -> bool:
    """Whether the effect and the one timed cause settle every other variable that facts bind."""
    timed = [cause for cause in formula.causes if cause.positive and cause.lag is not None]
    others = [*(cause.terms for cause in formula.causes if cause.positive), *formula.distinct]
    variables = {term for terms in others for term in terms if isinstance(term, Variable)}
    return len(timed) == 1 and variables <= {*timed[0].terms, *formula.effect.terms}


def _runs(blocks: Blocks, events: Ints, causes: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The events that lie in some block, where each one's blocks start and stop, and the causes of those blocks."""
    ends = (np.column_stack([blocks.keys, end]) for end in (blocks.first, blocks.last))
    asked, first, last = codes(events[:, [*blocks.columns, 0]], *ends)
    order = np.argsort(first, kind="stable")
    start, stop = np.searchsorted(last[order], asked), np.searchsorted(first[order], asked, "right")
    reached = np.flatnonzero(start < stop)
    start, stop = start[reached], stop[reached]
    used = np.cumsum(np.bincount(start, minlength=len(order) + 1) - np.bincount(stop, minlength=len(order) + 1)) > 0
    place: Ints = np.cumsum(used) - used
    return reached, place[start], place[stop], causes[order[used[:-1]]]
