"""Learning through the command line, from a stored model and from a bare fact file."""

import json
from pathlib import Path

from pytest import approx

from kb.cli import run
from kb.loaders import clm

ALARMS = str(Path(__file__).parents[2] / "examples" / "alarms.csv")


def test_a_bare_file_gives_a_model_that_forecasts_better_than_the_baseline(address, name, tmp_path, capsys):
    def kb(*arguments):
        assert run([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    out = tmp_path / f"{name}.clm"
    learned = kb("learn", ALARMS, "--predicate", "Alarm", "--discover", "--forbid", "fan-stop -> *", "--out", out)
    chances = {formula["text"]: formula["probability"] for formula in learned["formulas"]}
    assert chances['Alarm(X, "link-down", T) -> Alarm(X, "packet-loss", T+1)'] == approx(0.9, abs=0.08)
    assert not any('"fan-stop", T) ->' in text for text in chances)
    kb("facts", out, ALARMS, "--predicate", "Alarm")
    refitted = kb("learn", name)["formulas"]
    assert [one["probability"] for one in refitted] == approx([f.probability for f in clm.read(out).formulas], rel=0.01)
    scores = kb("backtest", name, "--from", "2026-03-12")
    assert scores["mrr"] > scores["baseline"]["mrr"]
    kb("drop", name)
