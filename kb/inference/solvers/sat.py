"""Satisfiability of a circuit's wires, on one incremental solver."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from pysat.solvers import Glucose4

from kb.budget import Budget
from kb.inference.circuit import Circuit, Wire
from kb.inference.conflicts import minimal_conflict
from kb.inference.limits import SAT_CONFLICT, SAT_VARIABLE, spend

# The solver returns after so many conflicts, which lets the clock and Ctrl-C be heard.
_CONFLICTS_PER_CALL = 5000


def satisfiable(solver: Any, assumptions: Sequence[int], budget: Budget) -> bool:
    """Run a pysat solver within the budget."""
    while True:
        budget.check()
        solver.conf_budget(_CONFLICTS_PER_CALL)
        outcome: bool | None = solver.solve_limited(assumptions)
        if outcome is not None:
            return outcome
        spend(budget, _CONFLICTS_PER_CALL * SAT_CONFLICT)


class Solver:
    """Encodes each gate when a wire first needs it (Tseitin), so the circuit may grow meanwhile."""

    def __init__(self, circuit: Circuit, budget: Budget) -> None:
        self._circuit = circuit
        self.budget = budget
        self._solver = Glucose4()
        self._variables = {0: 1}
        self._solver.add_clause([1])
        self._model: list[int] = []

    def _literal(self, wire: Wire) -> int:
        variables, inputs = self._variables, self._circuit.inputs
        if wire >> 1 not in variables:
            variables[wire >> 1] = len(variables) + 1
            pending = [wire >> 1]
            for node in pending:
                literals = []
                for child in inputs[node]:
                    if child >> 1 not in variables:
                        variables[child >> 1] = len(variables) + 1
                        pending.append(child >> 1)
                    literals.append(-variables[child >> 1] if child & 1 else variables[child >> 1])
                    self._solver.add_clause([-variables[node], literals[-1]])
                if literals:
                    self._solver.add_clause([variables[node], *(-literal for literal in literals)])
        return -variables[wire >> 1] if wire & 1 else variables[wire >> 1]

    def require(self, *clause: Wire) -> None:
        """From now on, at least one of these wires must hold."""
        self._solver.add_clause([self._literal(wire) for wire in clause])

    def prefer(self, wires: Iterable[Wire]) -> None:
        self._solver.set_phases([self._literal(wire) for wire in wires])

    def possible(self, wires: Iterable[Wire] = ()) -> bool:
        assumptions = [self._literal(wire) for wire in wires]
        spend(self.budget, len(self._variables) * SAT_VARIABLE)
        if not satisfiable(self._solver, assumptions, self.budget):
            return False
        self._model = self._solver.get_model()
        return True

    def holds(self, wire: Wire) -> bool:
        """The wire's value in the last solution. A leaf that nothing constrains is false."""
        variable = self._variables.get(wire >> 1, 0)
        return (0 < variable <= len(self._model) and self._model[variable - 1] > 0) != bool(wire & 1)

    def needed(self, wires: Sequence[Wire]) -> list[Wire]:
        """A minimal impossible subset of wires that are impossible together, which keeps the earlier ones if it can."""
        return minimal_conflict(wires, self.possible) if self.possible() else []
