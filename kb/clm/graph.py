"""The explanation graph of a history: the causal logic network of Dash and Voortman, Def. 5.

It holds the observed events, and whatever active formulas lead to them from: into a true event its causes, and into
a false one its inhibitors.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from kb.clm.ledger import Demand, Option
from kb.clm.model import Event
from kb.clm.rules import Link
from kb.clm.worlds import Node, Worlds

Status = Literal["observed", "hypothesised", "forced", "predicted"]


@dataclass(frozen=True, slots=True)
class Step:
    """An event in one world. `exact` is false if the posterior is only that within the graph's own network.

    `followed` is false if its own causes were not sought, since it lies outside the window.
    """

    event: Event
    text: str
    world: int
    holds: bool
    status: Status
    posterior: float | None = None
    exact: bool = True
    before: float | None = None
    followed: bool = True


@dataclass(frozen=True, slots=True)
class Edge:
    """An active ground formula, between the steps at two positions."""

    cause: int
    effect: int
    formula: str
    probability: float
    inhibits: bool


@dataclass(frozen=True, slots=True)
class Graph:
    """Each node's value, in order of time, and the active ground formulas into each."""

    values: dict[Node, bool]
    into: dict[Node, list[Link]]
    hypothesised: list[Node]
    unfollowed: set[Node]


def graph_of(
    worlds: Worlds,
    links: Mapping[Event, Sequence[Link]],
    true: Collection[Node],
    roots: Sequence[Node],
    stated: Collection[Event],
) -> Graph:
    """What leads to the roots when just these variables are true. `stated` tells false facts from a log's absences."""

    def value(node: Node) -> bool:
        known = worlds.value(node)
        return node in true if known is None else known

    values = {node: value(node) for node in roots}
    into = {}
    pending = list(values)
    for node in pending:
        event, world = node
        into[node] = [
            link
            for link in (() if node in worlds.forced else links.get(event, ()))
            if link.rule.causes
            and link.rule.coin
            and link.rule.produces == values[node]
            and all(value(worlds.node(cause, world)) == positive for cause, positive in link.timed)
        ]
        for link in into[node]:
            for cause, positive in link.timed:
                source = worlds.node(cause, world)
                if source not in values and not _is_absence(worlds, source, stated):
                    values[source] = positive
                    pending.append(source)
    values = dict(sorted(values.items(), key=lambda item: (item[0][0].tick, item[0][1], item[0])))
    return Graph(
        values,
        into,
        [node for node, holds in values.items() if holds and worlds.value(node) is None],
        {node for node in values if node[0] not in links},
    )


def _is_absence(worlds: Worlds, node: Node, stated: Collection[Event]) -> bool:
    return not node[1] and worlds.value(node) is False and node[0] not in stated


def ways_to_hypothesise(
    worlds: Worlds,
    links: Mapping[Event, Sequence[Link]],
    variables: Collection[Node],
    roots: Sequence[Node],
    stated: Collection[Event],
) -> Demand:
    """Each set of values that would put an unobserved true event into the graph."""
    seen: set[tuple[Node, Option]] = set()

    def ways(node: Node, holds: bool, needed: Option) -> Iterator[tuple[Node, bool, Option]]:
        for link in () if node in worlds.forced else links.get(node[0], ()):
            causes = [(worlds.node(cause, node[1]), positive) for cause, positive in link.timed]
            fits = all(cause in variables or bool(worlds.value(cause)) == positive for cause, positive in causes)
            if fits and link.rule.produces == holds and link.rule.coin:
                more = needed | {cause for cause in causes if cause[0] in variables}
                yield from ((c, positive, more) for c, positive in causes if not _is_absence(worlds, c, stated))

    pending: list[tuple[Node, bool, Option]] = []
    for node in roots:
        known = worlds.value(node)
        pending += (
            [(node, known, frozenset())]
            if known is not None
            else [(node, v, frozenset({(node, v)})) for v in (True, False)]
        )
    found = set()
    for node, holds, needed in pending:
        if holds and node in variables:
            found.add(needed)
        elif (node, needed) not in seen:
            seen.add((node, needed))
            pending += ways(node, holds, needed)
    return frozenset(found)


def drawn(worlds: Worlds, graph: Graph, posteriors: Mapping[Node, tuple[float, bool]]) -> tuple[list[Step], list[Edge]]:
    spell = worlds.setting.model.spell
    steps = []
    for node, holds in graph.values.items():
        status: Status = (
            "forced" if node in worlds.forced else "hypothesised" if worlds.value(node) is None else "observed"
        )
        posterior, exact = posteriors.get(node, (None, False)) if status == "hypothesised" else (float(holds), True)
        steps.append(
            Step(node[0], spell(node[0]), node[1], holds, status, posterior, exact, None, node not in graph.unfollowed)
        )
    position = {node: at for at, node in enumerate(graph.values)}
    edges = [
        edge_of(link, position[source], position[node])
        for node in graph.values
        for link in graph.into[node]
        for cause, _ in link.timed
        if (source := worlds.node(cause, node[1])) in position
    ]
    return steps, list(dict.fromkeys(edges))


def edge_of(link: Link, cause: int, effect: int) -> Edge:
    return Edge(cause, effect, str(link.rule.formula), link.rule.coin, not link.rule.produces)
