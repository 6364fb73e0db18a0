"""A column of times as ticks: whole numbers, Unix times, and dates in their usual spellings."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable

import polars as pl

from kb.clm.time import LARGEST_TICK, Clock
from kb.errors import KbWarning, Place, quoted

from .cells import Table, refuse
from .options import NANOSECONDS, Options

NUMBER = r"^[-+]?[0-9]{1,24}(\.[0-9]*)?$"

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {
    **{name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)},
    **{text: number for number in range(1, 13) for text in (str(number), f"{number:02}")},
}
_PART = r"[0-9]{1,4}|[a-z]{3,9}"
_GAP = r"(?:st|nd|rd|th)?(?:[-/.,] ?| )"
_DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?<a>{_PART}){_GAP}(?<b>{_PART}){_GAP}(?<c>[0-9]{{1,4}})"
    r"(?:(?:t|,? (?:at )?)(?<hour>[0-9]{1,2})"
    r"(?::(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)?)?"
    r" ?(?:(?<half>[ap])\.?m\.?)? ?(?:z|utc|gmt)? ?(?:(?<sign>[-+])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?)?)?$"
)
_COMPACT = r"^([0-9]{4})([0-9]{2})([0-9]{2})"
_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,9})?Z?$"
# The years 2000 to 2050 in a spreadsheet's count of days, and the years 2300 and 10000 in milliseconds.
_SPREADSHEET_DAYS = (36_526, 55_153)
_FAR_FUTURE, _CALENDAR_END = 10_413_792_000_000, 253_402_300_800_000
_TIME = pl.col("time")
_A, _B, _C = pl.col("a"), pl.col("b"), pl.col("c")
_SWAPPABLE = _A.str.contains(r"^[0-9]{1,2}$") & _B.str.contains(r"^[0-9]{1,2}$")


class Times:
    """Reads the times of one table, whose dates all have their day and month in one order.

    `everywhere` gives all the table's times afresh, for when the rows at hand do not show that order.
    """

    def __init__(self, table: Table, clock: Clock, options: Options, everywhere: Callable[[], Iterable[pl.DataFrame]]):
        self._table = table
        self._clock = clock
        self._options = options
        self._everywhere = everywhere
        self._order = options.date_order
        self._is_first = True

    def ticks(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with a `tick` for their `time`, or 0 where that is null."""
        times = rows.select("time", "line").drop_nulls().unique("time", keep="first", maintain_order=True)
        is_number = _TIME.str.contains(NUMBER)
        if self._options.date_order == "ymd":
            is_number &= ~_TIME.str.contains(r"^[0-9]{8}$")
        found = pl.concat([self._numbers(times.filter(is_number)), self._dates(times.filter(~is_number))])
        self._is_first = False
        return rows.join(found, on="time", how="left", maintain_order="left").with_columns(pl.col("tick").fill_null(0))

    def _refuse(self, times: pl.DataFrame, wrong: pl.Expr, cause: str) -> None:
        refuse(times, wrong, self._table.name, lambda row: cause.format(time=quoted(row["time"])))

    def _numbers(self, times: pl.DataFrame) -> pl.DataFrame:
        size, unit = self._clock.milliseconds, self._options.time_unit
        grouped = _TIME.str.contains(r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$")
        if not (self._table.typed or times.select((_TIME.str.contains(r"\.") & ~grouped).any()).item()):
            self._refuse(times, grouped, "the point in {time} may mark thousands or a fraction; write a whole number")
        whole = _TIME.str.extract(r"^[-+]?([0-9]+)").cast(pl.Int128)
        fraction = _TIME.str.extract(r"\.([0-9]{1,9})").fill_null("").str.pad_end(9, "0").cast(pl.Int128)
        billionths = (whole * 10**9 + fraction) * pl.when(_TIME.str.starts_with("-")).then(-1).otherwise(1)
        tick = billionths // 10**9
        if unit and size:
            tick = billionths // (10**9 // NANOSECONDS[unit]) // 10**6 // size
        elif unit:
            self._refuse(times, _TIME.is_not_null(), '--time-unit needs a line such as "tick 1 minute" in the model')
        times = times.with_columns(tick=tick)
        self._refuse(times, pl.col("tick").abs() > LARGEST_TICK, "tick {time} is out of range")
        if size and not unit and times.height:
            self._doubt(times, size)
        return times.select("time", pl.col("tick").cast(pl.Int64))

    def _doubt(self, times: pl.DataFrame, size: int) -> None:
        """A number is a tick, but some are far more likely a spreadsheet's dates, or Unix times."""
        ticks = times["tick"]
        if not self._table.typed and ticks.is_between(*_SPREADSHEET_DAYS).all():
            doubt = "looks like a spreadsheet's number for a date; save that column as dates"
            self._refuse(times, _TIME.str.contains(r"\.[0-9]*[1-9]"), "{time} " + doubt)
        elif ticks.is_between(_FAR_FUTURE // size, _CALENDAR_END // size).all():
            doubt = "may be a Unix time; if so, take this load back and pass --time-unit s or ms"
        else:
            return
        if self._is_first:
            time, line, tick = times.select("time", "line", "tick").row(0)
            reading = f"{time} was read as a tick, which is {self._clock.spell(tick)}, but {doubt}"
            warnings.warn(f"{Place(self._table.name, line)}: {reading}", KbWarning, stacklevel=2)

    def _dates(self, times: pl.DataFrame) -> pl.DataFrame:
        size = self._clock.milliseconds
        if times.is_empty():
            return times.select("time", tick=pl.col("line"))
        if size is None:
            self._refuse(_parts(times.head(1)), _A.is_null(), "a time is a whole number of ticks, and {time} is not")
            self._refuse(times, _TIME.is_not_null(), 'a date needs a line such as "tick 1 minute" in the model')
        is_iso = _TIME.str.contains(_ISO)
        # Machines' timestamps, which seldom repeat, are read ten times as fast this way.
        iso = _TIME.str.strip_suffix("Z").str.replace(" ", "T", literal=True)
        moments = pl.concat(
            [
                times.filter(is_iso).with_columns(
                    moment=iso.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False).dt.epoch("us")
                    // 1000
                ),
                self._spelled(_parts(times.filter(~is_iso))),
            ]
        ).sort("line")
        cause = "a time is a whole number of ticks or a date like 2026-03-01T14:07, and {time} is not"
        self._refuse(moments, pl.col("moment").is_null(), cause + (f" (in {self._order} order)" if self._order else ""))
        return moments.select("time", tick=pl.col("moment") // size)

    def _spelled(self, parts: pl.DataFrame) -> pl.DataFrame:
        unclear = _SWAPPABLE & ((_A.cast(pl.Int64, strict=False) != _B.cast(pl.Int64, strict=False)) | ~_is_year(_C))
        if self._order is None and parts.select(unclear.any()).item():
            self._order = _evident_order(parts) or next(
                filter(None, (_evident_order(_parts(times.unique("time"))) for times in self._everywhere())), None
            )
            if self._order is None:
                cause = "day and month could be swapped in {time}; pass --date-order dmy, mdy or ymd"
                self._refuse(parts, unclear, cause)
        return parts.select("time", "line", moment=_milliseconds(self._order))


def _parts(times: pl.DataFrame) -> pl.DataFrame:
    text = _TIME.str.to_lowercase().str.replace_all(r"\s+", " ")
    text = text.str.replace(_COMPACT + r"t([0-9]{2})([0-9]{2})([0-9]{2})", "$1-$2-${3}t$4:$5:$6")
    text = text.str.replace(_COMPACT + r"($|[t ])", "$1-$2-$3$4")
    return times.with_columns(parts=text.str.extract_groups(_DATE)).unnest("parts")


def _is_year(part: pl.Expr) -> pl.Expr:
    return part.str.contains(r"^[0-9]{4}$")


def _evident_order(parts: pl.DataFrame) -> str | None:
    """The order that the first telling date has. One that starts 24/01/ may start with its day or with its year."""
    first, second = _A.cast(pl.Int64, strict=False), _B.cast(pl.Int64, strict=False)
    order = pl.when(second > 12).then(pl.lit("mdy")).when((first > 12) & _is_year(_C)).then(pl.lit("dmy"))
    found: str | None = parts.filter(_SWAPPABLE).select(order.drop_nulls().first()).item()
    return found


def _milliseconds(order: str | None) -> pl.Expr:
    """Since the Unix epoch, from the parts of a date. Null if there is no such moment."""

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    year_first = _is_year(_A) | (~_is_year(_C) & _A.str.contains("^[0-9]") & pl.lit(order == "ymd"))
    month_first = _A.str.contains("^[a-z]") | (_SWAPPABLE & ~year_first & pl.lit(order == "mdy"))
    year = pl.when(year_first).then(_A).otherwise(_C)
    century = pl.when(year.str.len_chars() != 2).then(pl.lit("")).when(year < "69").then(pl.lit("20"))
    year = century.otherwise(pl.lit("19")) + year
    month = pl.when(month_first).then(_A).otherwise(_B).replace_strict(_MONTH_NUMBERS, default=None)
    day = pl.when(year_first).then(_C).when(month_first).then(_B).otherwise(_A)
    days = pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False).cast(pl.Int64)
    half, hour = pl.col("half"), number("hour")
    sound = _is_year(year) & (hour <= pl.when(half.is_null()).then(23).otherwise(12))
    sound &= (number("minute") < 60) & (number("second") < 60) & (number("hours") < 24) & (number("minutes") < 60)
    if order == "ymd":
        sound &= year_first | ~_SWAPPABLE
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + (half == "p").cast(pl.Int64) * 12)
    offset = (number("hours") * 60 + number("minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    thousandths = pl.col("fraction").fill_null("").str.pad_end(3, "0").str.head(3).cast(pl.Int64)
    minutes = (days * 24 + hour) * 60 + number("minute") - offset
    return pl.when(sound).then((minutes * 60 + number("second")) * 1000 + thousandths)
