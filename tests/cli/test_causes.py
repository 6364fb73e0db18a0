"""From recordings to a ranked cause on the command line, with and without the database."""

import json
from pathlib import Path

import kb
from kb.cli import run

EXAMPLES = Path(__file__).parents[2] / "examples"
INCIDENT = EXAMPLES / "cooling-incident.csv"


def test_a_stored_ranking_is_the_one_on_the_file_and_has_its_graph(address, name, tmp_path, capsys, monkeypatch):
    def command(*arguments):
        assert run([*map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    out, graph = tmp_path / f"{name}.clm", EXAMPLES / "cooling-graph.csv"
    command("learn", EXAMPLES / "cooling-normal.csv", "--signals", "--episodes", "--graph", graph, "--out", out)
    with monkeypatch.context() as patched:
        patched.setenv("NEO4J_PASSWORD", "wrong")
        alone = command("causes", out, "overheat_alarm", "--facts", INCIDENT)
    assert "id" not in alone
    assert (alone["causes"][0]["variable"], alone["causes"][0]["missing"]) == ("pump_running", True)
    command("facts", out, INCIDENT)
    stored = command("causes", name, "overheat_alarm")
    assert stored["causes"] == alone["causes"]
    assert command("causes", name, "coolant_temperature")["id"] != stored["id"]
    assert not command("causes", name, "overheat_alarm", "--top", 1)["complete"]
    with kb.connect() as base:
        query = """MATCH (:Answer {id: $id})-[:HAS]->(first:Suspect {rank: 1}), path = (first)-[:CAUSES*]->(last)
            WHERE NOT (last)-[:CAUSES]->() RETURN [step IN nodes(path) | step.variable] AS path"""
        assert [row["path"] for row in base.cypher(query, parameters={"id": stored["id"]})] == [
            alone["causes"][0]["path"]
        ]
    command("drop", name)


def test_each_kind_of_model_refuses_the_options_of_the_other(capsys):
    outage = [str(EXAMPLES / "outage.clm"), "Alert(api, errors)", "--facts", str(EXAMPLES / "outage.facts")]
    assert run(["causes", *outage, "--among", "x"]) == 2
    assert "--among" in capsys.readouterr().err
    assert run(["causes", str(EXAMPLES / "surfer.scm"), "drowning", "--facts", str(INCIDENT)]) == 2
    assert "--facts" in capsys.readouterr().err
