"""Reading facts in bulk. One row of collected columns comes ten times as fast as a row for each fact."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

from kb.clm.facts.source import Fact
from kb.clm.model import Event, Predicate
from kb.store.database import Database
from kb.store.facts.summary import Extent, taken_back

if TYPE_CHECKING:
    import polars as pl

PAGE = 250_000


class Columns(NamedTuple):
    """Facts of one predicate. `args` has a list for each position."""

    predicate: str
    args: list[list[str]]
    ticks: list[int]
    holds: list[bool]

    def facts(self) -> Iterator[Fact]:
        args = zip(*self.args, strict=True) if self.args else repeat(())
        return zip(map(Event._make, zip(repeat(self.predicate), args, self.ticks)), self.holds, strict=True)

    def frame(self) -> pl.DataFrame:
        import polars as pl

        args = [pl.Series(column, dtype=pl.String) for column in self.args]
        return pl.DataFrame({"tick": self.ticks, "holds": self.holds}, {"tick": pl.Int64, "holds": pl.Boolean}).select(
            predicate=pl.lit(self.predicate),
            args=pl.concat_list(args) if args else pl.lit([], pl.List(pl.String)),
            tick="tick",
            holds="holds",
        )


def read_columns(
    database: Database, name: str, published: int, predicate: Predicate, first: int, last: int, limit: int
) -> Columns | None:
    """A predicate's facts from tick `first` to `last`, or None if they are more than `limit`."""
    rows = database.read(
        "facts/static_columns" if predicate.kind == "static" else "facts/event_columns",
        model=name,
        published=published,
        predicate=predicate.name,
        arity=len(predicate.types),
        first=first,
        last=last,
        limit=limit,
    )
    if not rows:
        return None
    if not rows[0]["current"]:
        raise taken_back(name)
    return Columns(predicate.name, rows[0]["args"], rows[0]["ticks"], rows[0]["holds"])


def pages(
    database: Database, name: str, published: int, predicate: Predicate, extent: Extent, first: int, last: int
) -> Iterator[Columns]:
    """The same in pieces of a bounded size, earliest first. Only a single tick is never cut."""
    first, last = max(first, extent.first), min(last, extent.last)
    width = max(1, int(PAGE / extent.density))
    while first <= last:
        end = min(last, first + width - 1)
        page = read_columns(database, name, published, predicate, first, end, 2 * PAGE if first < end else extent.facts)
        if page is None:
            width = max(1, (end - first + 1) // 4)
            continue
        if page.ticks:
            yield page
        if len(page.ticks) < PAGE // 2:
            width *= 2
        first = end + 1
