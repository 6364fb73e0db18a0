"""A stored answer or model, read back from the graph."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kb.graph import Graph, Node
from kb.views.answer import Answer
from kb.views.pictures.picture import essence, is_timed, status_of
from kb.views.pictures.tree import tree
from kb.views.text import in_json, number, table

_MOST_ROWS = 40
_COLUMNS = ("name", "role", "status", "probability", "necessity", "sufficiency", "impact", "text", "equation")


@dataclass(frozen=True, kw_only=True, repr=False)
class Shown(Answer):
    """`stored` has the properties of the `Answer` node, or of the model's."""

    command = "show"

    stored: Mapping[str, Any]
    graph: Graph

    def lines(self) -> list[str]:
        lines = [self.stored[key] for key in ("summary", "story") if self.stored.get(key)]
        graph = essence(self.graph)
        if any(map(is_timed, graph.nodes)):
            roots = sorted(
                (node for node in graph.nodes if "Root" in node.labels), key=lambda n: -n.properties["impact"]
            )
            return [*lines, *_table(roots), "", tree(graph), *_changes(graph), ""]
        if len(graph.nodes) == 1 and "Claim" in graph.nodes[0].labels:
            return lines
        predicates = [graph.nodes[at].properties for at in graph.labelled("Predicate")]
        declared = (one for one in predicates if one.get("form") not in ("starts", "ends"))
        lines += _some([line for one in declared for line in (one["text"], *one.get("bands", ()))])
        lines += _some([graph.nodes[at].properties["text"] for at in graph.labelled("Formula")])
        lines += _table([node for node in graph.nodes if node.labels[0] not in ("Predicate", "Formula")])
        for kind, verb in (("UNDERCUTS", "undercuts"), ("CONTAINS", "contains")):
            lines += _some(self._links(kind, verb))
        return lines

    def _links(self, kind: str, verb: str) -> list[str]:
        names = [str(node.properties.get("name", node.properties.get("text"))) for node in self.graph.nodes]
        ends: dict[int, list[str]] = {}
        for link in self.graph.relationships:
            if link.type == kind and "Explanation" not in self.graph.nodes[link.start].labels:
                ends.setdefault(link.start, []).append(names[link.end])
        return [f"{names[start]} {verb} {', '.join(_some(targets))}" for start, targets in ends.items()]

    def fields(self) -> dict[str, Any]:
        links = [{"start": a, "type": kind, "end": b, **found} for a, kind, b, found in self.graph.relationships]
        return {**self.stored, "nodes": self.rows(), "relationships": links}

    def rows(self) -> list[dict[str, Any]]:
        return [{"labels": list(node.labels), **node.properties} for node in self.graph.nodes]

    def properties(self) -> dict[str, Any]:
        return dict(self.stored)

    def to_graph(self) -> Graph:
        return self.graph


def _some(lines: list[str]) -> list[str]:
    rest = len(lines) - _MOST_ROWS
    return lines if rest <= 0 else [*lines[:_MOST_ROWS], f"... and {rest:,} more; {in_json()}"]


def _table(nodes: list[Node]) -> list[str]:
    rows = [{**node.properties, "status": status_of(node)} for node in nodes]
    columns = [
        key for key in _COLUMNS if any(row.get(key, "") not in ("", key == "text" and row.get("name")) for row in rows)
    ]
    cells = ([number(v) if isinstance(v := row.get(key, ""), float) else v for key in columns] for row in rows)
    return _some(table(columns, cells).split("\n")) if rows else []


def _changes(graph: Graph) -> list[str]:
    steps = [node.properties for node in graph.nodes if {"before", "posterior"} <= node.properties.keys()]
    rows = [(number(step["before"]), number(step["posterior"]), step["event"]) for step in steps]
    changed = [row for row in rows if row[0] != row[1]]
    return ["", *_some(table(("before", "after", "event"), changed).split("\n"))] if changed else []
