"""Choosing an engine for a part: diagrams in several orders and elimination take turns, under growing limits.

Neither's cost can be told from the circuit. Elimination's is known once an order is found, and a diagram's only by
building it. Each round allows both about the same time, so a wrong guess costs a small multiple of the right one.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from kb.budget import Budget
from kb.inference.limits import DIAGRAM_NODE, PLANNED_VARIABLE, spend
from kb.inference.part import Odds, Subcircuit, TooLarge
from kb.inference.solvers import diagrams
from kb.inference.solvers.diagrams import BYTES_PER_NODE, FEW_NODES
from kb.inference.solvers.orders import ORDERS, Order, shared_first, small_first

if TYPE_CHECKING:
    from kb.inference.solvers.network import GateNetwork

_MOST_CELLS = 1e11
# How much a better order can be hoped to save.
_WITHIN_REACH = 100
_MANY_TARGETS = 20
_LONG = 2000


def rounds(size: int, budget: Budget) -> Iterator[tuple[int, tuple[Order, ...]]]:
    """Growing limits on nodes, each with the orders to try, for a circuit of so many gates and leaves."""
    most = max(FEW_NODES, budget.memory // BYTES_PER_NODE)
    nodes = min(most, max(FEW_NODES, 12 * size))
    yield nodes, (shared_first if size < _LONG else small_first,)
    nodes = min(most, 8 * nodes)
    yield nodes, ORDERS[:1]
    nodes = min(most, 8 * nodes)
    yield nodes, ORDERS
    while nodes < most:
        nodes = most if 32 * nodes > most else 8 * nodes
        yield nodes, ORDERS


def solve(part: Subcircuit, budget: Budget, *, may_subtract: bool = True) -> list[Odds]:
    """Each target's probability given the evidence. Raises TooLarge if nothing fits in memory or the allowance."""
    elimination = _Elimination(part, budget, may_subtract)
    orders: dict[Order, list[int]] = {}
    progress: dict[Order, float] = {}
    size = len(part.gates) + len(part.leaves)
    # A diagram pays again for each gate that is asked about, and elimination does not.
    asked = sum(wire >> 1 in part.gates for wire in part.targets) if part.evidence else 1
    for nodes, turns in rounds(size, budget):
        is_due = orders or part.tables or size >= _LONG or asked > _MANY_TARGETS
        cells = nodes * DIAGRAM_NODE * len(turns) * max(1, asked / 2)
        if is_due and (found := elimination.within(cells)) is not None:
            return found
        # The order that got through most gates last time is the likeliest to finish.
        for order in () if part.tables else sorted(turns, key=lambda one: -progress.get(one, 0)):
            if nodes * DIAGRAM_NODE > budget.work_left:
                break
            if order not in orders:
                orders[order] = order(part.gates, [*part.evidence, *part.targets])
            try:
                found = diagrams.solve(part, orders[order], nodes, budget)
            except TooLarge as failure:
                progress[order] = failure.progress
                spend(budget, nodes * DIAGRAM_NODE)
            else:
                # Diagrams that fit are charged the limit of the round before, which they outgrew.
                spend(budget, nodes / 8 * DIAGRAM_NODE)
                return found
    if (found := elimination.within(_MOST_CELLS)) is None:
        raise TooLarge
    return found


class _Elimination:
    """A part's networks, made when first needed: small questions are answered before numpy could be imported."""

    def __init__(self, part: Subcircuit, budget: Budget, may_subtract: bool) -> None:
        self._part, self._budget = part, budget
        self._networks: dict[bool, GateNetwork] = {}
        # Much evidence is unlikely, and a signed network can only weigh what is likely. Among many targets some are
        # unlikely too, so for them it is the second choice.
        signed = may_subtract and len(part.evidence) <= 4 and not part.tables and isinstance(part.one, float)
        self._kinds = (False,) if not signed else (True,) if len(part.targets) == 1 else (False, True)

    def within(self, cells: float) -> list[Odds] | None:
        """The answer, if some network has an order that needs no more cells than this."""
        from kb.inference.solvers.network import GateNetwork

        part = self._part
        for signed in self._kinds:
            if signed not in self._networks:
                self._networks[signed] = GateNetwork(part, signed=signed)
            if self._fits(self._networks[signed], min(cells, self._budget.work_left)):
                found = self._networks[signed].solve(self._budget)
                blurred = [wire for wire, chance in zip(part.targets, found, strict=True) if chance is None]
                again = iter(solve(replace(part, targets=blurred), self._budget, may_subtract=False) if blurred else ())
                return [chance or next(again) for chance in found]
        return None

    def _fits(self, network: GateNetwork, cells: float) -> bool:
        """It looks for a better order for as long as that is cheap beside using the best so far."""
        budget, planning = self._budget, PLANNED_VARIABLE * (1 + len(network.sizes))
        cells = max(cells, planning)
        if not network.best and budget.take(planning):
            network.improve(cells * _WITHIN_REACH, budget)
        while network.cells < cells * _WITHIN_REACH and network.attempts * planning < min(cells, network.cells, 3e9):
            # Looking further must leave enough to use what was found.
            if planning > budget.work_left / 2 or network.cells <= budget.work_left < network.cells + planning:
                break
            spend(budget, planning)
            network.improve(network.cells, budget)
            budget.check()
        return network.cells <= cells and network.memory() <= budget.memory and budget.take(network.cells)
