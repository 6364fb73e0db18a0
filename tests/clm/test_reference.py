"""The brawl's figures, and the two cases with logs."""

import itertools
import random
from pathlib import Path

import pytest
from pytest import approx

import kb
from kb import InputError

EXAMPLES = Path(__file__).parents[2] / "examples"
BRAWL = kb.read(EXAMPLES / "brawl.clm")
OUTAGE = (EXAMPLES / "outage.clm").read_text().replace("tick 1 minute", "")
FIGURE_1 = "given Punch(B,T,1), Fall(T,2), Punch(T,B,3)"
FIGURE_4A = "given Punch(B,T,2), Punch(T,B,5)"
FIGURE_4B = f"{FIGURE_4A} had not Punch(B,T,2)"
FIGURE_4C = "given Punch(B,T,2) had not Punch(B,T,2) then Punch(T,B,5)"
FORCED = "do not Punch(B,T,2) given Punch(T,B,5)"


def short(texts):
    return " ".join(text.replace(" ", "") for text in texts)


@pytest.mark.parametrize(
    ("question", "hypothesised", "next_best"),
    [
        (FIGURE_1, "Angry(B,T,0) Angry(T,B,2)", 0.349515),
        (FIGURE_4A, "Angry(B,T,1) Angry(T,B,3) Angry(T,B,4)", 0.511485),
        (FIGURE_4B, "Angry(B,T,1) Angry(T,B,3) Angry(T,B,4)", 0.511485),
        (FIGURE_4C, "Angry(B,T,1) Angry(B,T,2) Punch(B,T,3) Angry(T,B,4)", 0.705605),
        (FORCED, "Angry(T,B,4)", 0.349515),
    ],
)
def test_the_brawl_is_explained_as_in_the_paper(question, hypothesised, next_best):
    answer = BRAWL.explain(question, top=2)
    assert answer.optimal
    assert short(answer.explanations[0].hypothesised) == hypothesised
    assert answer.explanations[1].relative == approx(next_best, abs=1e-6)


@pytest.mark.parametrize(
    ("query", "clauses", "expected"),
    [
        ("Angry(B,T,0)", FIGURE_1, 0.741007),
        ("Angry(T,B,2)", FIGURE_1, 0.995365),
        ("Angry(B,T,1)", FIGURE_4A, 0.852374),
        ("Angry(B,T,3)", FIGURE_4A, 0.058489),
        ("Angry(B,T,3)", FIGURE_4B, 0.584889),
        ("Angry(T,B,3)", FIGURE_4B, 0.263274),
        ("Punch(B,T,3)", FIGURE_4C, 0.381673),
        ("Punch(B,T,3)", FORCED, 0.192145),
    ],
)
def test_the_brawl_has_these_posteriors(query, clauses, expected):
    assert BRAWL.ask(f"{query} {clauses}").probability == approx(expected, abs=1e-6)


def test_prediction_gives_figure_3():
    found = {one.event: one for one in BRAWL.predict("given Punch(B,T,2)", steps=3).predictions}
    for event, expected in (("Angry(T, B, 3)", 0.885686), ("Punch(T, B, 4)", 0.229207), ("Angry(B, T, 5)", 0.371955)):
        assert (found[event].probability, found[event].exact) == (approx(expected, abs=1e-6), True)
    assert short(found["Punch(T, B, 4)"].chain) == "Punch(B,T,2) Angry(T,B,3) Punch(T,B,4)"


def test_a_pattern_ranks_the_constants():
    assert [one.event for one in BRAWL.predict("Fall(?who) given Punch(B,T,2)").predictions] == ["Fall(T, 3)"]


def test_after_a_prevented_punch_one_anger_persists_and_the_other_fades():
    steps = {step.text: step for step in BRAWL.explain(FIGURE_4B).after}
    assert (steps["Angry(B, T, 3)"].before, steps["Angry(B, T, 3)"].posterior) == approx((0.058489, 0.584889), abs=1e-6)
    assert steps["Angry(T, B, 3)"].posterior == approx(0.263274, abs=1e-6)
    assert steps["Punch(B, T, 2)"].status == "forced"


def test_the_greedy_search_ends_in_figure_1b():
    answer = BRAWL.explain(FIGURE_1, method="greedy")
    assert answer.best.posteriors == approx({"Angry(B, T, 0)": 0.741007, "Angry(T, B, 2)": 0.996174}, abs=1e-6)
    assert answer.likelihood == approx(0.00331867, abs=1e-8)


@pytest.fixture
def outage(model):
    alerts = [
        ("Alert", name, "errors", tick + late) for late, name in enumerate(("db", "api")) for tick in range(5, 20)
    ]
    return model(OUTAGE, ["Calls(api, db)", "Deploy(db, 0)", *alerts], first=0, last=30)


def test_an_outage_blames_the_database_alone(outage):
    answer = outage.explain(top=2)
    assert answer.optimal
    assert answer.best.hypothesised == [f"Fault(db, {tick})" for tick in range(4, 19)]
    assert outage.ask("Fault(api, 10)").probability == approx(0.002869, abs=1e-6)


