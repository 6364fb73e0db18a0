"""Discovery on logs that break its model as real ones do."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import kb

TICKS = 200_000


def log(**kinds):
    """Each keyword is a predicate, with rows of a thing and a time."""
    rows = {(name, f"t{int(thing)}", int(time)) for name, some in kinds.items() for thing, time in some}
    return pl.DataFrame(sorted(rows), ["predicate", "thing", "time"], orient="row")


def relation(name, pairs):
    return pl.DataFrame([(name, f"t{a}", f"t{b}") for a, b in pairs], ["predicate", "thing", "thing2"], orient="row")


def links(learned):
    causes = ((cause, formula) for formula in learned.model.formulas for cause in formula.causes)
    return {(cause.predicate, formula.effect.predicate) for cause, formula in causes if cause.lag is not None}


@pytest.fixture
def draw():
    return np.random.default_rng(0)


def scattered(draw, count, things=10):
    return np.column_stack([draw.integers(things, size=count), draw.uniform(0, TICKS, count)])


def following(draw, events, chance, delay):
    chosen = events[draw.random(len(events)) < chance]
    return chosen + np.outer(delay * np.ones(len(chosen)), [0, 1])


def test_a_link_stays_when_its_rate_drops_but_not_when_it_ends(draw):
    a = scattered(draw, 3000)
    early = a[:, 1] < TICKS / 2
    b = np.vstack([scattered(draw, 300), following(draw, a, np.where(early, 0.9, 0.02), 2)])
    c = np.vstack([scattered(draw, 300), following(draw, a, np.where(early, 0.1, 0), 20)])
    found = links(kb.learn(log(A=a, B=b, C=c), discover=True))
    assert ("A", "B") in found
    assert ("A", "C") not in found


def test_a_link_that_begins_late_is_tentative(draw):
    a = scattered(draw, 3000)
    facts = log(A=a, B=np.vstack([scattered(draw, 1000), following(draw, a, 0.2 * (a[:, 1] > 0.8 * TICKS), 1)]))
    (found,) = (one for one in kb.learn(facts, discover=True).formulas if one.formula.causes)
    assert (found.text, found.tentative) == ("A(X, T) -> B(X, T+1)", True)
    assert not links(kb.learn(facts, discover=True, tentative=False))


def test_one_storm_is_no_link(draw):
    storm = np.column_stack([np.zeros(60), 0.9 * TICKS + np.arange(60) * 7])
    a, b = (np.vstack([scattered(draw, 1000), storm + np.array([0, late])]) for late in (0, 1))
    assert not links(kb.learn(log(A=a, B=b), discover=True))


@pytest.mark.parametrize(("cause", "effect"), ["AB", "BA"])
def test_an_effect_that_mostly_shares_its_causes_tick_still_comes_second(draw, cause, effect):
    events = scattered(draw, 2000)
    facts = log(**{cause: events, effect: following(draw, events, 1, 0.05)})
    assert links(kb.learn(facts, discover=True)) == {(cause, effect)}


@pytest.mark.parametrize(("chance", "expected"), [(0.02, {("A", "B")}), (0.15, {("A", "B"), ("B", "A")})])
def test_a_faint_echo_is_dropped_and_feedback_is_kept(draw, chance, expected):
    a = [scattered(draw, 3000)]
    b = []
    while len(a[-1]):
        b.append(following(draw, a[-1], 0.8, 3))
        a.append(following(draw, b[-1], chance, 2))
    assert links(kb.learn(log(A=np.vstack(a), B=np.vstack(b)), discover=True)) == expected


def test_a_cable_stored_once_gives_a_formula_for_each_way(draw):
    a = scattered(draw, 3000)
    across = np.column_stack([a[:, 0].astype(int) ^ 1, a[:, 1]])
    facts = log(A=a, B=np.vstack([scattered(draw, 300), following(draw, across, 0.3, 1)]))
    cables = relation("Cable", [(n, n + 1) for n in range(0, 10, 2)])
    found = {one.text for one in kb.learn(facts, cables, discover=True).formulas if one.formula.causes}
    assert found == {f"A(A, T) and Cable({ends}) -> B(X, T+1)" for ends in ("A, X", "X, A")}


def test_the_label_is_found_among_fewer_devices_and_few_links(draw):
    kinds = {f"k{n}": scattered(draw, 300, things=5) for n in range(8)}
    kinds["k1"] = np.vstack([kinds["k1"], following(draw, kinds["k0"], 0.3, 2)])
    facts = log(**kinds).rename({"predicate": "code"})
    learned = kb.learn(facts, predicate="Alarm", discover=True)
    assert [one.text for one in learned.formulas if one.formula.causes] == ['Alarm("k0", X, T) -> Alarm("k1", X, T+2)']


@pytest.mark.parametrize("repeats", [0, 0.15])
def test_rare_types_get_formulas_that_only_their_kind_can_confirm(draw, repeats):
    firsts = {f"R{n}": scattered(draw, 12, things=3000) for n in range(30)}
    facts = log(**{name: np.vstack([some, following(draw, some, repeats, 30)]) for name, some in firsts.items()})
    learned = kb.learn(facts, discover=True, same_tick=False, longest_lag=64)
    assert links(learned) == {(name, name) for name in firsts if repeats}
    smoothed = [one for one in learned.formulas if one.kept]
    assert len(smoothed) >= 100 * repeats
    assert all(one.tentative and 0 < one.probability < 0.3 and "too rare to fit" in str(one) for one in smoothed)


def test_the_label_is_the_code_although_alarms_spread_between_devices_sooner(draw):
    first = scattered(draw, 300, things=32)
    spread = following(draw, first, 0.5, 2)
    spread[:, 0] = (spread[:, 0] + 1) % 32
    kinds = {"down": np.vstack([first, spread]), "hot": following(draw, first, 0.7, 200)}
    kinds |= {f"k{n}": scattered(draw, 100, things=32) for n in range(4)}
    learned = kb.learn(log(**kinds).rename({"predicate": "code"}), predicate="Alarm", discover=True)
    assert any('constants of "Code"' in note for note in learned.notes)


def rules(learned):
    return {one.text: one.probability for one in learned.formulas if one.formula.causes}


def alarms(**kinds):
    return log(**kinds).rename({"predicate": "code"})


@pytest.mark.parametrize("things", [1, 2, 10])
def test_a_rule_is_found_between_the_only_two_kinds_of_alarm(draw, things):
    fan = scattered(draw, 500, things)
    facts = alarms(fan=fan, hot=np.vstack([scattered(draw, 200, things), following(draw, fan, 0.6, 2)]))
    (found,) = (one for one in kb.learn(facts, predicate="Alarm", discover=True).model.formulas if one.causes)
    assert (found.causes[0].terms[0], found.effect.terms[0], found.longest_lag) == ("fan", "hot", 2)
    assert found.probability == approx(0.6, abs=0.06)


def test_the_label_is_found_where_alarms_only_cross_a_relation(draw):
    kinds = {code: scattered(draw, 400) for code in ("fan", "hot", "low")}
    across = np.column_stack([(kinds["fan"][:, 0] + 1) % 10, kinds["fan"][:, 1]])
    kinds["hot"] = np.vstack([kinds["hot"], following(draw, across, 0.5, 2)])
    facts = alarms(**kinds).select(predicate=pl.lit("Alarm"), code="code", thing="thing", time="time")
    learned = kb.learn(facts, relation("Feeds", [(n, (n + 1) % 10) for n in range(10)]), discover=True)
    assert list(rules(learned)) == ['Alarm("fan", A, T) and Feeds(A, X) -> Alarm("hot", X, T+2)']


@pytest.mark.parametrize("resolution", [1, 1000])
@pytest.mark.parametrize("delay", [3, 200])
def test_a_rule_is_found_in_milliseconds_as_in_seconds(draw, delay, resolution):
    fan = scattered(draw, 2000, things=3)
    hot = following(draw, fan, 0.3, 0)
    hot[:, 1] += delay * draw.uniform(1, 1.5, len(hot))
    kinds = {"fan": fan, "hot": np.vstack([hot, scattered(draw, 2000, things=3)])}
    facts = alarms(**{code: some * [1, 1000 / resolution] for code, some in kinds.items()})
    facts = facts.with_columns(pl.col("time") * resolution + 1_767_225_600_000)
    found = [one for one in kb.learn(facts, predicate="Alarm", discover=True).model.formulas if one.causes]
    assert {(one.causes[0].terms[0], one.effect.terms[0]) for one in found} == {("fan", "hot")}
    best = max(found, key=lambda one: one.probability)
    assert (best.causes[0].lag / 1000, best.longest_lag / 1000) == approx((delay, 1.5 * delay), rel=0.35)


def spreading(draw, steps, chance, things=30):
    """Alarms, each of which goes on along the steps within its tick. The first of a tick follow a push, or nothing."""
    pushes, rows = scattered(draw, 600, things), []
    for thing, time in np.vstack([scattered(draw, 600, things), following(draw, pushes, 0.5, 1)]):
        reached = [int(thing)]
        for one in reached:
            reached += [b for a, b in steps if a == one and b not in reached and draw.random() < chance]
        rows += [(one, time) for one in reached]
    return log(Alarm=rows, Push=pushes)


TREE = [(n, (n - 1) // 2) for n in range(1, 30)]
BACK = [(b, a) for a, b in TREE]
RING = [(n, (n + 1) % 30) for n in range(30)]


@pytest.mark.parametrize(
    ("calls", "steps", "ways"),
    [
        (TREE, TREE, ["A, X"]),
        (TREE, BACK, ["X, A"]),
        (RING, RING, ["A, X"]),
        (TREE, TREE + BACK, ["A, X", "X, A"]),
        (TREE + BACK + [(3, 3)], TREE + BACK, ["A, X"]),
        (TREE, [], []),
    ],
)
def test_an_alarm_spreads_along_a_relation_within_a_tick(calls, steps, ways):
    learned = kb.learn(spreading(np.random.default_rng(1), steps, 0.3), relation("Calls", calls), discover=True)
    expected = {f"Alarm(A, T) and Calls({way}) -> Alarm(X, T+0)": 0.3 for way in ways}
    assert rules(learned) == approx({**expected, "Push(X, T) -> Alarm(X, T+1)": 0.5}, abs=0.05)
    assert learned.formulas[0].probability == approx(600 / 30 / TICKS, rel=0.15)
