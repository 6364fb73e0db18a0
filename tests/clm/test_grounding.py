"""Random small models against their full grounding."""

import random

import pytest
from grounding import all_histories, ground_formulas, inquiry, random_clm
from pytest import approx

from kb.clm import entries
from kb.clm.explanation import explain, search_all
from kb.clm.facts.source import FactTable
from kb.clm.model import Event
from kb.clm.probability import ask, ground
from kb.clm.quiet import quiet_predicates
from kb.clm.trace import trace
from kb.errors import ImpossibleEvidence
from kb.inference.engine import Engine
from kb.inference.solvers import likeliest
from kb.loaders import clm
from kb.logic.syntax import parse_question

CONSTANTS = ("a", "b")


def cases(seed, count, worlds=True, quiet=False):
    """Models with facts, a question's clauses, an event to ask about, and every history."""
    chance = random.Random(seed)
    while count:
        model = random_clm(chance, quiet)
        statics = {Event("Known", (one,)) for one in CONSTANTS} | {Event("Near", ("a", "b"))}
        formulas = ground_formulas(model, CONSTANTS, statics, range(4))
        events = list(formulas)
        covered = chance.choice([(), (0, 3), (1, 2), (0, 2), (2, 3)])
        logged = {
            e: chance.random() < 0.3
            for e in events
            if e.predicate == "L" and covered and covered[0] <= e.tick <= covered[1]
        }
        stored, given, done = (
            {e: chance.random() < 0.75} for e in chance.sample([e for e in events if e not in logged], 3)
        )
        forced = [done if chance.random() < 0.2 else {}]
        observed = {(event, 0): value for event, value in (logged | stored | given).items()}

        def spelled(values, model=model):
            return ", ".join("not " * (not value) + model.spell(event) for event, value in values.items())

        clauses = f"given {spelled(given)}" + (f" do {spelled(done)}" if forced[0] else "")
        for world in range(1, 1 + worlds * chance.choice([0, 1, 1, 2])):
            forced.append({chance.choice(events[:10]): chance.random() < 0.5})
            clauses += f" had {spelled(forced[-1])}"
            if chance.random() < 0.6:
                then = {chance.choice(events[10:]): chance.random() < 0.7}
                observed |= {(event, world): value for event, value in then.items()}
                clauses += f" then {spelled(then)}"
        facts = [*((fact, True) for fact in statics), *stored.items(), *((e, True) for e, v in logged.items() if v)]
        table = FactTable(model, facts, {"L": [covered]} if covered else {})
        query = (chance.choice(events), len(forced) - 1)
        with_query = all_histories(formulas, forced, observed, [query])
        if with_query:
            count -= 1
            yield model, table, clauses, query, with_query, all_histories(formulas, forced, observed)


def posterior(histories, node):
    return sum(weight for weight, values in histories if values[node]) / sum(weight for weight, _ in histories)


def test_ask_equals_the_full_grounding():
    for model, facts, clauses, query, histories, _ in cases(1, 150):
        assert ask(inquiry(model, f"{model.spell(query[0])} {clauses}", facts)) == approx(posterior(histories, query))


def test_a_ground_network_answers_counterfactuals_like_its_model():
    for model, facts, clauses, query, histories, _ in cases(2, 80):
        actual, _, later = clauses.partition(" had ")
        question = parse_question(f"{model.spell(query[0])} {'had ' + later if later else ''}")
        asked = inquiry(model, f"{' or '.join(atom.name for atom in question.mentions())} {actual}", facts)
        assert Engine(ground(asked)).probability(question, asked.budget) == approx(posterior(histories, query))


def check_explanations(model, facts, clauses, histories):
    account = explain(inquiry(model, clauses, facts), 3)
    best = max(weight for weight, _ in histories)
    assert account.optimal
    remaining = histories
    for explanation in account.explanations:
        shown = {(step.event, step.world): step.holds for step in explanation.steps if step.status != "forced"}
        fitting = [
            weight for weight, values in remaining if all(values[node] == value for node, value in shown.items())
        ]
        assert max(fitting) / best == approx(explanation.relative, rel=1e-6)
        hypothesised = [step for step in explanation.steps if step.status == "hypothesised" and step.holds]
        if hypothesised or explanation is account.explanations[0]:
            assert explanation.relative <= max(weight for weight, _ in remaining) / best * (1 + 1e-6)
        if all(earlier.hypothesised for earlier in account.explanations[: account.explanations.index(explanation)]):
            assert explanation.relative == approx(max(weight for weight, _ in remaining) / best, rel=1e-6)
        for step in hypothesised:
            assert (step.posterior, step.exact) == (approx(posterior(histories, (step.event, step.world))), True)
        if hypothesised:
            remaining = [one for one in remaining if not all(one[1][step.event, step.world] for step in hypothesised)]


