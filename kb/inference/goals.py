"""The diagrams of some goals, and their implicants that are consistent with the evidence.

A prime implicant of a goal is inconsistent exactly when it is also one of "the goal and not the evidence", so the
filter is a difference of two families.
"""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass

from oxidd.bcdd import BCDDFunction, BCDDManager

from kb.budget import Budget
from kb.inference.circuit import Wire
from kb.inference.implicants import Family, Primes, helpful
from kb.inference.modules import Decomposition, Gates
from kb.inference.part import Odds
from kb.inference.solvers.diagrams import Flat, build, flatten
from kb.inference.solvers.node_store import NodeStore

# Each module's order by its top node, and that of the gates above them all.
Orders = dict[int, list[int]]
TOP = 0


@dataclass(frozen=True)
class Request:
    """Without `chances`, shorter implicants rank first and no state is sought."""

    goals: Sequence[Wire]
    evidence: Wire
    usable: frozenset[Wire]
    chances: Mapping[int, Odds] | None
    top: int | None
    optional: Container[Wire] = ()


class GoalDiagrams:
    """The diagram of every module, goal and of the evidence. Modules share no leaf, so they reuse the variables."""

    def __init__(self, pieces: Decomposition, request: Request, orders: Orders, nodes: int, budget: Budget) -> None:
        self.request, self.budget, self._pieces = request, budget, pieces
        self.orders, self.top_order = orders, orders[TOP]
        self.store = NodeStore(BCDDManager, nodes, max(map(len, orders.values())))
        self.manager = self.store.manager
        self._constants: dict[int, BCDDFunction] = {}
        self.modules: dict[int, BCDDFunction] = {}
        for node, gates in pieces.modules.items():
            [self.modules[node]] = self._build(gates, orders[node], [2 * node])
            if self.modules[node].node_var() is None:
                self._constants[node] = self.modules[node]
        *goals, self.evidence = self._build(pieces.top, self.top_order, [*request.goals, request.evidence])
        self.goals = dict(zip(request.goals, goals, strict=True))
        self._usable = request.usable | {2 * node + sign for node in pieces.modules for sign in (0, 1)}

    def _build(self, gates: Gates, order: list[int], roots: list[Wire]) -> list[BCDDFunction]:
        constants = {node: self._constants[node] for node in order if node in self._constants}
        return build(self.store, gates, order, roots, self.budget, constants)

    def flat(self, function: BCDDFunction) -> Flat:
        return flatten([function], self.manager.false(), self.manager.true(), self.budget)

    def family(self, primes: Primes, goal: Wire, budget: Budget) -> Family:
        function, order, gates = self.goals[goal], self.top_order, self._pieces.top
        if not (function & self.evidence).satisfiable():
            function = self.manager.false()
        signs = helpful(gates, [goal])
        sets = primes.of(function, order, self._usable, signs, budget)
        unseen = function & ~self.evidence
        if unseen.satisfiable():
            sets -= primes.of(
                unseen, order, self._usable & signs, helpful(gates, [goal, self.request.evidence ^ 1]), budget
            )
        return primes.family(sets, order)

    def inner_families(
        self, primes: Primes, outer: Family, known: Container[Wire], budget: Budget
    ) -> dict[Wire, Family]:
        """The family of each module's wire that an outer family needs, but for those already known."""
        needed = outer.wires()
        found = {}
        for node, gates in reversed(self._pieces.modules.items()):
            for wire in (2 * node, 2 * node + 1):
                if wire in needed and wire not in known:
                    function = ~self.modules[node] if wire & 1 else self.modules[node]
                    sets = primes.of(function, self.orders[node], self._usable, helpful(gates, [wire]), budget)
                    found[wire] = primes.family(sets, self.orders[node])
                    needed |= found[wire].wires()
        return found
