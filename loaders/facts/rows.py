"""A table's rows as predicates with their arguments.

Each predicate takes its arguments from fixed columns, so a blank cell never moves the others.
"""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from kb.clm.model import CausalLogicModel, Predicate
from kb.errors import InputError, KbWarning, Place, option, quoted, unknown
from kb.logic.names import LONGEST_NAME
from kb.logic.words import counted, listing

from .cells import LINE, Table, refuse
from .layout import STATE_ROLES, Layout, folded, layout_of, selected
from .options import Options
from .spellings import are_dates
from .states import MISSING

_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)
_PREDICATE = pl.col("predicate")


class _Picked(NamedTuple):
    """The positions of a predicate's arguments and of its time, among a layout's cells and then its time column."""

    args: tuple[int, ...]
    time: int | None


class Arranger:
    """Arranges the tables of one load, whose columns must agree.

    Without a model, it declares each predicate by the columns that it first fills. `columns` has the names of the
    columns from which each predicate first took its arguments, and `skipped` counts the rows that were left out.
    With `readings` and no model, the tables are those of signals.
    """

    def __init__(self, model: CausalLogicModel | None, options: Options, *, readings: bool = False) -> None:
        self.predicates = dict(model.predicates if model else {})
        self.columns: dict[str, list[str]] = {}
        self.skipped = 0
        self.is_declared = model is not None
        self._has_dates = model is None or model.clock.milliseconds is not None
        self._options = options
        self._states = model.states if model else {}
        types = {folded(name) for predicate in self.predicates.values() for name in predicate.types}
        only = self.predicates.get(options.predicate or "")
        self._state_roles = {
            name: role
            for name, role in STATE_ROLES.items()
            if name not in types and (only.state and role != "predicate" if only else self._states)
        } | ({"variable": "predicate"} if readings else {})
        self._are_readings = readings

    def rows(self, table: Table, *, again: bool = False) -> Iterator[pl.DataFrame]:
        """Chunks of `predicate`, `args`, `time` (as text, and null for a static fact), `holds` and `line`.

        For a model that has states they also have `end` (as text), and `is_interval`.
        """
        for whole in table.chunks():
            chunk, skipped = selected(whole, table.name, self._options)
            self.skipped += 0 if again else skipped
            layout = layout_of(chunk, table, self._options, self._has_dates, self._state_roles)
            if layout.intervals and not self._states:
                cause = 'a start and an end need a model that declares a state, as in "logged state Down(Host, Time)"'
                raise InputError(cause, Place(table.name))
            if (kept := self._wanted(chunk, layout, table.name, quietly=again)) is not None:
                self.skipped += 0 if again else chunk.height - int(kept.sum())
                layout = layout_of(
                    chunk := chunk.filter(kept), table, self._options, self._has_dates, self._state_roles
                )
            if chunk.height:
                rows = self._arranged(self._stated(chunk, layout, table.name), layout, table)
                self.skipped += 0 if again else chunk.height - rows.height
                yield from [rows] if rows.height else ()

    def _wanted(self, chunk: pl.DataFrame, layout: Layout, source: str, *, quietly: bool) -> pl.Series | None:
        """Which rows of a table of readings count, unless all do.

        A recording has whatever variables were there, so one that the model lacks is passed over and is no mistake.
        """
        names = layout.roles.get("predicate")
        if self._are_readings and layout.cells:
            kept = ~layout.cells[-1].str.to_lowercase().is_in(MISSING).fill_null(True)
        elif self._states and names is not None and folded(names.name) != "predicate":
            names = names.str.strip_chars().str.normalize("NFC")
            kept = names.is_in(list(self.predicates)).fill_null(True)
            if not (kept.all() or quietly or not kept.any()):
                strangers = listing(names.filter(~kept).unique(maintain_order=True).to_list(), 4)
                warnings.warn(f"{source}: skipped {strangers}, which the model lacks.", KbWarning, stacklevel=2)
        else:
            return None
        return kept if kept.any() and not kept.all() else None

    def _stated(self, chunk: pl.DataFrame, layout: Layout, source: str) -> pl.DataFrame:
        rows = chunk.select(
            **{role: layout.roles.get(role, pl.lit(None, pl.String)) for role in ("predicate", "holds")}, line=LINE
        ).with_columns(_PREDICATE.str.strip_chars().str.normalize("NFC"), pl.col("line").cast(pl.Int64))
        if self._options.predicate:
            given = unicodedata.normalize("NFC", self._options.predicate)
            cause = f"but {option('predicate')} says {quoted(given)}. To make that column an argument, list it in"
            wrong = _PREDICATE.ne(given)
            refuse(rows, wrong, source, lambda row: f"this is {quoted(row['predicate'])}, {cause} {option('columns')}")
            rows = rows.with_columns(predicate=pl.lit(given))
        refuse(rows, _PREDICATE.is_null(), source, lambda _: "this row has no predicate")
        if self.is_declared:
            wrong = ~_PREDICATE.is_in(list(self.predicates))
            refuse(rows, wrong, source, lambda row: _undeclared(row["predicate"], self.predicates))
        if self._states:
            # In a table that mixes both, a reading says whether it holds, and an interval that is still open does not.
            rows = rows.with_columns(end=layout.roles.get("end", pl.lit(None, pl.String))).with_columns(
                is_interval=pl.col("end").is_not_null() | (pl.col("holds").is_null() & layout.intervals)
            )
        if "holds" not in layout.roles:
            return rows.with_columns(holds=True)
        truth = pl.col("holds").fill_null("true").str.to_lowercase().replace_strict(_TRUTHS, default=None)
        refuse(rows, truth.is_null(), source, lambda row: f'"holds" is true or false, and not {quoted(row["holds"])}')
        return rows.with_columns(holds=truth.cast(pl.Boolean))

    def _arranged(self, rows: pl.DataFrame, layout: Layout, table: Table) -> pl.DataFrame:
        columns = [*layout.cells, *([layout.roles["time"]] if "time" in layout.roles else [])]
        keys = [str(at) for at in range(len(columns))]
        rows = rows.with_columns(column.alias(key) for key, column in zip(keys, columns, strict=True))
        uses = rows.group_by("predicate", maintain_order=True).agg(pl.col(key).count() for key in keys)
        groups = defaultdict(list)
        for name, *counts in uses.rows():
            filled = [at for at, count in enumerate(counts) if count]
            groups[self._picked(name, filled, columns, layout, table)].append(name)
        pieces = []
        for picked, names in groups.items():
            part = rows if len(groups) == 1 else rows.with_row_index().filter(_PREDICATE.is_in(names))
            pieces.append(self._taken(part, picked, columns, layout, table.name))
        return pieces[0] if len(groups) == 1 else pl.concat(pieces).sort("index").drop("index")

    def _picked(self, name: str, filled: list[int], columns: list[pl.Series], layout: Layout, table: Table) -> _Picked:
        """Where a predicate's arguments and time are, given the columns that any of its rows fill."""
        cells = list(range(len(layout.cells)))
        own_time = len(cells) if len(columns) > len(cells) else None
        if table.keyed or (layout.ragged and table.named):
            # Rows that name their own columns pass over those of other predicates.
            others = {column for other, used in self.columns.items() if other != name for column in used}
            cells = [at for at in cells if at in filled or not (columns[at].count() or columns[at].name in others)]
        used = [at for at in cells if at in filled]
        if name not in self.predicates:
            time = own_time if own_time in filled else None
            if layout.time_is_last and used and (own_time is None or _is_time(columns[used[-1]])):
                time = used.pop() if layout.ragged or used[-1] == cells[-1] else None
            types = [columns[at].name for at in cells[: cells.index(used[-1]) + 1]] if used else []
            self.predicates[name] = Predicate(name, tuple(types), "static" if time is None else "logged")
        predicate = self.predicates[name]
        args, rest = cells[: len(predicate.types)], cells[len(predicate.types) :]
        if not layout.ordered:
            args = self._by_name(predicate, args, {folded(columns[at].name): at for at in used}, columns, layout, table)
        self.columns.setdefault(name, [columns[at].name for at in args])
        if predicate.kind == "static":
            return _Picked(tuple(args), None)
        if not (layout.time_is_last and rest):
            return _Picked(tuple(args), own_time)
        # A column that is called "time" but was not chosen serves only where the chosen ones have no room for a time.
        later = [at for at in rest if at in filled]
        sharing = self.predicates.values() if "predicate" in layout.roles else [predicate]
        is_known = self.is_declared or "predicate" not in layout.roles
        has_room = is_known and len(layout.cells) > max(len(one.types) for one in sharing)
        if later or own_time is None or has_room:
            return _Picked(tuple(args), (later or rest)[0] if layout.ragged else rest[-1])
        return _Picked(tuple(args), own_time)

    def _by_name(
        self,
        predicate: Predicate,
        args: list[int],
        filled: dict[str, int],
        columns: list[pl.Series],
        layout: Layout,
        table: Table,
    ) -> list[int]:
        """The columns that bear the names of the predicate's types, or of its earlier columns. Or else `args`."""
        earlier, types = (list(map(folded, of)) for of in (self.columns.get(predicate.name, ()), predicate.types))
        for names in (types, earlier):
            if names and len(set(names)) == len(names) and filled.keys() >= set(names):
                return [filled[name] for name in names]
        # In a table of several predicates, a column cannot be named for them all.
        for names in (earlier, [] if "predicate" in layout.roles else types):
            for name, at in zip(names, args, strict=False):
                if name != folded(columns[at].name) in names:
                    cause = f"column {quoted(columns[at].name)} stands in the place of another argument of {predicate}"
                    raise InputError(f"{cause}; give the order with {option('columns')}", Place(table.name))
        return args

    def _taken(
        self, rows: pl.DataFrame, picked: _Picked, columns: list[pl.Series], layout: Layout, source: str
    ) -> pl.DataFrame:
        """The rows of predicates that have their arguments and their time in the same columns."""
        needed = [*picked.args, *([] if picked.time is None else [picked.time])]
        spare = [at for at in range(len(layout.cells)) if at not in needed]
        if self._states:
            rows = self._readings(rows, picked, [at for at in spare if folded(columns[at].name) == "value"], source)
        wrong = [pl.col(str(at)).is_null() for at in needed] + [pl.col(str(at)).is_not_null() for at in spare]
        fitting = [name for name, one in self.predicates.items() if _fits(one, picked)]
        if picked.time is None and len(columns) > len(layout.cells) and not layout.ordered:
            # Tables that hold both kinds of fact often give the static ones tick 0.
            wrong.append(pl.col(str(len(layout.cells))).fill_null("0") != "0")

        def cause(row: dict[str, Any]) -> str:
            cells = [(column.name, row[str(at)]) for at, column in enumerate(columns)]
            return _mismatch(self.predicates[row["predicate"]], picked, cells, spare, layout)

        refuse(rows, pl.any_horizontal(*wrong, ~_PREDICATE.is_in(fitting)), source, cause)
        args = [pl.col(str(at)) for at in picked.args]
        too_long = pl.any_horizontal(False, *(arg.str.len_chars() > LONGEST_NAME for arg in args))
        refuse(rows, too_long, source, lambda _: f"a constant may have {LONGEST_NAME:,} characters")
        return rows.select(
            "predicate",
            (
                pl.concat_list(arg.str.normalize("NFC") for arg in args) if args else pl.lit([], pl.List(pl.String))
            ).alias("args"),
            (pl.lit(None, pl.String) if picked.time is None else pl.col(str(picked.time))).alias("time"),
            "holds",
            "line",
            pl.col("^(index|end|is_interval)$"),
        )

    def _readings(self, rows: pl.DataFrame, picked: _Picked, spare: list[int], source: str) -> pl.DataFrame:
        """The rows without the readings that were not taken. A state's `spare` value says whether it holds."""
        values = [("state", at) for at in spare] + [("signal", at) for at in picked.args[-1:]]
        for form, at in values:
            names = [name for name, one in self._states.items() if one.form == form]
            is_reading, value = _PREDICATE.is_in(names), pl.col(str(at))
            is_missing = value.str.to_lowercase().is_in(MISSING).fill_null(True)
            rows = rows.filter(~(is_reading & is_missing & ~pl.col("is_interval")))
            if form == "state":
                is_reading &= value.is_not_null()
                truth = value.str.to_lowercase().replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)
                wrong = rows.with_columns(value=value)
                refuse(wrong, is_reading & truth.is_null(), source, _no_truth)
                rows = rows.with_columns(
                    pl.when(~is_reading).then(value).alias(str(at)),
                    holds=pl.when(is_reading).then(truth).otherwise("holds"),
                )
        return rows


