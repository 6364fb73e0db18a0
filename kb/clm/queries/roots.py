"""Where each event's own unit ends, carried forward from its causes a block of events at a time."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array

from kb.budget import Budget
from kb.clm.facts.joins import Floats, Ints, ranges, totals
from kb.clm.queries.shares import Shares

SMALLEST_ROOT = 0.05
MOST_ROOTS = 3

# Where a unit ends is carried forward for this many of its largest ends, and the error of that is reported.
_CARRIED = 128
_BLOCK = 256


class Roots(NamedTuple):
    """In the order of the events, and for each with its largest root first. A share may be short by up to `error`."""

    event: Ints
    root: Ints
    share: Floats
    error: float


def roots_of(shares: Shares, ends: csr_array, unlisted: Floats, ticks: Ints, budget: Budget) -> Roots:
    """`shares` are in the order of their effects, and `ends` says where the share goes that each event keeps.

    `unlisted` is the share of each event that both leave out.
    """
    size = len(ticks)
    passing = csr_array((shares.share, (shares.effect, shares.cause)), shape=(size, size))
    start, stop, marks = np.zeros((3, size), np.int64)
    errors, used, found = unlisted.copy(), 0, [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
    held, masses = np.zeros(size, np.int64), np.zeros(size)
    # A cycle lies within one tick, so no block ends inside a tick if some cause comes after its effect.
    cuts = np.arange(0, size, _BLOCK)
    cuts = np.unique(ticks.searchsorted(ticks[cuts])) if (shares.cause >= shares.effect).any() else cuts
    for first, last in pairwise([*cuts.tolist(), size]):
        budget.check()
        rows, own = passing[first:last], ends[first:last]
        earlier = np.unique(rows.indices[rows.indices < first])
        owner, place = ranges(start[earlier], stop[earlier], np.inf)
        # The ends are numbered afresh for each block, since a sparse product takes time for every column.
        named = np.concatenate([held[place], own.indices])
        marks[named] = np.arange(len(named))
        columns, offsets = marks[named], owner.searchsorted(np.arange(len(earlier) + 1))
        inherited = csr_array((masses[place], columns[: len(place)], offsets), shape=(len(earlier), len(named)))
        kept = csr_array((own.data, columns[len(place) :], own.indptr), shape=(last - first, len(named)))
        through, outside = _closure(rows[:, first:last]), rows[:, earlier]
        block = through @ (outside @ inherited + kept)
        event, end, mass, dropped = _largest(block, named)
        errors[first:last] = through @ (outside @ errors[earlier] + errors[first:last]) + dropped
        if used + len(end) > len(held):
            held, masses = np.resize(held, 2 * (used + len(end))), np.resize(masses, 2 * (used + len(end)))
        held[used : used + len(end)], masses[used : used + len(end)] = end, mass
        bounds = event.searchsorted(np.arange(last - first + 1))
        start[first:last], stop[first:last], used = used + bounds[:-1], used + bounds[1:], used + len(end)
        rank = np.arange(len(event)) - bounds[event]
        is_root = (rank == 0) | ((rank < MOST_ROOTS) & (mass >= SMALLEST_ROOT))
        found.append((first + event[is_root], end[is_root], mass[is_root]))
    event, root, share = map(np.concatenate, zip(*found, strict=True))
    return Roots(event, root, share, float(errors.max(initial=0.0)))


def _closure(step: csr_array) -> csr_array:
    """The sum of all powers of a matrix, by squaring: the weight of every path within a block."""
    total = eye_array(step.shape[0], format="csr")
    for _ in range(64):
        if step.data.max(initial=0) < 1e-17:
            break
        total, step = total + step @ total, step @ step
    return total


def _largest(block: csr_array, named: Ints) -> tuple[Ints, Ints, Floats, Floats]:
    """Each row's largest entries in order, as rows, ends and masses, and the largest mass that each row lost."""
    event, end, mass = np.arange(block.shape[0]).repeat(np.diff(block.indptr)), named[block.indices], block.data
    # Masses that differ only by rounding are a tie, and then the earlier end comes first.
    order = (
        (event << 32 | ((1 - mass.clip(0, 1)) * (2**32 - 1)).round().astype(np.int64)) * 1.0
        + end / (end.max(initial=0) + 1.0)
    ).argsort()
    event, end, mass = event[order], end[order], mass[order]
    rank = np.arange(len(event)) - block.indptr[event]
    is_kept, is_next = rank < _CARRIED, rank == _CARRIED
    return event[is_kept], end[is_kept], mass[is_kept], totals(event[is_next], mass[is_next], block.shape[0])
