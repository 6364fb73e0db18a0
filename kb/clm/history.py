"""The likeliest histories of a region: a value for each of its variables, scored by every opened event's entry.

Parts that share no variable are solved apart, and remembered. A rival must meet one demand for each better history,
and any one part can meet a demand, so the search for rivals only decides which part does.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count

from kb.clm.ledger import Demand, History, Ledger, Option
from kb.clm.worlds import Node
from kb.inference.solvers.elimination import Factor
from kb.logic.order import connected


def _parts(factors: Sequence[Factor], joined: Sequence[Sequence[int]]) -> tuple[list[list[Factor]], dict[int, int]]:
    """The factors in groups that share no variable, and each variable's group."""
    scopes = [*(scope for scope, _ in factors), *joined]
    members = list(connected(scopes))
    group_of = {variable: group for group, some in enumerate(members) for at in some for variable in scopes[at]}
    return [[factors[at] for at in some if at < len(factors)] for some in members], group_of


def histories(
    ledger: Ledger, factors: Sequence[Factor], next_demand: Callable[[History], Demand], together: Demand
) -> Iterator[History]:
    """The likeliest history, and then each likeliest that meets the demands that the earlier ones gave rise to.

    An option may span several variables only if it is one of `together`.
    """
    if any(not scope for scope, _ in factors):
        return
    groups, group_of = _parts(factors, [[ledger.variable(node) for node, _ in option] for option in together])
    base = [ledger.solve(group) for group in groups]
    ticket = count()
    demands: list[dict[int, Demand]] = []
    everything = frozenset().union(*(history.true for history in base))
    proven = all(history.proven for history in base)
    # Each entry: its cost, and for the parts that were given demands to meet, those and the resulting history.
    queue: list[tuple[float, int, dict[int, tuple[frozenset[Demand], History]]]] = []
    if (least := math.fsum(history.cost for history in base)) < math.inf:
        queue.append((least, next(ticket), {}))
    while queue:
        cost, _, changed = queue[0]
        true = everything.difference(*(base[at].true for at in changed)).union(*(h.true for _, h in changed.values()))
        unmet = next((demand for demand in demands if not any(_is_met(part, true) for part in demand.values())), None)
        if unmet is None:
            history = History(true, cost, proven)
            yield history
            by_part: dict[int, set[Option]] = {}
            for option in next_demand(history):
                by_part.setdefault(group_of[ledger.variable(next(iter(option))[0])], set()).add(option)
            demands.append({at: frozenset(options) for at, options in by_part.items()})
            continue
        heapq.heappop(queue)
        for at, demand in unmet.items():
            earlier, before = changed.get(at, (frozenset(), base[at]))
            asked = earlier | {demand}
            after = ledger.solve([*groups[at], *(factor for one in asked for factor in ledger.meeting(one))])
            proven &= after.proven
            if after.cost < math.inf:
                heapq.heappush(queue, (cost - before.cost + after.cost, next(ticket), changed | {at: (asked, after)}))


def _is_met(demand: Demand, true: frozenset[Node]) -> bool:
    return any(all((node in true) == value for node, value in option) for option in demand)
