"""Weighing the diagrams of some goals: each one's best implicants and likeliest state, given the evidence."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from kb.inference.circuit import Wire
from kb.inference.goals import GoalDiagrams
from kb.inference.implicants import Family
from kb.inference.limits import RANKING, WEIGHED_NODE
from kb.inference.part import Number, logarithm, sound
from kb.inference.ranking import Likelihood, Weighted, best_implicants
from kb.inference.solvers.diagrams import Flat, weigh

# Where no number is asked for, a goal with few implicants has them all listed, and any other the best.
FEW = 100
BEST = 20


class Weighed(NamedTuple):
    """Leaves' wires, and the logarithm of their probability given the evidence."""

    wires: list[Wire]
    log_probability: float


class Findings(NamedTuple):
    """`total` is None for a goal whose implicants were too many to work out."""

    total: int | None
    best: list[Weighed]
    proven: bool
    likeliest: Weighed | None


class Scales:
    """Weighs the diagrams in one kind of number."""

    def __init__(self, diagrams: GoalDiagrams, inner: dict[Wire, Family], number: type) -> None:
        self._diagrams, self._request = diagrams, diagrams.request
        self._ends = (number(0), number(1))
        self._chances = {node: (number(p), number(q)) for node, (p, q) in (self._request.chances or {}).items()}
        self._logs = {2 * node + sign: logarithm(c[sign]) for node, c in self._chances.items() for sign in (0, 1)}
        self._weights = dict.fromkeys(self._request.usable, -1.0) | self._logs
        self._counts: dict[Wire, int] = {}
        self._inner: dict[Wire, Weighted] = {}
        for wire, family in inner.items():
            self._counts[wire] = family.count(self._counts)
            self._inner[wire] = weighted = Weighted(family, self._weights)
            self._weights[wire] = weighted.best[weighted.root]
        self._states: dict[Wire, list[Wire]] = {}
        if self._request.chances is not None:
            self._weigh_modules()
            self._seen = diagrams.flat(diagrams.evidence)
            self._top = [self._chances[node] for node in diagrams.top_order]
            self._log_evidence = logarithm(sound(weigh(self._seen, self._top, self._ends)[self._seen.roots[0]]))

    def _weigh_modules(self) -> None:
        """Each module's chance, and for each of its wires the likeliest state beneath it."""
        for node, function in self._diagrams.modules.items():
            flat, order = self._diagrams.flat(function), self._diagrams.orders[node]
            root, below = flat.roots[0], [self._chances[leaf] for leaf in order]
            self._chances[node] = (
                sound(weigh(flat, below, self._ends)[root], root != 0),
                sound(weigh(flat, below, self._ends[::-1])[root], root != 1),
            )
            for sign in (0, 1):
                self._states[2 * node + sign], self._logs[2 * node + sign] = self._best_path(flat, order, 1 - sign)

    def _best_path(self, flat: Flat, order: Sequence[int], end: int) -> Weighed:
        """The likeliest values of the leaves that lead to one end. A leaf that the path skips takes its own best."""
        logs = self._logs
        chosen = [2 * node + (logs[2 * node] < logs[2 * node + 1]) for node in order]
        costs = [(logs[best] - logs[best & ~1], logs[best] - logs[best | 1]) for best in chosen]
        cost = [math.inf] * (2 + len(flat.rows))
        cost[end] = 0.0
        for variable, node, high, low in flat.rows:
            true, false = costs[variable]
            true += cost[high]
            false += cost[low]
            cost[node] = true if true < false else false
        at = flat.roots[0]
        if cost[at] == math.inf:
            return Weighed([], -math.inf)
        for variable, node, high, low in reversed(flat.rows):
            if node == at:
                sign = int(costs[variable][0] + cost[high] >= costs[variable][1] + cost[low])
                chosen[variable], at = 2 * order[variable] + sign, low if sign else high
        return Weighed(chosen, sum(logs[wire] for wire in chosen))

    def _likeliest(self, goal: Wire) -> Weighed | None:
        diagrams = self._diagrams
        function = diagrams.goals[goal] & diagrams.evidence
        flat = self._seen if function == diagrams.evidence else diagrams.flat(function)
        wires, weight = self._best_path(flat, diagrams.top_order, 1)
        for wire in wires:
            wires += self._states.get(wire, ())
        leaves = sorted(wire for wire in wires if wire not in self._states)
        if weight == -math.inf or not all(self._chances[wire >> 1][wire & 1] for wire in leaves):
            return None
        return Weighed(leaves, weight - self._log_evidence)

    def findings(self, families: list[Family | None]) -> list[Findings]:
        found = []
        weighing = self._request.chances is not None
        for goal, family in zip(self._request.goals, families, strict=True):
            likeliest = self._likeliest(goal) if weighing else None
            if family is None:
                found.append(Findings(None, [], False, likeliest))
                continue
            count = family.count(self._counts)
            wanted = self._request.top or (count if count <= FEW else BEST)
            bonus, likelihood, given = self._evidence_for(goal, family) if weighing and count else ({}, None, 0.0)
            weights = self._weights | {wire: self._weights[wire] + bonus[wire] for wire in bonus.keys() & self._weights}
            budget = self._diagrams.budget.allowing(RANKING)
            best, proven = best_implicants(Weighted(family, weights), self._inner, wanted, likelihood, budget)
            ranked = [Weighed(wires, weight - given) for weight, wires in best]
            found.append(Findings(count, ranked, proven or count <= wanted, likeliest))
        return found

    def _evidence_for(self, goal: Wire, family: Family) -> tuple[dict[Wire, float], Likelihood | None, float]:
        """What the evidence does to the ranking: a bonus for some wires, a likelihood, and the logarithm to divide by.

        A wire that the evidence makes certain costs nothing, and leaves the likelihood.
        """
        diagrams, seen, order = self._diagrams, self._seen, self._diagrams.top_order
        if not (diagrams.goals[goal] & ~diagrams.evidence).satisfiable():
            return {}, None, self._log_evidence
        level = {node: at for at, node in enumerate(order)}
        usable = family.wires()
        chances, bonus = list(self._top), {}
        for wire in usable:
            literal = diagrams.evidence.manager.var(level[wire >> 1])
            if diagrams.evidence.imp(~literal if wire & 1 else literal).valid():
                chances[level[wire >> 1]] = self._ends if wire & 1 else self._ends[::-1]
                bonus[wire] = -logarithm(self._chances[wire >> 1][wire & 1])
        choosable = [(2 * node in usable, 2 * node + 1 in usable) for node in order]

        def likelihood(chosen: list[Wire], undecided: int) -> float:
            current = list(chances)
            for wire in chosen:
                current[level[wire >> 1]] = self._ends if wire & 1 else self._ends[::-1]
            bound: list[Number] = [*self._ends, *[None] * len(seen.rows)]
            for variable, node, high, low in seen.rows:
                true, false = current[variable]
                value = true * bound[high] + false * bound[low]
                if variable >= undecided:
                    true, false = choosable[variable]
                    value = max(value, true * bound[high], false * bound[low])
                bound[node] = value
            return logarithm(bound[seen.roots[0]])

        return bonus, Likelihood(likelihood, WEIGHED_NODE * (len(seen.rows) + len(order))), likelihood([], len(order))
