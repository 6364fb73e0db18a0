"""An event's noisy-or table entry as costs (negative logarithms), for the search for the likeliest history.

A history is maximised over events but summed over coins, so an entry cannot be split by adding coins as variables.
An event with many unknown causes is instead a chain of tallies, each saying how much has been active so far.
"""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from kb.inference.part import TooLarge
from kb.inference.solvers.elimination import Factor

# The (variable, value) pairs that make a ground formula active in one world, or None if nothing can.
Needs = tuple[tuple[int, bool], ...] | None
# For each direction and set of worlds, the logarithm of the chance that no formula so far has fired in just those.
_Tally = tuple[tuple[tuple[bool, int], float], ...]

_ONE_TABLE = 6
_PER_STEP = 3
_MOST_CELLS = 1 << 21


class Chance(NamedTuple):
    """A ground formula within an entry: its coin, whether it is for the event, and its needs in each world."""

    coin: float
    produces: bool
    needs: tuple[Needs, ...]

    @property
    def variables(self) -> set[int]:
        return {variable for needs in self.needs for variable, _ in needs or ()}


class Entry(NamedTuple):
    """Factors over variables numbered from 0. Numbers past the given ones are tallies. False is index 0."""

    factors: list[Factor]
    tallies: int


@lru_cache(maxsize=4096)
def entry(own: tuple[bool | tuple[int], ...], chances: tuple[Chance, ...], variables: int) -> Entry:
    """`own` is the event in each world: its value, or its variable in a tuple."""
    if own == (False,) and all(chance.produces for chance in chances):
        return Entry([_failing(chance) for chance in chances], 0)
    tallies = [_counted((), [chance for chance in chances if not chance.variables], {}, own)]
    steps = _steps([chance for chance in chances if chance.variables])
    factors: list[Factor] = []
    for number, step in enumerate(steps):
        is_last = number == len(steps) - 1
        own_variables = [one[0] for one in own if isinstance(one, tuple)] if is_last else []
        scope = sorted({*own_variables, *(variable for chance in step for variable in chance.variables)})
        if len(tallies) << len(scope) > _MOST_CELLS >> 4:
            raise TooLarge
        settings = [dict(zip(scope, values, strict=True)) for values in product((False, True), repeat=len(scope))]
        after = [(_counted(tally, step, values, own), values) for tally in tallies for values in settings]
        shape = [len(tallies), *[2] * len(scope)]
        if is_last:
            costs = [
                _cost(tally, tuple(values[o[0]] if isinstance(o, tuple) else o for o in own)) for tally, values in after
            ]
            table = np.reshape(costs, shape)
        else:
            numbers: dict[_Tally, int] = {}
            reached = [numbers.setdefault(tally, len(numbers)) for tally, _ in after]
            if len(reached) * len(numbers) > _MOST_CELLS:
                raise TooLarge
            table = np.where(np.equal.outer(reached, range(len(numbers))), 0.0, math.inf).reshape(*shape, -1)
            tallies = list(numbers)
            scope.append(variables + number)
        factors.append(((variables + number - 1, *scope), table) if number else (tuple(scope), table[0]))
    return Entry(factors, len(steps) - 1)


def _failing(chance: Chance) -> Factor:
    """What it costs that an active formula did not fire."""
    scope = sorted(chance.variables)
    table = np.zeros((2,) * len(scope))
    needs = chance.needs[0]
    if needs is not None and len(set(needs)) == len(scope):
        table[tuple(int(value) for _, value in sorted(set(needs)))] = -_log_miss(chance.coin)
    return tuple(scope), table


def _steps(chances: list[Chance]) -> list[list[Chance]]:
    if len({variable for chance in chances for variable in chance.variables}) <= _ONE_TABLE:
        return [chances]
    steps: list[list[Chance]] = [[]]
    scope: set[int] = set()
    for chance in sorted(chances, key=lambda one: (one.produces, one.coin)):
        if steps[-1] and len(scope | chance.variables) > _PER_STEP:
            steps.append([])
            scope = set()
        steps[-1].append(chance)
        scope |= chance.variables
    return steps


def _log_miss(coin: float) -> float:
    return math.log1p(-coin) if coin < 1 else -math.inf


def _counted(tally: _Tally, chances: list[Chance], values: dict[int, bool], own: tuple[object, ...]) -> _Tally:
    totals = dict(tally)
    for coin, produces, needs in chances:
        active = [some is not None and all(values[variable] == value for variable, value in some) for some in needs]
        if worlds := sum(1 << world for world, is_active in enumerate(active) if is_active):
            totals[produces, worlds] = totals.get((produces, worlds), 0.0) + _log_miss(coin)
    # A true event is as good as certain long before the sum stops falling, and equal tallies merge.
    if own == (True,) and totals.get((True, 1), 0) < -40:
        totals[True, 1] = -40.0
    return tuple(sorted((key, float(f"{total:.13g}")) for key, total in totals.items()))


def _cost(tally: _Tally, values: tuple[bool, ...]) -> float:
    """The cost of the event's values in its worlds. Outcomes are (worlds where it is caused, where it is inhibited)."""
    outcomes = {(0, 0): 0.0}
    for (produces, worlds), miss in tally:
        fired = math.log(-math.expm1(miss)) if miss else -math.inf
        grown: dict[tuple[int, int], float] = {}
        for (caused, inhibited), weight in outcomes.items():
            hit = (caused | worlds, inhibited) if produces else (caused, inhibited | worlds)
            for outcome, added in (((caused, inhibited), miss), (hit, fired)):
                grown[outcome] = float(np.logaddexp(grown.get(outcome, -math.inf), weight + added))
        outcomes = grown
    wanted = sum(1 << world for world, value in enumerate(values) if value)
    fitting = [weight for (caused, inhibited), weight in outcomes.items() if caused & ~inhibited == wanted]
    return -float(np.logaddexp.reduce(fitting)) if fitting else math.inf
