"""Estimates on causal models, against the exact engine."""

import random

import pytest
from pytest import approx

import kb
from kb.api.questions import question_of
from kb.budget import Budget
from kb.inference.engine import Engine
from kb.inference.estimate import NotMixed
from kb.inference.importance import estimate
from kb.logic.formula import Atom, all_of, any_of, negation
from kb.logic.model import Background, TableVariable, causal_model


def circuit(chance):
    background = {f"b{at}": Background(chance.choice([1e-6, 1e-3, 0.05, 0.5, 0.999])) for at in range(12)}
    names, equations = list(background), {}
    for at in range(16):
        inputs = [negation(Atom(one)) if chance.random() < 0.2 else Atom(one) for one in chance.sample(names, 3)]
        equations[f"g{at}"] = chance.choice([all_of, any_of])(inputs)
        names.append(f"g{at}")
    return causal_model(equations, background), list(equations)


def network(chance):
    variables = {}
    for at in range(8):
        parents = tuple(chance.sample(list(variables), min(at, 2)))
        rows = [[chance.choice([1e-4, 0.1, 1, 1]) for _ in "abc"] for _ in range(3 ** len(parents))]
        variables[f"V{at}"] = TableVariable(tuple("abc"), parents, tuple(one / sum(row) for row in rows for one in row))
    model = causal_model({}, variables=variables, coupling=chance.choice(["independent", "monotone"]))
    return model, [f"{name}={chance.choice('abc')}" for name in variables]


@pytest.mark.parametrize("made", [circuit, network])
def test_intervals_hold_the_exact_answer_however_rare_the_evidence(made):
    holds = []
    for seed in range(80 if made is circuit else 30):
        chance = random.Random(seed)
        model, atoms = made(chance)
        query, first, second, forced = chance.sample(atoms, 4)
        clause = chance.choice(["", f"do {forced}", f"had {forced}"])
        question = question_of(f"{query} given {first}, not {second} {clause}")
        try:
            truth = Engine(model).probability(question, Budget.start())
        except kb.ImpossibleEvidence:
            with pytest.raises(kb.ImpossibleEvidence):
                estimate(model, question, Budget.start(), seed, 5e6)
            continue
        try:
            value, interval = estimate(model, question, Budget.start(), seed, 5e6)
        except NotMixed:
            continue
        if interval:
            holds.append(interval[0] <= truth <= interval[1])
        else:
            assert value == approx(truth)
    assert len(holds) >= 20
    assert sum(holds) >= 0.9 * len(holds)


def test_an_event_with_many_rare_ways_to_happen_is_right_or_refused():
    background = {f"b{at}": Background(1e-4) for at in range(60)}
    ways = [all_of(Atom(f"b{(3 * way + at) % 60}") for at in range(6)) for way in range(20)]
    model = causal_model({"top": any_of(ways)}, background)
    for seed in range(4):
        try:
            low, high = estimate(model, question_of("top"), Budget.start(), seed, 2e7).interval
        except NotMixed:
            continue
        assert low <= 20e-24 <= high


def test_too_little_work_is_a_refusal():
    with pytest.raises(kb.OverBudget, match=r"no estimate that can be trusted.*effort"):
        kb.read("examples/surfer.scm").ask("submersion given drowning", estimate=True, effort=1e-9)


@pytest.mark.parametrize(
    ("question", "options", "message"),
    [
        ("drowning", {"seed": 1}, "add estimate=True"),
        ("drowning", {"seed": -1, "estimate": True}, "at least 0"),
        ("*", {"estimate": True}, "one query"),
    ],
)
def test_options_that_do_not_fit_are_named(question, options, message):
    with pytest.raises(kb.InputError, match=message):
        kb.read("examples/surfer.scm").ask(question, **options)
