"""Arguments as a graph: each joined to its premises and conclusion, and the path between those."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kb.argumentation.argument import Argument
from kb.argumentation.framework import Framework, FrameworkState
from kb.graph import Graph
from kb.logic.question import Statement
from kb.views.text import as_float


def argument_graph(
    arguments: Sequence[Argument], query: Statement, statuses: Mapping[str, str], undercuts: Iterable[tuple[str, str]]
) -> Graph:
    """The arguments come first, in their order."""
    graph = Graph()
    for one in arguments:
        status = [statuses[one.id].capitalize()] if one.id in statuses else []
        parts = {"premises": [*map(str, one.premises)], "conclusion": str(one.conclusion.formula)}
        graph.add(
            "Argument",
            *status,
            name=one.id,
            text=str(one),
            role=one.role,
            probability=as_float(one.probability),
            **parts,
        )
    nodes: dict[Any, int] = {}

    def node(statement: Statement) -> int:
        literal = statement.literal
        if (key := literal or statement) not in nodes:
            shared = {"text": str(statement), "world": statement.world, "query": statement == query or None}
            if literal is None:
                nodes[key] = graph.add("Claim", **shared)
            else:
                nodes[key] = graph.add("Literal", atom=literal.atom, positive=literal.positive, **shared)
                if ~literal in nodes:
                    negative, positive = (nodes[~literal], nodes[key])[:: 1 if literal.positive else -1]
                    graph.join(negative, "NEGATES", positive)
        return nodes[key]

    premises = {
        premise: node(Statement(premise.formula))
        for one in arguments
        for premise in one.premises
        if premise not in nodes
    }
    leads: dict[tuple[int, int, str], list[str]] = {}
    for at, one in enumerate(arguments):
        graph.join(at, "CONCLUDES", node(one.conclusion))
        for premise in one.premises:
            graph.join(at, "ASSUMES", premises[premise])
        for step in one.path:
            result = node(step.result)
            for ground in step.grounds:
                leads.setdefault((node(ground), result, step.equation), []).append(one.id)
    for (start, end, equation), users in leads.items():
        graph.join(start, "LEADS_TO", end, equation=equation, arguments=users)
    position = {one.id: at for at, one in enumerate(arguments)}
    for attacker, target in undercuts:
        graph.join(
            position[attacker],
            "UNDERCUTS",
            position[target],
            premise=str((~arguments[position[attacker]].conclusion).formula),
        )
    return graph


def framework_graph(framework: Framework) -> Graph:
    graph = Graph()
    position = {name: graph.add("Argument", name=name, text=name) for name in framework.arguments}
    for attacker, target in framework.attacks:
        graph.join(position[attacker], "UNDERCUTS", position[target])
    return with_sets(graph, states=framework.states)


def with_sets(graph: Graph, extensions: Iterable[Iterable[str]] = (), states: Iterable[FrameworkState] = ()) -> Graph:
    """The graph, after adding nodes that contain its arguments."""
    position = {graph.nodes[at].properties["name"]: at for at in graph.labelled("Argument")}
    sets = [(graph.add("Extension", text=f"extension {n}"), members) for n, members in enumerate(extensions, 1)]
    sets += [
        (graph.add("FrameworkState", text=f"state {n}", probability=float(state.probability)), state.arguments)
        for n, state in enumerate(states, 1)
    ]
    for container, members in sets:
        for member in sorted(position[name] for name in members):
            graph.join(container, "CONTAINS", member)
    return graph
