"""Writing facts and results to files, in the format that a file's name asks for."""

from __future__ import annotations

import gzip
import json
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from typing import IO, Any

import polars as pl

from kb.clm.facts.source import frame_schema
from kb.clm.model import CausalLogicModel
from kb.clm.time import Clock, Span
from kb.errors import InputError, Place
from kb.files import is_gzipped, suffix, write_errors
from kb.logic.names import spell, spell_call

from .spreadsheet import protected

_TABLES = (".csv", ".tsv", ".jsonl", ".parquet")


def write_facts(chunks: Iterable[pl.DataFrame], model: CausalLogicModel, path: Path) -> Span | None:
    """Write chunks of facts as a file that loads back with no options, and give its first and last tick."""
    _check_format(path, (*_TABLES, ".facts"))
    width = max(len(predicate.types) for predicate in model.predicates.values())
    timed = pl.col("predicate").is_in([p.name for p in model.predicates.values() if p.kind != "static"])
    clock, ends = model.clock, list[int]()
    # A day of a zone starts at no fixed hour of UTC, and so is written as the zone's own midnight.
    zone = None if clock.zone and clock.counts_days else "UTC"
    is_typed = suffix(path) == ".parquet" and bool(zone or not model.states)

    def times(ticks: pl.Series, clock: Clock) -> pl.Series:
        if clock.milliseconds and is_typed:
            return (ticks * clock.milliseconds - clock.shift).cast(pl.Datetime("ms", zone))
        if not clock.milliseconds:
            return ticks
        some = ticks.drop_nulls().unique()
        return ticks.replace_strict(some, list(map(clock.spell, some)), default=None, return_dtype=pl.String).cast(
            pl.String
        )

    def laid_out(chunk: pl.DataFrame) -> pl.DataFrame:
        ticks = chunk.filter(timed).select("^(tick|end)$")
        ends.extend(tick for column in ticks if column.count() for tick in (column.min(), column.max()))  # type: ignore[misc]
        columns: dict[str, pl.Expr] = {"time": pl.when(timed).then(times(chunk["tick"], clock))}
        if model.states:
            moments = times(chunk["moment"], Clock(clock.milliseconds and 1, clock.zone))
            columns = {"time": pl.coalesce(moments, columns["time"]), "until": pl.lit(times(chunk["end"], clock))}
        args = (pl.col("args").list.get(at, null_on_oob=True).alias(f"arg{at + 1}") for at in range(width))
        return chunk.select("predicate", *args, **columns, holds="holds")

    if suffix(path) == ".facts":
        with _replacing(path) as file:
            rows = (row for chunk in chunks for row in laid_out(chunk).iter_rows())
            file.writelines(_literal(row[0], row[1 : 1 + width], row[1 + width : -1], row[-1]) for row in rows)
    else:
        _write(laid_out(pl.DataFrame(schema=frame_schema(model))), map(laid_out, chunks), path)
    return (min(ends), max(ends)) if ends else None


def _literal(predicate: str, args: Sequence[str | None], times: Sequence[int | str | None], holds: bool) -> bytes:
    when = [str(time) for time in times if time is not None]
    terms = [*(spell(arg) for arg in args if arg is not None), *([" until ".join(when)] if when else [])]
    name = predicate.removeprefix("starts ") if len(when) > 1 else predicate
    return f"{'not ' * (not holds)}{spell_call(name, terms)}\n".encode()


def write_rows(rows: Sequence[Mapping[str, Any]], path: Path) -> None:
    """Results. A cell that its column's type cannot hold, such as a list in CSV, is written as JSON."""
    _check_format(path, _TABLES)
    if suffix(path) == ".jsonl":
        with _replacing(path) as file:
            file.writelines(f"{_json(row)}\n".encode() for row in rows)
        return
    keys = dict.fromkeys(key for row in rows for key in row)
    table = pl.DataFrame([_column(key, [row.get(key) for row in rows], suffix(path) == ".parquet") for key in keys])
    _write(table.clear(), iter([table]), path)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _column(name: str, values: list[Any], nested: bool) -> pl.Series:
    kinds = {type(value) for value in values} - {type(None)}
    if kinds == {int, float} or kinds == {float}:
        return pl.Series(name, values, pl.Float64, strict=False)
    if kinds == {bool} or (kinds == {int} and all(abs(value or 0) < 2**63 for value in values)):
        return pl.Series(name, values)
    if kinds == {datetime} or kinds == {date}:
        return pl.Series(name, values, strict=False)
    if nested and kinds and kinds <= {list, tuple} and all(isinstance(item, str) for v in values for item in v or ()):
        return pl.Series(name, [value if value is None else list(value) for value in values], pl.List(pl.String))
    texts = [_json(v) if isinstance(v, list | tuple | dict | bool) else v if v is None else str(v) for v in values]
    return pl.Series(name, texts, pl.String)


def _check_format(path: Path, formats: Sequence[str]) -> None:
    if suffix(path) not in formats:
        raise InputError(f"the name must end in one of {', '.join(formats)}", Place(str(path)))


def _write(empty: pl.DataFrame, chunks: Iterator[pl.DataFrame], path: Path) -> None:
    with _replacing(path) as file:
        if suffix(path) == ".parquet":
            _write_parquet(empty, chunks, file)
        elif suffix(path) == ".jsonl":
            file.writelines(chunk.write_ndjson().encode() for chunk in chunks)
        elif empty.width:
            separator = "\t" if suffix(path) == ".tsv" else ","
            header = pl.DataFrame([pl.Series(name, [name]) for name in empty.columns])
            for chunk in chain([header], chunks):
                texts = [
                    protected(pl.nth(at)).alias(n) for at, (n, k) in enumerate(chunk.schema.items()) if k == pl.String
                ]
                file.write(chunk.with_columns(texts).write_csv(include_header=False, separator=separator).encode())


def _write_parquet(empty: pl.DataFrame, chunks: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    """A Parquet file cannot be appended to, so the chunks wait on disk for polars to stream them into one."""
    with tempfile.TemporaryDirectory() as folder:
        pieces = []
        for number, chunk in enumerate(chain([empty], chunks)):
            pieces.append(Path(folder, f"{number}.parquet"))
            chunk.write_parquet(pieces[-1], compression="lz4")
        pl.scan_parquet(pieces, glob=False).sink_parquet(Path(folder, "whole"))
        with Path(folder, "whole").open("rb") as whole:
            shutil.copyfileobj(whole, file)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the path's name only once it is whole."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    with write_errors(path):
        try:
            with draft.open("xb") as raw, _packing(raw, path) as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def _packing(file: IO[bytes], path: Path) -> Any:
    return gzip.GzipFile(path.name, "wb", compresslevel=4, fileobj=file) if is_gzipped(path) else nullcontext(file)
