"""Reading fact files that have no model yet, and declaring what they imply."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from kb.clm.model import TIME, Predicate
from kb.clm.time import UNITS, Clock
from kb.errors import InputError, Place, quoted
from kb.files import suffix
from kb.logic.names import checked

from . import literals, tables
from .cells import LINE, Table, refuse
from .layout import arranged, layout_of
from .options import Options
from .rows import finished, time_from_last_cell
from .times import NUMBER, Times

_TIME, _ARGS = pl.col("time"), pl.col("args")


class Survey(NamedTuple):
    """`frame` has each fact once, as `predicate`, `args`, `tick` and `holds`."""

    predicates: dict[str, Predicate]
    clock: Clock
    frame: pl.DataFrame


class _Part(NamedTuple):
    """A source's rows, with their times still as text, and the columns that each predicate's arguments came from."""

    table: Table
    rows: pl.DataFrame
    columns: dict[str, list[str]]


def survey(paths: Iterable[Any], options: Options | None = None) -> Survey:
    """The facts of some files or DataFrames, with a logged predicate for each that has times, and else a static one.

    Each column is a type, and columns that share most of their values are the same one. Unless the options give the
    tick, it is the coarsest unit that every date fits.
    """
    options = options or Options()
    parts = [part for path in paths if (part := _part(path, options))]
    if not parts:
        raise InputError("there are no facts to learn from")
    real = options.time_unit or any(part.rows.select((~_TIME.str.contains(NUMBER)).any()).item() for part in parts)
    clock = options.tick or Clock(1 if real or options.date_order else None)
    shapes: dict[str, tuple[list[str], bool]] = {}
    frames = []
    for part in parts:
        for name, timed in part.rows.group_by("predicate", maintain_order=True).agg(_TIME.first().is_not_null()).rows():
            shapes.setdefault(checked(name, Place(part.table.name)), (part.columns[name], timed))
        _check_shapes(part, shapes)
        frames.append(_facts(part, clock, options))
    frame = pl.concat(frames).drop("line")
    if clock.milliseconds and not options.tick:
        sizes = (size for unit, size in UNITS.items() if unit != "week")
        size = next(size for size in sizes if (frame["tick"] % size == 0).all())
        clock, frame = Clock(size), frame.with_columns(pl.col("tick") // size)
    types = _types(frame, {name: columns for name, (columns, _) in shapes.items()})
    predicates = {
        name: Predicate(name, tuple(types[column] for column in columns), "logged" if timed else "static")
        for name, (columns, timed) in shapes.items()
    }
    return Survey(predicates, clock, frame.unique(maintain_order=True))


def _part(source: Any, options: Options) -> _Part | None:
    if not isinstance(source, str | os.PathLike):
        table = tables.of_frame(source, "DataFrame")
    elif suffix(source) == ".facts":
        return _literal_part(Path(source), options)
    else:
        table = tables.of_file(Path(source), options)
    chunks = []
    columns: dict[str, list[str]] = {}
    for chunk in table.chunks():
        layout = layout_of(chunk, table, options)
        rows = arranged(chunk, layout, table.name, options)
        if layout.time_is_last and layout.time is None:
            rows = time_from_last_cell(rows, pl.lit(True))
        firsts = rows.unique("predicate", keep="first").select("predicate", _ARGS.list.len(), "line")
        cells = {row[0]: row[1:] for row in _cells_at(chunk, layout.cells, firsts["line"])}
        for name, arity, line in firsts.rows():
            columns.setdefault(name, list(_filled(layout.cells, cells[line]))[:arity])
        chunks.append(rows)
    return _Part(table, pl.concat(chunks), columns) if columns else None


def _cells_at(chunk: pl.DataFrame, cells: list[str], lines: pl.Series) -> list[tuple[Any, ...]]:
    return chunk.filter(chunk[LINE].is_in(lines.to_list()))[[LINE, *cells]].rows()


def _filled(columns: list[str], cells: tuple[Any, ...]) -> Iterator[str]:
    for column, cell in zip(columns, cells, strict=True):
        if isinstance(cell, list):
            yield from (f"{column} {number}" for number in range(1, len(cell) + 1))
        elif cell is not None:
            yield column


def _literal_part(path: Path, options: Options) -> _Part | None:
    """A predicate has a time if its last argument always looks like one."""
    found = [
        (atom.call.predicate, tuple(term.text for term in atom.call.terms), None, holds, literals.line_of(stated))
        for stated in literals.in_file(path, options)
        for atom, holds in [stated[:2]]
        if atom.call
    ]
    if not found:
        return None
    rows = literals.frame_of(found, "time", pl.String())
    timed = _ARGS.list.last().str.contains(r"^(-?[0-9]+$|[0-9]{4}-[0-9]{2}-[0-9]{2})").all().over("predicate")
    rows = time_from_last_cell(rows.with_columns(timed=timed), pl.col("timed"))
    arities = rows.unique("predicate", keep="first").select("predicate", _ARGS.list.len()).rows()
    columns = {name: [f"{name} {number}" for number in range(1, arity + 1)] for name, arity in arities}
    return _Part(Table(str(path), lambda: iter(())), rows, columns)


def _check_shapes(part: _Part, shapes: dict[str, tuple[list[str], bool]]) -> None:
    name = pl.col("predicate")
    arity = name.replace_strict({name: len(columns) for name, (columns, _) in shapes.items()})
    timed = name.replace_strict({name: timed for name, (_, timed) in shapes.items()})
    wrong = (_ARGS.list.len() != arity) | (_TIME.is_not_null() != timed)
    cause = "this row does not fill the same cells as the first of {}; leave out a column with gaps by --columns"
    refuse(part.rows, wrong, part.table.name, lambda row: cause.format(quoted(row["predicate"])))
    refuse(part.rows, (arity == 0) & ~timed, part.table.name, lambda _: "this row has no argument and no time")


def _facts(part: _Part, clock: Clock, options: Options) -> pl.DataFrame:
    if clock.milliseconds and not (options.tick or options.time_unit or options.date_order):
        cause = "other times are dates, so a number needs --time-unit or --tick"
        refuse(part.rows, _TIME.str.contains(NUMBER), part.table.name, lambda _: cause)
    return finished(Times(part.table, clock, options, tuple).ticks(part.rows), part.table.name)


def _types(frame: pl.DataFrame, columns: dict[str, list[str]]) -> dict[str, str]:
    """A type's name for each column."""
    values: dict[str, set[str]] = defaultdict(set)
    for (name,), facts in frame.group_by("predicate", maintain_order=True):
        for position, column in enumerate(columns[name]):
            values[column].update(facts["args"].list.get(position).unique())
    numeric = {column for column, found in values.items() if all(map(str.isdecimal, found))}
    leader = {column: column for column in values}
    for left, right in combinations(values, 2):
        # Any two kinds of thing may both be numbered from 0, so numbers must be mostly shared from both sides.
        size = (max if numeric & {left, right} else min)(len(values[left]), len(values[right]))
        if leader[left] != leader[right] and 2 * len(values[left] & values[right]) > size:
            leader = {column: leader[left] if old == leader[right] else old for column, old in leader.items()}
    names: dict[str, str] = {}
    for column in dict.fromkeys(leader.values()):
        name = "".join(word[0].upper() + word[1:] for word in re.findall(r"[^\W_]+", column[:100]))
        name = name if name[:1].isalpha() else f"Column{name}"
        while name.casefold() == TIME.casefold() or name in names.values():
            name += "_"
        names[column] = name
    return {column: names[leader[column]] for column in values}
