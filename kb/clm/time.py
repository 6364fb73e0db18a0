"""Time in whole ticks: spans of them, and their relation to dates."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from kb.errors import InputError, Place, quoted, suggestion
from kb.logic.words import counted

# The ticks from a first to a last, both included.
Span = tuple[int, int]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LARGEST_TICK = 2**53
# The span of a static fact. It is wide enough that no lag moves its ends to a real tick.
ALWAYS: Span = (-2 * LARGEST_TICK, 2 * LARGEST_TICK)
# The years 1 to 9999, which a date can hold.
FIRST_MILLISECOND, LAST_MILLISECOND = -62_135_596_800_000, 253_402_300_799_999
UNITS = {"week": 604_800_000, "day": 86_400_000, "hour": 3_600_000, "minute": 60_000, "second": 1000, "millisecond": 1}
_ABBREVIATIONS = {"w": "week", "d": "day", "h": "hour", "min": "minute", "s": "second", "ms": "millisecond"}
_DAY = UNITS["day"]
_MILLISECOND = timedelta(milliseconds=1)
_WHOLE = r"[-+]?\d{1,30}"
_DATE = r"\d{4}-\d\d-\d\d"
_COMPACT_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4}|\d{6})?"
# The years 2001, 2100 and 2300 in Unix seconds.
_RECENT, _SOON, _FAR_FUTURE = 978_307_200, 4_102_444_800, 10_413_792_000


def zone_named(name: str, place: Place | None = None) -> str | None:
    """A zone's name in the IANA database, or None for UTC. EST and its like are refused, as they have no summer."""
    if name.upper() in ("UTC", "GMT", "Z", "ETC/UTC"):
        return None
    with suppress(KeyError, ValueError, OSError):
        if re.fullmatch(r"[A-Z]\w*(/[A-Z][\w+-]*)+", name):
            return ZoneInfo(name).key
    nearest = suggestion(name, (known for known in available_timezones() if "/" in known))
    raise InputError(f"a zone is UTC or a name such as Europe/Berlin, and {quoted(name)} is not.{nearest}", place)


