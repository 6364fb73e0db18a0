"""The second pass of a load: set aside the facts that are stored already, and refuse any that contradict them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl

from kb.clm.facts.source import state_columns
from kb.clm.model import CausalLogicModel
from kb.store.facts.spool import Spool
from kb.store.facts.staging import ALWAYS, Progress, Staged, argument_columns, key_columns
from kb.store.facts.summary import Extent, joined

# For a staged part, tables of known facts, among which is every one that it states: the key, and `stored` for truth.
Near = Callable[[pl.DataFrame], Iterable[pl.DataFrame]]


@dataclass(frozen=True, slots=True)
class Sifted:
    """`fresh` has the facts to write, numbered by `row`. Loads with one `fingerprint` would write the same rows."""

    fresh: Spool
    added: int
    already_known: int
    extents: dict[str, Extent]
    fingerprint: str


def sift(staged: Staged, near: Near, fresh: Spool, report: Progress, onto: str = "") -> Sifted:
    """`onto` tells the state of the model that the facts are added to, and goes into the fingerprint."""
    model, key = staged.model, key_columns(staged.model)
    fingerprint = hashlib.sha256(f"{onto} {pl.__version__}".encode())
    extents: dict[str, Extent] = {}
    added = known = checked = 0
    report("checking", 0, staged.rows)
    for part, rows in staged.parts():
        new = part
        if found := list(near(part)):
            met = part.join(pl.concat(found), on=key, how="left", nulls_equal=True, maintain_order="left")
            if (opposed := met.filter(pl.col("holds") != pl.col("stored"))).height:
                row = opposed.sort("source", "line").row(0, named=True)
                raise staged.contradiction(row, "the opposite is stored")
            new = met.filter(pl.col("stored").is_null())
        if new.height:
            new = new.select(*key, "holds").sort(_writing_order(model))
            fingerprint.update(new.hash_rows().to_numpy().tobytes())
            fresh.add(added, new.with_columns(row=pl.int_range(added, added + new.height)))
            extents = joined(extents, extents_of(new))
        added, known, checked = added + new.height, known + part.height - new.height, checked + rows
        report("checking", checked, staged.rows)
    return Sifted(fresh, added, known, extents, fingerprint.hexdigest())


def _writing_order(model: CausalLogicModel) -> list[pl.Expr]:
    """By label, and then by arguments: a batch that touches fewer entities and index pages commits faster."""
    return [
        pl.col("tick") != ALWAYS,
        *map(pl.col, ["holds", *argument_columns(model), "predicate", "tick", *state_columns(model)]),
    ]


def extents_of(facts: pl.DataFrame) -> dict[str, Extent]:
    tick = pl.col("tick").replace(ALWAYS, 0)
    # An interval that is shorter than a tick ends in the next.
    last = pl.max_horizontal("end", tick + pl.col("end").is_not_null()) if "end" in facts.columns else tick
    rows = facts.group_by("predicate").agg(pl.len(), (~pl.col("holds")).sum(), first=tick.min(), last=last.max())
    return {name: Extent(*extent) for name, *extent in rows.sort("predicate").rows()}
