"""Files of JSON objects: one a line, in an array, or one after another as jq prints them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from kb.errors import InputError, Place

from .cells import LINE
from .files import blocks, opened
from .frames import ROWS, from_dicts, texts
from .layout import chosen_names, folded
from .options import Options

_SHAPE = 'each fact is one JSON object, as in {"time": 4}, on a line of its own or in an array'
_GAP = re.compile(r"[\s,\[\]]*")


def chunks(path: Path, options: Options) -> Iterator[pl.DataFrame]:
    # The order of the keys is that of the arguments, so it must not change from one block to the next.
    keys: dict[str, None] = {}
    with opened(path, options) as file:
        start = file.read(4096)
        whole = start + file.read() if re.match(r"\s*(\[|\{\s*\n)", start) else None
    if whole is not None:
        if whole.lstrip().startswith("[") and not whole.rstrip().endswith("]"):
            raise InputError("this array is cut short", Place(str(path), whole.rstrip().count("\n") + 1))
        objects = _objects(whole, 1, str(path))
        if "\n" not in whole.strip():
            objects = ((number, row) for number, (_, row) in enumerate(objects, 1))
        while rows := list(islice(objects, ROWS // 5)):
            yield from_dicts(rows, keys)
        return
    for line, text in blocks(path, options):
        if (chunk := _regular(text, line, keys, options)) is not None:
            yield chunk
        elif rows := list(_objects(text, line, str(path))):
            yield from_dicts(rows, keys)


def _objects(text: str, line: int, source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    decoder, start, end = json.JSONDecoder(), 0, 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{getattr(error, 'msg', 'too large a value')}; {_SHAPE}", Place(source, line)) from None
        if not isinstance(found, dict):
            raise InputError(_SHAPE, Place(source, line))
        yield line, found


def _regular(text: str, line: int, keys: dict[str, None], options: Options) -> pl.DataFrame | None:
    """Lines whose values have the same shapes throughout, which polars reads many times as fast. Otherwise None."""
    lines = pl.DataFrame({"text": text.split("\n")}).with_row_index(LINE, line)
    lines = lines.filter(pl.col("text").str.strip_chars() != "")
    content = "\n".join(lines["text"]).encode()
    try:
        found = pl.scan_ndjson(content, infer_schema_length=None).collect_schema()
        chunk = texts(pl.read_ndjson(content, schema={key: _of_strings(kind) for key, kind in found.items()}))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None
    # Where a key has text on some lines and an object or a list on others, polars spells those as text.
    chosen = chosen_names(options)
    used = (column for column in chunk if not chosen or folded(column.name) in chosen)
    cells = (column if column.dtype == pl.String else column.explode() for column in used)
    if chunk.height != lines.height or any(column.str.contains(r'^(\{["}]|\[.*\]$)').any() for column in cells):
        return None
    keys.update(dict.fromkeys(chunk.columns))
    columns = (chunk.get_column(key, default=pl.Series(key, dtype=pl.String).clear(chunk.height)) for key in keys)
    return pl.DataFrame([*columns, lines[LINE].cast(pl.Int64)])


def _of_strings(kind: Any) -> Any:
    if isinstance(kind, pl.Struct):
        return pl.Struct({field.name: _of_strings(field.dtype) for field in kind.fields})
    return pl.List(_of_strings(kind.inner)) if isinstance(kind, pl.List) else pl.String()
