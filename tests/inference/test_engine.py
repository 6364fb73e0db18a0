import itertools
import math
import random
import time
from dataclasses import replace
from decimal import Decimal

import brute
import pytest
from pytest import approx

from kb.budget import Budget
from kb.errors import ImpossibleEvidence, InputError, OverBudget
from kb.inference.engine import Engine
from kb.inference.part import TooLarge
from kb.inference.solvers import diagrams, portfolio
from kb.inference.solvers.orders import ORDERS
from kb.loaders.scm import from_text
from kb.logic.formula import Atom, Literal, holds
from kb.logic.question import Question, World
from kb.logic.syntax import parse_question


def ask(text, question, **budget):
    return Engine(from_text(text)).probability(parse_question(question), Budget.start(**budget))


@pytest.fixture(params=["elimination", *(order.__name__ for order in ORDERS)])
def each_engine(request, monkeypatch):
    """Small parts always go to the first diagram, so the others have to be made to take them."""
    turns = [(1 << 13, (order,)) for order in ORDERS if order.__name__ == request.param]
    monkeypatch.setattr(portfolio, "rounds", lambda *_: turns)
    return request.param


def test_probabilities_equal_the_sum_over_all_states(each_engine):
    chance = random.Random(each_engine)
    for _ in range(120):
        model = brute.random_model(chance)
        engine = Engine(model)
        for _ in range(3):
            question = brute.random_question(chance, model)
            expected = brute.probability(model, question)
            if expected is None:
                with pytest.raises(ImpossibleEvidence):
                    engine.probability(question, Budget.start())
                continue
            assert engine.probability(question, Budget.start()) == approx(expected, abs=1e-12)
            everything = {atom: brute.probability(model, question, Atom(atom)) for atom in model.atoms}
            assert engine.marginals(question, model.atoms, Budget.start()) == approx(everything, abs=1e-12)


def test_the_twin_model_agrees_with_abduction_action_and_prediction():
    chance = random.Random(2)
    for _ in range(200):
        model = brute.random_model(chance)
        seen, query = (brute.random_formula(chance, model.atoms, 1) for _ in range(2))
        action = Literal(chance.choice(model.atoms), chance.random() < 0.5)
        abduced = [(s, brute.weight(model, s)) for s in brute.states(model) if holds(seen, brute.solve(model, s, {}))]
        if total := sum(mass for _, mass in abduced):
            predicted = sum(
                m for s, m in abduced if holds(query, brute.solve(model, s, {action.atom: action.positive}))
            )
            question = Question(query, (World((), (seen,)), World((action.formula,))))
            assert Engine(model).probability(question, Budget.start()) == approx(predicted / total, abs=1e-12)


def test_impossible_evidence_names_a_minimal_conflict():
    chance, met = random.Random(3), 0
    while met < 30:
        model = brute.random_model(chance)
        observed = {str(f): f for f in (brute.random_formula(chance, model.atoms, 0) for _ in range(6))}
        question = Question(Atom("u0"), (World((), tuple(observed.values())),))
        if brute.probability(model, question) is None:
            met += 1
            with pytest.raises(ImpossibleEvidence) as refusal:
                Engine(model).probability(question, Budget.start())
            conflict = [observed[text] for text in refusal.value.conflict]
            for some in (conflict, *itertools.combinations(conflict, len(conflict) - 1)):
                found = brute.probability(model, replace(question, worlds=(World((), tuple(some)),)))
                assert (found is None) == (some is conflict)


def test_subtraction_gives_every_marginal_of_a_tree_or_gives_way(monkeypatch):
    """Equal probabilities make terms cancel exactly, and tiny ones are what subtraction cannot weigh."""
    chance = random.Random(4)
    monkeypatch.setattr(portfolio, "rounds", lambda *_: ())
    fits = portfolio._Elimination._fits
    monkeypatch.setattr(
        portfolio._Elimination,
        "_fits",
        lambda self, network, cells: (network._may_subtract or len(self._kinds) == 1) and fits(self, network, cells),
    )
    for _ in range(100):
        names = [f"u{n}" for n in range(6)]
        lines = [f"{chance.choice([0.5, 0.5, 0.1, 1e-9])}: {name}" for name in names]
        for number in range(6):
            inputs = ("not " * (chance.random() < 0.2) + name for name in chance.sample(names, 4))
            lines.append(f"g{number} <-> {chance.choice([' and ', ' or ']).join(inputs)}")
            names.append(f"g{number}")
        model, question = from_text("\n".join(lines)), parse_question("g5 given g5 or g4")
        if brute.probability(model, question) is not None:
            expected = {atom: brute.probability(model, question, Atom(atom)) for atom in names}
            assert Engine(model).marginals(question, names, Budget.start()) == approx(expected, rel=1e-8, abs=0)


