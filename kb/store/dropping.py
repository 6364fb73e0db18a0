"""Dropping a model: one transaction hides it, and then batches delete it. A drop that is cut short can be finished."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, LiteralString

from kb.errors import OverBudget
from kb.store.database import Database, Row, Transaction
from kb.store.lease import Lease, NoSuchModel, leased

BATCH = 10_000

# An answer's nodes can be found only through the answer, so they go first.
_SWEEPS: tuple[LiteralString, ...] = ("loads/drop_owned", "loads/drop_nodes")


def drop(database: Database, name: str) -> None:
    """Remove a model with its facts and answers. Its ground networks stay, marked as stale."""

    def unpublish(transaction: Transaction) -> None:
        transaction.run("models/changed", model=name)
        transaction.run("loads/drop_unpublish", model=name)

    with leased(database, name) as lease:
        lease.writing(unpublish)
        _delete(lease)


def finish_drop(database: Database, name: str) -> bool:
    """Delete what is left under this name if its drop was cut short, and say whether it was."""
    if not _is_dropped(database, name):
        return False
    with suppress(NoSuchModel), leased(database, name) as lease:
        if _is_dropped(database, name):
            _delete(lease)
    return True


def delete_in_batches(lease: Lease, query: LiteralString, /, **parameters: Any) -> None:
    """Repeat a query that deletes up to `$size` nodes and returns their number as `deleted`, until none is left.

    Any other column that it returns is a parameter of its next run, which can thus go on from where it stopped.
    """
    size = BATCH

    def batch(transaction: Transaction) -> Row:
        return transaction.run(query, model=lease.model, size=size, **parameters)[0]

    while True:
        try:
            parameters.update(lease.writing(batch))
            if parameters.pop("deleted") < size:
                return
        except OverBudget:
            if size == 1:
                raise
            size = max(1, size // 8)


def _is_dropped(database: Database, name: str) -> bool:
    return any(not row["model"].get("digest") for row in database.read("models/find", model=name))


def _delete(lease: Lease) -> None:
    for query in _SWEEPS:
        delete_in_batches(lease, query)

    def last(transaction: Transaction) -> None:
        # The lease goes with the node, so it is checked first. Its lock also keeps out the answers of questions
        # that were still running, which need no lease and may have arrived during the sweep.
        lease.check(transaction)
        for query in _SWEEPS:
            while transaction.run(query, model=lease.model, size=BATCH)[0]["deleted"]:
                pass
        transaction.run("loads/drop_model", model=lease.model)

    lease.database.writing(last)
