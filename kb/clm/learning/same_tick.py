"""Which types of event may cause which within one tick.

Time does not tell which of two simultaneous events came first, and formulas both ways would explain them twice. But
events that are less than a tick apart sometimes fall into adjacent ticks, and that shows their order. Failing that, a
pair takes the direction that gains more likelihood. The clearest pairs go first, and one that would close a cycle is
left out (Tideman's ranked pairs). A type that spreads to itself along a relation is left to `FormulaSearch.propagate`.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

from kb.clm.learning.likelihood import VERY_STRONG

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


def clearly_fewer(one: int, other: int) -> bool:
    """Whether the first count is under half of the second, by very strong evidence.

    >>> clearly_fewer(0, 3), clearly_fewer(2, 40), clearly_fewer(900, 1000)
    (False, True, False)
    """
    total = one + other
    evidence = sum(count * math.log(count / total / share) for count, share in ((one, 1 / 3), (other, 2 / 3)) if count)
    return 2 * one < other and evidence > VERY_STRONG
