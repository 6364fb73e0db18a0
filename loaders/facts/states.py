"""What is particular to the rows of states and signals: an interval has an end, and a number falls in a band."""

from __future__ import annotations

from typing import Any

import polars as pl

from kb.clm.model import CausalLogicModel, spell_signal
from kb.errors import quoted
from kb.logic.names import spell_predicate

from .cells import refuse
from .counters import level
from .outliers import is_never
from .times import Times

# What exports have in place of a reading that was not taken, or of an end that has not come.
MISSING = ("nan", "-nan", "na", "n/a", "null")

_PREDICATE, _TICK, _MOMENT, _END = pl.col("predicate"), pl.col("tick"), pl.col("moment"), pl.col("end")


def statements(rows: pl.DataFrame, model: CausalLogicModel, times: Times, source: str) -> pl.DataFrame:
    """An arranger's rows with their ticks, and with the columns `end` and `moment`, which are null for plain events.

    An interval comes out as the start of its state, with the tick of its `end` if it has one.
    """
    forms = {name: predicate.form for name, predicate in model.predicates.items()}
    states = {name: predicate.state for name, predicate in model.predicates.items()}
    rows = rows.with_columns(
        form=_PREDICATE.replace_strict(forms), state=_PREDICATE.replace_strict(states, return_dtype=pl.String)
    )
    is_signal = pl.col("state").is_in([name for name, form in forms.items() if form == "signal"]).fill_null(False)
    rows = rows.with_columns(end=pl.when(~_END.str.to_lowercase().is_in([*MISSING, "nat", "none", "-"])).then(_END))
    _check(rows, is_signal, source)
    start = times.moments_and_ticks(rows)
    end = times.moments_and_ticks(rows.with_columns(time="end"))
    rows = rows.with_columns(
        start, end_moment=end["moment"], written="end", end=pl.when(_END.is_not_null()).then(end["tick"])
    )
    rows = rows.with_columns(end=pl.when(~is_never(_END, _TICK, model.clock)).then(_END))
    # A bare date is its whole day, so an end that has no moment is not compared within its tick.
    is_early = (_END < _TICK) | ((_END == _TICK) & (pl.col("end_moment") < _MOMENT))
    refuse(rows, is_early, source, lambda row: f"this ends at {row['written']}, before it starts at {row['time']}")
    is_start = (pl.col("form") == "state") & pl.col("is_interval")
    return _levelled(rows, is_signal, model, source).select(
        predicate=pl.when(is_start).then("starts " + _PREDICATE).otherwise(_PREDICATE),
        args="args",
        tick="tick",
        holds="holds",
        line="line",
        end="end",
        moment=pl.when(pl.col("state").is_not_null()).then(_MOMENT),
    )


def _check(rows: pl.DataFrame, is_signal: pl.Expr, source: str) -> None:
    has_end, form, holds = _END.is_not_null(), pl.col("form"), pl.col("holds")
    checks = {
        "{} is a signal, whose value holds until its next reading, so a row gives only a value and its time": (
            is_signal & (has_end | ~holds | (form == "ends"))
        ),
        'this row has an end, but {} is no state. If it lasts, declare it with "logged state"': (
            has_end & (form == "event")
        ),
        "an interval says when {} holds, so it can be neither false nor an end": has_end & (~holds | (form == "ends")),
    }
    for cause, wrong in checks.items():
        refuse(rows, wrong, source, lambda row: cause.format(quoted(row["state"] or row["predicate"])))  # noqa: B023


def _levelled(rows: pl.DataFrame, is_signal: pl.Expr, model: CausalLogicModel, source: str) -> pl.DataFrame:
    """The rows with the name of its band in place of each signal's number. A value that a formula names stays."""
    if not rows.select(is_signal.any()).item():
        return rows
    subject = pl.col("args").list.head(pl.col("args").list.len() - 1)
    rows = rows.with_columns(subject=pl.when(is_signal).then(subject), value=pl.col("args").list.last())
    # Lists cannot be joined on as fast as text can, and no name has this separator.
    rows = rows.with_columns(key=pl.concat_str("state", pl.col("subject").list.join("\0"), separator="\0"))
    signals = rows.filter(is_signal).unique("key").select("key", "state", "subject").rows()
    banded = [(key, band) for key, name, args in signals if (band := model.band(name, tuple(args)))]
    found = [(key, band.low, band.high, band.per) for key, band in banded]
    bands = pl.DataFrame(found, {"key": str, "low": float, "high": float, "per": str}, orient="row")
    rows = rows.join(bands, on="key", how="left", maintain_order="left")
    uses = ((model.predicates[name].state, args[-1]) for name, args in model.constants)
    named = [f"{state}\0{value}" for state, value in uses if state and value]
    number, has_band = pl.col("value").cast(pl.Float64, strict=False).fill_nan(None), pl.col("low").is_not_null()
    is_named = pl.concat_str("state", "value", separator="\0").is_in(named)
    is_named |= ~has_band & pl.col("state").is_in([name for name, one in model.states.items() if one.is_text])
    refuse(rows, is_signal & ~is_named & (number.is_not_null() != has_band), source, _misfit)
    name = pl.when(pl.col("per").is_null()).then(level(number, pl.col("low"), pl.col("high")))
    return rows.with_columns(args=pl.when(name.is_not_null()).then(pl.concat_list("subject", name)).otherwise("args"))


def _misfit(row: dict[str, Any]) -> str:
    signal = spell_signal(row["state"], tuple(row["subject"]))
    if row["low"] is not None:
        return f"{signal} has a band, so it takes a number like 0.5, low, ok or high, and not {quoted(row['value'])}"
    example = f"band {spell_predicate(row['state'])}: 0.1..0.8"
    return (
        f"{row['value']} is a number, and {signal} has no band. Add a line with the range that is ok to the model, "
        f"such as: {example}. If its numbers are names, call the type of its values Text"
    )
