"""A model's loads: listing them, and taking the latest back.

Loads up to the model's `published_load` are whole. At most one lies above it, which no question sees: it is still
being written or removed, or was abandoned halfway.
"""

from __future__ import annotations

import json
from collections.abc import Sequence

from kb.clm.facts.coverage import FileSpan
from kb.store.database import Database, Row, Transaction
from kb.store.dropping import delete_in_batches
from kb.store.facts.summary import Load, State, Summary, nothing_to_take_back, summary_at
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


def spans_json(spans: Sequence[FileSpan]) -> str:
    """The `spans` of a load's node."""
    return json.dumps(spans)


def file_spans(transaction: Transaction, name: str) -> list[FileSpan]:
    """The spans of the files of all the model's published loads."""
    stored = transaction.run("loads/spans", model=name)[0]["spans"]
    return [FileSpan(*span) for spans in stored for span in json.loads(spans)]


def show_coverage(transaction: Transaction, name: str, published: int) -> None:
    """Draw the `COVERS` edges afresh, from the totals of the latest published load."""
    coverage = summary_at(transaction, name, published).coverage
    spans = [[predicate, *span] for predicate, spans in coverage.items() for span in spans]
    transaction.run("loads/cover", model=name, spans=spans)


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
        row = transaction.run("loads/withdraw", model=lease.model, load=load.number)[0]
        if row["was_published"]:
            show_coverage(transaction, lease.model, row["published"])
            transaction.run("models/changed", model=lease.model)

    lease.writing(withdraw)
    for predicate, extent in load.contents.extents.items():
        window = {"predicate": predicate, "first": extent.first, "last": extent.last}
        delete_in_batches(lease, "loads/delete_events", load=load.number, **window)
    delete_in_batches(lease, "loads/delete_others", load=load.number)
    delete_in_batches(lease, "loads/delete_backdates", load=load.number)
    lease.writing(lambda transaction: transaction.run("loads/delete", model=lease.model, load=load.number))
