"""Which numbers are usual for a variable."""

from __future__ import annotations

import math

import numpy as np

from kb.clm.facts.joins import Floats
from kb.clm.model import Band

# A band reaches so many standard deviations from the median.
_DEVIATIONS = 3
# The share of a normal distribution that lies more than one standard deviation below its median.
_ONE_DEVIATION = 0.1587
# A counter has risen so often, and so many times more for each time that it was reset.
_RISES, _RISES_A_RESET = 3, 20


def band_of(numbers: Floats) -> Band:
    """Three standard deviations either side of the median.

    Each side has its own deviation, read off a quantile. So a long tail widens only its own side, and an incident
    that slipped into the recordings widens neither.

    >>> print(band_of(np.array([9.0, 10, 10, 10, 11] * 20 + [500])))
    7..13
    """
    below, median, above = np.quantile(numbers, [_ONE_DEVIATION, 0.5, 1 - _ONE_DEVIATION]).tolist()
    low, high = median - _DEVIATIONS * (median - below), median + _DEVIATIONS * (above - median)
    if low == high:
        return Band(low, high)
    digits = 2 - math.floor(math.log10(high - low))
    return Band(min(round(low, digits), below) + 0.0, max(round(high, digits), above) + 0.0)


def is_counter(steps: Floats) -> bool:
    """Whether a variable that moves by these steps only ever adds up, apart from being reset."""
    rises, falls = int((steps > 0).sum()), int((steps < 0).sum())
    return rises >= _RISES + _RISES_A_RESET * falls
