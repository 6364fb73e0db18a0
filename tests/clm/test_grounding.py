"""What the laws' small models are too small to reach: wide entries, long logs, crowds and limits."""

import random

import numpy as np
import pytest
from pytest import approx

import kb
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.grounding import noisy_or
from kb.inference.solvers import likeliest

CHAIN = (
    "start 0\nFault(Time)\nlogged Alert(Time)\n1e-3: Fault(T)\n1e-2: Alert(T)\n"
    "0.9: Fault(T) -> Fault(T+1)\n0.5: Fault(T) -> Alert(T+1)"
)


def test_a_relation_finds_what_a_scan_finds():
    chance = np.random.default_rng(0)
    keys, first = chance.integers(3, size=(60, 3)), chance.integers(30, size=60)
    last, start = first + chance.integers(6, size=60), chance.integers(30, size=40)
    asked = Patterns((0, 2), chance.integers(4, size=(40, 2)), start, start + chance.integers(8, size=40))
    fitting = [
        (at, row)
        for at in range(40)
        for row in range(60)
        if (keys[row, [0, 2]] == asked.values[at]).all()
        and max(first[row], start[at]) <= min(last[row], asked.last[at])
    ]
    found = Relation(keys, first, last).overlapping(asked)
    assert sorted(zip(found.pattern, found.row, strict=True)) == fitting


def test_a_hidden_event_in_a_long_log_gets_the_posterior_of_the_whole_log(model):
    chance, ticks = random.Random(0), 50_000
    alerts = {tick for tick in range(1, ticks) if chance.random() < 0.03} | {25_001, 25_003}
    step = np.array([[1 - 1e-3, 1e-3], [0.1 * (1 - 1e-3), 1 - 0.1 * (1 - 1e-3)]])
    heard = np.array([1e-2, 1 - 0.5 * (1 - 1e-2)])
    forward, backward = step[0], np.ones(2)
    for tick in range(1, 25_001):
        forward = (forward * (heard if tick in alerts else 1 - heard)) @ step
        forward /= forward.sum()
    for tick in range(ticks, 25_000, -1):
        backward = (step @ backward) * (heard if tick in alerts else 1 - heard)
        backward /= backward.sum()
    log = model(CHAIN, [("Alert", tick) for tick in alerts], first=0, last=ticks)
    # So little memory could not hold a hundredth of the log's ground formulas.
    answer = log.ask("Fault(25000)", memory=4)
    assert (answer.probability, answer.exact) == (
        approx((forward * backward)[1] / (forward @ backward), rel=1e-9),
        True,
    )
    assert log.explain("Alert(25003)", memory=4).quality.kind == "bounded"


def test_what_is_never_forgotten_is_refused_rather_than_cut(model):
    lasting = model("start 0\nFault(Time)\n1e-6: Fault(T)\n1: Fault(T) -> Fault(T+1)")
    assert lasting.ask("Fault(999)").probability == approx(1 - (1 - 1e-6) ** 1000)
    with pytest.raises(kb.OverBudget, match="since="):
        lasting.ask("Fault(99999)", memory=4)


def test_tallies_give_the_same_histories_as_whole_tables(model, monkeypatch):
    text = "start 0\nA(X, Time)\nB(Time)\nKnown(X)\n0.1: A(X, T)\n0.01: B(T)\n"
    text += '0.5: A(X, T) -> B(T+1..2)\n0.3: A("a", T) -> not B(T+1)'

    def explained():
        noisy_or.entry.cache_clear()
        found = model(text, ["Known(a)", "Known(b)", "Known(c)"]).explain(
            "given B(2), not B(3) had not A(b, 1) then B(2)"
        )
        return [value for one in found.explanations for value in (one.relative, *one.posteriors.values())]

    expected = explained()
    monkeypatch.setattr(noisy_or, "_ONE_TABLE", 0)
    monkeypatch.setattr(noisy_or, "_PER_STEP", 1)
    assert explained() == approx(expected)


def test_toulbar2_gives_the_same_history_as_elimination(model, monkeypatch):
    pytest.importorskip("pytoulbar2")
    chain = model("A(Time)\nB(Time)\n0.1: A(T)\n0.01: B(T)\n0.8: A(T) -> A(T+1)\n0.5: A(T) -> B(T+1)")
    expected = chain.explain("given B(2), B(5), not B(3)", top=2).explanations
    monkeypatch.setattr(likeliest, "plan", lambda *_: None)
    found = chain.explain("given B(2), B(5), not B(3)", top=2)
    assert found.optimal
    assert [(e.hypothesised, e.relative) for e in found.explanations] == [
        (e.hypothesised, approx(e.relative)) for e in expected
    ]


def test_thirty_thousand_bystanders_give_one_culprit_that_is_not_called_proven(model):
    crowd = model(
        "Angry(Person, Time)\nHit(Time)\nKnown(Person)\n0.1: Angry(P, T)\n0.001: Hit(T)\n"
        "0.95: Angry(P, T) -> Angry(P, T+1)\n0.5: Angry(P, T) -> Hit(T+1)",
        [("Known", f"p{n}") for n in range(30_000)],
    )
    answer = crowd.explain("given Hit(40)", top=1)
    assert (answer.optimal, "too many possible causes" in str(answer)) == (False, True)
    assert len({step.event.args for step in answer.best.steps if step.status == "hypothesised"}) == 1


def test_a_question_too_wide_to_search_still_shows_the_known_causes(model):
    wide = model(
        "logged Seen(P, P, Time)\nHidden(P, P, Time)\nKnown(P)\n0.001: Seen(A, B, T)\n0.1: Hidden(A, B, T)\n"
        "0.5: Seen(A, B, T) -> Hidden(C, D, T+1..9)\n0.5: Hidden(A, B, T) -> Seen(C, D, T+1)\n"
        "0.5: Seen(A, B, T) -> Seen(B, A, T+1)\n0.1: Seen(A, B, T) -> not Seen(A, B, T+1)",
        ["Seen(p0, p1, 1)", "Seen(p1, p0, 2)", *(f"Known(p{n})" for n in range(2000))],
    )
    answer = wide.explain("Seen(p1, p0, 2)", top=1)
    assert (answer.optimal, len(answer.best.edges)) == (False, 1)


def test_impossible_observations_are_named(model):
    chain = model("A(Time)\nB(Time)\n0.1: A(T)\n0: B(T)\n0.5: A(T) -> B(T+1)")
    for verb in (chain.ask, chain.explain):
        with pytest.raises(kb.ImpossibleEvidence) as refusal:
            verb("A(7) given B(2), not A(1), A(4)")
        assert set(refusal.value.conflict) == {"B(2)", "not A(1)"}


@pytest.mark.parametrize("when", ["T+0", "T+0..2"])
def test_a_cycle_through_an_inhibitor_is_named(model, when):
    text = "start 0\nA(Time)\nB(Time)\n0.1: A(T)\n0.1: B(T)\n0.5: A(T) -> B(T+0)\n0.5: B(T) -> not A({})"
    with pytest.raises(kb.InputError, match=r"inhibitor or a negated cause: B\(.\) -> A\(.\) -> B\(.\)"):
        model(text.format(when)).ask("A(1)")
