"""From a model's equations, under a question's interventions, to wires of one shared circuit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce

from kb.budget import Budget
from kb.inference.circuit import FALSE, TRUE, Circuit, Wire
from kb.logic.formula import And, AtLeast, Atom, Constant, Formula, Implies, Not, Or, Xor, atoms
from kb.logic.model import CausalModel
from kb.logic.order import ancestry
from kb.logic.question import Statement


def compile_formula(circuit: Circuit, formula: Formula, wires: Mapping[str, Wire]) -> Wire:
    """The wire of a formula, given one for each of its atoms."""
    if type(formula) is Or:
        inverted = [
            (wires[o.name] if type(o) is Atom else compile_formula(circuit, o, wires)) ^ 1 for o in formula.operands
        ]
        return circuit.all(inverted) ^ 1
    if isinstance(formula, Atom):
        return wires[formula.name]
    if isinstance(formula, Not):
        return compile_formula(circuit, formula.operand, wires) ^ 1
    if isinstance(formula, Constant):
        return TRUE if formula.value else FALSE
    inputs = [wires[o.name] if type(o) is Atom else compile_formula(circuit, o, wires) for o in formula.operands]
    kind = type(formula)
    if kind is And:
        return circuit.all(inputs)
    if kind is Xor:
        return reduce(lambda right, left: circuit.xor(left, right), reversed(inputs))
    if kind is Implies:
        return circuit.any((inputs[0] ^ 1, inputs[1]))
    if isinstance(formula, AtLeast):
        return circuit.at_least(formula.count, inputs)
    return circuit.xor(*inputs) ^ 1


class Twin:
    """The worlds of one question, compiled as they are needed (Bengel et al., Def. 11).

    With `fold_certain`, an atom of probability 0 or 1 is a constant. That suits probabilities, but not arguments.
    `unforced` holds the wires that earlier questions compiled for a world without interventions.
    """

    def __init__(
        self,
        circuit: Circuit,
        model: CausalModel,
        forcings: Sequence[Mapping[str, bool]],
        budget: Budget,
        *,
        fold_certain: bool = False,
        unforced: dict[str, Wire] | None = None,
    ) -> None:
        self.circuit = circuit
        self.model = model
        self._budget = budget
        self._fold_certain = fold_certain
        self._wires = [{atom: TRUE if value else FALSE for atom, value in forced.items()} for forced in forcings]
        if model.variables:
            from kb.inference.tables import Tables

            self._tables = Tables(circuit, model, forcings, budget)
        elif unforced is not None and not forcings[0]:
            self._wires[0] = unforced

    def wire(self, statement: Statement) -> Wire:
        wires = self.atoms([atom.name for atom in atoms(statement.formula)], statement.world)
        return compile_formula(self.circuit, statement.formula, wires)

    def atoms(self, names: Sequence[str], world: int) -> Mapping[str, Wire]:
        """The wires of a world's atoms, among them those named."""
        circuit, model, wires = self.circuit, self.model, self._wires[world]
        equations, background = model.equations, model.background
        for count, atom in enumerate(
            ancestry(names, model.parents, wires) if equations else [n for n in names if n not in wires]
        ):
            if atom in equations:
                wires[atom] = compile_formula(circuit, equations[atom], wires)
            elif atom not in background:
                wires[atom] = self._tables.value(atom, world)
            elif self._fold_certain and background[atom].probability in (0, 1):
                wires[atom] = TRUE if background[atom].probability else FALSE
            else:
                wires[atom] = circuit.leaf(atom)
            if count & 4095 == 4095:
                self._budget.check()
        return wires
