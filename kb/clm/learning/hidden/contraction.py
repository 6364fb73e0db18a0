"""Variable elimination planned once and run many times, for a network that is the same few tables over and over.

Each round eliminates many variables that are no neighbours, so a chain of a million ticks takes some tens of rounds.
Two eliminations of the same tables in the same way are done once, and so a quiet stretch of a log costs almost
nothing. What is left is a short program of array operations, which runs forwards for the logarithm of the network's
total weight, and backwards for the posterior count of each table's cells.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate

import numpy as np

from kb.budget import Budget
from kb.clm.facts.joins import Floats, Ints
from kb.inference.part import TooLarge

# A table's number, and its variables, which are true or false. The first changes slowest.
Placed = tuple[int, tuple[int, ...]]

# A variable with so few neighbours goes at once, even if another has fewer.
_FEW_NEIGHBOURS = 4
WIDEST = 14


class Contraction:
    """`sizes` has the cells of each given table. Raises TooLarge past `most` cells of work, or for a wide network."""

    def __init__(self, sizes: Sequence[int], factors: Iterable[Placed], most: float, budget: Budget) -> None:
        self._offsets = [0, *accumulate(sizes)]
        self._given, self._room = self._offsets[-1], most
        self._tables: dict[tuple[Placed, ...], int] = {}
        self._totals: Counter[int] = Counter()
        self._rounds: list[tuple[int, int, Ints, Ints]] = []
        self._touching: dict[int, list[Placed]] = defaultdict(list)
        for factor in factors:
            self._place(factor)
        while self._touching:
            budget.check()
            self._round()
        self._ends = np.array([self._offsets[table] for table in self._totals], np.int64)
        self._times = np.array(list(self._totals.values()), np.float64)

    def _place(self, factor: Placed) -> None:
        for variable in factor[1]:
            self._touching[variable].append(factor)
        if not factor[1]:
            self._totals[factor[0]] += 1

    def _round(self) -> None:
        touching, first = self._touching, self._offsets[-1]
        scopes = {one: {other for _, scope in own for other in scope} for one, own in touching.items()}
        widest = max(_FEW_NEIGHBOURS + 1, min(map(len, scopes.values())))
        if widest > WIDEST:
            raise TooLarge
        sources: list[Ints] = []
        targets: list[Ints] = []
        busy: set[int] = set()
        for variable in sorted(
            (one for one, scope in scopes.items() if len(scope) <= widest), key=lambda one: (len(scopes[one]), one)
        ):
            if variable in busy:
                continue
            busy |= scopes[variable]
            own, rest = touching.pop(variable), sorted(scopes[variable] - {variable})
            axes = {other: axis for axis, other in enumerate([*rest, variable])}
            key = tuple(sorted([(table, tuple([axes[other] for other in scope])) for table, scope in own]))
            if key not in self._tables:
                for table, places in key:
                    sources.append(self._offsets[table] + _cells(places, len(axes)))
                    targets.append(2 * (self._offsets[-1] - first) + _cells(tuple(range(len(axes))), len(axes)))
                self._tables[key], self._room = len(self._offsets) - 1, self._room - (len(key) << len(axes))
                self._offsets.append(self._offsets[-1] + (1 << len(rest)))
                if self._room < 0:
                    raise TooLarge
            for other in rest:
                touching[other] = [factor for factor in touching[other] if variable not in factor[1]]
            self._place((self._tables[key], tuple(rest)))
        if sources:
            self._rounds.append((first, self._offsets[-1], np.concatenate(sources), np.concatenate(targets)))

    def run(self, logs: Floats) -> tuple[float, Floats]:
        """From the logarithm of each given cell, that of the total weight, and how often each cell is expected."""
        values, counts = np.zeros((2, self._offsets[-1]))
        values[: self._given], shares = logs, []
        for first, stop, sources, targets in self._rounds:
            pairs = np.bincount(targets, values[sources], 2 * (stop - first)).reshape(-1, 2)
            values[first:stop] = np.logaddexp(pairs[:, 0], pairs[:, 1])
            shares.append(np.exp(pairs - values[first:stop, None]))
        counts[self._ends] = self._times
        for (first, stop, sources, targets), share in zip(self._rounds[::-1], shares[::-1], strict=True):
            np.add.at(counts, sources, (share * counts[first:stop, None]).ravel()[targets])
        return float(values[self._ends] @ self._times), counts[: self._given]


@cache
def _cells(places: tuple[int, ...], axes: int) -> Ints:
    """For each cell of a table with so many axes, the cell of a smaller one whose axes lie at these places."""
    cells = np.arange(1 << axes)
    return sum(((cells >> (axes - 1 - place) & 1) << at for at, place in enumerate(places[::-1])), 0 * cells)
