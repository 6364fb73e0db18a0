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
from kb.clm.counting.activity import Blocks, activity, coins_at
from kb.clm.counting.joins import Floats, Ints, codes, distinct, ranges, totals
from kb.clm.counting.log import Log

_CAUSES_AT_ONCE = 2**21
_BYTES_A_RUN = 100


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

    @staticmethod
    def joined(pieces: list[Edges]) -> Edges:
        none = np.zeros(0, np.int64)
        return Edges(*map(np.concatenate, zip(Edges(none, none, none, np.zeros(0)), *pieces, strict=True)))


@dataclass(frozen=True, slots=True)
class Shares:
    """A run is an edge to each of `lengths` `sources`, from the one at its `cause` on, scaled by their `portions`.

    A negative run takes back the instances that a negated cause or a `!=` rules out.
    """

    runs: Edges
    lengths: Ints
    sources: Ints
    portions: Floats
    unexplained: Floats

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

    def largest(self, most: int) -> Shares:
        """Each event's `most` largest shares, and of equal ones the latest."""
        ranked = self.of_runs(np.lexsort((-self.runs.share, self.runs.effect)))
        runs, before = ranked.runs, np.cumsum(ranked.lengths) - ranked.lengths
        room = most - (before - before[np.searchsorted(runs.effect, runs.effect)])
        lengths = np.where(runs.share < 0, ranked.lengths, np.clip(room, 0, ranked.lengths))
        cut = replace(ranked, runs=runs._replace(cause=runs.cause + ranked.lengths - lengths), lengths=lengths)
        return cut.of_runs(np.flatnonzero(lengths))


def shares_of(log: Log, numbers: Mapping[str, Ints], budget: Budget) -> Shares:
    """`numbers` says which event each fact is, or -1 if it is not traced. What would go to those stays unexplained."""
    size = sum(int(np.count_nonzero(own >= 0)) for own in numbers.values())
    total, kept = np.zeros(size), np.zeros(size)
    runs: list[Edges] = []
    lengths, sources, portions = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], [np.zeros(0)]
    slots = held = 0

    @cache
    def effects(predicate: str, constants: tuple[str | None, ...], columns: tuple[int, ...]) -> tuple[Ints, Ints]:
        """The traced events that have these constants, and their numbers, in the order that makes look-ups quick."""
        table, fits = log.facts[predicate], numbers[predicate] >= 0
        for column, (constant, kind) in enumerate(zip(constants, log.model.predicates[predicate].types, strict=True)):
            if constant is not None:
                fits &= table[:, column + 1] == log.constants[kind][constant]
        rows = np.flatnonzero(fits)
        rows = rows[np.argsort(codes(table[rows][:, [*columns, 0]])[0])]
        return table[rows], numbers[predicate][rows]

    for number, formula in enumerate(log.model.formulas, 1):
        effect = formula.effect.predicate, tuple(t if isinstance(t, str) else None for t in formula.effect.terms)
        if not (formula.effect.positive and formula.coin and len(effects(*effect, ())[1])):
            continue
        timed = [cause.predicate for cause in formula.causes if cause.positive and cause.lag is not None]
        counted: list[tuple[Ints, Floats, Floats]] = []
        for blocks in activity(formula, log, budget, with_rows=True):
            table, own = effects(*effect, blocks.columns)
            if not timed:
                coins = coins_at([blocks], table)
                counted.append((own, coins, coins))
                continue
            causes = np.column_stack([numbers[name][rows] for name, rows in zip(timed, blocks.rows.T, strict=True)])
            reached, start, stop, causes = _runs(blocks, table, causes)
            if not len(reached):
                continue
            traced = np.count_nonzero(causes >= 0, axis=1)
            idle = np.concatenate([[0], np.cumsum(traced == 0)])
            weight, own = blocks.weight[0], own[reached]
            counted.append((own, weight * (stop - start), weight * (idle[stop] - idle[start])))
            share = np.full(len(own), weight * formula.coin)
            runs.append(Edges(own, slots + start * len(timed), np.full(len(own), number), share))
            lengths.append((stop - start) * len(timed))
            sources.append(np.maximum(causes, 0).ravel())
            portions.append(((causes >= 0) / np.maximum(traced, 1)[:, None]).ravel())
            slots, held = slots + causes.size, held + len(own)
        if held * _BYTES_A_RUN + slots * 32 > budget.memory:
            raise budget.out_of_memory()
        if counted:
            # Whole numbers of coins cancel exactly, and their probabilities would not.
            events, where = np.unique(np.concatenate([own for own, _, _ in counted]), return_inverse=True)
            for sums, coins_ in zip((total, kept), list(zip(*counted, strict=True))[1:], strict=True):
                sums[events] += formula.coin * totals(where, np.concatenate(coins_), len(events))

    joined = Edges.joined(runs)
    scale = np.divide(1, total, out=np.zeros(size), where=total > 0)
    joined = joined._replace(share=joined.share * scale[joined.effect])
    unexplained = np.divide(kept, total, out=np.ones(size), where=total > 0)
    found = Shares(joined, np.concatenate(lengths), np.concatenate(sources), np.concatenate(portions), unexplained)
    return found.of_runs(np.argsort(joined.effect, kind="stable"))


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
