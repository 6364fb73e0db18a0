"""A probability that was found by sampling, and the refusal to give one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from kb.errors import OverBudget, option
from kb.inference.part import Number


class Estimate(NamedTuple):
    """`interval` holds the true probability 19 times in 20. It is None where the probability turned out exact."""

    probability: Number
    interval: tuple[float, float] | None = None

    @staticmethod
    def of_log_odds(log_odds: float, margin: float) -> Estimate:
        """An interval that is symmetric in the log odds, and so stays between 0 and 1.

        >>> Estimate.of_log_odds(0, math.log(3)).interval
        (0.25, 0.75)
        """
        low, middle, high = (
            float(f"{math.exp(min(one, 0)) / (1 + math.exp(-abs(one))):.15g}")
            for one in (log_odds - margin, log_odds, log_odds + margin)
        )
        return Estimate(middle, (low, high))


class NotMixed(OverBudget):
    """The samples do not support an interval."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"no estimate that can be trusted: {cause}. A larger {option('effort')} samples more.")


@contextmanager
def suggesting_estimate() -> Iterator[None]:
    """Add to the refusal of an exact answer that there is another kind."""
    try:
        yield
    except OverBudget as error:
        raise OverBudget(f"{error} {option('estimate', True)} samples instead, and gives a 95% interval.") from None
