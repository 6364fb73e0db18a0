"""Probabilistic causal reasoning: the arguments for and against a query, by their likelihood (Bengel et al., 3.2)."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

from kb.argumentation.argument import Argument, Role
from kb.argumentation.case import Case, Draft
from kb.argumentation.framework import FrameworkState
from kb.budget import Budget
from kb.inference import limits
from kb.inference.circuit import Wire
from kb.inference.engine import Engine, prior
from kb.inference.goals import Request
from kb.inference.part import LOG_OF_ZERO, NEARLY_UNDERFLOWED, WIDE, Number, Odds, TooLarge
from kb.inference.scales import BEST, Findings, Weighed
from kb.inference.solvers.sat import Solver
from kb.inference.survey import survey
from kb.logic.formula import Literal, all_of
from kb.logic.question import Question, Statement

MOST_STATES = 256
# Arguments for a premise can be many, and in a cut framework they only crowd the picture.
_MOST_PREMISE_ARGUMENTS = 1000


@dataclass(frozen=True, slots=True)
class Scenario:
    """A value for every background atom that the question depends on."""

    state: tuple[Literal, ...]
    probability: Number


@dataclass(frozen=True)
class Reasons:
    """`complete` says that no argument is left out, and `proven` that none left out is likelier than one kept.

    A count is None where it was past the budget.
    """

    query: Statement
    value: Number
    arguments: tuple[Argument, ...]
    complete: bool
    proven: bool
    count_for: int | None
    count_against: int | None
    likeliest_for: Scenario | None
    likeliest_against: Scenario | None
    framework_states: tuple[FrameworkState, ...]


def explain(
    engine: Engine,
    question: Question,
    budget: Budget,
    top: int | None = None,
    candidates: Collection[Literal] | None = None,
) -> Reasons:
    """The probability of the query, and at most `top` arguments on each side of it (Def. 9)."""
    case = Case(engine.model, question, budget)
    probability = engine.probability(question, budget)
    goal = case.twin.wire(case.query)
    names = case.circuit.names
    usable = case.usable(candidates, [Literal(name, sign) for name in names.values() for sign in (True, False)])
    chances = {node: prior(case.model, name, float) for node, name in names.items()}
    request = Request([goal, goal ^ 1], case.evidence, usable, chances, top, optional=[goal ^ 1])
    pro = con = Findings(None, [], False, None)
    with suppress(TooLarge):
        pro, con = survey(case.circuit, request, budget.allowing(limits.ARGUMENTS))
    complete = len(pro.best) == pro.total and len(con.best) == con.total
    if engine.model.variables:
        engine, question = Engine(case.model), _forcing_each_value(case, question)
    drafts: list[Draft] = []
    sides: tuple[tuple[Findings, Statement, Role], ...] = ((pro, case.query, "for"), (con, ~case.query, "against"))
    for findings, conclusion, role in sides:
        ranked = [([*map(case.premise, best.wires)], _probability(best)) for best in findings.best]
        if findings.total is None:
            some = _some_arguments(case, case.twin.wire(conclusion), chances, 2 * (top or BEST), budget)
            statements = [Statement(all_of(premise.formula for premise in premises)) for premises in some]
            weights = [engine.probabilities(question, [statement], budget)[0] for statement in statements]
            ranked = sorted(zip(some, weights, strict=True), key=lambda pair: -pair[1])[: top or BEST]
        drafts += [(premises, conclusion, role, weight) for premises, weight in ranked]
    drafts += _premise_arguments(case, engine, question, drafts, budget)
    arguments = case.arguments(drafts, from_observations=False)
    states: list[FrameworkState] = []
    if complete:
        with suppress(TooLarge):
            states = _framework_states(engine, question, arguments, budget.allowing(limits.FRAMEWORK_STATES))

    def scenario(found: Weighed | None) -> Scenario | None:
        return Scenario(tuple(sorted(map(case.premise, found.wires))), _probability(found)) if found else None

    return Reasons(
        query=case.query,
        value=probability,
        arguments=arguments,
        complete=complete,
        proven=pro.proven and con.proven,
        count_for=pro.total,
        count_against=con.total,
        likeliest_for=scenario(pro.likeliest),
        likeliest_against=scenario(con.likeliest),
        framework_states=tuple(states),
    )


def _probability(weighed: Weighed) -> Number:
    """A float, or a Decimal where that would underflow."""
    logarithm = min(weighed.log_probability, 0)
    if LOG_OF_ZERO / 2 < logarithm < math.log(NEARLY_UNDERFLOWED):
        return Decimal(logarithm).exp(WIDE)
    return float(f"{math.exp(logarithm):.14g}")


def _some_arguments(
    case: Case, goal: Wire, chances: Mapping[int, Odds], most: int, budget: Budget
) -> list[list[Literal]]:
    """Arguments where there are too many to rank: likely states, each cut down from its unlikeliest literal."""
    proposer, doubter = Solver(case.circuit, budget), Solver(case.circuit, budget)
    proposer.require(case.circuit.all((goal, case.evidence)))
    doubter.require(goal ^ 1)
    leaves = [node for node in case.circuit.cone([goal]) if node in chances]
    found: list[list[Literal]] = []
    while len(found) < most:
        proposer.prefer(2 * node + (chances[node][0] < 0.5) for node in leaves)
        if not proposer.possible():
            break
        state = [2 * node + (not proposer.holds(2 * node)) for node in leaves]
        premises = doubter.needed(sorted(state, key=lambda wire: -chances[wire >> 1][wire & 1]))
        proposer.require(case.circuit.all(premises) ^ 1)
        found.append([*map(case.premise, premises)])
    return found


def _forcing_each_value(case: Case, question: Question) -> Question:
    """The question for a model whose tables became coins, where forcing one value no longer sets the others."""
    worlds = (
        replace(world, forced=tuple(Literal(*item).formula for item in forced.items()))
        for world, forced in zip(question.worlds, case.forcings, strict=True)
    )
    return replace(question, worlds=tuple(worlds))


def _premise_arguments(
    case: Case, engine: Engine, question: Question, drafts: list[Draft], budget: Budget
) -> list[Draft]:
    """Each premise and its negation as arguments of their own, where the observations allow them."""
    atoms = list(dict.fromkeys(premise.atom for draft in drafts for premise in draft[0]))[:_MOST_PREMISE_ARGUMENTS]
    literals = [Literal(atom, sign) for atom in atoms for sign in (True, False)]
    singles = {
        one: Statement(one.formula) for one in literals if one != case.query.literal and ~one != case.query.literal
    }
    chances: dict[Literal, Number] = {}
    with suppress(TooLarge):
        found = engine.probabilities(question, singles.values(), budget.allowing(limits.PREMISES))
        chances = dict(zip(singles, found, strict=True))
    solver = Solver(case.circuit, budget)
    return [
        ([one], statement, "other", chances.get(one))
        for one, statement in singles.items()
        if chances.get(one) or solver.possible([case.evidence, case.wire(one)])
    ]


def _framework_states(
    engine: Engine, question: Question, arguments: Sequence[Argument], budget: Budget
) -> list[FrameworkState]:
    """The sets of arguments that hold together, as in Table 2, or none if they are too many.

    Every premise has an argument of its own, so two states give the same set exactly when they agree on the premises.
    """
    partial: dict[tuple[Literal, ...], Number] = {(): 1.0}
    atoms = list(dict.fromkeys(premise.atom for argument in arguments for premise in argument.premises))
    for atom in atoms:
        grown = [(*state, Literal(atom, sign)) for state in partial for sign in (True, False)]
        statements = [Statement(all_of(literal.formula for literal in state)) for state in grown]
        weights = engine.probabilities(question, statements, budget)
        partial = {state: weight for state, weight in zip(grown, weights, strict=True) if weight}
        if len(partial) > MOST_STATES:
            return []
    found = (
        FrameworkState(
            float(weight) or weight, frozenset(one.id for one in arguments if set(one.premises) <= set(state))
        )
        for state, weight in partial.items()
    )
    return sorted(found, key=lambda state: -state.probability)
