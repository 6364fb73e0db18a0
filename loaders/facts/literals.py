"""Facts written as literals, one a line: `not Fall(Tom, 4)`, or for an interval `Down(db, 4 until 9)`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from kb.clm.model import Predicate, declared
from kb.errors import InputError
from kb.logic.formula import Atom, Call
from kb.logic.syntax import Source, parse

from .files import blocks
from .options import Options
from .rows import Arranger

# An atom, whether it holds, and the number of lines that came before the text in which its places count.
Stated = tuple[Atom, bool, int]

_LINES = 2000
_TIME = re.compile(r"-?[0-9]+$|[0-9]{4}-[0-9]{2}-[0-9]{2}")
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


def chunks(literals: Iterable[Stated], arranger: Arranger) -> Iterator[pl.DataFrame]:
    """Rows as `Arranger.rows` gives them for a table."""
    if not arranger.is_declared:
        literals = list(literals)
        _declare([atom.call for atom, _, _ in literals if atom.call], arranger)
    rows = (_row(stated, arranger.predicates) for stated in literals)
    while block := list(islice(rows, 25 * _LINES)):
        predicates, args, times, holds, lines = zip(*block, strict=True)
        # Polars builds lists from flat columns far faster.
        cells = [
            pl.Series([row[at] if at < len(row) else None for row in args], dtype=pl.String)
            for at in range(max(1, *map(len, args)))
        ]
        chunk = pl.select(
            pl.Series("predicate", predicates),
            pl.concat_list(cells).list.drop_nulls().alias("args"),
            pl.Series("time", times, pl.String),
            pl.Series("holds", holds),
            pl.Series("line", lines),
        )
        if any(predicate.lasts for predicate in arranger.predicates.values()):
            ends = pl.col("time").str.splitn(" until ", 2).struct
            chunk = chunk.with_columns(time=ends[0].str.strip_chars(), end=ends[1].str.strip_chars())
            chunk = chunk.with_columns(is_interval=pl.col("end").is_not_null())
        yield chunk


def _declare(calls: list[Call], arranger: Arranger) -> None:
    """Without a model, a predicate has a time if its last argument always looks like one."""
    static = {call.predicate for call in calls if not _TIME.match(call.terms[-1].text)}
    for name, terms in calls:
        if name not in arranger.predicates:
            arranger.columns[name] = types = [f"{name} {at + 1}" for at in range(len(terms) - (name not in static))]
            arranger.predicates[name] = Predicate(name, tuple(types), "static" if name in static else "logged")


def _row(stated: Stated, predicates: Mapping[str, Predicate]) -> tuple[str, list[str], str | None, bool, int]:
    atom, holds, skipped = stated
    try:
        predicate, call = declared(predicates, atom)
    except InputError as error:
        raise _moved(error, skipped) from None
    args = [term.text for term in call.terms]
    time = None if predicate.kind == "static" else args.pop()
    return predicate.name, args, time, holds, skipped + (atom.place.line if atom.place else 0)


def _moved(error: InputError, lines: int) -> InputError:
    return InputError(error.cause, error.place and replace(error.place, line=error.place.line + lines))
