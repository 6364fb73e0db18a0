"""Root causes for a whole database.

In the likeliest history each true event shares one unit among its active formulas and its prior. A formula passes its
share on to its causes, and the prior's stays. An event's *impact* is all that ends at it, and its *roots* are where
its own unit ends.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

import numpy as np

from kb.budget import Budget
from kb.clm.counting.joins import Floats, Ints, totals
from kb.clm.counting.log import Log
from kb.clm.facts.source import Pattern
from kb.clm.model import Event
from kb.clm.probability import Inquiry, suggesting_since
from kb.clm.region import same_tick_cycle
from kb.clm.roots import Roots, roots_of
from kb.clm.setting import Setting
from kb.clm.shares import Edges, Shares, shares_of
from kb.clm.slices import hypothesised_in_all
from kb.logic.order import Cycle, ancestry

# A trace follows this many edges to the roots, or this many for each event if that is more.
_MOST_EDGES = 1_000_000
_EDGES_AN_EVENT = 8
# If those are not all, it stores only a few for each event.
_LISTED_OF_MANY = 10


@dataclass(frozen=True, slots=True)
class Trace:
    """Numbers stand for positions in `events`, which has causes first.

    If `most_causes` is set, `edges` has only so many for each event, and `unlisted` is the share of the others.
    """

    events: list[Event]
    hypothesised: set[Event]
    edges: Edges
    unexplained: Floats
    unlisted: Floats
    impact: Floats
    roots: Roots
    most_causes: int | None
    optimal: bool


def trace(inquiry: Inquiry) -> Trace:
    budget = inquiry.budget
    with suggesting_since(inquiry):
        hypothesised, optimal = hypothesised_in_all(inquiry) if inquiry.rules.has_hidden else (set(), True)
        events, shares = _shared(inquiry.setting(), hypothesised, budget)
        if inquiry.rules.has_instant:
            order = _causes_first(events, shares, inquiry)
            events, shares = [events[at] for at in order], shares.renumbered(np.array(order, np.int64))
        most = _most_causes(shares)
        edges = shares.edges(budget) if most is None else shares.largest(most, budget)
        unlisted = np.zeros(len(events)) if most is None else _unlisted(edges, shares.unexplained)
        roots = roots_of(edges, shares.unexplained, unlisted, budget)
        if most is not None:
            most = min(most, _LISTED_OF_MANY)
            edges = edges.largest(most)
            unlisted = _unlisted(edges, shares.unexplained)
        impact = _arriving(shares, budget) * shares.unexplained
    return Trace(events, hypothesised, edges, shares.unexplained, unlisted, impact, roots, most, optimal)


def _shared(setting: Setting, hypothesised: set[Event], budget: Budget) -> tuple[list[Event], Shares]:
    """The true events in order of time, and their shares. Facts from before the window act only as causes."""
    model, last = setting.model, setting.last_observed
    patterns = [
        Pattern(name, (None,) * len(one.types), *((0, 0) if one.kind == "static" else (setting.start, last)))
        for name, one in model.predicates.items()
    ]
    true = {
        p.predicate: [e for e, holds in facts if holds]
        for p, facts in zip(patterns, setting.match(patterns), strict=True)
    }
    for event in sorted(hypothesised):
        true[event.predicate].append(event)
    timed = [name for name in true if model.predicates[name].kind != "static"]
    events = [event for name in timed for event in true[name]]
    ticks = np.fromiter(map(attrgetter("tick"), events), np.int64, len(events))
    order = np.argsort(ticks, kind="stable")[np.count_nonzero(ticks < setting.since) :]
    places = np.full(len(events), -1)
    places[order] = np.arange(len(order))
    numbers = dict(zip(timed, np.split(places, np.cumsum([len(true[name]) for name in timed])), strict=False))
    log = Log.of_events(model, true, setting.domain, setting.start)
    return [events[at] for at in order.tolist()], shares_of(log, numbers, budget)


def _causes_first(events: Sequence[Event], shares: Shares, inquiry: Inquiry) -> list[int]:
    ticks: Ints = np.fromiter(map(attrgetter("tick"), events), np.int64, len(events))
    instant = [rule.number for rule in inquiry.rules.all if rule.formula.is_instant]
    causes: defaultdict[int, list[int]] = defaultdict(list)
    for piece in shares.of_runs(np.flatnonzero(np.isin(shares.runs.formula, instant))).pieces(inquiry.budget):
        at_once = piece.only(ticks[piece.cause] == ticks[piece.effect]).merged()
        for effect, cause in zip(at_once.effect.tolist(), at_once.cause.tolist(), strict=True):
            causes[effect].append(cause)
    try:
        return ancestry(range(len(events)), lambda at: causes.get(at, ()))
    except Cycle as cycle:
        raise same_tick_cycle([inquiry.rules.model.spell(events[at]) for at in cycle.path]) from None


def _most_causes(shares: Shares) -> int | None:
    """How many causes of each event can be followed, if not all."""
    size = len(shares.unexplained)
    counts = np.sort(totals(shares.runs.effect, shares.lengths.astype(np.float64), size))
    room = max(_MOST_EDGES, _EDGES_AN_EVENT * size)
    if counts.sum() <= room:
        return None
    # The events with fewest causes keep them all, and the others share what room is left.
    return int(np.max((room - np.cumsum(counts) + counts) / np.arange(size, 0, -1)))


def _unlisted(edges: Edges, unexplained: Floats) -> Floats:
    """The share of each event that these edges leave out."""
    unlisted = 1 - unexplained - totals(edges.effect, edges.share, len(unexplained))
    return np.where(unlisted > 1e-9, unlisted, 0.0)


def _arriving(shares: Shares, budget: Budget) -> Floats:
    """For each event, its own unit and all that its effects pass to it."""
    arriving = np.ones(len(shares.unexplained))
    for piece in shares.pieces(budget, backwards=True):
        starts = np.flatnonzero(np.diff(piece.effect, prepend=-1, append=-1))
        spans = zip(piece.effect[starts[:-1]].tolist(), pairwise(starts.tolist()), strict=True)
        for effect, (first, stop) in reversed(list(spans)):
            np.add.at(arriving, piece.cause[first:stop], arriving[effect] * piece.share[first:stop])
    return arriving
