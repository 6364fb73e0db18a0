"""The last pass of a load: writing new facts in batches, which no question sees until the load is published."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, LiteralString

import polars as pl

from kb.clm.facts.source import state_columns
from kb.clm.model import CausalLogicModel
from kb.clm.time import length
from kb.errors import DatabaseUnavailable, OverBudget
from kb.logic.names import spell, spell_predicate
from kb.store.database import Transaction
from kb.store.facts.sifting import Sifted
from kb.store.facts.staging import ALWAYS, Progress, argument_columns
from kb.store.lease import Lease

BATCH = 2500
WRITERS = 2

_KEPT_ENTITIES = 500_000
_TICK, _PREDICATE = pl.col("tick"), pl.col("predicate")
_ENTITIES = {"type": pl.String(), "name": pl.String(), "since": pl.Int64(), "id": pl.String(), "text": pl.String()}


def write(lease: Lease, model: CausalLogicModel, load: int, sifted: Sifted, report: Progress) -> None:
    """Write every fact that an earlier attempt at this load has not."""
    written = [
        (row["first"], row["last"]) for row in lease.database.read("loads/batches", model=lease.model, load=load)
    ]
    done = length(written)
    writer = _Writer(lease, model, load)
    running: deque[Future[int]] = deque()
    pool = ThreadPoolExecutor(WRITERS, thread_name_prefix="kb-load")
    try:
        report("writing", done, sifted.added)
        for part in sifted.fresh:
            for batch in writer.batches(_unwritten(part, written)):
                running.append(pool.submit(writer.write, batch))
                if len(running) > 2 * WRITERS:
                    done += running.popleft().result()
                    report("writing", done, sifted.added)
        for future in running:
            done += future.result()
            report("writing", done, sifted.added)
    finally:
        pool.shutdown(cancel_futures=True)


def _unwritten(part: pl.DataFrame, written: list[tuple[int, int]]) -> pl.DataFrame:
    ranges = pl.DataFrame(written, {"first": pl.Int64, "last": pl.Int64}, orient="row").sort("first")
    placed = part.join_asof(ranges, left_on="row", right_on="first")
    return placed.filter((pl.col("row") > pl.col("last")).fill_null(True)).drop("first", "last")


class _Writer:
    """It remembers the entities' ids, since finding a node by its id is several times cheaper than by its name."""

    def __init__(self, lease: Lease, model: CausalLogicModel, load: int) -> None:
        self._lease = lease
        self._model = model
        self._load = load
        self._entities = pl.DataFrame(schema=_ENTITIES)
        self._columns = argument_columns(model)

    def batches(self, part: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Runs of consecutive rows that get the same label, with their entities stored."""
        if part.is_empty():
            return
        self._store_entities(part)
        gap = pl.col("row") - pl.int_range(pl.len())
        runs = self._described(part).with_columns(run=pl.struct(gap, "holds", _TICK == ALWAYS).rle_id())
        for run in runs.partition_by("run"):
            yield from run.iter_slices(BATCH)

    def write(self, batch: pl.DataFrame) -> int:
        try:
            self._lease.writing(lambda transaction: self._create(transaction, batch))
        except OverBudget:
            if batch.height == 1:
                raise
            for half in batch.iter_slices((batch.height + 1) // 2):
                self.write(half)
        return batch.height

    def _type(self, column: str) -> pl.Expr:
        at = int(column)
        types = {p.name: p.types[at] if at < len(p.types) else None for p in self._model.predicates.values()}
        return _PREDICATE.replace_strict(types, return_dtype=pl.String)

    def _store_entities(self, part: pl.DataFrame) -> None:
        """Store those that are new to this load, or that the part names earlier than any before it."""
        if self._entities.height > _KEPT_ENTITIES:
            self._entities = self._entities.clear()
        mentions = pl.concat(part.select(type=self._type(c), name=c, since="tick") for c in self._columns).drop_nulls()
        named = mentions.group_by("type", "name").agg(pl.col("since").min()).sort("type", "name")
        joined = named.join(self._entities, on=["type", "name"], how="left", suffix="_kept", maintain_order="left")
        news = joined.filter((pl.col("since") < pl.col("since_kept")).fill_null(True)).select(named.columns)
        news = news.with_columns(
            id=pl.Series([id_ for batch in news.iter_slices(BATCH) for id_ in self._merge(batch)], dtype=pl.String),
            text=pl.Series(list(map(spell, news["name"])), dtype=pl.String),
        )
        self._entities = pl.concat([self._entities.join(news, on=["type", "name"], how="anti"), news])

    def _merge(self, entities: pl.DataFrame) -> list[str]:
        columns: dict[str, Any] = entities.to_dict(as_series=False)
        parameters = {"model": self._lease.model, "load": self._load, **columns}
        ids: list[str] = self._lease.writing(lambda it: it.run("loads/write_entities", **parameters))[0]["ids"]
        return ids

    def _described(self, part: pl.DataFrame) -> pl.DataFrame:
        """The facts with their `args`, their entities' `ids`, and the `text` that `CausalLogicModel.spell` gives."""
        for column in self._columns:
            entities = self._entities.select("type", pl.col("id", "text").name.suffix(column), **{column: "name"})
            typed = part.with_columns(type=self._type(column))
            part = typed.join(entities, on=["type", column], how="left", maintain_order="left")
        time = _TICK.cast(pl.String)
        if self._model.clock.milliseconds:
            ticks = part["tick"].unique()
            time = _TICK.replace_strict(ticks, pl.Series(list(map(self._model.clock.spell, ticks))))
        terms = [*(f"text{column}" for column in self._columns), pl.when(_TICK != ALWAYS).then(time)]
        return part.select(
            "row",
            "holds",
            "tick",
            "predicate",
            *state_columns(self._model),
            args=pl.concat_list(self._columns).list.drop_nulls(),
            ids=pl.concat_list(f"id{column}" for column in self._columns).list.drop_nulls(),
            text=_PREDICATE.replace_strict({name: spell_predicate(name) + "(" for name in self._model.predicates})
            + pl.concat_str(terms, separator=", ", ignore_nulls=True)
            + ")",
        )

    def _create(self, transaction: Transaction, batch: pl.DataFrame) -> None:
        known = {"model": self._lease.model, "load": self._load}
        # After a lost reply the driver repeats a transaction that may have committed. Then its marker is there.
        if not transaction.run("loads/mark_batch", **known, first=batch["row"][0], last=batch["row"][-1])[0]["new"]:
            return
        static, holds = batch["tick"][0] == ALWAYS, batch["holds"][0]
        query: LiteralString = "loads/write_events" if holds and not static else "loads/write_other_facts"
        columns = batch.select("predicate", "args", "ids", "tick", "text").to_dict(as_series=False)
        columns |= {name: batch[name].to_list() if self._model.states else [] for name in ("end", "moment")}
        clock = self._model.clock
        timing: dict[str, Any] = {"milliseconds": clock.milliseconds, "shift": clock.shift, "zone": clock.zone or "Z"}
        edges = transaction.run(query, **known, **columns, **timing, static=static, holds=holds)[0]["edges"]
        if edges != batch["ids"].list.len().sum():
            raise DatabaseUnavailable("an entity was deleted while its facts were being stored; run the command again.")
