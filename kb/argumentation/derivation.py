"""Why an argument holds: the equations that lead from its premises to its conclusion.

Values spread forwards through the twin model's equations and, from observations, backwards. Each new value remembers
those that gave it, and the path is what the conclusion remembers. Where spreading stops short, the last step is by
cases: it holds whatever the remaining atoms are.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from kb.argumentation.argument import Inference
from kb.logic.formula import (
    And,
    AtLeast,
    Atom,
    Constant,
    Formula,
    Iff,
    Implies,
    Literal,
    Not,
    Or,
    atoms,
    substitute,
)
from kb.logic.model import CausalModel
from kb.logic.names import spell_atom
from kb.logic.order import ancestry
from kb.logic.question import Statement

_MOST_CASES_SHOWN = 4
# A rule's text is stored on the edge from each of its grounds, and a gate can have ten thousand.
_LONGEST_RULE = 1000


class _Known(NamedTuple):
    value: bool
    grounds: Sequence[str] = ()
    rule: str = ""


_Values = dict[str, _Known]


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_RULE else f"{text[:_LONGEST_RULE]} ..."


def _vote(formula: Formula) -> tuple[int, Sequence[Formula]] | None:
    """The formula as "at least so many of these", if it is such."""
    kind = type(formula)
    if isinstance(formula, And | Or):
        return 1 if kind is Or else len(formula.operands), formula.operands
    if isinstance(formula, Implies):
        return 1, (Not(formula.operands[0]), formula.operands[1])
    return (formula.count, formula.operands) if isinstance(formula, AtLeast) else None


def _value(formula: Formula, known: _Values) -> tuple[bool, list[str]] | None:
    """The formula's value if the known atoms settle it, with just enough of them to do so."""
    if isinstance(formula, Atom):
        return (known[formula.name].value, [formula.name]) if formula.name in known else None
    if isinstance(formula, Constant):
        return formula.value, []
    if isinstance(formula, Not):
        inner = _value(formula.operand, known)
        return inner and (not inner[0], inner[1])
    vote = _vote(formula)
    parts = [part for operand in (vote[1] if vote else formula.operands) if (part := _value(operand, known))]
    if vote is None:
        odd = sum(value for value, _ in parts) % 2 == 1
        settled = len(parts) == len(formula.operands)
        return (odd != isinstance(formula, Iff), [atom for _, some in parts for atom in some]) if settled else None
    for value, needed in ((True, vote[0]), (False, len(vote[1]) - vote[0] + 1)):
        agreeing = [grounds for found, grounds in parts if found == value]
        if len(agreeing) >= needed:
            return value, [atom for grounds in agreeing[: max(needed, 0)] for atom in grounds]
    return None


def _implied(
    formula: Formula, value: bool, known: _Values, grounds: list[str]
) -> Iterator[tuple[str, bool, list[str]]]:
    """The atoms that must take a value if the formula is to have this one."""
    if isinstance(formula, Atom):
        if formula.name not in known:
            yield formula.name, value, grounds
    elif isinstance(formula, Not):
        yield from _implied(formula.operand, not value, known, grounds)
    elif not isinstance(formula, Constant):
        vote = _vote(formula)
        parts = [(operand, _value(operand, known)) for operand in (vote[1] if vote else formula.operands)]
        unsettled = [operand for operand, part in parts if part is None]
        used = [part for _, part in parts if part and (vote is None or part[0] != value)]
        if vote is None:
            forced = len(unsettled) == 1
            value = (value != isinstance(formula, Iff)) != (sum(part[0] for part in used) % 2 == 1)
        else:
            forced = len(parts) - len(used) == (vote[0] if value else len(parts) - vote[0] + 1)
        for operand in unsettled if forced else ():
            yield from _implied(operand, value, known, [*grounds, *(atom for part in used for atom in part[1])])


