"""Faults of operation, on a private server of their own, since they kill it and take its indexes away."""

import json
import subprocess
import sys
from contextlib import closing
from importlib.resources import files

import neo4j
import psutil
import pytest

from kb.cli import run
from kb.server import private
from kb.store import answers
from kb.store.database import Database

QUESTION = ("explain", "surfer", "submersion given drowning")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KB_HOME", str(folder))
        patch.delenv("NEO4J_URI", raising=False)
        yield folder
    private.stop(folder)


@pytest.fixture(scope="module")
def first_runs(home):
    """The exit status, output and messages of two demos that start at once in a new home."""
    command = [sys.executable, "-c", "import sys, kb.cli; sys.exit(kb.cli.main())", "demo", "--json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    try:
        printed = [one.communicate(timeout=600) for one in runs]
    finally:
        for one in runs:
            one.kill()
    return [(one.returncode, *streams) for one, streams in zip(runs, printed, strict=True)]


@pytest.fixture
def kb(first_runs, capsys):
    """A command's JSON, or the one line with which it fails."""

    def command(*arguments, status=0):
        found = run([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert found == status, printed.err
        if not status:
            return json.loads(printed.out)
        [line] = printed.err.splitlines()
        return line

    return command


@pytest.fixture
def cypher(home, first_runs):
    """Runs statements as another client would, with no setup of ours, and gives the last one's first column."""

    def values(*statements):
        address = private.status(home).address
        with closing(Database(address.uri, (address.username, address.password))) as database, database.session() as it:
            return [it.run(statement).value() for statement in statements][-1]

    return values


def test_two_first_runs_at_once_both_succeed_and_store_everything_once(first_runs, cypher):
    assert [status for status, _, _ in first_runs] == [0, 0], [messages for _, _, messages in first_runs]
    first, second = (sorted(answer["id"] for answer in json.loads(out)["answers"]) for _, out, _ in first_runs)
    assert first == second == cypher("MATCH (n:Answer) RETURN n.id ORDER BY n.id")
    for label, count in {"CausalSchema": 1, "CausalModel": 4, "Event|NonEvent|StaticFact": 12}.items():
        assert cypher(f"MATCH (n:{label}) RETURN count(n)") == [count], label
    assert cypher("MATCH (n:Argument|Step|Explanation) WHERE NOT (n)<-[:HAS]-(:Answer) RETURN count(n)") == [0]


def test_the_next_command_finishes_a_setup_that_was_cut_short(kb, cypher):
    indexes = "SHOW INDEXES YIELD name, state WHERE state = 'ONLINE' RETURN name ORDER BY name"
    whole = cypher(indexes)
    cypher(
        "MATCH (n:CausalSchema) DELETE n",
        "DROP INDEX causal_kb_traced",
        "DROP CONSTRAINT causal_kb_load_batch",
        # What a server leaves when it is killed between a constraint's index and the constraint.
        "CREATE INDEX causal_kb_load_batch FOR (n:LoadBatch) ON (n.model, n.load, n.first)",
    )
    kb("list")
    assert "causal_kb_load_batch" in cypher("SHOW CONSTRAINTS YIELD name")
    assert cypher(indexes) == whole
    assert cypher("MATCH (n:CausalSchema) RETURN count(n)") == [1]


def test_another_index_or_constraint_that_equals_ours_is_used(kb, cypher):
    cypher(
        "MATCH (n:CausalSchema) DELETE n",
        "DROP INDEX causal_kb_event_time",
        "CREATE INDEX their_events FOR (n:Event) ON (n.model, n.predicate, n.tick)",
        "DROP INDEX causal_kb_answer_id",
        "CREATE CONSTRAINT their_answers FOR (n:Answer) REQUIRE n.id IS UNIQUE",
    )
    assert kb("trace", "outage")["events"] == 11


def test_another_index_in_the_place_of_our_constraint_is_named_and_kept(kb, cypher):
    cypher(
        "MATCH (n:CausalSchema) DELETE n",
        "DROP CONSTRAINT causal_kb_variable",
        "CREATE INDEX theirs FOR (n:Variable) ON (n.model, n.name)",
    )
    message = kb("list", status=4)
    cypher("DROP INDEX theirs")
    assert "Variable" in message
    assert "a database of its own" in message
    kb("list")


def test_another_constraint_that_forbids_a_model_is_explained_and_nothing_is_stored(kb, cypher, tmp_path):
    (tmp_path / "copy.scm").write_text((files("kb.examples") / "surfer.scm").read_text())
    nodes = cypher("CREATE CONSTRAINT theirs FOR (n:Atom) REQUIRE n.name IS UNIQUE", "MATCH (n) RETURN count(n)")
    message = kb("load", tmp_path / "copy.scm", status=4)
    assert cypher("DROP CONSTRAINT theirs", "MATCH (n) RETURN count(n)") == nodes
    assert "Atom" in message
    assert "a database of its own" in message


@pytest.mark.parametrize("release", ["5.25.1", "5.9.0", "4.4.40"])
def test_a_server_that_is_too_old_is_told_so(kb, monkeypatch, release):
    monkeypatch.setattr(neo4j.ServerInfo, "agent", f"Neo4j/{release}")
    assert f"is release {release}, and causal-kb needs Neo4j 5.26 or later" in kb("list", status=4)


@pytest.mark.parametrize("agent", ["Neo4j/5.26.0", "Neo4j/5.27-aura", "Neo4j/2025.01.0", "Neo4j/dev"])
def test_later_servers_are_accepted(kb, monkeypatch, agent):
    monkeypatch.setattr(neo4j.ServerInfo, "agent", agent)
    kb("list")


@pytest.mark.parametrize("uri", ["127.0.0.1", "http://127.0.0.1", "bolt://127.0.0.1:port", "bolt://[::1"])
def test_a_malformed_address_is_bad_input(kb, monkeypatch, uri):
    monkeypatch.setenv("NEO4J_URI", uri)
    assert "NEO4J_URI must look like" in kb("list", status=2)


def test_a_server_killed_while_an_answer_is_replaced_loses_nothing(kb, cypher, home, monkeypatch):
    everything = "MATCH (n) RETURN [elementId(n), n.created, COUNT { (n)--() }] ORDER BY elementId(n)"
    answer = kb(*QUESTION)
    before = cypher(everything)

    def kill(*_):
        server = psutil.Process(private.status(home).pid)
        server.kill()
        psutil.wait_procs([server], timeout=10)
        link(*_)

    link = answers.link
    with monkeypatch.context() as patch:
        patch.setattr(answers, "link", kill)
        patch.setattr("kb.store.database._RETRY_SECONDS", 0)
        assert "run the command again" in kb(*QUESTION, status=4)
    kb("list")
    assert cypher(everything) == before
    assert kb(*QUESTION)["probability"] == answer["probability"]
