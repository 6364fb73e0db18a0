"""A model's zone holds for its facts, its questions and what is stored."""

import pytest

from kb.errors import InputError

BODY = "logged A(Host, Time)\n0.1: A(H, T)\n"


@pytest.mark.parametrize(
    ("lines", "time", "text", "stored"),
    [
        ("tick 1 day", "2026-03-21T23:30Z", "2026-03-21", "2026-03-21T00:00:00Z"),
        ("tick 1 day\nzone America/New_York", "2026-03-22T03:30Z", "2026-03-21", "2026-03-21T00:00:00-04:00"),
        ("tick 1 hour\nzone Asia/Kolkata", "2026-03-21T14:07", "2026-03-21T14:00", "2026-03-21T14:00:00+05:30"),
        ("tick 1 hour\nzone Europe/Rome", "2026-10-25T01:30Z", "2026-10-25T02:00+01:00", "2026-10-25T02:00:00+01:00"),
    ],
)
def test_stored_times_are_in_the_zone(load, column, lines, time, text, stored):
    model = load("m.clm", f"{lines}\n{BODY}")
    model.add_facts([f"A(a, {time})", f"not A(b, {time})"])
    assert column("MATCH (e:Event {model: $model}) RETURN e.text") == [f"A(a, {text})"]
    assert model.ask(f"A(a, {text})").probability == 1
    model.explain(f"A(a, {text})")
    for label in ("Event", "NonEvent", "Step"):
        assert column(f"MATCH (e:{label} {{model: $model}}) RETURN split(toString(e.time), '[')[0]") == [stored]


def test_the_zone_changes_only_while_no_fact_has_a_time(load):
    load("m.clm", f"tick 1 hour\n{BODY}")
    load("m.clm", f"tick 1 hour\nzone Asia/Tokyo\n{BODY}").add_facts(["A(a, 2026-03-21T14:00)"])
    with pytest.raises(InputError, match="its zone is UTC, and theirs Asia/Tokyo"):
        load("m.clm", f"tick 1 hour\n{BODY}")


def test_the_start_does_not_move_past_a_stored_fact(load):
    load("m.clm", BODY).add_facts(["A(a, 5)"])
    assert load("m.clm", f"start 5\n{BODY}").ask("A(a, 5)").scope["start"] == 5
    with pytest.raises(InputError, match="it starts after the first of them, at 5"):
        load("m.clm", f"start 6\n{BODY}")
