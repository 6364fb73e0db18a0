"""Choosing an engine for a part: diagrams in several orders and elimination take turns, under growing limits.

Neither's cost can be told from the circuit. Elimination's is known once an order is found, and a diagram's only by
building it. Each round allows both about the same time, so a wrong guess costs a small multiple of the right one.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from kb.budget import Budget
from kb.inference.diagrams import BYTES_PER_NODE, DiagramEngine
from kb.inference.orders import ORDERS, Order, shared_first, small_first
from kb.inference.part import Chance, Part, TooLarge

if TYPE_CHECKING:
    from kb.inference.network import Network

# Table cells that elimination gets through in the time of one diagram node, and of planning one variable.
_CELLS_PER_NODE = 60
_CELLS_PER_PLANNED_VARIABLE = 12_000
_MOST_CELLS = 1e11
_LONG = 2000


def rounds(size: int, budget: Budget) -> Iterator[tuple[int, tuple[Order, ...]]]:
    """Growing limits on nodes, each with the orders to try, for a circuit of so many gates and leaves."""
    most = max(4096, budget.memory // BYTES_PER_NODE)
    nodes = min(most, max(4096, 20 * size))
    yield nodes, (shared_first if size < _LONG else small_first,)
    nodes = min(most, max(1 << 16, 4 * nodes))
    yield nodes, ORDERS[:1]
    while nodes < most:
        nodes = min(most, 8 * nodes)
        yield nodes, ORDERS


def solve(part: Part, diagrams: DiagramEngine, budget: Budget) -> list[Chance]:
    """Each target's probability given the evidence. Raises TooLarge if nothing fits in memory."""
    network: Network | None = None
    orders: dict[Order, list[int]] = {}
    size = len(part.gates) + len(part.leaves)
    for nodes, turns in rounds(size, budget):
        for order in turns:
            if orders or part.tables:
                network = network or _network(part)
                if _is_cheap(network, nodes * _CELLS_PER_NODE, budget):
                    return network.solve(budget)
            if not part.tables:
                if order not in orders:
                    orders[order] = order(part.gates, [*part.evidence, *part.targets])
                with suppress(TooLarge):
                    return diagrams.solve(part, orders[order], nodes)
    network = network or _network(part)
    if _is_cheap(network, _MOST_CELLS, budget):
        return network.solve(budget)
    raise TooLarge


def _network(part: Part) -> Network:
    # Small questions are answered before numpy could be imported.
    from kb.inference.network import Network

    return Network(part)


def _is_cheap(network: Network, cells: float, budget: Budget) -> bool:
    """Whether some order fits, looking for a better one while that costs much less than using the best so far."""
    planning = _CELLS_PER_PLANNED_VARIABLE * (1 + len(network.sizes))
    while not network.attempts or network.attempts * planning < min(cells, network.cells, 3e9):
        network.improve(_MOST_CELLS, budget)
        budget.check()
    return network.cells <= max(cells, planning) and network.memory() <= budget.memory
