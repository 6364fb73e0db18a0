"""The brawl's figures, and the two cases with logs."""

import itertools
import random
from pathlib import Path

import pytest
from grounding import inquiry
from pytest import approx

from kb.clm import explanation, forward
from kb.clm.explanation import explain
from kb.clm.facts.source import FactTable
from kb.clm.model import Event
from kb.clm.outlook import afterwards
from kb.clm.prediction import predict
from kb.clm.probability import ask
from kb.errors import InputError
from kb.loaders import clm

EXAMPLES = Path(__file__).parents[2] / "examples"
BRAWL = clm.read(EXAMPLES / "brawl.clm")
OUTAGE = clm.from_text((EXAMPLES / "outage.clm").read_text().replace("tick 1 minute", ""))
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
    account = explain(inquiry(BRAWL, question), 2)
    assert account.optimal
    assert short(account.explanations[0].hypothesised) == hypothesised
    assert account.explanations[1].relative == approx(next_best, abs=1e-6)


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
    assert ask(inquiry(BRAWL, f"{query} {clauses}")) == approx(expected, abs=1e-6)


def test_prediction_gives_figure_3():
    found = {BRAWL.spell(one.event): one for one in predict(inquiry(BRAWL, "given Punch(B,T,2)"), 3)[0]}
    for event, expected in (("Angry(T, B, 3)", 0.885686), ("Punch(T, B, 4)", 0.229207), ("Angry(B, T, 5)", 0.371955)):
        assert (found[event].probability, found[event].exact) == (approx(expected, abs=1e-6), True)
    assert short(map(BRAWL.spell, found["Punch(T, B, 4)"].chain)) == "Punch(B,T,2) Angry(T,B,3) Punch(T,B,4)"


def test_a_pattern_ranks_the_constants():
    found = predict(inquiry(BRAWL, "Fall(?who) given Punch(B,T,2)"), 1).predictions
    assert [BRAWL.spell(one.event) for one in found] == ["Fall(T, 3)"]


def test_after_a_prevented_punch_one_anger_persists_and_the_other_fades():
    asked = inquiry(BRAWL, FIGURE_4B)
    steps = {step.text: step for step in afterwards(asked, explain(asked, 1).explanations[0])[0]}
    assert (steps["Angry(B, T, 3)"].before, steps["Angry(B, T, 3)"].posterior) == approx((0.058489, 0.584889), abs=1e-6)
    assert steps["Angry(T, B, 3)"].posterior == approx(0.263274, abs=1e-6)
    assert steps["Punch(B, T, 2)"].status == "forced"


def test_the_greedy_search_ends_in_figure_1b():
    account = explain(inquiry(BRAWL, FIGURE_1), 1, "greedy")
    assert account.explanations[0].posteriors == approx(
        {"Angry(B, T, 0)": 0.741007, "Angry(T, B, 2)": 0.996174}, abs=1e-6
    )
    assert account.likelihood == approx(0.00331867, abs=1e-8)


def outage_log():
    events = [Event("Calls", ("api", "db")), Event("Deploy", ("db",), 0)]
    events += [
        Event("Alert", (service, "errors"), tick + late)
        for late, service in enumerate(("db", "api"))
        for tick in range(5, 20)
    ]
    return FactTable(OUTAGE, [(event, True) for event in events], {"Alert": [(0, 30)], "Deploy": [(0, 30)]})


def test_an_outage_blames_the_database_alone():
    account = explain(inquiry(OUTAGE, "", outage_log()), 2)
    assert account.optimal
    assert account.explanations[0].hypothesised == [f"Fault(db, {tick})" for tick in range(4, 19)]
    assert ask(inquiry(OUTAGE, "Fault(api, 10)", outage_log())) == approx(0.002869, abs=1e-6)


def test_one_event_is_explained_by_what_leads_to_it():
    best = explain(inquiry(OUTAGE, "Alert(api, errors, 7)", outage_log()), 1).explanations[0]
    assert best.hypothesised == ["Fault(db, 4)", "Fault(db, 5)"]
    assert best.steps[0].text == "Deploy(db, 0)"


def test_forcing_what_the_log_settles_suggests_had():
    with pytest.raises(InputError, match='"had not Deploy'):
        ask(inquiry(OUTAGE, "Fault(db, 10) do not Deploy(db, 0)", outage_log()))
    assert ask(inquiry(OUTAGE, "Deploy(db, 20) do Deploy(db, 20)", outage_log(), until=19)) == 1


def test_an_unseen_consequence_counts_against_its_cause():
    model = clm.from_text(
        """Down(Time)\nSlow(Time)\nCrash(Time)\nPage(Time)
        0.01: Down(T)\n0.001: Slow(T)\n0: Crash(T)\n0: Page(T)
        0.9: Down(T) -> Slow(T+1)\n0.999: Down(T) -> Crash(T+1)\n0.999: Crash(T) -> Page(T+1)"""
    )
    best, rival = explain(inquiry(model, "given Slow(1), not Page(2)"), 2).explanations
    assert (best.hypothesised, rival.hypothesised) == ([], ["Down(0)"])
    assert ask(inquiry(model, "Down(0) given Slow(1), not Page(2)")) == approx(0.01785, abs=1e-5)


