"""Which models are stored, and storing one: a single transaction, which changes nothing if the model is the same."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from kb.errors import InputError, option, quoted, unknown
from kb.store.database import Database, Row, Transaction
from kb.store.dropping import finish_drop
from kb.store.lease import leased

ModelKind = Literal["causal", "clm", "framework"]
Change = Literal["stored", "updated", "unchanged"]


@dataclass(frozen=True, slots=True)
class ModelRecord:
    """A `CausalModel` node. `revision` grows with every change of the model or its facts."""

    name: str
    kind: ModelKind
    source: str
    digest: str
    revision: int
    published_load: int
    properties: Mapping[str, Any] = field(repr=False)

    @staticmethod
    def of(row: Row) -> ModelRecord:
        return ModelRecord(
            row["name"], row["kind"], row["source"], row["digest"], row["revision"], row["published_load"], row
        )


@dataclass(frozen=True, slots=True)
class Content:
    """A model made ready to store. `write` replaces whatever the name held before, or refuses to."""

    kind: ModelKind
    digest: str
    properties: Mapping[str, Any]
    write: Callable[[Transaction, ModelRecord | None], None]

    def with_properties(self, **properties: Any) -> Content:
        return Content(self.kind, self.digest, {**self.properties, **properties}, self.write)


def find(transaction: Transaction, name: str) -> ModelRecord | None:
    rows = transaction.run("models/find", model=name)
    return ModelRecord.of(rows[0]["model"]) if rows and rows[0]["model"].get("digest") else None


def require(transaction: Transaction, name: str) -> ModelRecord:
    record = find(transaction, name)
    if record is None:
        raise unknown("model", name, [record.name for record, _ in listed(transaction)])
    return record


def listed(transaction: Transaction) -> list[tuple[ModelRecord, int]]:
    """Every model, with its number of answers."""
    return [(ModelRecord.of(row["model"]), row["answers"]) for row in transaction.run("models/list")]


def save(
    database: Database, name: str, content: Content, source: str, *, replace: bool, grounded_from: str | None = None
) -> Change:
    """Store a model. A different one from another source takes a stored name only with `replace`."""

    def is_current(record: ModelRecord) -> bool:
        if record.digest == content.digest and not record.properties.get("stale") and not replace:
            return True
        if record.source != source and not replace:
            raise InputError(
                f"{quoted(name)} already names a different model, from {record.source}. "
                f"Choose another name with {option('name')}, or take this one with {option('replace', True)}, "
                "which keeps its facts."
            )
        return False

    def write(transaction: Transaction, earlier: ModelRecord | None) -> None:
        transaction.run("models/changed", model=name)
        content.write(transaction, earlier)
        properties: dict[str, Any] = {"kind": content.kind, "source": source, "digest": content.digest, "stale": False}
        properties |= dict.fromkeys(("tick_milliseconds", "tick_shift", "zone", "start"))
        properties |= dict.fromkeys(("coupling", "chosen_coupling", "mission_time", "since", "has_observed"))
        transaction.run(
            "models/describe", model=name, properties={**properties, **content.properties}, grounded_from=grounded_from
        )

    def create(transaction: Transaction) -> bool:
        created: bool = transaction.run("models/create", model=name)[0]["created"]
        if created:
            write(transaction, None)
        return created

    def update(transaction: Transaction) -> Change:
        record = require(transaction, name)
        if is_current(record):
            return "unchanged"
        write(transaction, record)
        return "updated"

    record = database.reading(lambda transaction: find(transaction, name))
    if record and is_current(record):
        return "unchanged"
    if record is None:
        finish_drop(database, name)
        if database.writing(create):
            return "stored"
    with leased(database, name) as lease:
        return lease.writing(update)
