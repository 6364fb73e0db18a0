"""What a picture shows of a graph: the part that a reader needs, as captioned boxes and arrows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal, NamedTuple

from kb.clm.model import LEVELS
from kb.graph import Graph, Node, Relationship
from kb.logic.words import counted, percent
from kb.views.dashboards import style

MOST_BOXES = 60
MOST_ARGUMENTS = 24
MOST_ARROWS = 150

_VALUES = (*LEVELS, "true", "false", "True", "False")

Look = Literal["timeline", "framework", "layers"]


class Box(NamedTuple):
    """On a timeline a box stands in its `row`, at its `tick`, which is spelled `time`."""

    caption: str
    detail: str
    text: str
    status: str
    paint: style.Paint
    is_root: bool = False
    row: str = ""
    world: int = 0
    tick: int = 0
    time: str = ""
    role: str = ""


class Arrow(NamedTuple):
    start: int
    end: int
    kind: str
    text: str
    opposes: bool


@dataclass(frozen=True, slots=True)
class Picture:
    """`omitted` says in sentences what was left out."""

    form: Look
    boxes: list[Box]
    arrows: list[Arrow]
    omitted: list[str]


def essence(graph: Graph) -> Graph:
    """The arguments, or the best explanation, or else all of the graph."""
    if arguments := list(graph.labelled("Argument")):
        return _part(graph, arguments)
    best = next((at for at in graph.labelled("Explanation") if graph.nodes[at].properties["rank"] == 1), None)
    if best is None:
        return graph
    return _part(graph, sorted(link.end for link in graph.relationships if link.start == best))


def picture(graph: Graph, *, whole: bool = False) -> Picture:
    """Unless `whole`, it is cut down to a size that can be read."""
    graph = _unfolded(essence(graph))
    form: Look = "layers"
    if graph.nodes and all(map(is_timed, graph.nodes)):
        form = "timeline"
    elif any("Argument" in node.labels for node in graph.nodes):
        form = "framework"
    omitted = []
    most = MOST_ARGUMENTS if form == "framework" else MOST_BOXES
    if not whole and len(graph.nodes) > most:
        noun = {"timeline": "event", "framework": "argument", "layers": "node"}[form]
        omitted.append(f"The picture leaves out {counted(len(graph.nodes) - most, noun)} of {len(graph.nodes):,}.")
        graph = _part(graph, sorted(_by_importance(graph, form)[:most]))
    arrows = list({(link.start, link.end, link.type): _arrow(link) for link in graph.relationships}.values())
    if not whole and len(arrows) > MOST_ARROWS:
        omitted.append(f"It leaves out {counted(len(arrows) - MOST_ARROWS, 'arrow')} among the boxes that it shows.")
        arrows = arrows[:MOST_ARROWS]
    return Picture(form, [_box(node, form) for node in graph.nodes], arrows, omitted)


def _part(graph: Graph, kept: Sequence[int]) -> Graph:
    position = {old: new for new, old in enumerate(kept)}
    links = [
        link._replace(start=position[link.start], end=position[link.end])
        for link in graph.relationships
        if link.start in position and link.end in position
    ]
    return Graph([graph.nodes[at] for at in kept], links)


def _unfolded(graph: Graph) -> Graph:
    """A formula graph without its cycles: a predicate stands once as a condition, and once as an effect."""
    if not any("Formula" in node.labels for node in graph.nodes):
        return graph
    nodes, links, copies = list(graph.nodes), [], dict[int, int]()
    # The name of a change says which state it changes.
    for link in (link for link in graph.relationships if link.type != "CHANGES"):
        if link.type != "CONDITION_OF":
            if link.end not in copies:
                copies[link.end] = len(nodes)
                nodes.append(graph.nodes[link.end])
            link = link._replace(end=copies[link.end])
        links.append(link)
    return _part(Graph(nodes, links), sorted({at for link in links for at in (link.start, link.end)}))


def _by_importance(graph: Graph, form: Look) -> list[int]:
    """Nodes by their distance from the query's first arguments, or from a last effect, so that the first connect."""
    into: dict[int, list[int]] = {}
    for link in graph.relationships:
        into.setdefault(link.end, []).append(link.start)
    everything = range(len(graph.nodes))
    if form == "framework":
        sides = ([at for at in everything if graph.nodes[at].properties.get("role") == r] for r in ("for", "against"))
        pairs = zip_longest(*(side[: MOST_ARGUMENTS // 4] for side in sides))
        starts = [[at for pair in pairs for at in pair if at is not None]]
    else:
        causes = {link.start for link in graph.relationships}
        ends = [at for at in everything if at not in causes and at in into]
        starts = [[at] for at in sorted(ends, key=lambda at: -graph.nodes[at].properties.get("tick", 0))]
    order: dict[int, None] = {}
    for frontier in [*starts, *([at] for at in everything)]:
        while frontier := [at for at in dict.fromkeys(frontier) if at not in order]:
            order |= dict.fromkeys(frontier)
            frontier = [cause for at in frontier for cause in into.get(at, ())]
    return list(order)


def status_of(node: Node) -> str:
    if "Event" in node.labels:
        return "observed"
    return next((label.lower() for label in (*style.STATUSES, "Background") if label in node.labels), "")


def is_timed(node: Node) -> bool:
    return node.labels[0] in ("Step", "Event") and "tick" in node.properties


def is_unlikely(node: Node) -> bool:
    """Whether a step's event is taken not to happen. Its posterior is still that of its happening."""
    return status_of(node) in ("predicted", "hypothesised") and not node.properties.get("holds", True)


def _box(node: Node, form: Look) -> Box:
    found, status = node.properties, status_of(node)
    text = str(found.get("text") or found.get("name") or "")
    box = Box(text, _detail(node, status), text, status, style.paint(node.labels), "Root" in node.labels)
    if form == "framework":
        caption = text
        if premises := found.get("premises"):
            caption = f"{{{', '.join(_first(premises))}}}\n⊢ {found['conclusion']}"
        return box._replace(caption=caption, role=found.get("role", ""))
    if form == "layers":
        return box._replace(caption=found.get("body", text))
    first, *others = found["args"] or [""]
    if first in _VALUES and not others:
        # A signal that has only its value is about no entity, and so has a row of its own.
        first, others = re.sub("^(starts|ends) ", "", found["predicate"]), [first]
    caption = found["predicate"] + f" · {', '.join(others)}" * bool(others)
    if is_unlikely(node):
        box = box._replace(status="less likely than not", paint=box.paint._replace(fill="white"))
    elif not found.get("holds", True):
        caption = f"not {caption}"
    time = str(found.get("event", text)).rpartition(", " if found["args"] else "(")[2].removesuffix(")")
    return box._replace(caption=caption, row=first, world=found.get("world", 0), tick=found["tick"], time=time)


def _first(premises: list[str]) -> list[str]:
    """So few that the conclusion still fits in the box."""
    kept = next((n for n in range(1, len(premises)) if sum(map(len, premises[: n + 1])) > 56), len(premises))
    return premises if kept == len(premises) else [*premises[:kept], f"{len(premises) - kept:,} more"]


def _detail(node: Node, status: str) -> str:
    found = node.properties
    chance = None if status in ("observed", "forced") else found.get("posterior", found.get("probability"))
    parts = [
        found.get("name", "") if "role" in found else "",
        found["role"] if found.get("role") in ("for", "against") else "",
        "" if chance is None else "~" * (not found.get("exact", True)) + percent(chance),
        " to ".join(map(percent, found.get("interval", ()))),
        f"was {percent(found['before'])}" if "before" in found and found["before"] != chance else "",
        f"impact {found['impact']:,.2f}" if "Root" in node.labels else "",
        *(f"{key} {percent(found[key])}" for key in ("necessity", "sufficiency") if key in found),
        f"↔ {found['equation']}" if "equation" in found else "",
    ]
    return " · ".join(filter(None, parts))


def _arrow(link: Relationship) -> Arrow:
    found = link.properties
    negative = found.get("sign") == -1
    kind = "inhibits" if negative else link.type.lower().replace("_", " ")
    text = found.get("formula") or found.get("premise") or ""
    return Arrow(link.start, link.end, kind, text, negative or link.type in style.OPPOSING)
