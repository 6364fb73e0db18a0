"""Open-PSA's built-in laws, which give the probability that a component is down at a time, and its deviates' means.

A law raises ValueError for arguments outside its range.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple


def _require(holds: bool, cause: str) -> None:
    if not holds:
        raise ValueError(cause)


def exponential(rate: float, time: float) -> float:
    _require(min(rate, time) >= 0, "a rate or a time cannot be negative")
    return -math.expm1(-rate * time)


def glm(on_demand: float, rate: float, repair: float, time: float) -> float:
    """A repairable component, which may also fail when it is first called on."""
    _require(min(on_demand, rate, repair) >= 0 and on_demand <= 1, "it takes a probability, two rates and a time")
    settled = exponential(rate + repair, time)
    return on_demand * (1 - settled) + (settled * rate / (rate + repair) if settled else 0)


def weibull(scale: float, shape: float, shift: float, time: float) -> float:
    _require(min(scale, shape) > 0 and min(shift, time) >= 0, "scale and shape are positive, and no time is negative")
    return -math.expm1(-((max(time - shift, 0) / scale) ** shape))


def periodic_test(*arguments: float) -> float:
    """A component whose failures stay hidden until its next test. With 4 or 5 arguments tests take no time."""
    _require(min(arguments) >= 0, "no argument can be negative")
    if len(arguments) == 11:
        return _imperfect_tests(*arguments)
    rate, *repair, period, first, time = arguments
    _require(period > 0, "the time between tests must be positive")
    if repair:
        return _imperfect_tests(rate, rate, repair[0], period, first, 0, 0, 1, 1, 0, time)
    return exponential(rate, time if time <= first else (time - first) % period or period)


class _ComponentState(NamedTuple):
    """The probability of each state of a tested component."""

    working: float
    failed: float
    in_repair: float


_PURE = (_ComponentState(1, 0, 0), _ComponentState(0, 1, 0), _ComponentState(0, 0, 1))


def _imperfect_tests(*arguments: float) -> float:
    rate, test_rate, repair, period, first, harm, duration, available, detection, botch, time = arguments
    _require(max(harm, detection, botch) <= 1, "its 6th, 9th and 10th arguments are probabilities")
    _require(period > 0 and duration <= period, "a test cannot last longer than the time between tests")

    def after_repair(share: float, span: float) -> _ComponentState:
        gap = abs(repair - rate)
        still_up = repair * math.exp(-min(rate, repair) * span) * (exponential(gap, span) / gap if gap else span)
        working = (1 - botch) * still_up
        failed = max(exponential(repair, span) - working, 0)
        return _ComponentState(share * working, share * failed, share * math.exp(-repair * span))

    def wait(now: _ComponentState, span: float) -> _ComponentState:
        lost, back = now.working * exponential(rate, span), after_repair(now.in_repair, span)
        return _ComponentState(now.working - lost + back.working, now.failed + lost + back.failed, back.in_repair)

    def test(now: _ComponentState, span: float) -> _ComponentState:
        lost = now.working * (harm + (1 - harm) * exponential(test_rate, span))
        broken, back = now.failed + lost, after_repair(now.in_repair, span)
        hidden, found = broken * (1 - detection), broken * detection
        return _ComponentState(now.working - lost + back.working, hidden + back.failed, found + back.in_repair)

    if time <= first:
        return exponential(rate, time)
    periods, rest = divmod(time - first, period)
    before = _repeat(lambda now: wait(test(now, duration), period - duration), int(periods), wait(_PURE[0], first))
    last = wait(test(before, min(rest, duration)), max(rest - duration, 0))
    if rest <= duration and not available:
        return 1 - after_repair(before.in_repair, rest).working
    return min(last.failed + last.in_repair, 1)


def _repeat(step: Callable[[_ComponentState], _ComponentState], times: int, now: _ComponentState) -> _ComponentState:
    """A linear step taken many times, by squaring its matrix."""

    def apply(matrix: list[_ComponentState], shares: _ComponentState) -> _ComponentState:
        return _ComponentState(
            *(sum(share * row[to] for share, row in zip(shares, matrix, strict=True)) for to in range(3))
        )

    matrix = [step(state) for state in _PURE]
    while times:
        times, odd = divmod(times, 2)
        now = apply(matrix, now) if odd else now
        matrix = [apply(matrix, row) for row in matrix]
    return now


def lognormal_mean(*arguments: float) -> float:
    """From a mean, an error factor and its confidence level, or from the mean and deviation of the logarithm."""
    return arguments[0] if len(arguments) == 3 else math.exp(arguments[0] + arguments[1] ** 2 / 2)


def histogram_mean(lower: float, bins: list[tuple[float, float]]) -> float:
    """Each bin is its upper bound and its value, which is drawn with a chance in proportion to the bin's width."""
    widths = [upper - below for below, upper in pairwise([lower, *(upper for upper, _ in bins)])]
    _require(min(widths, default=0) > 0, "it needs a bin, and bounds must rise")
    return math.fsum(width * value for width, (_, value) in zip(widths, bins, strict=True)) / math.fsum(widths)
