"""Which types of event may cause which within one tick.

Time does not tell which of two simultaneous events came first, and formulas both ways would close a cycle. So each
pair takes the direction that gains more likelihood, the clearest pairs first, and a pair that would close a cycle is
left out (Tideman's ranked pairs). No cycle of types means no cycle of ground events.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def directions(gains: Mapping[tuple[Node, Node], float], given: Iterable[tuple[Node, Node]]) -> set[tuple[Node, Node]]:
    """Those of the (cause, effect) pairs that close no cycle with the given pairs and the clearer ones.

    >>> sorted(directions({("a", "b"): 9, ("b", "a"): 1, ("b", "c"): 5, ("c", "a"): 2}, given=[]))
    [('a', 'b'), ('b', 'c')]
    """
    reach: dict[Node, set[Node]] = {}

    def join(cause: Node, effect: Node) -> None:
        reach.setdefault(cause, {cause})
        beyond = reach.setdefault(effect, {effect})
        for reached in reach.values():
            if cause in reached:
                reached |= beyond

    for cause, effect in given:
        join(cause, effect)
    chosen = set()
    for cause, effect in sorted(gains, key=lambda pair: gains.get((pair[1], pair[0]), 0.0) - gains[pair]):
        if cause not in reach.get(effect, {effect}):
            join(cause, effect)
            chosen.add((cause, effect))
    return chosen
