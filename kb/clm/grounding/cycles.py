"""Ground events that cause each other within one tick, as two services do that call each other.

A cycle cannot start itself, so its events take the least fixed point, as in ProbLog. That has no meaning where the
cycle passes through an inhibitor or a negated cause, which is an error.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from kb.budget import Budget
from kb.clm.facts.evidence import Evidence
from kb.clm.facts.joins import Ints, Mask, distinct
from kb.clm.facts.relation import Patterns
from kb.clm.grounding.match import Reading, match
from kb.clm.grounding.network import NO_CAUSE, GroundNetwork
from kb.clm.grounding.templates import FIRST, MEMBER, CompiledModel
from kb.clm.limits import most_rows
from kb.errors import InputError
from kb.logic.order import Cycle, reachable


def strong_components(size: int, causes: Ints, effects: Ints) -> Ints:
    """A label for each event, which those on a cycle share. Any other event has -1."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(causes)), (causes, effects)), shape=(size, size))
    labels: Ints = connected_components(graph, connection="strong")[1].astype(np.int64)
    return np.where(np.isin(labels, labels[causes[labels[causes] == labels[effects]]]), labels, -1)


def cycles_of(network: GroundNetwork, *, is_kept: bool = False) -> list[list[int]]:
    """The events of each of the network's cycles.

    The laws of a state can close a negative cycle too. That is an error only where no fact cuts it, and no fact does in
    a network that `is_kept` for later questions.
    """
    row, place = (network.causes != NO_CAUSE).nonzero()
    causes, effects = network.causes[row, place], network.effects[row]
    at_once = (network.ticks[causes] == network.ticks[effects]) & network.opened[causes]
    is_positive = network.signs[row, place] & network.compiled.produces[network.formulas[row]]
    is_loose = at_once & (network.is_loose[causes] | is_kept)
    if network.compiled.model.states and (is_loose & ~is_positive).any():
        _refuse(network.evidence, network.events, causes[is_loose], effects[is_loose], ~is_positive[is_loose])
    if not (at_once := at_once & is_positive & network.compiled.cyclic[network.events[causes, 0]]).any():
        return []
    labels, members = strong_components(len(network), causes[at_once], effects[at_once]), defaultdict(list)
    for event in (labels >= 0).nonzero()[0].tolist():
        members[labels[event]].append(event)
    return list(members.values())


def refuse_negative_cycles(compiled: CompiledModel, evidence: Evidence, budget: Budget) -> None:
    """Raise an error that names a cycle through an inhibitor or a negated cause. Every tick has the same cycles."""
    numbering = evidence.numbering
    if not any(
        cause.lag == 0
        and not (cause.positive and formula.effect.positive)
        and numbering[formula.effect.predicate] in reachable([numbering[cause.predicate]], compiled.same_tick)
        for formula in compiled.model.formulas
        for cause in formula.causes
    ):
        return
    reading = Reading(
        lambda asked: evidence.facts.fetch(asked).true, evidence.domain, evidence.start, most_rows(budget), timed=False
    )
    tick = evidence.start + compiled.model.longest_lag
    seeds, ends, negative = Patterns.of_predicates(list(compiled.same_tick), (tick, tick)), [], []
    for template in compiled.templates:
        conditions = template.outline.conditions
        for at in template.timed:
            found = match(template.only(template.lags[:, at] == 0), reading, seeds)
            # Of a window's ticks only the first is its cause's own.
            found.rows[:, FIRST] = tick
            found = found.filled([*conditions[0].key, *conditions[at].key], reading)
            ends.append(np.stack([found.events(at, numbering.width), found.events(0, numbering.width)], axis=1))
            negative += [not (conditions[0].positive and conditions[at].positive)] * len(found.rows[:, MEMBER])
    events, numbers = distinct(np.concatenate(ends).reshape(-1, numbering.width + 1))
    _refuse(evidence, events, numbers[::2], numbers[1::2], np.array(negative, np.bool_))


def _refuse(evidence: Evidence, events: Ints, causes: Ints, effects: Ints, negative: Mask) -> None:
    labels = strong_components(len(events), causes, effects)
    for at in ((labels[causes] == labels[effects]) & (labels[causes] >= 0) & negative).nonzero()[0][:1]:
        import networkx

        path = networkx.shortest_path(networkx.DiGraph(zip(causes, effects, strict=True)), effects[at], causes[at])
        names = [evidence.model.spell(event) for event in evidence.numbering.events(events[[causes[at], *path]])]
        raise InputError(f"formulas with T+0 make a cycle through an inhibitor or a negated cause: {Cycle(names)}")
