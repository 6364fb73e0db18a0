"""`trace`: root causes for a whole database.

In the likeliest history each true event shares one unit among its active formulas and its prior. A formula passes its
share on to its causes, and the prior's stays. An event's *impact* is all that ends at it, and its *roots* are where
its own unit ends. The events of a cycle that nothing outside explains are its roots, equally.

Learned formulas can give an event thousands of causes, so the shares are worked out for one stretch of time after
another, from the latest back, and only the largest are kept if they are too many.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array, diags_array, eye_array
from scipy.sparse.linalg import splu

from kb.clm.facts.evidence import Evidence
from kb.clm.facts.joins import Floats, Ints, Mask, ranges, totals
from kb.clm.grounding.cycles import strong_components
from kb.clm.grounding.match import Reading
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits, most_rows
from kb.clm.model import Event
from kb.clm.quality import Quality
from kb.clm.queries.ask import suggesting_since
from kb.clm.queries.history import TrueEvents, true_events
from kb.clm.queries.roots import MOST_ROOTS, Roots, roots_of
from kb.clm.queries.shares import Shares, shares_of
from kb.clm.solving.search import Search

# However many events there are, a trace follows this many edges of each to the roots.
_EDGES_AN_EVENT = 8
# If it cannot follow all, it stores only a few for each event.
_LISTED_OF_MANY = 10
_FIRST_STRETCH, _SHARES_AT_ONCE = 256, 2**19


@dataclass(frozen=True, slots=True)
class Trace:
    """Numbers stand for positions in `events`, which is in order of time. `counted` of them have a unit to share.

    If `most_causes` is set, `shares` has only so many for each event, and `unlisted` is the share of the others.
    """

    events: list[Event]
    counted: int
    is_hypothesised: Mask
    shares: Shares
    unexplained: Floats
    unlisted: Floats
    impact: Floats
    roots: Roots
    most_causes: int | None
    quality: Quality


def trace(compiled: CompiledModel, evidence: Evidence, limits: Limits) -> Trace:
    """Events before the evidence's `since` have no unit of their own, and appear only as the causes of later ones."""
    numbering, lag = evidence.numbering, compiled.model.longest_lag
    hypothesised, quality = numbering.rows([]), evidence.quality
    with suggesting_since(evidence):
        if not all(
            evidence.is_covered(one, evidence.since, evidence.last_observed) for one in range(len(numbering.predicates))
        ):
            found = Search(compiled, evidence, limits).search(
                evidence.stated_events(evidence.since - lag), is_all=True, every_event=True
            )
            hypothesised, quality = found.true_events, found.quality
        true = true_events(evidence, hypothesised)
        events, is_hypothesised = true.events, true.is_hypothesised
        reading = Reading(lambda _: true.facts, evidence.domain, evidence.start, most_rows(limits.budget))
        arriving = (events[:, -1] >= evidence.since).astype(np.float64)
        counted = int(arriving.sum())
        shares, unexplained, cycles, most = _passed_back(compiled, reading, true, arriving, limits)
        kept = ((arriving > 0) | np.isin(cycles, cycles[(arriving > 0) & (cycles >= 0)])).nonzero()[0]
        number = np.zeros(len(events), np.int64)
        number[kept] = np.arange(len(kept))
        shares = shares.only(np.isin(shares.effect, kept))
        shares = shares._replace(effect=number[shares.effect], cause=number[shares.cause]).largest(
            most or len(shares.effect)
        )
        unexplained, cycles = unexplained[kept], cycles[kept]
        flowing, ends = shares.only(cycles[shares.effect] < 0), _ends(unexplained, cycles)
        unlisted = _unlisted(shares, unexplained)
        roots = roots_of(flowing, ends, np.where(cycles < 0, unlisted, 0), events[kept, -1], limits.budget)
    if most:
        shares = shares.largest(most := min(most, _LISTED_OF_MANY))
    impact = np.where(cycles < 0, arriving[kept] * unexplained, 0.0)
    members = (cycles >= 0).nonzero()[0]
    _, cycle, sizes = np.unique(cycles[members], return_inverse=True, return_counts=True)
    impact[members] = (totals(cycle, arriving[kept][members], len(sizes)) / sizes)[cycle]
    found_events = numbering.events(events[kept])
    return Trace(
        found_events,
        counted,
        is_hypothesised[kept],
        shares,
        unexplained,
        _unlisted(shares, unexplained),
        impact,
        roots,
        most,
        quality,
    )


