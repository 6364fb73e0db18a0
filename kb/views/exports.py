"""A graph for other tools: networkx, py2neo, GraphML and Graphviz."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from kb.errors import InputError
from kb.graph import Graph
from kb.views.dashboards import style
from kb.views.pictures.picture import Picture
from kb.views.pictures.svg import xml_safe
from kb.views.text import harmless

if TYPE_CHECKING:
    import networkx


def to_networkx(graph: Graph) -> networkx.MultiDiGraph[int]:
    """Beside its properties, a node has its `labels` and an edge its `type`."""
    import networkx

    found: networkx.MultiDiGraph[int] = networkx.MultiDiGraph()
    found.add_nodes_from((at, {**node.properties, "labels": node.labels}) for at, node in enumerate(graph.nodes))
    found.add_edges_from((link.start, link.end, {**link.properties, "type": link.type}) for link in graph.relationships)
    return found


def to_py2neo(graph: Graph) -> Any:
    """A Subgraph, bound to no database. py2neo keeps one relationship of a type between two nodes."""
    try:
        from py2neo import Node, Relationship, Subgraph
    except ImportError:
        raise InputError('to_py2neo needs py2neo: pip install "causal-kb[py2neo]"') from None
    nodes = [Node(*node.labels, **node.properties) for node in graph.nodes]
    links = [Relationship(nodes[start], kind, nodes[end], **found) for start, kind, end, found in graph.relationships]
    return Subgraph(nodes, links)


def graphml(graph: Graph) -> str:
    """The whole graph. GraphML has no lists, so they are JSON; labels are written as Neo4j does, `:Step:Observed`."""
    import networkx

    found = to_networkx(graph)
    for _, properties in found.nodes(data=True):
        properties["labels"] = "".join(f":{label}" for label in properties["labels"])
        _flatten(properties)
    # networkx would take an edge's key, which repeats, for its id.
    for number, (*_, properties) in enumerate(found.edges(data=True)):
        properties["id"] = f"e{number}"
        _flatten(properties)
    lines = networkx.generate_graphml(found, edge_id_from_attribute="id")
    return "\n".join(['<?xml version="1.0" encoding="utf-8"?>', *lines, ""])


def _flatten(properties: dict[str, Any]) -> None:
    for key, value in properties.items():
        if not isinstance(value, int | float):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
            properties[key] = xml_safe(text)


def dot(picture: Picture, title: str) -> str:
    lines = [
        f"graph [rankdir=LR, labelloc=t, fontname=Helvetica, label={_quoted(title)}]",
        'node [shape=box, style="rounded,filled", fontname=Helvetica]',
    ]
    ticks: dict[int, list[str]] = {}
    for at, box in enumerate(picture.boxes):
        label = _quoted("\n".join(filter(None, (box.text, box.status, box.detail))))
        lines.append(f'n{at} [label={label}, fillcolor="{box.paint.fill}", color="{box.paint.border}"]')
        ticks.setdefault(box.tick, []).append(f"n{at}")
    if picture.form == "timeline":
        lines += [f"{{ rank=same; {'; '.join(names)} }}" for names in ticks.values()]
    for start, end, kind, text, opposes in picture.arrows:
        colour = (style.RED if opposes else style.GREY).border
        lines.append(f'n{start} -> n{end} [color="{colour}", tooltip={_quoted(text or kind)}]')
    return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _quoted(text: str) -> str:
    """Graphviz reads backslash escapes and HTML entities even within quotes."""
    return '"' + harmless(text).translate(str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})) + '"'
