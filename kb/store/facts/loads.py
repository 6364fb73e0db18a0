"""A model's loads: listing them, and taking the latest back.

Loads up to the model's `published_load` are whole. At most one lies above it, which no question sees: it is still
being written or removed, or was abandoned halfway.
"""

from __future__ import annotations

from kb.store.database import Database, Row, Transaction
from kb.store.dropping import delete_in_batches
from kb.store.facts.summary import Load, State, Summary, nothing_to_take_back
from kb.store.lease import Lease, leased
from kb.store.models import require


def of_model(database: Database, name: str) -> list[Load]:
    """The model's loads, oldest first. Only the last can be unfinished."""
    database.reading(lambda transaction: require(transaction, name))
    return database.reading(lambda transaction: listed(transaction, name))


def listed(transaction: Transaction, name: str) -> list[Load]:
    """The model's loads, oldest first."""
    return [_load(row) for row in reversed(transaction.run("loads/list", model=name, limit=2**31 - 1))]


def latest(transaction: Transaction, name: str) -> Load | None:
    return next(map(_load, transaction.run("loads/list", model=name, limit=1)), None)


def _load(row: Row) -> Load:
    contents = Summary.from_json(row.pop("contents"))
    coverage = {predicate: list(spans) for predicate, spans in contents.coverage.items()}
    row.update(files=tuple(row["files"]), created=row["created"].to_native())
    return Load(**row, coverage=coverage, contents=contents)


def unfinished(transaction: Transaction) -> dict[str, State]:
    """The models that have facts in the graph which questions ignore, and what was being done with those."""
    return {row["model"]: row["state"] for row in transaction.run("loads/unfinished")}


def take_back(database: Database, name: str) -> Load:
    """Remove the latest load, and return it as it was.

    If that one is unfinished, then it alone goes: so repeating a take-back that was killed never takes two.
    """
    database.reading(lambda transaction: require(transaction, name))
    with leased(database, name) as lease:
        load = database.reading(lambda transaction: latest(transaction, name))
        if load is None:
            raise nothing_to_take_back(name)
        remove(lease, load)
        return load


def remove(lease: Lease, load: Load) -> None:
    """Hide the latest load in one transaction, and then delete it."""

    def withdraw(transaction: Transaction) -> None:
        if transaction.run("loads/withdraw", model=lease.model, load=load.number)[0]["was_published"]:
            transaction.run("models/changed", model=lease.model)

    lease.writing(withdraw)
    for predicate, extent in load.contents.extents.items():
        window = {"predicate": predicate, "first": extent.first, "last": extent.last}
        delete_in_batches(lease, "loads/delete_events", load=load.number, **window)
    delete_in_batches(lease, "loads/delete_others", load=load.number)
    delete_in_batches(lease, "loads/delete_backdates", load=load.number)
    lease.writing(lambda transaction: transaction.run("loads/delete", model=lease.model, load=load.number))
