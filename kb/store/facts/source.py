"""A model's stored facts, as reasoning sees them: fetched on demand, a whole batch of patterns at a time, and kept."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, LiteralString

from kb.clm.facts.source import FRAME, Fact, FactTable, Pattern
from kb.clm.model import CausalLogicModel, Event
from kb.clm.time import LARGEST_TICK, Span, length, overlap
from kb.store.database import Database, Row
from kb.store.facts.columns import Columns, pages
from kb.store.facts.shelf import Arguments, Shelf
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
        self._anything = {name: (None,) * len(predicate.types) for name, predicate in model.predicates.items()}
        self._shelves: dict[tuple[str, Arguments], Shelf] = {}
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
        return self._coverage(-LARGEST_TICK, self._until)

    @cached_property
    def span(self) -> Span | None:
        extents = {name: e for name, e in self._timed.items() if e.first <= self._until}
        if not extents:
            return None
        ends = [extent.last for extent in extents.values() if extent.last <= self._until]
        if cut := [name for name, extent in extents.items() if extent.last > self._until]:
            ends.append(self._read("facts/latest", predicates=cut, until=self._until)["tick"])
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

    def match(self, patterns: Sequence[Pattern]) -> list[list[Fact]]:
        clipped = [self._clipped(pattern) for pattern in patterns]
        wanted: dict[str, list[Pattern]] = defaultdict(list)
        for pattern in dict.fromkeys(clipped):
            if pattern and not self._shelf_with(pattern):
                wanted[pattern.predicate].append(pattern)
        requests = [request for name, group in wanted.items() for request in self._requests(name, group)]
        self._fetch("facts/match_events", [request for request in requests if request.predicate in self._timed])
        self._fetch("facts/match_static", [request for request in requests if request.predicate not in self._timed])
        return [shelf.get(*p[1:]) if p and (shelf := self._shelf_with(p)) else [] for p in clipped]

    def pages(self, first: int | None = None, last: int | None = None) -> Iterator[Columns]:
        """The static facts, and the events from tick `first` to `last`, in pieces of a bounded size."""
        for name, extent in self.summary.extents.items():
            window = self._window(first, last) if name in self._timed else (0, 0)
            yield from pages(self._database, self._name, self._published, self._model.predicates[name], extent, *window)

    def table(self, first: int | None = None, last: int | None = None) -> FactTable:
        """The same in memory, with the coverage that lies between those ticks."""
        facts = chain.from_iterable(page.facts() for page in self.pages(first, last))
        return FactTable(self._model, facts, self._coverage(*self._window(first, last)))

    def frame(self) -> pl.DataFrame:
        """Every fact as a row of `predicate`, `args`, `tick` (0 if it is static) and `holds`."""
        import polars as pl

        return pl.concat([pl.DataFrame(schema=FRAME), *(page.frame() for page in self.pages())])

    @cached_property
    def _timed(self) -> dict[str, Extent]:
        return {name: e for name, e in self.summary.extents.items() if self._model.predicates[name].kind != "static"}

    @cached_property
    def _hides_facts(self) -> bool:
        return any(extent.last > self._until for extent in self._timed.values())

    def _window(self, first: int | None, last: int | None) -> Span:
        return -LARGEST_TICK if first is None else first, self._until if last is None else min(last, self._until)

    def _coverage(self, first: int, last: int) -> dict[str, list[Span]]:
        cut = {name: overlap(spans, [(first, last)]) for name, spans in self.summary.coverage.items()}
        return {name: spans for name, spans in cut.items() if spans}

    def _entities(self, type_name: str, *, listed: bool) -> Row:
        return self._read("facts/entities", type=type_name, until=self._until, listed=listed)

    def _read(self, query: LiteralString, **parameters: Any) -> Row:
        row = self._database.read(query, model=self._name, published=self._published, **parameters)[0]
        if not row["current"]:
            raise taken_back(self._name)
        return row

    def _clipped(self, pattern: Pattern) -> Pattern | None:
        """The part of a pattern in which facts can lie."""
        name, args, first, last = pattern
        extent = self.summary.extents.get(name)
        if extent is None:
            return None
        first, last = max(first, extent.first), min(last, extent.last, self._until if name in self._timed else 0)
        return Pattern(name, args, first, last) if first <= last else None

    def _shelf_with(self, pattern: Pattern) -> Shelf | None:
        for args in (self._anything[pattern.predicate], pattern.args):
            shelf = self._shelves.get((pattern.predicate, args))
            if shelf and shelf.has(pattern.first, pattern.last):
                return shelf
        return None

    def _shelf(self, name: str, args: Arguments) -> Shelf:
        return self._shelves.get((name, args)) or self._shelves.setdefault((name, args), Shelf(args))

    def _requests(self, name: str, patterns: list[Pattern]) -> list[Pattern]:
        """What to fetch for a predicate's patterns: whole windows, which serve later patterns too, or just theirs."""
        extent, anything = self.summary.extents[name], self._anything[name]
        block = 1 << max(0, int(_BLOCK_FACTS / extent.density).bit_length() - 1)
        windows = self._shelf(name, anything).lacks(_aligned(pattern, block) for pattern in patterns)
        own: dict[Arguments, list[Span]] = defaultdict(list)
        cost = 0.0
        for pattern in patterns:
            if pattern.args != anything and (None not in pattern.args or name not in self._timed):
                own[pattern.args].append(_aligned(pattern, max(block, _BLOCK_TICKS)))
                cost += _SENDING
            else:
                first, last = _aligned(pattern, block)
                own[pattern.args].append((first, last))
                cost += _facts_in([(first, last)], extent) / (1 if pattern.args == anything else _SENDING)
        if _facts_in(windows, extent) <= max(_FEW_FACTS, cost):
            return [Pattern(name, anything, *window) for window in windows]
        return [
            Pattern(name, args, *gap) for args, spans in own.items() for gap in self._shelf(name, args).lacks(spans)
        ]

    def _fetch(self, query: LiteralString, requests: list[Pattern]) -> None:
        if not requests:
            return
        exact: list[dict[str, Any]] = []
        partial: list[dict[str, Any]] = []
        for number, (name, args, first, last) in enumerate(requests):
            extent = self.summary.extents[name]
            request = {"number": number, "predicate": name, "args": args, "first": first, "last": last}
            request["denied"] = extent.false > 0
            if None in args:
                bound = [position for position, arg in enumerate(args) if arg is not None]
                types = self._model.predicates[name].types
                partial.append({**request, "bound": bound, "types": types, "facts": extent.facts})
            else:
                exact.append(request)
        row = self._read(query, exact=exact, partial=partial)
        found: list[list[Fact]] = [[] for _ in requests]
        for number, args, tick, holds in zip(row["numbers"], row["args"], row["ticks"], row["holds"], strict=True):
            found[number].append((Event(requests[number].predicate, tuple(args), tick), holds))
        for (name, args, first, last), facts in zip(requests, found, strict=True):
            self._shelf(name, args).add(first, last, facts)


def _aligned(pattern: Pattern, block: int) -> Span:
    """The pattern's ticks, rounded out to whole blocks. A block's size is a power of two."""
    block = min(block, LARGEST_TICK)
    return pattern.first & -block, pattern.last | (block - 1)


def _facts_in(spans: list[Span], extent: Extent) -> float:
    """An estimate, as if the facts were spread evenly."""
    return extent.density * length(overlap(spans, [(extent.first, extent.last)]))