RARE = "x <-> a and b or a and c or b and c\n1e-200: a\n1e-200: b\n2e-200: c"


def test_evidence_of_probability_1e_400_gives_the_right_answer(each_engine):
    assert float(ask(RARE, "a given x")) == approx(0.6)
    assert float(ask(RARE, "x given x had not a")) == approx(0.4)
    assert ask(RARE, "x") / Decimal("5e-400") == approx(1)


def test_a_probability_near_one_keeps_the_digits_of_its_complement():
    assert ask("x <-> a or b\n0.999999999999: a\n0.999999999999: b", "not x") == approx(1e-24, rel=1e-12, abs=0)


def test_only_the_probabilities_that_matter_are_needed():
    assert ask("x <-> a and b\n0.5: b", "x given a") == 0.5
    with pytest.raises(InputError, match='"a", which has no probability'):
        ask("x <-> a and b\n0.5: b", "x")


def test_a_long_chain_and_a_wide_gate_need_no_recursion():
    chain = "\n".join(f"x{n + 1} <-> x{n} {'or' if n % 2 else 'and not'} u{n}\n0.001: u{n}" for n in range(3000))
    expected = 0.5
    for n in range(3000):
        expected = expected + (1 - expected) * 0.001 if n % 2 else expected * 0.999
    assert ask(chain + "\n0.5: x0", "x3000") == approx(expected)
    wide = f"x <-> {' or '.join(f'u{n} and s' for n in range(3000))}\n0.5: s\n" + "\n".join(
        f"1e-4: u{n}" for n in range(3000)
    )
    assert ask(wide, "x") == approx(0.5 * (1 - 0.9999**3000))


def hard_model():
    chance = random.Random(0)
    terms = " or ".join(" and ".join(f"u{n}" for n in chance.sample(range(150), 3)) for _ in range(500))
    return f"x <-> {terms}\n" + "\n".join(f"0.1: u{n}" for n in range(150))


def test_a_hard_question_stops_at_its_timeout():
    started = time.monotonic()
    with pytest.raises(OverBudget, match="timeout="):
        ask(hard_model(), "x", timeout=0.5)
    assert time.monotonic() - started < 20


def test_a_hard_question_stops_at_its_memory_cap():
    with pytest.raises(OverBudget, match="memory="):
        ask(hard_model(), "x", memory=4)


@pytest.mark.parametrize("memory", [4, 2048])
def test_a_hard_optional_step_gives_up_after_the_same_work_every_time(memory):
    budgets = [Budget.start(timeout, memory).allowing(1e8) for timeout in (60, 6000)]
    for budget in budgets:
        with pytest.raises(TooLarge):
            Engine(from_text(hard_model())).probability(parse_question("x"), budget)
    assert 0 <= budgets[0].work_left == budgets[1].work_left < 1e8


def test_effort_buys_an_optional_step_its_answer():
    model, question = from_text("x <-> a and b or b and c or a and c\n0.5: a\n0.5: b\n0.5: c"), parse_question("x")
    with pytest.raises(TooLarge):
        Engine(model).probability(question, Budget.start().allowing(100))
    assert Engine(model).probability(question, Budget.start(effort=1e4).allowing(100)) == approx(0.5)


def test_large_diagrams_give_the_same_answer_from_their_own_process(monkeypatch):
    monkeypatch.setattr(diagrams, "_MOST_ON_A_THREAD", 0)
    vote = f"x <-> atleast(15, {', '.join(f'u{n}' for n in range(30))})\n" + "\n".join(f"0.5: u{n}" for n in range(30))
    assert ask(vote, "x") == approx(sum(math.comb(30, k) for k in range(15, 31)) / 2**30)
