"""A file as a table of text, by the format that its name gives."""

from __future__ import annotations

import gzip
import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import polars as pl

from kb.errors import InputError, KbWarning, Place, option, quoted, unknown
from kb.files import is_gzipped, read_errors, suffix

from . import delimited, objects
from .cells import LINE, SKIPPED, Table
from .files import blocks
from .frames import ROWS, numbered
from .header import SAMPLE, Cells, header_of
from .options import Options


def of_file(path: Path, options: Options) -> Table:
    kind = suffix(path)
    if options.pattern is not None:
        return Table(str(path), lambda: _matches(path, options), typed=False)
    if kind in (".parquet", ".pq"):
        return Table(str(path), lambda: _parquet(path))
    if kind in (".jsonl", ".ndjson", ".json"):
        return Table(str(path), lambda: objects.chunks(path, options), keyed=True)
    if kind in (".xlsx", ".xlsm", ".xls", ".ods"):
        return Table(str(path), lambda: _sheet(path, options), named=options.header, typed=False)
    if kind in (".numbers", ".zip", ".evtx", ".clm", ".scm"):
        raise InputError("facts are read from CSV, TSV, JSON, Parquet, .xlsx, text and .facts files", Place(str(path)))
    return Table(str(path), lambda: delimited.chunks(path, options), named=options.header, typed=False)


def _matches(path: Path, options: Options) -> Iterator[pl.DataFrame]:
    """The named groups of the pattern, in each line of plain text."""
    place = Place(option("pattern"))
    try:
        groups = pl.col("text").str.extract_groups(options.pattern or "")
        kind = pl.DataFrame(schema={"text": pl.String}).select(groups).dtypes[0]
    except pl.exceptions.PolarsError as error:
        reason = next((line[7:] for line in str(error).splitlines() if line.startswith("error: ")), "it is too large")
        raise InputError(f"this regular expression cannot be used: {reason}", place) from None
    names = [field.name for field in kind.fields if not field.name.isdecimal()] if isinstance(kind, pl.Struct) else []
    if not names:
        raise InputError(r"each column is a named group, as in (?P<host>\S+), and there is none", place)
    for line, text in blocks(path, options):
        lines = pl.DataFrame({"text": text.split("\n")}).with_row_index(LINE, line)
        lines = lines.filter(pl.col("text").str.strip_chars() != "").select(groups, pl.col(LINE).cast(pl.Int64))
        cells = pl.col("text").struct.field(names)
        skipped = pl.all_horizontal(cells.is_null()).alias(SKIPPED)
        yield lines.select(cells.str.strip_chars().replace("", None), LINE, skipped)


def _parquet(path: Path) -> Iterator[pl.DataFrame]:
    # Without these, polars panics at a column whose zone is an offset such as +05:30, or at a column of intervals.
    os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
    os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")
    with read_errors(path), ExitStack() as stack:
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
            yield from numbered(scan.slice(at, ROWS).collect() for at in range(0, rows, ROWS))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"cannot be read as Parquet: {str(error).splitlines()[0]}", Place(str(path))) from None


def _sheet(path: Path, options: Options) -> Iterator[pl.DataFrame]:
    import fastexcel

    with read_errors(path), gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
        content = file.read()
    try:
        book = fastexcel.read_excel(content)
        name = book.sheet_names[0] if options.sheet is None else options.sheet
        if name not in book.sheet_names:
            listed = ", ".join(map(quoted, book.sheet_names))
            raise InputError(f"{unknown('sheet', name, book.sheet_names).cause} There are {listed}.", Place(str(path)))
        cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
    except fastexcel.FastExcelError as error:
        raise InputError(f"cannot be read as a workbook: {str(error).splitlines()[0]}", Place(str(path))) from None
    if options.sheet is None and len(book.sheet_names) > 1:
        cause = f"only the first of its {len(book.sheet_names)} sheets is read, {quoted(name)}"
        warnings.warn(f"{path}: {cause}; choose with {option('sheet')}", KbWarning, stacklevel=2)
    # A workbook keeps a time of day as one on its day zero, and a date as its midnight.
    text = pl.all().str.strip_chars().str.replace(r"^1899-12-3[01] (\d\d:)", "$1")
    cells = cells.select(text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1").replace("", None))
    first = (Cells(end, [cell or "" for cell in row]) for end, row in enumerate(cells.head(SAMPLE).rows(), 1))
    if rows := [row for row in first if row.filled]:
        header = header_of(rows, str(path), options)
        cells = cells.with_columns(pl.int_range(1, pl.len() + 1).alias(LINE)).slice(header.end)
        yield from header.applied(cells).iter_slices(ROWS)
    elif cells.count().sum_horizontal().sum():
        raise InputError(f"the first {SAMPLE} rows are blank; move the table up", Place(str(path)))
