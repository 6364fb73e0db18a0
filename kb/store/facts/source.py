"""A model's stored facts, as reasoning sees them: fetched on demand, a whole batch of patterns at a time, and kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, LiteralString

import numpy as np

from kb.clm.facts.joins import Ints, distinct
from kb.clm.facts.numbering import Numbering
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.facts.source import (
    Columns,
    FactTable,
    StatedFacts,
    frame_schema,
    holding,
    shared_sizes,
    statements,
    with_changes,
)
from kb.clm.facts.states import Statements
from kb.clm.model import CausalLogicModel, Event
from kb.clm.time import LARGEST_TICK, Span, overlap
from kb.store.database import Database, Row
from kb.store.facts.columns import pages
from kb.store.facts.summary import Extent, Summary, summary_at, taken_back
from kb.store.models import ModelRecord

if TYPE_CHECKING:
    import polars as pl

# A round trip costs as much as reading a few hundred facts, so a fetch is rounded out to blocks of about that many.
_BLOCK_FACTS = 256
_BLOCK_TICKS = 128
_FEW_FACTS = 2000
# Sending a fact to Python costs about this many times as much as rejecting it in Cypher.
_SENDING = 4


class StoredFacts:
    """The facts up to the record's published load, without anything later than tick `until`."""

    def __init__(
        self, database: Database, record: ModelRecord, model: CausalLogicModel, until: int | None = None
    ) -> None:
        self._database = database
        self._name = record.name
        self._published = record.published_load
        self._model = model
        self._until = LARGEST_TICK if until is None else until
        self.numbering = Numbering(model)
        self._rows = np.zeros((0, self.numbering.width + 3), np.int64)
        self._stated = StatedFacts.of(self._rows)
        # By the columns that they bind, the patterns whose facts are all among the rows.
        self._fetched: dict[tuple[int, ...], Relation] = defaultdict(lambda: StatedFacts.of(self._rows[:0]).true)
        self._statements: dict[str, Statements] = {}
        self._derived: set[str] = set()
        self._constants: dict[str, dict[str, None]] = {}
        self._counts: dict[str, int] = {}
        self._is_named: dict[str, dict[str, bool]] = defaultdict(dict)

    @cached_property
    def summary(self) -> Summary:
        """The totals, whatever `until` is."""
        if not self._published:
            return Summary()
        return self._database.reading(lambda transaction: summary_at(transaction, self._name, self._published))

    @cached_property
    def coverage(self) -> Mapping[str, Sequence[Span]]:
        return with_changes(self._model, self.stated_coverage)

    @cached_property
    def stated_coverage(self) -> Mapping[str, Sequence[Span]]:
        cut = {name: overlap(spans, [(-LARGEST_TICK, self._until)]) for name, spans in self.summary.coverage.items()}
        return {name: spans for name, spans in cut.items() if spans}

    @cached_property
    def span(self) -> Span | None:
        extents = {name: e for name, e in self._timed.items() if e.first <= self._until}
        if not extents:
            return None
        ends = [extent.last for extent in extents.values() if extent.last <= self._until]
        cut = [self._model.predicates[name] for name, extent in extents.items() if extent.last > self._until]
        if events := [one.name for one in cut if not one.state]:
            ends.append(self._read("facts/latest", predicates=events, until=self._until)["tick"])
        ends += [tick for one in cut if one.state for tick in self._stated_of(one.state).span(self._until) or ()]
        return min(extent.first for extent in extents.values()), max(ends)

    @property
    def earliest(self) -> int | None:
        return min((extent.first for extent in self._timed.values()), default=None)

    def constants(self, type_name: str) -> Collection[str]:
        if type_name not in self._constants:
            names = self._entities(type_name, listed=True)["names"] if type_name in self.summary.entities else ()
            self._constants[type_name] = dict.fromkeys(names)
        return self._constants[type_name]

    def count(self, type_name: str) -> int:
        total = self.summary.entities.get(type_name, 0)
        if not (total and self._hides_facts):
            return total
        if type_name not in self._counts:
            self._counts[type_name] = self._entities(type_name, listed=False)["count"]
        return self._counts[type_name]

    def named(self, type_name: str, constants: Collection[str]) -> set[str]:
        if type_name in self._constants or type_name not in self.summary.entities:
            return self._constants.get(type_name, {}).keys() & constants
        known = self._is_named[type_name]
        if names := [name for name in constants if name not in known]:
            found = set(self._read("facts/named", type=type_name, names=names, until=self._until)["names"])
            known.update((name, name in found) for name in names)
        return {name for name in constants if known[name]}

    @cached_property
    def sizes(self) -> dict[str, int]:
        return shared_sizes(self._model, {name: extent.facts for name, extent in self.summary.extents.items()})

    def fetch(self, patterns: Patterns) -> StatedFacts:
        if self._model.states:
            self._derive({self.numbering.predicates[one].state for one in np.unique(patterns.values[:, 0])})
        first, last, is_static = self._ends[patterns.values[:, 0]].T
        first, last = (
            np.maximum(first, patterns.first * (1 - is_static)),
            np.minimum(last, patterns.last * (1 - is_static)),
        )
        patterns = patterns._replace(first=first, last=last)
        patterns = self._lacking(patterns, (0,))
        if not len(patterns.first):
            return self._stated
        chosen = [
            self._requests(patterns.only(patterns.values[:, 0] == one)) for one in np.unique(patterns.values[:, 0])
        ]
        requests = [request for some in chosen for request in self._spelled(some)]
        rows = [self._rows]
        rows += self._read_facts("facts/match_events", [one for one in requests if one["predicate"] in self._timed])
        rows += self._read_facts("facts/match_static", [one for one in requests if one["predicate"] not in self._timed])
        for some in chosen:
            keys = np.zeros((len(some.first), self.numbering.width), np.int64)
            keys[:, some.columns] = some.values
            self._fetched[some.columns] += Relation(keys, some.first, some.last)
        if sum(map(len, rows)) > len(self._rows):
            self._rows = distinct(np.concatenate(rows))[0]
            self._stated = StatedFacts.of(self._rows)
        return self._stated

    def pages(self) -> Iterator[Columns]:
        """All the facts, in pieces of a bounded size."""
        return (page for name in self.summary.extents for page in self._pages(name))

    def table(self) -> FactTable:
        """The same in memory."""
        table = FactTable(self._model, self.pages(), self.stated_coverage, self._until)
        table.earliest = self.earliest
        return table

    def frame(self) -> pl.DataFrame:
        """Every fact as it was stated, with the columns of `frame_schema`."""
        import polars as pl

        return pl.concat([pl.DataFrame(schema=frame_schema(self._model)), *self.frames()])

    def frames(self) -> Iterator[pl.DataFrame]:
        """The same in pieces of a bounded size."""
        return (page.frame(self._model) for page in self.pages())

    def _pages(self, name: str) -> Iterator[Columns]:
        if extent := self.summary.extents.get(name):
            window = (-LARGEST_TICK, self._until) if name in self._timed else (0, 0)
            yield from pages(self._database, self._name, self._published, self._model.predicates[name], extent, *window)

    def _stated_of(self, name: str) -> Statements:
        if name not in self._statements:
            state = self._model.states[name]
            facts = (page for one in (state, *state.changes) for page in self._pages(one.name))
            self._statements[name] = statements(state, facts, self.numbering)
        return self._statements[name]

    def _derive(self, names: set[str | None]) -> None:
        """Take in all that holds of these states. What holds at one tick may rest on a fact of any age."""
        if new := sorted(name for name in names if name and name not in self._derived):
            known = self.numbering, self.stated_coverage, self._until
            found = [holding(self._model.states[name], self._stated_of(name), *known) for name in new]
            self._rows = np.concatenate([self._rows, *found])
            self._stated = StatedFacts.of(self._rows)
            self._derived.update(new)

    @cached_property
    def _timed(self) -> dict[str, Extent]:
        return {name: e for name, e in self.summary.extents.items() if self._model.predicates[name].kind != "static"}

    @cached_property
    def _hides_facts(self) -> bool:
        return any(extent.last > self._until for extent in self._timed.values())

    def _entities(self, type_name: str, *, listed: bool) -> Row:
        return self._read("facts/entities", type=type_name, until=self._until, listed=listed)

    def _read(self, query: LiteralString, **parameters: Any) -> Row:
        row = self._database.read(query, model=self._name, published=self._published, **parameters)[0]
        if not row["current"]:
            raise taken_back(self._name)
        return row

    @cached_property
    def _ends(self) -> Ints:
        """For each predicate, the first and last tick at which it has a fact to fetch, and whether it is static."""
        ends = np.tile([1, 0, 0], (len(self.numbering.predicates), 1))
        for name, extent in self.summary.extents.items():
            if not self._model.predicates[name].state:
                timed = (extent.first, min(extent.last, self._until), 0)
                ends[self.numbering[name]] = timed if name in self._timed else (0, 0, 1)
        return ends

    def _lacking(self, patterns: Patterns, columns: tuple[int, ...]) -> Patterns:
        """The parts of the patterns that no earlier request with just these columns has fetched."""
        return patterns.within(self._fetched[columns].gaps(patterns.on(range(len(columns)))))

    def _requests(self, patterns: Patterns) -> Patterns:
        """What to fetch for one predicate's patterns: whole windows, which serve later patterns too, or just theirs."""
        predicate = self.numbering.predicates[patterns.values[0, 0]]
        extent = self.summary.extents[predicate.name]
        patterns = patterns.on(at for at, column in enumerate(patterns.columns) if column <= len(predicate.types))
        block = 1 << max(0, int(_BLOCK_FACTS / extent.density).bit_length() - 1)
        is_seek = predicate.kind == "static" or len(patterns.columns) > len(predicate.types)
        windows = self._lacking(_aligned(patterns.on([0]), block), (0,))
        own = self._lacking(_aligned(patterns, max(block, _BLOCK_TICKS * is_seek)), patterns.columns)
        cost = _SENDING * len(own.first) if is_seek else _facts_in(own, extent) / _SENDING
        return windows if _facts_in(windows, extent) <= max(_FEW_FACTS, cost) else own

    def _spelled(self, requests: Patterns) -> Iterator[dict[str, Any]]:
        """The parameters of one predicate's requests."""
        for values, first, last in zip(*(column.tolist() for column in requests[1:]), strict=True):
            predicate, names = (
                self.numbering.predicates[values[0]],
                dict(zip(requests.columns, self.numbering.names(values), strict=True)),
            )
            extent, bound = self.summary.extents[predicate.name], [column - 1 for column in requests.columns[1:]]
            args = [names.get(position + 1) for position in range(len(predicate.types))]
            span = {"first": first, "last": min(last, self._until)}
            sizes = {"facts": extent.facts, "denied": extent.false > 0}
            yield {"predicate": predicate.name, "types": predicate.types, "args": args, "bound": bound, **span, **sizes}

    def _read_facts(self, query: LiteralString, requests: list[dict[str, Any]]) -> Iterator[Ints]:
        if requests:
            numbered = [{"number": number, **request} for number, request in enumerate(requests)]
            exact, partial = (
                [one for one in numbered if (None in one["args"]) == is_partial] for is_partial in (False, True)
            )
            row = self._read(query, exact=exact, partial=partial)
            predicates = (requests[number]["predicate"] for number in row["numbers"])
            facts = zip(map(Event, predicates, row["args"], row["ticks"]), row["holds"], strict=True)
            yield from (columns.numbered(self.numbering) for columns in Columns.of_facts(facts))


def _aligned(patterns: Patterns, block: int) -> Patterns:
    """The patterns rounded out to whole blocks of ticks, and merged. A block's size is a power of two."""
    block = min(block, LARGEST_TICK)
    return patterns._replace(first=patterns.first & -block, last=patterns.last | (block - 1)).merged()


def _facts_in(patterns: Patterns, extent: Extent) -> float:
    """An estimate, as if the facts were spread evenly and all fitted."""
    ticks = np.minimum(patterns.last, extent.last) - np.maximum(patterns.first, extent.first) + 1
    return extent.density * float(np.maximum(ticks, 0).sum())
