"""Where facts come from: the causal logic database (Dash and Voortman, Def. 4), in memory or in Neo4j."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from kb.clm.facts.joins import Ints
from kb.clm.facts.numbering import Numbering
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.model import CausalLogicModel, Event
from kb.clm.time import ALWAYS, Span, merged, overlap

if TYPE_CHECKING:
    import polars as pl

Fact = tuple[Event, bool]

# Facts as the columns of a data frame.
FRAME: Mapping[str, Any] = {"predicate": str, "args": list[str], "tick": int, "holds": bool}


class Columns(NamedTuple):
    """Facts of one predicate. `args` has a list for each position, and a static fact has tick 0."""

    predicate: str
    args: Sequence[Sequence[str]]
    ticks: Sequence[int]
    holds: Sequence[bool]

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
            yield Columns(predicate, args, part["tick"].to_list(), part["holds"].to_list())

    def facts(self) -> Iterator[Fact]:
        args = zip(*self.args, strict=True) if self.args else repeat(())
        return zip(map(Event._make, zip(repeat(self.predicate), args, self.ticks)), self.holds, strict=True)

    def frame(self) -> pl.DataFrame:
        import polars as pl

        args = [pl.Series(column, dtype=pl.String) for column in self.args]
        return pl.DataFrame({"tick": self.ticks, "holds": self.holds}, {"tick": pl.Int64, "holds": pl.Boolean}).select(
            predicate=pl.lit(self.predicate),
            args=pl.concat_list(args) if args else pl.lit([], pl.List(pl.String)),
            tick="tick",
            holds="holds",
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


class Stated(NamedTuple):
    """The facts that are stated true, and those that are stated false."""

    true: Relation
    false: Relation

    @staticmethod
    def of(rows: Ints) -> Stated:
        """From rows as `Columns.numbered` gives them."""
        parts = (rows[rows[:, -1] == holds] for holds in (True, False))
        return Stated(*(Relation(part[:, :-3], part[:, -3], part[:, -2]) for part in parts))


class FactSource(Protocol):
    """One model's facts up to some tick, unchanging for as long as this object is used."""

    numbering: Numbering

    @property
    def coverage(self) -> Mapping[str, Sequence[Span]]:
        """For each logged predicate that has any, its spans: sorted, and neither overlapping nor adjacent."""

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

    def fetch(self, patterns: Patterns) -> Stated:
        """Every fact that fits one of the patterns, and perhaps others."""


class FactTable:
    """Distinct facts in memory, without those that are later than `until`."""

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
        self.coverage = {name: spans for name, spans in cut.items() if spans}
        self.sizes: dict[str, int] = {}
        self._constants: dict[str, set[str]] = defaultdict(set)
        parts, starts = [np.zeros((0, numbering.width + 3), np.int64)], []
        for columns in facts:
            predicate, rows = model.predicates[columns.predicate], columns.numbered(numbering)
            self.sizes[predicate.name] = self.sizes.get(predicate.name, 0) + len(rows)
            starts += [min(columns.ticks)] if predicate.kind != "static" else []
            parts.append(rows[rows[:, -3] <= shown[0][1]])
            for position, type_name in enumerate(predicate.types, 1):
                self._constants[type_name].update(numbering.names(set(parts[-1][:, position].tolist())))
        rows = np.concatenate(parts)
        ticks = rows[rows[:, -3] > ALWAYS[0], -3]
        self.span = (int(ticks.min()), int(ticks.max())) if len(ticks) else None
        self.earliest = min(starts, default=None)
        self._stated = Stated.of(rows)

    def constants(self, type_name: str) -> Collection[str]:
        return self._constants[type_name]

    def count(self, type_name: str) -> int:
        return len(self._constants[type_name])

    def named(self, type_name: str, constants: Collection[str]) -> set[str]:
        return self._constants[type_name].intersection(constants)

    def fetch(self, patterns: Patterns) -> Stated:
        return self._stated