def test_a_cycle_within_a_tick_is_named():
    model = clm.from_text("A(Time)\nB(Time)\n0.1: A(T)\n0.1: B(T)\n0.5: A(T) -> B(T+0)\n0.5: B(T) -> A(T+0)")
    with pytest.raises(InputError, match=r"A\(1\) -> B\(1\) -> A\(1\)"):
        ask(inquiry(model, "A(1)"))
    with pytest.raises(InputError, match="cause each other"):
        explain(inquiry(model, "given A(0)"), 1, "greedy")


def leak(prior, *crashes):
    model = clm.from_text(
        f"""logged Deploy(Time)\nLeak(Time)\nlogged Crash(Time)\n0.01: Deploy(T)\n{prior}: Leak(T)\n{prior}: Crash(T)
        0.5: Deploy(T) -> Leak(T+1)\n0.999: Leak(T) -> Leak(T+1)\n0.02: Leak(T) -> Crash(T+1)"""
    )
    events = [Event("Deploy", (), 1), *(Event("Crash", (), tick) for tick in crashes)]
    return model, FactTable(model, [(event, True) for event in events], {"Deploy": [(0, 70)], "Crash": [(0, 70)]})


@pytest.mark.parametrize("prior", [0, 1e-7])
def test_the_window_widens_to_a_cause_long_before_the_event(prior):
    model, facts = leak(prior, 70)
    account = explain(inquiry(model, "Crash(70)", facts), 2)
    assert (account.explanations[0].steps[0].text, account.optimal) == ("Deploy(1)", True)


@pytest.mark.parametrize("crashes", [(), (70,)])
def test_prediction_remembers_a_cause_long_ago(crashes):
    model, facts = leak(0, *crashes)
    found = {model.spell(one.event): one for one in predict(inquiry(model, "", facts), 1)[0]}
    assert found["Leak(71)"].probability == approx(ask(inquiry(model, "Leak(71)", facts)))


def test_prediction_goes_through_a_wide_window():
    facts = FactTable(OUTAGE, [(Event("Deploy", ("db",), 0), True)], {"Alert": [(0, 0)], "Deploy": [(0, 0)]})
    assert Event("Alert", ("db", "errors"), 10) in [one.event for one in predict(inquiry(OUTAGE, "", facts), 10)[0]]


def test_the_greedy_search_tells_impossible_from_far_fetched():
    chain = clm.from_text(
        "A(Time)\nB(Time)\nC(Time)\n0.1: A(T)\n0: B(T)\n0: C(T)\n0.9: A(T) -> B(T+1)\n0.9: B(T) -> C(T+1)"
    )
    assert explain(inquiry(chain, "given C(2)"), 1, "greedy").explanations[0].hypothesised == ["A(0)", "B(1)"]
    lasting = clm.from_text("C(Time)\n0.1: C(T)\n1: C(T) -> C(T+1)")
    with pytest.raises(InputError, match="impossible evidence"):
        explain(inquiry(lasting, "given C(0), not C(2)"), 1, "greedy")


def many_formulas(kinds):
    """Each kind of event on any of 40 things foretells each kind on that thing, by chances that all differ."""
    lines = ["logged E(Thing, Kind, Time)", "1e-4: E(X, K, T)"]
    pairs = list(itertools.product(range(kinds), repeat=2))
    lines += [f'{0.5 * 0.99**n}: E(X, "{a}", T) -> E(X, "{b}", T+1..4)' for n, (a, b) in enumerate(pairs)]
    model, chance = clm.from_text("\n".join(lines)), random.Random(0)
    events = {Event("E", (f"t{chance.randrange(40)}", str(chance.randrange(kinds))), n // 100) for n in range(1200)}
    return model, FactTable(model, [(event, True) for event in sorted(events)], {"E": [(0, 11)]}), sorted(events)


def test_a_prediction_that_leaves_weak_formulas_says_so_and_keeps_exact_figures(monkeypatch):
    model, facts, _ = many_formulas(16)
    whole = predict(inquiry(model, "", facts), 1, top=10)
    monkeypatch.setattr(forward, "_LINKS_PER_WANTED", 30)
    cut = predict(inquiry(model, "", facts), 1, top=10)
    assert (whole.complete, cut.complete) == (True, False)
    assert [(p.event, p.exact) for p in cut.predictions] == [(p.event, True) for p in whole.predictions]
    assert [p.probability for p in cut.predictions] == approx([p.probability for p in whole.predictions])


def test_an_event_with_many_causes_keeps_them_all_in_a_graph_of_bounded_size(monkeypatch):
    model, facts, events = many_formulas(16)
    monkeypatch.setattr(explanation, "_MOST_EDGES", 50)
    event = max(events, key=lambda one: one.tick)
    account = explain(inquiry(model, model.spell(event), facts), 1)
    steps, edges = account.explanations[0].steps, account.explanations[0].edges
    causes = {steps[edge.cause].event for edge in edges if steps[edge.effect].event == event}
    assert causes == {e for e in events if e.args[0] == event.args[0] and 1 <= event.tick - e.tick <= 4}
    assert not account.complete
    assert len(edges) < 100
