"""An answer as a property graph: what is stored in Neo4j, read back from it, drawn and exported."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Node(NamedTuple):
    """The first label says what the node is, and any other its status."""

    labels: tuple[str, ...]
    properties: dict[str, Any]


class Relationship(NamedTuple):
    """It joins the nodes at two positions."""

    start: int
    type: str
    end: int
    properties: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Graph:
    nodes: list[Node] = field(default_factory=list)
    relationships: list[Relationship] = field(default_factory=list)

    def add(self, *labels: str, **properties: Any) -> int:
        """Add a node, and give its position."""
        self.nodes.append(Node(labels, _present(properties)))
        return len(self.nodes) - 1

    def join(self, start: int, type: str, end: int, **properties: Any) -> None:
        self.relationships.append(Relationship(start, type, end, _present(properties)))

    def labelled(self, label: str) -> Iterator[int]:
        return (at for at, node in enumerate(self.nodes) if label in node.labels)


def _present(properties: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in properties.items() if value is not None}
