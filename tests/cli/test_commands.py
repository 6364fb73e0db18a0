"""The commands, their JSON keys and their exit statuses."""

import json
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from pytest import approx

from kb.cli import run

SURFER = str(Path(__file__).parents[2] / "examples" / "surfer.scm")


@pytest.fixture
def kb(capsys):
    def command(*arguments, status=0):
        found = run(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed.err if status else json.loads(printed.out) if "--json" in arguments else printed.out

    return command


def test_the_demo_runs_twice_and_its_answers_have_the_promised_keys(kb, own_names):
    assert "Angry(Bob, Tom, 0)" in kb("demo")
    _, _, argued, explained, brawl, _, traced = kb("demo", "--json")["answers"]
    assert {"id", "verdict", "complete", "arguments", "undercuts", "extensions"} <= argued.keys()
    assert {"id", "premises", "conclusion"} <= argued["arguments"][0].keys()
    assert {"probability", "complete", "for", "against", "count_for", "framework_states"} <= explained.keys()
    assert {"relative", "hypothesised", "posteriors", "edges", "story"} <= brawl["explanations"][0].keys()
    assert {"cause", "effect", "formula", "world"} <= brawl["explanations"][0]["edges"][0].keys()
    assert (traced["events"], traced["roots"][0]["event"]) == (11, "Deploy(db, 2026-03-01T14:00)")
    assert kb("extensions", argued["id"], "--json")["extensions"] in (argued["extensions"], argued["extensions"][::-1])
    undercuts = "MATCH (:Answer {id: '" + argued["id"] + "'})-[:HAS]->()-[u:UNDERCUTS]->() RETURN count(u) AS n"
    assert kb("cypher", undercuts, "--json") == [{"n": len(argued["undercuts"])}]
    assert "firing-squad" in kb("list")


def test_facts_are_added_listed_exported_and_taken_back(kb, address, name, tmp_path):
    model, log = tmp_path / f"{name}.clm", tmp_path / "log.csv"
    model.write_text("logged Ping(Host, Time)\n0.1: Ping(H, T)\n0.5: Ping(H, T) -> Ping(H, T+1)")
    log.write_text("host,time\n=a,1\n=a,2\n")
    assert kb("facts", model, log, "--predicate", "Ping", "--json")["added"] == 2
    assert kb("facts", name, log, "--predicate", "Ping", "--json")["already_known"] == 2
    [prediction] = kb("predict", name, "--steps", 1, "--json", "--out", tmp_path / "next.csv")["predictions"]
    assert prediction == {
        "event": 'Ping("=a", 3)',
        "probability": approx(0.55),
        "exact": True,
        "interval": None,
        "chain": ['Ping("=a", 2)', 'Ping("=a", 3)'],
    }
    assert "0.55" in (tmp_path / "next.csv").read_text()
    kb("export", name, "--out", tmp_path / "facts.csv")
    assert "'=a" in (tmp_path / "facts.csv").read_text()
    kb("facts", name, "--undo")
    assert [load["added"] for load in kb("facts", name, "--list", "--json")] == [2]
    kb("drop", name)


def test_asking_a_file_needs_no_database(kb, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "no such scheme")
    answer = kb("ask", SURFER, "submersion given drowning", "--json")
    assert (answer["probability"], "id" in answer) == (approx(2 / 3), False)
    assert next(iter(kb("ask", SURFER, "* given not cramp", "--json")["probabilities"])) in (
        "giant-wave",
        "broken-board",
    )


def test_an_answer_reads_its_question_back(kb):
    assert "(an intervention)" in kb("ask", SURFER, "drowning do not cramp")
    assert "(a counterfactual)" in kb("ask", SURFER, "drowning given drowning had not cramp")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ask", SURFER, "drowning given"), "question:1:15: expected a name"),
        (("ask", SURFER, "drowning given submersion, jellyfish, not cramp"), "cannot hold together"),
        (("ask", SURFER, "given cramp"), "no query"),
        (("ask", SURFER, "cramp", "--timeout", "0"), "positive"),
        (("ask", SURFER, "cramp", "--since", "3"), "needs a causal logic model"),
        (("ask", "missing.scm", "x"), "missing.scm: cannot be read"),
        (("expain",), 'Did you mean "explain"'),
    ],
)
def test_bad_input_has_status_2(kb, arguments, message):
    assert message in kb(*arguments, status=2)


def test_a_name_cannot_control_the_terminal(kb, tmp_path):
    (tmp_path / "m.scm").write_text('0.5: "a\\u001b[2J\\u009b"')
    assert kb("ask", tmp_path / "m.scm", "*").isascii()
    assert "\x1b" not in kb("ask", tmp_path / "m.scm", '"a\\u001b"', status=2)


@pytest.fixture
def hard(tmp_path):
    chance = random.Random(0)
    terms = " or ".join(" and ".join(f"u{n}" for n in chance.sample(range(150), 3)) for _ in range(500))
    (tmp_path / "hard.scm").write_text(f"x <-> {terms}\n" + "\n".join(f"0.1: u{n}" for n in range(150)))
    return tmp_path / "hard.scm"


def test_effort_decides_whether_arguments_are_counted(kb):
    little, usual = (kb("explain", SURFER, "drowning", "--effort", effort, "--json") for effort in (1e-9, 1))
    assert (little["count_for"], little["proven"], usual["proven"]) == (None, False, True)
    assert little["probability"] == approx(usual["probability"])
    assert "positive" in kb("explain", SURFER, "drowning", "--effort", 0, status=2)


def test_a_question_past_its_budget_has_status_3(kb, hard):
    assert "--timeout" in kb("ask", hard, "x", "--timeout", 0.2, status=3)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGINT for another process")
def test_ctrl_c_stops_native_code(hard):
    script = "import signal, sys, kb.cli; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    script += "print(flush=True); sys.exit(kb.cli.main())"
    with subprocess.Popen(
        [sys.executable, "-c", script, "ask", hard, "x"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        assert (process.wait(20), process.stderr.read().strip()) == (130, b"interrupted")
