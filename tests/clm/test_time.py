"""Ticks, dates and zones."""

import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from kb.clm.time import Clock
from kb.errors import InputError
from kb.loaders.clm import from_text

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
# Days on which the clocks change: by an hour, at midnight either way, and by half an hour.
CHANGES = [
    ("Europe/Berlin", "2026-03-29"),
    ("Europe/Berlin", "2026-10-25"),
    ("America/Sao_Paulo", "2017-10-15"),
    ("America/Sao_Paulo", "2018-02-17"),
    ("America/Havana", "2024-11-03"),
    ("America/Nuuk", "2024-03-30"),
    ("Australia/Lord_Howe", "2024-04-07"),
    ("Asia/Kolkata", "2026-03-21"),
]
BODY = "logged A(Time)\n0.1: A(T)\n"


@pytest.mark.parametrize(("zone", "day"), CHANGES)
def test_a_spelled_tick_reads_back_as_itself(zone, day):
    chance = random.Random(0)
    for size in (250, 1000, MINUTE, 7 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY):
        clock = Clock(size, zone)
        around = [clock.tick(day) + chance.randrange(-DAY, 2 * DAY) // size for _ in range(300)]
        for tick in (*around, clock.tick("1880-01-01"), clock.tick("0001-01-01"), clock.tick("9999-12-31T23:59")):
            assert clock.tick(clock.spell(tick)) == tick


@pytest.mark.parametrize(("zone", "day"), CHANGES)
def test_a_bare_date_is_its_whole_day_in_the_zone(zone, day):
    minutes, days = Clock(MINUTE, zone), Clock(DAY, zone)
    moments = (datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(minutes=at) for at in range(-1440, 2880))
    within = [moment for moment in moments if str(moment.astimezone(ZoneInfo(zone)).date()) == day]
    ends = (minutes.bound(day), minutes.bound(date.fromisoformat(day), upper=True))
    assert ends == (minutes.tick(within[0]), minutes.tick(within[-1]))
    assert {days.spell(days.tick(moment)) for moment in within} == {day}
    assert days.tick(within[-1] + timedelta(minutes=1)) == days.bound(day, upper=True) + 1


def test_ticks_start_on_the_hours_of_the_zone():
    clock = Clock(HOUR, "Asia/Kolkata")
    assert clock.spell(clock.tick("2026-03-21T14:07")) == "2026-03-21T14:00"


def test_a_time_that_the_clocks_skip_is_refused():
    with pytest.raises(InputError, match="skip"):
        Clock(MINUTE, "Europe/Berlin").tick("2026-03-29T02:30")


@pytest.mark.parametrize("number", [20260321, "202603211407", 1774102020, 1774102020000, 1774102020 * 10**9])
@pytest.mark.parametrize("size", [100, MINUTE, DAY])
def test_a_date_or_a_unix_time_is_no_tick_at_the_end_of_a_range(number, size):
    with pytest.raises(InputError, match="looks like"):
        Clock(size).bound(number)


def test_other_numbers_are_ticks_at_the_end_of_a_range():
    assert Clock().bound(20260321, upper=True) == 20260321
    assert [Clock(MINUTE).bound(0), Clock(MINUTE).bound("29568367")] == [0, 29568367]
    assert Clock(1000).bound(1774102020) == Clock(1000).tick("2026-03-21T14:07")


def test_a_zone_line_sets_the_zone_and_the_word_stays_a_name():
    text = "zone Asia/Tokyo\ntick 1 hour\nstart 2026-03-01\nlogged zone(zone, Time)\nzones(zone)\n0.1: zone(Z, T)\n"
    model = from_text(text)
    assert model.start == Clock(HOUR).tick("2026-02-28T15:00")
    assert from_text(str(model)) == model
    assert from_text("tick 1 day\nzone UTC\n" + BODY).clock == Clock(DAY)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("zone Europe/Berlin", ":1:6: .*tick 1 minute"),
        ("tick 1 day\nzone europe/berlin", ':2:6: .*Did you mean "Europe/Berlin"'),
        ("tick 1 day\nzone EST", "a name such as"),
        ("tick 1 day\nzone America/Argentina", "a name such as"),
        ("tick 1 day\nzone UTC\nzone UTC", 'one "zone" line'),
    ],
)
def test_a_bad_zone_line_is_refused(lines, message):
    with pytest.raises(InputError, match=message):
        from_text(f"{lines}\n{BODY}")
