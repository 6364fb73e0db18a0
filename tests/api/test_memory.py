"""A causal logic model in memory does what a stored one does."""

from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

import kb

EXAMPLES = Path(__file__).parents[2] / "examples"
LATER = ["Alert(db, errors, 2026-03-01T14:06)", *["Deploy(cache, 2026-03-01T14:20)"] * 2, "Calls(api, db)"]


@pytest.fixture
def both(load):
    models = kb.read(EXAMPLES / "outage.clm"), load("outage.clm")
    for model in models:
        model.add_facts(EXAMPLES / "outage.facts")
    return models


def test_loads_are_counted_and_taken_back_alike(both, tmp_path):
    def history(model):
        added = model.add_facts(LATER)
        assert (added.added, added.already_known, added.repeated) == (1, 2, 1)
        model.export_facts(tmp_path / "all.csv")
        exported = sorted((tmp_path / "all.csv").read_text().splitlines())
        taken, again = model.take_back(), model.add_facts(LATER[:1])
        loads = [replace(load, created=None, fingerprint="") for load in (taken, *model.loads())]
        return added, exported, again, loads, model.export_facts(tmp_path / "all.facts")

    assert history(both[0]) == history(both[1])


@pytest.mark.parametrize(
    "rows",
    [
        ["Calls(a, b)", "not Calls(api, db)"],
        ["Alert(db, errors, 2026-03-01T14:15)"],
        ["Calls(a, b)", "not Calls(a, b)"],
        ["Cals(a, b)"],
    ],
)
def test_a_bad_load_gets_the_same_error_and_changes_nothing(both, tmp_path, rows):
    errors = []
    for model in both:
        with pytest.raises(kb.InputError) as raised:
            model.add_facts(rows)
        errors.append(str(raised.value))
        assert (len(model.loads()), model.export_facts(tmp_path / "all.facts")) == (1, 12)
    assert errors[0] == errors[1]


@pytest.mark.parametrize("until", [None, "2026-03-01T14:05"])
def test_answers_are_the_same(both, until):
    def answers(model):
        asked, traced = model.ask("Fault(db, 2026-03-01T14:03)", until=until), model.trace(until=until)
        fitted = {one.formula.body: one.formula.probability for one in model.learn(until=until).formulas}
        scores = {"asked": asked.probability, "mrr": model.backtest("2026-03-01T14:05").to_json()["mrr"]}
        return asked.notes, scores | fitted | {root.event: root.impact for root in traced.roots}

    (notes, figures), (stored_notes, stored_figures) = map(answers, both)
    assert (notes, figures) == (stored_notes, approx(stored_figures))


def test_there_is_no_load_to_take_back_at_first():
    with pytest.raises(kb.InputError, match="no load"):
        kb.read(EXAMPLES / "brawl.clm").take_back()
