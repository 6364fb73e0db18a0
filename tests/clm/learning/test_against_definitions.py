"""Learning against the definitions, written out one ground event at a time."""

import math
import random
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl
import pytest
from pytest import approx

import kb
from kb.budget import Budget
from kb.clm.learning.backtest import Intensity, backtest
from kb.clm.learning.discovery import SearchOptions, discover
from kb.clm.learning.fitting import fit
from kb.clm.learning.log import Log
from kb.clm.model import Event, Variable
from kb.errors import InputError
from kb.loaders.clm import from_text

SCHEMA = {"predicate": pl.String, "args": pl.List(pl.String), "tick": pl.Int64, "holds": pl.Boolean}
PEOPLE = ["a", "b", "c"]
NEAR = {("Near", ("a", "b"), 0), ("Near", ("b", "c"), 0), ("Near", ("c", "c"), 0)}
EVERYTHING = from_text("""
    start 0
    logged A(P, Time)
    logged B(P, P, Time)
    Near(P, P)
    0.2: A(X, T)
    0.05: B(X, Y, T)
    0.2: B(X, X, T)
    0.5: A(X, T) and Near(X, Y) and X != Y -> B(X, Y, T+1..3)
    0.1: A(X, T-1) and not B(X, Z, T) -> B(X, "a", T+1)
    0.1: not A(X, T) and X != Y -> B(X, Y, T+1..2)
    0.1: B(Z, X, T) -> A(X, T+2)
    0.6: B(X, X, T) -> not A(X, T+1..2)
""")
DECLARED = "logged A(P, Time)\nlogged B(P, Time)\nlogged C(P, Time)\nlogged D(P, Time)\nNear(P, P)\n"
PRIORS = "".join(f"0.03: {name}(X, T)\n" for name in "ABCD")
KNOWN = from_text(f"""{DECLARED}{PRIORS}
    0.6: A(X, T) -> B(X, T+2..3)
    0.5: B(A, T) and Near(A, X) -> C(X, T+1)
    0.7: C(X, T) -> D(X, T+0)
""")


def chance(model, true, event):
    name, args, tick = event
    spared = {True: 1.0, False: 1.0}
    for formula in (formula for formula in model.formulas if formula.effect.predicate == name):
        terms = [term for condition in (*formula.causes, formula.effect) for term in condition.terms]
        variables = list({term for term in terms if isinstance(term, Variable)})
        for values in product(PEOPLE, repeat=len(variables)):
            value = {term: term for term in terms} | dict(zip(variables, values, strict=True))
            if tuple(map(value.get, formula.effect.terms)) != args or any(
                value[left] == value[right] for left, right in formula.distinct
            ):
                continue
            for late in range(formula.width):
                ticks = [0 if cause.lag is None else tick - late - cause.lag for cause in formula.causes]
                if all(
                    at >= 0 and ((cause.predicate, tuple(map(value.get, cause.terms)), at) in true) == cause.positive
                    for cause, at in zip(formula.causes, ticks, strict=True)
                ):
                    spared[formula.effect.positive] *= 1 - formula.coin
    return (1 - spared[True]) * spared[False]


def ground_events(model, ticks):
    logged = [predicate for predicate in model.predicates.values() if predicate.kind == "logged"]
    return [(p.name, args, tick) for tick in ticks for p in logged for args in product(PEOPLE, repeat=len(p.types))]


def sampled(model, ticks):
    draw, true = random.Random(1), set(NEAR)
    for event in ground_events(model, range(ticks)):
        if draw.random() < chance(model, true, event):
            true.add(event)
    frame = pl.DataFrame([(name, list(args), tick, True) for name, args, tick in sorted(true)], SCHEMA, orient="row")
    return true, frame, {name: [(0, ticks - 1)] for name in model.predicates if name != "Near"}


def log_likelihood(model, true, ticks):
    chances = ((event, chance(model, true, event)) for event in ground_events(model, ticks))
    return sum(math.log(p if event in true else 1 - p) for event, p in chances)


@pytest.fixture(scope="module")
def known_log():
    return sampled(KNOWN, 3000)[1:]


def test_the_fit_is_the_maximum_of_the_likelihood_by_definition():
    true, frame, coverage = sampled(EVERYTHING, 80)
    learned = fit(EVERYTHING, frame, coverage)
    best = log_likelihood(learned.model, true, range(80))
    assert learned.log_likelihood == approx(best, abs=1e-3)
    for number, step in product(range(len(EVERYTHING.formulas)), (-0.01, 0.01)):
        formulas = list(learned.model.formulas)
        formulas[number] = replace(formulas[number], probability=abs(formulas[number].probability + step))
        assert log_likelihood(replace(learned.model, formulas=tuple(formulas)), true, range(80)) < best


