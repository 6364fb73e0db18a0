"""How two quantities move together."""

from __future__ import annotations

import math

import numpy as np

from kb.clm.facts.joins import Floats
from kb.clm.learning.signals.recordings import History


def correlation(cause: History, effect: History) -> float:
    """From whether their steps go the same way, which neither an outlier nor a slow drift sways. 0 if by chance."""
    _, mine, theirs = np.intersect1d(cause.read, effect.read, assume_unique=True, return_indices=True)
    one, other = (np.nan_to_num(np.sign(np.diff(numbers))) for numbers in (cause.numbers[mine], effect.numbers[theirs]))
    if not direction(one * other):
        return 0.0
    return math.sin(math.pi / 2 * (one @ other) / math.sqrt((one @ one) * (other @ other)))


def direction(signs: Floats) -> int:
    """The sign that outnumbers the other by three standard deviations, or else 0."""
    return int(np.sign(signs.sum())) if signs.sum() ** 2 > 9 * abs(signs).sum() else 0
