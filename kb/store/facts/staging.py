"""The first pass of a load, which needs no database: read everything, sort it by time, and remove repeats.

Staged facts have the columns `tick`, `predicate`, one for each argument (null past a predicate's last), `holds`,
`source` and `line`. Those of a model that has states or signals also have an `end` and a `moment`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from kb.clm.facts.coverage import FileSpan
from kb.clm.facts.source import frame_schema, state_columns
from kb.clm.model import CausalLogicModel, Event
from kb.clm.time import FIRST_MILLISECOND, LARGEST_TICK, LAST_MILLISECOND
from kb.errors import InputError, Place, option
from kb.store.facts.spool import Spool, spool

# The stage (reading, waiting, checking, tidying or writing), the facts done in it, and their total if that is known.
Progress = Callable[[str, int, int | None], None]

# The tick of a staged static fact, which is known before any event.
ALWAYS = -LARGEST_TICK - 1
PART = 200_000

_SAMPLED = 100
_INDEX_KEY_BYTES = 8000
_TICK, _PREDICATE = pl.col("tick"), pl.col("predicate")


class LoadSource(NamedTuple):
    """Chunks of `predicate`, `args`, `tick`, `holds` and `line`. Even without rows it covers its `predicate`."""

    name: str
    chunks: Iterable[pl.DataFrame]
    predicate: str | None = None


@dataclass(frozen=True, slots=True)
class Staged:
    model: CausalLogicModel
    sources: list[str]
    rows: int
    spans: list[FileSpan]
    _parts: Spool

    def parts(self) -> Iterator[tuple[pl.DataFrame, int]]:
        """Distinct facts in sorted parts, each with its number of rows before repeats were removed."""
        key = key_columns(self.model)
        for part in self._parts:
            distinct = _without_superseded(part, self.model).sort(*key, "source", "line")
            distinct = distinct.unique([*key, "holds"], keep="first", maintain_order=True)
            both = distinct.filter(distinct.select(key).is_duplicated())
            if both.height:
                earlier, later = both.head(2).rows(named=True)
                raise self.contradiction(later, f"the opposite stands at {self._place(earlier)}")
            yield distinct, part.height

    def contradiction(self, row: dict[str, Any], reason: str) -> InputError:
        args = tuple(row[column] for column in argument_columns(self.model) if row[column] is not None)
        literal = "not " * (not row["holds"]) + self.model.spell(Event(row["predicate"], args, row["tick"]))
        return InputError(f"{literal} is a contradiction: {reason}", self._place(row))

    def _place(self, row: dict[str, Any]) -> Place:
        return Place(self.sources[row["source"]], row["line"])


def argument_columns(model: CausalLogicModel) -> list[str]:
    return [str(position) for position in range(max(1, *(len(p.types) for p in model.predicates.values())))]


def key_columns(model: CausalLogicModel) -> list[str]:
    return ["tick", "predicate", *argument_columns(model), *state_columns(model)]


def _subjects(model: CausalLogicModel) -> list[pl.Expr]:
    """The key of a fact, but without the value of a signal."""
    valued: dict[str, list[str]] = {}
    for name, predicate in model.predicates.items():
        if predicate.state and model.predicates[predicate.state].form == "signal":
            valued.setdefault(str(len(predicate.types) - 1), []).append(name)
    return [pl.when(~_PREDICATE.is_in(valued[c])).then(c) if c in valued else pl.col(c) for c in key_columns(model)]


def _without_superseded(part: pl.DataFrame, model: CausalLogicModel) -> pl.DataFrame:
    """Of a signal's readings at the very same time, the one in the last row holds."""
    if all(state.form != "signal" for state in model.states.values()):
        return part
    return part.sort("source", "line").filter(pl.struct(*_subjects(model), "holds").is_last_distinct())


@contextmanager
def staged(
    name: str,
    model: CausalLogicModel,
    sources: Sequence[LoadSource],
    first: int | None,
    last: int | None,
    report: Progress,
) -> Iterator[Staged]:
    """`first` and `last` override the ends of each source's coverage."""
    spans: list[FileSpan] = []
    sample: list[pl.Series] = []
    rows, latest = 0, pl.coalesce("end", "tick") if model.states else _TICK
    with spool() as parts:
        with spool() as unsorted:
            for number, source in enumerate(sources):
                predicates = {source.predicate} if source.predicate else set()
                ends: list[int | None] = []
                for chunk in source.chunks:
                    facts = spread(chunk.select(*frame_schema(model), "line"), model)
                    facts = facts.with_columns(source=pl.lit(number, pl.UInt32))
                    _check_storable(facts, name, model, source.name)
                    predicates.update(facts["predicate"].unique())
                    ends += facts.filter(_TICK != ALWAYS).select(first=_TICK.min(), last=latest.max()).row(0)
                    sample.append(facts["tick"].gather_every(_SAMPLED))
                    unsorted.add(rows, facts)
                    rows += facts.height
                    report("reading", rows, None)
                named = [model.predicates[name] for name in predicates]
                logged = sorted({one.state or one.name for one in named if one.kind == "logged"})
                spans += _span(logged, ends, first, last, source.name)
            if rows:
                _distribute(unsorted, pl.concat(sample).sort(), _subjects(model), parts)
        names = [source.name for source in sources]
        yield Staged(model, names, rows, spans, parts)


