"""Exact answers to questions on one causal model (Bengel et al., Example 6 and Theorem 2).

A question becomes wires of the model's one circuit. The evidence cuts it into islands, each island falls into
modules, and what is left goes to `portfolio`. Floats come first, and Decimals take over if they would underflow.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal, localcontext
from typing import TypeVar

from kb.budget import Budget
from kb.errors import InputError, quoted
from kb.inference.circuit import Circuit, Wire
from kb.inference.compiler import Twin
from kb.inference.conflicts import refuse
from kb.inference.evidence import Impossible, Island, islands, propagate
from kb.inference.limits import outgrown
from kb.inference.modules import Gates, decompose
from kb.inference.part import WIDE, Number, Odds, Subcircuit, TooLarge, Underflow, sound
from kb.inference.solvers import portfolio
from kb.logic.model import CausalModel, complement
from kb.logic.question import Question, Statement
from kb.logic.twin import check_atoms, forcings, require_coupling

Outcome = TypeVar("Outcome")

_MOST_CACHED_NODES = 1_000_000


class Engine:
    """Questions on a model share its circuit, and the probabilities of the modules that earlier ones solved."""

    def __init__(self, model: CausalModel) -> None:
        self.model = model
        self._forget()

    def _forget(self) -> None:
        self._circuit = Circuit()
        self._unforced: dict[str, Wire] = {}
        self._solved: dict[type, dict[int, Odds]] = {float: {}, Decimal: {}}

    def probability(self, question: Question, budget: Budget) -> Number:
        """P(query | observations): a float, or a Decimal if the question is past the range of floats."""
        assert question.query is not None
        return self.probabilities(question, [Statement(question.query, question.last)], budget)[0]

    def probabilities(
        self, question: Question, statements: Iterable[Statement], budget: Budget, first: type = float
    ) -> list[Number]:
        """The probability of each statement under the question's clauses. With Decimal `first`, to 50 digits.

        Under a budget from `Budget.allowing`, it raises TooLarge if they need more work than is allowed.
        """
        return self._answer(question, lambda twin: [twin.wire(statement) for statement in statements], budget, first)

    def marginals(self, question: Question, atoms: Sequence[str], budget: Budget) -> dict[str, Number]:
        """The probability of each atom in the question's last world."""

        def targets(twin: Twin) -> list[Wire]:
            wires = twin.atoms(atoms, question.last)
            return [wires[atom] for atom in atoms]

        return dict(zip(atoms, self._answer(question, targets, budget), strict=True))

    def _answer(
        self, question: Question, compile_targets: Callable[[Twin], list[Wire]], budget: Budget, first: type = float
    ) -> list[Number]:
        model = self.model
        check_atoms(model, question)
        if question.last:
            require_coupling(model, "a counterfactual")
        if len(self._circuit.inputs) > _MOST_CACHED_NODES:
            self._forget()
        twin = Twin(self._circuit, model, forcings(model, question), budget, fold_certain=True, unforced=self._unforced)
        observations = question.also_given(model.observed).observations if model.observed else question.observations
        evidence = [twin.wire(observation) for observation in observations]
        try:
            return self._posteriors(evidence, compile_targets(twin), budget, first)
        except Impossible:
            refuse(observations, evidence, lambda some: self._possible(some, budget))

    def _possible(self, evidence: list[Wire], budget: Budget) -> bool:
        try:
            self._posteriors(evidence, [], budget)
        except Impossible:
            return False
        return True

    def _posteriors(
        self, evidence: list[Wire], targets: list[Wire], budget: Budget, first: type = float
    ) -> list[Number]:
        def attempt(number: type) -> list[Number]:
            return Evaluation(self._circuit, self.model, number, self._solved[number], budget).run(evidence, targets)

        return without_underflow(attempt, first)


def without_underflow(attempt: Callable[[type], Outcome], first: type = float) -> Outcome:
    if first is float:
        with suppress(Underflow):
            return attempt(float)
    with localcontext(WIDE):
        return attempt(Decimal)


def prior(model: CausalModel, atom: str, number: type) -> Odds:
    probability = model.background[atom].probability
    if probability is None:
        raise InputError(
            f"this question depends on {quoted(atom)}, which has no probability. "
            f"Give it one, with a line such as 0.5: {atom}, or use argue, which needs none."
        )
    if number is Decimal:
        written = Decimal(repr(probability))
        return written, 1 - written
    return probability, complement(probability)


def conjunction(inputs: Iterable[Wire], chances: Mapping[int, Odds], one: Number) -> Odds:
    """The chance of a conjunction of independent inputs."""
    true, false = one, 0 * one
    for wire in inputs:
        holds, fails = chances[wire >> 1]
        if wire & 1:
            holds, fails = fails, holds
        false += true * fails
        true *= holds
    return sound(true), false


