"""Events of one tick that would explain each other, as the alarms of two services that call each other.

A cycle cannot start itself, so a likelihood must not count the coins of a whole circle. Each circle of true events is
given a start, drawn with a fixed seed by the rates that its events have from outside, and is taken to have spread from
there by the shortest paths. A coin that points back was tossed for an event that had happened already, and is neither
a hit nor a miss. That counts one way round of several, so the likelihood is a lower bound. Where true events form no
circle, it is exact.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kb.budget import Budget
from kb.clm.facts.joins import Floats, Ints, among, distinct
from kb.clm.grounding.cycles import strong_components
from kb.clm.learning.counting import activity, coins_at, coins_within, matched
from kb.clm.learning.log import Blocks, Log
from kb.clm.model import CausalFormula
from kb.clm.time import ALWAYS

# The rounds of expectation-maximisation, and the events that a formula is given in each, so that no rate is 0.
_ROUNDS = 30
_UNSEEN = 0.01


def circular_coins(
    formulas: Sequence[CausalFormula], log: Log, budget: Budget
) -> tuple[dict[CausalFormula, Blocks], float]:
    """For each formula, blocks that take back those of its coins that close a circle.

    The second value is about what the log-likelihood would gain by counting every start, and not only those drawn.
    """
    producing = {n: one for n, one in enumerate(formulas) if one.effect.positive and log.observes(one)}
    found = {number: _steps(formula, log, budget) for number, formula in producing.items() if formula.is_instant}
    if not sum(len(steps) for parts in found.values() for steps in parts):
        return {}, 0.0
    steps = np.vstack([steps for parts in found.values() for steps in parts])
    events, numbers = distinct(steps.reshape(2 * len(steps), -1))
    causes, effects = numbers[::2], numbers[1::2]
    circle = strong_components(len(events), causes, effects)
    if not (inside := (circle[causes] == circle[effects]) & (circle[causes] >= 0)).any():
        return {}, 0.0
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    owners = np.concatenate([np.full(len(steps), number) for number, parts in found.items() for steps in parts])
    is_shared = (circle >= 0) & (np.bincount(circle + 1)[circle + 1] > 1)
    outside = np.ones(len(events))
    for name in {formula.effect.predicate for formula in producing.values()}:
        if (own := is_shared & (events[:, 0] == log.number(None, name))).any():
            some = {number: formula for number, formula in producing.items() if formula.effect.predicate == name}
            table = np.roll(events[own, 1:], 1, axis=1)[:, : log.facts[name].shape[1]]
            rates = np.zeros(len(formulas))
            rates[list(some)], outside[own] = _rates_apart(table, list(some.values()), log, budget)
            outside[own] -= np.bincount(effects[inside], rates[owners[inside]], len(events))[own]
    outside = np.maximum(outside, 1e-100)
    # Always taking the likeliest start would bear out whichever formula made it so.
    drawn = np.argsort(np.random.default_rng(0).exponential(size=len(events)) / outside)
    labels, first = np.unique(circle[drawn], return_index=True)
    starts = drawn[first[labels >= 0]]
    graph = csr_array((np.ones(inside.sum()), (causes[inside], effects[inside])), shape=(len(events),) * 2)
    depth = dijkstra(graph, indices=starts, unweighted=True, min_only=True)
    place = np.argsort(np.argsort(depth, kind="stable"))
    is_back, start, blocks = inside & (place[causes] >= place[effects]), 0, {}
    for number, parts in found.items():
        stop = start + sum(map(len, parts))
        if parts and (back := is_back[start:stop].reshape(len(parts), -1).any(axis=0)).any():
            own, count = parts[0][back, 1], len(formulas[number].effect.terms)
            columns = tuple(range(1, 1 + count))
            blocks[formulas[number]] = Blocks(columns, own[:, columns], own[:, -1], own[:, -1], np.full(len(own), -1.0))
        start = stop
    return blocks, float(np.log(np.bincount(circle + 1, outside)[circle[starts] + 1] / outside[starts]).sum())


def _rates_apart(circled: Ints, formulas: Sequence[CausalFormula], log: Log, budget: Budget) -> tuple[Floats, Floats]:
    """The rates of some formulas by the events that are on no circle, and what they sum to at those that are."""
    from scipy.sparse import csr_array, vstack

    name = formulas[0].effect.predicate
    events = np.vstack([circled, log.facts[name][~among(log.facts[name], circled)]])
    rows, tossed = [], np.ones(len(formulas))
    for number, formula in enumerate(formulas):
        active = activity(formula, log, budget)
        rows.append(csr_array(coins_at(active, events)[None]))
        tossed[number] += coins_within(active, name, log.coverage[name], log)
    coins, rates = csr_array(vstack(rows)), 1 / tossed
    is_apart = np.arange(len(events)) >= len(circled)
    for _ in range(_ROUNDS):
        rates = (rates * (coins @ (is_apart / (np.asarray(rates @ coins) + 1e-100))) + _UNSEEN) / tossed
    return rates, np.asarray(rates @ coins)[: len(circled)]


def _steps(formula: CausalFormula, log: Log, budget: Budget) -> list[Ints]:
    """For each event that a formula needs in its effect's tick, that event and the effect, wherever both happened.

    An event is its predicate's number, its arguments and its tick.
    """
    both = replace(formula, causes=(*formula.causes, replace(formula.effect, lag=0)), width=1)
    found = matched(both, log, ALWAYS[0], budget)
    width = 1 + max(len(predicate.types) for predicate in log.model.predicates.values())
    return [
        np.stack([found.events(at, width), found.events(0, width)], axis=1)
        for at, cause in enumerate(formula.causes, 1)
        if cause.lag == 0 and cause.positive and not log.model.predicates[cause.predicate].lasts
    ]