def spread(chunk: pl.DataFrame, model: CausalLogicModel) -> pl.DataFrame:
    """Facts with a column for each argument, in the place of `args`."""
    static = [predicate.name for predicate in model.predicates.values() if predicate.kind == "static"]
    return chunk.select(
        pl.when(_PREDICATE.is_in(static)).then(pl.lit(ALWAYS, pl.Int64)).otherwise(_TICK).alias("tick"),
        "predicate",
        *(pl.col("args").list.get(int(column), null_on_oob=True).alias(column) for column in argument_columns(model)),
        pl.exclude("tick", "predicate", "args"),
    )


def gathered(facts: pl.DataFrame, model: CausalLogicModel) -> pl.DataFrame:
    """Staged facts with the columns of `frame_schema`."""
    args = pl.concat_list(argument_columns(model)).list.drop_nulls()
    return facts.select("predicate", args.alias("args"), _TICK.replace(ALWAYS, 0), "holds", *state_columns(model))


def _check_storable(facts: pl.DataFrame, name: str, model: CausalLogicModel, source: str) -> None:
    size = pl.sum_horizontal(pl.col("predicate", *argument_columns(model)).str.len_bytes() + 2) + len(name.encode())
    checks = [(size > _INDEX_KEY_BYTES, f"the names in one fact may take {_INDEX_KEY_BYTES:,} bytes in all")]
    if tick := model.clock.milliseconds:
        cause = (
            f"a number counts ticks of {model.clock} from 1970, and this one is past the calendar's end. "
            f"For Unix times pass {option('time_unit', 's')} or {option('time_unit', 'ms')}, "
            f"and for dates like 20260301 pass {option('date_order', 'ymd')}"
        )
        for time in map(pl.col, ["tick", "end"] if model.states else ["tick"]):
            is_past = ~time.is_between(FIRST_MILLISECOND // tick, LAST_MILLISECOND // tick)
            checks.append(((time != ALWAYS) & is_past, cause))
    for wrong, cause in checks:
        if lines := facts.filter(wrong)["line"].head(1).to_list():
            raise InputError(cause, Place(source, lines[0]))


def _span(
    logged: list[str], ends: list[int | None], first: int | None, last: int | None, source: str
) -> list[FileSpan]:
    """A source's span, if it has one. Facts of open predicates count, as they would in one file with the logged."""
    ticks = [tick for tick in ends if tick is not None]
    if not logged:
        return [FileSpan([], min(ticks), max(ticks))] if ticks else []
    start = min(ticks, default=None) if first is None else first
    end = max(ticks, default=None) if last is None else last
    if start is None or end is None:
        return []
    if start > end:
        cause = f"its coverage would end before it starts; check {option('first')} and {option('last')}"
        raise InputError(cause, Place(source))
    return [FileSpan(logged, start, end, first is not None, last is not None)]


def _distribute(chunks: Spool, sample: pl.Series, key: list[pl.Expr], parts: Spool) -> None:
    """File the rows by ranges of ticks, so that repeats meet and events are stored in the order of time.

    A range that is still too full, such as a single crowded tick, is cut by a hash of the fact.
    """
    starts = sample.gather_every(max(1, PART // _SAMPLED)).unique(maintain_order=True).slice(1)
    ranges = starts.search_sorted(sample, side="right").alias("range").value_counts()
    cuts = {number: max(1, round(count * _SAMPLED / PART)) for number, count in ranges.rows()}
    most = max(cuts.values())
    for chunk in chunks:
        numbers = starts.search_sorted(chunk["tick"], side="right").cast(pl.UInt64)
        within = chunk.select(key).hash_rows() % numbers.replace_strict(cuts, default=1, return_dtype=pl.UInt64)
        filed = chunk.with_columns(part=numbers * most + within)
        for (number,), piece in filed.partition_by("part", include_key=False, as_dict=True).items():
            parts.add(number, piece)
