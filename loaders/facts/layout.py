"""Which column of a table is the predicate, which the time, and which are the arguments."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass

import polars as pl

from kb.errors import InputError, Place, quoted, suggestion

from .cells import LINE, Table, refuse
from .options import Options

_ROLES = ("predicate", "time", "holds")
_TIMES = ("time", "tick", "timestamp", "datetime", "date")
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)


@dataclass(frozen=True, slots=True)
class Layout:
    """Columns by role. With `time_is_last`, a row's time is its last cell, if its predicate has a time at all."""

    predicate: str | None
    cells: list[str]
    time: str | None
    holds: str | None
    time_is_last: bool


def folded(name: str) -> str:
    """A column's name without what people vary: case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", name).casefold())


def expected_names(options: Options) -> set[str]:
    """Names that give a header away."""
    listed = (_entry(entry)[1] for entry in options.listed)
    return {*_ROLES, *_TIMES, *(folded(name) for name in listed if not name.isdecimal())}


def layout_of(chunk: pl.DataFrame, table: Table, options: Options) -> Layout:
    columns = [column for column in chunk.columns if column != LINE]
    roles: dict[str | None, str] = {}
    cells = []
    for role, name in map(_entry, options.listed):
        column = _column(name, columns, table.name)
        if role is None and folded(column) in _ROLES[bool(options.predicate) :]:
            role = folded(column)
        if role is None:
            cells.append(column)
        else:
            roles[role] = column
    free = [column for column in columns if column not in cells and column not in roles.values()]
    for role, names in (("predicate", ("predicate",)), ("holds", ("holds",)), ("time", _TIMES)):
        found = next((column for name in names for column in free if folded(column) == name), None)
        if found and not (role == "predicate" and options.predicate and options.listed):
            roles.setdefault(role, found)
    if not cells:
        cells = [column for column in free if column not in roles.values()]
    if not (table.named or options.predicate or "predicate" in roles) and cells:
        roles["predicate"] = cells.pop(0)
    if not (options.predicate or "predicate" in roles):
        cause = f'there is no "predicate" column among {_some(columns)}; name the predicate with --predicate'
        raise InputError(cause, Place(table.name))
    for column in (*cells, *roles.values()):
        if chunk.schema[column] not in (pl.String, pl.List(pl.String) if column in cells else pl.String):
            cause = f"column {quoted(column)} holds neither text, numbers nor dates; choose others with --columns"
            raise InputError(cause, Place(table.name))
    chosen = any(_entry(entry)[0] is None for entry in options.listed)
    return Layout(roles.get("predicate"), cells, roles.get("time"), roles.get("holds"), chosen or not table.named)


def arranged(chunk: pl.DataFrame, layout: Layout, source: str, options: Options) -> pl.DataFrame:
    """The rows as `predicate`, `args`, `time`, `holds` and `line`. Blank rows and cells are left out."""

    def role(column: str | None) -> pl.Expr:
        return pl.lit(None, pl.String) if column is None else pl.nth(chunk.get_column_index(column))

    lists = [role(cell) if chunk.schema[cell] == pl.String else role(cell).fill_null([]) for cell in layout.cells]
    rows = chunk.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()) if chunk.width > 1 else False).select(
        predicate=role(layout.predicate).str.strip_chars().str.normalize("NFC"),
        args=pl.concat_list(lists).list.drop_nulls() if lists else pl.lit([], pl.List(pl.String)),
        time=role(layout.time),
        holds=role(layout.holds),
        line=pl.col(LINE).cast(pl.Int64),
    )
    if options.predicate:
        given = unicodedata.normalize("NFC", options.predicate)
        advice = f"but --predicate says {quoted(given)}. To make that column an argument, list it in --columns"
        refuse(rows, pl.col("predicate") != given, source, lambda row: f"this is {quoted(row['predicate'])}, {advice}")
        rows = rows.with_columns(predicate=pl.lit(given))
    refuse(rows, pl.col("predicate").is_null(), source, lambda _: "this row has no predicate")
    truth = pl.col("holds").fill_null("true").str.to_lowercase().replace_strict(_TRUTHS, default=None)
    refuse(rows, truth.is_null(), source, lambda row: f'"holds" is true or false, and not {quoted(row["holds"])}')
    return rows.with_columns(holds=truth.cast(pl.Boolean))


def _entry(entry: str) -> tuple[str | None, str]:
    """An entry of --columns is a column, or a role and its column: time=start."""
    role, equals, name = entry.partition("=")
    return (folded(role), name.strip()) if equals and folded(role) in _ROLES else (None, entry)


def _column(name: str, columns: list[str], source: str) -> str:
    matches = [name] if name in columns else [column for column in columns if folded(column) == folded(name)]
    if len(matches) != 1:
        cause = f"no one column is called {quoted(name)}; there are {_some(columns)}.{suggestion(name, columns)}"
        raise InputError(cause, Place(source))
    return matches[0]


def _some(columns: list[str]) -> str:
    return ", ".join(map(quoted, columns[:12])) + ", ..." * (len(columns) > 12)