def _no_truth(row: dict[str, Any]) -> str:
    return f"{quoted(row['predicate'])} is a state, so its value is true or false, and not {quoted(row['value'])}"


def undeclared(predicate: str, model: CausalLogicModel) -> InputError:
    return InputError(_undeclared(predicate, model.predicates))


def _undeclared(predicate: str, predicates: Mapping[str, Predicate]) -> str:
    advice = "If it is new, declare it in the model's file, with a prior if it has a time, and load that again."
    return f"{unknown('predicate', predicate, predicates).cause} {advice}"


def _is_time(column: pl.Series) -> bool:
    """Whether the last chosen column is the time, where no model says how many arguments there are."""
    return bool(re.search("time|tick|start", folded(column.name))) or are_dates(column.drop_nulls().head(1))


def _fits(predicate: Predicate, picked: _Picked) -> bool:
    return len(predicate.types) == len(picked.args) and (predicate.kind == "static") == (picked.time is None)


def _mismatch(
    predicate: Predicate, picked: _Picked, cells: Sequence[tuple[str, str | None]], spare: list[int], layout: Layout
) -> str:
    advice = f"choose its columns with {option('columns')}"
    intervals = ", or for an interval start=COLUMN,end=COLUMN" * (predicate.form == "state")
    advice += intervals
    if predicate.kind != "static" and picked.time is None and not layout.time_is_last:
        remedy = f"list the columns with {option('columns')}, the time last{intervals}"
        return f'{predicate} needs a "time" column; or {remedy}'
    if blank := [cells[at][0] for at in picked.args if cells[at][1] is None]:
        return f"column {quoted(blank[0])} is blank, but {predicate} needs an argument there"
    if picked.time is not None and cells[picked.time][1] is None:
        return f"column {quoted(cells[picked.time][0])} is blank, but {predicate} needs a time"
    extra = [cells[at][0] for at in spare if cells[at][1] is not None]
    if not extra and _fits(predicate, picked):
        return f"{predicate} has no time, but this row gives {quoted(cells[-1][1] or '')}; {advice}"
    takes = counted(len(predicate.types), "argument") + " and a time" * (predicate.kind != "static")
    has = ", ".join([quoted(cell) for _, cell in cells[: len(layout.cells)] if cell is not None][:12]) or "none"
    return f"{predicate} takes {takes}, but this row has {has}" + (
        f", so column {quoted(extra[0])} is left over; {advice}" if extra else ""
    )
