"""A database that version 0.1.0 wrote opens whole, and answers as it did."""

from pathlib import Path

import pytest
from pytest import approx
from storing import cypher, killed_after_a_line

import kb
from kb.store import schema
from kb.store.dropping import drop

NAMES = WHOLE, UNFINISHED = "test_format_1", "test_format_1_unfinished"
GRAPH = """
    MATCH (n) WHERE n.model IN $names
    RETURN labels(n), n {.*, spans: null} AS properties, COLLECT {
      MATCH (n)-[r:!COVERS]->(m) RETURN [type(r), properties(r), elementId(m)] ORDER BY elementId(r)
    } ORDER BY elementId(n)
"""
VERSIONS = "MATCH (schema:CausalSchema) RETURN schema.version"

# It stops dead in the middle of the second model's transaction, until it is killed.
VICTIM = """
import time
import kb
from kb.store.database import Transaction
uri, username, password = input().split()
run, seen = Transaction.run, []
def stopping(transaction, query, /, **parameters):
    rows = run(transaction, query, **parameters)
    if query == "loads/cover" and parameters["model"].startswith("test_format_1"):
        seen.append(query)
    if len(seen) == 2:
        print("stopped", flush=True)
        time.sleep(60)
    return rows
Transaction.run = stopping
kb.connect(uri, (username, password))
"""


def at(hour):
    return f"2026-03-01T{hour:02}:00"


@pytest.fixture
def released(database):
    """The graph as it was before the migration."""
    cypher(database, (Path(__file__).parent / "format_1.cypher").read_text())
    cypher(database, "MATCH (schema:CausalSchema) SET schema.version = 1")
    yield cypher(database, GRAPH, names=NAMES)
    schema.prepare(database)
    for name in NAMES:
        drop(database, name)


def shown(base):
    rows = base.cypher(saved="coverage", parameters={"model": WHOLE})
    return [(row["predicate"], int(row["first"][11:13]), int(row["last"][11:13])) for row in rows]


@pytest.mark.filterwarnings("ignore:.*unfinished load")
@pytest.mark.parametrize("killed", [False, True])
def test_format_1_opens_whole_and_its_spans_count_as_stated(database, address, released, killed):
    if killed:
        assert killed_after_a_line(VICTIM, address) == b"stopped"
        assert cypher(database, VERSIONS) == [[1]]
    with kb.connect() as base:
        assert cypher(database, VERSIONS) == [[2]]
        assert cypher(database, GRAPH, names=NAMES) == released
        coverage = [("Alert", 1, 2), ("Alert", 6, 6), ("Deploy", 1, 2), ("Deploy", 8, 12)]
        assert shown(base) == coverage
        model = base[WHOLE]
        assert model.ask(f"Alert(db, {at(4)})").probability == approx(0.0595)
        assert model.ask(f"Deploy(db, {at(5)})").probability == approx(0.8487394957983193)

        added = model.add_facts([("Alert", "db", at(15))], [("Alert", "db", at(18))])
        assert added.covered["Alert"] == [(at(1), at(2)), (at(6), at(6)), (at(15), at(18))]
        model.take_back()
        assert shown(base) == coverage
        model.take_back()
        assert shown(base) == coverage[:3]

        resumed = base[UNFINISHED].add_facts([("Deploy", "db", at(3))])
        assert (resumed.load, resumed.added, resumed.unknown["Deploy"]) == (2, 1, [(at(2), at(2))])
