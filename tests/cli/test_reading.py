"""The reader's options, through the command line."""

import json
from pathlib import Path

import pytest

import kb
from kb.cli import run

LOGS = Path(__file__).parents[1] / "loaders" / "logs"
CASES = [json.loads(line) for line in (LOGS / "cases.jsonl").read_text().splitlines()]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["files"][0])


@each_case
def test_a_log_gives_its_facts_or_a_refusal_that_names_the_fault(case, address, name, tmp_path, capsys):
    with kb.connect() as base:
        model = base.load(LOGS / "alarms.clm", name=name)
        status = run(["facts", name, *(str(LOGS / file) for file in case["files"]), *case["options"], "--json"])
        model.export_facts(tmp_path / "stored.facts")
        base.drop(name)
    printed = capsys.readouterr()
    assert sorted((tmp_path / "stored.facts").read_text().splitlines()) == sorted(case.get("facts", []))
    if "facts" in case:
        assert json.loads(printed.out)["skipped"] == (not {"--where", "--pattern"}.isdisjoint(case["options"]))
    else:
        assert status == 2
        assert case["refusal_names"] in printed.err


@each_case
def test_learning_reads_the_same_logs(case, capsys):
    status = run(["learn", *(str(LOGS / file) for file in case["files"]), *case["options"], "--json"])
    printed = capsys.readouterr()
    assert status == (0 if "facts" in case else 2)
    assert status or json.loads(printed.out)["events"] == 2


def test_every_verb_takes_a_bare_date_for_its_whole_day():
    model, log = kb.read(LOGS / "alarms.clm"), LOGS / "ctime.csv"
    added = model.add_facts(log, predicate="Alarm", first="21 Mar 2026", last=20260322, date_order="ymd")
    assert [last - first + 1 for first, last in added.coverage["Alarm"]] == [2 * 1440]
    scope = model.ask("Alarm(web1, disk, 2026-03-22T09:30)", since="2026-03-22", until="Mar 22, 2026").scope
    assert (scope["since"], scope["until"]) == ("2026-03-22T00:00", "2026-03-22T23:59")
    assert model.learn(until="2026-03-21").events == kb.learn(log, predicate="Alarm", until="2026-03-21").events == 1
    for verb in (lambda time: model.trace(until=time), lambda time: model.trace(since=time), model.backtest):
        for number in (20260321, 1774102020):
            with pytest.raises(kb.InputError, match="not like a tick"):
                verb(number)


@pytest.mark.parametrize("tick", ["1 hour", "1 day"])
@pytest.mark.parametrize("file", ["f.csv", "f.parquet", "f.facts"])
def test_facts_in_a_zone_are_exported_and_read_back(tmp_path, tick, file):
    (tmp_path / "m.clm").write_text(f"tick {tick}\nzone America/St_Johns\nlogged A(Time)\n0.1: A(T)\n")
    model = kb.read(tmp_path / "m.clm")
    added = model.add_facts([f"A(2026-11-01T0{hour}:40Z)" for hour in range(9)]).added
    model.export_facts(tmp_path / file)
    again = model.add_facts(tmp_path / file)
    assert (again.added, again.already_known) == (0, added)
