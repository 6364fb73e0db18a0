"""Learning a model of normal operation from readings, and ranking on it."""

import random
import warnings
from datetime import datetime, timedelta

import polars as pl
import pytest
from pytest import approx

import kb
from kb.clm.model import Band
from kb.loaders import clm

ODD = 'api "v2"/latency (ms) # p99'
GRAPH = [("command", "valve"), ("valve", "alarm"), ("oil", "alarm"), (ODD, "alarm"), ("alarm", "valve")]


def frame(rows):
    timed = [(name, str(value), datetime(2026, 1, 1) + timedelta(seconds=second)) for name, value, second in rows]
    return pl.DataFrame(timed, ["variable", "value", "time"], orient="row").sort("time", maintain_order=True)


def run(seed, seconds=200, stuck=999):
    """The valve follows its command 2 seconds later. The alarm never rings, and is in no normal run."""
    chance, rows = random.Random(seed), [("command", False, 0), ("valve", False, 0), ("oil", "fine", 0)]
    second, value = 5, True
    while second < min(seconds, stuck + 20):
        rows += [("command", value, second), *[("valve", value, second + 2)] * (second < stuck)]
        second, value = second + (chance.randint(10, 20) if second < stuck else 999), not value
    for second in range(seconds):
        rows += [(ODD, round(chance.gauss(50, 1), 2), second), ("served", 1000 * seed + 5 * second, second)]
    return [row for row in rows if row[2] < seconds]


def learn(runs=None, **options):
    frames = map(frame, runs or map(run, range(4)))
    return kb.learn(*frames, **{"signals": True, "episodes": True, "graph": GRAPH} | options)


@pytest.fixture(scope="module")
def learned():
    return learn()


@pytest.fixture
def normal(learned):
    return kb.CausalLogic("normal", clm.from_text(str(learned)))


def test_the_file_reads_back_as_the_model_with_its_counts(learned):
    read = clm.from_text(str(learned))
    assert read == learned.model
    assert str(read.clock) == "1 second"
    [follows] = [one for one in read.formulas if one.body == 'command("True", T) -> starts valve("True", T+2)']
    changes = sum(row[:2] == ("valve", True) for seed in range(4) for row in run(seed))
    assert follows.note == f"in normal runs it followed within 3 seconds, {changes} times of {changes}"
    assert follows.probability == approx((changes + 0.5) / (changes + 1), abs=1e-3)


def test_only_the_pairs_of_the_graph_get_formulas_and_each_does(learned):
    states = {name: one.state for name, one in learned.model.predicates.items()}
    pairs = {(states[c.predicate], states[f.effect.predicate]) for f in learned.model.formulas for c in f.causes}
    assert pairs == set(GRAPH)


def test_a_quantity_gets_a_band_and_a_counter_one_of_its_increase(learned):
    band = learned.model.band(ODD)
    assert (band.low, band.high) == approx((47, 53), abs=0.5)
    assert learned.model.band("served") == Band(5, 5, "second")


def test_a_counter_is_judged_by_its_increase_and_not_by_its_count(normal):
    counts = [9, 14, 19, 2, 7, 12, 40, 70]
    answer = normal.causes("served", facts=frame([("served", count, at) for at, count in enumerate(counts)]))
    assert [one.event for one in answer.causes] == ["starts served(high, 2026-01-01T00:00:06)"]


@pytest.mark.parametrize(
    ("cause", "changes", "stuck"),
    [("valve", [], 70), ("oil", [("oil", "dry", 95)], 999), (ODD, [(ODD, 90, at + 0.5) for at in range(96, 100)], 999)],
)
def test_a_fault_that_no_normal_run_had_is_found(normal, cause, changes, stuck):
    rows = [*run(9, 100, stuck), *changes, ("alarm", 0, 0), ("alarm", 1, 98), ("newcomer", 7, 50)]
    with pytest.warns(kb.KbWarning, match="skipped newcomer"):
        first = normal.causes("alarm", facts=frame(rows)).causes[0]
    assert (first.variable, first.path, first.missing) == (cause, (cause, "alarm"), cause == "valve")
    assert normal.loads() == []


def test_without_a_graph_the_pairs_are_discovered_and_an_unknown_target_may_have_any_cause():
    learned = learn(graph=None)
    found = {(f.formula.causes[0].predicate, f.formula.effect.predicate) for f in learned.formulas if f.discovered}
    assert found == {("command", "starts valve")}
    normal, facts = (
        kb.CausalLogic("normal", learned.model),
        frame([*run(9, 100, 70), ("siren", 0, 0), ("siren", 1, 98)]),
    )
    assert normal.causes("siren", facts=facts).causes[0].variable == "valve"
    with pytest.raises(kb.InputError, match='Did you mean "valve"'), warnings.catch_warnings(action="ignore"):
        normal.causes("valv", facts=facts)


def test_no_change_is_counted_between_runs_or_across_a_long_silence():
    steady = [[("mode", mode, second) for second in range(200)] for mode in ("day", "night")]
    later = [(name, value, second + 86400) for name, value, second in steady[1]]
    assert learn(steady, graph=None).events == 0
    assert learn([steady[0], later], graph=None, episodes=False).events == 0
    assert learn([steady[0], [("mode", "night", 200)]], graph=None, episodes=False).events == 1


def test_the_order_of_rows_and_of_files_changes_nothing(learned):
    backwards = [frame(run(seed)).reverse() for seed in reversed(range(4))]
    assert str(kb.learn(*backwards, signals=True, episodes=True, graph=GRAPH[::-1])) == str(learned)


def test_gaps_codes_and_identifiers(tmp_path):
    rows = [
        f"{name},{value},{5 * at}"
        for at in range(120)
        for name, value in {
            "gear": at // 7 % 3,
            "order": f"o{at}",
            "heat": ["", "NaN", 20 + at % 7 / 4][at % 3],
        }.items()
    ]
    (tmp_path / "run.csv").write_text("\n".join(["variable,value,time", *rows]))
    with pytest.warns(kb.KbWarning, match="80 rows skipped"):
        model = kb.learn(tmp_path / "run.csv", signals=True).model
    assert list(model.bands) == [("heat", ())]
    assert [one.body for one in model.formulas if one.effect.predicate == "starts order"] == ["starts order(V, T)"]
    assert kb.CausalLogic("normal", model).causes("gear", facts=tmp_path / "run.csv").causes[0].variable


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"graph": [("a", "b")]}, "names no variable"),
        ({"signals": False}, "goes with signals"),
        ({"discover": True}, "does not go with"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, message):
    with pytest.raises(kb.InputError, match=message):
        learn([run(0, 20)], **options)
