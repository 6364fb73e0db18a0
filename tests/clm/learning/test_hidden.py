"""Fitting formulas that touch hidden events, and the intervals of all fitted numbers."""

import math
import random

import numpy as np
import pytest
from full_grounding import random_case
from pytest import approx

import kb

FAULTY = """start 0
Fault(Host, Time)
logged Alert(Host, Time)
Watched(Host)
{}: Fault(H, T) -> Fault(H, T+1)
{}: Fault(H, T) -> Alert(H, T+1)
{}: Fault(H, T)
{}: Alert(H, T)
"""
TRUE = (0.9, 0.6, 0.005, 0.005)


@pytest.fixture(scope="module")
def alerts():
    chance, fault, found = np.random.default_rng(1), np.zeros(20, bool), []
    for tick in range(600):
        heard = chance.random(20) > (1 - TRUE[3]) * (1 - TRUE[1] * fault)
        fault = chance.random(20) > (1 - TRUE[2]) * (1 - TRUE[0] * fault)
        found += [("Alert", host, tick) for host in heard.nonzero()[0].tolist()]
    return found + [("Watched", host) for host in range(20)]


def test_the_likelihood_is_that_of_the_full_grounding():
    checked = 0
    for case in (random_case(seed, clauses=False) for seed in range(60)):
        is_simple = case.covered.get("L") == [(0, 3)] and all(len(block) == 1 for block in case.blocks.values())
        is_simple &= not any(case.graph.has_edge(e, e) for e in case.graph) and "logged state" not in case.text
        if is_simple and "signal" not in case.text and (histories := case.histories()):
            learned = case.loaded().learn(keep=range(1, len(case.model.formulas) + 1))
            assert learned.log_likelihood == approx(math.log(sum(weight for weight, _ in histories)), abs=1e-6)
            checked += 1
    assert checked > 5


def test_a_persisting_fault_is_recovered_from_wrong_numbers(model, alerts):
    learned = model(FAULTY.format(0.3, 0.2, 0.1, 0.05), alerts, first=0, last=599).learn()
    for one, true in zip(learned.formulas, TRUE, strict=True):
        assert one.interval[0] < true < one.interval[1] < min(true + 0.05, 4 * true)
    assert sum(learned.formulas[at].explains for at in (1, 3)) == approx(learned.events, rel=0.01)


def test_a_formula_can_be_held_by_its_number_or_its_text(model, alerts):
    faulty = model(FAULTY.format(0.85, 0.2, 0.1, 0.002), alerts, first=0, last=599)
    learned = faulty.learn(keep=[1, "0.002: Alert(H,T)"])
    assert [(one.probability, one.kept) for one in learned.formulas[::3]] == [
        (p, "it was held fixed") for p in (0.85, 0.002)
    ]
    assert learned.formulas[1].probability == approx(0.6, abs=0.05)
    with pytest.raises(kb.InputError, match='Did you mean "Alert'):
        faulty.learn(keep="Alrt(H, T)")


def test_numbers_that_only_act_together_keep_their_values(model):
    chance = random.Random(0)
    events = [(name, tick) for tick in range(1, 2000) for name in ("Seen", "Other") if chance.random() < 0.1]
    text = "start 0\nH(Time)\nlogged Seen(Time)\nlogged Other(Time)\n"
    text += "0.3: H(T)\n0.2: H(T) -> Seen(T+1)\n0: Seen(T)\n0.5: Other(T)"
    learned = model(text, events, first=0, last=1999).learn(keep=3)
    assert [(one.probability, one.kept) for one in learned.formulas[:2]] == [
        (p, "the facts cannot identify it") for p in (0.3, 0.2)
    ]
    assert learned.formulas[3].probability == approx(0.1, abs=0.02)


def test_a_model_too_entangled_to_fit_is_left_as_it_is(model):
    text = "start 0\nAngry(P, Time)\nlogged Noise(Time)\nKnown(P)\n"
    text += "0.1: Angry(P, T)\n0.001: Noise(T)\n0.2: Angry(P, T) -> Noise(T+1)"
    learned = model(text, ["Noise(1)", "Noise(5)", *(("Known", n) for n in range(40))]).learn()
    assert [(one.probability, "entangled" in one.kept) for one in learned.formulas] == [
        (p, True) for p in (0.1, 0.001, 0.2)
    ]


def test_the_intervals_of_a_logged_model_hold_the_truth_about_nineteen_times_in_twenty(model):
    text = "start 0\nlogged A(Time)\nlogged B(Time)\nlogged C(Time)\n0.2: A(T)\n0.3: C(T)\n0.05: B(T)\n"
    blank, held = model(text + "0.5: A(T) -> B(T+1)\n0.6: C(T) -> not B(T+1)"), []
    for seed in range(20):
        a, c, prior, caused, blocked = np.random.default_rng(seed).random((5, 1500)) < [
            [0.2],
            [0.3],
            [0.05],
            [0.5],
            [0.6],
        ]
        b = (prior | (caused & np.append(False, a[:-1]))) & ~(blocked & np.append(False, c[:-1]))
        blank.add_facts(
            [(name, tick) for name, own in zip("ABC", (a, b, c), strict=True) for tick in own.nonzero()[0].tolist()],
            first=0,
            last=1499,
        )
        found = blank.learn().formulas
        held += [
            one.interval[0] < true < one.interval[1] < true + 0.2
            for one, true in zip(found, (0.2, 0.3, 0.05, 0.5, 0.6), strict=True)
        ]
        blank.take_back()
    assert 88 <= sum(held) <= 99
