"""Which types of event may cause which within one tick.

Time does not tell which of two simultaneous events came first, and formulas both ways would explain them twice. So a
pair takes the direction that gains more likelihood. The clearest pairs go first, and one that would close a cycle is
left out (Tideman's ranked pairs). A type that spreads to itself along a relation is left to `FormulaSearch.propagate`.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def directions(
    gains: Mapping[tuple[Node, Node], float], given: Iterable[tuple[Hashable, Hashable]]
) -> set[tuple[Node, Node]]:
    """Those of the (cause, effect) pairs that close no cycle with the given pairs and the clearer ones.

    >>> sorted(directions({("a", "b"): 9, ("b", "a"): 1, ("b", "c"): 5, ("c", "a"): 2}, given=[]))
    [('a', 'b'), ('b', 'c')]
    """
    reach: dict[Hashable, set[Hashable]] = {}

    def join(cause: Hashable, effect: Hashable) -> None:
        reach.setdefault(cause, {cause})
        beyond = reach.setdefault(effect, {effect})
        for reached in reach.values():
            if cause in reached:
                reached |= beyond

    for pair in given:
        join(*pair)
    chosen = set()
    for cause, effect in sorted(gains, key=lambda pair: gains.get((pair[1], pair[0]), 0.0) - gains[pair]):
        if cause not in reach.get(effect, {effect}):
            join(cause, effect)
            chosen.add((cause, effect))
    return chosen
