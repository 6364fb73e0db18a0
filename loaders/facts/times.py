"""A column of times as ticks: whole numbers, Unix times, and dates in some zone."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from itertools import pairwise
from typing import Any

import polars as pl

from kb.clm.time import EPOCH, LARGEST_TICK, UNITS, Clock
from kb.errors import InputError, KbWarning, Place, option, quoted
from kb.logic.words import counted

from . import spellings
from .cells import Table, cell_of, refuse
from .options import NANOSECONDS, Options

NUMBER = r"^[-+]?[0-9]{1,24}(\.[0-9]*)?$"

_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,9})?Z?$"
# The years 2000 to 2050 in a spreadsheet's count of days.
_SPREADSHEET_DAYS = (36_526, 55_153)
_TIME, _TEXT, _TICK = pl.col("time"), pl.col("text"), pl.col("tick")
_MOMENT, _FOUND = pl.col("moment"), {"time": pl.String(), "tick": pl.Int64(), "moment": pl.Int64()}
# A date is read as milliseconds from 1970. Unless it is zoned they are a wall clock's, and a bare one has no hour.
_READ, _ZONED, _BARE = pl.col("read"), pl.col("zoned"), pl.col("bare")


def ticks_of(moments: pl.Expr, clock: Clock) -> pl.Expr:
    """The ticks that hold some milliseconds from the Unix epoch, as `Clock.tick` gives them."""
    if clock.zone and clock.counts_days:
        local = moments.cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(clock.zone)
        moments = local.dt.replace_time_zone(None).dt.epoch("ms")
    return (moments + clock.shift) // clock.milliseconds


class Times:
    """Reads the times of one table, whose dates all have their day and month in one order.

    `everywhere` gives all the table's times afresh, for when the rows at hand do not show that order. `months` gathers
    those of the dates that have no year, over all the tables of a load.
    """

    def __init__(
        self,
        table: Table,
        clock: Clock,
        options: Options,
        months: set[int],
        everywhere: Callable[[], Iterable[pl.DataFrame]] = tuple,
    ) -> None:
        self._table = table
        self._clock = clock
        self._options = options
        self._months = months
        self._everywhere = everywhere
        self._order = options.date_order
        self._zone = options.zone(clock)
        self._has_doubted = self._has_warned = False

    def ticks(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with a `tick` in place of their `time`, which is 0 where that is null."""
        return rows.select("predicate", "args", self.moments_and_ticks(rows)["tick"], "holds", "line")

    def moments_and_ticks(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Each row's `tick`, and its `moment` in milliseconds from the Unix epoch if that is past the tick's start."""
        times = rows.select("time", "line").drop_nulls().unique("time", keep="first", maintain_order=True)
        is_number = self.is_number()
        parts = [self._numbers(times.filter(is_number)), self._dates(times.filter(~is_number))]
        found = pl.concat([pl.DataFrame(schema=_FOUND), *parts], how="diagonal")
        if self._clock.milliseconds:
            is_within = (ticks_of(_MOMENT, self._clock) == _TICK) & (ticks_of(_MOMENT - 1, self._clock) == _TICK)
            found = found.with_columns(pl.when(is_within).then(_MOMENT))
        found = rows.select("time").join(found, on="time", how="left", maintain_order="left")
        return found.select("moment", _TICK.fill_null(0))

    def is_number(self) -> pl.Expr:
        compact = _TIME.str.contains(r"^[0-9]{8}([0-9]{4}|[0-9]{6})?$") & (self._options.date_order == "ymd")
        return _TIME.str.contains(NUMBER) & ~compact & (self._options.time_format is None)

    def _refuse(self, times: pl.DataFrame, wrong: pl.Expr, cause: str) -> None:
        refuse(times, wrong, self._table.name, lambda row: cause.replace("{time}", quoted(row["time"])))

    def _numbers(self, times: pl.DataFrame) -> pl.DataFrame:
        if times.is_empty():
            return times.select("time", tick="line")
        size, unit = self._clock.milliseconds, self._options.time_unit
        grouped = _TIME.str.contains(r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$")
        if not (self._table.typed or times.select((_TIME.str.contains(r"\.") & ~grouped).any()).item()):
            self._refuse(times, grouped, "the point in {time} may mark thousands or a fraction; write a whole number")
        whole = _TIME.str.extract(r"^[-+]?([0-9]+)").cast(pl.Int128)
        fraction = _TIME.str.extract(r"\.([0-9]{1,9})").fill_null("").str.pad_end(9, "0").cast(pl.Int128)
        billionths = (whole * 10**9 + fraction) * pl.when(_TIME.str.starts_with("-")).then(-1).otherwise(1)
        if unit in NANOSECONDS:
            if not size:
                cause = f'{option("time_unit")} needs a line such as "tick 1 minute" in the model'
                self._refuse(times, _TIME.is_not_null(), cause)
            moments = billionths // (10**9 // NANOSECONDS[unit]) // 10**6
            cause = f"{{time}} is past the calendar's end; is {option('time_unit', unit)} the right unit?"
            self._refuse(times, moments.abs() > 9000 * 366 * UNITS["day"], cause)
            moments = moments.cast(pl.Int64)
            return times.select("time", tick=ticks_of(moments, self._clock), moment=moments)
        times = times.with_columns(tick=billionths // 10**9)
        if size and not (unit or self._has_doubted):
            self._doubt(times)
        self._refuse(times, _TICK.abs() > LARGEST_TICK, "tick {time} is out of range")
        return times.select("time", _TICK.cast(pl.Int64))

    def _doubt(self, times: pl.DataFrame) -> None:
        """A number is a tick, unless the first ones are far more likely dates or Unix times."""
        self._has_doubted = True
        middle = times["tick"].sort()[times.height // 2]
        kind = self._clock.doubt(middle)
        advice = f"pass {option('date_order', 'ymd')}" if kind == "a date" else f"pass {option('time_unit', 's')} or ms"
        if not self._table.typed and times["tick"].is_between(*_SPREADSHEET_DAYS).all():
            kind, advice = "a spreadsheet's number for a date", "save that column as dates"
        cause = f"{{time}} looks like {kind}, and not like a tick; {advice}, or else pass {option('time_unit', 'tick')}"
        if kind:
            self._refuse(times, middle == _TICK, cause)

    def _dates(self, times: pl.DataFrame) -> pl.DataFrame:
        clock, zone = self._clock, self._zone
        if times.is_empty():
            return times.select("time", tick="line")
        times = self.moments(times)
        if zone is None and not (clock.zone and clock.counts_days):
            return times.select("time", tick=ticks_of(_READ, clock), moment=_READ)

        def moment(which: Any) -> pl.Expr:
            def of_wall(wall: pl.Expr) -> pl.Expr:
                local = wall.cast(pl.Datetime("ms")).dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
                return local.dt.epoch("ms")

            # Where the clocks skip midnight, that still names the start of the day.
            dawn = of_wall(pl.when(_READ % UNITS["day"] == 0).then(_READ + UNITS["hour"]))
            return pl.when(_ZONED).then(_READ).otherwise(of_wall(_READ).fill_null(dawn))

        def tick(moment: pl.Expr) -> pl.Expr:
            is_own_day = ~_ZONED & (_BARE | (zone == clock.zone)) & clock.counts_days
            return pl.when(is_own_day).then(_READ // clock.milliseconds).otherwise(ticks_of(moment, clock))

        try:
            times = times.with_columns(moment=moment("earliest")).with_columns(
                tick=tick(_MOMENT), later=tick(moment("latest"))
            )
        except pl.exceptions.ComputeError:
            raise InputError(f"polars does not know the zone {zone or clock.zone} yet; upgrade it") from None
        self._refuse(times, _TICK.is_null(), f"the clocks of {zone} skip {{time}}; is that the zone of these times?")
        if not self._has_warned and (twice := times.filter(pl.col("later") != _TICK)).height:
            self._has_warned = True
            more = f", as with {counted(twice.height - 1, 'more time')}" * (twice.height > 1)
            cause = f"{twice['time'][0]} comes twice in {zone}, and was read as the earlier{more}"
            place = Place(self._table.name, twice["line"][0])
            warnings.warn(f"{place}: {cause}. For the later, add its offset", KbWarning, stacklevel=2)
        return times.select("time", "tick", "moment")

    def moments(self, times: pl.DataFrame) -> pl.DataFrame:
        """Dates with the columns `read`, `zoned` and `bare`."""
        codes = self._options.time_format
        if self._clock.milliseconds is None:
            if not (codes or spellings.are_dates(times["time"].head(1))):
                self._refuse(times, _TIME.is_not_null(), "a time is a whole number of ticks, and {time} is not")
            self._refuse(times, _TIME.is_not_null(), 'a date needs a line such as "tick 1 minute" in the model')
        times = times.with_columns(text=_TIME)
        if codes is not None:
            # A workbook's own dates come in ISO's order, whatever the format of its text.
            stored = pl.when(_TIME.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}") & ("%Y-%d" not in codes)).then(_TIME)
            texts = pl.Series(list(map(spellings.respeller(codes), times["time"])), dtype=pl.String)
            times = times.with_columns(text=pl.coalesce(texts, stored, pl.lit("")))
        is_iso = _TEXT.str.contains(_ISO)
        # Machines' timestamps, which seldom repeat, are read ten times as fast this way.
        iso = _TEXT.str.strip_suffix("Z").str.replace(" ", "T", literal=True)
        iso = iso.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False).dt.epoch("us") // 1000
        found = (
            times.filter(is_iso)
            .select("time", "line", read=iso, zoned=_TEXT.str.ends_with("Z"))
            .with_columns(bare=False)
        )
        if found.height < times.height:
            found = pl.concat([found, self._spelled(spellings.parts(times.filter(~is_iso), "text"))]).sort("line")
        cause = "a time is a whole number of ticks or a date like 2026-03-01T14:07, and {time} is not"
        cause += (
            f" (in {self._order} order)" * bool(self._order) + f"; for another spelling pass {option('time_format')}"
        )
        self._refuse(found, _READ.is_null(), f"{{time}} is no time in the format {codes}" if codes else cause)
        return found

    def _spelled(self, parts: pl.DataFrame) -> pl.DataFrame:
        if self._order is None and parts.select(spellings.UNCLEAR.any()).item():
            later = (spellings.evident_order(spellings.parts(times.unique("time"))) for times in self._everywhere())
            self._order = spellings.evident_order(parts) or next(filter(None, later), None)
            if self._order is None:
                cause = f"day and month could be swapped in {{time}}; pass {option('date_order', 'dmy')}, mdy or ymd"
                self._refuse(parts, spellings.UNCLEAR, cause)
        if (parts["c"] == spellings.NO_YEAR).any():
            parts = self._with_years(parts)
        zoned, bare = pl.coalesce("utc", "sign").is_not_null(), pl.col("hour").is_null()
        return parts.select("time", "line", read=spellings.milliseconds(self._order), zoned=zoned, bare=bare)

    def _with_years(self, parts: pl.DataFrame) -> pl.DataFrame:
        """A date without a year falls in the twelve months that the options give, however the rows are ordered."""
        lacks, month = pl.col("c") == spellings.NO_YEAR, spellings.MONTH_BY_NAME
        if self._options.year is None:
            self._refuse(parts, lacks, f"{{time}} has no year; pass one, as in {option('year', 2026)}")
        year, _, first = str(self._options.year).partition("-")
        self._months.update(parts.filter(lacks).select(month.drop_nulls()).to_series())
        seen = sorted(self._months)
        if not first and seen and (seen[-1] - seen[0] == 11 or any(b - a > 6 for a, b in pairwise(seen))):
            advice = f"give the log's first month, as in {option('year', f'{year}-{seen[-1]:02}')}"
            self._refuse(parts, lacks & month.is_in([seen[0], seen[-1]]), f"{{time}} may be in another year; {advice}")
        years = (month < int(first or 1)).cast(pl.Int64) + int(year)
        return parts.with_columns(c=pl.when(lacks).then(years.cast(pl.String)).otherwise("c"))


def bound(time: str | int | date, clock: Clock, options: Options, place: Place, *, upper: bool = False) -> int:
    """`Clock.bound`, for a time that is spelled as in a file with these options."""
    text = (cell_of(time) or "").strip()
    times = Times(Table(place.source, lambda: iter(())), clock, options, set())
    row = pl.DataFrame({"predicate": "", "args": "", "time": text, "holds": True, "line": pl.Series([0])})
    if clock.milliseconds is None:
        return clock.bound(text, place, upper=upper)
    if row.select(times.is_number()).item():
        is_date = options.time_unit != "tick" and text.isdecimal() and clock.doubt(int(text)) == "a date"
        if options.time_unit is None or is_date:
            return clock.bound(text, place, upper=upper)
        return int(times.ticks(row)["tick"][0])
    try:
        read, zoned, bare = times.moments(row).select(_READ, _ZONED, _BARE).row(0)
        moment = EPOCH + timedelta(milliseconds=read)
        time = moment if zoned else moment.date() if bare else moment.replace(tzinfo=None)
        if not (bare and clock.counts_days):
            time = EPOCH + timedelta(milliseconds=Clock(1, options.zone(clock)).bound(time, place, upper=upper))
    except (InputError, OverflowError) as error:
        # The options that a column's error suggests are not those of every verb.
        cause = error.cause.partition("; ")[0] if isinstance(error, InputError) else f"{text} is out of range"
        raise InputError(
            cause + "; write it like 2026-03-01T14:07" * ("2026-03-01T14:07" not in cause), place
        ) from None
    return clock.bound(time, place, upper=upper)