def test_explanations_are_the_likeliest_histories_in_turn():
    for model, facts, clauses, _, _, histories in cases(3, 200):
        check_explanations(model, facts, clauses, histories)


def test_the_bound_of_a_quiet_model_loses_no_history():
    bounded = 0
    for model, facts, clauses, _, _, histories in cases(4, 150, worlds=False, quiet=True):
        asked = inquiry(model, clauses, facts)
        bounded += quiet_predicates(asked.rules, asked.setting()) is not None
        check_explanations(model, facts, clauses, histories)
    assert bounded > 80


def test_tallies_give_the_same_histories_as_whole_tables(monkeypatch):
    monkeypatch.setattr(entries, "_ONE_TABLE", 0)
    monkeypatch.setattr(entries, "_PER_STEP", 1)
    entries.entry.cache_clear()
    for model, facts, clauses, _, _, histories in cases(5, 60):
        check_explanations(model, facts, clauses, histories)


def test_toulbar2_gives_the_same_history_as_elimination(monkeypatch):
    pytest.importorskip("pytoulbar2")
    model = clm.from_text("A(Time)\nB(Time)\n0.1: A(T)\n0.01: B(T)\n0.8: A(T) -> A(T+1)\n0.5: A(T) -> B(T+1)")
    asked = inquiry(model, "given B(2), B(5), not B(3)")
    expected = search_all(asked, 2).run()
    monkeypatch.setattr(likeliest, "plan", lambda *_: None)
    found = search_all(asked, 2).run()
    assert found.optimal
    assert [(h.true, h.cost) for h, _ in found.ranked] == [(h.true, approx(h.cost)) for h, _ in expected.ranked]


def test_a_thousand_bystanders_are_not_grounded():
    model = clm.from_text(
        "Angry(Person, Time)\nHit(Time)\nKnown(Person)\n0.1: Angry(P, T)\n0.001: Hit(T)\n"
        "0.95: Angry(P, T) -> Angry(P, T+1)\n0.5: Angry(P, T) -> Hit(T+1)"
    )
    facts = FactTable(model, [(Event("Known", (f"p{n}",)), True) for n in range(30_000)])
    found = search_all(inquiry(model, "given Hit(40)", facts), 1).run()
    assert len(found.region.opened) < 1000
    assert not found.optimal
    assert len({event.args for event, _ in found.ranked[0][1].hypothesised}) == 1


def test_a_question_too_wide_to_search_still_shows_the_known_causes():
    model = clm.from_text(
        "logged Seen(P, P, Time)\nHidden(P, P, Time)\nKnown(P)\n0.1: Seen(A, B, T)\n0.1: Hidden(A, B, T)\n"
        "0.5: Seen(A, B, T) -> Hidden(C, D, T+1..9)\n0.5: Hidden(A, B, T) -> Seen(C, D, T+1)\n"
        "0.5: Seen(A, B, T) -> Seen(B, A, T+1)"
    )
    events = [
        Event("Seen", ("p0", "p1"), 1),
        Event("Seen", ("p1", "p0"), 2),
        *(Event("Known", (f"p{n}",)) for n in range(2000)),
    ]
    account = explain(
        inquiry(model, "Seen(p1, p0, 2)", FactTable(model, [(e, True) for e in events], {"Seen": [(0, 2)]})), 1
    )
    assert (account.optimal, len(account.explanations[0].edges)) == (False, 1)


def test_impossible_observations_are_named():
    model = clm.from_text("A(Time)\nB(Time)\n0.1: A(T)\n0: B(T)\n0.5: A(T) -> B(T+1)")
    for verb in (ask, lambda asked: explain(asked, 1)):
        with pytest.raises(ImpossibleEvidence) as refusal:
            verb(inquiry(model, "A(7) given B(2), not A(1), A(4)"))
        assert set(refusal.value.conflict) == {"B(2)", "not A(1)"}


def test_impacts_add_up_to_the_number_of_events():
    for model, facts, *_ in cases(6, 40, worlds=False):
        try:
            found = trace(inquiry(model, "", facts))
        except ImpossibleEvidence:
            continue
        assert sum(found.impact) == approx(len(found.events))
