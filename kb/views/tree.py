"""An explanation graph as a tree for the terminal: each last effect, with its causes beneath it."""

from __future__ import annotations

from kb.graph import Graph, Node, Relationship
from kb.views.picture import is_unlikely, status_of
from kb.views.text import number

_MOST_LINES = 60
_DEEPEST = 12


def tree(graph: Graph) -> str:
    """A step with several effects is spelled out once, and afterwards marked as seen above."""
    into: dict[int, list[Relationship]] = {}
    for link in graph.relationships:
        if link.type in ("CAUSES", "INHIBITS"):
            into.setdefault(link.end, []).append(link)
    causes = {link.start for links in into.values() for link in links}
    steps = [*graph.labelled("Step"), *graph.labelled("Event")]
    ends = sorted((at for at in steps if at not in causes), key=lambda at: at in into)
    pending = [(at, "", "", "") for at in ends]
    lines: list[str] = []
    seen: set[int] = set()
    while pending and len(lines) < _MOST_LINES:
        at, branch, indent, how = pending.pop()
        is_repeat = at in seen and at in into
        is_deep = len(indent) >= 3 * _DEEPEST and at in into
        lines.append(f"{branch}{how}{_caption(graph.nodes[at])}{' (see above)' if is_repeat else ' ...' * is_deep}")
        seen.add(at)
        links = [] if is_repeat or is_deep else list({link.start: link for link in into.get(at, ())}.values())
        links.sort(key=lambda link: link.properties.get("probability", link.properties.get("share", 0)))
        for position, link in enumerate(links):
            corner, below = ("├─ ", "│  ") if position else ("└─ ", "   ")
            pending.append((link.start, indent + corner, indent + below, "prevented by " * (link.type == "INHIBITS")))
    if len(seen) < len(steps):
        lines.append(f"... and {len(steps) - len(seen):,} more events in the graph")
    return "\n".join(lines)


def _caption(node: Node) -> str:
    status, properties = status_of(node), node.properties
    if status in ("hypothesised", "predicted") and "posterior" in properties:
        chance = (
            1 - properties["posterior"] if status == "hypothesised" and is_unlikely(node) else properties["posterior"]
        )
        status += f", {'' if properties.get('exact', True) else '~'}{number(chance)}"
    return f"{properties['text']}  [{status}]"
