"""Where facts come from: the causal logic database (Dash and Voortman, Def. 4), in memory or in Neo4j."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from kb.clm.facts import states
from kb.clm.facts.coverage import Coverage
from kb.clm.facts.joins import Ints
from kb.clm.facts.numbering import Numbering
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.model import CausalLogicModel, Event, Predicate
from kb.clm.time import ALWAYS, Span, merged, overlap

if TYPE_CHECKING:
    import polars as pl

Fact = tuple[Event, bool]

# Facts as the columns of a data frame.
FRAME: Mapping[str, Any] = {"predicate": str, "args": list[str], "tick": int, "holds": bool}


def state_columns(model: CausalLogicModel) -> list[str]:
    """The columns that only a model with states or signals has. Both are null where they do not apply.

    `end` is the tick at which an interval ends. `moment` is a time past the start of its tick, in milliseconds from the
    Unix epoch.
    """
    return ["end", "moment"] if model.states else []


def frame_schema(model: CausalLogicModel) -> dict[str, Any]:
    return {**FRAME, **dict.fromkeys(state_columns(model), int)}


class Columns(NamedTuple):
    """Facts of one predicate. `args` has a list for each position, and a static fact has tick 0.

    `ends` and `moments` are as `state_columns` says, and may be empty where all would be None.
    """

    predicate: str
    args: Sequence[Sequence[str]]
    ticks: Sequence[int]
    holds: Sequence[bool]
    ends: Sequence[int | None] = ()
    moments: Sequence[int | None] = ()

    @staticmethod
    def of_facts(facts: Iterable[Fact]) -> Iterator[Columns]:
        by_predicate = defaultdict(list)
        for (predicate, args, tick), holds in facts:
            by_predicate[predicate].append((tick, holds, *args))
        for predicate, rows in by_predicate.items():
            ticks, holding, *columns = zip(*rows, strict=True)
            yield Columns(predicate, columns, ticks, holding)

    @staticmethod
    def of_frame(frame: pl.DataFrame) -> Iterator[Columns]:
        for (predicate,), part in frame.partition_by("predicate", as_dict=True).items():
            args = [part["args"].list.get(position).to_list() for position in range(len(part["args"][0]))]
            others = (part[name].to_list() for name in ("tick", "holds", "end", "moment") if name in part.columns)
            yield Columns(predicate, args, *others)

    def facts(self) -> Iterator[Fact]:
        args = zip(*self.args, strict=True) if self.args else repeat(())
        return zip(map(Event._make, zip(repeat(self.predicate), args, self.ticks)), self.holds, strict=True)

    def frame(self, model: CausalLogicModel) -> pl.DataFrame:
        import polars as pl

        args = [pl.Series(column, dtype=pl.String) for column in self.args]
        own = zip(state_columns(model), (self.ends, self.moments), strict=False)
        return pl.DataFrame({"tick": self.ticks, "holds": self.holds}, {"tick": pl.Int64, "holds": pl.Boolean}).select(
            predicate=pl.lit(self.predicate),
            args=pl.concat_list(args) if args else pl.lit([], pl.List(pl.String)),
            tick="tick",
            holds="holds",
            **{name: pl.Series(values, dtype=pl.Int64) if values else pl.lit(None, pl.Int64) for name, values in own},
        )

    def numbered(self, numbering: Numbering) -> Ints:
        """A row for each fact: its key, its first and last tick, and whether it holds."""
        rows = np.zeros((len(self.ticks), numbering.width + 3), np.int64)
        rows[:, 0], rows[:, -1] = numbering[self.predicate], self.holds
        for position, names in enumerate(self.args, 1):
            rows[:, position] = numbering.numbers(names)
        is_static = numbering.predicates[numbering[self.predicate]].kind == "static"
        rows[:, -3:-1] = ALWAYS if is_static else np.array(self.ticks, np.int64)[:, None]
        return rows


def statements(state: Predicate, facts: Iterable[Columns], numbering: Numbering) -> states.Statements:
    """The facts of a state or a signal and of its changes, as one table."""
    about = {one.name: number for number, one in enumerate((state, *state.changes))}
    tables = [np.zeros((0, len(state.types) + 5), np.int64)]
    for columns in facts:
        size = len(columns.ticks)
        moments, ends = (
            [states.NONE if time is None else time for time in times or [None] * size]
            for times in (columns.moments, columns.ends)
        )
        args = map(numbering.numbers, columns.args)
        table = [[about[columns.predicate]] * size, *args, columns.ticks, moments, ends, columns.holds]
        tables.append(np.column_stack([np.array(column, np.int64) for column in table]))
    rows = np.concatenate(tables)
    return states.Statements(rows[:, 0], rows[:, 1:-4], rows[:, -4], rows[:, -3], rows[:, -2], rows[:, -1] > 0)


def holding(
    state: Predicate, stated: states.Statements, numbering: Numbering, coverage: Coverage, until: int = ALWAYS[1]
) -> Ints:
    """The runs and the changes of a state or a signal, in rows as `Columns.numbered` gives them."""
    found = states.held(state, stated, coverage.get(state.name, ()), until)
    rows = np.zeros((len(found), numbering.width + 3), np.int64)
    rows[:, 0] = numbering.numbers([one.name for one in (state, *state.changes)])[found[:, 0]]
    rows[:, 1 : 1 + len(state.types)], rows[:, -3:] = found[:, 1:-3], found[:, -3:]
    return rows


def with_changes(model: CausalLogicModel, coverage: Coverage) -> dict[str, Sequence[Span]]:
    """Coverage as reasoning sees it. That of a state is that of its changes too, and reaches back for ever."""
    seen = dict(coverage)
    for name, state in model.states.items():
        if coverage.get(name):
            earliest, *later = seen[name] = states.reaching_back(coverage[name])
            # As a log resumes, it shows what holds and not whether that has just changed.
            changing = [earliest, *((first + 1, last) for first, last in later if first < last)]
            seen |= {one.name: changing for one in state.changes}
    return seen


def shared_sizes(model: CausalLogicModel, sizes: Mapping[str, int]) -> dict[str, int]:
    """A state and its changes each count all their facts, since any of those may bear on each."""
    shared = dict(sizes)
    for state in model.states.values():
        names = [one.name for one in (state, *state.changes)]
        if total := sum(sizes.get(name, 0) for name in names):
            shared |= dict.fromkeys(names, total)
    return shared


class StatedFacts(NamedTuple):
    """The facts that are stated true, and those that are stated false."""

    true: Relation
    false: Relation

    @staticmethod
    def of(rows: Ints) -> StatedFacts:
        """From rows as `Columns.numbered` gives them."""
        parts = (rows[rows[:, -1] == holds] for holds in (True, False))
        return StatedFacts(*(Relation(part[:, :-3], part[:, -3], part[:, -2]) for part in parts))


class FactSource(Protocol):
    """One model's facts up to some tick, unchanging for as long as this object is used."""

    numbering: Numbering

    @property
    def coverage(self) -> Mapping[str, Sequence[Span]]:
        """For each logged predicate that has any, its spans: sorted, and neither overlapping nor adjacent.

        A state's changes are covered as it is, and all three from the beginning of time.
        """

    @property
    def stated_coverage(self) -> Coverage:
        """The same as the user knows it: a state stands for its changes, and is covered from when its log begins."""

    @property
    def span(self) -> Span | None:
        """The first and last tick of any stated event, true or false."""

    @property
    def earliest(self) -> int | None:
        """The first tick of any stated event, even one that is hidden for being too late. Time starts from it."""

    @property
    def sizes(self) -> Mapping[str, int]:
        """For each predicate that has facts, how many, counting those that are hidden for being too late."""

    def constants(self, type_name: str) -> Collection[str]:
        """The constants of a type that any fact names."""

    def count(self, type_name: str) -> int:
        """How many constants a type has, without listing them."""

    def named(self, type_name: str, constants: Collection[str]) -> set[str]:
        """Those of the constants that some fact names."""

    def fetch(self, patterns: Patterns) -> StatedFacts:
        """Every fact that fits one of the patterns, and perhaps others.

        A state comes as its longest runs and its real changes, however its facts stated them.
        """


