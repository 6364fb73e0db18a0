"""Which column of a table is the predicate, which the time, and which may be arguments."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import polars as pl

from kb.errors import InputError, Place, option, quoted, suggestion

from .cells import LINE, OBJECT, SKIPPED, Table, cell_of, refuse
from .options import Options

# Each role, with the names by which a column takes it unasked, best first.
_ROLES = {
    "predicate": ("predicate",),
    "holds": ("holds",),
    "time": ("time", "tick", "timestamp", "@timestamp", "datetime", "date"),
    "start": (),
    "end": (),
}
# Further names for roles in the tables of states and signals. In any other table they are those of arguments.
STATE_ROLES = {"start": "start", "end": "end", "until": "end", "variable": "predicate"}
_DATES, _CLOCKS = ("date", "day"), ("time", "clock", "timeofday")
_CLOCK = r"(?i)^\d{1,2}:\d\d[\d:.,]*( ?[ap]\.?m\.?)? ?(z|utc|gmt)?([-+][\d:]+)?$"


@dataclass(frozen=True, slots=True)
class Layout:
    """A chunk's columns of text: those that have a role, and the `cells`, among which the arguments are.

    Cells that are `ordered` go by their position alone. With `time_is_last` the time may be among them, after the
    arguments. In `ragged` cells each row is as long as it needs to be. A table that has a start or an end
    holds `intervals`, and its start is its time.
    """

    roles: dict[str, pl.Series]
    cells: list[pl.Series]
    ordered: bool
    time_is_last: bool
    ragged: bool
    intervals: bool


def folded(name: str) -> str:
    """A column's name without what people vary: case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFC", name).casefold())


def chosen_names(options: Options) -> set[str]:
    """The columns that the options name, if they choose the arguments."""
    entries = list(map(_entry, options.listed))
    is_chosen = any(role is None for role, _ in entries)
    return {folded(part) for _, name in entries for part in name.split("+")} if is_chosen else set()


def expected_names(options: Options) -> set[str]:
    """Names that give a header away."""
    listed = (folded(part) for entry in options.listed for part in _entry(entry)[1].split("+"))
    return {*(name for names in _ROLES.values() for name in names), *(name for name in listed if not name.isdecimal())}


def selected(chunk: pl.DataFrame, source: str, options: Options) -> tuple[pl.DataFrame, int]:
    """The rows that state facts, and how many others were skipped. Blank rows count as neither."""
    skipped = chunk[SKIPPED] if SKIPPED in chunk.columns else pl.repeat(False, chunk.height, eager=True)
    chunk = chunk.drop(SKIPPED, strict=False)
    names = [name for name in chunk.columns if name != LINE]
    filled = chunk.select(pl.any_horizontal(pl.exclude(LINE).is_not_null())).to_series() if names else skipped
    for (name, wanted), values in options.conditions().items():
        column, texts = chunk.get_column(_column(name, names, source)), [cell_of(value) or "" for value in values]
        if column.dtype == pl.String:
            has = column.fill_null("").is_in(texts)
        else:
            has = column.list.eval(pl.element().is_in(texts)).list.any().fill_null(False)
        skipped |= filled & (has != wanted)
    return chunk.filter(filled & ~skipped), int(skipped.sum())


def layout_of(
    chunk: pl.DataFrame, table: Table, options: Options, has_dates: bool, state_roles: Mapping[str, str]
) -> Layout:
    """`has_dates` says that the model's times are dates, so that 1407 beside a date is a time of day and no tick.

    `state_roles` has those of `STATE_ROLES` that apply.
    """
    columns = {column.name: column for column in chunk if column.name != LINE}
    roles: dict[str, list[str]] = {}
    cells: list[list[str]] = []
    for role, name in map(_entry, options.listed):
        is_one = folded(name) in map(folded, columns)
        parts = [_column(part.strip(), columns, table.name) for part in ([name] if is_one else name.split("+"))]
        if role is None and _ROLES.get(folded(name)) and not (options.predicate and folded(name) == "predicate"):
            role = folded(name)
        role = role or state_roles.get(folded(name))
        if role is None:
            cells.append(parts)
        else:
            roles[role] = parts
    if roles.keys() >= {"time", "start"}:
        raise InputError(f"a start is the time of its row, so {option('columns')} takes only one of the two")
    ordered, has_time = bool(cells) or not table.named, "time" in roles or "start" in roles
    free = [name for name in columns if not any(name in parts for parts in (*cells, *roles.values()))]
    # Where the columns are chosen, an object that happens to be called "time" is merely left out.
    plain = [name for name in free if not (cells and any(other.startswith(f"{name}.") for other in columns))]
    for role, names in (*_ROLES.items(), *((role, (name,)) for name, role in state_roles.items())):
        is_taken = bool(options.predicate and options.listed) if role == "predicate" else False
        is_taken |= role in ("time", "start") and not roles.keys().isdisjoint(("time", "start"))
        if (found := _called(names, plain)) and not is_taken:
            roles.setdefault(role, [found])
    intervals = "start" in roles or "end" in roles
    roles = {"time" if role == "start" else role: parts for role, parts in roles.items()}
    if pair := _date_and_clock(columns, roles.get("time", []), has_time, has_dates and not options.time_unit):
        has_time |= any(cell[0] in pair for cell in cells)
        roles["time"], cells = pair, [cell for cell in cells if cell[0] not in pair]
    if not cells:
        taken = {name for parts in roles.values() for name in parts}
        # A spreadsheet's table may stand beside empty columns, which have no name.
        blank = {name for name in free if table.named and name.isdecimal() and columns[name].count() == 0}
        cells = [[name] for name in free if name not in taken | blank]
    if not (table.named or options.predicate or "predicate" in roles) and cells:
        roles["predicate"] = cells.pop(0)
    if not (options.predicate or "predicate" in roles):
        cause = f'there is no "predicate" column among {_some(columns)}; name the predicate with {option("predicate")}'
        raise InputError(cause, Place(table.name))
    spread = [item for parts in cells for item in _read(chunk, parts, table.name)]
    singles = {role: _read(chunk, parts, table.name, alone=True)[0] for role, parts in roles.items()}
    ragged = not table.named or any(columns[parts[0]].dtype != pl.String for parts in cells)
    return Layout(singles, spread, ordered, ordered and not has_time, ragged, intervals)