def _passed_back(
    compiled: CompiledModel, reading: Reading, true: TrueEvents, arriving: Floats, limits: Limits
) -> tuple[Shares, Floats, Ints, int | None]:
    """Add to `arriving` all that each event's effects pass to it.

    Gives the shares, what each event keeps, a label for each on a cycle that nothing outside explains, and how many of
    its shares each event has if they are not all.
    """
    size, events, ticks = len(true.events), true.events, true.events[:, -1]
    unexplained, cycles, counts = np.ones(size), np.full(size, -1), np.zeros(size, np.int64)
    pieces: list[Shares] = []
    room, most = max(limits.scaled(limits.stored_edges), _EDGES_AN_EVENT * size), None
    stop, stretch, earliest = size, _FIRST_STRETCH, int(np.append(arriving.nonzero()[0], size)[0])
    while stop > earliest:
        limits.budget.check()
        first = int(ticks.searchsorted(ticks[max(stop - stretch, 0)])) if compiled.same_tick else max(stop - stretch, 0)
        shares, unexplained[first:stop] = shares_of(compiled, reading, events[first:stop], first, true.owners)
        counts[first:stop] = np.bincount(shares.effect, minlength=stop - first)
        inside = shares.only(shares.cause >= first)
        inside = inside._replace(cause=inside.cause - first)
        if (inside.cause >= inside.effect).any():
            labels = strong_components(stop - first, inside.cause, inside.effect)
            is_explained = np.append(labels, -1)[np.maximum(shares.cause - first, -1)] != labels[shares.effect]
            is_closed = (labels >= 0) & ~np.isin(labels, labels[shares.effect[is_explained]])
            cycles[first:stop][is_closed], inside = labels[is_closed] + first, inside.only(~is_closed[inside.effect])
        if len(inside.effect):
            step = csc_array((inside.share, (inside.cause, inside.effect)), shape=(stop - first,) * 2)
            system = splu(eye_array(stop - first, format="csc") - step, permc_spec="NATURAL", diag_pivot_thresh=0)
            arriving[first:stop] = system.solve(arriving[first:stop])
        passed = np.where(shares.cause < first, shares.share * arriving[first:stop][shares.effect], 0)
        earliest = min(earliest, int(shares.cause.min(initial=earliest, where=passed > 0)))
        np.add.at(arriving, shares.cause, passed)
        if counts.sum() > room:
            most = _most_causes(counts, room)
        kept = shares.largest(most) if most else shares
        pieces.append(kept._replace(effect=kept.effect + first))
        if most and sum(len(one.effect) for one in pieces) > 2 * room:
            pieces = [Shares.joined(pieces).largest(most)]
        stretch, stop = (
            max(1, min(4 * stretch, _SHARES_AT_ONCE * (stop - first) // max(len(shares.effect), stop - first))),
            first,
        )
    return Shares.joined(pieces), unexplained, cycles, most


def _most_causes(counts: Ints, room: int) -> int:
    """The events with fewest causes keep them all, and the others share what room is left."""
    counts = np.sort(counts)
    return int(np.max((room - np.cumsum(counts) + counts) / np.arange(len(counts), 0, -1)))


def _unlisted(shares: Shares, unexplained: Floats) -> Floats:
    """The share of each event that these edges leave out."""
    unlisted = 1 - unexplained - totals(shares.effect, shares.share, len(unexplained))
    return np.where(unlisted > 1e-9, unlisted, 0.0)


def _ends(unexplained: Floats, cycles: Ints) -> csr_array:
    """Where the share ends that each event keeps. A cycle's events are equal, so the first few stand for all."""
    members = (cycles >= 0).nonzero()[0]
    members = members[cycles[members].argsort(kind="stable")]
    start, stop = (cycles[members].searchsorted(cycles[members], side) for side in ("left", "right"))
    owner, place = ranges(start, np.minimum(stop, start + MOST_ROOTS), np.inf)
    equally = csr_array((1 / (stop - start)[owner], (members[owner], members[place])), shape=(len(cycles),) * 2)
    return csr_array(diags_array(np.where(cycles < 0, unexplained, 0.0)) + equally)
