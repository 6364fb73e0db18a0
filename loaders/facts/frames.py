"""DataFrames and Python's rows as tables of text. A key within an object becomes a column such as `labels.host`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from kb.errors import InputError, Place, quoted

from .cells import LINE, OBJECT, Table, cell_of, column_names
from .options import Options

ROWS = 100_000

_SCALARS = (pl.String, pl.Boolean, pl.Categorical, pl.Enum, pl.Date, pl.Null, pl.Time)


def is_frame(source: Any) -> bool:
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or (hasattr(source, "iloc") and hasattr(source, "columns"))


def of_frame(frame: Any, name: str) -> Table:
    """A DataFrame of polars or of pandas."""
    if isinstance(frame, pl.DataFrame):
        return Table(name, lambda: numbered(frame.iter_slices(ROWS)))
    if isinstance(frame, pl.LazyFrame):
        return Table(name, lambda: numbered(frame.collect_batches(chunk_size=ROWS)))
    whole = frame.reset_index() if any(n is not None and n not in frame.columns for n in frame.index.names) else frame
    return Table(name, lambda: numbered(_from_pandas(whole.iloc[at : at + ROWS]) for at in range(0, len(whole), ROWS)))


def of_dicts(rows: list[tuple[int, dict[Any, Any]]], name: str) -> Table:
    chunk = from_dicts(rows, {})
    return Table(name, lambda: iter([chunk]), keyed=True)


def from_dicts(rows: list[tuple[int, dict[Any, Any]]], keys: dict[str, None]) -> pl.DataFrame:
    """Rows with their lines. `keys` has the columns of earlier rows, and gains the new ones."""
    flat = [dict(_flattened(row)) for _, row in rows]
    keys.update((key, None) for row in flat for key in row)
    names = column_names(list(keys))
    columns = [_series(name, [row.get(key) for row in flat]) for key, name in zip(keys, names, strict=True)]
    return pl.DataFrame([*columns, pl.Series(LINE, [line for line, _ in rows])])


def _flattened(row: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        yield f"{prefix}{key}", value
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")


def of_tuples(rows: list[tuple[int, Any]], name: str, options: Options) -> Table:
    """Rows such as ("Fall", "Tom", 4), whose predicate the options may give. A final bool says whether one holds."""
    if options.listed:
        raise InputError("tuples have no columns to choose from; give their items in the predicate's order")
    flat: list[list[Any]] = []
    for line, row in rows:
        if any(isinstance(item, tuple | list) for item in row):
            raise InputError('a row is flat, as in ("Fall", "Tom", 4)', Place(name, line))
        flat.append(list(row))
    holds = _series("holds", [row.pop() if row and isinstance(row[-1], bool) else None for row in flat])
    predicates = _series("predicate", [options.predicate or (row.pop(0) if row else None) for row in flat])
    width = max(map(len, flat))
    cells = [_series(str(at + 1), [row[at] if at < len(row) else None for row in flat]) for at in range(width)]
    chunk = pl.DataFrame([predicates, *cells, holds, pl.Series(LINE, [line for line, _ in rows])])
    return Table(name, lambda: iter([chunk]), named=False)


def _series(name: str, values: list[Any]) -> pl.Series:
    try:
        if any(isinstance(value, list | tuple) for value in values):
            lists = [[*map(cell_of, v)] if isinstance(v, list | tuple) else [cell_of(v)] for v in values]
            return pl.Series(name, lists, pl.List(pl.String))
        return pl.Series(name, list(map(cell_of, values)), pl.String)
    except UnicodeError:
        raise InputError(f"column {quoted(name)} holds text that is not valid Unicode") from None


def _from_pandas(frame: Any) -> pl.DataFrame:
    """By way of Python's lists, since polars' own conversion needs pyarrow."""
    columns = [frame.iloc[:, at].astype(object) for at in range(len(frame.columns))]
    values = [column.where(column.notna(), None).tolist() for column in columns]
    return pl.DataFrame(list(map(_series, column_names(list(frame.columns)), values)))


def _as_text(value: pl.Expr, kind: Any, *, is_item: bool = False) -> pl.Expr:
    if isinstance(kind, pl.List | pl.Array) and not is_item:
        return value.cast(pl.List(kind.inner)).list.eval(_as_text(pl.element(), kind.inner, is_item=True))
    if isinstance(kind, pl.Datetime):
        moment = value.cast(pl.Int64).cast(pl.Datetime(kind.time_unit))
        return moment.dt.to_string("%Y-%m-%dT%H:%M:%S%.f" + "Z" * bool(kind.time_zone))
    if kind in (pl.Binary, pl.Object):
        return value.map_elements(cell_of, pl.String)
    if kind.is_float():
        return value.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if kind.is_numeric() or kind in _SCALARS:
        return value.cast(pl.String).replace("", None)
    return pl.when(value.is_not_null()).then(pl.lit(OBJECT))


def texts(chunk: pl.DataFrame) -> pl.DataFrame:
    def columns(name: str, value: pl.Expr, kind: Any) -> Iterator[tuple[str, pl.Expr]]:
        yield name, _as_text(value, kind)
        for at, field in enumerate(kind.fields if isinstance(kind, pl.Struct) else ()):
            yield from columns(f"{name}.{field.name}", value.struct[at], field.dtype)

    found = [one for at, (name, kind) in enumerate(chunk.schema.items()) for one in columns(name, pl.nth(at), kind)]
    names = column_names([name for name, _ in found])
    return chunk.select(value.alias(name) for name, (_, value) in zip(names, found, strict=True))


def numbered(chunks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    row = 1
    for chunk in chunks:
        if chunk.height:
            yield texts(chunk).with_columns(pl.int_range(row, row + chunk.height).alias(LINE))
        row += chunk.height
