"""The formulas by which trouble is assumed to pass from a cause to its effect.

Normal operation says little about how trouble spreads, since it has hardly any. So each pair of the graph gets formulas
that make a departure of the cause a possible reason for one of the effect, whether or not the recordings show one.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from kb.clm.learning.signals.correlation import correlation, direction
from kb.clm.learning.signals.recordings import History
from kb.clm.learning.signals.waiting import estimate
from kb.clm.model import CausalFormula, Condition, Variable
from kb.logic.order import reachable

ANY, _OTHER = Variable("V"), Variable("W")
# In each tick a quantity follows its cause out of its band with at least this probability, and is held there with that.
_FOLLOWS, _HELD = 0.25, 0.9
# Any other change shows in its effects within so many ticks.
_WINDOW = 60
_OUTSIDE = ("low", "high")


def starts(history: History, value: str | Variable, lag: int = 0) -> Condition:
    return Condition(f"starts {history.name}", (value,), lag=lag)


def any_change(cause: History, effect: History, probability: float) -> CausalFormula:
    """Any change of the cause may bring about any change of the effect."""
    return CausalFormula(probability, (starts(cause, ANY),), starts(effect, _OTHER), _WINDOW + 1)


def assumed(variables: Mapping[str, History], causes: Mapping[str, Sequence[str]]) -> Iterator[CausalFormula]:
    """The formulas for every pair of a graph, which gives each variable's causes."""
    pairs = [(variables[cause], variables[effect]) for effect, own in causes.items() for cause in own]
    together = {(cause, effect): correlation(cause, effect) for cause, effect in pairs if cause.band and effect.band}
    # Where the recordings do not say which way two quantities go, they go as nearly all the other pairs do.
    usual = direction(np.sign(list(together.values()))) * _FOLLOWS
    for cause, effect in pairs:
        if not cause.band:
            # The more often the cause has changed in normal runs, the less one more change of it explains.
            yield any_change(cause, effect, estimate(0, cause.changes))
        elif not effect.band:
            yield from (
                CausalFormula(_FOLLOWS, (Condition(cause.name, (one,)),), starts(effect, _OTHER)) for one in _OUTSIDE
            )
        else:
            is_on_cycle = effect.name in reachable([cause.name], causes)
            yield from _between_quantities(cause, effect, together[cause, effect] or usual, is_on_cycle)


def _between_quantities(cause: History, effect: History, together: float, is_on_cycle: bool) -> Iterator[CausalFormula]:
    """A cause outside its band takes its effect outside, and keeps it from coming back."""
    stays = replace(starts(effect, "ok"), positive=False)
    for level, other in product(_OUTSIDE, _OUTSIDE):
        if not together or (level == other) == (together > 0):
            outside = Condition(cause.name, (level,))
            yield CausalFormula(min(max(_FOLLOWS, abs(together)), _HELD), (outside,), starts(effect, other))
            # A cycle through an inhibitor must take time.
            holding = replace(outside, lag=int(is_on_cycle)), Condition(effect.name, (other,), lag=1)
            yield CausalFormula(_HELD, holding, stays)
