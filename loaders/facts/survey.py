"""Reading fact files that have no model yet, and declaring what they imply."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import polars as pl

from kb.clm.model import TIME, Predicate
from kb.clm.time import UNITS, Clock
from kb.errors import InputError, Place, option, quoted
from kb.logic.names import checked

from . import outliers
from .cells import refuse
from .options import NANOSECONDS, Options
from .reading import parts
from .rows import Arranger
from .times import NUMBER, Times, ticks_of

_TIME, _TICK = pl.col("time"), pl.col("tick")


class Survey(NamedTuple):
    """`frame` has the rows as a `Reader` gives them, each with the number of its `source`. `skipped` is as there."""

    predicates: dict[str, Predicate]
    clock: Clock
    frame: pl.DataFrame
    skipped: int = 0


def survey(sources: Iterable[Any], options: Options | None = None, *, readings: bool = False) -> Survey:
    """The facts of some sources, with a logged predicate for each that has times, and else a static one.

    Each column is a type, and columns that share most of their values are the same one. Unless the options give the
    tick, it is the coarsest unit that every date fits. The zone of the files becomes that of the clock. With
    `readings`, a `variable` column names the predicate, and a row without a value is skipped.
    """
    options = options or Options()
    arranger = Arranger(None, options, readings=readings)
    read = [
        (number, table, list(rows))
        for number, source in enumerate(sources)
        for table, rows, _ in parts(source, arranger, options)
    ]
    tables = [(number, table, pl.concat(rows)) for number, table, rows in read if rows]
    if not tables:
        raise InputError("there are no facts to learn from")
    is_told = bool(options.time_unit in NANOSECONDS or options.date_order or options.time_format)
    clock = options.tick or Clock()
    if options.tick or is_told or any(rows.select((~_TIME.str.contains(NUMBER)).any()).item() for *_, rows in tables):
        clock = Clock(clock.milliseconds or 1, options.zone(clock))
    timed = [name for name, predicate in arranger.predicates.items() if predicate.kind != "static"]
    frames, months = list[pl.DataFrame](), set[int]()
    for number, table, rows in tables:
        for name in rows["predicate"].unique():
            if checked(name, Place(table.name)) not in timed and not arranger.columns[name]:
                raise InputError(f"{quoted(name)} has no argument and no time", Place(table.name))
        if clock.milliseconds and not (options.tick or is_told):
            cause = f"other times are dates, so a number needs {option('time_unit')} or {option('tick')}"
            refuse(rows, _TIME.str.contains(NUMBER), table.name, lambda _: cause)  # noqa: B023
        timely = Times(table, clock, options, months).ticks(rows).with_columns(source=number)
        frames += outliers.checked([timely], timed, clock, None, table.name)
    frame = pl.concat(frames)
    if clock.milliseconds and not options.tick:
        is_timed = pl.col("predicate").is_in(timed)
        moments = frame.filter(is_timed).select(_TICK.unique())
        clocks = (replace(clock, milliseconds=size) for unit, size in UNITS.items() if unit != "week")
        clock = next(c for c in clocks if moments.select((ticks_of(_TICK, c) > ticks_of(_TICK - 1, c)).all()).item())
        frame = frame.with_columns(tick=pl.when(is_timed).then(ticks_of(_TICK, clock)).otherwise(0))
    types = _types(frame, arranger.columns)
    predicates = {
        name: replace(predicate, types=tuple(types[column] for column in arranger.columns[name]))
        for name, predicate in arranger.predicates.items()
    }
    return Survey(predicates, clock, frame, arranger.skipped)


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
