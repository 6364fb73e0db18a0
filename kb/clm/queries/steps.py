"""The graphs that answers show: events in their worlds, and the ground formulas between them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from kb.clm.facts.evidence import UNKNOWN
from kb.clm.grounding.network import GroundNetwork
from kb.clm.model import CausalFormula, Event
from kb.clm.solving.explanation_graph import ExplanationGraph
from kb.inference.estimate import Estimate

StepStatus = Literal["observed", "hypothesised", "forced", "predicted"]


@dataclass(frozen=True, slots=True)
class Step:
    """An event in one world. `exact` is false if the posterior is not exact, and an estimate has an `interval`.

    `followed` is false if its own causes were not sought, since the graph had grown too large.
    """

    event: Event
    text: str
    world: int
    holds: bool
    status: StepStatus
    posterior: float | None = None
    exact: bool = True
    before: float | None = None
    followed: bool = True
    interval: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Edge:
    """An active ground formula, between the steps at two positions."""

    cause: int
    effect: int
    formula: str
    probability: float
    inhibits: bool

    @staticmethod
    def of(formula: CausalFormula, cause: int, effect: int) -> Edge:
        return Edge(cause, effect, str(formula), formula.coin, not formula.effect.positive)


def drawn(
    network: GroundNetwork, graph: ExplanationGraph, posteriors: Mapping[int, Estimate], exact: bool
) -> tuple[tuple[Step, ...], tuple[Edge, ...]]:
    """An explanation graph as steps and edges, with the posteriors of its unknown nodes."""
    model, steps = network.evidence.model, []
    for (node, holds), event in zip(graph.values.items(), network.events_of(graph.values), strict=True):
        world, at = divmod(node, len(network))
        is_unknown = network.values[world, at] == UNKNOWN
        status: StepStatus = "forced" if network.forced[world, at] else "hypothesised" if is_unknown else "observed"
        posterior, interval = posteriors.get(node, (None, None)) if is_unknown else (float(holds), None)
        is_exact = not is_unknown or (exact and node in posteriors and not interval)
        place = event, model.spell(event), world, holds, status
        steps.append(Step(*place, posterior, is_exact, followed=bool(network.opened[at]), interval=interval))
    position = {node: at for at, node in enumerate(graph.values)}
    edges = (
        Edge.of(network.compiled.formulas[one.formula], position[cause], position[node])
        for node in graph.values
        for one in graph.into[node]
        for cause, _ in one.causes
        if cause in position
    )
    return tuple(steps), tuple(dict.fromkeys(edges))
