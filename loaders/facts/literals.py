"""Facts written as literals, one a line: `not Fall(Tom, 4)`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from kb.clm.model import CausalLogicModel
from kb.errors import InputError
from kb.logic.formula import Atom
from kb.logic.syntax import Source, parse

from .files import blocks
from .options import Options

# An atom, whether it holds, and the number of lines that came before the text in which its places count.
Stated = tuple[Atom, bool, int]

_LINES = 2000
_COMPLETE = re.compile(r"[^#]*\)\s*(#.*)?")


def in_file(path: Path, options: Options) -> Iterator[Stated]:
    """The parser holds a whole text in memory, so it is given a few lines at a time."""
    held: list[str] = []
    first = 1
    for _, text in blocks(path, options):
        for line in text.removesuffix("\n").split("\n"):
            held.append(line)
            if len(held) >= _LINES and (_COMPLETE.fullmatch(line) or len(held) >= 10 * _LINES):
                yield from in_text("\n".join(held), str(path), first)
                first, held = first + len(held), []
    yield from in_text("\n".join(held), str(path), first)


def in_text(text: str, source: str, first_line: int = 1) -> list[Stated]:
    try:
        facts: list[Any] = parse(Source(text, source), "facts").children
    except InputError as error:
        raise _moved(error, first_line - 1) from None
    return [(atom, negated is None, first_line - 1) for negated, atom in (fact.children for fact in facts)]


def line_of(stated: Stated) -> int:
    atom, _, skipped = stated
    return skipped + (atom.place.line if atom.place else 0)


def chunks(literals: Iterable[Stated], model: CausalLogicModel) -> Iterator[pl.DataFrame]:
    rows = (_row(stated, model) for stated in literals)
    while block := list(islice(rows, 25 * _LINES)):
        yield frame_of(block, "tick", pl.Int64())


def frame_of(rows: list[tuple[str, tuple[str, ...], Any, bool, int]], time: str, kind: pl.DataType) -> pl.DataFrame:
    """Rows of predicate, arguments, time, truth and line. Polars builds lists from flat columns far faster."""
    predicates, args, times, holds, lines = zip(*rows, strict=True)
    cells = [
        pl.Series([row[at] if at < len(row) else None for row in args], dtype=pl.String)
        for at in range(max(1, *map(len, args)))
    ]
    return pl.select(
        pl.Series("predicate", predicates),
        pl.concat_list(cells).list.drop_nulls().alias("args"),
        pl.Series(time, times, kind),
        pl.Series("holds", holds),
        pl.Series("line", lines),
    )


def _row(stated: Stated, model: CausalLogicModel) -> tuple[str, tuple[str, ...], int, bool, int]:
    atom, holds, skipped = stated
    try:
        return *model.event(atom), holds, line_of(stated)
    except InputError as error:
        raise _moved(error, skipped) from None


def _moved(error: InputError, lines: int) -> InputError:
    return InputError(error.cause, error.place and replace(error.place, line=error.place.line + lines))
