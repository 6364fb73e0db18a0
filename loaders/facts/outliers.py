"""Times that are well spelled but cannot be meant: those before the model's start, and placeholders for "never"."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from datetime import date

import polars as pl

from kb.clm.time import UNITS, Clock
from kb.errors import InputError, Place, option

from .cells import refuse

# The zeros of Go and .NET, Windows, SQL Server, spreadsheets and Unix, and the ends of 32 bits and of the calendar.
_PLACEHOLDERS = "0001-01-01 1601-01-01 1753-01-01 1899-12-31 1970-01-01 2106-02-07 9999-01-01 9999-12-31"
_DAYS = [(date.fromisoformat(day) - date(1970, 1, 1)).days for day in _PLACEHOLDERS.split()]
# The year 0, which a date cannot hold.
_DAYS.append(_DAYS[0] - 366)
_YEAR = 365
_TICK = pl.col("tick")


def is_never(end: pl.Expr, start: pl.Expr, clock: Clock) -> pl.Expr:
    """Whether the end of an interval is a program's way to say that it has none yet."""
    length = (clock.milliseconds or 0) / UNITS["day"]
    is_placeholder = pl.any_horizontal((end * length - day).abs() <= 3 + length for day in _DAYS)
    return is_placeholder & ((end - start).abs() * length >= 20 * _YEAR)


def checked(
    chunks: Iterable[pl.DataFrame], timed: Collection[str], clock: Clock, start: int | None, source: str
) -> Iterator[pl.DataFrame]:
    """The chunks of one source, whose `timed` predicates have a time. A placeholder shows only after the last."""
    days: dict[int, tuple[int, int]] = {}
    length = (clock.milliseconds or 0) / UNITS["day"]
    for chunk in chunks:
        times = chunk.filter(pl.col("predicate").is_in(list(timed))).select("tick", "line")
        if start is not None:
            cause = f"is before the model's start, {clock.spell(start)}; move its start line, or leave this fact out"
            refuse(times, start > _TICK, source, lambda row: f"{clock.spell(row['tick'])} {cause}")  # noqa: B023
        if length:
            for day, line, tick in (
                times.group_by(day=(_TICK * length).floor()).first().select("day", "line", "tick").rows()
            ):
                days.setdefault(int(day), (line, tick))
        yield chunk
    # A zone, or a long tick, moves a placeholder by some days.
    for day in (
        day for day in sorted(days, key=days.__getitem__) if any(abs(day - one) <= 2 + length for one in _DAYS)
    ):
        distances = [abs(other - day) for other in days if abs(other - day) > _YEAR]
        if min(distances, default=abs(day) * (abs(day) > 300 * _YEAR)) >= 20 * _YEAR:
            line, tick = days[day]
            cause = f"{clock.spell(tick)} looks like a placeholder for a missing time, decades from any other"
            raise InputError(f"{cause}; correct it, or leave such rows out with {option('where')}", Place(source, line))
