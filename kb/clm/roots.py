"""Where each event's own unit ends, carried forward from its causes."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kb.budget import Budget
from kb.clm.counting.joins import Floats, Ints
from kb.clm.shares import Edges

SMALLEST_ROOT = 0.05
MOST_ROOTS = 3

# Where a unit ends is carried forward for this many of its largest ends, and the error of that is reported.
_CARRIED = 128


class Roots(NamedTuple):
    """In the order of the events, and for each with its largest root first. A share may be short by up to `error`."""

    event: Ints
    root: Ints
    share: Floats
    error: float


def roots_of(edges: Edges, unexplained: Floats, unlisted: Floats, budget: Budget) -> Roots:
    """Causes come before their effects. `unlisted` is the share of each event that the edges leave out."""
    size = len(unexplained)
    last_use = np.full(size, -1)
    np.maximum.at(last_use, edges.cause, edges.effect)
    is_used, releases = (last_use >= 0).tolist(), (last_use[edges.cause] == edges.effect).tolist()
    causes, shares, errors = edges.cause.tolist(), edges.share.tolist(), unlisted.tolist()
    everyone, sums, marks = np.arange(size), np.zeros(size), np.zeros(size, np.int64)
    carried: dict[int, tuple[Ints, Floats]] = {}
    best, masses_of_best = np.repeat(everyone[:, None], MOST_ROOTS, axis=1), np.zeros((size, MOST_ROOTS))
    masses_of_best[:, 0] = unexplained
    for at, (first, stop) in enumerate(pairwise(np.searchsorted(edges.effect, np.arange(size + 1)).tolist())):
        ends, masses = everyone[at : at + 1], unexplained[at : at + 1]
        if first < stop:
            inherited = [carried[cause] for cause in causes[first:stop]]
            ends = np.concatenate([*(own for own, _ in inherited), ends])
            scaled = (own * share for (_, own), share in zip(inherited, shares[first:stop], strict=True))
            masses = np.concatenate([*scaled, masses])
            if stop - first > 1:
                np.add.at(sums, ends, masses)
                marks[ends] = places = np.arange(len(ends))
                ends = ends[marks[ends] == places]
                masses, sums[ends] = sums[ends], 0
            for edge in range(first, stop):
                errors[at] += errors[causes[edge]] * shares[edge]
                if releases[edge]:
                    carried.pop(causes[edge], None)
            if len(ends) > _CARRIED:
                largest = np.argpartition(-masses, _CARRIED)
                errors[at] += masses[largest[_CARRIED]]
                ends, masses = ends[largest[:_CARRIED]], masses[largest[:_CARRIED]]
            largest = (-masses).argsort(kind="stable")[:MOST_ROOTS]
            best[at, : len(largest)], masses_of_best[at, : len(largest)] = ends[largest], masses[largest]
        if is_used[at]:
            carried[at] = ends, masses
        if not at & 1023:
            budget.check()
    event, place = np.nonzero((masses_of_best >= SMALLEST_ROOT) | (np.arange(MOST_ROOTS) == 0))
    return Roots(event, best[event, place], masses_of_best[event, place], float(max(errors, default=0.0)))
