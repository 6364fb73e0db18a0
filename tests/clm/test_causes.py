"""Ranking by surprise, on models written by hand, against values worked out from the definitions."""

import json
import math
import random
from itertools import product

import pytest
from pytest import approx

import kb
from kb.loaders import clm

PIPELINE = """
logged Deploy(Service, Time)
logged Alert(Service, Time)
Calls(Service, Service)
0.99: Deploy(S, T) -> Alert(S, T+1)
0.99: Alert(B, T) and Calls(A, B) -> Alert(A, T+1)
0.01: Deploy(S, T)
1e-6: Alert(S, T)
"""
VALVE = """
signal Command(Mode, Time)
signal Valve(Mode, Time)
signal Flow(Mode, Time)
signal Alarm(Mode, Time)
0.9: Command(V, T) -> starts Valve(V, T+1)  # in normal runs it followed at once, 340 times of 341
0.9: Valve(V, T) -> starts Flow(V, T+1)
0.001: starts Flow(V, T) -> starts Alarm(W, T+0..20)
0.1: starts Command(V, T)
1e-4: starts Valve(V, T)
1e-4: starts Flow(V, T)
0.01: starts Alarm(V, T)
"""
LEVELS = """
signal Load(Host, Level, Time)
band Load: 0..1
Feeds(Host, Host)
0.5: Load(A, "high", T) and Feeds(A, B) -> starts Load(B, "high", T+0)
0.001: starts Load(H, V, T)
0.5: starts Load(H, "ok", T)
"""


def model(text, facts, **span):
    found = kb.CausalLogic("test", clm.from_text(text))
    found.add_facts(facts, **span)
    return found


def ranking(answer):
    return [(one.variable, one.bearing) for one in answer.causes]


def readings(**changes):
    return [(name, value, tick) for name, own in changes.items() for tick, value in own.items()]


def loads(feeds, length, **high):
    """Each host is high at the ticks given, and ok at all others."""
    rows = [("Load", host, 2 if tick in own else 0.5, tick) for host, own in high.items() for tick in range(length)]
    return model(LEVELS, [*rows, *(f"Feeds({pair[0]}, {pair[1]})" for pair in feeds.split())])


def test_an_alarm_that_its_causes_explain_has_no_surprise_however_rare_it_is():
    facts = ["Calls(api, db)", "Deploy(db, 3)", "Alert(db, 4)", "Alert(api, 5)", "Alert(other, 4)"]
    first, *others = model(PIPELINE, facts).causes("Alert(api, 5)").causes
    assert (first.event, first.missing, first.surprise) == ("Deploy(db, 3)", False, approx(-math.log(0.01)))
    assert first.path == ("Deploy(db)", "Alert(db)", "Alert(api)")
    assert {one.variable: one.surprise for one in others} == approx(
        dict.fromkeys(["Alert(db)", "Alert(api)"], -math.log(1 - 0.01 * (1 - 1e-6)))
    )


def test_a_long_chain_is_followed_to_its_root():
    text = "logged Ping(Host, Time)\n0.9: Ping(H, T) -> Ping(H, T+1)\n0.001: Ping(H, T)"
    answer = model(text, [f"Ping(a, {tick})" for tick in (2, *range(20, 80))]).causes("Ping(a)")
    assert [(one.event, one.bearing) for one in answer.causes] == [("Ping(a, 20)", "followed")]


def test_an_event_that_did_not_come_is_missing():
    text = """logged Job(Name, Time)\nlogged Report(Name, Time)\nlogged Page(Name, Time)
    0.999: Job(N, T) -> Report(N, T+1..3)
    0.9: Job(N, T-4) and not Report(N, T-1) and not Report(N, T-2) and not Report(N, T-3) -> Page(N, T+0)
    0.1: Job(N, T)\n0: Report(N, T)\n1e-5: Page(N, T)"""
    facts = ["Job(a, 0)", "Report(a, 3)", "Job(a, 10)", "Page(a, 14)"]
    first = model(text, facts).causes("Page(a, 14)").causes[0]
    assert (first.event, first.missing, first.path) == ("Report(a, 11)", True, ("Report(a)", "Page(a)"))
    assert first.surprise == approx(-math.log(0.001))


@pytest.mark.parametrize("haste", [0.9, 0.3])
def test_a_stuck_signal_reaches_the_target_through_those_that_wait_for_it(haste):
    facts = readings(Command={0: "off", 10: "on"}, Valve={0: "off"}, Flow={0: "off"}, Alarm={0: "off", 22: "on"})
    first = model(VALVE.replace("0.9: Valve", f"{haste}: Valve"), facts).causes("Alarm").causes[0]
    assert (first.variable, first.missing, first.bearing) == ("Valve", True, "followed")
    assert first.path == ("Valve", "Flow", "Alarm")
    assert first.surprise == approx(-12 * math.log(0.1 * (1 - 1e-4)))
    assert first.sentence == (
        "Valve did not become on for 12 ticks from 11, although Command was on; "
        "in normal runs it followed at once, 340 times of 341."
    )


def test_an_absence_costs_nothing_for_its_length():
    facts = readings(Command={0: "off", 10: "on"}, Valve={0: "off"}, Flow={0: "off"}, Alarm={0: "off", 10**9: "on"})
    found = {one.variable: one for one in model(VALVE, facts, first=0, last=10**9).causes("Alarm").causes}
    assert found["Valve"].missing
    assert found["Valve"].bearing == "background"


def test_what_only_a_stuck_cause_calls_for_ranks_below_that_cause():
    facts = readings(
        Command={0: "off", 10: "on"}, Valve={0: "off"}, Flow={0: "off", 9: "on"}, Alarm={0: "off", 22: "on"}
    )
    found = ranking(model(VALVE, facts).causes("Alarm"))
    assert found[0] == ("Valve", "followed")
    assert ("Flow", "echo") in found


