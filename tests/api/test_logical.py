"""Causal logic models through the real database."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from pytest import approx

import kb

EXAMPLES = Path(__file__).parents[2] / "examples"
FIGURE_1 = ["Punch(Bob, Tom, 1)", "Fall(Tom, 2)", "Punch(Tom, Bob, 3)"]
ALERT = "Alert(checkout, errors, 2026-03-01T14:07)"


@pytest.fixture
def brawl(load):
    model = load("brawl.clm")
    model.add_facts(FIGURE_1)
    return model


@pytest.fixture
def outage(load):
    model = load("outage.clm")
    model.add_facts(EXAMPLES / "outage.facts")
    return model


def test_stored_facts_are_explained_by_figure_1b(brawl, column):
    answer = brawl.explain()
    assert answer.optimal
    assert answer.best.posteriors == approx({"Angry(Bob, Tom, 0)": 0.741007, "Angry(Tom, Bob, 2)": 0.995365}, abs=1e-6)
    assert answer.explanations[1].relative == approx(0.349515, abs=1e-6)
    edges = column(
        "MATCH (:Explanation {model: $model, rank: 1})-[:CONTAINS]->(a)-[:CAUSES]->(b) RETURN a.text + ' > ' + b.text"
    )
    assert sorted(edges) == [
        "Angry(Bob, Tom, 0) > Punch(Bob, Tom, 1)",
        "Angry(Tom, Bob, 2) > Punch(Tom, Bob, 3)",
        "Punch(Bob, Tom, 1) > Angry(Tom, Bob, 2)",
        "Punch(Bob, Tom, 1) > Fall(Tom, 2)",
    ]
    facts = "MATCH (:Explanation {model: $model, rank: 1})-[:CONTAINS]->(:Observed)-[:IS]->(e:Event) RETURN e.text"
    assert sorted(column(facts)) == sorted(FIGURE_1)


def test_a_constant_that_only_the_question_knows_draws_a_warning_and_is_not_stored(brawl, column):
    with pytest.warns(kb.KbWarning, match='"Tim". Did you mean "Tom"'):
        assert brawl.explain("given Fall(Tim, 2)").scope["types"] == {"Person": 3}
    assert sorted(column("MATCH (e:Entity {model: $model}) RETURN e.name")) == ["Bob", "Tom"]


def test_a_counterfactual_stores_the_graph_before_and_after(load, column):
    load("brawl.clm").explain("given Punch(B,T,2), Punch(T,B,5) had not Punch(B,T,2)")
    steps = (
        "MATCH (s:Step {model: $model, world: 1, text: 'Angry(B, T, 3) (in world 1)'}) RETURN [s.before, s.posterior]"
    )
    assert column(steps) == [approx([0.058489, 0.584889], abs=1e-6)]
    assert column("MATCH (s:Forced {model: $model, world: 1}) RETURN DISTINCT s.holds") == [False]


def test_a_ground_network_is_an_ordinary_causal_model(brawl, base, name, column):
    network = brawl.ground(name=f"{name}-ground")
    for question in ("Angry(Tom, Bob, 2)", "Punch(Tom, Bob, 3) had not Punch(Bob, Tom, 1)"):
        assert network.ask(question).probability == approx(brawl.ask(question).probability)
    assert network.argue("Angry(Bob, Tom, 0)").verdict == "possible"
    assert network.explain("Angry(Bob, Tom, 0)").probability == approx(0.741007, abs=1e-6)
    assert "given Fall(Tom, 2)" in network.export()
    brawl.add_facts(["Fall(Bob, 4)"])
    assert column("MATCH (:CausalModel {name: $model})-[:GROUNDS]->(g) RETURN g.stale") == [True]


def test_one_alert_is_explained_in_a_window_and_its_deploy_was_necessary(outage):
    answer = outage.explain(ALERT)
    assert answer.best.hypothesised == ["Fault(db, 2026-03-01T14:03)"]
    assert answer.scope["coverage"]["Alert"] == [["2026-03-01T13:50", "2026-03-01T14:15"]]
    assert outage.ask(f"{ALERT} had not Deploy(db, 2026-03-01T14:00)").probability < 0.02


def test_since_marks_the_answer_as_approximate(outage):
    assert outage.ask("Fault(db, 2026-03-01T14:04)").exact
    assert not outage.ask("Fault(db, 2026-03-01T14:04)", since="2026-03-01T14:00").exact
    network = outage.ground("Fault(db, 2026-03-01T14:04)", since="2026-03-01T14:00")
    assert not network.ask("Fault(db, 2026-03-01T14:04)").exact


def test_until_does_not_move_the_start_of_time(outage):
    assert outage.ask("Fault(db, 2026-03-01T13:46)", until="2026-03-01T13:45").scope["start"] == "2026-03-01T13:40"


def test_a_pattern_is_read_back_with_its_variable_and_checked_for_typos(outage):
    with pytest.warns(kb.KbWarning, match='Did you mean "errors"'):
        assert outage.predict("Alert(?s, erors)").question == "Alert(?s, erors)"


def test_a_prediction_has_the_probability_that_ask_gives(outage):
    now = {"until": "2026-03-01T14:05"}
    predictions = outage.predict("Alert(?s, errors)", **now).predictions
    assert len(predictions) == 4
    for one in predictions:
        assert (one.probability, one.exact) == (approx(outage.ask(one.event, **now).probability), True)


def test_a_gap_between_two_stated_spans_stays_unknown(load):
    model = load("ping.clm", "logged Ping(Time)\n0.25: Ping(T)")
    model.add_facts(["Ping(0)", "Ping(3)"], first=0, last=3)
    model.add_facts(["Ping(10)", "Ping(13)"], first=10, last=13)
    assert [model.ask(f"Ping({tick})").probability for tick in (2, 3, 6, 11)] == [0, 1, 0.25, 0]


def test_new_formulas_keep_the_facts_but_a_new_meaning_is_refused(load, column):
    model = load("m.clm", "A(Thing, Time)\n0.1: A(X, T)")
    model.add_facts(["A(a, 1)"])
    model.ask("A(a, 2)")
    load("m.clm", "A(Thing, Time)\n0.1: A(X, T)\n0.5: A(X, T) -> A(X, T+1)")
    assert column("MATCH (a:Answer {model: $model}) RETURN a.stale") == [True]
    for changed in ("A(Time)\n0.1: A(T)", "tick 1 day\nA(Thing, Time)\n0.1: A(X, T)"):
        with pytest.raises(kb.InputError, match="change the meaning"):
            load("m.clm", changed)
    assert model.ask("A(a, 2)").probability == approx(0.55)


def test_priors_that_contradict_the_log_draw_a_warning(load):
    with pytest.warns(kb.KbWarning, match="expects about 5e"):
        load("m.clm", "logged A(Time)\n0.5: A(T)").add_facts(["A(0)", "A(9999)"])


ROOT_OF_ALERT = (
    "MATCH (:Event {model: $model, text: $alert})-[r:ROOTED_IN]->(root:Root) RETURN root.text ORDER BY r.share DESC"
)
TRACE_SIZE = "MATCH ({model: $model})-[link:CAUSES|ROOTED_IN]->() WHERE link.trace IS NOT NULL RETURN count(link)"


def test_one_hop_gives_an_alert_s_root(outage, base, column):
    answer = outage.trace()
    assert answer.roots[0].event == "Deploy(db, 2026-03-01T14:00)"
    assert sum(root.impact for root in answer.roots) == approx(answer.events)
    assert column(ROOT_OF_ALERT, alert=ALERT) == [answer.roots[0].event]
    size = column(TRACE_SIZE)
    outage.trace()
    assert column(TRACE_SIZE) == size
    base.drop(answer.id)
    assert column(TRACE_SIZE) == column("MATCH (n:Root|Step {model: $model}) RETURN count(n)") == [0]


def test_a_killed_trace_is_incomplete_until_it_is_run_again(outage, name, column):
    outage.trace()
    size = column(TRACE_SIZE)
    script = f"""
        import os, kb
        from kb.store import traces
        traces._write_links = lambda *_: os._exit(9)
        kb.connect()[{name!r}].trace()
    """
    assert subprocess.run([sys.executable, "-c", textwrap.dedent(script)], check=False).returncode == 9
    complete = "MATCH (a:Answer {model: $model, command: 'trace'}) RETURN a.complete"
    assert column(complete) == [False]
    outage.trace()
    assert (column(complete), column(TRACE_SIZE)) == ([True], size)


def test_a_proven_answer_is_not_replaced_by_an_unproven_one(brawl, column):
    proven = brawl.explain()
    hasty = brawl.explain(effort=1e-4)
    assert (hasty.id, hasty.optimal) == (proven.id, False)
    assert column("MATCH (a:Answer {model: $model}) RETURN a.proven") == [True]


def test_a_warning_points_at_the_line_that_asked(outage):
    with pytest.warns(kb.KbWarning, match="no stored fact names") as caught:
        outage.ask("Fault(nobody, 2026-03-01T14:03)")
    assert caught[0].filename == __file__


def test_a_prediction_that_may_miss_an_event_is_stored_as_incomplete(outage, column):
    stored = "MATCH (a:Answer {model: $model, command: 'predict'}) RETURN a.complete"
    assert [outage.predict(until="2026-03-01T14:05", effort=0.002).complete] == column(stored) == [False]
    assert [outage.predict(until="2026-03-01T14:05").complete] == column(stored) == [True]


def test_a_stored_estimate_says_so_and_never_replaces_an_exact_answer(brawl, base):
    def stored(answer):
        return base.cypher(f"MATCH (a:Answer {{id: '{answer.id}'}}) RETURN a.exact AS exact, a.interval AS interval")

    question, sampling = "Angry(Bob, Tom, 5)", {"estimate": True, "effort": 1e-4}
    first = brawl.ask(question, **sampling)
    assert stored(first) == [{"exact": False, "interval": list(first.interval)}]
    assert brawl.ask(question).id == first.id
    assert "was kept" in str(brawl.ask(question, **sampling))
    assert stored(first) == [{"exact": True, "interval": None}]
