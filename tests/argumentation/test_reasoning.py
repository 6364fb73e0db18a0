import random

import brute
import pytest
from pytest import approx

from kb.argumentation import defeasible, probabilistic
from kb.argumentation.argument import framework_of
from kb.argumentation.framework import Framework
from kb.argumentation.knowledge import KnowledgeBase
from kb.argumentation.stable import Stable, probability_of
from kb.budget import Budget
from kb.errors import ImpossibleEvidence
from kb.inference.engine import Engine
from kb.inference.part import TooLarge
from kb.loaders.scm import from_text
from kb.logic.formula import Literal, holds
from kb.logic.syntax import parse_question


def cases(seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        model = brute.random_model(chance, 5)
        question = brute.random_question(chance, model)
        if brute.probability(model, question) is not None:
            yield model, question, brute.outcomes(model, question)


def premises(arguments, role):
    return {frozenset(argument.premises) for argument in arguments if argument.role == role}


def maximal(sets):
    return [one for one in sets if not any(one < other for other in sets)]


def test_explain_gives_exactly_the_minimal_arguments_with_their_posteriors():
    for model, question, outcomes in cases(1, 300):
        reasons = probabilistic.explain(Engine(model), question, Budget.start())
        literals = [Literal(atom, sign) for atom in model.background for sign in (True, False)]
        possible = [state for state, seen, _ in outcomes if seen]
        total = sum(brute.weight(model, state) for state in possible)
        sides = (
            ("for", reasons.count_for, reasons.likeliest_for),
            ("against", reasons.count_against, reasons.likeliest_against),
        )
        for role, count, scenario in sides:
            forcing = [(state, holds(question.query, values) == (role == "for")) for state, _, values in outcomes]
            expected = brute.minimal_arguments(literals, forcing, possible)
            assert premises(reasons.arguments, role) == expected
            assert count == len(expected)
            masses = {}
            for state, value in forcing:
                if value and state in possible and brute.weight(model, state):
                    key = tuple(state[literal.atom] for literal in scenario.state)
                    masses[key] = masses.get(key, 0) + brute.weight(model, state) / total
            assert (scenario is None) == (not masses)
            if scenario:
                assert scenario.probability == approx(max(masses.values()))
                assert masses[tuple(literal.positive for literal in scenario.state)] == approx(scenario.probability)
        for argument in reasons.arguments:
            mass = sum(brute.weight(model, state) for state in possible if brute.fits(argument.premises, state))
            assert argument.probability == approx(mass / total, abs=1e-9)


def test_the_top_arguments_are_the_likeliest_of_all():
    for model, question, _ in cases(2, 300):
        every, best = (probabilistic.explain(Engine(model), question, Budget.start(), top) for top in (None, 2))
        for role in ("for", "against"):
            chances = [[one.probability for one in reasons.arguments if one.role == role] for reasons in (every, best)]
            assert chances[1] == approx(sorted(chances[0], reverse=True)[:2])
        assert best.proven
        assert best.complete == (max(every.count_for, every.count_against) <= 2)


def test_past_the_budget_the_arguments_are_still_true_ones_but_unproven(monkeypatch):
    exact = [probabilistic.explain(Engine(model), question, Budget.start()) for model, question, _ in cases(8, 80)]

    def too_large(*_):
        raise TooLarge

    monkeypatch.setattr(probabilistic, "survey", too_large)
    for (model, question, _), expected in zip(cases(8, 80), exact, strict=True):
        reasons = probabilistic.explain(Engine(model), question, Budget.start())
        assert (reasons.proven, reasons.complete, reasons.count_for) == (False, False, None)
        for role in ("for", "against"):
            found, every = (
                {a.premises: a.probability for a in r.arguments if a.role == role} for r in (reasons, expected)
            )
            assert found == approx({key: every[key] for key in found})
            assert bool(found) == bool(every)


def test_equation_2_equals_the_probability():
    for model, question, _ in cases(3, 150):
        reasons = probabilistic.explain(Engine(model), question, Budget.start())
        concluding = [argument.id for argument in reasons.arguments if argument.role == "for"]
        found = probability_of(framework_of(reasons.arguments, reasons.framework_states), concluding, Budget.start())
        assert found == approx(brute.probability(model, question))


def test_argue_agrees_with_the_maximal_consistent_subsets():
    for model, question, outcomes in cases(4, 400):
        debate = defeasible.argue(model, question, Budget.start())
        assumptions = model.assumptions(model.background)
        kept = {frozenset(a for a in assumptions if brute.fits([a], s)): values for s, seen, values in outcomes if seen}
        worlds = [kept[subset] for subset in maximal(kept)]
        answers = {holds(question.query, values) for values in worlds}
        assert debate.verdict == ("possible" if len(answers) == 2 else "entailed" if True in answers else "refuted")
        possible = [state for state, seen, _ in outcomes if seen]
        for role, witness in (("for", debate.witness_for), ("against", debate.witness_against)):
            forcing = [(s, holds(question.query, values) == (role == "for")) for s, seen, values in outcomes if seen]
            assert premises(debate.arguments, role) == brute.minimal_arguments(assumptions, forcing, possible)
            assert (witness is not None) == ((role == "for") in answers)
            assert witness is None or any(one.role == role and one.id in witness.arguments for one in debate.arguments)
        concluding = {argument.id for argument in debate.arguments if argument.role == "for"}
        extensions = Stable(framework_of(debate.arguments), Budget.start()).extensions()
        assert debate.complete
        assert {not concluding.isdisjoint(extension) for extension in extensions} == answers
        everywhere = {
            Literal(atom, value) for atom, value in worlds[0].items() if all(w[atom] == value for w in worlds)
        }
        assert set(defeasible.entailed(model, question, Budget.start())) == everywhere


def test_every_path_leads_from_the_premises_to_the_conclusion():
    for model, question, _ in cases(5, 200):
        explained = probabilistic.explain(Engine(model), question, Budget.start())
        for argument in (*explained.arguments, *defeasible.argue(model, question, Budget.start()).arguments):
            reached = {(premise.formula, 0) for premise in argument.premises}
            for step in argument.path:
                assert set(step.grounds) <= reached
                reached.add(step.result)
            assert argument.conclusion in reached


def test_a_verdict_needs_no_listing_of_2_to_the_100_extensions():
    model = from_text("\n".join(f"p{n} <-> a{n} or b{n}\nassume not a{n}, not b{n}" for n in range(100)))
    given = "given " + ", ".join(f"p{n}" for n in range(100))
    for query, verdict in (("a7", "possible"), ("a7 xor b7", "entailed"), ("a7 and b7", "refuted")):
        assert defeasible.argue(model, parse_question(f"{query} {given}"), Budget.start()).verdict == verdict


def test_a_cut_framework_says_so_and_keeps_the_full_count():
    model = from_text("x <-> " + " and ".join(f"(a{n} or b{n})" for n in range(80)))
    debate = defeasible.argue(model, parse_question("x"), Budget.start())
    assert (debate.verdict, debate.complete, debate.count_for) == ("possible", False, 2**80)


def test_a_cut_framework_s_arguments_stand_as_in_the_whole_one():
    for model, question, _ in cases(9, 150):
        whole, cut = (defeasible.argue(model, question, Budget.start(), top) for top in (None, 1))
        statuses = Stable(framework_of(whole.arguments), Budget.start()).statuses()
        expected = {str(argument): statuses[argument.id] for argument in whole.arguments}
        assert all(cut.statuses.get(one.id, expected[str(one)]) == expected[str(one)] for one in cut.arguments)


def test_an_argument_keeps_a_probability_below_the_range_of_floats():
    reasons = probabilistic.explain(
        Engine(from_text("x <-> a and b\n1e-200: a\n1e-200: b")), parse_question("x"), Budget.start()
    )
    assert float(reasons.arguments[0].probability.scaleb(400)) == approx(1)


def test_general_knowledge_bases_agree_with_definition_1():
    chance = random.Random(6)
    names = ["a", "b", "c", "d"]
    states = [{name: name in true for name in names} for true in brute.subsets(names)]
    for _ in range(300):
        fact, query, *assumptions = (brute.random_formula(chance, names, 1) for _ in range(chance.randint(2, 7)))
        base = KnowledgeBase([str(fact)], map(str, assumptions))
        fitting = [
            (frozenset(a for a in assumptions if holds(a, state)), state) for state in states if holds(fact, state)
        ]
        if not fitting:
            with pytest.raises(ImpossibleEvidence):
                base.argue(str(query))
            continue
        answers = {
            all(holds(query, state) for kept, state in fitting if kept == subset)
            for subset in maximal({kept for kept, _ in fitting})
        }
        assert base.argue(str(query)).verdict == (
            "possible" if len(answers) == 2 else "entailed" if True in answers else "refuted"
        )


def test_stable_extensions_are_those_of_definition_3():
    chance = random.Random(7)
    for _ in range(300):
        names = tuple("abcdefg"[: chance.randint(0, 7)])
        framework = Framework(
            names, tuple((a, b) for a in names for b in names if chance.random() < (0.03 if a == b else 0.3))
        )
        expected = brute.stable_extensions(framework)
        solver = Stable(framework, Budget.start())
        assert sorted(map(sorted, solver.extensions())) == sorted(map(sorted, expected))
        for name, status in solver.statuses().items():
            inside = [name in extension for extension in expected]
            assert status == ("defeated" if not any(inside) else "accepted" if all(inside) else "undecided")
