"""Time in whole ticks: spans of them, and their relation to dates."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from kb.errors import InputError, Place, quoted

# The ticks from a first to a last, both included.
Span = tuple[int, int]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LARGEST_TICK = 2**53
# The years 1 to 9999, which a date can hold.
FIRST_MILLISECOND, LAST_MILLISECOND = -62_135_596_800_000, 253_402_300_799_999
UNITS = {"week": 604_800_000, "day": 86_400_000, "hour": 3_600_000, "minute": 60_000, "second": 1000, "millisecond": 1}
_ABBREVIATIONS = {"w": "week", "d": "day", "h": "hour", "min": "minute", "s": "second", "ms": "millisecond"}


@dataclass(frozen=True, slots=True)
class Clock:
    """With `milliseconds` in a tick, tick 0 is the Unix epoch. Without, ticks are plain numbers.

    >>> clock = Clock.of("1 minute")
    >>> clock.spell(clock.tick("2026-03-01T15:07:59+01:00"))
    '2026-03-01T14:07'
    """

    milliseconds: int | None = None

    @staticmethod
    def of(text: str, place: Place | None = None) -> Clock:
        """The clock of a line such as `tick 5 minutes`."""
        match = re.fullmatch(r"(\d{1,6})? *([a-z]+)", text.lower())
        unit = _ABBREVIATIONS.get(match[2], match[2].removesuffix("s")) if match else ""
        if not match or unit not in UNITS or int(match[1] or 1) == 0:
            raise InputError(f"a tick is a whole number of one of these: {', '.join(reversed(UNITS))}", place)
        return Clock(int(match[1] or 1) * UNITS[unit])

    def __str__(self) -> str:
        if self.milliseconds is None:
            return "plain ticks"
        unit = next(unit for unit, size in UNITS.items() if self.milliseconds % size == 0)
        count = self.milliseconds // UNITS[unit]
        return f"{count} {unit}{'s' * (count > 1)}"

    def tick(self, time: str | int | date, place: Place | None = None) -> int:
        """The tick that holds a time. A whole number is a tick already, and a time without a zone is UTC."""
        text = time.isoformat() if isinstance(time, date) else str(time).strip()
        if re.fullmatch(r"[-+]?\d{1,30}", text):
            if abs(int(text)) > LARGEST_TICK:
                raise InputError(f"tick {text} is out of range", place)
            return int(text)
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            example = "a whole number of ticks" + (" or like 2026-03-01T14:07" if self.milliseconds else "")
            raise InputError(f"a time is {example}, and {quoted(text)} is not", place) from None
        if self.milliseconds is None:
            raise InputError('a date needs a line such as "tick 1 minute" in the model', place)
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(milliseconds=self.milliseconds)

    def spell(self, tick: int) -> str:
        """A tick as a user would type it, to the tick's own precision."""
        size = self.milliseconds
        if size is None or not FIRST_MILLISECOND <= tick * size <= LAST_MILLISECOND:
            return str(tick)
        moment = datetime(1970, 1, 1) + timedelta(milliseconds=tick * size)
        if size % UNITS["day"] == 0:
            return moment.date().isoformat()
        return moment.isoformat(timespec="milliseconds" if size % 1000 else "seconds" if size % 60_000 else "minutes")


def merged(spans: Iterable[Span]) -> list[Span]:
    """The union of spans.

    >>> merged([(5, 9), (0, 2), (3, 3)])
    [(0, 3), (5, 9)]
    """
    union: list[Span] = []
    for first, last in sorted(spans):
        if union and first <= union[-1][1] + 1:
            union[-1] = (union[-1][0], max(last, union[-1][1]))
        else:
            union.append((first, last))
    return union


def overlap(these: Sequence[Span], those: Sequence[Span]) -> list[Span]:
    """The ticks in both lists of spans.

    >>> overlap([(0, 4), (8, 9)], [(3, 8)])
    [(3, 4), (8, 8)]
    """
    return [(max(a, c), min(b, d)) for a, b in these for c, d in those if max(a, c) <= min(b, d)]


def length(spans: Sequence[Span]) -> int:
    return sum(last - first + 1 for first, last in spans)
