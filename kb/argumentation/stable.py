"""Stable extensions of a framework, from a SAT solver (Bengel et al., Def. 3), and Equation 2 over its states."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal

from pysat.solvers import Minisat22

from kb.argumentation.framework import Framework
from kb.budget import Budget
from kb.inference import limits
from kb.inference.part import TooLarge
from kb.inference.solvers.sat import satisfiable

ArgumentStatus = Literal["accepted", "undecided", "defeated"]


class Stable:
    """A set is stable when it holds no attack, and attacks every argument outside it.

    >>> example = Framework(("a", "b", "c"), (("b", "a"), ("b", "c"), ("c", "b")))
    >>> sorted(Stable(example, Budget.start()).extensions())
    [('a', 'c'), ('b',)]
    """

    def __init__(self, framework: Framework, budget: Budget) -> None:
        self._names = framework.arguments
        self._numbers = numbers = {name: number for number, name in enumerate(self._names, 1)}
        self._budget = budget
        self._fresh = len(numbers)
        attackers: list[list[int]] = [[number] for number in range(len(numbers) + 1)]
        for source, sink in framework.attacks:
            attackers[numbers[sink]].append(numbers[source])
        self._solver = Minisat22(bootstrap_with=attackers[1:])
        known = [set(some[1:]) for some in attackers]
        add = self._solver.add_clause
        for target, some in enumerate(known):
            for attacker in some:
                if attacker >= target or target not in known[attacker]:
                    add((-attacker, -target))

    def _find(self, assumptions: list[int], budget: Budget | None = None) -> tuple[str, ...] | None:
        if not satisfiable(self._solver, assumptions, budget or self._budget):
            return None
        return tuple(
            name for name, value in zip(self._names, self._solver.get_model() or (), strict=False) if value > 0
        )

    def _guard(self) -> int:
        self._fresh += 1
        return self._fresh

    def extensions(self, work: float = math.inf) -> Iterator[tuple[str, ...]]:
        """Each extension, found only when it is asked for. Raises TooLarge past so much `work` after the first."""
        listing, budget, after_first = self._guard(), self._budget, self._budget.allowing(work)
        while (extension := self._find([listing], budget)) is not None:
            yield extension
            budget = after_first
            # No stable extension contains another, so it is enough to drop one member.
            self._solver.add_clause([-listing, *(-self._numbers[name] for name in extension)])

    def listed(self, most: int) -> tuple[tuple[tuple[str, ...], ...], bool]:
        """At most so many extensions, or fewer if they are hard to find, and whether that is all of them."""
        found: list[tuple[str, ...]] = []
        with suppress(TooLarge):
            found.extend(islice(self.extensions(limits.EXTENSIONS), most + 1))
            return tuple(found[:most]), len(found) <= most
        return tuple(found), False

    def containing(self, arguments: Collection[str]) -> tuple[str, ...] | None:
        """An extension with at least one of the arguments: the witness of credulous acceptance."""
        asking = self._guard()
        self._solver.add_clause([-asking, *(self._numbers[name] for name in arguments if name in self._numbers)])
        return self._find([asking])

    def lacking(self, arguments: Collection[str]) -> tuple[str, ...] | None:
        """An extension with none of the arguments: the witness against sceptical acceptance."""
        return self._find([-self._numbers[name] for name in arguments if name in self._numbers])

    def statuses(self) -> dict[str, ArgumentStatus]:
        """Whether each argument is in every extension, in some, or in none. Without extensions all are defeated."""
        some: set[str] = set()
        every = set(self._names)
        while (extension := self.containing(set(self._names) - some)) is not None:
            some.update(extension)
            every.intersection_update(extension)
        while some and every:
            asking = self._guard()
            self._solver.add_clause([-asking, *(-self._numbers[name] for name in every)])
            if (extension := self._find([asking])) is None:
                break
            every.intersection_update(extension)
        return {
            name: "defeated" if name not in some else "accepted" if name in every else "undecided"
            for name in self._names
        }


def probability_of(framework: Framework, concluding: Collection[str], budget: Budget) -> float:
    """Equation 2: the share of the framework states in which every stable extension holds one of these arguments."""
    entailing = (
        state.probability
        for state in framework.states
        if Stable(framework.within(state.arguments), budget).lacking(concluding) is None
    )
    total = math.fsum(state.probability for state in framework.states)
    return math.fsum(entailing) / total if total else 0.0
