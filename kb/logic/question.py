"""Questions, and the worlds that they open.

All worlds share one state of the background atoms, as in the twin model (Bengel et al., Def. 11). World 0 is the
actual one, where `do` forces and `given` observes. Each `had` opens the next, where `then` observes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from kb.logic.formula import Atom, Formula, Literal, as_literal, atoms, negation, substitute


class Statement(NamedTuple):
    """A formula, read in one world."""

    formula: Formula
    world: int = 0

    def __invert__(self) -> Statement:
        return Statement(negation(self.formula), self.world)

    def __str__(self) -> str:
        return f"{self.formula} (in world {self.world})" if self.world else str(self.formula)

    @property
    def literal(self) -> Literal | None:
        return as_literal(self.formula, self.world)


@dataclass(frozen=True, slots=True)
class World:
    """The literals that are forced on entering a world, and what is then observed there."""

    forced: tuple[Formula, ...] = ()
    observed: tuple[Formula, ...] = ()


@dataclass(frozen=True, slots=True)
class Question:
    """The query is read in the last world. `everything` is the query `*`."""

    query: Formula | None = None
    worlds: tuple[World, ...] = (World(),)
    everything: bool = False

    def __str__(self) -> str:
        parts = ["*"] if self.everything else [] if self.query is None else [str(self.query)]
        for number, world in enumerate(self.worlds):
            for word, listed in zip(
                ("had", "then") if number else ("do", "given"), (world.forced, world.observed), strict=True
            ):
                if listed:
                    parts.append(f"{word} {', '.join(map(str, listed))}")
        return " ".join(parts)

    @property
    def last(self) -> int:
        return len(self.worlds) - 1

    @property
    def observations(self) -> list[Statement]:
        return [Statement(formula, number) for number, world in enumerate(self.worlds) for formula in world.observed]

    @property
    def interventions(self) -> list[Literal]:
        found = (as_literal(formula, number) for number, world in enumerate(self.worlds) for formula in world.forced)
        return [literal for literal in found if literal]

    def mentions(self) -> list[Atom]:
        formulas = [] if self.query is None else [self.query]
        formulas += [formula for world in self.worlds for formula in (*world.forced, *world.observed)]
        return [atom for formula in formulas for atom in atoms(formula)]

    def with_atoms(self, replacement: Callable[[Atom], Formula]) -> Question:
        def each(formulas: Iterable[Formula]) -> tuple[Formula, ...]:
            return tuple(substitute(formula, replacement) for formula in formulas)

        query = None if self.query is None else substitute(self.query, replacement)
        return Question(query, tuple(World(each(w.forced), each(w.observed)) for w in self.worlds), self.everything)

    def also_given(self, values: Mapping[str, bool]) -> Question:
        extra = tuple(Literal(atom, value).formula for atom, value in values.items())
        actual = World(self.worlds[0].forced, (*self.worlds[0].observed, *extra))
        return replace(self, worlds=(actual, *self.worlds[1:]))
