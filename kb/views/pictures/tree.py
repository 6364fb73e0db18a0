"""An explanation graph as a tree for the terminal: each last effect, with its causes beneath it."""

from __future__ import annotations

from kb.graph import Graph, Node
from kb.logic.order import reachable
from kb.views.pictures.picture import is_unlikely, status_of
from kb.views.text import figure

_MOST_LINES = 60
_DEEPEST = 12
_MOST_DIRECT = 10
_MOST_INDIRECT = 2

# For each step its causes, the strongest first, and whether each inhibits it.
Branches = dict[int, list[tuple[int, bool]]]


def tree(graph: Graph) -> str:
    """A step with several effects is spelled out once, and afterwards marked as seen above."""
    into = _causes(graph)
    causes = {cause for own in into.values() for cause, _ in own}
    steps = [*graph.labelled("Step"), *graph.labelled("Event")]
    ends = sorted((at for at in steps if at not in causes), key=lambda at: at in into)
    # Events that cause each other may have no last effect, and then the latest stands for their cycle.
    sources = {effect: [cause for cause, _ in own] for effect, own in into.items()}
    reached = reachable(ends, sources)
    for at in reversed(steps):
        if at not in reached:
            ends.append(at)
            reached |= reachable([at], sources)
    room = _room(into, ends[::-1])
    pending = [(at, "", "", "") for at in ends]
    lines: list[str] = []
    seen: set[int] = set()
    while pending and len(lines) < _MOST_LINES:
        at, branch, indent, how = pending.pop()
        own = into.get(at, [])
        shown = [] if at in seen or len(indent) >= 3 * _DEEPEST else own[: room.get(at, 0)]
        if len(shown) == len(own):
            rest = ""
        elif shown:
            rest = f" (the strongest {len(shown)} of {len(own):,} causes)"
        else:
            rest = " (see above)" if at in seen and room.get(at) else " ..."
        lines.append(f"{branch}{how}{_caption(graph.nodes[at])}{rest}")
        seen.add(at)
        for position, (cause, inhibits) in enumerate(reversed(shown)):
            corner, below = ("├─ ", "│  ") if position else ("└─ ", "   ")
            pending.append((cause, indent + corner, indent + below, "prevented by " * inhibits))
    if len(seen) < len(steps):
        lines.append(f"... and {len(steps) - len(seen):,} more events in the graph")
    return "\n".join(lines)


def _causes(graph: Graph) -> Branches:
    weights: dict[int, dict[tuple[int, bool], float]] = {}
    for link in graph.relationships:
        if link.type in ("CAUSES", "INHIBITS"):
            own, cause = weights.setdefault(link.end, {}), (link.start, link.type == "INHIBITS")
            own[cause] = own.get(cause, 0) + link.properties.get("probability", link.properties.get("share", 0))
    return {effect: sorted(own, key=own.__getitem__)[::-1] for effect, own in weights.items()}


def _room(into: Branches, ends: list[int]) -> dict[int, int]:
    """How many causes to show of each step. Where all will not fit, the nearest and strongest go first."""
    if len(ends) + sum(map(len, into.values())) <= _MOST_LINES:
        return {at: len(own) for at, own in into.items()}
    waiting = ends[:_MOST_DIRECT]
    room, left = {}, _MOST_LINES - len(waiting)
    for at in waiting:
        if at in into and at not in room:
            room[at] = min(len(into[at]), _MOST_DIRECT if at == ends[0] else _MOST_INDIRECT, left)
            left -= room[at]
            waiting += [cause for cause, _ in into[at][: room[at]]]
    return room


def _caption(node: Node) -> str:
    status, properties = status_of(node), node.properties
    if status in ("hypothesised", "predicted") and "posterior" in properties:
        chance = (
            1 - properties["posterior"] if status == "hypothesised" and is_unlikely(node) else properties["posterior"]
        )
        interval = properties.get("interval")
        if interval and chance != properties["posterior"]:
            interval = [1 - end for end in reversed(interval)]
        status += f", {figure(chance, properties.get('exact', True), interval)}"
    return f"{properties['text']}  [{status}]"
