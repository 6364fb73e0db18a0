"""Reading facts from files, DataFrames and iterables, a bounded chunk at a time.

Every source but literals first becomes a table of text (`tables`). Its columns are given roles (`layout`),
and its rows are checked against the model (`rows`). A chunk comes out with the columns `predicate`, `args`,
`tick` (0 for a static fact), `holds` and `line`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import polars as pl

from kb.clm.model import CausalLogicModel
from kb.errors import InputError, Place
from kb.files import suffix

from . import literals, tables
from .options import Options
from .rows import checked_chunks
from .survey import survey

__all__ = ["Options", "name_of", "read", "survey"]


def name_of(source: Any) -> str:
    """What to call a source in messages, and in the list of loads."""
    if isinstance(source, str | os.PathLike) and not _is_literal(source):
        return os.fspath(source)
    return "DataFrame" if tables.is_frame(source) else "facts"


def read(source: Any, model: CausalLogicModel, options: Options) -> Iterator[pl.DataFrame]:
    """The facts of a path, a DataFrame, one literal, or an iterable of literals or rows."""
    name = name_of(source)
    if _is_literal(source):
        return _read_items([source], name, model, options)
    if isinstance(source, str | os.PathLike):
        if suffix(source) == ".facts":
            return literals.chunks(literals.in_file(Path(source), options), model)
        return checked_chunks(tables.of_file(Path(source), options), model, options)
    if tables.is_frame(source):
        return checked_chunks(tables.of_frame(source, name), model, options)
    if isinstance(source, Iterable) and not isinstance(source, bytes | dict):
        return _read_items(source, name, model, options)
    raise InputError(f"facts come from a path, a DataFrame or an iterable, and not from {type(source).__name__}")


def _is_literal(source: Any) -> bool:
    return isinstance(source, str) and source.rstrip().endswith(")") and not os.path.exists(source)


def _read_items(items: Iterable[Any], name: str, model: CausalLogicModel, options: Options) -> Iterator[pl.DataFrame]:
    numbered = enumerate(items, 1)
    while block := list(islice(numbered, tables.ROWS // 5)):
        for kind, group in groupby(block, key=lambda pair: _kind(pair[0], pair[1], name)):
            if kind is str:
                stated = (found for line, text in group for found in literals.in_text(text, name, line))
                yield from literals.chunks(stated, model)
            elif kind is dict:
                yield from checked_chunks(tables.of_dicts(list(group), name), model, options)
            else:
                yield from checked_chunks(tables.of_tuples(list(group), name, options), model, options)


def _kind(line: int, item: Any, name: str) -> type:
    for kind in (str, tuple, list, dict):
        if isinstance(item, kind):
            return kind
    raise InputError(f"a fact is a string, a tuple or a dict, and not {type(item).__name__}", Place(name, line))
