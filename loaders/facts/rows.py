"""Checking a table's rows against a model's predicates."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import polars as pl

from kb.clm.model import CausalLogicModel, Predicate
from kb.errors import InputError, Place, quoted, unknown
from kb.logic.names import LONGEST_NAME
from kb.logic.words import counted

from .cells import Table, refuse
from .layout import Layout, arranged, folded, layout_of
from .options import Options
from .times import Times

_ARGS, _TIME, _TIMED, _ARITY = pl.col("args"), pl.col("time"), pl.col("timed"), pl.col("arity")


def checked_chunks(table: Table, model: CausalLogicModel, options: Options) -> Iterator[pl.DataFrame]:
    def shaped() -> Iterator[pl.DataFrame]:
        for chunk in table.chunks():
            layout = layout_of(chunk, table, options)
            yield _shaped(arranged(chunk, layout, table.name, options), layout, table.name, model)

    times = Times(table, model.clock, options, shaped)
    for rows in shaped():
        yield finished(times.ticks(rows), table.name)


def finished(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    """The columns of a chunk of facts, with constants as `names.checked` would leave them."""
    lengths = _ARGS.list.eval(pl.element().str.len_chars()).list.max()
    refuse(rows, lengths > LONGEST_NAME, source, lambda _: f"a constant may have {LONGEST_NAME:,} characters")
    return rows.select("predicate", _ARGS.list.eval(pl.element().str.normalize("NFC")), "tick", "holds", "line")


def time_from_last_cell(rows: pl.DataFrame, where: pl.Expr) -> pl.DataFrame:
    size = _ARGS.list.len().cast(pl.Int64)
    return rows.with_columns(
        args=_ARGS.list.head(size - (where & (size > 0)).cast(pl.Int64)),
        time=pl.when(where).then(_ARGS.list.last()).otherwise(_TIME),
    )


def _shaped(rows: pl.DataFrame, layout: Layout, source: str, model: CausalLogicModel) -> pl.DataFrame:
    """The rows, each with as many arguments as its predicate has, and with a time if and only if that has one."""
    name, predicates = pl.col("predicate"), model.predicates
    refuse(rows, ~name.is_in(list(predicates)), source, lambda row: undeclared(row["predicate"], model).cause)
    rows = rows.with_columns(
        arity=name.replace_strict({p.name: len(p.types) for p in predicates.values()}, return_dtype=pl.Int64),
        timed=name.replace_strict({p.name: p.kind != "static" for p in predicates.values()}, return_dtype=pl.Boolean),
    )
    if not layout.time_is_last:
        for used in rows["predicate"].unique(maintain_order=True):
            _check_order(predicates[used], layout, source)
    else:
        # A column that is called "time" but was not chosen serves only where the chosen ones hold no time.
        rows = time_from_last_cell(rows, _TIMED & (_ARGS.list.len() == _ARITY + 1))
    # Tables that hold both kinds of fact often give the static ones tick 0.
    rows = rows.with_columns(time=pl.when(_TIMED | ((_TIME != "0") & (not layout.time_is_last))).then(_TIME))
    wrong = (_ARGS.list.len() != _ARITY) | (_TIME.is_not_null() != _TIMED)
    refuse(rows, wrong, source, lambda row: _mismatch(row, predicates[row["predicate"]], layout))
    return rows


def undeclared(predicate: str, model: CausalLogicModel) -> InputError:
    advice = "If it is new, declare it in the model's file, with a prior if it has a time, and load that again."
    return InputError(f"{unknown('predicate', predicate, model.predicates).cause} {advice}")


def _check_order(predicate: Predicate, layout: Layout, source: str) -> None:
    """Arguments go by position, which cannot be meant if the columns bear the types' names in another order."""
    types = [folded(name) for name in predicate.types]
    named = [folded(cell) for cell in layout.cells if folded(cell) in types]
    if named != types and sorted(named) == sorted(types):
        cause = f"the columns are named after the types of {predicate}, but in another order; give it with --columns"
        raise InputError(cause, Place(source))


def _mismatch(row: dict[str, Any], predicate: Predicate, layout: Layout) -> str:
    given, needed = len(row["args"]), len(predicate.types)
    if predicate.kind == "static" and row["time"] is not None:
        return f"{predicate} has no time, but this row gives {quoted(row['time'])}; choose its columns with --columns"
    if predicate.kind != "static" and layout.time is None and not layout.time_is_last:
        return f'{predicate} needs a "time" column; or list the columns with --columns, the time last'
    if given == needed and layout.time is not None:
        return f"{predicate} needs a time, and this row has none"
    takes = counted(needed, "argument") + " and a time" * (predicate.kind != "static")
    has = ", ".join(map(quoted, row["args"][:12])) or "none"
    return f"{predicate} takes {takes}, but this row has {has}" + "; choose its columns with --columns" * (
        given > needed
    )
