"""One writer at a time, and never for long after it dies."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from storing import killed_after_a_line

from kb.errors import InputError, KbError
from kb.loaders.clm import from_text
from kb.store import lease, models
from kb.store.lease import leased

MODEL = from_text("Calls(Service, Service)")

HOLDER = """
import sys, time
from kb.store.database import Database
from kb.store.lease import leased
uri, username, password, name = input().split()
with leased(Database(uri, (username, password)), name):
    print("held", flush=True)
    time.sleep(60)
"""


def change(name):
    return lambda transaction: transaction.run("models/changed", model=name)


def revision(database, name):
    return database.reading(lambda transaction: models.require(transaction, name)).revision


def test_a_living_holder_keeps_the_lease_past_its_life(database, stored, monkeypatch):
    monkeypatch.setattr(lease, "LIFE_SECONDS", 1.0)
    order = []

    def second():
        with leased(database, stored, lambda: order.append("waiting")):
            order.append("second")

    with ThreadPoolExecutor() as pool:
        with leased(database, stored) as held:
            waiter = pool.submit(second)
            time.sleep(1.6)
            held.writing(change(stored))
            order.append("first")
        waiter.result()
    assert order == ["waiting", "first", "second"]


def test_a_killed_holder_delays_the_next_by_seconds(database, address, stored):
    assert killed_after_a_line(HOLDER, address, stored) == b"held"
    start = time.monotonic()
    with leased(database, stored):
        assert time.monotonic() - start < lease.LIFE_SECONDS + 2


def test_a_holder_that_was_paused_commits_nothing(database, stored, monkeypatch):
    before = revision(database, stored)
    with monkeypatch.context() as patch:
        patch.setattr(lease, "LIFE_SECONDS", 0.05)
        patch.setattr(lease.Lease, "_keep", lambda *_: None)
        with leased(database, stored) as paused, leased(database, stored), pytest.raises(KbError, match="took over"):
            paused.writing(change(stored))
    assert revision(database, stored) == before


def test_a_failure_releases_the_lease(database, stored):
    with pytest.raises(KeyboardInterrupt), leased(database, stored):
        raise KeyboardInterrupt
    with leased(database, stored, lambda: pytest.fail("had to wait")):
        pass


def test_only_a_stored_model_has_a_lease(database, name):
    with pytest.raises(InputError, match="unknown model"), leased(database, name):
        pass
