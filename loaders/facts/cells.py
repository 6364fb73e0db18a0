"""A table of text, which every tabular source becomes before its meaning is looked at."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from kb.errors import InputError, Place

# Column names are stripped, so none can be one of these.
LINE, SKIPPED = " line", " skipped"
# What a cell holds in place of a value that is no constant. It is an error only in a column that is used.
OBJECT = "\0object"


@dataclass(frozen=True, slots=True)
class Table:
    """Each call of `chunks` reads from the start. A cell is text, a list of texts or null, and `LINE` numbers the rows.

    A column `SKIPPED` may mark rows that are no facts. Unless the table is `named`, only the order of its columns has
    a meaning. `typed` says that its numbers were stored as numbers, so that 1.234 cannot mean 1234. In a `keyed` table
    each row names its own columns.
    """

    name: str
    chunks: Callable[[], Iterator[pl.DataFrame]]
    named: bool = True
    typed: bool = True
    keyed: bool = False


def column_names(header: Sequence[object]) -> list[str]:
    """Distinct, stripped names. A column without one goes by its number.

    >>> column_names([" a", "", "a"])
    ['a', '2', 'a (3)']
    """
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = str(cell).strip() or str(number)
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def cell_of(value: Any) -> str | None:
    """A Python value as a cell. A constant is text, so 7, 7.0 and "7" all become "7"."""
    if isinstance(value, str):
        return value or None
    if isinstance(value, dict | list | tuple | set):
        return OBJECT
    if value is None or value != value:
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return _bytes_as_text(value) or None
    return value.isoformat() if isinstance(value, date) else str(value) or None


def _bytes_as_text(value: bytes) -> str:
    """Parquet keeps both text and UUIDs as bytes. Other bytes are spelled in hexadecimal."""
    from uuid import UUID

    text = value.decode(errors="surrogateescape")
    if "".join(text.split()).isprintable():
        return text
    return str(UUID(bytes=value)) if len(value) == 16 else value.hex()


def refuse(
    rows: pl.DataFrame, wrong: pl.Expr, source: str, cause: Callable[[dict[str, Any]], str], line: str = "line"
) -> None:
    """Raise an error for the first row that is wrong, if there is one."""
    if rows.select(wrong.any()).item():
        row = rows.filter(wrong).row(0, named=True)
        raise InputError(cause(row), Place(source, row[line]))
