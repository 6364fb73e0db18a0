"""Small models on which an answer is easy to get wrong, each with its right value."""

from pathlib import Path

import pytest
from pytest import approx

import kb

CASES = Path(__file__).parent / "cases"
OUTAGE = Path(__file__).parents[2] / "examples" / "outage.clm"


def case(name, **span):
    model = kb.read(CASES / f"{name}.clm")
    if (CASES / f"{name}.facts").exists():
        model.add_facts(CASES / f"{name}.facts", **span)
    return model


@pytest.mark.parametrize("last", [40, 400])
def test_evidence_long_after_an_event_still_counts(last):
    model = kb.read(CASES / "late.clm")
    model.add_facts(["Push(4)", "Alert(5)", f"not Fault({last})"], first=0, last=last)
    answer = model.explain("Alert(5)")
    assert (answer.best.hypothesised, answer.optimal, model.ask("Fault(4)").probability) == ([], True, 0)


@pytest.mark.parametrize("first", [None, 29_500_000])
def test_a_thousand_callers_do_not_hide_the_fault_of_their_hub(first):
    model = kb.read(OUTAGE)
    lines = (CASES / "hub.facts").read_text().splitlines()
    model.add_facts([line for line in lines if not (first and "29499970" in line)])
    answer = model.explain("Alert(s0, errors, 29500006)")
    assert answer.optimal
    assert answer.best.steps[0].text == model.trace().roots[0].event == "Deploy(db, 2026-02-02T02:40)"
    assert {step.event[:2] for step in answer.best.steps if step.status == "hypothesised"} == {("Fault", ("db",))}


def test_the_top_prediction_is_the_likeliest_and_not_the_one_with_the_strongest_formula():
    [top] = case("guard").predict("Hit(?x, 2) given Go(0)", top=1).predictions
    assert (top.event, top.probability, top.exact) == ("Hit(c, 2)", approx(0.5005), True)


def test_many_weak_causes_add_up_to_a_prediction():
    [found] = case("weak").predict(steps=1).predictions
    assert (found.event, found.probability, found.exact) == ("Down(db, 6)", approx(0.799399, abs=1e-6), True)


def test_a_trace_hypothesises_a_logged_cause_where_its_log_is_silent():
    model = case("uncovered")
    model.add_facts(CASES / "uncovered-alerts.facts", first=0, last=20)
    model.add_facts(CASES / "uncovered-deploys.facts", first=10, last=20)
    root = model.trace().roots[0]
    assert (root.event, root.hypothesised) == ("Deploy(4)", True)
    assert model.explain("Alert(5)").best.posteriors == approx({"Deploy(4)": 0.98912}, abs=1e-5)


def test_a_trace_from_some_time_on_finds_roots_before_it():
    answer = case("since").trace(since=10)
    assert (answer.roots[0].event, answer.events) == ("A(db, 9)", 1)
    assert sum(root.impact for root in answer.roots) == approx(1)


def test_two_services_that_call_each_other_are_one_root_between_them():
    impacts = {root.event: root.impact for root in case("mutual").trace().roots}
    expected = {"Alarm(db, 9)": 2, "Alarm(a, 3)": 1, "Alarm(b, 3)": 1, "Alarm(api, 9)": 0}
    assert impacts == approx(expected, abs=2e-4)


def test_the_explanation_of_a_cycle_is_drawn_and_says_that_something_started_it():
    told = str(case("mutual").explain("Alarm(a, 3)"))
    assert "└─ Alarm(a, 3)  [observed]" in told
    assert "one came with nothing behind it" in told


def test_a_cycle_cannot_start_itself():
    model = case("mutual")
    assert model.ask("Alarm(a, 20)").probability == approx(1 - (1 - 1e-4) * (1 - 0.8e-4))
    # One of the two alarms came by itself, and a's stays without b's only if it was that one.
    own, passed = 1e-4, 0.8 * (1 - 1e-4)
    expected = (own + passed) / (own + 2 * passed)
    assert model.ask("Alarm(a, 3) had not Alarm(b, 3)").probability == approx(expected)


def test_no_edge_leads_from_a_prevented_cause():
    answer = case("prevented").explain("given Push(0), Fall(1) had not Push(0)")
    edges = answer.to_json()["explanations"][0]["edges"]
    assert [(edge["cause"], edge["effect"], edge["world"]) for edge in edges] == [("Push(0)", "Fall(1)", 0)]
    fall = next(step for step in answer.after if step.text == "Fall(1)")
    assert (fall.holds, fall.before, fall.posterior) == (False, 1, approx(0.01 / 0.901))
