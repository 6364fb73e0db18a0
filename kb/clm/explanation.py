"""Causal explanation: the likeliest history of what was observed, and its rivals (Dash and Voortman, Def. 6)."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from kb.clm.facts.source import Pattern
from kb.clm.graph import Edge, Graph, Step, drawn
from kb.clm.greedy import greedy, likelihood, own_network
from kb.clm.model import Event
from kb.clm.probability import Inquiry, affordable, may_be_affordable, suggesting_since
from kb.clm.region import Region
from kb.clm.search import COMPLETE_BREADTH, Found, Search
from kb.clm.setting import Window
from kb.clm.story import story
from kb.clm.worlds import Node, Worlds
from kb.errors import InputError, OverBudget
from kb.inference.part import Number, TooLarge
from kb.logic.formula import as_literal, atoms
from kb.logic.question import Question, World

Method = Literal["exact", "greedy"]

# An alarm in a storm descends from thousands of others, and the nearest say the most.
_MOST_OBSERVED_CAUSES = 200
_MOST_EDGES = 3000


@dataclass(frozen=True, slots=True)
class Explanation:
    """`relative` is the history's probability over that of the best."""

    relative: float
    steps: tuple[Step, ...]
    edges: tuple[Edge, ...]
    story: str

    @property
    def hypothesised(self) -> list[str]:
        return list(dict.fromkeys(step.text for step in self.steps if step.status == "hypothesised" and step.holds))

    @property
    def posteriors(self) -> dict[str, float]:
        return {s.text: s.posterior for s in self.steps if s.status == "hypothesised" and s.posterior is not None}


@dataclass(frozen=True, slots=True)
class Account:
    """`window` is the span that one event was explained in. `complete` is false if its farther causes were cut off."""

    explanations: tuple[Explanation, ...]
    optimal: bool
    complete: bool
    window: tuple[int, int] | None
    likelihood: Number | None = None


def reach(inquiry: Inquiry) -> int:
    """How many ticks around a moment are enough to explain it, to begin with."""
    return max(16, 4 * inquiry.rules.model.longest_lag)


def search_all(inquiry: Inquiry, top: int, floor: int | None = None) -> Search:
    """The search that accounts for every stated event, or for those from a tick on."""
    worlds = inquiry.worlds(whole_history=True)
    floor = worlds.setting.since if floor is None else max(floor, worlds.setting.since)
    stated = worlds.setting.stated_facts(floor)
    seeds = [*((event, 0) for event in stated), *worlds.nodes(worlds.setting.question.observations)]
    seeds = list(dict.fromkeys(seeds))
    return Search(worlds, [*seeds, *worlds.forced], seeds, stated, top, everything=True, floor=floor)


def widening(inquiry: Inquiry, run: Callable[[int], Found]) -> Found:
    """Search within a radius, which doubles while a hypothesised event lies beyond it and time allows."""
    radius, patience = reach(inquiry), inquiry.budget.share(0.3)
    while (found := run(radius)).reaches_floor:
        if patience.remaining < 0:
            return replace(found, optimal=False)
        radius *= 2
    return found


def explain(inquiry: Inquiry, top: int, method: Method = "exact") -> Account:
    """Explain the question's query, which is one event or its negation, or without a query all that is stated."""
    run = greedy if method == "greedy" else Search.run
    window, complete = None, True

    def run_around(radius: int) -> Found:
        nonlocal window, complete
        search, window, complete = _search_around(inquiry, focus, radius, top)
        return run(search)

    with suggesting_since(inquiry):
        if inquiry.question.query is None:
            search = search_all(inquiry, top)
            if not search.roots:
                raise InputError('there is nothing to explain: add facts, or say what was observed with "given"')
            found = run(search)
        else:
            inquiry, focus = _observing_query(inquiry)
            found = widening(inquiry, run_around)
        if method == "greedy" and not inquiry.rules.allows_anything:
            # A graph leaves events out, and so can hide that the observations are impossible.
            affordable(inquiry, [])
        posteriors = _posteriors(inquiry, found, window, method)
    explanations = []
    for (history, graph), chances in zip(found.ranked, posteriors, strict=True):
        steps, edges = drawn(found.region.worlds, graph, chances)
        relative = min(1.0, math.exp(found.ranked[0][0].cost - history.cost))
        explanations.append(Explanation(relative, tuple(steps), tuple(edges), story(inquiry.rules.model, steps, edges)))
    best = found.ranked[0][1].values
    score = likelihood(own_network(found.region, best), found.region) if method == "greedy" else None
    return Account(tuple(explanations), found.optimal, complete, window, score)