class Evaluation:
    """One question's arithmetic, in one kind of number. `solved` keeps the modules' chances for later questions."""

    def __init__(
        self, circuit: Circuit, model: CausalModel, number: type, solved: dict[int, Odds], budget: Budget
    ) -> None:
        self._circuit = circuit
        self._model = model
        self._number = number
        self._one = number(1)
        self._solved = solved
        self._budget = budget

    def run(self, evidence: Sequence[Wire], targets: Sequence[Wire]) -> list[Number]:
        if evidence:
            evidence, targets = propagate(self._circuit, evidence, targets)
        found = {0: self._one, 1: 0 * self._one}
        open_targets = [wire for wire in dict.fromkeys(targets) if wire > 1]
        # Elimination, which alone takes tables, keeps independent pieces apart by itself.
        if len(evidence) + len(open_targets) == 1 or (self._circuit.tables and open_targets):
            pieces = [Island(list(evidence), open_targets)]
        else:
            pieces = islands(self._circuit, evidence, open_targets)
        self._check([wire for island in pieces if not island.targets for wire in island.evidence])
        for island in pieces:
            if island.targets:
                found.update(zip(island.targets, self._island(island), strict=True))
        return [min(found[wire], self._one) for wire in targets]

    def _check(self, evidence: list[Wire]) -> None:
        """Evidence that bears on no target matters only if it is impossible."""
        circuit = self._circuit
        if circuit.tables and evidence:
            self._island(Island(evidence, []))
        elif any(circuit.inputs[wire >> 1] for wire in evidence):
            from kb.inference.solvers.sat import Solver

            if not Solver(circuit, self._budget).possible(evidence):
                raise Impossible
        elif len({wire >> 1 for wire in evidence}) < len(evidence):
            raise Impossible

    def _island(self, island: Island) -> list[Number]:
        try:
            return [chance[0] for chance in self._chances(island)]
        except TooLarge:
            if len(island.targets) < 2:
                raise outgrown(self._budget) from None
        # Fewer targets have fewer ancestors, which may fit where the whole model does not.
        middle = len(island.targets) // 2
        halves = (island.targets[:middle], island.targets[middle:])
        return [found for half in halves for found in self._island(Island(island.evidence, half))]

    def _chances(self, island: Island) -> list[Odds]:
        circuit = self._circuit
        if circuit.tables:
            return portfolio.solve(self._with_tables(island), self._budget)
        if not island.evidence and all(wire >> 1 in self._solved for wire in island.targets):
            return [self._solved[wire >> 1][:: -1 if wire & 1 else 1] for wire in island.targets]
        modules, top = decompose(circuit, [*island.evidence, *island.targets])
        chances = Chances(circuit, self._model, self._number)
        for node, gates in modules.items():
            if node in self._solved:
                chances[node] = self._solved[node]
            elif len(gates) == 1 and len(gates[node]) == len({wire >> 1 for wire in gates[node]}):
                chances[node] = conjunction(gates[node], chances, self._one)
            else:
                chances[node] = self._solve(gates, chances, Island([], [2 * node]))[0]
                self._solved[node] = chances[node]
        if not (top or island.evidence):
            return [chances[wire >> 1][:: -1 if wire & 1 else 1] for wire in island.targets]
        return self._solve(top, chances, island)

    def _solve(self, gates: Gates, chances: Mapping[int, Odds], island: Island) -> list[Odds]:
        nodes = {wire >> 1 for wires in (*island, *gates.values()) for wire in wires}
        part = Subcircuit(gates, {node: chances[node] for node in nodes - gates.keys()}, *island, self._one)
        return portfolio.solve(part, self._budget)

    def _with_tables(self, island: Island) -> Subcircuit:
        circuit = self._circuit
        inputs, cone = circuit.inputs, circuit.cone([*island.evidence, *island.targets])
        return Subcircuit(
            {node: inputs[node] for node in cone if circuit.is_gate(node)},
            {node: prior(self._model, circuit.names[node], self._number) for node in cone if node in circuit.names},
            *island,
            self._one,
            {
                node: ([wire >> 1 for wire in inputs[node]], circuit.tables[node])
                for node in cone
                if node in circuit.tables
            },
            {node: (inputs[node][0] >> 1, circuit.values[node]) for node in cone if node in circuit.values},
        )


class Chances(dict[int, Odds]):
    """The chances of modules, as they are solved, and of leaves, as they are needed."""

    def __init__(self, circuit: Circuit, model: CausalModel, number: type) -> None:
        self._names = circuit.names
        self._model = model
        self._number = number

    def __missing__(self, node: int) -> Odds:
        return prior(self._model, self._names[node], self._number)
