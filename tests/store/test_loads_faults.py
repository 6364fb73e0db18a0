"""All or nothing: whatever stops a load, answers stay as they were, and running it again completes it."""

import errno
import io
import os
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
import storing
from neo4j.exceptions import DatabaseError
from storing import add_facts, cypher

from kb.errors import DatabaseUnavailable, KbError, OverBudget
from kb.loaders.clm import from_text
from kb.server import private
from kb.store import clms, lease, models, schema
from kb.store.database import Database, Transaction
from kb.store.facts import writing
from kb.store.facts.loads import of_model as loads
from kb.store.facts.loads import take_back, unfinished

TEXT = "logged Alert(Service, Time)\n0.1: Alert(S, T)"
MODEL = from_text(TEXT)
ROWS = [("Alert", f"s{at % 40}", at) for at in range(600)]

# It stops dead at the third run of a query, in the middle of that transaction, until it is killed.
VICTIM = f"""
import itertools, time
from functools import partial
from kb.api.facts import add_facts
from kb.loaders.clm import from_text
from kb.store import dropping
from kb.store import lease
from kb.store.facts import loading, writing
from kb.store.facts.loads import take_back
from kb.store.database import Database, Transaction
uri, username, password, name, fatal = input().split()
lease.LIFE_SECONDS, writing.WRITERS, writing.BATCH, dropping.BATCH = 1, 1, 70, 70
run, runs = Transaction.run, itertools.count(1)
def stopping(transaction, query, /, **parameters):
    rows = run(transaction, query, **parameters)
    if query == fatal and next(runs) == 3:
        print("stopped", flush=True)
        time.sleep(60)
    return rows
Transaction.run = stopping
database = Database(uri, (username, password))
add = partial(loading.add, database, name)
take_back(database, name) if "delete" in fatal else add_facts(add, from_text({TEXT!r}), {ROWS!r})
"""


def view(database, name):
    return storing.view(database, name, MODEL)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(writing, "BATCH", 50)
    monkeypatch.setattr(lease, "LIFE_SECONDS", 2.0)


def kill_during(query, address, name):
    assert storing.killed_after_a_line(VICTIM, address, name, query) == b"stopped"


def seen(database, name):
    found = view(database, name)
    return found.frame().rows(), found.coverage, found.span, sorted(found.constants("Service")), found.count("Service")


def in_graph(database, name):
    """Events, their edges, entities and batch markers, whether published or not."""
    patterns = ["(:Event {model: $name})", "(:Event {model: $name})-[:ARG]->()", "(:Entity {model: $name})"]
    counts = ", ".join(f"COUNT {{ {pattern} }}" for pattern in [*patterns, "(:LoadBatch {model: $name})"])
    return cypher(database, f"RETURN {counts}", name=name)[0]


def assert_completes(database, name):
    added = add_facts(database, name, MODEL, ROWS)
    assert (added.added, added.already_known) == (599, 1)
    assert in_graph(database, name) == [600, 600, 40, 0]
    assert view(database, name).count("Service") == 40
    assert name not in database.reading(unfinished)
    return added


@pytest.fixture
def before(database, stored):
    add_facts(database, stored, MODEL, ROWS[5:6])
    return seen(database, stored)


def failing(patch, query, error, after=2):
    run, runs = Transaction.run, iter(range(10**6))

    def broken(transaction, asked, /, **parameters):
        if asked == query and next(runs) >= after:
            raise error
        return run(transaction, asked, **parameters)

    patch.setattr(Transaction, "run", broken)


def test_a_killed_load_is_unseen_and_resumes(database, address, stored, before):
    kill_during("loads/write_events", address, stored)
    assert in_graph(database, stored)[0] == 141
    assert seen(database, stored) == before
    assert database.reading(unfinished)[stored] == "loading"
    assert assert_completes(database, stored).load == 2


