"""Estimates on causal logic models, against brute force and against exact answers."""

import random
from contextlib import suppress
from functools import partial

import pytest
from full_grounding import random_case
from pytest import approx

import kb
from kb.api.questions import question_of
from kb.budget import Budget
from kb.clm.limits import Limits
from kb.clm.queries import ask
from kb.inference.estimate import NotMixed
from kb.inference.part import TooLarge

# Each host's load reaches every other, so that nothing falls apart into small pieces.
GRID = (
    "start 0\nLoad(Host, Time)\nlogged Alarm(Host, Time)\n0.1: Load(H, T)\n0.05: Alarm(H, T)\n"
    "0.04: Load(A, T) -> Load(B, T+1)\n0.6: Load(H, T) -> Alarm(H, T+1)"
)


def sampled(sampler, model, question, seed=0, work=1e7):
    limits = Limits(Budget.start())
    compiled, evidence = model._evidence(question_of(question), None, None, limits)
    return sampler(ask.grounded(compiled, evidence, limits, limits.required).network, limits, seed, work)


@pytest.fixture
def crowd(model):
    return model(GRID, [("Alarm", f"h{host}", 1 + host % 4) for host in range(24)], first=0, last=4)


@pytest.mark.filterwarnings("ignore::kb.KbWarning")
def test_intervals_hold_the_posteriors_of_brute_force():
    holds = {ask.by_gibbs: [], ask.by_importance: []}
    for seed, case in enumerate(map(random_case, range(40))):
        if case.has_negative_cycle or not case.histories():
            continue
        events = random.Random(seed).sample(list(case.formulas), 8)
        truths = ((event, case.posterior(event, len(case.forced) - 1)) for event in events)
        event, truth = next(((e, p) for e, p in truths if p and p < 1 - 1e-9), (None, None))
        for sampler, own in holds.items() if event else ():
            with suppress(NotMixed):
                low, high = sampled(sampler, case.loaded(), f"{case.model.spell(event)} {case.clauses}", seed).interval
                own.append(low <= truth <= high)
    assert len(holds[ask.by_gibbs]) >= 15
    assert len(holds[ask.by_importance]) >= 30
    assert all(sum(own) >= 0.9 * len(own) for own in holds.values())


@pytest.mark.parametrize("sampler", [ask.by_gibbs, ask.by_importance])
@pytest.mark.parametrize(
    "question",
    [
        "Angry(Tom, Bob, 3) and not Fall(Tom, 3) given Punch(Bob, Tom, 2) or Fall(Bob, 2)",
        "Angry(Bob, Tom, 3) given Punch(Bob, Tom, 2), Punch(Tom, Bob, 5) had not Punch(Bob, Tom, 2)",
        "Punch(Bob, Tom, 3) given Punch(Bob, Tom, 2) had not Punch(Bob, Tom, 2) then Punch(Tom, Bob, 5)",
    ],
)
def test_formulas_and_counterfactuals_are_estimated(sampler, question):
    brawl = kb.read("examples/brawl.clm")
    found = sampled(sampler, brawl, question, work=5e7)
    assert found.probability == approx(brawl.ask(question).probability, abs=found.interval[1] - found.interval[0])
    assert found.interval[1] - found.interval[0] < 0.1


def test_chains_that_stay_where_they_started_give_no_interval(model):
    stubborn = model("start 0\nCause(Time)\nSign(Time)\n0.5: Cause(T)\n1e-9: Sign(T)\n0.999999: Cause(T) -> Sign(T+1)")
    question = "Cause(0) and Sign(1)"
    with pytest.raises(NotMixed):
        sampled(ask.by_gibbs, stubborn, question)
    assert sampled(ask.by_importance, stubborn, question).probability == approx(0.5, abs=0.01)


def test_a_cheap_question_stays_exact():
    answer = kb.read("examples/brawl.clm").ask("Angry(Tom, Bob, 3) given Punch(Bob, Tom, 2)", estimate=True)
    assert (answer.probability, answer.exact, answer.interval) == (approx(0.885686, abs=1e-6), True, None)


def test_a_refusal_suggests_an_estimate_which_follows_its_seed(crowd):
    with pytest.raises(kb.OverBudget, match="estimate=True samples"):
        crowd.ask("Load(h1, 2)", memory=1)
    first, again, other = (crowd.ask("Load(h1, 2)", estimate=True, seed=seed, effort=0.05) for seed in (1, 1, 2))
    assert first.to_json() == again.to_json()
    assert first.probability != other.probability
    assert first.interval[0] < first.probability < first.interval[1]
    assert not first.exact
    assert "an estimate with its 95% interval" in str(first)


def test_a_network_that_is_cut_where_it_matters_is_not_sampled(model):
    lasting = model("start 0\nFault(Time)\n1e-6: Fault(T)\n1: Fault(T) -> Fault(T+1)")
    with pytest.raises(kb.OverBudget, match="since"):
        lasting.ask("Fault(999999)", estimate=True, memory=1)


def without_exact_figures(monkeypatch):
    def too_large(*_):
        raise TooLarge

    for module in ("solving.figures", "queries.explain"):
        monkeypatch.setattr(f"kb.clm.{module}.chances", too_large)


def test_predictions_past_the_budget_have_intervals_whatever_the_number_wanted(monkeypatch):
    predict = partial(kb.read("examples/brawl.clm").predict, "given Punch(Bob, Tom, 2)", steps=3, effort=0.3)
    truths = {one.event: one.probability for one in predict().predictions}
    without_exact_figures(monkeypatch)
    many, few = predict(), predict(top=3)
    assert few.predictions == many.predictions[:3]
    for one in many.predictions:
        assert (one.probability, one.exact) == (approx(truths[one.event], abs=one.interval[1] - one.interval[0]), False)
    assert "an estimate" in str(many)


def test_posteriors_past_the_budget_have_intervals_whatever_the_number_of_rivals(monkeypatch):
    question = "given Punch(Bob, Tom, 2), Punch(Tom, Bob, 5) had not Punch(Bob, Tom, 2)"
    explain = partial(kb.read("examples/brawl.clm").explain, question, effort=0.3)
    exact = explain()
    truths = {(step.text, step.world): step.posterior for step in (*exact.best.steps, *exact.after)}
    without_exact_figures(monkeypatch)
    answer = explain()
    assert explain(top=1).best == answer.best
    steps = [step for step in (*answer.best.steps, *answer.after) if not step.exact]
    assert {step.world for step in steps} == {0, 1}
    for step in steps:
        assert step.posterior == approx(truths[step.text, step.world], abs=step.interval[1] - step.interval[0])
    assert "an estimate" in str(answer)


def test_a_figure_that_can_have_no_interval_says_that_it_is_approximate(model, monkeypatch):
    without_exact_figures(monkeypatch)
    certain = model("start 0\nA(Time)\nB(Time)\n0.1: A(T)\n0.1: B(T)\n0.5: A(T) -> A(T+1)\n1: A(T) -> B(T+1)")
    answer = certain.predict("given A(1)", steps=3)
    assert {(one.interval, one.exact) for one in answer.predictions} == {(None, False)}
    assert (answer.predictions[0].event, answer.predictions[0].probability) == ("B(2)", approx(1))
    assert "takes causes as independent" in str(answer)
