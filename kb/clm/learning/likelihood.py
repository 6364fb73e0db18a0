"""The likelihood of a noisy-or, and its maximum.

Write each coin's probability as 1 - exp(-rate). Rates then add up: an event for which formula j tosses `coins[j]`
coins is true with probability 1 - exp(-coins @ rates). All false events together contribute -misses @ rates to the
log-likelihood, where `misses` counts each formula's coins for them. The sum is concave in the rates, so Newton's
method, kept to rates of 0 or more, finds the one maximum.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kb.budget import Budget
from kb.clm.counting.joins import Floats

# A formula that never failed is taken to have failed half a time, so that no log makes it certain.
FEWEST_MISSES = 0.5
# The log of a Bayes factor that Kass and Raftery call very strong evidence.
VERY_STRONG = 5.0

_LEAST_RATE = 1e-100
_MOST_RATE = 200.0
_MOST_STEPS = 200
_MOST_PIVOTS = 12


def log_chance(rate: Floats) -> Floats:
    """The log of the probability that some coin comes up, given the sum of their rates."""
    return np.log(-np.expm1(-np.maximum(rate, _LEAST_RATE)))


def slope(rate: Floats) -> Floats:
    """The derivative of `log_chance`."""
    return 1 / np.expm1(np.clip(rate, _LEAST_RATE, _MOST_RATE))


@dataclass(frozen=True, slots=True)
class Trials:
    """`coins` has a row for each true event and a column for each formula.

    A row counts `weight` times, and has the rate `rest` from formulas that are not being fitted.
    """

    coins: Floats
    misses: Floats
    weight: Floats | float = 1.0
    rest: Floats | float = 0.0

    def rate(self, rates: Floats) -> Floats:
        return self.coins @ rates + self.rest

    def log_likelihood(self, rates: Floats) -> float:
        return float(np.sum(self.weight * log_chance(self.rate(rates))) - self.misses @ rates)

    def information(self, rates: Floats) -> Floats:
        """The negated second derivatives of the log-likelihood."""
        slopes = slope(self.rate(rates))
        scaled = self.coins * np.sqrt(self.weight * slopes * (1 + slopes))[:, None]
        return scaled.T @ scaled


def likeliest_rates(trials: Trials, budget: Budget, guess: Floats | None = None, tolerance: float = 1e-8) -> Floats:
    """The rates that maximise the likelihood, to within `tolerance` of its log.

    >>> rates = likeliest_rates(Trials(np.ones((30, 1)), misses=np.array([70.0])), Budget.start())
    >>> (1 - np.exp(-rates)).round(4)
    array([0.3])
    """
    hits = (trials.weight * np.ones(len(trials.coins))) @ trials.coins
    tossed = np.maximum(hits + trials.misses, _LEAST_RATE)
    rates = np.where(hits > 0, hits / tossed / len(hits) if guess is None else guess, 0.0)
    if np.any((trials.rate(rates) <= 0) & trials.coins.any(axis=1)):
        rates = np.maximum(rates, 1e-3 * hits / tossed)
    best = -np.inf
    for _ in range(_MOST_STEPS):
        budget.check()
        # Newton's method only doubles a rate that is far too low. Expectation-maximisation gets its scale at once.
        for _ in range(2):
            rates = rates * ((trials.weight * (1 + slope(trials.rate(rates)))) @ trials.coins) / tossed
        before = trials.log_likelihood(rates)
        gradient = (trials.weight * slope(trials.rate(rates))) @ trials.coins - trials.misses
        step = _newton(trials.information(rates), gradient, rates) - rates
        after = before
        for size in (1.0, 0.9, 0.5, 0.1, 0.01):
            if (value := trials.log_likelihood(rates + size * step)) >= before:
                rates, after = rates + size * step, value
                break
        if after - best < tolerance:
            break
        best = after
    return rates


def normalised(information: Floats) -> tuple[Floats, Floats]:
    """The matrix scaled to a unit diagonal and made invertible, and the scale: rates span ten orders of magnitude."""
    scale = np.sqrt(np.maximum(np.diag(information), _LEAST_RATE))
    return information / scale / scale[:, None] + 1e-9 * np.eye(len(scale)), scale


def _newton(information: Floats, gradient: Floats, rates: Floats) -> Floats:
    """The top of the quadratic model among rates of 0 or more, by exchanging those that are held at 0."""
    matrix, scale = normalised(information)
    target = matrix @ (rates * scale) + gradient / scale
    free = (rates > 0) | (gradient > 0)
    for pivot in range(_MOST_PIVOTS + len(rates)):
        top = np.zeros(len(rates))
        top[free] = np.linalg.solve(matrix[np.ix_(free, free)], target[free])
        # Exchanges can go round in circles, so in the end rates only leave.
        wrong = np.where(free, top < 0, (target - matrix @ top > 1e-9) & (pivot < _MOST_PIVOTS))
        if not wrong.any():
            break
        free ^= wrong
    return np.maximum(top, 0) / scale
