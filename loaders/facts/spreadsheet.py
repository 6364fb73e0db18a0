"""Keeping text as text in a spreadsheet, which would run a cell such as =1+1 as a formula.

An apostrophe goes before such a cell, and before one with spaces at an end, which reading would otherwise strip.
"""

from __future__ import annotations

import polars as pl

_AT_RISK = r"^'*[=+\-@\s]|\s$"
_NUMBER = r"^-\d+(\.\d+)?$"


def protected(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(_AT_RISK) & ~text.str.contains(_NUMBER)).then("'" + text).otherwise(text)


def restored(cell: pl.Expr) -> pl.Expr:
    """The text that a cell stands for."""
    rest = cell.str.strip_prefix("'")
    return pl.when(cell.str.starts_with("'") & rest.str.contains(_AT_RISK)).then(rest).otherwise(cell.str.strip_chars())
