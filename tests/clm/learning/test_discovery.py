"""Discovery on logs that break its model as real ones do."""

import numpy as np
import polars as pl
import pytest

import kb

TICKS = 200_000


def log(**kinds):
    """Each keyword is a predicate, with rows of a thing and a time."""
    rows = {(name, f"t{int(thing)}", int(time)) for name, some in kinds.items() for thing, time in some}
    return pl.DataFrame(sorted(rows), ["predicate", "thing", "time"], orient="row")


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
def test_adjacent_ticks_tell_the_order_within_a_tick(draw, cause, effect):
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
    cables = pl.DataFrame(
        [("Cable", f"t{n}", f"t{n + 1}") for n in range(0, 10, 2)], ["predicate", "thing", "thing2"], orient="row"
    )
    found = {one.text for one in kb.learn(facts, cables, discover=True).formulas if one.formula.causes}
    assert found == {f"A(A, T) and Cable({ends}) -> B(X, T+1)" for ends in ("A, X", "X, A")}


def test_the_label_is_found_among_fewer_devices_and_few_links(draw):
    kinds = {f"k{n}": scattered(draw, 300, things=5) for n in range(20)}
    kinds["k1"] = np.vstack([kinds["k1"], following(draw, kinds["k0"], 0.3, 2)])
    facts = log(**kinds).rename({"predicate": "code"})
    learned = kb.learn(facts, predicate="Alarm", discover=True)
    assert [one.text for one in learned.formulas if one.formula.causes] == ['Alarm("k0", X, T) -> Alarm("k1", X, T+2)']


def test_rare_types_get_formulas_that_only_their_kind_can_confirm(draw):
    firsts = {f"R{n}": scattered(draw, 12, things=300) for n in range(150)}
    facts = log(**{name: np.vstack([some, following(draw, some, 0.15, 1)]) for name, some in firsts.items()})
    confirmed, every = (
        links(kb.learn(facts, discover=True, tentative=flag, same_tick=False)) for flag in (False, True)
    )
    repeats = [sum(cause == effect for cause, effect in found) for found in (confirmed, every)]
    assert repeats[1] > 2 * repeats[0]
    assert repeats[1] > 0.7 * len(every)


def test_the_label_is_the_code_although_alarms_spread_between_devices_sooner(draw):
    first = scattered(draw, 300, things=32)
    spread = following(draw, first, 0.5, 2)
    spread[:, 0] = (spread[:, 0] + 1) % 32
    kinds = {"down": np.vstack([first, spread]), "hot": following(draw, first, 0.7, 200)}
    kinds |= {f"k{n}": scattered(draw, 100, things=32) for n in range(4)}
    learned = kb.learn(log(**kinds).rename({"predicate": "code"}), predicate="Alarm", discover=True)
    assert any('constants of "Code"' in note for note in learned.notes)
