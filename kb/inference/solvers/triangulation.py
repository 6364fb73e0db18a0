"""Choosing the order in which to eliminate variables, from the factors' scopes alone."""

from __future__ import annotations

import heapq
import math
import random
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from kb.budget import Budget


class Plan(NamedTuple):
    """An elimination order, the cells of all its tables together, and of the largest."""

    order: list[int]
    cells: float
    largest: float


def plan(
    scopes: Iterable[Sequence[int]],
    sizes: Mapping[int, int],
    limit: float,
    budget: Budget,
    *,
    last: int | None = None,
    attempt: int = 0,
) -> Plan | None:
    """A greedy order of at most `limit` cells, if this attempt finds one.

    Attempt 0 takes the variable that adds the fewest edges. Later ones mix in the size of its table, and chance.
    """
    near: dict[int, set[int]] = {variable: set() for variable in sizes}
    for scope in scopes:
        for variable in scope:
            near[variable].update(scope)
    bits = {variable: math.log2(size) for variable, size in sizes.items()}
    weight = {variable: sum([bits[other] for other in others]) for variable, others in near.items()}
    for variable, others in near.items():
        others.discard(variable)
    fill = {
        variable: (len(others) * (len(others) - 1) - sum([len(others & near[other]) for other in others])) // 2
        for variable, others in near.items()
    }
    per_bit = (0.001, 1.0, 0.1, 4.0)[attempt % 4]
    noise = dict.fromkeys(sizes, 1.0)
    if attempt > 1:
        chance = random.Random(attempt)
        noise = {variable: 1 + 0.5 * chance.random() for variable in sizes}
    if last is not None:
        noise[last] = 1e30
    current = {variable: (fill[variable] + 1e-9 + per_bit * weight[variable]) * noise[variable] for variable in sizes}
    heap = [(score, variable) for variable, score in current.items()]
    heapq.heapify(heap)
    order: list[int] = []
    cells = largest = 0.0
    push, pop = heapq.heappush, heapq.heappop
    while current:
        score, variable = pop(heap)
        if current.get(variable) != score:
            continue
        del current[variable]
        order.append(variable)
        table = 2 ** min(weight[variable], 1000)
        cells += table
        if table > largest:
            largest = table
        if cells > limit:
            return None
        others = near[variable]
        touched = others
        if fill[variable]:
            touched = set(others)
            for left in others:
                for right in others - near[left]:
                    if right != left:
                        common = near[left] & near[right]
                        for other in common:
                            fill[other] -= 1
                        touched |= common
                        fill[left] += len(near[left]) - len(common)
                        fill[right] += len(near[right]) - len(common)
                        weight[left] += bits[right]
                        weight[right] += bits[left]
                        near[left].add(right)
                        near[right].add(left)
            touched.discard(variable)
        for other in others:
            fill[other] -= len(near[other]) - len(others)
            near[other].remove(variable)
            weight[other] -= bits[variable]
        for other in touched:
            current[other] = score = (fill[other] + 1e-9 + per_bit * weight[other]) * noise[other]
            push(heap, (score, other))
        if not len(order) & 4095:
            budget.check()
    return Plan(order, cells, largest)
