"""Finding which variables depend on which, where no graph says."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from kb.budget import Budget
from kb.clm.learning.signals.correlation import correlation
from kb.clm.learning.signals.dependence import Candidates, Trigger, telling_values
from kb.clm.learning.signals.recordings import History
from kb.clm.learning.signals.waiting import Waiting

# A variable that never changed may be the effect of any other, as long as that takes no more formulas than this.
MOST_OPEN_PAIRS = 3000
# So many variables go on from the rough comparison to the search over every timing.
_SHORTLIST = 4
# The rough comparison tries a value that holds, and a window of these widths after a change.
_WIDTHS = (None, 2, 16)
# One variable leads another if its changes come first in this share of the times that they change together.
_LEADING = 0.6


def likely_causes(variables: Mapping[str, History], budget: Budget) -> dict[str, list[str]]:
    """For each variable, the few others that best foretell its changes, without those that it leads."""
    rough = Candidates(
        [
            Trigger(cause, value, 0, width)
            for cause in variables.values()
            if cause.changes
            for value in telling_values(cause)
            for width in _WIDTHS
            if width or value is not None
        ]
    )
    causes: dict[str, list[str]] = {}
    for name, effect in variables.items():
        budget.check()
        best: dict[str, float] = {}
        for value in telling_values(effect) if effect.changes and not effect.is_identifier else ():
            for trigger, gain in zip(rough.triggers, rough.gains(Waiting.of(effect, value)).tolist(), strict=True):
                if gain > best.get(trigger.cause.name, 0) and trigger.cause is not effect:
                    best[trigger.cause.name] = gain
        ranked = sorted(best, key=lambda cause: -best[cause])
        causes[name] = [cause for cause in ranked if not _leads(effect, variables[cause])][:_SHORTLIST]
    return causes


def companions(variables: Mapping[str, History], budget: Budget) -> list[tuple[History, History]]:
    """Each quantity with the few that move most like it, both ways round, since samples do not show which leads."""
    quantities, pairs = [one for one in variables.values() if one.band and one.changes], []
    for one in quantities:
        budget.check()
        strengths = {other: abs(correlation(one, other)) for other in quantities if other is not one}
        nearest = sorted(filter(strengths.__getitem__, strengths), key=lambda other: -strengths[other])
        pairs += [pair for other in nearest[:_SHORTLIST] for pair in ((one, other), (other, one))]
    return pairs


def _leads(one: History, other: History) -> bool:
    """Whether one variable tends to change just before another, and so is hardly its effect."""
    mine, theirs = one.moment[one.is_change], other.moment[other.is_change]
    if not (len(mine) and len(theirs)):
        return False
    after = theirs.searchsorted(mine)
    around = np.stack([theirs.take(at, mode="clip") - mine for at in (after - 1, after)])
    nearest = around[abs(around).argmin(axis=0), np.arange(len(mine))]
    nearest = nearest[(abs(nearest) <= _WIDTHS[-1]) & (nearest != 0)]
    return bool((nearest > 0).sum() > _LEADING * len(nearest) + 1)