class FactTable:
    """Distinct facts in memory, without those that are later than `until`. `coverage` is as it was stated."""

    def __init__(
        self,
        model: CausalLogicModel,
        facts: Iterable[Columns] = (),
        coverage: Mapping[str, Iterable[Span]] | None = None,
        until: int | None = None,
    ) -> None:
        self.numbering = numbering = Numbering(model)
        shown = [(ALWAYS[0], ALWAYS[1] if until is None else until)]
        cut = {name: overlap(merged(spans), shown) for name, spans in (coverage or {}).items()}
        self.stated_coverage = {name: spans for name, spans in cut.items() if spans}
        self.coverage = with_changes(model, self.stated_coverage)
        sizes: dict[str, int] = {}
        of_state: dict[str, list[Columns]] = defaultdict(list)
        self._constants: dict[str, set[str]] = defaultdict(set)
        parts, starts = [np.zeros((0, numbering.width + 3), np.int64)], []
        for columns in facts:
            predicate, rows = model.predicates[columns.predicate], columns.numbered(numbering)
            sizes[predicate.name] = sizes.get(predicate.name, 0) + len(rows)
            starts += [min(columns.ticks)] if predicate.kind != "static" else []
            parts.append(rows[rows[:, -3] <= shown[0][1]])
            for position, type_name in enumerate(predicate.types, 1):
                self._constants[type_name].update(numbering.names(set(parts[-1][:, position].tolist())))
            if predicate.state:
                of_state[predicate.state].append(columns)
                parts.pop()
        rows = np.concatenate(parts)
        ticks = rows[rows[:, -3] > ALWAYS[0], -3]
        ends = [int(ticks.min()), int(ticks.max())] if len(ticks) else []
        for name, pages in of_state.items():
            stated = statements(model.states[name], pages, numbering)
            parts.append(holding(model.states[name], stated, numbering, self.stated_coverage, shown[0][1]))
            ends += stated.span(shown[0][1]) or ()
        self.sizes = shared_sizes(model, sizes)
        self.span = (min(ends), max(ends)) if ends else None
        self.earliest = min(starts, default=None)
        self._stated = StatedFacts.of(np.concatenate(parts) if of_state else rows)

    def constants(self, type_name: str) -> Collection[str]:
        return self._constants[type_name]

    def count(self, type_name: str) -> int:
        return len(self._constants[type_name])

    def named(self, type_name: str, constants: Collection[str]) -> set[str]:
        return self._constants[type_name].intersection(constants)

    def fetch(self, patterns: Patterns) -> StatedFacts:
        return self._stated