def test_unbroken_trouble_outranks_a_greater_surprise_that_stops_short():
    answer = loads("ab bt ct", 12, a=range(6, 12), b=(), c=range(9, 12), t=range(9, 12)).causes("Load(t)")
    found = {one.variable: one for one in answer.causes}
    assert found["Load(a)"].surprise > found["Load(c)"].surprise
    assert ranking(answer) == [("Load(c)", "followed"), ("Load(t)", "followed"), ("Load(a)", "broken")]


@pytest.mark.parametrize("amiss", [range(60), range(5, 60), [*range(20, 52), *range(55, 60)]])
def test_what_was_amiss_well_before_is_background(amiss):
    late = range(55, 60)
    found = ranking(loads("ab bt ct", 60, a=amiss, b=late, c=late, t=late).causes("Load(t)"))
    assert found[0] == ("Load(c)", "followed")
    assert ("Load(a)", "background") in found


def test_a_target_that_has_recovered_is_asked_about_its_trouble():
    answer = loads("at bt", 30, a=range(5, 8), b=range(20, 30), t=range(5, 8)).causes("Load(t)")
    assert "Load(t, high, 5)" in answer.reading
    assert [one.variable for one in answer.causes] == ["Load(a)", "Load(t)"]


def test_a_cycle_within_a_tick_does_not_explain_itself():
    late = range(5, 6)
    answer = loads("ab ba bt", 6, a=late, b=late, t=late).causes("Load(t)")
    assert {one.variable: one.surprise for one in answer.causes[:2]} == approx(
        dict.fromkeys(["Load(a)", "Load(b)"], -math.log(0.001))
    )


def test_context_says_what_is_upstream_and_is_no_candidate():
    text = """logged state Down(Service, Time)\ncontext state Calls(Service, Service, Time)
    0.9: starts Down(B, T) and Calls(A, B, T) -> starts Down(A, T+1..3)
    0.001: starts Down(S, T)\n0.1: ends Down(S, T)"""
    facts = ["starts Calls(api, db, 1)", "starts Down(db, 5)", "starts Down(mail, 5)", "starts Down(api, 7)"]
    answer = model(text, facts, first=0, last=9).causes("Down(api)")
    assert [one.event for one in answer.causes] == ["starts Down(db, 5)", "starts Down(api, 7)"]


def test_what_the_model_rules_out_is_still_json():
    text = "logged Ping(Host, Time)\n0: Ping(H, T)"
    answer = model(text, ["Ping(a, 1)"]).causes("Ping(a, 1)")
    assert answer.causes[0].surprise == math.inf
    assert json.loads(json.dumps(answer.to_json(), allow_nan=False))["parts"]["Ping(a, 1)"]["args"] == ["a"]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("Alrt", 'Did you mean "Alert"'),
        ("Alert", "needs its arguments"),
        ("Alert(db, 3)", "do not say that"),
        ("Alert(api)", "ever held"),
        ("Calls(api, db)", "only ever a condition"),
    ],
)
def test_a_target_that_names_nothing_true_is_refused(target, message):
    with pytest.raises(kb.InputError, match=message):
        model(PIPELINE, ["Calls(api, db)", "Deploy(db, 3)", "Alert(db, 4)"]).causes(target)


@pytest.mark.parametrize("seed", range(12))
def test_a_surprise_is_minus_the_logarithm_of_the_table_entries(seed):
    """A state is pushed on and held off by two others, with random lags and windows, and starts at the last tick."""
    chance, last = random.Random(seed), 24
    lags, widths = [chance.randint(0, 2) for _ in "ab"], [chance.randint(1, 4) for _ in "ab"]
    push, hold, prior = chance.uniform(0.8, 0.95), chance.uniform(0.1, 0.4), 0.01
    windows = [f"T+{lag}..{lag + width - 1}" for lag, width in zip(lags, widths, strict=True)]
    text = f"""logged state Push(Thing, Time)\nlogged state Hold(Thing, Time)\nlogged state On(Thing, Time)
    {push}: Push(X, T) -> starts On(X, {windows[0]})\n{hold}: Hold(X, T) -> not starts On(X, {windows[1]})
    logged Page(Thing, Time)\n0.1: Page(X, T)\n0.1: starts On(X, T) -> Page(X, T+0..{last})\n"""
    text += "".join(f"{prior}: {a} {b}(X, T)\n" for a, b in product(("starts", "ends"), ("Push", "Hold", "On")))
    pushed, (held, freed) = chance.randint(3, 9), sorted(chance.sample(range(3, last), 2))
    facts = [f"starts Push(x, {pushed})", f"starts Hold(x, {held})", f"ends Hold(x, {freed})", f"Page(x, {last})"]

    def entry(tick):
        pushes = sum(tick - lags[0] - step >= pushed for step in range(widths[0]))
        holds = sum(held <= tick - lags[1] - step < freed for step in range(widths[1]))
        return (1 - (1 - prior) * (1 - push) ** (pushes / widths[0])) * (1 - hold) ** holds

    answer = model(text, [*facts, f"starts On(x, {last})"], first=0, last=last).causes("Page(x)")
    [found] = [one for one in answer.causes if one.variable == "On(x)"]
    waited = -sum(math.log(1 - entry(tick)) for tick in range(pushed + lags[0], last))
    assert (found.missing, found.surprise) == (True, approx(waited))
    at_once = model(text, [*facts, f"starts On(x, {pushed + lags[0]})"], first=0, last=last).causes("Page(x)")
    assert {one.variable: one.surprise for one in at_once.causes}["On(x)"] == approx(-math.log(entry(pushed + lags[0])))
