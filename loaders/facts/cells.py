"""A table of text, which every tabular source becomes before its meaning is looked at."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from kb.errors import InputError, Place

# Column names are stripped, so none can be this.
LINE = " line"


@dataclass(frozen=True, slots=True)
class Table:
    """Each call of `chunks` reads from the start. A cell is text, a list of texts or null, and `LINE` numbers the rows.

    Unless the table is `named`, only the order of its columns has a meaning. `typed` says that its numbers were stored
    as numbers, so that 1.234 cannot mean 1234.
    """

    name: str
    chunks: Callable[[], Iterator[pl.DataFrame]]
    named: bool = True
    typed: bool = True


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


def refuse(
    rows: pl.DataFrame, wrong: pl.Expr, source: str, cause: Callable[[dict[str, str]], str], line: str = "line"
) -> None:
    """Raise an error for the first row that is wrong, if there is one."""
    if rows.select(wrong.any()).item():
        row = rows.filter(wrong).row(0, named=True)
        raise InputError(cause(row), Place(source, row[line]))
