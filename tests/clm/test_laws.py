"""The laws that every answer on a causal logic model obeys, on random models against their full grounding.

`--models 2000` runs them on as many models. The law about how rows are split among files is in tests/api.
"""

import itertools
import random
import time
from contextlib import suppress
from dataclasses import replace

import pytest
from full_grounding import TICKS, random_case
from pytest import approx

import kb
from kb.clm.solving import bounds

pytestmark = pytest.mark.filterwarnings("ignore::kb.KbWarning")


@pytest.fixture(autouse=True)
def narrow_windows(monkeypatch, seed):
    """Four ticks fit in any usual window, so half of the models start from one that cuts them."""
    if seed % 2:
        monkeypatch.setattr(bounds, "_FIRST_RADIUS", 1)


def answerable(seed, **kind):
    cases = (random_case(f"{seed} {attempt}", **kind) for attempt in itertools.count())
    return next(case for case in cases if not case.has_negative_cycle and case.histories())


def some_events(case, seed, count):
    return random.Random(seed).sample(list(case.formulas), count)


def event_of(case, text):
    return next(event for event in case.formulas if case.model.spell(event) == text)


def test_ask_agrees_with_brute_force_or_names_what_is_wrong(seed):
    case = random_case(seed)
    model, last = case.loaded(), len(case.forced) - 1
    for event in some_events(case, seed, 3):
        question = f"{case.model.spell(event)} {case.clauses}"
        if case.has_negative_cycle:
            with pytest.raises(kb.InputError, match="cycle through an inhibitor or a negated cause"):
                model.ask(question)
        elif not replace(case, observed={}).histories():
            # Stored facts that are impossible in themselves are noticed only where a question depends on them.
            continue
        elif not case.histories():
            with pytest.raises(kb.ImpossibleEvidence):
                model.ask(question)
        elif (expected := case.posterior(event, last)) is not None:
            answer = model.ask(question)
            assert (answer.probability, answer.exact) == (approx(expected, abs=1e-12), True)


@pytest.mark.parametrize("seed", [603, 807, 891])
def test_grounding_ends_where_events_at_the_edge_of_a_window_lead_to_each_other(seed):
    test_ask_agrees_with_brute_force_or_names_what_is_wrong(seed)


@pytest.mark.parametrize("seed", [1606])
def test_an_observation_that_only_its_effects_make_impossible_is_refused(seed):
    test_ask_agrees_with_brute_force_or_names_what_is_wrong(seed)
    with pytest.raises(kb.ImpossibleEvidence):
        random_case(seed).loaded().ask("H(a, 3) given G(2)")


def test_a_ground_network_answers_like_its_model(seed):
    case = answerable(seed)
    [event], (actual, _, later) = some_events(case, seed, 1), case.clauses.partition(" had ")
    named = [event, *(e for forced in case.forced for e in forced), *(e for e, _ in case.observed)]
    network = case.loaded().ground(f"{' or '.join(map(case.model.spell, named))} {actual}")
    if (expected := case.posterior(event, len(case.forced) - 1)) is not None:
        question = f"{case.model.spell(event)} {'had ' + later if later else ''}"
        assert network.ask(question).probability == approx(expected, abs=1e-12)


def check_explanations(case, answer):
    """Laws 1 and 5: each history is the likeliest in its turn, with exact posteriors that are above 0."""
    remaining = histories = case.histories()
    best, is_in_turn = max(weight for weight, _ in histories), True
    assert answer.optimal
    for explanation in answer.explanations:
        shown = {(step.event, step.world): step.holds for step in explanation.steps if step.status != "forced"}
        fitting = [weight for weight, values in remaining if all(values[key] == value for key, value in shown.items())]
        assert max(fitting) / best == approx(explanation.relative)
        assert not is_in_turn or explanation.relative == approx(max(weight for weight, _ in remaining) / best)
        hypothesised = [step for step in explanation.steps if step.status == "hypothesised" and step.holds]
        for step in hypothesised:
            assert (step.posterior, step.exact) == (approx(case.posterior(step.event, step.world)), True)
            assert step.posterior > 0
        for edge in explanation.edges:
            cause, effect = explanation.steps[edge.cause], explanation.steps[edge.effect]
            assert effect.holds != edge.inhibits
            is_run = effect.event.predicate == "S" and cause.event.args == effect.event.args and cause.holds
            assert is_run or any((cause.event, cause.holds) in causes for _, _, causes in case.formulas[effect.event])
        is_in_turn &= bool(hypothesised)
        remaining = [
            one for one in remaining if not (hypothesised and all(one[1][s.event, s.world] for s in hypothesised))
        ]


def test_explanations_are_the_likeliest_histories_in_turn(seed):
    case = answerable(seed)
    check_explanations(case, case.loaded().explain(case.clauses))


def test_one_event_is_explained_by_the_likeliest_history_of_everything(seed):
    case = answerable(seed, worlds=False)
    model = case.loaded()
    for literal in case.spelled(case.stated)[-2:]:
        check_explanations(case, model.explain(f"{literal} {case.clauses}"))


