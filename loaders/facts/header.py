"""Finding the header of a table that people made, which may have a title and blank rows above it."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from typing import NamedTuple

import polars as pl

from kb.errors import InputError, KbWarning, Place, option, quoted

from .cells import LINE, column_names
from .layout import expected_names, folded
from .options import Options

SAMPLE = 200


class Cells(NamedTuple):
    """One of a table's first rows, with the line on which it ends."""

    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def is_named(self, options: Options) -> bool:
        return not expected_names(options).isdisjoint(map(folded, self.cells))


class Header(NamedTuple):
    """`end` counts the lines before the first fact. `numbered` says that the first column only counts the rows."""

    names: list[str]
    end: int
    numbered: bool = False

    def applied(self, cells: pl.DataFrame) -> pl.DataFrame:
        """The cells under these names. Files that were joined end to end repeat their header, which is left out."""
        named = list(enumerate(self.names))[self.numbered :]
        same = [pl.nth(at).eq_missing(name) for at, name in named if name != str(at + 1)]
        rows = cells.filter(~pl.all_horizontal(same)) if same and len(self.names) > 1 else cells
        return rows.select(*(pl.nth(at).alias(name) for at, name in named), LINE)


def header_of(rows: list[Cells], source: str, options: Options) -> Header:
    """The header among a table's first rows, none of which is blank."""
    if not options.header:
        return Header(column_names([""] * max(len(row.cells) for row in rows)), 0)
    usual = Counter(row.filled for row in reversed(rows)).most_common(1)[0][0]
    full = next(at for at, row in enumerate(rows) if row.filled >= usual)
    # A title has fewer cells than the rows below it, or else stands apart from them.
    if usual == 1 and len(rows) > 2 and rows[1].end > rows[0].end + 1 and rows[2].end == rows[1].end + 1:
        full = 1
    named = (at for at, row in enumerate(rows[: full + 2]) if row.is_named(options) and row.filled >= min(usual, 2))
    if (at := next(named, None)) is None:
        at = full - 1 if full and rows[full - 1].filled == usual - 1 and not rows[full - 1].cells[0] else full
        _check(rows[at], rows[at + 1 :], source)
    header, firsts = rows[at], [row.cells[0] for row in rows[at + 1 :]]
    numbered = not header.cells[0] and all(map(str.isdecimal, firsts)) and len(set(firsts)) == len(firsts)
    return Header(column_names(header.cells), header.end, numbered)


def _check(header: Cells, below: list[Cells], source: str) -> None:
    """A first fact that passed for the header would be lost without a word."""
    place = Place(source, header.end)
    advice = f"name the columns in a row above it, or pass {option('header', False)}"
    if any(re.fullmatch(r"\d+|\d{4}-\d\d-\d\d.*|.*\d:\d\d:\d\d.*", cell) for cell in header.cells):
        plain = f", or {option('pattern')} for plain text"
        raise InputError(f"this row looks like a fact and not like a header; {advice}{plain}", place)
    values = {cell for row in below if row.cells != header.cells for cell in row.cells}
    if shared := [cell for cell in header.cells if cell and cell in values]:
        cause = f"this row was read as the header, though {quoted(shared[0])} is also a value. If it is a fact"
        warnings.warn(f"{place}: {cause}, {advice}", KbWarning, stacklevel=2)
