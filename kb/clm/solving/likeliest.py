"""The likeliest histories of a factor graph: a value for each of its variables, scored by every entry.

Parts that share no variable are solved apart, and remembered. A rival must meet one demand for each better history,
and any one part can meet a demand, so the search for rivals only decides which part does.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from kb.budget import Budget
from kb.clm.quality import Gap, Quality
from kb.clm.solving.factor_graph import Demand, FactorGraph, Option
from kb.inference.solvers.elimination import Factor
from kb.inference.solvers.likeliest import likeliest
from kb.logic.order import connected

# Of two equally likely histories, the one that supposes less comes first, and then the one that supposes it later.
_TIE_BREAK = 1e-9


class History(NamedTuple):
    """The unknown nodes that are true, and the negative logarithm of the probability, up to a constant."""

    true: frozenset[int]
    cost: float
    quality: Quality


class PartSolver:
    """A log has the same small incident many times over, so this remembers problems up to renaming."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._solved: dict[Hashable, tuple[History, object]] = {}

    def solve(self, factors: Sequence[Factor], graph: FactorGraph) -> History:
        if not all(scope for scope, _ in factors):
            return History(frozenset(), math.inf, Quality())
        variables = sorted({variable for scope, _ in factors for variable in scope})
        local = {variable: number for number, variable in enumerate(variables)}
        renamed = [(tuple([local[variable] for variable in scope]), table) for scope, table in factors]
        nodes = sum([variable < graph.nodes for variable in variables])
        key = *[(scope, id(table)) for scope, table in renamed], nodes
        if key not in self._solved:
            ties = np.linspace([0, 2 * _TIE_BREAK], [0, _TIE_BREAK], nodes)
            cost, values, proven = likeliest([*renamed, *(((at,), tie) for at, tie in enumerate(ties))], self._budget)
            true = frozenset(number for number in range(nodes) if values.get(number))
            found = History(true, cost - ties[list(true), 1].sum(), Quality(Gap.NONE if proven else Gap.SOLVER))
            # The factors are kept too, since the key names their tables by identity.
            self._solved[key] = found, renamed
        found = self._solved[key][0]
        return found._replace(true=frozenset([variables[number] for number in found.true]))


def histories(
    graph: FactorGraph,
    factors: Sequence[Factor],
    solver: PartSolver,
    next_demand: Callable[[], Demand] = frozenset,
    together: Demand = frozenset(),
) -> Iterator[History]:
    """The likeliest history, and then each likeliest that meets the demands that the earlier ones gave rise to.

    An option may span several parts only if it is one of `together`. There is none if the observations are impossible.
    """
    scopes = [*(scope for scope, _ in factors), *([node for node, _ in option] for option in together)]
    members = list(connected(scopes))
    part_of = {variable: part for part, some in enumerate(members) for at in some for variable in scopes[at]}
    parts = [[factors[at] for at in some if at < len(factors)] for some in members]
    base = [solver.solve(part, graph) for part in parts]
    ticket = count()
    demands: list[dict[int, Demand]] = []
    everything = frozenset().union(*(history.true for history in base))
    quality = Quality(Gap.SOLVER if any(history.quality.gaps for history in base) else Gap.NONE)
    # Each entry: its cost, and for the parts that were given demands to meet, those and the resulting history.
    queue: list[tuple[float, int, dict[int, tuple[tuple[Demand, ...], History]]]] = []
    if (least := math.fsum(history.cost for history in base)) < math.inf:
        queue.append((least, next(ticket), {}))
    while queue:
        cost, _, changed = queue[0]
        true = everything.difference(*(base[at].true for at in changed)).union(*(h.true for _, h in changed.values()))
        unmet = next((demand for demand in demands if not any(_is_met(part, true) for part in demand.values())), None)
        if unmet is None:
            yield History(true, cost, quality)
            by_part: dict[int, set[Option]] = {}
            for option in next_demand():
                by_part.setdefault(part_of[next(iter(option))[0]], set()).add(option)
            demands.append({at: frozenset(by_part[at]) for at in sorted(by_part)})
            continue
        heapq.heappop(queue)
        for at, demand in unmet.items():
            earlier, before = changed.get(at, ((), base[at]))
            asked = (*earlier, demand)
            after = solver.solve([*parts[at], *(factor for one in asked for factor in graph.meeting(one))], graph)
            quality &= after.quality
            if after.cost < math.inf:
                heapq.heappush(queue, (cost - before.cost + after.cost, next(ticket), changed | {at: (asked, after)}))


def _is_met(demand: Demand, true: frozenset[int]) -> bool:
    return any(all((node in true) == value for node, value in option) for option in demand)
