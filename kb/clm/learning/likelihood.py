"""The likelihood of a noisy-or, and its maximum.

Write each coin's probability as 1 - exp(-rate). Rates then add up: an event for which formula j tosses `coins[j]`
coins is true with probability 1 - exp(-coins @ rates). All false events together contribute -misses @ rates to the
log-likelihood, where `misses` counts each formula's coins for them. The sum is concave in the rates, so L-BFGS-B,
kept to rates of 0 or more, finds the one maximum.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from kb.budget import Budget
from kb.clm.facts.joins import Floats

# A formula that never failed is taken to have failed half a time, so that no log makes it certain.
FEWEST_MISSES = 0.5
# The log of a Bayes factor that Kass and Raftery call very strong evidence.
VERY_STRONG = 5.0

_LEAST_RATE = 1e-100
_MOST_RATE = 200.0
_MOST_STARTS = 10
# A rate of fewer standard errors than this starts at 0: L-BFGS-B stalls on one that is a hair above its bound.
_NEGLIGIBLE = 1e-3
# The climb stops at a gradient of this many times the root of the tolerance. Rates that stand in for each other gain
# far more than the square of their gradients.
_FLAT = 0.001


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
    # Of formulas with the same coins only those with the fewest misses have a rate, by a margin too small to climb.
    columns = [column.tobytes() for column in trials.coins.T]
    fewest = dict(sorted(zip(columns, trials.misses, strict=True), key=lambda pair: -pair[1]))
    useful = trials.misses == [fewest[column] for column in columns]
    if not useful.all():
        trials = replace(trials, coins=trials.coins * useful)
    hits = (trials.weight * np.ones(len(trials.coins))) @ trials.coins
    tossed = np.maximum(hits + trials.misses, _LEAST_RATE)
    rates = np.where(hits > 0, hits / tossed / len(hits) if guess is None else guess, 0.0)
    if np.any((trials.rate(rates) <= 0) & trials.coins.any(axis=1)):
        rates = np.maximum(rates, 1e-3 * hits / tossed)
    # At the maximum no formula gains by a higher rate, which puts a floor under the rate of every event.
    floor = np.log1p(trials.weight * (trials.coins / np.maximum(trials.misses, _LEAST_RATE)).max(axis=1, initial=0))
    lowest, enough = np.maximum(floor / 2, _LEAST_RATE), math.sqrt(tolerance)
    for _ in range(_MOST_STARTS):
        # Expectation-maximisation gets each rate's order of magnitude, on which the scale of the climb depends.
        for _ in range(3):
            rates = rates * ((trials.weight * (1 + slope(trials.rate(rates)))) @ trials.coins) / tossed
        rates = _climb(trials, rates, lowest, _FLAT * enough, budget)
        gradient = (trials.weight * slope(trials.rate(rates))) @ trials.coins - trials.misses
        if np.all(np.where(rates > 0, abs(gradient), gradient) < enough * _scale(trials, rates, lowest)):
            break
    return rates


def _scale(trials: Trials, rates: Floats, lowest: Floats) -> Floats:
    """One over each rate's standard error, were the others known."""
    slopes = slope(np.maximum(trials.rate(rates), lowest))
    return np.sqrt(np.maximum((trials.weight * slopes * (1 + slopes)) @ trials.coins**2, _LEAST_RATE))


def _climb(trials: Trials, start: Floats, lowest: Floats, flat: float, budget: Budget) -> Floats:
    """Run L-BFGS-B until no gradient exceeds `flat`, with each rate measured in its standard errors at the start.

    The likelihood falls without bound as an event's rate nears 0, which defeats a line search. So below `lowest`, where
    the maximum cannot lie, its tangent stands in for it.
    """
    from scipy.optimize import Bounds, minimize

    scale, weight = _scale(trials, start, lowest), trials.weight * np.ones(len(trials.coins))

    def loss(scaled: Floats) -> tuple[float, Floats]:
        budget.check()
        rates = scaled / scale
        rate = trials.rate(rates)
        held = np.maximum(rate, lowest)
        chance = -np.expm1(-held)
        slopes = weight / chance - weight
        value = weight @ np.log(chance) + slopes @ (rate - held) - trials.misses @ rates
        return -float(value), (trials.misses - slopes @ trials.coins) / scale

    found = minimize(
        loss,
        np.where(start * scale < _NEGLIGIBLE, 0.0, start * scale),
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(0, np.inf),
        options={"ftol": 0.0, "gtol": flat, "maxcor": 20},
    )
    return np.asarray(found.x / scale)


def normalised(information: Floats) -> tuple[Floats, Floats]:
    """The matrix scaled to a unit diagonal and made invertible, and the scale: rates span ten orders of magnitude."""
    scale = np.sqrt(np.maximum(np.diag(information), _LEAST_RATE))
    return information / scale / scale[:, None] + 1e-9 * np.eye(len(scale)), scale
