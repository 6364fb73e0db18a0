"""The noisy-or: an event is true if some formula for it fires, and none against it.

A coin of probability p has the *rate* -log(1 - p). The rates of active formulas add up, and some coin among them
comes up with probability 1 - exp(-rate). Everything that weighs an event against its causes goes through here.

A history is maximised over events but summed over coins, so an event's table entry cannot be split by adding coins as
variables. An event with many unknown causes is instead a chain of tallies, each saying which rates have added up so
far. Tables hold costs, which are negative logarithms.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kb.clm.facts.joins import Floats
from kb.inference.part import TooLarge
from kb.inference.solvers.elimination import Factor

# The literals that make a ground formula active in one world, each 2 * variable + value, or None if nothing can.
Needs = tuple[int, ...] | None

_ONE_TABLE = 6
_PER_STEP = 3
_MOST_CELLS = 1 << 21
# A true event is as good as certain long before its rate stops rising, and equal tallies merge.
_AS_GOOD_AS_CERTAIN = 40.0


def rate_of(coins: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return -np.log1p(-coins)


def chance_of_any(coin: float, count: int) -> float:
    """The probability that one of so many like coins comes up."""
    return coin if count == 1 else -math.expm1(count * math.log1p(-coin))


def log_chance(rate: Floats) -> Floats:
    """The logarithm of the probability that some coin comes up, given the sum of their rates."""
    with np.errstate(divide="ignore"):
        return np.log(-np.expm1(-rate))


def probability(pro: Floats, contra: Floats) -> Floats:
    """The probability of an event, given the rates of the active formulas for it and against it.

    >>> probability(rate_of(np.array([0.5, 0.5])).sum(), rate_of(np.array(0.2))).round(9).item()
    0.6
    """
    return np.exp(log_chance(pro) - contra)


class Toss(NamedTuple):
    """Ground formulas within an entry: their rate, whether they are for the event, and their needs in each world."""

    rate: float
    produces: bool
    needs: tuple[Needs, ...]

    @property
    def variables(self) -> set[int]:
        return {literal >> 1 for needs in self.needs for literal in needs or ()}


@lru_cache(maxsize=8192)
def entry(own: tuple[bool | tuple[int], ...], tosses: tuple[Toss, ...], variables: int) -> list[Factor]:
    """An event's joint entry over its worlds. `own` is the event in each: its value, or its variable in a tuple.

    Variables are numbered from 0, and numbers past the given ones are tallies. False is index 0.
    """
    if own == (False,) and len(tosses) > 1 and all(toss.produces for toss in tosses):
        return [factor for toss in tosses for factor in entry(own, (toss,), variables)]
    factors: list[Factor] = []
    tallies: dict[tuple[bool, int], Floats] = {}
    steps, count = _steps(tosses), 1
    for number, step in enumerate(steps, 1):
        own_variables = [one[0] for one in own if isinstance(one, tuple) and number == len(steps)]
        scope = sorted({*own_variables, *(variable for toss in step for variable in toss.variables)})
        if count << len(scope) > _MOST_CELLS >> 4:
            raise TooLarge
        shape, before = (count, *[2] * len(scope)), [variables + number - 2] * (number > 1)
        values = dict(zip(scope, np.indices(shape)[1:], strict=True))
        rates = {group: np.zeros(shape) + tally.reshape(count, *[1] * len(scope)) for group, tally in tallies.items()}
        for toss in step:
            active = np.zeros(shape, np.int64)
            for world, needs in enumerate(toss.needs):
                if needs is not None:
                    active += np.all([values[literal >> 1] == literal & 1 for literal in needs], axis=0) << world
            for worlds in set(active.ravel().tolist()) - {0}:
                rates[toss.produces, worlds] = rates.get((toss.produces, worlds), 0.0) + np.where(
                    active == worlds, toss.rate, 0.0
                )
        if number == len(steps):
            true = sum(
                ((values[one[0]] if isinstance(one, tuple) else one) << world for world, one in enumerate(own)),
                np.zeros(shape, np.int64),
            )
            table = _costs(rates, np.asarray(true))
        else:
            if own == (True,) and (True, 1) in rates:
                rates[True, 1] = np.minimum(rates[True, 1], _AS_GOOD_AS_CERTAIN)
            states = np.array([np.zeros(shape), *rates.values()]).reshape(1 + len(rates), -1)
            mantissa, exponent = np.frexp(states)
            _, examples, reached = np.unique(
                np.ldexp(mantissa.round(13), exponent), axis=1, return_index=True, return_inverse=True
            )
            if reached.size * (count := len(examples)) > _MOST_CELLS:
                raise TooLarge
            tallies = dict(zip(rates, states[1:, examples], strict=True))
            table = np.where(reached.reshape(*shape, 1) == np.arange(count), 0.0, math.inf)
            scope.append(variables + number - 1)
        factors.append(((*before, *scope), table if before else table[0]))
    return factors


def _steps(tosses: tuple[Toss, ...]) -> list[list[Toss]]:
    if len({variable for toss in tosses for variable in toss.variables}) <= _ONE_TABLE:
        return [list(tosses)]
    steps: list[list[Toss]] = [[]]
    scope: set[int] = set()
    for toss in sorted(tosses, key=lambda one: (bool(one.variables), one.produces, one.rate)):
        if scope and len(scope | toss.variables) > _PER_STEP:
            steps.append([])
            scope = set()
        steps[-1].append(toss)
        scope |= toss.variables
    return steps


def _costs(rates: dict[tuple[bool, int], Floats], true: np.typing.NDArray[np.int64]) -> Floats:
    """The cost of being true in just these worlds, given the rates by direction and by active worlds."""
    # An outcome is the worlds in which the event is caused, and those in which it is inhibited.
    outcomes = {(0, 0): np.zeros(true.shape)}
    for (produces, worlds), rate in rates.items():
        grown: dict[tuple[int, int], Floats] = {}
        for (caused, inhibited), weight in outcomes.items():
            hit = (caused | worlds, inhibited) if produces else (caused, inhibited | worlds)
            for outcome, added in (((caused, inhibited), -rate), (hit, log_chance(rate))):
                grown[outcome] = np.logaddexp(grown.get(outcome, -math.inf), weight + added)
        outcomes = grown
    fitting = [
        np.where(true == caused & ~inhibited, weight, -math.inf) for (caused, inhibited), weight in outcomes.items()
    ]
    return np.asarray(-np.logaddexp.reduce(fitting))
