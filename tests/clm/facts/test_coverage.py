"""The rule of coverage, against its definition tick by tick."""

import random
from itertools import groupby

import pytest

from kb.clm.facts.coverage import FileSpan, covered
from kb.clm.time import Clock, merged


def runs(ticks):
    return [[tick for _, tick in run] for _, run in groupby(enumerate(sorted(ticks)), lambda pair: pair[1] - pair[0])]


def ticks_of(files):
    return {tick for file in files for tick in range(file.first, file.last + 1)}


@pytest.mark.parametrize("clock", [Clock(), Clock.of("6 hours")], ids=str)
def test_a_silence_is_covered_unless_it_is_too_long_or_would_stretch_a_stated_span(clock):
    def too_long(silence, events, ticks):
        has_day = not clock.milliseconds or any(tick % 4 == 0 for tick in range(min(silence), max(silence) - 2))
        return has_day and events / len(ticks) * len(silence) > 10 - 1e-9

    chance = random.Random(0)
    for _ in range(1000):
        files = [
            FileSpan(
                chance.choice(["A", "B", "AB"]), first, first + chance.randrange(9), *chance.choices([0, 0, 0, 1], k=2)
            )
            for first in chance.sample(range(60), chance.randint(1, 6))
        ]
        events = {name: chance.choice([0, 1, 12, 40, 300]) for name in sorted({n for f in files for n in f.predicates})}
        log = ticks_of(files)
        hull = set(range(min(log), max(log) + 1))
        log.update(*(gap for gap in runs(hull - log) if not too_long(gap, sum(events.values()), hull)))
        expected = {}
        for name in events:
            own = [file for file in files if name in file.predicates]
            ticks, known = ticks_of(own), ticks_of(own)
            barred = {f.first - 1 for f in own if f.first_stated} | {f.last + 1 for f in own if f.last_stated}
            for silence in (log & set(run) for run in runs(hull - ticks) if not barred & set(run)):
                if silence and not too_long(silence, events[name], log):
                    known |= silence
                beside = (part for part in runs(silence) if {part[0] - 1, part[-1] + 1} & ticks)
                known.update(*(part for part in beside if not too_long(part, events[name], log)))
            expected[name] = merged((tick, tick) for tick in known)
        assert covered(files, events, clock) == covered(files[::-1], events, clock) == expected


@pytest.mark.parametrize(
    ("clock", "last", "first", "is_covered"),
    [
        (Clock(60_000), "2026-03-01T00:00", "2026-03-02T23:59", True),
        (Clock(60_000), "2026-03-01T23:59", "2026-03-03T00:00", False),
        (Clock(60_000, "Europe/Berlin"), "2026-03-28T23:59", "2026-03-30T00:00", False),
        (Clock(60_000, "Asia/Tokyo"), "2026-03-01T08:00", "2026-03-02T10:00", True),
        (Clock(86_400_000), "2026-03-01", "2026-03-03", False),
    ],
)
def test_a_busy_log_is_covered_overnight_but_not_over_a_whole_day_of_its_calendar(clock, last, first, is_covered):
    files = [FileSpan(["A"], clock.tick(time), clock.tick(time)) for time in (last, first)]
    assert (len(covered(files, {"A": 10_000}, clock)["A"]) == 1) == is_covered
