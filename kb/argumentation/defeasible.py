"""Defeasible causal reasoning: what the assumptions let us conclude from the observations (Bengel et al., 3.1).

The verdict comes from a solver. The framework that shows it is only the relevant one: the arguments for the query and
its negation, and then, repeatedly, those that undercut an argument already there.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from kb.argumentation.argument import Argument, Role
from kb.argumentation.case import Case, Draft
from kb.argumentation.consistent import MaximalSubsets, Valuation
from kb.argumentation.knowledge import VerdictName, verdict
from kb.argumentation.stable import ArgumentStatus
from kb.budget import Budget
from kb.inference import limits
from kb.inference.circuit import Wire
from kb.inference.conflicts import refuse
from kb.inference.goals import Request
from kb.inference.part import TooLarge
from kb.inference.solvers.sat import Solver
from kb.inference.survey import survey
from kb.logic.formula import Literal
from kb.logic.model import CausalModel
from kb.logic.question import Question, Statement

LARGEST_FRAMEWORK = 1000


@dataclass(frozen=True, slots=True)
class Witness:
    """A stable extension of the whole framework: the assumptions that it gives up, and its listed arguments."""

    given_up: tuple[Literal, ...]
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class Debate:
    """`complete` says that the arguments are the whole relevant framework. A count past the budget is None."""

    query: Statement
    verdict: VerdictName
    arguments: tuple[Argument, ...]
    complete: bool
    count_for: int | None
    count_against: int | None
    witness_for: Witness | None
    witness_against: Witness | None
    statuses: Mapping[str, ArgumentStatus]


def _subsets(case: Case, assumptions: Collection[Wire], budget: Budget) -> MaximalSubsets:
    solver = Solver(case.circuit, budget)
    if not solver.possible(case.observed):
        refuse(case.observations, case.observed, solver.possible)
    return MaximalSubsets(case.circuit, case.evidence, sorted(assumptions), budget)


def entailed(model: CausalModel, question: Question, budget: Budget) -> list[Literal]:
    """Every literal of the question's last world that each stable extension concludes."""
    case = Case(model, question, budget)
    wires = case.twin.atoms(model.atoms, question.last)
    assumed = case.usable(None, case.model.assumptions(case.circuit.names.values()))
    literals = {Literal(atom, not sign): wires[atom] ^ sign for atom in model.atoms for sign in (0, 1)}
    holding = set(_subsets(case, assumed, budget).entailed(list(literals.values())))
    return [literal for literal, wire in literals.items() if wire in holding]


def argue(
    model: CausalModel,
    question: Question,
    budget: Budget,
    top: int | None = None,
    candidates: Collection[Literal] | None = None,
) -> Debate:
    """The verdict on the query (Proposition 1), with at most `top` arguments for each conclusion."""
    case = Case(model, question, budget)
    goal = case.twin.wire(case.query)
    assumed = case.usable(candidates, case.model.assumptions(case.circuit.names.values()))
    subsets = _subsets(case, assumed, budget)
    states = subsets.find(goal), subsets.find(goal ^ 1)
    drafts, counts, complete = _relevant(case, assumed, top, budget.allowing(limits.ARGUMENTS))
    sides: tuple[tuple[Statement, Role], ...] = ((case.query, "for"), (~case.query, "against"))
    for state, (conclusion, role) in zip(states, sides, strict=True):
        if state is not None and not any(d[2] == role and _hold(case, d[0], state) for d in drafts):
            with suppress(TooLarge):
                allowed = budget.allowing(limits.WITNESS)
                premises = _premises_in(case, state, case.twin.wire(conclusion), assumed, allowed)
                drafts.append((premises, conclusion, role, None))
    arguments = case.arguments(drafts, from_observations=True)

    def witness(state: Valuation | None) -> Witness | None:
        if state is None:
            return None
        given_up = sorted(case.premise(wire) for wire in assumed if state[wire >> 1] == bool(wire & 1))
        return Witness(tuple(given_up), tuple(one.id for one in arguments if _hold(case, one.premises, state)))

    outcome = verdict(states[0] is not None, states[1] is not None)
    statuses = {} if complete else _statuses(case, subsets, arguments, states, budget.allowing(limits.STATUSES))
    return Debate(
        case.query, outcome, arguments, complete, counts[0], counts[1], witness(states[0]), witness(states[1]), statuses
    )


def _statuses(
    case: Case,
    subsets: MaximalSubsets,
    arguments: Sequence[Argument],
    states: Sequence[Valuation | None],
    budget: Budget,
) -> dict[str, ArgumentStatus]:
    """How the arguments of a cut framework stand in the whole one, for as many as the budget allows."""
    subsets.continue_under(budget)
    known = [state for state in states if state is not None]
    statuses: dict[str, ArgumentStatus] = {}
    with suppress(TooLarge):
        for argument in arguments:
            seen = {_hold(case, argument.premises, state) for state in known}
            if len(seen) == 1:
                together = case.circuit.all([*map(case.wire, argument.premises)])
                if (other := subsets.find(together ^ (True in seen))) is not None:
                    known.append(other)
                    seen = {True, False}
            statuses[argument.id] = "undecided" if len(seen) == 2 else "accepted" if True in seen else "defeated"
    return statuses


def _hold(case: Case, premises: Collection[Literal], state: Valuation) -> bool:
    return all(state[case.wire(premise) >> 1] == premise.positive for premise in premises)


def _relevant(
    case: Case, assumed: frozenset[Wire], top: int | None, budget: Budget
) -> tuple[list[Draft], list[int | None], bool]:
    """As much of the relevant framework as fits, the counts for and against, and whether it all did."""
    drafts: list[Draft] = []
    counts: list[int | None] = []
    roles: dict[Statement, Role] = {case.query: "for", ~case.query: "against"}
    sought, complete = list(roles), True
    quick = max(limits.QUICK_NODES, len(case.circuit.inputs) * 4) * budget.effort
    most = max(LARGEST_FRAMEWORK, 10 * (top or 0))
    while sought and complete:
        if len(sought) > most:
            return drafts, counts, False
        goals = [case.circuit.any((case.evidence ^ 1, case.twin.wire(conclusion))) for conclusion in sought]
        try:
            request = Request(goals, case.evidence, assumed, None, top)
            findings = survey(case.circuit, request, budget, budget.memory if top else quick)
        except TooLarge:
            return drafts, [*counts, None, None], False
        for conclusion, found in zip(sought, findings, strict=True):
            counts.append(found.total)
            complete &= len(found.best) == found.total
            if roles[conclusion] == "other" and len(drafts) + len(found.best) > most:
                return drafts, counts, False
            drafts += [([*map(case.premise, best.wires)], conclusion, roles[conclusion], None) for best in found.best]
        opposed = dict.fromkeys(Statement((~premise).formula) for draft in drafts for premise in draft[0])
        sought = [conclusion for conclusion in opposed if conclusion not in roles]
        roles.update(dict.fromkeys(sought, "other"))
    return drafts, counts, complete


def _premises_in(case: Case, state: Valuation, goal: Wire, assumed: frozenset[Wire], budget: Budget) -> list[Literal]:
    """One argument for the goal among the assumptions that a witness keeps."""
    doubter = Solver(case.circuit, budget)
    doubter.require(case.circuit.all((case.evidence, goal ^ 1)))
    return [*map(case.premise, doubter.needed(sorted(w for w in assumed if state[w >> 1] != bool(w & 1))))]
