"""Writing a graph within one transaction, in pieces: the server's time to receive a message grows with its square."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from kb.graph import Graph, Relationship
from kb.store.database import Transaction

_NODES = 5000
_RELATIONSHIPS = 20_000


def write(transaction: Transaction, model: str, answer: str | None, graph: Graph) -> list[str]:
    """Store the nodes, numbered in order and under an answer if there is one, and give the element id of each."""
    due: dict[int, list[Relationship]] = {}
    for one in graph.relationships:
        due.setdefault(max(one.start, one.end) // _NODES, []).append(one)
    elements: list[str] = []
    for first in range(0, len(graph.nodes), _NODES):
        new = enumerate(graph.nodes[first : first + _NODES], first)
        nodes = [[list(labels), {"number": number, **properties}] for number, (labels, properties) in new]
        for some in _pieces(due.get(first // _NODES, ())):
            local = {len(elements) + at: at for at in range(len(nodes))}
            rows: list[Any] = [
                [local.setdefault(start, len(local)), kind, local.setdefault(end, len(local)), properties]
                for start, kind, end, properties in some
            ]
            earlier = [elements[at] for at in list(local)[len(nodes) :]]
            [row] = transaction.run(
                "models/write_graph", model=model, id=answer, nodes=nodes, earlier=earlier, relationships=rows
            )
            elements += row["elements"]
            nodes = []
    return elements


def _pieces(relationships: Sequence[Relationship]) -> Iterator[Sequence[Relationship]]:
    return (
        relationships[first : first + _RELATIONSHIPS] for first in range(0, len(relationships) or 1, _RELATIONSHIPS)
    )
