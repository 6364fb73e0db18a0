"""Finding the stored facts that a new load may repeat or contradict."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import polars as pl

from kb.clm.facts.source import Columns
from kb.clm.model import CausalLogicModel, Predicate
from kb.store.database import Database
from kb.store.facts.columns import pages, read_columns
from kb.store.facts.sifting import extents_of
from kb.store.facts.staging import ALWAYS, argument_columns, spread
from kb.store.facts.summary import Extent, Summary
from kb.store.models import ModelRecord

# Reading a range of facts costs about a quarter as much, for each, as looking them up one by one.
_RANGE_ADVANTAGE = 4
_LOOKUPS = 10_000


def stored_near(
    database: Database, record: ModelRecord, model: CausalLogicModel, stored: Summary, part: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    """Stored facts, with `stored` for their truth, among which is every one that the part also states."""
    columns = argument_columns(model)
    for name, extent in extents_of(part).items():
        old, predicate = stored.extents.get(name), model.predicates[name]
        if old is None or old.last < extent.first or extent.last < old.first:
            continue
        if predicate.state:
            found = pages(database, record.name, record.published_load, predicate, old, extent.first, extent.last)
            yield from (spread(page.frame(model), model).rename({"holds": "stored"}) for page in found)
            continue
        limit = max(1000, _RANGE_ADVANTAGE * extent.facts)
        page = read_columns(database, record.name, record.published_load, predicate, extent.first, extent.last, limit)
        if page is None:
            facts = part.filter(pl.col("predicate") == name)
            wanted = facts.select(pl.col("tick").replace(ALWAYS, 0), *columns[: len(predicate.types)])
            page = _looked_up(database, record, predicate, wanted, old)
        if page.ticks:
            yield spread(page.frame(model), model).rename({"holds": "stored"})


def _looked_up(
    database: Database, record: ModelRecord, predicate: Predicate, wanted: pl.DataFrame, old: Extent
) -> Columns:
    """Those of the wanted facts, each a tick and its arguments, that are stored."""
    found: dict[str, list[Any]] = {"args": [], "ticks": [], "holds": []}
    for batch in wanted.iter_slices(_LOOKUPS):
        alike = {"number": 0, "predicate": predicate.name, "denied": old.false > 0}
        row = database.read(
            "facts/match_static" if predicate.kind == "static" else "facts/match_events",
            model=record.name,
            published=record.published_load,
            exact=[{**alike, "args": args, "first": tick, "last": tick} for tick, *args in batch.rows()],
            partial=[],
        )[0]
        for key, column in found.items():
            column += row[key]
    args = [[own[position] for own in found["args"]] for position in range(len(predicate.types))]
    return Columns(predicate.name, args, found["ticks"], found["holds"])
