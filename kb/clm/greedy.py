"""The search of Dash and Voortman, section 5: thicken and thin a graph by P(evidence | graph), then take its states.

The evidence is the stated events. A log's absences play no part, as the paper has none.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from kb.clm.ledger import Ledger
from kb.clm.network import Network
from kb.clm.region import Region
from kb.clm.search import Found, Search
from kb.clm.worlds import Node
from kb.errors import InputError
from kb.inference.engine import Engine
from kb.inference.part import LOG_OF_ZERO, Number, logarithm
from kb.logic.formula import Literal, all_of
from kb.logic.model import CausalModel
from kb.logic.question import Question, World

_GAIN = 1e-12


def own_network(region: Region, nodes: Collection[Node]) -> Network:
    """The network of a graph's own events, in which no other unknown event exists."""
    links = {event: region.links[event] for event, _ in nodes if event in region.links}
    return Network(region.worlds, links, nodes)


def likelihood(network: Network, region: Region) -> Number:
    """P(evidence | graph)."""
    model, question = network.model, network.question
    evidence = [Literal(atom, value).formula for atom, value in model.observed.items()]
    asked = Question(all_of([*evidence, *question.worlds[0].observed]), (World(question.worlds[0].forced),))
    return Engine(CausalModel(model.equations, model.background)).probability(asked, region.worlds.grounder.budget)


def greedy(search: Search) -> Found:
    worlds = search.worlds
    if any(world for _, world in search.seeds):
        raise InputError('the greedy method explains the actual world, so it cannot take "then"')
    region = Region(worlds)
    region.floor = search.floor
    graph = dict.fromkeys(search.seeds)

    def score(nodes: Iterable[Node]) -> float:
        return logarithm(likelihood(own_network(region, dict.fromkeys(nodes)), region))

    def causes() -> list[Node]:
        links = (link for event, _ in graph for link in region.links.get(event, ()))
        return sorted(
            {
                (cause, 0)
                for link in links
                for cause, _ in link.timed
                if worlds.value((cause, 0)) is None and cause.tick >= search.floor
            }
            - {*graph}
        )

    region.open(list(graph))
    best = score(graph)
    while candidates := causes():
        region.open(candidates)
        gained, node = max((score([*graph, one]), one) for one in candidates)
        if gained == LOG_OF_ZERO:
            # No one event makes the evidence possible, so none is better than another.
            graph.update(dict.fromkeys(candidates))
        elif gained > best + _GAIN:
            best, graph[node] = gained, None
        else:
            break
    while removable := [node for node in graph if node not in search.seeds]:
        gained, node = max((score(other for other in graph if other != one), one) for one in removable)
        if gained <= best + _GAIN:
            break
        best = gained
        del graph[node]
    region.opened = graph
    region.variables = {node: None for node in graph if worlds.value(node) is None}
    return Found(region, search.ranked(region, Ledger(worlds, worlds.grounder.budget), 1), optimal=False)
