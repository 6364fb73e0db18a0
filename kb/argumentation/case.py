"""A question on a causal model, compiled for argument: what `argue` and `explain` have in common."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from kb.argumentation.argument import Argument, Role
from kb.argumentation.derivation import Derivations
from kb.budget import Budget
from kb.inference.circuit import Circuit, Wire
from kb.inference.compiler import Twin
from kb.logic.coins import with_coins
from kb.logic.formula import Literal
from kb.logic.model import CausalModel
from kb.logic.question import Question, Statement
from kb.logic.twin import check_atoms, forcings

Draft = tuple[Sequence[Literal], Statement, Role, float | None]


class Case:
    def __init__(self, model: CausalModel, question: Question, budget: Budget) -> None:
        check_atoms(model, question)
        self.model = with_coins(model)
        self.forcings = forcings(model, question)
        self.circuit = Circuit()
        self.twin = Twin(self.circuit, self.model, self.forcings, budget)
        self.observations = question.also_given(model.observed).observations
        self.observed = [self.twin.wire(observation) for observation in self.observations]
        self.evidence = self.circuit.all(self.observed)
        self._question = question

    @property
    def query(self) -> Statement:
        """The query. All worlds share a background atom that none forces, so it is read in the actual one."""
        assert self._question.query is not None
        query = Statement(self._question.query, self._question.last)
        if literal := query.literal:
            shared = literal.atom in self.model.background and literal.atom not in self.forcings[-1]
            return Statement(literal.formula, 0 if shared else query.world)
        return query

    def premise(self, wire: Wire) -> Literal:
        return Literal(self.circuit.names[wire >> 1], not wire & 1)

    def wire(self, premise: Literal) -> Wire:
        return self.circuit.leaf(premise.atom) + (not premise.positive)

    def usable(self, candidates: Collection[Literal] | None, default: Iterable[Literal]) -> frozenset[Wire]:
        """The wires of the candidate premises: those that the store found, or else the default ones."""
        compiled = set(self.circuit.names.values())
        return frozenset(self.wire(c) for c in (default if candidates is None else candidates) if c.atom in compiled)

    def arguments(self, drafts: Sequence[Draft], *, from_observations: bool) -> tuple[Argument, ...]:
        """The drafts, numbered, and each with its path."""
        conclusions = list(dict.fromkeys(conclusion for _, conclusion, _, _ in drafts))
        derivations = Derivations(
            self.model, self.forcings, conclusions, self.observations if from_observations else ()
        )
        return tuple(
            Argument(
                f"a{number}",
                tuple(sorted(premises)),
                conclusion,
                role,
                probability,
                ()
                if len(premises) == 1 and conclusion.literal == premises[0]
                else derivations.path(premises, conclusion),
            )
            for number, (premises, conclusion, role, probability) in enumerate(drafts, 1)
        )
