"""The sources of one load, whatever their kind, as chunks of facts."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import polars as pl

from kb.clm.model import CausalLogicModel
from kb.errors import InputError, KbWarning, Place, option
from kb.files import suffix

from . import counters, frames, literals, outliers, states, tables
from .cells import Table
from .options import Options
from .rows import Arranger
from .times import Times

# A table, its rows with their times still as text, and a way to read those again.
Part = tuple[Table, Iterable[pl.DataFrame], Callable[[], Iterable[pl.DataFrame]]]


class Reader:
    """Reads the sources of one load for a model. Sources that have the same columns in another order agree."""

    def __init__(self, model: CausalLogicModel, options: Options) -> None:
        self._model = model
        self._options = options
        self._arranger = Arranger(model, options)
        self._months: set[int] = set()

    @property
    def skipped(self) -> int:
        """The rows so far that `where` left out, and the lines that `pattern` did not match."""
        return self._arranger.skipped

    def read(self, source: Any) -> Iterator[pl.DataFrame]:
        """The facts of a path, a DataFrame, one literal, or an iterable of literals or rows."""
        model = self._model
        timed = [name for name, predicate in model.predicates.items() if predicate.kind != "static"]
        chunks = (
            states.statements(chunk, model, times, table.name) if model.states else times.ticks(chunk)
            for table, rows, again in parts(source, self._arranger, self._options)
            for times in [Times(table, model.clock, self._options, self._months, partial(_with_ends, again))]
            for chunk in rows
        )
        return outliers.checked(counters.with_rates(chunks, model), timed, model.clock, model.start, name_of(source))


def _with_ends(rows: Callable[[], Iterable[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
    """The rows, and those of intervals once more with their ends as their times."""
    for chunk in rows():
        yield from (chunk.with_columns(time=name) for name in ("time", "end") if name in chunk.columns)


def name_of(source: Any) -> str:
    """What to call a source in messages, and in the list of loads."""
    if isinstance(source, str | os.PathLike) and not _is_literal(source):
        return os.fspath(source)
    return "DataFrame" if frames.is_frame(source) else "facts"


def _is_literal(source: Any) -> bool:
    return isinstance(source, str) and source.rstrip().endswith(")") and not os.path.exists(source)


def parts(source: Any, arranger: Arranger, options: Options) -> Iterator[Part]:
    """A source's rows. An iterable has a part for each run of items of one kind."""
    name = name_of(source)

    def of_table(table: Table) -> Part:
        return table, _said_if_none(table, arranger), partial(arranger.rows, table, again=True)

    def of_literals(stated: Iterable[literals.Stated]) -> Part:
        return Table(name, lambda: iter(()), typed=False), literals.chunks(stated, arranger), tuple

    if isinstance(source, str | os.PathLike) and not _is_literal(source):
        path = Path(source)
        is_literals = suffix(path) == ".facts"
        yield of_literals(literals.in_file(path, options)) if is_literals else of_table(tables.of_file(path, options))
    elif frames.is_frame(source):
        yield of_table(frames.of_frame(source, name))
    elif isinstance(source, Iterable) and not isinstance(source, bytes | dict):
        numbered: Iterator[tuple[int, Any]] = enumerate([source] if isinstance(source, str) else source, 1)
        while block := list(islice(numbered, frames.ROWS // 5)):
            for kind, group in groupby(block, key=lambda pair: _kind(pair[0], pair[1], name)):
                if kind is str:
                    yield of_literals([found for line, text in group for found in literals.in_text(text, name, line)])
                elif kind is dict:
                    yield of_table(frames.of_dicts(list(group), name))
                else:
                    yield of_table(frames.of_tuples(list(group), name, options))
    else:
        raise InputError(f"facts come from a path, a DataFrame or an iterable, and not from {type(source).__name__}")


def _said_if_none(table: Table, arranger: Arranger) -> Iterator[pl.DataFrame]:
    before, is_empty = arranger.skipped, True
    for chunk in arranger.rows(table):
        is_empty = False
        yield chunk
    if is_empty and arranger.skipped > before:
        cause = f"every row was skipped; check {option('where')} or {option('pattern')}"
        warnings.warn(f"{table.name}: {cause}", KbWarning, stacklevel=2)


def _kind(line: int, item: Any, name: str) -> type:
    for kind in (str, tuple, list, dict):
        if isinstance(item, kind):
            return kind
    raise InputError(f"a fact is a string, a tuple or a dict, and not {type(item).__name__}", Place(name, line))
