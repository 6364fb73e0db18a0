"""The search of Dash and Voortman, section 5: thicken and thin a graph by P(evidence | graph), then take its states.

The evidence is the stated events. A log's absences play no part, as the paper has none.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kb.clm.facts.evidence import UNKNOWN
from kb.clm.facts.joins import Ints
from kb.clm.grounding.equations import Equations
from kb.clm.grounding.network import NO_CAUSE, GroundNetwork
from kb.clm.limits import Limits
from kb.clm.quality import Gap, Quality
from kb.clm.solving.factor_graph import FactorGraph
from kb.clm.solving.posteriors import impossible
from kb.clm.solving.search import Found, Search
from kb.errors import InputError
from kb.inference.engine import Engine
from kb.inference.part import LOG_OF_ZERO, Number, logarithm
from kb.logic.formula import Literal, all_of
from kb.logic.question import Question

_GAIN = 1e-12


def likelihood(network: GroundNetwork, limits: Limits) -> Number:
    """P(evidence | graph), for the network of a graph's own events."""
    equations = Equations(network, limits.required)
    known = [Literal(atom, value).formula for atom, value in equations.model.observed.items()]
    asked = Question(all_of([*known, *equations.question.worlds[0].observed]))
    return Engine(replace(equations.model, observed={})).probability(asked, limits.budget)


def greedy(search: Search, events: Ints) -> Found:
    """The graph that the paper's search ends in, starting from these observed events."""
    if any(one.world for one in search.evidence.question.observations):
        raise InputError('the greedy method explains the actual world, so it cannot take "then"')
    grounder = search.grounder(search.limits.required)
    grounder.open(seeds := search.seeds(grounder, events))
    graph, network = set(seeds.tolist()), grounder.network()

    def own(members: Iterable[int]) -> GroundNetwork:
        return network.within(np.isin(grounder.number(network.events), list(members)))

    def score(members: Iterable[int]) -> float:
        return logarithm(likelihood(own(members), search.limits))

    def in_order(members: Iterable[int]) -> list[int]:
        return [event for event in grounder.number(network.events)[::-1].tolist() if event in members]

    best = score(graph)
    while True:
        numbers = grounder.number(network.events)
        causes = network.causes[np.isin(numbers[network.effects], list(graph))]
        causes = numbers[causes[causes != NO_CAUSE]]
        if not (candidates := set(causes[grounder.values[causes] == UNKNOWN].tolist()) - graph):
            break
        grounder.open(np.array(list(candidates)))
        network = grounder.network()
        gained, event = max(((score({*graph, one}), one) for one in in_order(candidates)), key=lambda pair: pair[0])
        if gained == LOG_OF_ZERO:
            # No one event makes the evidence possible, so none is better than another.
            graph |= candidates
        elif gained > best + _GAIN:
            best, graph = gained, {*graph, event}
        else:
            break
    while removable := in_order(graph.difference(seeds.tolist())):
        gained, event = max(((score(graph - {one}), one) for one in removable), key=lambda pair: pair[0])
        if gained <= best + _GAIN:
            break
        best, graph = gained, graph - {event}
    if score(graph) == LOG_OF_ZERO:
        raise impossible(network, search.limits)
    network = own(graph)
    return Found(grounder, network, search.ranked(FactorGraph(network, search.limits), 1)[0], Quality(Gap.GREEDY))
