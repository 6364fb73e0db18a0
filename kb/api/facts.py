"""Adding facts to a stored model, listing and taking back its loads, and writing facts and results to files."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Any

from kb.clm.model import CausalLogicModel
from kb.clm.time import Span
from kb.errors import InputError, KbWarning, Place
from kb.files import suffix
from kb.logic.names import checked
from kb.logic.words import counted
from kb.store.database import Database, Transaction
from kb.store.facts import loads as stored_loads
from kb.store.facts.loads import Load
from kb.store.facts.source import StoredFacts
from kb.store.models import ModelRecord, require


@dataclass(frozen=True, slots=True)
class FactsAdded:
    """`added` and `already_known` count distinct facts, and `repeated` the rows that said one of them again.

    `coverage` is what this load covers: for each logged predicate, its spans in ticks.
    """

    added: int
    already_known: int
    load: int
    coverage: Mapping[str, Sequence[Span]]
    repeated: int = 0

    def __str__(self) -> str:
        known = f", {self.already_known:,} already known" * bool(self.already_known)
        repeated = f", {counted(self.repeated, 'repeated row')} skipped" * bool(self.repeated)
        return f"Load {self.load}: {counted(self.added, 'fact')} added{known}{repeated}."


def add_facts(
    database: Database,
    name: str,
    model: CausalLogicModel,
    *sources: Any,
    predicate: str | None = None,
    columns: str | Sequence[str] | None = None,
    first: str | int | date | None = None,
    last: str | int | date | None = None,
    date_order: str | None = None,
    time_unit: str | None = None,
    separator: str | None = None,
    header: bool = True,
    encoding: str = "utf-8-sig",
    progress: Callable[[str, int, int | None], None] | None = None,
) -> FactsAdded:
    """Add all the facts of the sources, or none. Each is a path, a DataFrame, a literal, or an iterable of facts.

    `first` and `last` say what the sources cover. `progress` is told the stage, the facts done and their total.
    """
    from kb.store.facts import loading
    from kb.store.facts.staging import Source

    if not sources:
        raise InputError("name at least one file of facts.")
    if predicate is not None and (predicate := checked(predicate)) not in model.predicates:
        raise import_module("kb.loaders.facts.rows").undeclared(predicate, model)
    start = None if first is None else model.clock.tick(first, Place("--from"))
    end = None if last is None else model.clock.tick(last, Place("--to"))
    if start is not None and end is not None and start > end:
        raise InputError("--from is later than --to.")
    reader = import_module("kb.loaders.facts")
    options = reader.Options(predicate, columns, date_order, time_unit, separator, header, encoding)
    read = [Source(reader.name_of(source), reader.read(source, model, options), predicate) for source in sources]
    load, repeated = loading.add(database, name, model, read, start, end, progress or (lambda *_: None))
    return FactsAdded(load.added, load.already_known, load.number, load.coverage, repeated)


def loads(database: Database, name: str) -> list[Load]:
    """The model's loads, oldest first. Only the last can be unfinished."""

    def listed(transaction: Transaction) -> list[Load]:
        require(transaction, name)
        return stored_loads.listed(transaction, name)

    return database.reading(listed)


def take_back(database: Database, name: str) -> Load:
    """Remove the latest load, finished or not, and return it as it was."""
    return stored_loads.take_back(database, name)


def export_facts(database: Database, record: ModelRecord, model: CausalLogicModel, path: str | os.PathLike[str]) -> int:
    """Write every fact as .csv, .tsv, .jsonl, .parquet or .facts, perhaps with .gz, and return their number."""
    facts = StoredFacts(database, record, model)
    writer = import_module("kb.loaders.facts.export")
    if suffix(path) == ".facts":
        writer.write_literals((fact for page in facts.pages() for fact in page.facts()), model, Path(path))
    else:
        writer.write_facts((page.frame() for page in facts.pages()), model, Path(path))
    in_one_file = {name: [facts.span] for name in facts.summary.extents if model.predicates[name].kind == "logged"}
    if facts.coverage != in_one_file:
        warnings.warn(
            "a fact file does not record coverage: loaded again, this one covers each of its logs from its first time "
            "to its last, which the stored loads do not.",
            KbWarning,
            stacklevel=2,
        )
    return sum(extent.facts for extent in facts.summary.extents.values())


def export_rows(rows: Sequence[Mapping[str, Any]], path: str | os.PathLike[str]) -> None:
    """Write results as .csv, .tsv, .jsonl or .parquet, perhaps with .gz."""
    import_module("kb.loaders.facts.export").write_rows(rows, Path(path))