def test_a_killed_take_back_is_whole_at_once_and_its_repeat_takes_no_more(database, address, stored, before):
    add_facts(database, stored, MODEL, ROWS)
    kill_during("loads/delete_events", address, stored)
    assert in_graph(database, stored)[0] == 460
    assert seen(database, stored) == before
    assert take_back(database, stored).state == "removing"
    assert (seen(database, stored), in_graph(database, stored)) == (before, [1, 1, 1, 0])


def test_another_load_first_removes_an_interrupted_one(database, stored, before):
    def interrupt(stage, done, total):
        if stage == "writing" and done:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        add_facts(database, stored, MODEL, ROWS, progress=interrupt)
    assert in_graph(database, stored)[0] > 1
    assert seen(database, stored) == before
    assert add_facts(database, stored, MODEL, ROWS[:1]).load == 3
    assert in_graph(database, stored) == [2, 2, 2, 0]


@pytest.mark.parametrize(("query", "after"), [("loads/write_events", 2), ("models/changed", 0)])
def test_a_write_that_the_server_refuses_changes_nothing(database, stored, before, monkeypatch, query, after):
    with monkeypatch.context() as patch:
        failing(patch, query, DatabaseError("No space left on device"), after)
        with pytest.raises(DatabaseUnavailable):
            add_facts(database, stored, MODEL, ROWS)
    assert seen(database, stored) == before
    assert_completes(database, stored)


def test_a_full_temporary_folder_changes_nothing(database, stored, before, monkeypatch):
    class Full(io.BytesIO):
        def write(self, content):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(tempfile, "TemporaryFile", Full)
    with pytest.raises(KbError, match="TMPDIR"):
        add_facts(database, stored, MODEL, ROWS)
    assert (seen(database, stored), len(loads(database, stored))) == (before, 1)


def test_a_transaction_repeated_after_a_lost_reply_adds_nothing(database, stored, before, monkeypatch):
    once = database.writing
    with monkeypatch.context() as patch:
        patch.setattr(database, "writing", lambda work: [once(work), once(work)][1])
        assert_completes(database, stored)
        assert cypher(database, "RETURN COUNT { (:Load {model: $name})-[:COVERS]->() }", name=stored) == [[1]]
        take_back(database, stored)
    assert seen(database, stored) == before


def test_a_batch_too_large_for_the_server_is_split(database, stored, before, monkeypatch):
    run = Transaction.run

    def limited(transaction, query, /, **parameters):
        if len(parameters.get("tick", ())) > 30:
            raise OverBudget("out of memory")
        return run(transaction, query, **parameters)

    monkeypatch.setattr(Transaction, "run", limited)
    assert_completes(database, stored)


def test_two_loads_at_once_store_each_fact_once(database, stored):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda rows: add_facts(database, stored, MODEL, rows), [ROWS[:400], ROWS[200:]]))
    assert sorted((it.load, it.added, it.already_known) for it in results) == [(1, 400, 0), (2, 200, 200)]
    assert in_graph(database, stored) == [600, 600, 40, 0]


def test_a_load_survives_the_death_of_the_server(tmp_path, name, monkeypatch):
    monkeypatch.setattr("kb.store.database._RETRY_SECONDS", 0)

    def connected():
        address = private.ensure_running(tmp_path, notify=lambda _: None)
        return closing(Database(address.uri, (address.username, address.password)))

    def kill(stage, done, total):
        if stage == "writing" and done == 100:
            server = psutil.Process(private.status(tmp_path).pid)
            server.kill()
            psutil.wait_procs([server], timeout=10)

    try:
        with connected() as database:
            schema.prepare(database)
            models.save(database, name, clms.content(name, MODEL), "test", replace=False)
            add_facts(database, name, MODEL, ROWS[5:6])
            before = seen(database, name)
            with pytest.raises(DatabaseUnavailable):
                add_facts(database, name, MODEL, ROWS, progress=kill)
        with connected() as database:
            assert seen(database, name) == before
            assert_completes(database, name)
    finally:
        private.stop(tmp_path)
