"""Reading facts in bulk. One row of collected columns comes ten times as fast as a row for each fact."""

from __future__ import annotations

from collections.abc import Iterator
from typing import LiteralString

from kb.clm.facts.source import Columns
from kb.clm.model import Predicate
from kb.store.database import Database
from kb.store.facts.summary import Extent, taken_back

PAGE = 250_000


def read_columns(
    database: Database, name: str, published: int, predicate: Predicate, first: int, last: int, limit: int
) -> Columns | None:
    """A predicate's facts from tick `first` to `last`, or None if they are more than `limit`."""
    query: LiteralString = "facts/state_columns" if predicate.state else "facts/event_columns"
    rows = database.read(
        "facts/static_columns" if predicate.kind == "static" else query,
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
    return Columns(predicate.name, *(rows[0].get(name, ()) for name in Columns._fields[1:]))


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
