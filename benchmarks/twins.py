"""A question on a causal model as one Boolean circuit, which is what pyAgrum and ProbLog are given.

The peers get every easy saving for nothing: only ancestors of the query and the evidence are kept, equal gates are
merged (and so are twins that the intervention does not reach), and known values are folded into their children.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from kb.logic.formula import And, AtLeast, Atom, Constant, Formula, Literal, Not, Or, Xor
from kb.logic.model import CausalModel

TRUE = 1


@dataclass(frozen=True)
class Query:
    atom: str
    given: Mapping[str, bool] = field(default_factory=dict)
    had: Mapping[str, bool] = field(default_factory=dict)

    def __str__(self) -> str:
        clauses = [
            f" {word} {', '.join(str(Literal(*item)) for item in values.items())}"
            for word, values in (("given", self.given), ("had", self.had))
            if values
        ]
        return str(Atom(self.atom)) + "".join(clauses)


@dataclass(frozen=True)
class Circuit:
    """Nodes are numbered from 1, parents first, and a negative number negates one. Every gate is a conjunction."""

    chances: dict[int, float]
    gates: dict[int, tuple[int, ...]]
    query: int
    evidence: tuple[int, ...]


def circuit_of(model: CausalModel, query: Query) -> Circuit:
    sys.setrecursionlimit(100_000)
    nodes: dict[str | tuple[int, ...], int] = {(): TRUE}

    def node(key: str | tuple[int, ...]) -> int:
        return nodes.setdefault(key, len(nodes) + 1)

    def every(wires: Iterable[int]) -> int:
        kept = tuple(dict.fromkeys(wire for wire in wires if wire != TRUE))
        return -TRUE if -TRUE in kept else kept[0] if len(kept) == 1 else node(kept)

    def some(wires: Iterable[int]) -> int:
        return -every(-wire for wire in wires)

    @cache
    def defined(atom: str, imagined: bool) -> int:
        return wire_of(model.equations[atom], imagined) if atom in model.equations else node(atom)

    def value(atom: str, imagined: bool) -> int:
        if imagined and atom in query.had:
            return TRUE if query.had[atom] else -TRUE
        if atom in query.given and defined(atom, imagined) == defined(atom, False):
            return TRUE if query.given[atom] else -TRUE
        return defined(atom, imagined)

    def wire_of(formula: Formula, imagined: bool) -> int:
        match formula:
            case Atom(name):
                return value(name, imagined)
            case Constant(holds):
                return TRUE if holds else -TRUE
            case Not(operand):
                return -wire_of(operand, imagined)
        wires = [wire_of(operand, imagined) for operand in formula.operands]
        match formula:
            case And():
                return every(wires)
            case Or():
                return some(wires)
            case Xor():
                odd = -TRUE
                for wire in wires:
                    odd = some([every([odd, -wire]), every([-odd, wire])])
                return odd
            case AtLeast(count):
                reached = [TRUE] + [-TRUE] * count
                for wire in wires:
                    reached = [TRUE] + [some([reached[k + 1], every([reached[k], wire])]) for k in range(count)]
                return reached[count]
        raise NotImplementedError(type(formula).__name__)

    asked = value(query.atom, bool(query.had))
    observed = (defined(atom, False) * (1 if holds else -1) for atom, holds in query.given.items())
    evidence = tuple(dict.fromkeys(wire for wire in observed if wire != TRUE))
    needed = {abs(wire) for wire in (asked, *evidence)}
    for key, number in reversed(nodes.items()):
        if number in needed and isinstance(key, tuple):
            needed.update(map(abs, key))
    kept = {number: key for key, number in nodes.items() if number in needed}
    chances = {n: model.background[key].probability for n, key in kept.items() if isinstance(key, str)}
    chances |= {TRUE: 1.0} if TRUE in kept else {}
    return Circuit(chances, {n: key for n, key in kept.items() if n not in chances}, asked, evidence)
