"""CSV and its relatives as people save them: any common separator, and quotes by the standard or not."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import polars as pl

from kb.errors import InputError, Place

from .cells import LINE, refuse
from .files import LONGEST_LINE, blocks
from .header import SAMPLE, Cells, Header, header_of
from .layout import chosen_names, folded
from .options import Options
from .spreadsheet import restored

_SEPARATORS = ",;\t|"
# Polars cuts a long row short without a word, so a few more columns are read than the header has.
_SPARE = 4


def chunks(path: Path, options: Options) -> Iterator[pl.DataFrame]:
    # A line break inside quotes belongs to its cell, and so is left as it is.
    texts = blocks(path, options, newline="")
    _, text = next(texts, (1, ""))
    lines = list(islice(io.StringIO(text, newline=""), SAMPLE))
    separator = options.delimiter or max(_SEPARATORS, key=lambda one: _fit(_sample(lines, one), options))
    if not (rows := _sample(lines, separator)):
        return
    header = header_of(rows, str(path), options)
    runs_on = _may_run_on(header, rows, options)
    newline = "\r" if lines[0].endswith("\r") else "\n"
    body = chain([(header.end + 1, text[sum(map(len, lines[: header.end])) :])], texts)
    for line, records in _whole_records(body, separator, len(header.names), newline, str(path)):
        yield header.applied(_parsed(records, line, separator, len(header.names), runs_on, newline, str(path)))


def _sample(lines: list[str], separator: str) -> list[Cells]:
    reader = csv.reader(lines, delimiter=separator)
    rows = []
    # Whatever is wrong with a row is reported when it is read in earnest.
    with suppress(csv.Error):
        for cells in reader:
            rows.append(Cells(reader.line_num, [cell.strip() for cell in cells]))
    return [row for row in rows if row.filled]


def _fit(sample: list[Cells], options: Options) -> tuple[bool, int, int]:
    rows = [row for row in sample if len(row.cells) > 1]
    width, count = Counter(len(row.cells) for row in rows).most_common(1)[0] if rows else (0, 0)
    return any(row.is_named(options) for row in rows), count, width


def _may_run_on(header: Header, rows: list[Cells], options: Options) -> bool:
    """Whether cells past the header's can be left out.

    Where few rows have them, they more likely come from a separator within free text, which moves the later columns.
    """
    if not (chosen := chosen_names(options)):
        return False
    longer = [len(row.cells) > len(header.names) for row in rows if row.end > header.end]
    return 2 * sum(longer) >= len(longer) or set(map(folded, header.names[: len(chosen)])) == chosen


def _whole_records(
    texts: Iterator[tuple[int, str]], separator: str, width: int, newline: str, source: str
) -> Iterator[tuple[int, str]]:
    """The blocks quoted by the standard, and joined or cut wherever one would end inside quotes."""
    held, first = "", 0
    for line, block in chain(texts, [(0, "")]):
        first, text = first if held else line, held + block
        is_last = not line or len(held) > LONGEST_LINE
        end = _sound(text, separator, plain=separator == "\t")
        if end < len(text):
            text = text[:end] + _requoted(text[end:], separator, width, newline, is_last)
            end = _sound(text, separator)
        if end:
            yield first, text[:end]
        if held := text[end:]:
            first += text.count(newline, 0, end)
        if held and is_last and not (line and end):
            cause = "a double quote is out of place. Put the whole cell in quotes, and write any quote inside it twice"
            raise InputError(cause + ': "5"""', Place(source, first))


def _sound(text: str, separator: str, *, plain: bool = False) -> int:
    """The length of the first records that follow the standard. If `plain`, no cell holds a separator or a line end."""
    if '"' not in text:
        return len(text)
    mark = rf"\x{ord(separator):02x}"
    bare = rf'[^"{mark}\r\n]'
    cell = '(?:"(?:{}|"")*"|{}*)'.format(bare if plain else '[^"]', bare)
    return int(pl.Series([text]).str.extract(rf"\A(?:(?:{cell}{mark})*{cell}(?:\r\n?|\n|\z))*", 0).str.len_chars()[0])


def _requoted(text: str, separator: str, width: int, newline: str, is_last: bool) -> str:
    """The text with each quote that is only a character, as in 3.5" bay, written by the standard.

    Most programs write TSV with no quoting at all. So there a quote does not open a cell if it is never closed, or if
    the lines that it would take in are whole rows as they stand.
    """
    ends, pad = rf"{re.escape(separator)}\r\n", " *" * (separator != " ")
    bare = re.compile(rf'(?<![^{ends}])[^"{ends}]*+"[^{ends}]*')
    enclosed = re.compile(rf'{pad}("(?:[^"]|"")*+)(?:\Z|("){pad}(?![^{ends}]))')

    def spans_rows(cell: re.Match[str]) -> bool:
        around = text[text.rfind(newline, 0, cell.start()) + 1 : text.find(newline, cell.end()) % (len(text) + 1)]
        counts = [line.count("\t") + 1 for line in around.split(newline) if line.strip("\r")]
        return "\t" in cell[0] and (min(counts) >= width if len(counts) > 1 else counts == [width])

    pieces, done = [], 0
    while found := bare.search(text, done):
        start, cell = found.start(), enclosed.match(text, found.start())
        if separator == "\t":
            is_text = cell is None or (spans_rows(cell) if cell[2] else is_last)
        else:
            is_text = not found[0].lstrip(" ").startswith('"')
        if is_text:
            pieces += [text[done:start], '"', found[0].replace('"', '""'), '"']
            done = found.end()
        elif cell and cell[2]:
            pieces += [text[done:start], cell[1], '"']
            done = cell.end()
        else:
            break
    return "".join([*pieces, text[done:]])


def _parsed(text: str, line: int, separator: str, width: int, runs_on: bool, newline: str, source: str) -> pl.DataFrame:
    keys = [str(number) for number in range(width + _SPARE)]
    top = separator.join(f'"{key}"' for key in keys) + newline
    try:
        cells = pl.read_csv(
            (top + text).encode(), separator=separator, eol_char=newline, infer_schema=False, truncate_ragged_lines=True
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(f"cannot be read as a table: {str(error).splitlines()[0]}", Place(source)) from None
    heights = pl.sum_horizontal(pl.col(keys).str.count_matches(newline, literal=True)).cast(pl.Int64) + 1
    lines = (heights.cum_sum() - heights if '"' in text else pl.int_range(pl.len())) + line
    cells = cells.select(*(restored(pl.col(key)).replace("", None).alias(key) for key in keys), lines.alias(LINE))
    if not runs_on:
        cause = f"this row has more cells than the header's {width}; a cell that holds the separator needs quotes"
        refuse(cells, pl.any_horizontal(pl.col(keys[width:]).is_not_null()), source, lambda _: cause, LINE)
    return cells