def test_predictions_have_the_probabilities_of_brute_force_and_come_in_order(seed):
    case = answerable(seed)
    model, last = case.loaded(), len(case.forced) - 1
    for query in ("", f"H(?x, {TICKS[-1]})"):
        found = model.predict(f"{query} {case.clauses}").predictions
        assert all(one.probability >= other.probability - 1e-9 for one, other in itertools.pairwise(found))
        for one in found:
            event = next((e for e in case.formulas if case.model.spell(e) == one.event), None)
            if event and (expected := case.posterior(event, last)) is not None:
                assert (one.probability, one.exact) == (approx(expected, abs=1e-12), True)
            elif one is found[0]:
                assert one.probability == approx(model.ask(f"{one.event} {case.clauses}").probability)


def test_a_trace_shares_out_the_likeliest_history(seed):
    case = answerable(seed, clauses=False, hidden=seed % 3 > 0)
    answer, histories = case.loaded().trace(), case.histories()
    traced, best = {event_of(case, root.event) for root in answer.roots}, max(weight for weight, _ in histories)
    likeliest = (
        {event for (event, _), value in values.items() if value}
        for weight, values in histories
        if weight == approx(best, rel=1e-9, abs=0)
    )
    [true] = [true for true in likeliest if case.passed(true).keys() == traced]
    ends = case.ends(true)
    impacts = {case.model.spell(root): sum(one[root] for one in ends.values()) for root in traced}
    assert answer.optimal
    assert {root.event: root.impact for root in answer.roots} == approx(impacts, abs=1e-9)


def test_explain_trace_and_ask_agree_about_one_event(seed):
    case = answerable(seed, clauses=False)
    model = case.loaded()
    traced = {root.event for root in model.trace().roots}
    for literal in case.spelled(case.stated)[-2:]:
        best = model.explain(literal).best
        for step in (step for step in best.steps if step.status == "hypothesised"):
            assert (step.text in traced) == step.holds or step.event.predicate in ("S", "ends S")
            assert step.posterior == approx(model.ask(step.text).probability)


def answers(model, case, seed, **options):
    """What each verb says, without what only a stored answer has."""
    [event] = some_events(case, seed, 1)
    found = [model.ask(f"{case.model.spell(event)} {case.clauses}", **options).probability]
    for one in model.explain(case.clauses, **options).explanations:
        steps = [step for step in one.steps if step.event.predicate not in ("Mood", "Purr")]
        found += [
            one.relative,
            *(value for step in steps for value in (step.text, step.world, step.holds, step.posterior)),
        ]
    for one in model.predict(case.clauses, **options).predictions:
        found += [one.event, one.probability, *one.chain] if one.event[0] not in "MP" else []
    return found + [
        value
        for root in model.trace(**options).roots
        if root.event[0] not in "MP"
        for value in (root.event, root.impact)
    ]


def test_what_is_not_connected_to_the_question_changes_no_answer(seed):
    case = answerable(seed)
    unconnected = "\nMood(Cat, Time)\nlogged Purr(Cat, Time)\n0.4: Mood(C, T)\n0.2: Purr(C, T)"
    unconnected += "\n0.7: Mood(C, T) -> not Mood(C, T+1)"
    wider = replace(case, text=case.text + unconnected).loaded()
    wider.add_facts([("Purr", "tom", 0)], first=0, last=0)
    assert answers(wider, case, seed) == approx(answers(case.loaded(), case, seed))


def test_a_longer_list_begins_with_the_shorter_one(seed):
    case = answerable(seed)
    model = case.loaded()
    for listing in (
        lambda top: [
            (one.hypothesised, round(one.relative, 9)) for one in model.explain(case.clauses, top=top).explanations
        ],
        lambda top: model.predict(case.clauses, steps=2, top=top).predictions,
        lambda top: model.trace(top=top).roots,
    ):
        lists = [listing(top) for top in (1, 2, 3)]
        assert [longer[:top] for top, longer in enumerate(lists[1:], 1)] == lists[:-1]


def test_a_slow_machine_gives_the_same_answer_or_none(seed, monkeypatch):
    case = answerable(seed)
    model, effort = case.loaded(), random.Random(seed).choice([1e-4, 1e-3, 1])

    def outcome(timeout):
        with suppress(kb.OverBudget):
            return answers(model, case, seed, effort=effort, timeout=timeout)

    expected, readings = outcome(60), itertools.count()
    monkeypatch.setattr(time, "monotonic", lambda: next(readings))
    assert outcome(30) in (expected, None)
    assert outcome(1e9) == expected


def test_little_effort_may_lose_a_proof_but_never_gives_a_false_one(seed):
    case = answerable(seed)
    try:
        answer = case.loaded().explain(case.clauses, effort=random.Random(seed).choice([1e-4, 3e-4, 1e-3]), top=1)
    except kb.OverBudget:
        return
    shown = {(step.event, step.world): step.holds for step in answer.best.steps if step.status != "forced"}
    histories = case.histories()
    fitting = [weight for weight, values in histories if all(values[key] == value for key, value in shown.items())]
    assert (
        max(fitting) / max(weight for weight, _ in histories) == approx(1) if answer.optimal else answer.quality.reason
    )


def test_a_stored_model_answers_like_one_in_memory(seed, address, name, tmp_path):
    case = answerable(seed)
    (tmp_path / "case.clm").write_text(case.text)
    with kb.connect() as base:
        try:
            assert answers(case.loaded(base.load(tmp_path / "case.clm", name=name)), case, seed) == answers(
                case.loaded(), case, seed
            )
        finally:
            base.drop(name)
