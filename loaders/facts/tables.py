"""Files, DataFrames and Python's rows as tables of text. A constant is text, so 7, 7.0 and "7" all become "7"."""

from __future__ import annotations

import gzip
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import IO, Any

import polars as pl

from kb.errors import InputError, Place, quoted
from kb.files import is_gzipped, suffix

from . import delimited
from .cells import LINE, Table, column_names
from .files import blocks, explaining
from .options import Options

ROWS = 100_000

_SCALARS = (pl.String, pl.Boolean, pl.Categorical, pl.Enum, pl.Date, pl.Null, pl.Binary, pl.Time)


def is_frame(source: Any) -> bool:
    return isinstance(source, pl.DataFrame | pl.LazyFrame) or (hasattr(source, "iloc") and hasattr(source, "columns"))


def of_file(path: Path, options: Options) -> Table:
    kind = suffix(path)
    if kind in (".parquet", ".pq"):
        return Table(str(path), lambda: _parquet(path))
    if kind in (".jsonl", ".ndjson", ".json"):
        return Table(str(path), lambda: _json_lines(path, options))
    if kind in (".xlsx", ".xls", ".ods", ".numbers", ".zip", ".clm", ".scm"):
        raise InputError("facts are read from CSV, TSV, JSON Lines, Parquet and .facts files", Place(str(path)))
    return Table(str(path), lambda: delimited.chunks(path, options), named=options.header, typed=False)


def of_frame(frame: Any, name: str) -> Table:
    """A DataFrame of polars or of pandas."""
    if isinstance(frame, pl.DataFrame):
        return Table(name, lambda: _numbered(frame.iter_slices(ROWS)))
    if isinstance(frame, pl.LazyFrame):
        return Table(name, lambda: _numbered(frame.collect_batches(chunk_size=ROWS)))
    whole = frame.reset_index() if any(n is not None and n not in frame.columns for n in frame.index.names) else frame
    return Table(name, lambda: _numbered(_from_pandas(whole.iloc[at : at + ROWS]) for at in range(0, len(whole), ROWS)))


def of_dicts(rows: list[tuple[int, dict[Any, Any]]], name: str) -> Table:
    keys = list(dict.fromkeys(key for _, row in rows for key in row))
    columns = [
        _series(name, [row.get(key) for _, row in rows]) for key, name in zip(keys, column_names(keys), strict=True)
    ]
    chunk = pl.DataFrame([*columns, pl.Series(LINE, [line for line, _ in rows])])
    return Table(name, lambda: iter([chunk]))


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


def _text(value: Any) -> str | None:
    if value is None or value != value:
        return None
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date) else str(value) or None


def _series(name: str, values: list[Any]) -> pl.Series:
    try:
        if any(isinstance(value, list | tuple) for value in values):
            lists = [list(map(_text, value if isinstance(value, list | tuple) else [value])) for value in values]
            return pl.Series(name, lists, pl.List(pl.String))
        return pl.Series(name, list(map(_text, values)), pl.String)
    except UnicodeError:
        raise InputError(f"column {quoted(name)} holds text that is not valid Unicode") from None


def _from_pandas(frame: Any) -> pl.DataFrame:
    """By way of Python's lists, since polars' own conversion needs pyarrow."""
    columns = [frame.iloc[:, at].astype(object) for at in range(len(frame.columns))]
    values = [column.where(column.notna(), None).tolist() for column in columns]
    return pl.DataFrame(list(map(_series, column_names(list(frame.columns)), values)))


def _as_text(value: pl.Expr, kind: Any) -> pl.Expr:
    if isinstance(kind, pl.List | pl.Array):
        items = value.cast(pl.List(kind.inner))
        return items.list.eval(_as_text(pl.element(), kind.inner))
    if isinstance(kind, pl.Datetime):
        return (value.dt.convert_time_zone("UTC") if kind.time_zone else value).dt.to_string("%Y-%m-%dT%H:%M:%S%.f")
    if kind.is_float():
        return value.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return value.cast(pl.String).replace("", None) if kind.is_numeric() or kind in _SCALARS else value


def _texts(chunk: pl.DataFrame) -> pl.DataFrame:
    """Columns of any other type stay as they are, and are refused only if they are used."""
    names = column_names(chunk.columns)
    return chunk.select(_as_text(pl.nth(at), kind).alias(names[at]) for at, kind in enumerate(chunk.dtypes))


def _numbered(chunks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    row = 1
    for chunk in chunks:
        if chunk.height:
            yield _texts(chunk).with_columns(pl.int_range(row, row + chunk.height).alias(LINE))
        row += chunk.height


def _parquet(path: Path) -> Iterator[pl.DataFrame]:
    with explaining(path), ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        if is_gzipped(path):
            # Parquet is read from its end, so it cannot be unpacked on the fly.
            packed = stack.enter_context(gzip.open(file))
            file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(packed, file)
            file.seek(0)
        try:
            scan = pl.scan_parquet(file).drop("__index_level_0__", strict=False)
            rows = scan.select(pl.len()).collect().item()
            yield from _numbered(scan.slice(at, ROWS).collect() for at in range(0, rows, ROWS))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"cannot be read as Parquet: {str(error).splitlines()[0]}", Place(str(path))) from None


def _json_lines(path: Path, options: Options) -> Iterator[pl.DataFrame]:
    # The order of the keys is that of the arguments, so it must not change from one block to the next.
    keys: dict[str, None] = {}
    for line, text in blocks(path, options):
        lines = pl.DataFrame({"text": text.split("\n")}).with_row_index(LINE, line)
        lines = lines.filter(pl.col("text").str.strip_chars() != "")
        if lines.is_empty():
            continue
        content = "\n".join(lines["text"]).encode()
        try:
            found = pl.scan_ndjson(content, infer_schema_length=None).collect_schema()
            keys.update(dict.fromkeys(found))
            schema = {key: pl.List(pl.String) if found.get(key) == pl.List else pl.String() for key in keys}
            chunk = pl.read_ndjson(content, schema=schema)
            if chunk.height != lines.height:
                raise _bad_json(lines, str(path))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            raise _bad_json(lines, str(path)) from None
        nested = (pl.struct(key).alias(key) for key, kind in found.items() if kind == pl.Struct)
        yield _texts(chunk.with_columns(nested)).with_columns(lines[LINE].cast(pl.Int64))


def _bad_json(lines: pl.DataFrame, source: str) -> InputError:
    for line, text in lines.iter_rows():
        try:
            if isinstance(json.loads(text), dict):
                continue
        except (ValueError, RecursionError):
            pass
        return InputError('JSON Lines has one whole object on each line, as in {"time": 4}', Place(source, line))
    return InputError("a value is a string, a number or a flat list, alike on every line", Place(source))
