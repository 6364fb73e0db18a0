"""Root causes for a whole database.

In the likeliest history each true event shares one unit among its active formulas and its prior. A formula passes its
share on to its causes, and the prior's stays. An event's *impact* is all that ends at it, and its *roots* are where
its own unit ends.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kb.budget import Budget
from kb.clm.explanation import search_all
from kb.clm.facts import EventIndex
from kb.clm.grounder import Reading
from kb.clm.model import Event
from kb.clm.probability import Inquiry, suggesting_since
from kb.clm.region import in_order
from kb.clm.rules import Link, Rule
from kb.inference.part import TooLarge

SMALLEST_ROOT = 0.05
MOST_ROOTS = 3

_BATCH = 20_000
_BYTES_PER_CAUSE = 150
# Where a unit ends is carried forward for this many of its largest ends, and the error of that is reported.
_CARRIED = 128

Cause = tuple[int, Rule, float]


@dataclass(frozen=True, slots=True)
class Trace:
    """Lists by position in `events`, which has causes first. A share in `roots` may be short by up to `error`."""

    events: list[Event]
    hypothesised: set[Event]
    causes: list[list[Cause]]
    unexplained: list[float]
    impact: list[float]
    roots: list[list[tuple[int, float]]]
    error: float
    optimal: bool


def trace(inquiry: Inquiry) -> Trace:
    with suggesting_since(inquiry):
        search = search_all(inquiry, 1)
        hypothesised: set[Event] = set()
        optimal = True
        if inquiry.rules.has_hidden and search.seeds:
            found = search.run()
            hypothesised, optimal = {event for event, _ in found.ranked[0][0].true}, found.optimal
        true = sorted(
            [*(event for event, value in search.stated.items() if value), *hypothesised], key=lambda e: e.tick
        )
        reading = Reading("active", EventIndex(hypothesised))
        position: dict[Event, int] = {}
        causes: list[list[Cause]] = []
        unexplained: list[float] = []
        for batch in _batches(true):
            links = search.worlds.grounder.into(batch, reading)
            for event in in_order(links, inquiry.rules.model.spell) if inquiry.rules.has_instant else batch:
                active = [link for link in links[event] if link.rule.produces and not _is_blocked(link, hypothesised)]
                passed, kept = _shares(active, position)
                causes.append(passed)
                unexplained.append(kept)
                position[event] = len(position)
            if sum(map(len, causes)) * _BYTES_PER_CAUSE > inquiry.budget.memory:
                raise TooLarge
    arriving = [1.0] * len(causes)
    for at in reversed(range(len(causes))):
        for cause, _, share in causes[at]:
            arriving[cause] += arriving[at] * share
    impact = [mass * kept for mass, kept in zip(arriving, unexplained, strict=True)]
    roots, error = _roots(causes, unexplained, inquiry.budget)
    return Trace(list(position), hypothesised, causes, unexplained, impact, roots, error, optimal)


def _batches(events: list[Event]) -> Iterator[list[Event]]:
    """Runs of events that never split a tick, within which causes must be put first."""
    first = 0
    while first < len(events):
        stop = min(first + _BATCH, len(events))
        while stop < len(events) and events[stop].tick == events[stop - 1].tick:
            stop += 1
        yield events[first:stop]
        first = stop


def _is_blocked(link: Link, hypothesised: set[Event]) -> bool:
    return bool(hypothesised) and any(cause in hypothesised for cause, positive in link.timed if not positive)


def _sources(link: Link, position: dict[Event, int]) -> list[int]:
    return [position[link.causes[at]] for at, positive in link.rule.timed if positive and link.causes[at] in position]


def _shares(active: list[Link], position: dict[Event, int]) -> tuple[list[Cause], float]:
    """The shares passed on, and the one that stays: the priors', and that of any formula with no event to take it."""
    total = sum([link.rule.coin for link in active])
    shares: dict[tuple[int, Rule], float] = {}
    kept = 0.0
    for link in active:
        sources = _sources(link, position) if link.rule.coin else []
        if not sources:
            kept += link.rule.coin
        for source in sources:
            shares[source, link.rule] = shares.get((source, link.rule), 0.0) + link.rule.coin / total / len(sources)
    return [(source, rule, share) for (source, rule), share in shares.items()], kept / total if total else 1.0


def _roots(
    causes: list[list[Cause]], unexplained: list[float], budget: Budget
) -> tuple[list[list[tuple[int, float]]], float]:
    last_use = {cause: at for at, some in enumerate(causes) for cause, _, _ in some}
    carried: dict[int, tuple[NDArray[np.int64], NDArray[np.float64]]] = {}
    errors = [0.0] * len(causes)
    roots = []
    for at, some in enumerate(causes):
        if not some:
            roots.append([(at, 1.0)])
            if at in last_use:
                carried[at] = np.array([at]), np.ones(1)
            continue
        ends = np.concatenate([*(carried[cause][0] for cause, _, _ in some), [at]])
        masses = np.concatenate([*(carried[cause][1] * share for cause, _, share in some), [unexplained[at]]])
        if len(some) > 1:
            ends, slots = np.unique(ends, return_inverse=True)
            masses = np.bincount(slots, masses)
        largest = np.argsort(-masses, kind="stable")
        errors[at] = sum([errors[cause] * share for cause, _, share in some])
        errors[at] += float(masses[largest[_CARRIED]]) if len(largest) > _CARRIED else 0.0
        ends, masses = ends[largest[:_CARRIED]], masses[largest[:_CARRIED]]
        best = list(zip(ends[:MOST_ROOTS].tolist(), masses[:MOST_ROOTS].tolist(), strict=True))
        roots.append([best[0], *(root for root in best[1:] if root[1] >= SMALLEST_ROOT)])
        if at in last_use:
            carried[at] = ends, masses
        for cause, _, _ in some:
            if last_use[cause] == at:
                carried.pop(cause, None)
        if not at & 1023:
            budget.check()
    return roots, max(errors, default=0.0)