def _called(names: Collection[str], columns: Collection[str]) -> str | None:
    return next((column for name in names for column in columns if folded(column) == name), None)


def _date_and_clock(
    columns: dict[str, pl.Series], time: list[str], is_listed: bool, has_dates: bool
) -> list[str] | None:
    """The two columns of a time, if the one that has that role holds just a date or just a time of day."""
    date, clock = _called(_DATES, columns), _called(_CLOCKS, columns)
    if not (date and clock and time in ([[clock]] if is_listed else [[clock], [date]])):
        return None
    first = columns[clock].drop_nulls().head(1)
    spellings = _CLOCK + r"|^\d{1,6}$|^\d\d?[.h-]\d\d" * has_dates
    return [date, clock] if first.dtype == pl.String and first.str.contains(spellings).any() else None


def _read(chunk: pl.DataFrame, names: list[str], source: str, *, alone: bool = False) -> list[pl.Series]:
    """One column, or the items of a column of lists unless it must stand `alone`, or several columns joined."""
    parts = []
    for name in names:
        items = [column := chunk.get_column(name)]
        if column.dtype != pl.String:
            width = range(column.list.len().to_frame().max().item() or 0)
            items = [column.list.get(at, null_on_oob=True).alias(f"{name} {at + 1}") for at in width]
            if alone or len(names) > 1:
                items = [pl.select(pl.when(column.list.len() > 0).then(pl.lit(OBJECT))).to_series()]
        keys = [other for other in chunk.columns if other.startswith(f"{name}.")]
        advice = f"choose {f'a key such as {quoted(keys[0])}' if keys else 'other columns'} with {option('columns')}"
        for item in items:
            if (objects := item == OBJECT).any():
                cause = f"column {quoted(name)} holds neither text, a number nor a date; {advice}"
                raise InputError(cause, Place(source, chunk[LINE].filter(objects)[0]))
        parts += items
    if len(names) == 1:
        return parts
    both = pl.DataFrame({str(at): part for at, part in enumerate(parts)})
    some, every = pl.any_horizontal(pl.exclude("line").is_null()), pl.all_horizontal(pl.exclude("line").is_null())
    rows = both.with_columns(line=chunk[LINE])
    refuse(rows, some & ~every, source, lambda row: f"column {quoted(names[[*row.values()].index(None)])} is blank")
    # Some programs write a date as its midnight.
    date = pl.nth(0).str.replace(r"(?i)[t ](0?0:00(:00)?(\.0+)?z?|12:00(:00)? ?am)$", "")
    return [both.select(pl.concat_str(date, pl.exclude("0"), separator=" ")).to_series().alias("+".join(names))]


def _entry(entry: str) -> tuple[str | None, str]:
    """An entry of the columns is a column, or a role and its column: time=start."""
    role, equals, name = entry.partition("=")
    return (folded(role), name.strip()) if equals and folded(role) in _ROLES else (None, entry)


def _column(name: str, columns: Collection[str], source: str) -> str:
    matches = [name] if name in columns else [column for column in columns if folded(column) == folded(name)]
    if len(matches) != 1:
        cause = f"no one column is called {quoted(name)}; there are {_some(columns)}.{suggestion(name, columns)}"
        raise InputError(cause, Place(source))
    return matches[0]


def _some(columns: Collection[str]) -> str:
    return ", ".join(map(quoted, list(columns)[:12])) + ", ..." * (len(columns) > 12)
