"""Variable elimination over numpy tables: every marginal from two passes, or the best assignment from one.

Each table's axes follow the elimination order. Tables then multiply by broadcasting alone, and the variable to
eliminate is always the first axis.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kb.budget import Budget
from kb.inference.evidence import Impossible
from kb.inference.part import Underflow

FactorTable = NDArray[Any]
FactorScope = tuple[int, ...]
Factor = tuple[FactorScope, FactorTable]

_TRACE = 1e-60


class _Bucket(NamedTuple):
    """The product of all that mentions a variable, and what is sent on. The scope holds positions in the order."""

    scope: FactorScope
    table: FactorTable
    message: FactorTable


def _buckets(
    factors: Iterable[Factor],
    order: Sequence[int],
    sizes: Mapping[int, int],
    combine: Callable[[FactorTable, FactorTable], FactorTable],
    eliminate: Callable[[FactorTable], FactorTable],
    budget: Budget,
) -> Iterator[_Bucket]:
    position = {variable: at for at, variable in enumerate(order)}
    widths = [sizes[variable] for variable in order]
    waiting: list[list[Factor]] = [[] for _ in order]
    for variables, table in factors:
        places = [position[variable] for variable in variables]
        ranked = sorted(places)
        if ranked != places:
            table = table.transpose([places.index(place) for place in ranked])
        waiting[ranked[0]].append((tuple(ranked), table))
    for at, members in enumerate(waiting):
        if len(members) == 1:
            scope, product = members[0]
        else:
            scope = tuple(sorted({place for places, _ in members for place in places}))
            members.sort(key=lambda member: member[1].size)
            spread = [
                table if len(some) == len(scope) else table.reshape([widths[p] if p in some else 1 for p in scope])
                for some, table in members
            ]
            product = spread[0]
            for table in spread[1:]:
                product = combine(product, table)
        members.clear()
        message = eliminate(product)
        if len(scope) > 1:
            waiting[scope[1]].append((scope[1:], message))
        if product.size > 4096 or not at & 255:
            budget.check()
        yield _Bucket(scope, product, message)


def _multiply(left: FactorTable, right: FactorTable) -> FactorTable:
    return np.multiply(left, right, order="C")


def _sum_out(table: FactorTable) -> FactorTable:
    """The sum over the first axis, scaled up whenever it drifts towards the floats' limit."""
    message: FactorTable = np.add.reduce(table, 0)
    if table.ndim == 1:
        if not message:
            raise Impossible
    elif not 1e-20 < message.item(0) < 1e20:
        largest = message.max()
        if not largest:
            raise Impossible
        if not 1e-20 < largest < 1e20:
            message /= largest
    return message


def _sum_out_signed(table: FactorTable) -> FactorTable:
    """Terms that each matter further down can cancel to 0. A trace is left for the second pass to divide by."""
    message: FactorTable = np.add.reduce(table, 0)
    return message if table.ndim == 1 else message + (message == 0) * _TRACE


def marginals(
    factors: Iterable[Factor],
    order: Sequence[int],
    sizes: Mapping[int, int],
    wanted: Collection[int],
    budget: Budget,
    *,
    signed: bool = False,
) -> tuple[dict[int, list[Any]], float]:
    """For each wanted variable, the product of the factors summed over all the others.

    Each result is right up to a scale of its own. With `signed` the factors may be negative, and nothing is
    rescaled; the second result is then the smallest total of any connected piece.
    """
    kept: dict[int, _Bucket] = {}
    needed = {at for at, variable in enumerate(order) if variable in wanted}
    eliminate = _sum_out_signed if signed else _sum_out
    found = {}
    totals = [1.0]
    try:
        with np.errstate(under="ignore" if signed else "raise", over="raise"):
            for at, bucket in enumerate(_buckets(factors, order, sizes, _multiply, eliminate, budget)):
                if at in needed:
                    kept[at] = bucket
                    needed.update(bucket.scope[1:2])
                if signed and len(bucket.scope) == 1:
                    totals.append(float(bucket.message))
            beliefs: dict[int, tuple[FactorScope, FactorTable]] = {}
            while kept:
                at, (scope, table, message) = kept.popitem()
                if len(scope) > 1:
                    above, belief = beliefs[scope[1]]
                    table = _multiply(table, _onto(belief, above, scope) / (message + (message == 0)))
                found[order[at]] = shares = np.add.reduce(table.reshape(len(table), -1), 1).tolist()
                beliefs[at] = scope, table if signed or 1e-20 < sum(shares) < 1e20 else table / sum(shares)
                if table.size > 4096 or not at & 255:
                    budget.check()
    except FloatingPointError:
        raise Underflow from None
    return found, min(totals)


def _onto(table: FactorTable, scope: FactorScope, kept: FactorScope) -> FactorTable:
    """The table summed over every variable that is not kept."""
    axes = [axis for axis, place in enumerate(scope) if place not in kept]
    if table.size <= 2048:
        return np.add.reduce(table, tuple(axes)) if axes else table
    # numpy is quick over an outer axis and slow over a short inner one, so the inner ones wait until little is left.
    for done, axis in enumerate(axes):
        shape = table.shape
        axis -= done
        blocks = table.reshape(math.prod(shape[:axis]), shape[axis], -1)
        table = sum((blocks[:, value] for value in range(1, shape[axis])), blocks[:, 0])
        table = table.reshape(shape[:axis] + shape[axis + 1 :])
    return table


def cheapest(
    factors: Iterable[Factor], order: Sequence[int], sizes: Mapping[int, int], budget: Budget
) -> dict[int, int]:
    """An assignment that minimises the sum of the factors, which are costs here."""
    choices = [
        (scope[1:], table.argmin(0))
        for scope, table, _ in _buckets(factors, order, sizes, np.add, np.minimum.reduce, budget)
    ]
    values = [0] * len(order)
    for at in reversed(range(len(order))):
        later, choice = choices[at]
        values[at] = int(choice[tuple([values[place] for place in later])])
    return dict(zip(order, values, strict=True))


def reduced(
    factors: Iterable[Factor],
    order: Sequence[int],
    kept: Sequence[int],
    sizes: Mapping[int, int],
    eliminate: Callable[[FactorTable], FactorTable],
    budget: Budget,
) -> FactorTable:
    """The sum of some costs as a table over the `kept` variables, once those in `order` are eliminated.

    The factors must hang together through the eliminated variables, and mention each kept one.
    """
    *_, last = islice(_buckets(factors, [*order, *kept], sizes, np.add, eliminate, budget), max(len(order), 1))
    return last.message if order else last.table
