"""The formulas by which other variables bring about one change.

A candidate is one cause with one timing: *while* it has a value, or within a window *after* it takes one. The candidate
that raises the likelihood most is taken, the ticks at which it is active are set aside, and so on while one is left
that chance would not produce.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kb.clm.facts.joins import Floats, Ints, totals
from kb.clm.learning.signals.recordings import History
from kb.clm.learning.signals.waiting import Ticks, Waiting, estimate

_DELAYS = (0, 1, 2, 4, 8, 16)
_WIDTHS = (1, 2, 4, 8, 16, 32)
_MOST_FORMULAS = 3
_FEWEST_TIMES = 3
# What a formula must add to the log-likelihood, beyond the logarithm of the number of candidates.
_MARGIN = 3.0
# How a close contest is weighed, by `_worth`.
_PREFERENCE, _NEARLY_ALWAYS = 1.5, 0.9


class Trigger(NamedTuple):
    """A cause with its timing. With no `width` it is active `delay` ticks after each tick at which the value holds.

    With one, it is active for so many ticks from `delay` after a change to the value, or to any if that is None.
    """

    cause: History
    value: str | None
    delay: int
    width: int | None

    def active(self) -> Ticks:
        cause = self.cause
        has_it = cause.value == cause.values.index(self.value) if self.value is not None else cause.is_change
        if self.width is None:
            return Ticks.of(cause.first[has_it] + self.delay, cause.last[has_it] + self.delay)
        opens = cause.first[has_it & cause.is_change] + self.delay
        return Ticks.of(opens, opens + self.width - 1)


@dataclass(frozen=True, slots=True)
class Dependence:
    """The change came in `times` of the `chances` that a trigger gave it, nearly always within `longest` ticks."""

    trigger: Trigger
    probability: float
    times: int
    chances: int
    longest: int


class Candidates:
    """Triggers, with the ticks at which each is active in one pair of arrays."""

    def __init__(self, triggers: Sequence[Trigger]) -> None:
        self.triggers = triggers
        self.active = [trigger.active() for trigger in triggers]
        none = np.zeros(0, np.int64)
        self._first = np.concatenate([none, *(one.first for one in self.active)])
        self._last = np.concatenate([none, *(one.last for one in self.active)])
        self._owner = np.repeat(np.arange(len(triggers)), [len(one.first) for one in self.active])

    def gains(self, waiting: Waiting) -> Floats:
        """By how much each raises the log-likelihood, less what chance could. It must make the change likelier."""
        times, ticks = (
            totals(self._owner, one.within(self._first, self._last).astype(np.float64), len(self.triggers))
            for one in (waiting.came, waiting.ticks)
        )
        all_times, all_ticks = np.array(float(len(waiting.came))), np.array(float(len(waiting.ticks)))
        gains = _fit(times, ticks) + _fit(all_times - times, all_ticks - ticks) - _fit(all_times, all_ticks)
        helps = (times >= _FEWEST_TIMES) & (times * (all_ticks - ticks) > 2 * (all_times - times) * ticks)
        return np.where(helps, gains, 0) - _MARGIN - math.log(max(1, len(self.triggers)))


def _fit(times: Floats, ticks: Floats) -> Floats:
    """The log-likelihood of so many changes in so many ticks, at their own rate."""
    rate = times / np.maximum(ticks, 1)
    return times * np.log(np.maximum(rate, 1e-300)) + (ticks - times) * np.log(np.maximum(1 - rate, 1e-300))


def telling_values(history: History) -> list[str | None]:
    """The values that formulas speak of. None stands for any. Being within a band is no news."""
    if history.is_identifier:
        return [None]
    return [value for value in history.values if not (history.band and value == "ok")]


def triggers(cause: History) -> Iterator[Trigger]:
    """Every timing of every value of a cause."""
    for value in telling_values(cause) if cause.changes else ():
        for delay in _DELAYS:
            yield from [Trigger(cause, value, delay, None)] * (value is not None)
            yield from (Trigger(cause, value, delay, width) for width in _WIDTHS if width >= delay / 2)


def dependences(waiting: Waiting, causes: Sequence[Candidates]) -> tuple[list[Dependence], Waiting]:
    """The formulas for one change, strongest first, and the waiting time in which none of them is active."""
    found: list[Dependence] = []
    while len(found) < _MOST_FORMULAS and len(waiting.came) >= _FEWEST_TIMES:
        scored = [
            (gain * _worth(trigger, active, waiting), trigger, active)
            for one in causes
            for gain, trigger, active in zip(one.gains(waiting).tolist(), one.triggers, one.active, strict=True)
            if gain > 0
        ]
        if not scored:
            break
        _, trigger, active = max(scored, key=lambda one: one[0])
        found.append(_counted(trigger, waiting & active))
        waiting -= active
    return found, waiting


def _worth(trigger: Trigger, active: Ticks, waiting: Waiting) -> float:
    """What a candidate's gain counts for in a close contest.

    A formula about a value that holds says that the effect comes sooner or later, and so speaks when it is late or is
    undone. That is worth more than a window if it nearly always came, and less if it often did not.
    """
    if trigger.width is not None:
        return 1.0
    own = waiting & active
    return _PREFERENCE if len(own.came) >= _NEARLY_ALWAYS * len(own.ticks.first) else 1 / _PREFERENCE


def _counted(trigger: Trigger, waiting: Waiting) -> Dependence:
    first, last = waiting.ticks.first, waiting.ticks.last
    came: Ints = waiting.came.within(first, last)
    times, chances = int((came > 0).sum()), len(first)
    # A window spreads its probability over its ticks, and overlapping ones give more than one chance.
    is_one_chance = trigger.width is not None and trigger.value is not None
    per_tick = estimate(len(waiting.came), len(waiting.ticks))
    probability = estimate(times, chances) if is_one_chance else 1 - (1 - per_tick) ** (trigger.width or 1)
    longest = int(np.quantile((last - first)[came > 0], 0.99, method="higher"))
    return Dependence(trigger, probability, times, chances, trigger.delay + longest)
