"""General knowledge bases: any formulas as facts, and any as assumptions (Bengel et al., Def. 1)."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from kb.argumentation.consistent import MaximalSubsets, evaluate
from kb.budget import DEFAULT_SECONDS, Budget
from kb.inference.circuit import Circuit, Wire
from kb.inference.compiler import compile_formula
from kb.inference.conflicts import refuse
from kb.inference.solvers.sat import Solver
from kb.logic.formula import Formula, atoms
from kb.logic.question import Statement
from kb.logic.syntax import parse_formula

VerdictName = Literal["entailed", "possible", "refuted"]


def verdict(some_conclude: bool, some_do_not: bool) -> VerdictName:
    """The verdict, from whether some extension concludes the query and whether some does not."""
    return "refuted" if not some_conclude else "possible" if some_do_not else "entailed"


@dataclass(frozen=True, slots=True)
class Entailment:
    """A verdict, with a maximal consistent subset that entails the query and one that does not, where they exist."""

    verdict: VerdictName
    witness_for: tuple[str, ...] | None
    witness_against: tuple[str, ...] | None


class KnowledgeBase:
    """Facts are true, and assumptions are taken to be true as far as the facts allow.

    >>> birds = KnowledgeBase(facts=["penguin -> bird and not flies"], assumptions=["bird -> flies"])
    >>> birds.entails("flies", given="bird"), birds.entails("flies", given="penguin")
    (True, False)
    """

    def __init__(self, facts: Iterable[str] = (), assumptions: Iterable[str] = ()) -> None:
        self.facts, self.assumptions = _parsed(facts, "fact"), _parsed(assumptions, "assumption")

    def entails(self, query: str, *, given: str = "true", timeout: float = DEFAULT_SECONDS) -> bool:
        return self.argue(query, given=given, timeout=timeout).verdict == "entailed"

    def argue(self, query: str, *, given: str = "true", timeout: float = DEFAULT_SECONDS) -> Entailment:
        """`entailed` if every maximal consistent subset entails the query, `refuted` if none does, else `possible`."""
        budget, circuit = Budget.start(timeout), Circuit()

        def wire(formula: Formula) -> Wire:
            return compile_formula(circuit, formula, {atom.name: circuit.leaf(atom.name) for atom in atoms(formula)})

        stated = [*self.facts, parse_formula(given, "given")]
        facts, assumed = [wire(fact) for fact in stated], [wire(formula) for formula in self.assumptions]
        goal, solver = wire(parse_formula(query, "query")), Solver(circuit, budget)
        if not solver.possible(facts):
            refuse([Statement(fact) for fact in stated], facts, solver.possible)
        subsets = MaximalSubsets(circuit, circuit.all(facts), assumed, budget)

        def subset(target: Wire) -> list[Wire] | None:
            state = subsets.find(target)
            if state is None:
                return None
            return [one for one, holds in zip(assumed, evaluate(circuit, assumed, state), strict=True) if holds]

        def named(kept: Sequence[Wire] | None) -> tuple[str, ...] | None:
            pairs = zip(self.assumptions, assumed, strict=True)
            return None if kept is None else tuple(str(formula) for formula, one in pairs if one in kept)

        # A subset need not fix every atom, so a state that fits the query does not show that its subset entails it.
        against, sought = subset(goal ^ 1), goal
        while (kept := subset(sought)) is not None and solver.possible([*facts, *kept, goal ^ 1]):
            sought = circuit.all((sought, circuit.any(set(assumed) - set(kept))))
        return Entailment(verdict(kept is not None, against is not None), named(kept), named(against))


def _parsed(texts: Iterable[str], kind: str) -> tuple[Formula, ...]:
    listed = [texts] if isinstance(texts, str) else texts
    return tuple(parse_formula(text, f"{kind} {number}") for number, text in enumerate(listed, 1))
