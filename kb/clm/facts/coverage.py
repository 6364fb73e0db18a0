"""Which ticks a log covers: there, an event of a logged predicate that no fact states is false.

A file covers each logged predicate in it from the file's first time to its last. How rows are split among files must
not change an answer, so a silence outside those spans is covered too, unless it is too long to be chance. That is
judged first for the gaps between all files, which gives the log's span, and then for each predicate within that span.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from kb.clm.time import LARGEST_TICK, UNITS, Clock, Span, length, merged, overlap

# For each logged predicate that has any, its spans: sorted, and neither overlapping nor adjacent.
Coverage = Mapping[str, Sequence[Span]]

# Events that come at random leave a silence in which this many are expected once in 22,000 times.
TOO_MANY = 10


class FileSpan(NamedTuple):
    """The ticks of one file, with the logged predicates in it. An end that the user stated is never stretched."""

    predicates: Sequence[str]
    first: int
    last: int
    first_stated: bool = False
    last_stated: bool = False


def covered(files: Sequence[FileSpan], events: Mapping[str, int], clock: Clock) -> dict[str, list[Span]]:
    """The coverage of all of a model's files, in which each logged predicate has so many distinct true `events`.

    One deploy is covered for as long as the alerts beside it are, and a long pause in a busy log is not:

    >>> files = [FileSpan(["Alert"], 0, 30), FileSpan(["Alert"], 60, 90), FileSpan(["Deploy"], 7, 7)]
    >>> covered(files, {"Alert": 500, "Deploy": 1}, Clock())
    {'Alert': [(0, 30), (60, 90)], 'Deploy': [(0, 30), (60, 90)]}
    >>> covered(files, {"Alert": 5, "Deploy": 1}, Clock())
    {'Alert': [(0, 90)], 'Deploy': [(0, 90)]}
    """
    by_predicate = _by_predicate(files)
    if not by_predicate:
        return {}
    spans = merged((file.first, file.last) for file in files)
    rate = _Rate(sum(events.get(name, 0) for name in by_predicate), spans[-1][1] - spans[0][0] + 1, clock)
    log = merged([*spans, *(gap for gap in _gaps(spans) if rate.allows([gap]))])
    ticks = length(log)
    return {name: _widened(own, log, _Rate(events.get(name, 0), ticks, clock)) for name, own in by_predicate.items()}


def spanned(files: Sequence[FileSpan]) -> dict[str, list[Span]]:
    """What the files cover by their own spans alone."""
    return {name: merged((file.first, file.last) for file in own) for name, own in _by_predicate(files).items()}


def uncovered(coverage: Coverage, predicates: Iterable[str]) -> dict[str, list[Span]]:
    """Where each predicate is unknown, between the first and the last tick that is covered for any.

    >>> uncovered({"Alert": [(0, 30), (60, 90)], "Deploy": [(0, 80)]}, ["Alert", "Deploy", "Page"])
    {'Alert': [(31, 59)], 'Deploy': [(81, 90)], 'Page': [(0, 90)]}
    """
    ends = [tick for spans in coverage.values() for span in spans for tick in span]
    return {name: _outside(coverage.get(name, ()), min(ends), max(ends)) if ends else [] for name in predicates}


class _Rate(NamedTuple):
    """So many events in so many ticks, the silences among them included."""

    events: int
    ticks: int
    clock: Clock

    def allows(self, silence: Sequence[Span]) -> bool:
        """Whether it may be chance that nothing happened in these spans."""
        if self.events * length(silence) < TOO_MANY * self.ticks:
            return True
        # Many logs are busy by day and still by night, which a mean rate does not foresee.
        return not _holds_a_day(silence[0][0], silence[-1][1], self.clock)


def _widened(own: Sequence[FileSpan], log: Sequence[Span], rate: _Rate) -> list[Span]:
    """The spans of one predicate's files, with its silences within the log's span that may be chance."""
    spans = merged((file.first, file.last) for file in own)
    starts, ends = {file.first for file in own if file.first_stated}, {file.last for file in own if file.last_stated}
    silences = _outside(spans, -2 * LARGEST_TICK, 2 * LARGEST_TICK)
    free = [(first, last) for first, last in silences if first - 1 not in ends and last + 1 not in starts]
    return merged([*spans, *(part for silence in free for part in _by_chance(silence, log, rate))])


def _by_chance(silence: Span, log: Sequence[Span], rate: _Rate) -> Iterator[Span]:
    """Gaps in the log may cut a silence into parts. If together they are too long, one beside a file may not be."""
    parts = overlap([silence], log)
    if rate.allows(parts):
        yield from parts
    else:
        yield from (part for part in parts if (part[0] == silence[0] or part[1] == silence[1]) and rate.allows([part]))


def _holds_a_day(first: int, last: int, clock: Clock) -> bool:
    """Whether a whole day of the clock's calendar lies in these ticks. Without dates there is no night to allow for."""
    size = clock.milliseconds
    if size is None or (last - first + 1) * size >= 3 * UNITS["day"]:
        return True
    days = {clock.spell(tick)[:10] for tick in range(first, last + 1, max(1, 12 * UNITS["hour"] // size))}
    return any(first <= clock.bound(day) and clock.bound(day, upper=True) <= last for day in days)


def _by_predicate(files: Iterable[FileSpan]) -> dict[str, list[FileSpan]]:
    found = defaultdict(list)
    for file in files:
        for name in file.predicates:
            found[name].append(file)
    return dict(sorted(found.items()))


def _gaps(spans: Sequence[Span]) -> list[Span]:
    return [(before + 1, after - 1) for (_, before), (after, _) in pairwise(spans) if before + 1 < after]


def _outside(spans: Sequence[Span], first: int, last: int) -> list[Span]:
    """The ticks from `first` to `last` that are in none of the spans, all of which lie between those."""
    return _gaps([(first - 1, first - 1), *spans, (last + 1, last + 1)])