@dataclass(frozen=True, slots=True)
class Clock:
    """With `milliseconds` in a tick, tick 0 starts 1970. Without, ticks are plain numbers.

    Times are read and spelled in the `zone`, or else in UTC. A tick of whole days follows that zone's calendar, so
    one of them may be an hour short or long. Any other tick is a fixed length of real time.

    >>> clock = Clock.of("1 minute")
    >>> clock.spell(clock.tick("2026-03-01T15:07:59+01:00"))
    '2026-03-01T14:07'
    >>> berlin = Clock(60_000, "Europe/Berlin")
    >>> [berlin.spell(berlin.tick("2026-10-25T02:30") + minutes) for minutes in (0, 60, 120)]
    ['2026-10-25T02:30+02:00', '2026-10-25T02:30+01:00', '2026-10-25T03:30']
    """

    milliseconds: int | None = None
    zone: str | None = None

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

    def duration(self, ticks: int) -> str:
        """So many ticks in words, in the largest unit that counts them whole or has ten.

        >>> [Clock.of("5 minutes").duration(ticks) for ticks in (1, 12, 589)], Clock().duration(3)
        (['5 minutes', '1 hour', '49 hours'], '3 ticks')
        """
        if not (total := ticks * (self.milliseconds or 0)):
            return counted(ticks, "tick")
        unit = next(unit for unit, size in UNITS.items() if total % size == 0 or total >= 10 * size)
        return counted(round(total / UNITS[unit]), unit)

    @property
    def counts_days(self) -> bool:
        return self.milliseconds is not None and self.milliseconds % _DAY == 0

    @property
    def shift(self) -> int:
        """The milliseconds by which tick 0 starts before the Unix epoch, so that India's hours start on its hour."""
        return _winter(self.zone) % self.milliseconds if self.zone and self.milliseconds and not self.counts_days else 0

    @property
    def _zone(self) -> tzinfo:
        return ZoneInfo(self.zone) if self.zone else UTC

    def tick(self, time: str | int | date, place: Place | None = None) -> int:
        """The tick that holds a time. A whole number is a tick already.

        In the hour that repeats when the clocks go back, a time without an offset is the earlier of the two.
        """
        text = _text(time)
        if re.fullmatch(_WHOLE, text):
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
        if self.counts_days:
            with suppress(OverflowError):
                moment = moment.astimezone(self._zone) if moment.tzinfo else moment
            return (moment.replace(tzinfo=UTC) - EPOCH) // _MILLISECOND // self.milliseconds
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=self._zone)
            # Where the clocks skip midnight, that still names the start of the day.
            if _change(moment) > timedelta() and moment.time() != datetime.min.time():
                raise InputError(f"the clocks of {self.zone} skip {text}", place)
        return ((moment - EPOCH) // _MILLISECOND + self.shift) // self.milliseconds

    def bound(self, time: str | int | date, place: Place | None = None, *, upper: bool = False) -> int:
        """The first tick of a range that starts at a time or, if `upper`, the last tick of one that ends there.

        A bare date stands for its whole day. A number that is hardly meant as a tick is refused.

        >>> clock = Clock.of("1 hour")
        >>> clock.spell(clock.bound("2026-03-21")), clock.spell(clock.bound("2026-03-21", upper=True))
        ('2026-03-21T00:00', '2026-03-21T23:00')
        """
        text = _text(time)
        if re.fullmatch(_WHOLE, text) and (doubt := self.doubt(int(text))):
            raise InputError(f"{text} looks like {doubt}, and not like a tick; write it like 2026-03-01T14:07", place)
        tick = self.tick(text, place)
        if not (upper and self.milliseconds and re.fullmatch(_DATE, text)) or self.counts_days:
            return tick
        following = min(date.fromisoformat(text), date.max - timedelta(days=1)) + timedelta(days=1)
        midnight = datetime.combine(following, datetime.min.time(), self._zone)
        return ((midnight - EPOCH) // _MILLISECOND - 1 + self.shift) // self.milliseconds

    def doubt(self, number: int) -> str | None:
        """What a number far more likely is than a tick, if anything.

        >>> [Clock.of("1 minute").doubt(number) for number in (20260321, 1774102020, 29568367)]
        ['a date', 'a Unix time', None]
        """
        if self.milliseconds is None:
            return None
        if re.fullmatch(_COMPACT_DATE, str(number)):
            return "a date"
        seconds = number * self.milliseconds // 1000
        readings = (number // scale for scale in (1, 10**3, 10**6, 10**9))
        if seconds > _FAR_FUTURE or any(_RECENT <= other <= _SOON and other != seconds for other in readings):
            return "a Unix time"
        return None

    def spell(self, tick: int) -> str:
        """A tick as a user would type it, to the tick's own precision. It reads back as the same tick."""
        size = self.milliseconds
        if size is None or not FIRST_MILLISECOND <= tick * size <= LAST_MILLISECOND:
            return str(tick)
        if self.counts_days:
            return (EPOCH + tick * size * _MILLISECOND).date().isoformat()
        try:
            moment = (EPOCH + (tick * size - self.shift) * _MILLISECOND).astimezone(self._zone)
        except OverflowError:
            return str(tick)
        precision = "milliseconds" if size % 1000 else "seconds" if size % 60_000 or moment.second else "minutes"
        return (moment if self.zone and _change(moment) else moment.replace(tzinfo=None)).isoformat(timespec=precision)


@cache
def _winter(zone: str) -> int:
    """A zone's offset in milliseconds. The year is fixed, so that stored ticks outlast a change in the zone's laws."""
    offsets = (datetime(2025, month, 1, tzinfo=ZoneInfo(zone)).utcoffset() or timedelta() for month in (1, 7))
    return min(offsets) // _MILLISECOND


def _text(time: str | int | date) -> str:
    return time.isoformat() if isinstance(time, date) else str(time).strip()


def _change(moment: datetime) -> timedelta:
    """How far the clocks go forward over a local time: above zero if they skip it, and below if it comes twice."""
    before, after = (moment.replace(fold=fold).utcoffset() or timedelta() for fold in (0, 1))
    return after - before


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
