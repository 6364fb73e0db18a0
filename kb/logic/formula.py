"""Propositional formulas and literals. Each prints as a user would type it.

>>> print(And((Atom("a"), Or((Atom("b"), Not(Atom("c")))))))
a and (b or not c)
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from kb.errors import Place
from kb.logic.names import spell_atom

# Code recurses within one formula, and never from one equation into the next.
DEEPEST_NESTING = 100


class WrittenTerm(NamedTuple):
    """What stands between the brackets of `Punch(Bob, "Tom", T+1)`, before a causal logic model reads it."""

    text: str
    quoted: bool = False
    place: Place | None = None


class Call(NamedTuple):
    predicate: str
    terms: tuple[WrittenTerm, ...]


@dataclass(frozen=True, slots=True)
class Atom:
    name: str
    place: Place | None = field(default=None, compare=False, repr=False)
    call: Call | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return self.name if self.call else spell_atom(self.name)


@dataclass(frozen=True, slots=True)
class Constant:
    value: bool

    def __str__(self) -> str:
        return "true" if self.value else "false"


@dataclass(frozen=True, slots=True)
class Not:
    operand: Formula

    def __str__(self) -> str:
        return f"not {_within(self, self.operand)}"


@dataclass(frozen=True, slots=True)
class Connective:
    operands: tuple[Formula, ...]

    def __str__(self) -> str:
        return _SIGNS[type(self)].join(_within(self, operand) for operand in self.operands)


class And(Connective):
    __slots__ = ()


class Or(Connective):
    __slots__ = ()


class Xor(Connective):
    """True when an odd number of the operands are."""

    __slots__ = ()


class Implies(Connective):
    """Two operands."""

    __slots__ = ()


class Iff(Connective):
    """Two operands."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class AtLeast:
    count: int
    operands: tuple[Formula, ...]

    def __str__(self) -> str:
        return f"atleast({self.count}, {', '.join(map(str, self.operands))})"


Formula = Atom | Constant | Not | Connective | AtLeast

TRUE = Constant(True)
FALSE = Constant(False)

_SIGNS: dict[type, str] = {And: " and ", Or: " or ", Xor: " xor ", Implies: " -> ", Iff: " <-> "}
_LOOSENESS: dict[type, int] = {And: 1, Or: 2, Xor: 3, Implies: 4, Iff: 5}


def _within(outer: Formula, inner: Formula) -> str:
    looseness = _LOOSENESS.get(type(inner), 0)
    return f"({inner})" if looseness and looseness >= _LOOSENESS.get(type(outer), 0) else str(inner)


class Literal(NamedTuple):
    """An atom or its negation, in the actual world (0) or a hypothetical one."""

    atom: str
    positive: bool = True
    world: int = 0

    def __invert__(self) -> Literal:
        return Literal(self.atom, not self.positive, self.world)

    def __str__(self) -> str:
        return spell_atom(self.atom) if self.positive else f"not {spell_atom(self.atom)}"

    @property
    def formula(self) -> Formula:
        return Atom(self.atom) if self.positive else Not(Atom(self.atom))


def all_of(operands: Iterable[Formula]) -> Formula:
    """The conjunction, which is `true` for no operands and the operand itself for one."""
    found = tuple(operands)
    return And(found) if len(found) > 1 else found[0] if found else TRUE


def any_of(operands: Iterable[Formula]) -> Formula:
    """The disjunction, which is `false` for no operands and the operand itself for one."""
    found = tuple(operands)
    return Or(found) if len(found) > 1 else found[0] if found else FALSE


def negation(formula: Formula) -> Formula:
    if isinstance(formula, Constant):
        return Constant(not formula.value)
    return formula.operand if isinstance(formula, Not) else Not(formula)


def as_literal(formula: Formula, world: int = 0) -> Literal | None:
    """The formula as a literal, if it is one."""
    positive = True
    while isinstance(formula, Not):
        formula, positive = formula.operand, not positive
    return Literal(formula.name, positive, world) if isinstance(formula, Atom) else None


def conjuncts(formula: Formula) -> Iterator[Formula]:
    if isinstance(formula, And):
        for operand in formula.operands:
            yield from conjuncts(operand)
    else:
        yield formula


def operands(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Not):
        return (formula.operand,)
    return () if isinstance(formula, Atom | Constant) else formula.operands


def atoms(formula: Formula) -> list[Atom]:
    """Every mention of an atom, from left to right."""
    found, pending = [], [formula]
    while pending:
        part = pending.pop()
        if isinstance(part, Atom):
            found.append(part)
        else:
            pending.extend(operands(part)[::-1])
    return found


def depth(formula: Formula) -> int:
    levels, level = 0, [formula]
    while level := [operand for part in level for operand in operands(part)]:
        levels += 1
    return levels


def substitute(formula: Formula, replacement: Callable[[Atom], Formula]) -> Formula:
    if isinstance(formula, Atom):
        return replacement(formula)
    if isinstance(formula, Constant):
        return formula
    if isinstance(formula, Not):
        return Not(substitute(formula.operand, replacement))
    return replace(formula, operands=tuple(substitute(operand, replacement) for operand in formula.operands))


def holds(formula: Formula, values: Mapping[str, bool]) -> bool:
    """The formula's truth value, given one for each of its atoms."""
    if isinstance(formula, Atom):
        return values[formula.name]
    if isinstance(formula, Constant):
        return formula.value
    found = [holds(operand, values) for operand in operands(formula)]
    match formula:
        case Not():
            return not found[0]
        case And():
            return all(found)
        case Or():
            return any(found)
        case Xor():
            return sum(found) % 2 == 1
        case Implies():
            return found[1] or not found[0]
        case AtLeast():
            return sum(found) >= formula.count
    return found[0] == found[1]


def signs(formula: Formula) -> dict[str, int]:
    """For each atom: 1 if it can only help the formula hold, -1 if it can only hinder, and 0 if it may do either."""
    found: dict[str, int] = {}

    def visit(part: Formula, sign: int) -> None:
        if isinstance(part, Atom):
            found[part.name] = sign if found.get(part.name, sign) == sign else 0
        for position, operand in enumerate(operands(part)):
            flips = isinstance(part, Not) or (isinstance(part, Implies) and position == 0)
            visit(operand, 0 if isinstance(part, Xor | Iff) else -sign if flips else sign)

    visit(formula, 1)
    return found
