"""The cheapest assignment of a network of cost tables: by elimination if it is narrow, otherwise by toulbar2."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from kb.budget import Budget
from kb.inference import limits
from kb.inference.part import TooLarge
from kb.inference.solvers.elimination import Factor, cheapest
from kb.inference.solvers.native import in_process
from kb.inference.solvers.triangulation import plan

# Below so many cells, a backtrack gets no cheaper.
_SMALL_NETWORK = 5000
_DIGITS = 8
# toulbar2 has no build for Windows, where elimination may use all the memory instead.
_CAN_SEARCH = find_spec("pytoulbar2") is not None


class Assignment(NamedTuple):
    """The cost is infinite if no assignment is possible."""

    cost: float
    values: dict[int, int]
    proven: bool


def likeliest(factors: Sequence[Factor], budget: Budget) -> Assignment:
    """The assignment with the least sum of costs, or the best that toulbar2 finds within its count of backtracks.

    Raises TooLarge if the network is too wide to eliminate, and the search is too large to try or finds nothing.
    """
    sizes = {variable: size for scope, table in factors for variable, size in zip(scope, table.shape, strict=True)}
    quick = (limits.ELIMINATION + 1000 * len(sizes)) * budget.effort
    most = min(budget.memory / 24, quick if _CAN_SEARCH else math.inf)
    if found := plan((scope for scope, _ in factors), sizes, most, budget):
        values, proven = cheapest(factors, found.order, sizes, budget), True
    elif _CAN_SEARCH and (cells := sum(table.size for _, table in factors)) <= limits.SEARCHED_CELLS * budget.effort:
        # A backtrack costs more in a larger network.
        backtracks = math.ceil(min(limits.SEARCH * budget.effort / max(cells, _SMALL_NETWORK), 2**62))
        values, proven = in_process(partial(_search, factors, sizes, backtracks), len(sizes) * 10, budget)
    else:
        raise TooLarge
    if not values and not proven:
        raise TooLarge
    cost = math.fsum(table.item(*[values[v] for v in scope]) for scope, table in factors) if values else math.inf
    return Assignment(cost, values, proven)


def _search(factors: Sequence[Factor], sizes: dict[int, int], backtracks: int) -> tuple[dict[int, int], bool]:
    import pytoulbar2

    finite = [(scope, table - table.min()) for scope, table in factors if table.min() < math.inf]
    if len(finite) < len(factors):
        return {}, True
    forbidden = 1 + sum(table[np.isfinite(table)].max() for _, table in finite)
    # Virtual arc consistency stays off: it runs before the first backtrack, so no count would bound it.
    problem = pytoulbar2.CFN(forbidden, resolution=_DIGITS)
    problem.Option.backtrackLimit = backtracks
    numbers = {variable: problem.AddVariable(f"v{variable}", range(size)) for variable, size in sizes.items()}
    for scope, table in finite:
        problem.AddFunction([numbers[variable] for variable in scope], np.minimum(table, forbidden).ravel().tolist())
    solution = problem.Solve()
    # Solve leaves `problem.Limit` unset even when it stops at its limit.
    return dict(zip(sizes, solution[0], strict=True)) if solution else {}, not problem.Option.limited