def _observing_query(inquiry: Inquiry) -> tuple[Inquiry, Node]:
    """The inquiry with its query observed: in the actual world if it is known there, and otherwise in the last."""
    question, setting = inquiry.question, inquiry.setting()
    assert question.query is not None
    literal = as_literal(setting.question.query or question.query)
    if literal is None:
        place = next((atom.place for atom in atoms(question.query)), None)
        raise InputError('explain takes one event that has a time, or its negation; several go after "given"', place)
    event = setting.events[literal.atom]
    world = 0 if setting.known[event] == literal.positive else question.last
    if not world and setting.known[event] == (not literal.positive):
        what = "did not happen" if literal.positive else "happened"
        raise InputError(f'by the facts, {literal.atom} {what}. Check its time, or explain "{~literal}" instead.')
    worlds = list(question.worlds)
    worlds[world] = World(worlds[world].forced, (*worlds[world].observed, question.query))
    return replace(inquiry, question=Question(None, tuple(worlds))), (event, world)


def _search_around(inquiry: Inquiry, focus: Node, radius: int, top: int) -> tuple[Search, tuple[int, int], bool]:
    setting = inquiry.setting()
    ticks = [event.tick for event in setting.events.values()]
    first = max(setting.since, min(focus[0].tick - radius, *ticks))
    last = int(min(setting.until, setting.last_observed, focus[0].tick + radius))
    worlds = replace(inquiry, window=Window(inquiry.window.since, last)).worlds(whole_history=True)
    root = worlds.node(*focus)
    seeds = dict.fromkeys([root, *worlds.nodes(worlds.setting.question.observations)])
    # A counterfactual is shown beside what actually happened.
    roots = [*(seeds if worlds.last else [root]), *worlds.forced]
    try:
        with worlds.grounder.limited(COMPLETE_BREADTH * inquiry.budget.seconds):
            complete = _add_observed_causes(Region(worlds, widest=16), seeds, root, first)
    except TooLarge:
        complete = _add_observed_causes(
            Region(worlds, reading=replace(worlds.possible, which="active")), seeds, root, first
        )
    stated = _stated_false(worlds, first - inquiry.rules.model.longest_lag) | worlds.setting.stated
    search = Search(worlds, roots, list(seeds), stated, top, everything=False, floor=first)
    return search, (first, max(last, *ticks)), complete


def _add_observed_causes(region: Region, seeds: dict[Node, None], root: Node, floor: int) -> bool:
    """Add the true events that may lead to the root, nearest first. Gives whether all of them fitted."""
    worlds, region.floor = region.worlds, floor
    frontier, seen, edges = [root], {root}, 0
    while frontier:
        unknown = region.open(frontier)
        links = [(link, world) for event, world in frontier for link in region.links.get(event, ())]
        links.sort(key=lambda item: -item[0].rule.coin)
        causes = dict.fromkeys(worlds.node(cause, world) for link, world in links for cause, _ in link.timed)
        true = [n for n in causes if n not in seen and worlds.value(n) and n[0].tick >= floor]
        edges += sum(all(worlds.value(worlds.node(c, world)) for c, _ in link.timed) for link, world in links)
        room = min(_MOST_OBSERVED_CAUSES, _MOST_EDGES * len(seen) // max(edges, 1)) - len(seeds)
        seeds.update(dict.fromkeys(true[: max(room, 0)]))
        if len(true) > room:
            return False
        frontier = [node for node in (*true, *unknown) if node not in seen]
        seen.update(frontier)
    return True


def _stated_false(worlds: Worlds, first: int) -> dict[Event, bool]:
    """The events stored as false that a negated cause could name, since the graph shows those but no mere absence."""
    setting = worlds.setting
    negated = {
        rule.causes[at].predicate for rule in worlds.grounder.rules.all for at, positive in rule.timed if not positive
    }
    patterns = [
        Pattern(name, (None,) * len(setting.model.predicates[name].types), first, int(setting.until))
        for name in negated
    ]
    return {event: False for facts in setting.match(patterns) for event, value in facts if not value}


def _posteriors(
    inquiry: Inquiry, found: Found, window: tuple[int, int] | None, method: Method
) -> list[dict[Node, tuple[float, bool]]]:
    """For each graph, its unknown events' posteriors: the exact ones, or else those within the graph's own network."""
    region = found.region

    def unknown(graph: Graph) -> list[Node]:
        return [node for node in graph.values if region.worlds.value(node) is None]

    nodes = list(dict.fromkeys(node for _, graph in found.ranked for node in unknown(graph)))
    if (
        nodes
        and method == "exact"
        and may_be_affordable(inquiry, region, window)
        and (exact := affordable(inquiry, nodes))
    ):
        return [{node: (float(chance), True) for node, chance in zip(nodes, exact, strict=True)}] * len(found.ranked)
    posteriors: list[dict[Node, tuple[float, bool]]] = []
    for _, graph in found.ranked:
        posteriors.append({})
        with suppress(OverBudget):
            if own := unknown(graph):
                chances = own_network(region, graph.values).chances(own, inquiry.budget.share(0.5))
                posteriors[-1] = {node: (float(chance), False) for node, chance in zip(own, chances, strict=True)}
    return posteriors
