"""Prime implicants: the minimal sets of literals that force a function (Coudert and Madre, 1992).

They can number in the billions, so a family of them is a zero-suppressed diagram. Each module has its own, and an
implicant that holds a module's literal stands for one with any of that module's implicants in its place.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from oxidd.bcdd import BCDDFunction, BCDDManager
from oxidd.zbdd import ZBDDFunction, ZBDDManager

from kb.budget import Budget
from kb.inference.circuit import Wire
from kb.inference.limits import IMPLICANT_STEP
from kb.inference.modules import Gates
from kb.inference.solvers.diagrams import Flat, flatten
from kb.inference.solvers.node_store import NodeStore


class Uncounted(Exception):
    """A family took more steps than it was allowed."""


class Family(NamedTuple):
    """Sets of wires, as a flat diagram. Its variable 2i is the leaf `order[i]`, and 2i + 1 that leaf's negation."""

    flat: Flat
    order: Sequence[int]

    def wire(self, variable: int) -> Wire:
        return 2 * self.order[variable >> 1] + (variable & 1)

    def wires(self) -> set[Wire]:
        return {self.wire(variable) for variable in {row[0] for row in self.flat.rows}}

    def count(self, inner: Mapping[Wire, int]) -> int:
        """How many implicants this stands for, where a module's wire stands for `inner` many."""
        ways = [inner.get(self.wire(variable), 1) for variable in range(2 * len(self.order))]
        counts = [0, 1, *[0] * len(self.flat.rows)]
        for variable, node, high, low in self.flat.rows:
            counts[node] = ways[variable] * counts[high] + counts[low]
        return counts[self.flat.roots[0]]


def helpful(gates: Gates, roots: Iterable[Wire]) -> set[Wire]:
    """The wires whose holding can help a root to hold. A leaf with only one of its wires here is monotone."""
    found = set(roots)
    for node in reversed(gates):
        for sign in (0, 1):
            if 2 * node + sign in found:
                found.update([wire ^ sign for wire in gates[node]])
    return found


class Primes:
    def __init__(self, diagrams: NodeStore[BCDDManager], nodes: int, budget: Budget) -> None:
        variables = 2 * diagrams.manager.num_vars()
        self.store = NodeStore(ZBDDManager, nodes, variables)
        self._sets = self.store.manager
        self._singles = [self._sets.singleton(variable) for variable in range(variables)]
        self._ends = {diagrams.manager.false(): self._sets.empty(), diagrams.manager.true(): self._sets.base()}
        self._stores = diagrams, self.store
        self._budget = budget

    def of(
        self,
        function: BCDDFunction,
        order: Sequence[int],
        usable: Collection[Wire],
        signs: Collection[Wire],
        budget: Budget,
    ) -> ZBDDFunction:
        """The prime implicants that hold only usable wires. `signs` are the wires that are `helpful` to the function.

        Those without the top variable are the implicants of both its branches together. Those with it are one
        branch's others.
        """
        known: dict[BCDDFunction, ZBDDFunction] = dict(self._ends)
        rising = [2 * node + 1 not in signs for node in order]
        falling = [2 * node not in signs for node in order]
        allowed = [2 * node + sign in usable for node in order for sign in (0, 1)]
        singles = self._singles
        stack: list[Any] = [function]
        while stack:
            item = stack.pop()
            if type(item) is tuple:
                whole, variable, high, low, both = item
                result = without = known[both]
                if low is not both:
                    result = singles[2 * variable + 1].make_node(known[low] - without, result)
                if high is not both:
                    result = singles[2 * variable].make_node(known[high] - without, result)
                known[whole] = result
                if not len(known) & 1023:
                    budget.check()
                    for store in self._stores:
                        store.tidy()
                    if not budget.take(1024 * IMPLICANT_STEP):
                        raise Uncounted
            elif item not in known:
                variable = item.node_var()
                high, low = item.cofactors()
                both = low if rising[variable] else high if falling[variable] else high & low
                high, low = high if allowed[2 * variable] else both, low if allowed[2 * variable + 1] else both
                stack += ((item, variable, high, low, both), high, low, both)
        return known[function]

    def family(self, sets: ZBDDFunction, order: Sequence[int]) -> Family:
        return Family(flatten([sets], self._sets.empty(), self._sets.base(), self._budget), order)