class Derivations:
    """The twin model (Def. 11) of some statements, ready to derive them from any premises.

    Give it `observations` only if the arguments may rely on them.
    """

    def __init__(
        self,
        model: CausalModel,
        forcings: Sequence[Mapping[str, bool]],
        conclusions: Sequence[Statement],
        observations: Sequence[Statement] = (),
    ) -> None:
        self._model, self._forcings = model, forcings
        self._places: dict[str, tuple[str, int]] = {}
        self._equations: dict[str, tuple[Formula, list[str]]] = {}
        self._rules: dict[str, str] = {}
        self._observed = [(self._renamed(statement), f"observed: {statement}") for statement in observations]
        roots = [atom.name for statement in (*conclusions, *observations) for atom in atoms(self._renamed(statement))]
        self._order = [name for name in ancestry(roots, self._parents) if name in self._equations]
        self._base: _Values = {}
        for name in self._order:
            if settled := _value(self._equations[name][0], self._base):
                self._base[name] = _Known(*settled, name)
        self._spread(self._base, None)

    def _name(self, atom: str, world: int) -> str:
        if atom in self._model.background and atom not in self._forcings[world]:
            world = 0
        name = f"\0{world} {atom}" if world else atom
        self._places[name] = atom, world
        return name

    def _renamed(self, statement: Statement) -> Formula:
        return substitute(statement.formula, lambda atom: Atom(self._name(atom.name, statement.world)))

    def _parents(self, name: str) -> list[str]:
        atom, world = self._places.setdefault(name, (name, 0))
        forced = self._forcings[world].get(atom)
        equation = self._model.equations.get(atom) if forced is None else Constant(forced)
        if equation is None:
            return []
        if world:
            equation = self._renamed(Statement(equation, world))
        self._equations[name] = equation, [mention.name for mention in atoms(equation)]
        return self._equations[name][1]

    def _spread(self, known: _Values, goal: Formula | None) -> None:
        size = -1
        while size < len(known):
            size = len(known)
            for name in self._order:
                equation, parents = self._equations[name]
                if name not in known and not known.keys().isdisjoint(parents) and (settled := _value(equation, known)):
                    known[name] = _Known(*settled, name)
            if not self._observed or (goal is not None and _value(goal, known)):
                return
            for formula, rule in self._observed:
                for atom, value, grounds in list(_implied(formula, True, known, [])):
                    known.setdefault(atom, _Known(value, grounds, rule))
            for name in reversed(self._order):
                if name in known and known[name].rule != name:
                    for atom, value, grounds in list(
                        _implied(self._equations[name][0], known[name].value, known, [name])
                    ):
                        known.setdefault(atom, _Known(value, grounds, name))

    def _rule(self, rule: str) -> str:
        """The text of the equation or observation that gave a value."""
        if rule not in self._rules:
            text = rule
            if rule in self._equations:
                atom, world = self._places[rule]
                forced = self._forcings[world].get(atom)
                text = (
                    f"forced: {Literal(atom, forced)}"
                    if forced is not None
                    else f"{spell_atom(atom)} <-> {self._model.equations[atom]}"
                )
            self._rules[rule] = _shortened(text)
        return self._rules[rule]

    def path(self, premises: Sequence[Literal], conclusion: Statement) -> tuple[Inference, ...]:
        """The steps from the premises to the conclusion, each after those that it needs."""
        goal = self._renamed(conclusion)
        known = self._base | {premise.atom: _Known(premise.positive) for premise in premises}
        self._spread(known, goal)

        def stated(name: str) -> Statement:
            atom, world = self._places.get(name, (name, 0))
            return Statement(Literal(atom, known[name].value).formula, world)

        settled = _value(goal, known)
        last: tuple[list[str], str] | None = None
        if settled is None:
            last = self._by_cases(goal, known, premises)
        elif conclusion.literal is None:
            last = settled[1], _shortened(str(conclusion.formula))
        needed = ancestry(last[0] if last else settled[1] if settled else [], lambda name: known[name].grounds)
        steps = [
            Inference(
                tuple(map(stated, dict.fromkeys(known[name].grounds))), stated(name), self._rule(known[name].rule)
            )
            for name in needed
            if known[name].rule
        ]
        if last:
            steps.append(Inference(tuple(map(stated, dict.fromkeys(last[0]))), conclusion, last[1]))
        return tuple(steps)

    def _by_cases(self, goal: Formula, known: _Values, premises: Sequence[Literal]) -> tuple[list[str], str]:
        """The known values next to the unsettled equations, and a text that names the nearest of those."""
        mentioned = [goal, *(formula for formula, _ in self._observed)]
        reached = ancestry(
            [atom.name for formula in mentioned for atom in atoms(formula)],
            lambda name: self._equations[name][1] if name in self._equations and name not in known else (),
        )
        grounds = [name for name in reached if name in known]
        used = set(ancestry(grounds, lambda name: known[name].grounds))
        grounds += [premise.atom for premise in premises if premise.atom not in used]
        cases = [name for name in reversed(reached) if name in self._equations and name not in known]
        rules = [*map(self._rule, cases[:_MOST_CASES_SHOWN]), *["..."][: len(cases) > _MOST_CASES_SHOWN]]
        return grounds, f"by cases: {'; '.join(rules)}" if rules else "by cases"