def test_a_tick_counts_only_where_its_causes_are_covered():
    true, frame, _ = sampled(EVERYTHING, 80)
    learned = fit(EVERYTHING, frame, {name: [(0, 29), (50, 79)] for name in "AB"})
    assert learned.events == sum(name != "Near" and not 30 <= tick < 53 for name, _, tick in true)


def test_formulas_with_an_open_predicate_keep_their_numbers(known_log):
    model = from_text(f"{DECLARED}H(P, Time)\n{PRIORS}0.123: H(X, T)\n0.456: H(X, T) -> A(X, T+1)")
    learned = fit(model, *known_log)
    assert learned.model.formulas[-2:] == model.formulas[-2:]
    assert "each keeps its number" in str(learned)


def test_discovery_recovers_a_known_model_as_a_file_that_loads(known_log):
    learned = discover(from_text(DECLARED + PRIORS), *known_log)
    found = {formula.body: formula.probability for formula in learned.model.formulas}
    assert found == approx({formula.body: formula.probability for formula in KNOWN.formulas}, rel=0.25)
    assert from_text(str(learned)) == learned.model
    assert "associations in time" in str(learned)


def test_discovery_finds_two_causes_that_act_only_together():
    model = from_text(f"{DECLARED}{PRIORS}0.2: A(X, T)\n0.2: B(X, T)\n0.8: A(X, T) and B(X, T) -> C(X, T+1)")
    learned = discover(from_text(DECLARED + PRIORS), *sampled(model, 1500)[1:])
    (found,) = (formula for formula in learned.model.formulas if formula.causes)
    assert sorted(cause.predicate for cause in found.causes) == ["A", "B"]
    assert found.probability == approx(0.8, abs=0.1)


def test_links_can_be_required_and_forbidden(known_log):
    learned = discover(from_text(DECLARED + PRIORS), *known_log, SearchOptions(require=["D -> A"], forbid=["A -> *"]))
    links = {(cause.predicate, f.effect.predicate) for f in learned.model.formulas for cause in f.causes}
    assert ("D", "A") in links
    assert "A" not in dict(links)
    with pytest.raises(InputError, match="both required and forbidden"):
        discover(KNOWN, *known_log, SearchOptions(require=["A -> B"], forbid=["* -> B"]))


def test_a_backtest_ranks_as_a_naive_scorer_does():
    true, frame, coverage = sampled(EVERYTHING, 80)

    def latest(event):
        return max((tick for name, args, tick in true if (name, args) == event[:2] and tick < event[2]), default=-1)

    result = backtest(EVERYTHING, frame, coverage, 40)
    for scores, score in ((result.model, lambda e: round(chance(EVERYTHING, true, e), 10)), (result.baseline, latest)):
        ranks = []
        for name, args, tick in (event for event in true if event[2] >= 40):
            for n in range(len(args)):
                own, rivals = score((name, args, tick)), [(name, (*args[:n], p, *args[n + 1 :]), tick) for p in PEOPLE]
                ranks.append(1 + sum((score(r) > own) + (score(r) == own) / 2 for r in rivals if r not in true))
        assert scores.mrr == approx(np.mean(1 / np.array(ranks)))
        assert scores.hits[1] == approx(np.mean(np.array(ranks) <= 1))


def test_a_backtest_ranks_by_the_probabilities_that_predict_gives(tmp_path):
    true, frame, coverage = sampled(EVERYTHING, 6)
    # Only stored facts can be static, so here nobody is near anybody.
    frame = frame.filter(pl.col("predicate") != "Near")
    (tmp_path / "all.clm").write_text(str(EVERYTHING))
    events = ground_events(EVERYTHING, range(6))
    given = ", ".join("not " * (event not in true) + EVERYTHING.spell(Event(*event)) for event in events)
    predicted = kb.read(tmp_path / "all.clm").predict(f"B(a, ?y, 6) given {given}", threshold=0).predictions
    formulas, budget = [f for f in EVERYTHING.formulas if f.effect.predicate == "B"], Budget.start()
    forecast = Intensity.of(formulas, Log.of(EVERYTHING, frame, coverage), budget)
    chances = np.exp(forecast.log_chances(np.array([[6, 0, 0]]), 2, 3, budget))[0]
    own = {f"B(a, {person}, 6)": p for person, p in zip(PEOPLE, chances, strict=True)}
    assert predicted
    assert [one.probability for one in predicted] == approx([own[one.event] for one in predicted])
