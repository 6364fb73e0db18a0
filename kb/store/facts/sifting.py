"""The second pass of a load: set aside the facts that are stored already, and refuse any that contradict them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from kb.clm.model import CausalLogicModel, Predicate
from kb.store.database import Database
from kb.store.facts.columns import Columns, read_columns
from kb.store.facts.spool import Spool
from kb.store.facts.staging import ALWAYS, Progress, Staged, argument_columns, key_columns
from kb.store.facts.summary import Extent, Summary
from kb.store.models import ModelRecord

# Reading a range of facts costs about a quarter as much, for each, as looking them up one by one.
_RANGE_ADVANTAGE = 4
_LOOKUPS = 10_000


@dataclass(frozen=True, slots=True)
class Sifted:
    """`fresh` has the facts to write, numbered by `row`. Loads with one `fingerprint` would write the same rows."""

    fresh: Spool
    added: int
    already_known: int
    extents: dict[str, Extent]
    fingerprint: str


def sift(
    database: Database, record: ModelRecord, stored: Summary, staged: Staged, fresh: Spool, report: Progress
) -> Sifted:
    model, key = staged.model, key_columns(staged.model)
    fingerprint = hashlib.sha256(f"{record.digest} {record.published_load} {pl.__version__}".encode())
    summary = Summary()
    added = known = checked = 0
    report("checking", 0, staged.rows)
    for part, rows in staged.parts():
        new = part
        if found := list(_stored_near(database, record, model, stored, part)):
            joined = part.join(pl.concat(found), on=key, how="left", nulls_equal=True, maintain_order="left")
            if (opposed := joined.filter(pl.col("holds") != pl.col("stored"))).height:
                row = opposed.sort("source", "line").row(0, named=True)
                raise staged.contradiction(row, "the opposite is stored")
            new = joined.filter(pl.col("stored").is_null())
        if new.height:
            new = new.select(*key, "holds").sort(_writing_order(model))
            fingerprint.update(new.hash_rows().to_numpy().tobytes())
            fresh.add(added, new.with_columns(row=pl.int_range(added, added + new.height)))
            summary += Summary(_extents(new))
        added, known, checked = added + new.height, known + part.height - new.height, checked + rows
        report("checking", checked, staged.rows)
    return Sifted(fresh, added, known, dict(summary.extents), fingerprint.hexdigest())


def _writing_order(model: CausalLogicModel) -> list[pl.Expr]:
    """By label, and then by arguments: a batch that touches fewer entities and index pages commits faster."""
    return [pl.col("tick") != ALWAYS, *map(pl.col, ["holds", *argument_columns(model), "predicate", "tick"])]


def _extents(facts: pl.DataFrame) -> dict[str, Extent]:
    tick = pl.col("tick").replace(ALWAYS, 0)
    rows = facts.group_by("predicate").agg(pl.len(), (~pl.col("holds")).sum(), first=tick.min(), last=tick.max())
    return {name: Extent(*extent) for name, *extent in rows.sort("predicate").rows()}


def _stored_near(
    database: Database, record: ModelRecord, model: CausalLogicModel, stored: Summary, part: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    """Stored facts, with `stored` for their truth, among which is every one that the part also states."""
    columns = argument_columns(model)
    for name, extent in _extents(part).items():
        old, predicate = stored.extents.get(name), model.predicates[name]
        if old is None or old.last < extent.first or extent.last < old.first:
            continue
        limit = max(1000, _RANGE_ADVANTAGE * extent.facts)
        page = read_columns(database, record.name, record.published_load, predicate, extent.first, extent.last, limit)
        if page:
            _, args, ticks, holds = page
        else:
            facts = part.filter(pl.col("predicate") == name)
            wanted = facts.select(pl.col("tick").replace(ALWAYS, 0), *columns[: len(predicate.types)])
            _, args, ticks, holds = _looked_up(database, record, predicate, wanted, old)
        yield pl.DataFrame(
            [
                pl.Series("tick", [ALWAYS] * len(ticks) if predicate.kind == "static" else ticks, pl.Int64),
                pl.Series("predicate", [name] * len(ticks), pl.String),
                *(
                    pl.Series(column, args[at] if at < len(args) else [None] * len(ticks), pl.String)
                    for at, column in enumerate(columns)
                ),
                pl.Series("stored", holds, pl.Boolean),
            ]
        )


def _looked_up(
    database: Database, record: ModelRecord, predicate: Predicate, wanted: pl.DataFrame, old: Extent
) -> Columns:
    """Those of the wanted facts, each a tick and its arguments, that are stored."""
    found = Columns(predicate.name, [[] for _ in predicate.types], [], [])
    for batch in wanted.iter_slices(_LOOKUPS):
        alike = {"number": 0, "predicate": predicate.name, "denied": old.false > 0}
        row = database.read(
            "facts/match_static" if predicate.kind == "static" else "facts/match_events",
            model=record.name,
            published=record.published_load,
            exact=[{**alike, "args": args, "first": tick, "last": tick} for tick, *args in batch.rows()],
            partial=[],
        )[0]
        for position, column in enumerate(found.args):
            column.extend(args[position] for args in row["args"])
        found.ticks.extend(row["ticks"])
        found.holds.extend(row["holds"])
    return found
