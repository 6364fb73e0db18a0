"""`explain`: the likeliest history of what was observed, and its rivals (Dash and Voortman, Def. 6)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from kb.clm.facts.evidence import TRUE, UNKNOWN, Evidence
from kb.clm.facts.joins import Ints
from kb.clm.facts.relation import Relation
from kb.clm.facts.runs import beginnings, changed
from kb.clm.grounding.network import NO_CAUSE, GroundNetwork
from kb.clm.grounding.relevance import Grounder, Narrowing
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits
from kb.clm.quality import Gap, Quality
from kb.clm.queries.ask import suggesting_since
from kb.clm.queries.greedy import greedy, likelihood
from kb.clm.queries.steps import Edge, Step, drawn
from kb.clm.queries.story import story
from kb.clm.solving.explanation_graph import ExplanationGraph
from kb.clm.solving.figures import best_chances
from kb.clm.solving.posteriors import Relevant, chances, grounder_for, relevant
from kb.clm.solving.search import Found, Search
from kb.clm.time import Span
from kb.errors import InputError
from kb.inference.estimate import Estimate
from kb.inference.part import Number, TooLarge
from kb.logic.formula import as_literal, atoms
from kb.logic.question import Question, World

# A log of up to so many facts is searched whole when a window around one event proves nothing.
_SMALL_LOG = 5000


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
class Explaining:
    """The explanations, best first, and the search that found them.

    `window` is the span that one event was explained in. `complete` is false if its farther causes were cut off.
    """

    explanations: tuple[Explanation, ...]
    found: Found
    complete: bool
    window: Span | None
    likelihood: Number | None = None

    @property
    def quality(self) -> Quality:
        return self.found.quality


def explain(
    compiled: CompiledModel, evidence: Evidence, limits: Limits, top: int, *, is_greedy: bool = False
) -> Explaining:
    """Explain the question's query, which is one event or its negation, or without a query all that is stated."""
    query, numbering = evidence.question.query, evidence.numbering
    if query is not None:
        evidence = _observing_query(evidence)
    observed = [(atom.name, one.world) for one in evidence.question.observations for atom in atoms(one.formula)]
    if query is not None and not evidence.question.last:
        observed = observed[-1:]
    # A counterfactual is shown beside what actually happened.
    named = [*observed, *((one.atom, one.world) for one in evidence.question.interventions)]
    events, worlds = numbering.rows(evidence.events[name] for name, _ in named), np.array([w for _, w in named], int)
    stated = evidence.stated_events(evidence.since) if query is None else events[:0]
    # A start says all that there is to say of a state's run, and of the end of a signal's value.
    is_told = numbering.forms("state", "signal")[stated[:, 0]] & (
        evidence.values(changed(evidence, stated, "starts")) != UNKNOWN
    )
    stated = stated[~is_told & ~numbering.is_implied[stated[:, 0]]]
    if not len(events) + len(stated):
        raise InputError('there is nothing to explain: add facts, or say what was observed with "given"')
    shown = np.concatenate([events[: len(observed)], stated, events[len(observed) :][worlds[len(observed) :] == 0]])
    roots = np.concatenate([events, stated]), np.concatenate([worlds, np.zeros(len(stated), int)])
    with suggesting_since(evidence):
        search, complete, window = Search(compiled, evidence, limits, roots, top), True, None
        if is_greedy:
            found = greedy(search, shown if query is None else _logged_causes(search, shown)[0])
        elif query is None:
            found = search.search(evidence.stated_events(evidence.since - compiled.model.longest_lag), is_all=True)
        else:
            found, complete = _around(search, shown)
            ticks = np.append(found.network.ticks[found.network.opened], shown[:, -1])
            window = int(ticks.min()), int(ticks.max())
        posteriors, exact = _posteriors(found, limits, is_greedy)
        score = likelihood(_own_network(found.network, found.ranked[0][1]), limits) if is_greedy else None
    explanations = []
    for (history, graph), figures in zip(found.ranked, posteriors, strict=True):
        steps, edges = drawn(found.network, graph, figures, exact)
        relative = min(1.0, math.exp(found.ranked[0][0].cost - history.cost))
        explanations.append(Explanation(relative, steps, edges, story(compiled.model, steps, edges)))
    return Explaining(tuple(explanations), found, complete, window, score)


def _observing_query(evidence: Evidence) -> Evidence:
    """The evidence with its query observed: in the actual world if it is known there, and otherwise in the last."""
    question, query = evidence.written, evidence.written.query
    assert query is not None
    literal = as_literal(evidence.question.query or query)
    if literal is None:
        place = next((atom.place for atom in atoms(query)), None)
        raise InputError('explain takes one event that has a time, or its negation; several go after "given"', place)
    known = evidence.values(evidence.numbering.rows([evidence.events[literal.atom]]))[0]
    world = 0 if known == literal.positive else question.last
    if not world and known == (not literal.positive):
        what = "did not happen" if literal.positive else "happened"
        raise InputError(f'by the facts, {literal.atom} {what}. Check its time, or explain "{~literal}" instead.')
    worlds = list(question.worlds)
    worlds[world] = World(worlds[world].forced, (*worlds[world].observed, query))
    return evidence.asking(Question(None, tuple(worlds)))


