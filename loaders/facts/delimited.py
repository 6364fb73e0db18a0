"""CSV and its relatives as people save them: any common separator, a title above the header, blank rows."""

from __future__ import annotations

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from kb.errors import InputError, KbWarning, Place, quoted

from .cells import LINE, column_names, refuse
from .files import LONGEST_LINE, blocks
from .layout import expected_names, folded
from .options import Options
from .spreadsheet import restored

_SEPARATORS = ",;\t|"
_SAMPLE = 200
# Polars cuts a long row short without a word, so a few more columns are read than the header has.
_SPARE = 4


class _Shape(NamedTuple):
    """`skipped` counts the lines before the first fact. `numbered` says that the first column only counts the rows."""

    separator: str
    header: list[str]
    skipped: int
    numbered: bool = False


class _Row(NamedTuple):
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def chunks(path: Path, options: Options) -> Iterator[pl.DataFrame]:
    # A line break inside quotes belongs to its cell, and so is left as it is.
    texts = blocks(path, options, newline="")
    _, text = next(texts, (1, ""))
    lines = list(islice(io.StringIO(text, newline=""), _SAMPLE))
    shape = _shape(lines, str(path), options)
    if shape is None:
        return
    newline = "\r" if lines[0].endswith("\r") else "\n"
    rest = text[sum(map(len, lines[: shape.skipped])) :]
    for line, records in _whole_records(chain([(shape.skipped + 1, rest)], texts)):
        yield _parsed(records, line, shape, newline, str(path))


def _shape(lines: list[str], source: str, options: Options) -> _Shape | None:
    expected = expected_names(options)

    def is_named(row: _Row) -> bool:
        return not expected.isdisjoint(map(folded, row.cells))

    def fit(separator: str) -> tuple[bool, int, int]:
        rows = [row for row in _sample(lines, separator) if len(row.cells) > 1]
        width, count = Counter(len(row.cells) for row in rows).most_common(1)[0] if rows else (0, 0)
        return any(map(is_named, rows)), count, width

    separator = options.delimiter or max(_SEPARATORS, key=fit)
    rows = _sample(lines, separator)
    if not rows:
        return None
    if not options.header:
        return _Shape(separator, column_names([""] * max(len(row.cells) for row in rows)), 0)
    usual = Counter(row.filled for row in reversed(rows)).most_common(1)[0][0]
    full = next(at for at, row in enumerate(rows) if row.filled >= usual)
    # A title has fewer cells than the rows below it, or else stands apart from them.
    if usual == 1 and len(rows) > 2 and rows[1].end > rows[0].end + 1 and rows[2].end == rows[1].end + 1:
        full = 1
    at = next((at for at, row in enumerate(rows[: full + 2]) if is_named(row) and row.filled >= min(usual, 2)), None)
    if at is None:
        at = full - 1 if full and rows[full - 1].filled == usual - 1 and not rows[full - 1].cells[0] else full
        _check_header(rows[at], rows[at + 1 :], source)
    header, firsts = rows[at], [row.cells[0] for row in rows[at + 1 :]]
    numbered = not header.cells[0] and all(map(str.isdecimal, firsts)) and len(set(firsts)) == len(firsts)
    return _Shape(separator, column_names(header.cells), header.end, numbered)


def _sample(lines: list[str], separator: str) -> list[_Row]:
    reader = csv.reader(lines, delimiter=separator)
    rows = []
    # Whatever is wrong with a row is reported when it is read in earnest.
    with suppress(csv.Error):
        for cells in reader:
            rows.append(_Row(reader.line_num, [cell.strip() for cell in cells]))
    return [row for row in rows if row.filled]


def _check_header(header: _Row, below: list[_Row], source: str) -> None:
    """A first fact that passed for the header would be lost without a word."""
    place = Place(source, header.end)
    advice = "name the columns in a row above it, or pass --no-header"
    if any(re.fullmatch(r"\d+|\d{4}-\d\d-\d\d.*", cell) for cell in header.cells):
        raise InputError(f"this row looks like a fact and not like a header; {advice}", place)
    values = {cell for row in below if row.cells != header.cells for cell in row.cells}
    if shared := [cell for cell in header.cells if cell and cell in values]:
        cause = f"this row was read as the header, though {quoted(shared[0])} is also a value. If it is a fact"
        warnings.warn(f"{place}: {cause}, {advice}", KbWarning, stacklevel=2)


def _whole_records(texts: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The blocks, joined or cut wherever one would end inside quotes."""
    held, held_line = "", 0
    for line, block in texts:
        first, text = held_line if held else line, held + block
        end = len(text)
        quotes = text.count('"')
        while quotes % 2:
            start = text.rfind("\n", 0, text.rfind('"', 0, end)) + 1
            quotes -= text.count('"', start, end)
            end = start
        if len(text) - end > LONGEST_LINE:
            end = len(text)
        held, held_line = text[end:], first + text.count("\n", 0, end)
        yield first, text[:end]
    if held:
        yield held_line, held


def _parsed(text: str, line: int, shape: _Shape, newline: str, source: str) -> pl.DataFrame:
    width = len(shape.header)
    keys = [str(number) for number in range(width + _SPARE)]
    top = shape.separator.join(f'"{key}"' for key in keys) + newline
    try:
        cells = pl.read_csv(
            (top + text).encode(),
            separator=shape.separator,
            eol_char=newline,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        raise _bad_quote(text, line, shape.separator, source) from None
    heights = pl.sum_horizontal(pl.col(keys).str.count_matches(newline, literal=True)).cast(pl.Int64) + 1
    # Polars takes a quote after a space for text, as in: a, "b"
    spaced = pl.col(keys).str.replace(r'^ +"([^"]*)" *$', "$1") if ' "' in text else pl.col(keys)
    cells = cells.select(spaced, (heights.cum_sum() - heights + line).alias(LINE))
    cells = cells.with_columns(restored(pl.col(key)).replace("", None).alias(key) for key in keys)
    cause = f"this row has more cells than the header's {width}; a cell that holds the separator needs double quotes"
    refuse(cells, pl.any_horizontal(pl.col(keys[width:]).is_not_null()), source, lambda _: cause, LINE)
    named = list(zip(keys, shape.header, strict=False))[shape.numbered :]
    # Files that were joined end to end repeat their header.
    repeats = pl.all_horizontal(pl.col(key).eq_missing(name) for key, name in named)
    return cells.filter(~repeats if width > 1 else True).select(*(pl.col(key).alias(name) for key, name in named), LINE)


def _bad_quote(text: str, line: int, separator: str, source: str) -> InputError:
    mark = re.escape(separator)
    plain = rf'[^"{mark}\r\n]'
    sound = re.match(rf'(?:(?:"(?:[^"]|"")*+"|(?!"){plain}*+(?:"{plain}*+"{plain}*+)*+)(?:{mark}|\r\n?|\n))*+', text)
    before = text[: sound.end() if sound else 0]
    cause = 'a double quote is out of place. Put the whole cell in quotes, and write any quote inside it twice: "5"""'
    return InputError(cause, Place(source, line + (before.count("\n") or before.count("\r"))))
