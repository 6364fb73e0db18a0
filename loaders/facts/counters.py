"""The readings of a counter, whose band is one of its increase."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import polars as pl

from kb.clm.model import LEVELS, Band, CausalLogicModel
from kb.clm.time import UNITS


def level(number: pl.Expr, low: pl.Expr | float, high: pl.Expr | float) -> pl.Expr:
    """The name that a band gives to a number."""
    return ((number >= low).cast(pl.Int8) + (number > high)).replace_strict(range(3), LEVELS)


def with_rates(chunks: Iterable[pl.DataFrame], model: CausalLogicModel) -> Iterator[pl.DataFrame]:
    """One source's chunks, and last the readings of its counters, each as the level of its rise since the one before.

    A counter's first reading has no rise, and neither has one that follows a reset.
    """
    names = [name for (name, _), band in model.bands.items() if band.per]
    number, held = pl.col("args").list.last().cast(pl.Float64, strict=False), []
    for chunk in chunks:
        is_count = pl.col("predicate").is_in(names) & number.is_not_null() if names else pl.lit(False)
        held += [chunk.filter(is_count)] if names else []
        yield from [rest] if (rest := chunk.filter(~is_count)).height else ()
    if not held:
        return
    subject, size = pl.col("args").list.head(pl.col("args").list.len() - 1), model.clock.milliseconds or 1
    time = pl.coalesce("moment", pl.col("tick") * size - model.clock.shift)
    for (name, args), rows in pl.concat(held).group_by("predicate", subject, maintain_order=True):
        band: Band | None = model.band(name, tuple(args))
        if band and band.per:
            rate = number.diff() / time.diff() * UNITS.get(band.per, size)
            rows = rows.sort(time, maintain_order=True).with_columns(rate=rate).filter(pl.col("rate").is_finite())
            named = pl.concat_list(subject, level(pl.col("rate"), band.low, band.high))
            rows = rows.filter(pl.col("rate") >= 0).with_columns(args=named).drop("rate")
        yield from [rows] if rows.height else ()
