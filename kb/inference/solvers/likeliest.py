"""The cheapest assignment of a network of cost tables: by elimination if it is narrow, otherwise by toulbar2."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from kb.budget import Budget
from kb.inference.part import TooLarge
from kb.inference.solvers.elimination import Factor, cheapest
from kb.inference.solvers.native import in_process
from kb.inference.solvers.triangulation import plan

_QUICK_CELLS = 2e7
_CELLS_PER_SECOND = 3e6
_DIGITS = 8
# toulbar2 has no build for Windows, where elimination may use all the memory instead.
_CAN_SEARCH = find_spec("pytoulbar2") is not None


class Assignment(NamedTuple):
    """The cost is infinite if no assignment is possible."""

    cost: float
    values: dict[int, int]
    proven: bool


def likeliest(factors: Sequence[Factor], budget: Budget) -> Assignment:
    """If toulbar2 does not finish in a small share of the budget, it gives the best found."""
    sizes = {variable: size for scope, table in factors for variable, size in zip(scope, table.shape, strict=True)}
    most = min(budget.memory / 24, _QUICK_CELLS + 1000 * len(sizes) if _CAN_SEARCH else math.inf)
    # toulbar2 finishes soon or not at all, and what it finds meanwhile is poor.
    seconds = max(1, int(min(budget.remaining * 0.6, budget.seconds / 20, 1e6)))
    if found := plan((scope for scope, _ in factors), sizes, most, budget):
        values, proven = cheapest(factors, found.order, sizes, budget), True
    elif _CAN_SEARCH and sum(table.size for _, table in factors) <= _CELLS_PER_SECOND * seconds:
        search = partial(_search, factors, sizes, seconds)
        values, proven = in_process(search, len(sizes) * 10, budget.share(1, 2 * seconds + 2))
    else:
        raise TooLarge
    if not values and not proven:
        raise budget.out_of_time()
    cost = math.fsum(table.item(*[values[v] for v in scope]) for scope, table in factors) if values else math.inf
    return Assignment(cost, values, proven)


def _search(factors: Sequence[Factor], sizes: dict[int, int], seconds: int) -> tuple[dict[int, int], bool]:
    import pytoulbar2

    finite = [(scope, table - table.min()) for scope, table in factors if table.min() < math.inf]
    if len(finite) < len(factors):
        return {}, True
    forbidden = 1 + sum(table[np.isfinite(table)].max() for _, table in finite)
    problem = pytoulbar2.CFN(forbidden, resolution=_DIGITS, vac=1)
    numbers = {variable: problem.AddVariable(f"v{variable}", range(size)) for variable, size in sizes.items()}
    for scope, table in finite:
        problem.AddFunction([numbers[variable] for variable in scope], np.minimum(table, forbidden).ravel().tolist())
    solution = problem.Solve(timeLimit=seconds)
    # Solve leaves `problem.Limit` unset even when its time runs out.
    return dict(zip(sizes, solution[0], strict=True)) if solution else {}, not problem.Option.limited
