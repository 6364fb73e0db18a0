"""One rule of coverage for questions, the trace and learning, however the rows are split."""

import json
import random
from datetime import datetime, timedelta
from itertools import groupby

import pytest
from pytest import approx

import kb
from kb.cli import run

MODEL = """
logged Deploy(Service, Time)
logged Alert(Service, Time)
Fault(Service, Time)
Calls(Service, Service)
0.4:  Deploy(S, T) -> Alert(S, T+1..2)
0.3:  Alert(B, T) and Calls(A, B) -> Alert(A, T+1)
0.7:  Fault(S, T) -> Alert(S, T+1)
0.05: Deploy(S, T)
0.02: Alert(S, T)
0.01: Fault(S, T)
"""
PAIR = "logged Deploy(Service, Time)\nlogged Alert(Service, Time)\n0.05: Deploy(S, T)\n0.05: Alert(S, T)\n"
LINK = "0.5: Deploy(S, T) -> Alert(S, T+1)\n"


def hour(count):
    return (datetime(2026, 1, 1) + timedelta(hours=count)).isoformat(timespec="minutes")


def alerts(hours):
    return [("Alert", "db", hour(count)) for count in hours]


@pytest.fixture
def files(tmp_path):
    def written(parts):
        paths = [tmp_path / f"{number}.csv" for number in range(len(parts))]
        for path, rows in zip(paths, parts, strict=True):
            path.write_text("predicate,service,time\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
        return paths

    return written


def fitted(learned):
    return {one.formula.body: one.formula.probability for one in learned.formulas}


def test_daily_files_fit_as_one_file_does(in_memory):
    """An alert follows every other deploy, so a day whose deploy is harmless ends before the hour that shows it."""
    days = [[("Deploy", "db", hour(24 * day + 9)), *alerts([24 * day + 10] * (day % 2))] for day in range(37)]
    model = in_memory("tick 1 hour\n" + PAIR + LINK)
    assert model.add_facts([row for day in days for row in day]).added == 55
    whole = fitted(model.learn())
    model.take_back()
    assert model.add_facts(*days).unknown == {"Deploy": [], "Alert": []}
    assert fitted(model.learn()) == approx(whole)
    assert whole["Deploy(S, T) -> Alert(S, T+1)"] == approx(0.5, abs=0.005)


def test_the_months_between_january_and_december_are_unknown(in_memory):
    model = in_memory("tick 1 hour\n" + PAIR)
    model.add_facts(alerts(range(0, 741, 5)))
    added = model.add_facts(alerts(range(8020, 8756, 5)))
    assert added.unknown["Alert"] == [("2026-01-31T21:00", "2026-12-01T03:00")]
    assert fitted(model.learn())["Alert(S, T)"] == approx(0.2, abs=0.002)
    assert model.ask("Alert(db, 2026-06-01T12:00)").probability == approx(0.05)


def test_learning_from_files_invents_no_link_across_the_months_between(files):
    chance = random.Random(0)
    months = [
        [(name, "db", hour(count)) for count in hours for name in ("Alert", "Deploy") if chance.random() < 0.2]
        for hours in (range(744), range(8016, 8760))
    ]
    learned = fitted(kb.learn(*files(months), discover=True))
    assert list(learned.values()) == approx([0.2, 0.2], abs=0.03)


def test_learning_from_files_takes_a_stated_span(files):
    learned = kb.learn(*files([[("Alert", "db", tick) for tick in range(10)]]), first=0, last=99)
    assert fitted(learned) == {"Alert(X, T)": approx(0.1)}


def test_one_deploy_is_covered_for_as_long_as_the_alerts_are(model_of):
    model = model_of("tick 1 hour\n" + PAIR + LINK)
    added = model.add_facts(alerts(range(0, 721, 6)), [("Deploy", "db", hour(101))])
    assert added.covered["Deploy"] == added.covered["Alert"] == [(hour(0), hour(720))]
    assert model.ask(f"Deploy(db, {hour(5)})").probability == 0
    assert model.trace().hypothesised == 0


def test_a_stated_span_is_never_stretched(model_of):
    model = model_of(PAIR)
    model.add_facts(["Deploy(db, 12)"], first=10, last=20)
    assert model.add_facts(["Alert(db, 0)", "Alert(db, 30)"]).unknown == {"Deploy": [(0, 9), (21, 30)], "Alert": []}
    model.take_back(), model.take_back()
    model.add_facts(["Deploy(db, 12)"], last=20)
    assert model.add_facts(["Alert(db, 0)", "Alert(db, 30)"]).covered["Deploy"] == [(0, 20)]


def test_more_events_can_make_a_gap_too_long_and_taking_them_back_restores_it(load, base, name):
    def shown():
        return [(row["first"], row["last"]) for row in base.cypher(saved="coverage", parameters={"model": name})]

    model = load("m.clm", PAIR)
    model.add_facts(["Alert(db, 0)", "Alert(db, 9)"])
    model.add_facts(["Alert(db, 90)", "Alert(db, 99)"])
    assert (shown(), model.ask("Alert(db, 50)").probability) == ([("0", "99")], 0)
    model.add_facts([("Alert", "api", tick) for tick in range(10)])
    assert (shown(), model.ask("Alert(db, 50)").probability) == ([("0", "9"), ("90", "99")], approx(0.05))
    model.take_back()
    assert (shown(), model.ask("Alert(db, 50)").probability) == ([("0", "99")], 0)


def test_a_load_prints_what_is_covered_and_what_is_not(load, name, files, capsys):
    load("m.clm", "tick 1 hour\n" + PAIR)
    paths = map(str, files([alerts(range(24)), alerts(range(72, 96))]))
    assert run(arguments := ["facts", name, *paths]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == [
        "The log of Deploy covers nothing, so it is unknown at all times.",
        "The log of Alert covers 2026-01-01T00:00 to 2026-01-01T23:00 and 2026-01-04T00:00 to 2026-01-04T23:00. "
        "Unknown: 2026-01-02T00:00 to 2026-01-03T23:00, and all that is earlier or later.",
    ]
    assert run([*arguments, "--json"]) == 0
    unknown = json.loads(capsys.readouterr().out)["unknown"]
    assert unknown == {"Deploy": [[hour(0), hour(95)]], "Alert": [[hour(24), hour(71)]]}


def random_log(chance, dated):
    """Rows among which no silence is too long: they lie within two part days, or have under ten logged events."""
    time = (lambda tick: hour(tick + 12)) if dated else int
    events = {
        (chance.choice(["Alert", "Alert", "Deploy"]), chance.choice("ab"), time(chance.randrange(1, 24)))
        for _ in range(30 if dated else 8)
    }
    rows = [(*event, chance.random() < 0.9) for event in sorted(events)]
    first = chance.randrange(26)
    rows += [("Fault", "a", time(first), True), ("Calls", "a", "b", True)]
    return rows, [
        f"{name}({chance.choice('ab')}, {time(chance.randrange(first, 27))})" for name in ("Fault", "Alert", "Deploy")
    ]


def random_split(chance, rows):
    """The rows in another order, with some twice, as files: by time, by predicate or at random."""
    count = chance.randrange(2, 7)
    by_time = sorted({str(row[2]).zfill(2) for row in rows})
    key = chance.choice(
        [
            lambda row: by_time.index(str(row[2]).zfill(2)) * count // len(by_time),
            lambda row: row[0],
            lambda row: chance.randrange(count),
        ]
    )
    keyed = sorted((key(row), chance.random(), row) for row in [*rows, *chance.sample(rows, 2)])
    parts = [[row for *_, row in part] for _, part in groupby(keyed, lambda entry: entry[0])]
    return chance.sample(parts, len(parts))


def answers(model, questions):
    traced = {root.event: root.impact for root in model.trace().roots}
    return {question: model.ask(question).probability for question in questions} | traced | fitted(model.learn())


def check_law(model, seed):
    chance = random.Random(seed)
    rows, questions = random_log(chance, dated=seed % 2)
    covered, expected = model.add_facts(rows).covered, answers(model, questions)
    model.take_back()
    parts = random_split(chance, rows)
    while parts:
        count = chance.randint(1, len(parts))
        added, parts = model.add_facts(*parts[:count]), parts[count:]
    assert added.covered == covered
    assert answers(model, questions) == approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_how_rows_are_ordered_and_split_changes_no_answer_in_memory(in_memory, seed):
    check_law(in_memory("tick 1 hour\n" * (seed % 2) + MODEL), seed)


@pytest.mark.parametrize("seed", [20, 21])
def test_how_rows_are_ordered_and_split_changes_no_stored_answer(load, seed):
    check_law(load("m.clm", "tick 1 hour\n" * (seed % 2) + MODEL), seed)


@pytest.mark.parametrize("seed", range(6))
def test_how_rows_are_ordered_and_split_changes_nothing_that_is_learned_from_files(files, seed):
    chance = random.Random(seed)
    deploys = {(chance.choice("abc"), chance.randrange(240)) for _ in range(120)}
    rows = [("Deploy", service, hour(count)) for service, count in sorted(deploys)]
    rows += [("Alert", service, hour(count + 1)) for service, count in sorted(deploys) if chance.random() < 0.8]
    whole = fitted(kb.learn(*files([rows]), discover=True, until=hour(220)))
    assert len(whole) > 2
    assert fitted(kb.learn(*files(random_split(chance, rows)), discover=True, until=hour(220))) == approx(whole)
