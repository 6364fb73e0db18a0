"""Learning through the command line, from a stored model and from a bare fact file."""

import json
from pathlib import Path

from pytest import approx

import kb
from kb.cli import run
from kb.loaders import clm

ALARMS = str(Path(__file__).parents[2] / "examples" / "alarms.csv")


def test_a_bare_file_gives_a_model_that_forecasts_better_than_the_baseline(address, name, tmp_path, capsys):
    def command(*arguments):
        assert run([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    out = tmp_path / f"{name}.clm"
    learned = command("learn", ALARMS, "--predicate", "Alarm", "--discover", "--forbid", "fan-stop -> *", "--out", out)
    chances = {formula["text"]: formula["probability"] for formula in learned["formulas"]}
    assert chances['Alarm(X, "link-down", T) -> Alarm(X, "packet-loss", T+1)'] == approx(0.9, abs=0.08)
    assert not any('"fan-stop", T) ->' in text for text in chances)
    command("facts", out, ALARMS, "--predicate", "Alarm")
    refitted = command("learn", name)["formulas"]
    assert [one["probability"] for one in refitted] == approx([f.probability for f in clm.read(out).formulas], rel=0.01)
    scores = command("backtest", name, "--from", "2026-03-12")
    assert scores["mrr"] > scores["baseline"]["mrr"]
    command("drop", name)


def test_facts_after_until_only_declare_their_predicates(address, name, tmp_path):
    header, *rows = Path(ALARMS).read_text().splitlines()
    early = [f"{row},Alarm" for row in rows if row < "2026-03-10"]
    late = [*(f"{row},Alarm" for row in rows if row >= "2026-03-10"), "2026-03-25 10:00,router-1,fan-stop,Cleared"]
    for file, some in (("early.csv", early), ("all.csv", early + late)):
        (tmp_path / file).write_text("\n".join([f"{header},predicate", *some]))
    out = tmp_path / f"{name}.clm"
    assert run(["learn", str(tmp_path / "all.csv"), "--until", "2026-03-09T23:59", "--out", str(out)]) == 0
    assert clm.read(out).formulas[0] == kb.learn(tmp_path / "early.csv", last="2026-03-09").model.formulas[0]
    with kb.connect() as base:
        model = base.load(out)
        assert model.add_facts(tmp_path / "all.csv").added == len(early) + len(late)
        assert model.learn(until="2026-03-09T23:59").events == len(early) < model.learn().events
