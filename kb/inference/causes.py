"""The probabilities of necessity and sufficiency (Pearl, Causality, section 9.2).

Necessity: both happened, and without the cause the effect would not have. Sufficiency: neither happened, and with the
cause the effect would have. Each is a counterfactual. For a background atom that can only help the effect, both
follow from ordinary posteriors, and so one pass serves all such atoms.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, localcontext
from itertools import islice

from kb.budget import Budget
from kb.errors import ImpossibleEvidence, InputError, unknown
from kb.inference.engine import Engine, prior
from kb.inference.part import WIDE, Number
from kb.logic.formula import Atom, Formula, Literal, atoms, negation, signs
from kb.logic.model import CausalModel
from kb.logic.order import ancestry
from kb.logic.question import Question, Statement, World
from kb.logic.twin import check_atoms, require_coupling

# Each atom with an equation costs two counterfactuals, so past this many they are candidates only by request.
MOST_EQUATIONS = 100
# A difference that is a smaller part of its terms than this has lost too many digits.
_CANCELLATION = {float: 1e-6, Decimal: 1e-38}
# Past this many such atoms, a second pass in Decimals is quicker than their counterfactuals.
_FEW = 20
_NEAREST_GATES = 12


@dataclass(frozen=True, slots=True)
class Cause:
    """A probability is None where its condition cannot hold."""

    atom: str
    necessity: Number | None
    sufficiency: Number | None


def candidates(model: CausalModel, effect: Formula) -> tuple[list[str], bool]:
    """The atoms upstream of the effect, and whether that is all of them rather than only the background ones."""
    own = {atom.name for atom in atoms(effect)}
    upstream = ancestry(sorted(own), model.parents)
    values = model.value_atoms
    variables = ancestry([values[atom][0] for atom in upstream if atom in values], lambda v: model.variables[v].parents)
    asked = {values[atom][0] for atom in own if atom in values}
    found = [atom for atom in upstream if atom not in own and atom not in values]
    whole = sum(atom in model.equations for atom in found) <= MOST_EQUATIONS
    found = [atom for atom in found if whole or atom in model.background]
    others = set(variables) - asked
    return found + [atom for atom, (name, _) in values.items() if name in others], whole


def causes(engine: Engine, question: Question, among: Sequence[str], budget: Budget) -> list[Cause]:
    """The causes of the question's query, the most necessary first."""
    model, effect = engine.model, question.query
    if effect is None or question.last:
        raise InputError('causes takes an effect, perhaps with "given" or "do", and asks the counterfactuals itself')
    check_atoms(model, question)
    require_coupling(model, "necessity and sufficiency")
    for atom in among:
        if atom not in model:
            raise unknown("atom", atom, model.atoms)
    engine.probability(question, budget)
    actual = question.worlds[0]
    found = {} if actual != World() or model.observed else _from_posteriors(engine, effect, among, budget)

    def counterfactual(cause: Literal, outcome: Formula) -> Number | None:
        if not cause.positive and len(_values_beside(model, cause.atom)) > 2:
            return None
        seen = World(actual.forced, (*actual.observed, (~cause).formula, negation(outcome)))
        try:
            return engine.probability(Question(outcome, (seen, World((cause.formula,)))), budget)
        except ImpossibleEvidence:
            return None

    ranked = [
        found.get(atom)
        or Cause(atom, counterfactual(~Literal(atom), negation(effect)), counterfactual(Literal(atom), effect))
        for atom in among
    ]
    return sorted(ranked, key=lambda one: (-round(float(one.necessity or 0), 12), -(one.sufficiency or 0), one.atom))


def _values_beside(model: CausalModel, atom: str) -> Sequence[str]:
    return model.variables[model.value_atoms[atom][0]].values if atom in model.value_atoms else ()


def _from_posteriors(engine: Engine, effect: Formula, among: Sequence[str], budget: Budget) -> dict[str, Cause]:
    model = engine.model
    direction = signs(effect)
    for atom in reversed(ancestry(list(direction), model.parents)):
        for parent, sign in signs(model.equations[atom]).items() if atom in model.equations else ():
            sign *= direction[atom]
            direction[parent] = sign if direction.get(parent, sign) == sign else 0
    helping = [a for a in among if a in model.background and direction.get(a) == 1 and all(prior(model, a, float))]
    found = _by_differences(engine, effect, helping, float, budget)
    if len(blurred := [atom for atom in helping if atom not in found]) > _FEW:
        with localcontext(WIDE):
            found |= _by_differences(engine, effect, blurred, Decimal, budget)
    blurred = [atom for atom in helping if atom not in found]
    if len(blurred) > _FEW and 0 < engine.probability(Question(effect), budget) < 1:
        found |= {atom: Cause(atom, 0.0, 0.0) for atom in _absorbed(engine, effect, blurred, direction, budget)}
    return found


def _absorbed(
    engine: Engine, effect: Formula, among: list[str], direction: Mapping[str, int], budget: Budget
) -> Iterator[str]:
    """Atoms that can change nothing, like b in `a or (a and b)`, as a nearby gate that all their paths cross shows."""
    model, own = engine.model, {atom.name for atom in atoms(effect)}
    order = ancestry(sorted(own), model.parents)
    position = {atom: at for at, atom in enumerate(order)}
    children: list[list[int]] = [[len(order)] * (atom in own) for atom in order]
    for at, atom in enumerate(order):
        for parent in model.parents(atom):
            children[position[parent]].append(at)

    def bottlenecks(atom: str) -> Iterator[str]:
        frontier = set(children[position[atom]])
        while (first := min(frontier)) < len(order):
            if len(frontier) == 1 and order[first] not in own:
                yield order[first]
            frontier = frontier - {first} | set(children[first])

    def can_change(atom: str, gate: str) -> bool:
        helped = Literal(gate, direction[gate] > 0).formula
        worlds = (World(((~Literal(atom)).formula,), (negation(helped),)), World((Atom(atom),)))
        with suppress(ImpossibleEvidence):
            return bool(engine.probability(Question(helped, worlds), budget))
        return False

    return (a for a in among if not all(can_change(a, gate) for gate in islice(bottlenecks(a), _NEAREST_GATES)))


def _by_differences(
    engine: Engine, effect: Formula, among: list[str], number: type, budget: Budget
) -> dict[str, Cause]:
    # The rarer outcome's posteriors keep more digits.
    happens = engine.probability(Question(effect), budget) <= 0.5
    rarer = effect if happens else negation(effect)
    total = number(engine.probabilities(Question(), [Statement(rarer)], budget, number)[0])
    if not among or not total or (number is float and total < 1e-250):
        return {}
    statements = [Statement(formula) for atom in among for formula in (Atom(atom), negation(Atom(atom)))]
    posteriors = iter(engine.probabilities(Question(None, (World((), (rarer,)),)), statements, budget, number))
    found, least = {}, number(_CANCELLATION[number])
    for atom in among:
        present, absent = (number(next(posteriors)) * total / chance for chance in prior(engine.model, atom, number))
        gain = abs(present - absent)
        both, neither = (present, 1 - absent) if happens else (1 - present, absent)
        if gain > least * max(present, absent) and min(both, neither) > least * total:
            found[atom] = Cause(atom, *(min(1.0, float(share) or share) for share in (gain / both, gain / neither)))
    return found
