"""How well the facts pin down each fitted number: its 95% interval, or that they cannot tell it from others."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from kb.clm.facts.joins import Floats, Mask

_Z = 1.959964
# With no event at all, the upper end of a 95% interval expects so many.
_NONE_SEEN = 3.689
# A number whose variance the others inflate by this much can be traded for them at no cost in likelihood.
_TRADED = 1e5
_WIDEST = 0.9


class Intervals(NamedTuple):
    low: Floats
    high: Floats
    is_identified: Mask


def intervals(coins: Floats, gradient: Floats, information: Floats) -> Intervals:
    """Wald's intervals on the scale of log-odds, from the derivatives of the log-likelihood at its maximum.

    A probability that the gradient presses against 0 or 1 has no curvature to go by, and gets the interval of a count
    of none.

    >>> found = intervals(np.array([0.3]), np.zeros(1), np.array([[100 / 0.21]]))
    >>> found.low.round(2), found.high.round(2)
    (array([0.22]), array([0.4]))
    """
    scale = np.sqrt(np.maximum(np.abs(np.diag(information)), 1e-300))
    room = np.where(gradient < 0, coins, 1 - coins)
    is_pressed = (np.abs(gradient) > 0.05 * scale) & (np.abs(gradient) * room < 1)
    free = (~is_pressed).nonzero()[0]
    strengths, directions = np.linalg.eigh((information / scale / scale[:, None])[np.ix_(free, free)])
    inflation = np.ones(len(coins))
    inflation[free] = directions**2 @ (1 / np.maximum(np.abs(strengths), 1e-12))
    error, inner = np.sqrt(inflation) / scale, coins.clip(1e-100, 1 - 1e-16)
    log_odds, spread = np.log(inner / (1 - inner)), _Z * np.minimum(error / inner, 1e3) / (1 - inner)
    low, high = (np.exp(-np.logaddexp(0, -log_odds - sign * spread)) for sign in (-1, 1))
    # Near an end the log-odds run away, and a plain interval is the better guide.
    is_near = error > np.minimum(coins, 1 - coins)
    reach = np.where(is_pressed, _NONE_SEEN / np.maximum(np.abs(gradient), scale), (_Z + 1) * error)
    low, high = (
        np.where(is_pressed | is_near, (coins + sign * reach).clip(0, 1), end) for sign, end in ((-1, low), (1, high))
    )
    return Intervals(low, high, (inflation < _TRADED) & (high - low < _WIDEST))
