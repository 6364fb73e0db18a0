"""Readings as the history of each variable: its values, over runs of ticks.

The recordings are laid end to end on one line of time, far enough apart that no formula reaches from one to the next.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kb.clm.facts.joins import Floats, Ints, Mask
from kb.clm.learning.signals.bands import band_of, is_counter
from kb.clm.model import LEVELS, LONGEST_LAG, Band
from kb.clm.time import UNITS, Clock

if TYPE_CHECKING:
    import polars as pl

_ROUND_TICKS = [
    count * UNITS[unit]
    for unit, counts in {
        "millisecond": (1, 2, 5, 10, 20, 50, 100, 200, 500),
        "second": (1, 2, 5, 10, 15, 30),
        "minute": (1, 2, 5, 10, 15, 30),
        "hour": (1, 2, 3, 6, 12),
        "day": (1, 7),
    }.items()
    for count in counts
]
# A silence of all variables ends a recording, if so many moments with a reading would be expected in it.
_SILENCE = 100
# A variable with more values than this is an identifier, such as a line number, and only its changing is modelled.
_MOST_VALUES = 12
# Whole numbers are codes, and no quantity, if there are so few different ones.
_MOST_CODES = 5


@dataclass(frozen=True, eq=False)
class History:
    """One variable. Run by run, `values[value]` holds from `first` to `last`; a run that no change began is given.

    `moment` is when each run began, more finely than its tick. `readings` counts the ticks that have a reading, and
    `numbers` has a quantity's readings, at the ticks `read`.
    """

    name: str
    values: tuple[str, ...]
    value: Ints
    first: Ints
    last: Ints
    is_change: Mask
    moment: Floats
    read: Ints
    numbers: Floats
    band: Band | None = None

    @staticmethod
    def unrecorded(name: str) -> History:
        none = np.zeros(0, np.int64)
        return History(name, (), none, none, none, none > 0, np.zeros(0), none, np.zeros(0))

    @property
    def is_identifier(self) -> bool:
        return len(self.values) > _MOST_VALUES

    @cached_property
    def changes(self) -> int:
        return int(self.is_change.sum())

    @cached_property
    def ticks(self) -> int:
        """For how long it has a value."""
        return int((self.last - self.first + 1).sum())


def tick_for(readings: pl.DataFrame, clock: Clock) -> Clock:
    """A round tick near the usual time between a variable's samples. `clock` is that of the readings.

    Where nothing is sampled and only changes are logged, it is near the usual time between any two of those.
    """
    import polars as pl

    if clock.milliseconds is None:
        return clock
    own = ("source", "variable")
    repeats = (pl.col("value") == pl.col("value").shift()).mean().over(own) > 0.5
    sampled = readings.filter(repeats | pl.col("value").cast(pl.Float64, strict=False).is_not_null())
    for rows, within in ((sampled, own), (readings, own[:1])):
        steps = rows.select(pl.col("tick").diff().over(within)).to_series().to_numpy()
        if len(steps := steps[steps > 0]):
            usual = float(np.median(steps)) * clock.milliseconds
            fitting = [size for size in _ROUND_TICKS if size % clock.milliseconds == 0]
            return replace(clock, milliseconds=min(fitting, key=lambda size: abs(math.log(size / usual))))
    return clock


def histories(readings: pl.DataFrame, per_tick: int, clock: Clock) -> dict[str, History]:
    """The variables by name. `readings` is in order of `source` and `tick`, of which `per_tick` make one of `clock`."""
    import polars as pl

    source, moments = readings["source"].to_numpy(), readings["tick"].to_numpy()
    steps, is_same = np.diff(moments), np.diff(source) == 0
    usual = steps[is_same & (steps > 0)]
    begins = np.append(True, ~is_same | (steps > _SILENCE * max(per_tick, usual.mean() if len(usual) else 0)))
    recording, ticks = begins.cumsum() - 1, moments // per_tick
    line = np.where(begins, 2 * LONGEST_LAG, np.diff(ticks, prepend=0)).cumsum()
    ends = line[np.append(begins[1:], True)]
    laid = readings.with_columns(
        tick=line,
        moment=line + moments % per_tick / per_tick,
        end=ends[recording],
        number=pl.col("value").cast(pl.Float64, strict=False),
    )
    parts = sorted(laid.partition_by("variable", as_dict=True).items())
    return {name: _history(name, rows, clock) for (name,), rows in parts}


def _history(name: str, rows: pl.DataFrame, clock: Clock) -> History:
    import polars as pl

    band, number = None, pl.col("number")
    numbers = rows.filter(number.is_finite())
    if 2 * numbers.height > rows.height:
        seconds = pl.col("moment").diff() * (clock.milliseconds or 1000) / 1000
        rates = numbers.with_columns(number=number.diff().over("end") / seconds).filter(number.is_finite())
        if is_counter(rates["number"].to_numpy()) and numbers["number"].n_unique() > 2:
            rows = rates.filter(number >= 0)
            band = replace(band_of(rows["number"].to_numpy()), per="second" if clock.milliseconds else "tick")
        elif not _are_codes(numbers["number"].to_numpy()):
            band = band_of(numbers["number"].to_numpy())
    if band:
        level = (number >= band.low).cast(pl.Int8) + (number > band.high)
        rows = rows.with_columns(value=level.replace_strict(dict(enumerate(LEVELS))).fill_null(pl.col("value")))
    rows = rows.filter(pl.col("tick").ne_missing(pl.col("tick").shift(-1)))
    is_change = pl.col("end").eq_missing(pl.col("end").shift())
    runs = rows.filter(~is_change | (pl.col("value") != pl.col("value").shift())).with_columns(is_change=is_change)
    last = runs.select(pl.min_horizontal(pl.col("tick").shift(-1) - 1, "end")).to_series().to_numpy()
    values = tuple(sorted({*runs["value"], *(LEVELS if band else ())}))
    value = runs["value"].cast(pl.Enum(values)).to_physical().to_numpy().astype(np.int64)
    first, changed, moment = (runs[column].to_numpy() for column in ("tick", "is_change", "moment"))
    read, sampled = rows["tick"].to_numpy(), rows["number"].to_numpy()
    return History(name, values, value, first, last, changed, moment, read, sampled, band)


def _are_codes(numbers: Floats) -> bool:
    different = np.unique(numbers)
    return 1 < len(different) <= min(_MOST_CODES, len(numbers) / 10) and not (different % 1).any()
