"""Exact probabilities, from the part of the grounding that they need."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from kb.clm.facts.evidence import UNKNOWN, Evidence
from kb.clm.facts.joins import Ints
from kb.clm.grounding.equations import Equations
from kb.clm.grounding.network import GroundNetwork
from kb.clm.grounding.relevance import Grounder
from kb.clm.grounding.templates import CompiledModel
from kb.clm.grounding.worlds import changes
from kb.clm.limits import Limits
from kb.clm.quality import Gap, Quality
from kb.clm.solving.bounds import by_sums, forgets, radii, window
from kb.clm.solving.factor_graph import FactorGraph, sizes_of
from kb.errors import ImpossibleEvidence, option
from kb.inference.engine import Engine
from kb.inference.evidence import Impossible
from kb.inference.part import Number, TooLarge, Underflow
from kb.inference.solvers.elimination import marginals
from kb.inference.solvers.triangulation import plan
from kb.logic.formula import Formula, atoms
from kb.logic.question import Statement

# Tables of up to so many cells a variable are summed as they are. The engine splits wider ones, or builds a diagram.
_NARROW = 512
# The cost of a weight that a float can barely hold.
_SMALLEST = 600
_FREE = np.zeros(2)


class Relevant(NamedTuple):
    """A network that gives some events their probabilities, and its tables if they were needed to show that."""

    network: GroundNetwork
    quality: Quality
    graph: FactorGraph | None = None


def grounder_for(compiled: CompiledModel, evidence: Evidence, events: Ints, limits: Limits, most: float) -> Grounder:
    """A grounder that knows what the question's worlds change on the way to these events, and to its observations."""
    observed = [
        evidence.events[atom.name] for one in evidence.question.observations if one.world for atom in atoms(one.formula)
    ]
    towards = np.concatenate([events, evidence.numbering.rows(observed)])
    changed = changes(compiled, evidence, limits, int(towards[:, -1].max(initial=evidence.start)), towards)
    return Grounder(compiled, evidence, limits.budget, most, changed)


def relevant(grounder: Grounder, events: Ints, limits: Limits) -> Relevant:
    """The network of these events, in a window of time that doubles until its boundary is gone or forgotten.

    If the grounder's limit comes first, the result is the last network that fitted, which is not exact.
    """
    evidence, found = grounder.evidence, None
    # Observations that settle no actual event cannot be met on the way, and one that may be impossible must be tried.
    observations = evidence.question.observations
    tried = [one for one in observations if one.literal is None or one.world or not grounder.compiled.allows_anything]
    asked = grounder.number(events)
    seeds = np.concatenate([asked[grounder.values[asked] == UNKNOWN], grounder.atoms_of(tried), *grounder.changed])
    grounder.seek(seeds)
    if tried and not grounder.compiled.allows_anything:
        # An observation can also be impossible by what it leads to.
        seeds = np.concatenate([seeds, grounder.effects(np.unique(grounder.atoms_of(tried)))[1]])
    frontier = seeds
    for radius in radii():
        try:
            grounder.grow(frontier, window(grounder.events[seeds, -1], radius), radius)
        except TooLarge:
            if found is None:
                raise
            break
        network = grounder.network()
        network = network.around(network.find(grounder.events[seeds]))
        found = Relevant(network, evidence.quality & Quality(network.gaps))
        if not network.is_boundary.any():
            break
        with suppress(TooLarge):
            graph = FactorGraph(network, limits)
            if forgets(graph, network.find(grounder.events[seeds]), radius, by_sums, limits):
                return Relevant(network, evidence.quality & Quality(network.gaps, Gap.CAUSES | Gap.EFFECTS), graph)
        frontier = grounder.number(network.events[network.is_boundary])
    assert found is not None
    return found


def chances(found: Relevant, events: Ints, worlds: Ints, limits: Limits) -> list[Number]:
    """The probability of each event in its world, given all that the network observes."""
    network, at = found.network, found.network.find(events)
    nodes, values = np.full(len(at), -1), network.evidence.values(events)
    nodes[at >= 0] = network.nodes[np.minimum(worlds, len(network.nodes) - 1)[at >= 0], at[at >= 0]]
    values[at >= 0] = network.values.ravel()[nodes[at >= 0]]
    wanted = sorted(set(nodes[values == UNKNOWN].tolist()))
    try:
        solved = _by_tables(found.graph or FactorGraph(network, limits), wanted, limits)
    except (TooLarge, Underflow, Impossible):
        equations = Equations(network, limits.required)
        solved = by_engine(network, equations, [equations.atoms[node] for node in wanted], limits)
    by_node = dict(zip(wanted, solved, strict=True))
    return [by_node.get(node, float(value)) for node, value in zip(nodes.tolist(), values.tolist(), strict=True)]


def _by_tables(graph: FactorGraph, nodes: Sequence[int], limits: Limits) -> list[Number]:
    """Raises whatever means that the engine must take over."""
    if not all(scope for scope, _ in graph.factors):
        raise Impossible
    factors = [*graph.factors, *(((node,), _FREE) for node in nodes)]
    sizes = sizes_of(factors)
    found = plan((scope for scope, _ in factors), sizes, _NARROW * len(sizes), limits.budget)
    if found is None:
        raise TooLarge
    costs = {id(table): table for _, table in factors}
    if any(((table > _SMALLEST) & (table < np.inf)).any() for table in costs.values()):
        raise Underflow
    weights = {key: np.exp(-table) for key, table in costs.items()}
    tables = ((scope, weights[id(table)]) for scope, table in factors)
    shares = marginals(tables, found.order, sizes, set(nodes), limits.budget)[0]
    # The last digits are lost to logarithms, and a prior of 0.25 should come back as it was written.
    return [float(f"{shares[node][1] / sum(shares[node]):.14g}") for node in nodes]


def by_engine(
    network: GroundNetwork, equations: Equations, formulas: Sequence[Formula], limits: Limits
) -> list[Number]:
    """The probability of each formula over the atoms of the network's equations."""
    try:
        return Engine(equations.model).probabilities(equations.question, map(Statement, formulas), limits.budget)
    except ImpossibleEvidence:
        raise impossible(network, limits) from None


def impossible(network: GroundNetwork, limits: Limits) -> ImpossibleEvidence:
    """The error for a network that no history fits. Its known causes are constants, so it grounds them to name them."""

    def with_known_causes() -> GroundNetwork:
        changed = [network.events[network.worlds[world] == world] for world in range(1, len(network.worlds))]
        most = limits.scaled(limits.posteriors)
        grounder = Grounder(network.compiled, network.evidence, limits.budget, most, changed, everything=True)
        grounder.seek(seeds := grounder.number(network.events[network.opened]))
        grounder.grow(seeds)
        return grounder.network()

    for attempt in (with_known_causes, lambda: network):
        try:
            equations = Equations(attempt(), limits.required, keep_known=attempt is with_known_causes)
            Engine(equations.model).probabilities(equations.question, [], limits.budget)
        except TooLarge:
            continue
        except ImpossibleEvidence as error:
            since = [f"nothing hidden before {option('since')}"] * (not network.evidence.quality.proven)
            return ImpossibleEvidence([*error.conflict, *since])
    return ImpossibleEvidence(["the observations"])
