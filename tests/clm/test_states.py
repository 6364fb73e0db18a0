"""Answers on states and signals that the laws' four ticks are too few to try."""

import pytest
from pytest import approx

import kb

SIGNAL = "signal Load(Host, Level, Time)\nband Load: 0.1..0.8\n0.1: starts Load(H, L, T)"


@pytest.mark.parametrize("tick", [2, 3, 9])
def test_a_signal_has_exactly_one_value_in_a_hypothetical_world(model, tick):
    signal = model("signal V(L, Time)\n0.1: starts V(L, T)", ["V(b, 0)", "V(a, 1)"], first=0, last=9)
    a, b = (signal.ask(f"V({value}, {tick}) had not starts V(a, 1)").probability for value in "ab")
    assert (a + b, 0 < a < 1) == (approx(1), True)


def test_a_number_in_a_question_goes_through_the_band(model):
    assert model(SIGNAL, ["Load(a, 0.9, 3)"], first=0, last=5).ask("Load(a, 0.95, 4)").probability == 1


def test_asking_before_a_signal_s_first_reading_draws_a_warning(model):
    with pytest.warns(kb.KbWarning, match="before that signal's first reading"):
        model(SIGNAL, ["Load(a, ok, 0)", "Load(b, high, 4)"], first=0, last=5).ask("Load(b, ok, 2)")


def test_a_state_may_have_ended_just_as_its_log_resumed(model):
    down = model("logged state D(Time)\n0: starts D(T)\n0.2: ends D(T)", ["D(0)"], first=0, last=10)
    down.add_facts(["not D(20)"], first=20, last=25)
    assert down.ask("D(19)").probability == approx(0.8**9 * 0.2 / (1 - 0.8**10))


def test_a_state_is_explained_by_its_start_however_long_ago(model):
    text = "start 0\nlogged state D(Time)\nlogged Push(Time)\n1e-6: Push(T)\n1e-6: starts D(T)\n1e-6: ends D(T)\n"
    down = model(text + "0.9: Push(T) -> starts D(T+1)", ["Push(4)", "starts D(5)"], first=0, last=10**7)
    answer = down.explain("D(9000000)")
    assert ([step.text for step in answer.best.steps], answer.optimal) == (
        ["Push(4)", "starts D(5)", "D(9000000)"],
        True,
    )
