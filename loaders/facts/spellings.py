"""The usual spellings of a date and a time, as polars expressions over a column `time`."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime

import polars as pl

from kb.errors import InputError, Place, option

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {
    **{name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)},
    **{text: number for number in range(1, 13) for text in (str(number), f"{number:02}")},
}
_PART = r"[0-9]{1,4}|[a-z]{3,9}"
_GAP = r"(?:st|nd|rd|th)?(?:[-/.,] ?| )"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DATE = (
    rf"^{_WEEKDAY}(?<a>{_PART}){_GAP}(?<b>{_PART}){_GAP}(?<c>[0-9]{{1,4}})"
    r"(?:(?:t|,? (?:at |@ |- )?)(?<hour>[0-9]{1,2})"
    r"(?::(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]+))?)?)?"
    r" ?(?:(?<half>[ap])\.?m\.?)? ?(?<utc>z|utc|gmt)? ?"
    r"(?:(?<sign>[-+])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?(?: [a-z]{3,5}| \(.*\))?)?)?$"
)
_COMPACT = r"^([0-9]{4})([0-9]{2})([0-9]{2})"
# Stands where a date such as syslog's has no year.
NO_YEAR = "0000"
_NAMED_DAY = rf"^{_WEEKDAY}([a-z]{{3,9}} [0-9]{{1,2}}|[0-9]{{1,2}} [a-z]{{3,9}}),? ([0-9]{{1,2}}:.*?)"
# What brings other spellings to that of `_DATE`, in order: brackets, compact dates, web servers, ctime and syslog.
_REWRITES = (
    (r"^\[(.*)\]$", "$1"),
    (_COMPACT + r"[t _-]?([0-9]{2})([0-9]{2})([0-9]{2})", "$1-$2-${3}t$4:$5:$6"),
    (_COMPACT + r"[t _-]?([0-9]{2})([0-9]{2})($|[z+-])", "$1-$2-${3}t$4:$5$6"),
    (_COMPACT + r"($|[t ])", "$1-$2-$3$4"),
    (r"(/[0-9]{4}):", "$1 "),
    (_NAMED_DAY + r" ([0-9]{4})( .*)?$", "$1 $3 $2$4"),
    (_NAMED_DAY + "$", f"$1 {NO_YEAR} $2"),
)
_A, _B, _C = pl.col("a"), pl.col("b"), pl.col("c")
_SWAPPABLE = _A.str.contains(r"^[0-9]{1,2}$") & _B.str.contains(r"^[0-9]{1,2}$")


def _is_year(part: pl.Expr) -> pl.Expr:
    return part.str.contains(r"^[0-9]{4}$")


UNCLEAR = _SWAPPABLE & ((_A.cast(pl.Int64, strict=False) != _B.cast(pl.Int64, strict=False)) | ~_is_year(_C))
MONTH_BY_NAME = pl.when(_A.str.contains("^[a-z]")).then(_A).otherwise(_B).replace_strict(_MONTH_NUMBERS, default=None)


def parts(times: pl.DataFrame, column: str = "time") -> pl.DataFrame:
    """The times with the three parts of their date, `a`, `b` and `c`, and the named groups of their time of day."""
    text = times[column].str.to_lowercase().str.replace_all(r"\s{2,}|[^\S ]", " ")
    for pattern, replacement in _REWRITES:
        if text.str.contains(pattern).any():
            text = text.str.replace(pattern, replacement)
    return times.with_columns(parts=text.str.extract_groups(_DATE)).unnest("parts")


def are_dates(texts: pl.Series) -> bool:
    return not parts(pl.DataFrame({"time": texts}))["a"].has_nulls()


def evident_order(dates: pl.DataFrame) -> str | None:
    """The order that the first telling date has. One that starts 24/01/ may start with its day or with its year."""
    first, second = _A.cast(pl.Int64, strict=False), _B.cast(pl.Int64, strict=False)
    order = pl.when(second > 12).then(pl.lit("mdy")).when((first > 12) & _is_year(_C)).then(pl.lit("dmy"))
    found: str | None = dates.filter(_SWAPPABLE).select(order.drop_nulls().first()).item()
    return found


def milliseconds(order: str | None) -> pl.Expr:
    """Since 1970, from the parts of a date, less any offset. Null if there is no such moment."""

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


def respeller(codes: str) -> Callable[[str], str | None]:
    """What turns a time in a format of `strptime` codes into a usual spelling, or into None if it has another."""
    place = Place(option("time_format"))
    short = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y", "%e": "%d", "%Z": "%z"}
    full = re.sub("%.", lambda code: short.get(code[0], code[0]), codes)
    letters = re.findall("%(.?)", full.replace("%%", ""))
    has = set(letters).intersection
    if not set(letters) <= set("aAbBdfHIjmMpSuwyYz") or len(set(letters)) < len(letters):
        raise InputError("this takes each of the codes of strptime at most once, as in %d.%m.%Y %H:%M", place)
    if not (has("j") or (has("d") and has("mbB"))) or bool(has("I")) != bool(has("p")) or (has("j") and not has("yY")):
        raise InputError("this needs a day and a month, as in %d and %m. %I and %p go together, and %j needs %Y", place)

    def respelled(text: str) -> str | None:
        text = re.sub("UTC|GMT", "+0000", text) if "%Z" in codes else text
        try:
            # The year 2000 has every day that any year has.
            moment = datetime.strptime(*((text, full) if has("yY") else (f"2000 {text}", f"%Y {full}")))
        except ValueError:
            return None
        day = moment.date() if has("yY") else f"{_MONTHS[moment.month - 1]} {moment.day} {NO_YEAR}"
        return f"{day} {moment.timetz().isoformat()}" if has("HI") else str(day)

    return respelled
