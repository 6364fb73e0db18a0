"""What is known: the causal logic database (Dash and Voortman, Def. 4), as reasoning sees it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

from kb.clm.model import CausalLogicModel, Event
from kb.clm.time import Span, merged

Fact = tuple[Event, bool]

# Facts as the columns of a data frame.
FRAME: Mapping[str, Any] = {"predicate": str, "args": list[str], "tick": int, "holds": bool}


class Pattern(NamedTuple):
    """The facts of a predicate from tick `first` to `last`. An argument of None matches any constant."""

    predicate: str
    args: tuple[str | None, ...]
    first: int = 0
    last: int = 0


class Facts(Protocol):
    """One model's facts, unchanging for as long as this object is used."""

    @property
    def coverage(self) -> Mapping[str, Sequence[Span]]:
        """For each logged predicate that has any, its spans: sorted, and neither overlapping nor adjacent."""

    @property
    def span(self) -> Span | None:
        """The first and last tick of any stated event, true or false."""

    @property
    def earliest(self) -> int | None:
        """The first tick of any stated event, even one that is hidden for being too late. Time starts from it."""

    def constants(self, type_name: str) -> Collection[str]:
        """The constants of a type that any fact names."""

    def count(self, type_name: str) -> int:
        """How many constants a type has, without listing them."""

    def named(self, type_name: str, constants: Collection[str]) -> set[str]:
        """Those of the constants that some fact names."""

    def match(self, patterns: Sequence[Pattern]) -> list[list[Fact]]:
        """For each pattern, the facts stated true or false that fit it. A static fact has tick 0."""


@dataclass(frozen=True, slots=True)
class _Timeline:
    ticks: list[int]
    facts: list[Fact]


class FactTable:
    """Facts in memory, indexed on demand by whichever arguments patterns bind."""

    def __init__(
        self,
        model: CausalLogicModel,
        facts: Iterable[Fact] = (),
        coverage: Mapping[str, Iterable[Span]] | None = None,
    ) -> None:
        self.coverage = {predicate: merged(spans) for predicate, spans in (coverage or {}).items()}
        self._facts: dict[str, list[Fact]] = defaultdict(list)
        for fact in facts:
            self._facts[fact[0].predicate].append(fact)
        self._constants: dict[str, dict[str, None]] = defaultdict(dict)
        ends: list[int] = []
        for name, stated in self._facts.items():
            stated.sort(key=lambda fact: fact[0].tick)
            predicate = model.predicates[name]
            for position, type_name in enumerate(predicate.types):
                self._constants[type_name].update((event.args[position], None) for event, _ in stated)
            if predicate.kind != "static":
                ends += (stated[0][0].tick, stated[-1][0].tick)
        self.span = (min(ends), max(ends)) if ends else None
        self.earliest = min(ends, default=None)
        self._indexes: dict[tuple[str, tuple[bool, ...]], dict[tuple[str | None, ...], _Timeline]] = {}

    def constants(self, type_name: str) -> Collection[str]:
        return self._constants[type_name]

    def count(self, type_name: str) -> int:
        return len(self._constants[type_name])

    def named(self, type_name: str, constants: Collection[str]) -> set[str]:
        return self._constants[type_name].keys() & constants

    def match(self, patterns: Sequence[Pattern]) -> list[list[Fact]]:
        found = []
        for predicate, args, first, last in patterns:
            line = self._index(predicate, tuple([arg is not None for arg in args])).get(args)
            found.append(line.facts[bisect_left(line.ticks, first) : bisect_right(line.ticks, last)] if line else [])
        return found

    def _index(self, predicate: str, bound: tuple[bool, ...]) -> dict[tuple[str | None, ...], _Timeline]:
        index = self._indexes.get((predicate, bound))
        if index is None:
            index = self._indexes[predicate, bound] = {
                key: _Timeline([event.tick for event, _ in facts], facts)
                for key, facts in grouped(self._facts[predicate], bound).items()
            }
        return index


class EventIndex:
    """A growing set of events that patterns can be matched against."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self._events: dict[Event, None] = {}
        self._indexes: dict[str, dict[tuple[bool, ...], dict[tuple[str | None, ...], list[Event]]]] = {}
        self.update(events)

    def __contains__(self, event: object) -> bool:
        return event in self._events

    def __iter__(self) -> Iterator[Event]:
        return iter(self._events)

    def update(self, events: Iterable[Event]) -> None:
        for event in events:
            if event not in self._events:
                self._events[event] = None
                for bound, index in self._indexes.setdefault(event.predicate, {}).items():
                    insort(index.setdefault(_masked(event.args, bound), []), event, key=_tick)

    def match(self, pattern: Pattern) -> Sequence[Event]:
        indexes = self._indexes.get(pattern.predicate)
        if indexes is None:
            return ()
        bound = tuple([arg is not None for arg in pattern.args])
        if bound not in indexes:
            indexes[bound] = {}
            for event in sorted((one for one in self._events if one.predicate == pattern.predicate), key=_tick):
                indexes[bound].setdefault(_masked(event.args, bound), []).append(event)
        line = indexes[bound].get(pattern.args, ())
        return line[bisect_left(line, pattern.first, key=_tick) : bisect_right(line, pattern.last, key=_tick)]


_tick = attrgetter("tick")


def _masked(args: tuple[str, ...], bound: tuple[bool, ...]) -> tuple[str | None, ...]:
    return tuple([arg if keep else None for arg, keep in zip(args, bound, strict=True)])


def grouped(facts: Iterable[Fact], bound: tuple[bool, ...]) -> dict[tuple[str | None, ...], list[Fact]]:
    """The facts in their order, by their arguments with None where one is not bound."""
    groups: dict[tuple[str | None, ...], list[Fact]] = {}
    whole = all(bound)
    for fact in facts:
        args = fact[0].args
        groups.setdefault(args if whole else _masked(args, bound), []).append(fact)
    return groups
