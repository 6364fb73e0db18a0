"""The best few implicants of a family, without listing the rest.

A pass over the diagram gives each node the weight of its best completion. The search follows the best path to its
end and queues the branches that it passed, so each further implicant costs one more path (Lawler, 1972).

Under evidence an implicant's probability is its prior times the likelihood of the evidence. A queued branch carries
a bound on that likelihood, and the order is proven once no bound beats the last implicant kept.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any, NamedTuple

from kb.budget import Budget
from kb.inference.circuit import Wire
from kb.inference.implicants import Family
from kb.inference.limits import BRANCH

_Chain = tuple[Any, "_Chain"] | None
_TIE = 1e-9


class Likelihood(NamedTuple):
    """The logarithm of a bound on the evidence's likelihood, and the work of finding it once.

    `bound` takes the wires chosen so far, and the level from which more may be.
    """

    bound: Callable[[list[Wire], int], float]
    price: float


class Weighted:
    """A family with the logarithm of each wire's weight, and of each node's best completion."""

    def __init__(self, family: Family, weights: Mapping[Wire, float]) -> None:
        self.family = family
        self.root = family.flat.roots[0]
        self.weights = [weights.get(family.wire(v), -math.inf) for v in range(2 * len(family.order))]
        self.best = best = [-math.inf, 0.0, *[0.0] * len(family.flat.rows)]
        self.rows: list[Any] = [None] * len(best)
        for row in family.flat.rows:
            variable, node, high, low = self.rows[row[1]] = row
            taken = self.weights[variable] + best[high]
            best[node] = taken if taken > best[low] else best[low]


class Ranked(NamedTuple):
    """Implicants as leaves' wires, each with the logarithm of its weight."""

    implicants: list[tuple[float, list[Wire]]]
    proven: bool


def _listed(chain: _Chain) -> list[Any]:
    items = []
    while chain:
        item, chain = chain
        items.append(item)
    return items


def best_implicants(
    top: Weighted, inner: Mapping[Wire, Weighted], wanted: int, likelihood: Likelihood | None, budget: Budget
) -> Ranked:
    """Once it has enough implicants and the budget's allowance is spent, it stops with the order unproven."""
    kept: list[tuple[float, int, list[Wire]]] = []
    ticket = count(0, -1)
    price = BRANCH + (likelihood.price if likelihood else 0)
    # A branch: its bound, prior weight and likelihood; where it stands; the wires chosen, and the modules to open.
    queue: list[tuple[float, int, float, float, bool, Weighted, int, _Chain, _Chain]] = []
    if top.best[top.root] > -math.inf:
        queue.append((-math.inf, 0, top.best[top.root], 0.0, False, top, top.root, None, None))
    while queue and (len(kept) < wanted or -queue[0][0] > kept[0][0] + _TIE):
        budget.check()
        if len(kept) >= wanted and not budget.take(price):
            return Ranked(_in_order(kept), proven=False)
        _, _, prior, bound, tightened, within, node, chosen, unopened = heapq.heappop(queue)
        if likelihood and within is top and not tightened:
            bound = likelihood.bound(_listed(chosen), top.rows[node][0] >> 1 if node > 1 else len(top.family.order))
            if len(kept) >= wanted:
                heapq.heappush(queue, (-prior - bound, next(ticket), prior, bound, True, top, node, chosen, unopened))
                continue
        while True:
            while node > 1:
                variable, _, high, low = within.rows[node]
                wire = within.family.wire(variable)
                taking = (high, (wire, chosen), (wire, unopened) if wire in inner else unopened)
                options = [
                    (within.weights[variable] + within.best[high], taking),
                    (within.best[low], (low, chosen, unopened)),
                ]
                (better, path), (worse, other) = options if options[0][0] > options[1][0] else options[::-1]
                if worse > -math.inf:
                    rival = prior - better + worse
                    heapq.heappush(queue, (-rival - bound, next(ticket), rival, bound, False, within, *other))
                node, chosen, unopened = path
            if likelihood and within is top:
                bound = likelihood.bound(_listed(chosen), len(top.family.order))
            if unopened is None:
                break
            module, unopened = unopened
            within, node = inner[module], inner[module].root
        found = (prior + bound, next(ticket), [wire for wire in _listed(chosen) if wire not in inner])
        (heapq.heappush if len(kept) < wanted else heapq.heappushpop)(kept, found)
    return Ranked(_in_order(kept), proven=True)


def _in_order(kept: list[tuple[float, int, list[Wire]]]) -> list[tuple[float, list[Wire]]]:
    ranked = sorted(kept, key=lambda item: (-round(item[0], 9), len(item[2]), sorted(item[2])))
    return [(weight, sorted(wires)) for weight, _, wires in ranked]
