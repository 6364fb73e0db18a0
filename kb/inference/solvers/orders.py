"""Variable orders for decision diagrams. No one of them suits every circuit, so they take turns."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence

from kb.budget import Budget
from kb.inference.circuit import Wire
from kb.inference.modules import Gates
from kb.inference.solvers.triangulation import plan

Order = Callable[[Gates, Sequence[Wire]], list[int]]

_WIDEST_DECOMPOSITION = 1e18
_MOST_WEIGHINGS = 4_000_000


def _depth_first(gates: Gates, roots: Sequence[Wire], rank: Callable[[Wire], float]) -> list[int]:
    seen: set[int] = set()
    leaves = []
    stack = list(roots[::-1])
    while stack:
        node = stack.pop() >> 1
        if node not in seen:
            seen.add(node)
            if node in gates:
                stack += sorted(gates[node], key=rank)[::-1]
            else:
                leaves.append(node)
    return leaves


def shared_first(gates: Gates, roots: Sequence[Wire]) -> list[int]:
    """Depth first: a gate's subtrees, and then its leaves from the most read."""
    readers = Counter([wire >> 1 for inputs in gates.values() for wire in inputs])
    return _depth_first(gates, roots, lambda w: -1e9 if w >> 1 in gates else -readers[w >> 1])


def _sizes(gates: Gates) -> dict[int, float]:
    sizes: dict[int, float] = {}
    for node, inputs in gates.items():
        sizes[node] = sum([sizes.get(wire >> 1, 1.0) for wire in inputs])
    return sizes


def small_first(gates: Gates, roots: Sequence[Wire]) -> list[int]:
    """Depth first, smaller subtrees before larger ones. A chain is then built from its far end, in linear time."""
    sizes = _sizes(gates)
    return _depth_first(gates, roots, lambda wire: sizes.get(wire >> 1, 1))


def large_first(gates: Gates, roots: Sequence[Wire]) -> list[int]:
    sizes = _sizes(gates)
    return _depth_first(gates, roots, lambda wire: -sizes.get(wire >> 1, 1))


def by_level(gates: Gates, roots: Sequence[Wire]) -> list[int]:
    """Each leaf where its first reader stands, counting from the inputs: in a history, the order of time."""
    level: dict[int, int] = {}
    for node, inputs in gates.items():
        level[node] = 1 + max([level.get(wire >> 1, 0) for wire in inputs])
    latest = dict.fromkeys([wire >> 1 for wire in roots], max(level.values(), default=0))
    for node in reversed(gates):
        for wire in gates[node]:
            latest[wire >> 1] = min(latest.get(wire >> 1, latest[node]), latest[node] - 1)
    return sorted(large_first(gates, roots), key=latest.__getitem__)


def heaviest_first(gates: Gates, roots: Sequence[Wire]) -> list[int]:
    """Minato's dynamic weights: pour a unit down from the roots, place the leaf that gets most, remove it, repeat."""
    below = {node: [wire >> 1 for wire in gates[node]] for node in reversed(gates)}
    readers: dict[int, list[int]] = {}
    for node, children in below.items():
        for child in children:
            readers.setdefault(child, []).append(node)
    unplaced = shared_first(gates, roots)
    per_round = 1 + len(unplaced) * sum(map(len, below.values())) // _MOST_WEIGHINGS
    poured = dict.fromkeys([*readers], 0.0) | dict.fromkeys([wire >> 1 for wire in roots], 1.0)
    placed = []
    while unplaced:
        weight = poured.copy()
        for node, children in below.items():
            share = weight[node] / len(children)
            for child in children:
                weight[child] += share
        unplaced.sort(key=weight.__getitem__, reverse=True)
        gone, unplaced = unplaced[:per_round], unplaced[per_round:]
        placed += gone
        for child in gone:
            poured.pop(child)
            for node in readers.get(child, ()):
                below[node].remove(child)
                if not below[node]:
                    del below[node]
                    gone.append(node)
    return placed


def by_separators(gates: Gates, roots: Sequence[Wire]) -> list[int]:
    """Down a tree decomposition: the leaves that split the circuit first, and then each piece that they leave."""
    edges = [(node, wire >> 1) for node, inputs in gates.items() for wire in inputs]
    nodes = dict.fromkeys([*(wire >> 1 for wire in roots), *(node for edge in edges for node in edge)], 2)
    found = plan(edges, nodes, _WIDEST_DECOMPOSITION, Budget.start(math.inf))
    if found is None:
        return heaviest_first(gates, roots)
    position = {node: at for at, node in enumerate(found.order)}
    later: list[set[int]] = [set() for _ in found.order]
    for ends in edges:
        first, second = sorted(position[node] for node in ends)
        later[first].add(second)
    size = [1] * len(later)
    tops: list[int] = []
    below: list[list[int]] = [[] for _ in later]
    for at, neighbours in enumerate(later):
        if neighbours:
            parent = min(neighbours)
            later[parent] |= neighbours - {parent}
            size[parent] += size[at]
        (below[min(neighbours)] if neighbours else tops).append(at)
    leaves = []
    while tops:
        at = tops.pop()
        tops += sorted(below[at], key=size.__getitem__)
        if found.order[at] not in gates:
            leaves.append(found.order[at])
    return leaves


ORDERS: tuple[Order, ...] = (by_separators, shared_first, heaviest_first, large_first, by_level, small_first)