def test_one_event_is_explained_by_what_leads_to_it(outage):
    best = outage.explain("Alert(api, errors, 7)").best
    assert best.hypothesised == ["Fault(db, 4)", "Fault(db, 5)"]
    assert best.steps[0].text == "Deploy(db, 0)"


def test_forcing_what_the_log_settles_suggests_had(outage):
    with pytest.raises(InputError, match='"had not Deploy'):
        outage.ask("Fault(db, 10) do not Deploy(db, 0)")
    assert outage.ask("Deploy(db, 20) do Deploy(db, 20)", until=19).probability == 1


def test_an_unseen_consequence_counts_against_its_cause(model):
    crash = model(
        """Down(Time)\nSlow(Time)\nCrash(Time)\nPage(Time)
        0.01: Down(T)\n0.001: Slow(T)\n0: Crash(T)\n0: Page(T)
        0.9: Down(T) -> Slow(T+1)\n0.999: Down(T) -> Crash(T+1)\n0.999: Crash(T) -> Page(T+1)"""
    )
    best, rival = crash.explain("given Slow(1), not Page(2)", top=2).explanations
    assert (best.hypothesised, rival.hypothesised) == ([], ["Down(0)"])
    assert crash.ask("Down(0) given Slow(1), not Page(2)").probability == approx(0.01785, abs=1e-5)


def leak(model, prior, *crashes):
    found = model(
        f"""logged Deploy(Time)\nLeak(Time)\nlogged Crash(Time)\n0.01: Deploy(T)\n{prior}: Leak(T)\n{prior}: Crash(T)
        0.5: Deploy(T) -> Leak(T+1)\n0.999: Leak(T) -> Leak(T+1)\n0.02: Leak(T) -> Crash(T+1)"""
    )
    found.add_facts(["Deploy(1)", "not Crash(0)", *(("Crash", tick) for tick in crashes)], first=0, last=70)
    return found


@pytest.mark.parametrize("prior", [0, 1e-7])
def test_the_window_widens_to_a_cause_long_before_the_event(model, prior):
    answer = leak(model, prior, 70).explain("Crash(70)", top=2)
    assert (answer.best.steps[0].text, answer.optimal) == ("Deploy(1)", True)


@pytest.mark.parametrize("crashes", [(), (70,)])
def test_prediction_remembers_a_cause_long_ago(model, crashes):
    leaking = leak(model, 0, *crashes)
    found = {one.event: one.probability for one in leaking.predict().predictions}
    assert found["Leak(71)"] == approx(leaking.ask("Leak(71)").probability)


def test_prediction_goes_through_a_wide_window(model):
    deployed = model(OUTAGE, ["Deploy(db, 0)", "not Alert(db, errors, 0)"])
    assert "Alert(db, errors, 10)" in [one.event for one in deployed.predict(steps=10).predictions]


def test_the_greedy_search_tells_impossible_from_far_fetched(model):
    chain = model("A(Time)\nB(Time)\nC(Time)\n0.1: A(T)\n0: B(T)\n0: C(T)\n0.9: A(T) -> B(T+1)\n0.9: B(T) -> C(T+1)")
    assert chain.explain("given C(2)", method="greedy").best.hypothesised == ["A(0)", "B(1)"]
    with pytest.raises(InputError, match="impossible evidence"):
        model("C(Time)\n0.1: C(T)\n1: C(T) -> C(T+1)").explain("given C(0), not C(2)", method="greedy")


@pytest.fixture
def many_formulas(model):
    """Each of 16 kinds of event on any of 40 things foretells each kind on that thing, by chances that all differ."""
    lines, chance = ["start 0", "logged E(Thing, Kind, Time)", "1e-4: E(X, K, T)"], random.Random(0)
    pairs = itertools.product(range(16), repeat=2)
    lines += [f'{0.5 * 0.99**n}: E(X, "{a}", T) -> E(X, "{b}", T+1..4)' for n, (a, b) in enumerate(pairs)]
    events = sorted({("E", f"t{chance.randrange(40)}", str(chance.randrange(16)), n // 100) for n in range(1200)})
    return model("\n".join(lines), events), events


def test_a_prediction_that_leaves_weak_formulas_says_so_and_keeps_exact_figures(many_formulas):
    model, _ = many_formulas
    whole, cut = model.predict(top=1000), model.predict(top=3, effort=0.005)
    assert (whole.complete, cut.complete) == (True, False)
    figures = {one.event: one.probability for one in whole.predictions}
    assert [(one.probability, one.exact) for one in cut.predictions] == [
        (approx(figures[one.event]), True) for one in cut.predictions
    ]
    assert whole.predictions[0].probability == approx(model.ask(whole.predictions[0].event).probability)


def test_an_event_with_many_causes_keeps_them_all_in_a_graph_of_bounded_size(many_formulas):
    model, events = many_formulas
    _, thing, kind, tick = max(events, key=lambda one: one[-1])
    answer = model.explain(f"E({thing}, {kind}, {tick})", effort=0.02)
    steps, edges = answer.best.steps, answer.best.edges
    causes = {steps[edge.cause].event for edge in edges if steps[edge.effect].event == ("E", (thing, kind), tick)}
    assert causes == {("E", (a, b), t) for _, a, b, t in events if a == thing and 1 <= tick - t <= 4}
    assert not answer.complete
    assert len(edges) < 100