def _logged_causes(search: Search, events: Ints, followed: int = 0) -> tuple[Ints, bool]:
    """The events and the true ones that may lead to them, nearest first, and whether all of those fitted.

    An alarm in a storm descends from thousands of others, and the nearest say the most.
    """
    limits, grounder = search.limits, search.grounder(math.inf, Narrowing(search.evidence.domain, 0))
    frontier = seen = np.unique(grounder.number(events))
    edges = 0
    while len(frontier):
        table = grounder.into(frontier[grounder.events[frontier, -1] >= search.evidence.since])
        row, place = (table[:, 2:] != NO_CAUSE).nonzero()
        causes, edges = table[row, 2 + place], edges + len(row)
        causes = grounder.number(beginnings(search.evidence, grounder.events[causes]))
        is_new = (grounder.values[causes] == TRUE) & ~np.isin(causes, seen)
        causes, coins = causes[is_new], search.compiled.coins[table[row[is_new], 0]]
        order = np.lexsort((-search.evidence.numbering.order(grounder.events[causes]).argsort(), -coins))
        frontier = np.array(list(dict.fromkeys(causes[order].tolist())), np.int64)
        room = min(limits.scaled(limits.observed_causes), limits.scaled(limits.edges) * len(seen) // max(edges, 1))
        room = max(room - len(seen) - followed, 0)
        seen = np.concatenate([seen, frontier[:room]])
        if len(frontier) > room:
            return grounder.events[seen], False
    return grounder.events[seen], True


def _around(search: Search, events: Ints) -> tuple[Found, bool]:
    """The histories behind a few events, and whether their graphs follow every logged cause back."""
    evidence, limits = search.evidence, search.limits
    events, complete = _logged_causes(search, events)
    grounder: Grounder | None = search.grounder(limits.proof)
    while True:
        found = None
        if grounder:
            with suppress(TooLarge):
                found = search.in_window(grounder, events)
        if found is None:
            grounder, is_small = None, sum(evidence.facts.sizes.values()) <= limits.scaled(_SMALL_LOG)
            stated = evidence.stated_events(evidence.since - evidence.model.longest_lag) if is_small else events
            found = search.search(np.concatenate([stated, events]), is_all=is_small)
        # Hypothesised events lead to more logged ones, whose own causes have not been sought.
        network = found.network
        shown = np.array([node for _, graph in found.ranked for node in graph.values], np.int64) % len(network)
        rows = network.events[
            shown[~network.opened[shown] & (network.values[0, shown] != UNKNOWN) & ~network.forced[0, shown]]
        ]
        rows = beginnings(evidence, rows)
        is_new = (rows[:, -1] >= evidence.since) & (Relation.of_events(events).rows_of(rows) < 0)
        rows = rows[is_new & np.isin(rows[:, 0], list(search.compiled.causes))]
        if not (len(rows) and complete) or len(events) >= limits.scaled(limits.observed_causes):
            return found, complete and not len(rows)
        more, complete = _logged_causes(search, rows, len(events))
        events = np.concatenate([events, more])


def _own_network(network: GroundNetwork, graph: ExplanationGraph) -> GroundNetwork:
    return network.within(np.isin(np.arange(len(network)), np.array(list(graph.values), np.int64) % len(network)))


def _posteriors(found: Found, limits: Limits, is_greedy: bool) -> tuple[Sequence[dict[int, Estimate]], bool]:
    """For each graph, its unknown nodes' posteriors, and whether those without an interval are exact.

    If they are too costly for all graphs, only the best one's nodes get a figure. If those are too costly even to
    estimate, and after the greedy search, they are the paper's figures: those within each graph's own network.
    """
    network, evidence = found.network, found.network.evidence
    optional = limits.optional()
    graphs = [graph for _, graph in found.ranked]

    def solved(within: Relevant, graph: ExplanationGraph) -> dict[int, Estimate]:
        nodes = np.array([node for node in graph.values if network.values.flat[node] == UNKNOWN], np.int64)
        values = (
            chances(within, network.events[nodes % len(network)], nodes // len(network), optional) if len(nodes) else []
        )
        return dict(zip(nodes.tolist(), (Estimate(float(one)) for one in values), strict=True))

    shown = {node: True for graph in graphs for node in graph.values if network.values.flat[node] == UNKNOWN}
    if not (is_greedy or network.gaps & Gap.LEFT_OUT) and shown:
        events = network.events[np.array(list(shown), np.int64) % len(network)]
        with suppress(TooLarge):
            found.grounder.allow(limits.scaled(limits.posteriors))
            within = relevant(found.grounder, events, optional)
            if not within.quality.open & ~Gap.SINCE:
                everything = solved(within, ExplanationGraph(shown, {}, []))
                return [everything] * len(graphs), within.quality.proven
    if not is_greedy:
        nodes = np.array([node for node in graphs[0].values if node in shown], np.int64)
        events, worlds = network.events[nodes % len(network)], nodes // len(network)
        # Where the search had to leave causes out, the figures seldom fit either, so the attempt is a short one.
        short = replace(limits, posteriors=limits.posteriors // 4) if network.gaps & Gap.LEFT_OUT else limits
        best = best_chances(network.compiled, evidence, short, events, worlds) if len(nodes) else []
        known = {node: figure for node, figure in zip(nodes.tolist(), best, strict=True) if figure}
        if known or not len(nodes):
            return [known] * len(graphs), evidence.quality.proven
    if not found.network.compiled.allows_anything:
        # A graph leaves events out, and so can hide that the observations are impossible.
        with suppress(TooLarge):
            nothing = network.events[:0]
            grounder = grounder_for(network.compiled, evidence, nothing, limits, limits.scaled(limits.posteriors))
            chances(relevant(grounder, nothing, optional), nothing, nothing[:, 0], optional)
    optional = limits.optional()
    figures: list[dict[int, Estimate]] = []
    for graph in graphs:
        figures.append({})
        with suppress(TooLarge):
            figures[-1] = solved(Relevant(_own_network(network, graph), Quality(Gap.LEFT_OUT)), graph)
    return figures, False
