"""Maximal consistent subsets of the assumptions, which are the stable extensions (Bengel et al., Def. 1, Prop. 1).

There can be 2^100 of them, so none is listed. To find one that fits a goal, the search proposes a state, and then
looks for a state that keeps strictly more assumptions. If there is one, the change that leads to it rules out not
just this proposal but every state that the same change improves.
"""

from __future__ import annotations

from collections.abc import Sequence

from kb.budget import Budget
from kb.inference.circuit import FALSE, TRUE, Circuit, Wire
from kb.inference.solvers.sat import Solver

Valuation = dict[int, bool]


class MaximalSubsets:
    def __init__(self, circuit: Circuit, facts: Wire, assumptions: Sequence[Wire], budget: Budget) -> None:
        self._circuit = circuit
        self._facts = facts
        listed = dict.fromkeys(assumptions)
        # Of a formula that is assumed both ways, any state keeps exactly one, so an improvement cannot touch it.
        self._either = [wire for wire in listed if wire ^ 1 in listed and not wire & 1]
        self._assumed = [wire for wire in listed if wire ^ 1 not in listed]
        self._cone = circuit.cone([facts, *listed])
        self._leaves = [node for node in self._cone if not circuit.inputs[node]]
        self._proposer, self._critic = Solver(circuit, budget), Solver(circuit, budget)
        for solver in (self._proposer, self._critic):
            solver.require(facts)
            solver.prefer([*self._either, *self._assumed])

    def continue_under(self, budget: Budget) -> None:
        """Make later searches count against another budget."""
        self._proposer.budget = self._critic.budget = budget

    def find(self, goal: Wire) -> Valuation | None:
        """The leaves' values in some state that satisfies the goal and keeps a maximal set of assumptions."""
        proposer, critic = self._proposer, self._critic
        leaves = [node for node in self._circuit.cone([goal]) if not self._circuit.inputs[node]]
        while proposer.possible([goal]):
            while self._improve(proposer, proposer, [goal]):
                pass
            state = {node: proposer.holds(2 * node) for node in (*self._leaves, *leaves)}
            if not self._improve(proposer, critic, []):
                return state
            self._rule_out({node: not state[node] for node in self._leaves if critic.holds(2 * node) != state[node]})
        return None

    def _improve(self, current: Solver, solver: Solver, also: list[Wire]) -> bool:
        """Whether the solver finds a state that keeps strictly more than the current one's last."""
        kept = [wire ^ (not current.holds(wire)) for wire in self._either]
        broken: list[Wire] = []
        for wire in self._assumed:
            (kept if current.holds(wire) else broken).append(wire)
        solver.prefer(self._assumed)
        return solver.possible([*also, *kept, self._circuit.any(broken)])

    def _rule_out(self, change: Valuation) -> None:
        """Forbid every state that the change improves. One step of it alone often improves many more."""
        for step in (change, dict([next(iter(change.items()))])):
            self._proposer.require(self._improved_by(step) ^ 1)

    def _improved_by(self, change: Valuation) -> Wire:
        circuit = self._circuit
        image = circuit.rewired(self._cone, change)
        image.update({node: TRUE if value else FALSE for node, value in change.items()})

        def after(wire: Wire) -> Wire:
            return image[wire >> 1] ^ (wire & 1)

        moved = [wire for wire in self._assumed if after(wire) != wire]
        return circuit.all(
            [
                after(self._facts),
                *(circuit.xor(wire, after(wire)) ^ 1 for wire in self._either if after(wire) != wire),
                *(circuit.any((wire ^ 1, after(wire))) for wire in moved),
                circuit.any(circuit.all((wire ^ 1, after(wire))) for wire in moved),
            ]
        )

    def entailed(self, wires: Sequence[Wire]) -> list[Wire]:
        """Those of the wires that hold in every such state."""
        remaining = list(wires)
        while remaining and (state := self.find(self._circuit.all(remaining) ^ 1)) is not None:
            values = evaluate(self._circuit, remaining, state)
            remaining = [wire for wire, value in zip(remaining, values, strict=True) if value]
        return remaining


def evaluate(circuit: Circuit, wires: Sequence[Wire], state: Valuation) -> list[bool]:
    """The wires' values in a state. A leaf that the state leaves out is false."""
    values = {0: True}
    for node in circuit.cone(wires):
        inputs = circuit.inputs[node]
        values[node] = all(values[wire >> 1] != wire & 1 for wire in inputs) if inputs else state.get(node, False)
    return [values[wire >> 1] != wire & 1 for wire in wires]
