"""The facts fetched so far for one pattern of arguments, and the ticks for which they are all there are."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from kb.clm.facts.source import Fact, grouped
from kb.clm.time import Span, merged

Arguments = tuple[str | None, ...]
_Index = dict[Arguments, list[Fact]]


def _tick(fact: Fact) -> int:
    return fact[0].tick


def _end(span: Span) -> int:
    return span[1]


class Shelf:
    """It answers narrower patterns too, from indexes built on demand. Every list in it is sorted by tick."""

    __slots__ = ("_args", "_facts", "_indexes", "_spans")

    def __init__(self, args: Arguments) -> None:
        self._args = args
        self._spans: list[Span] = []
        self._facts: list[Fact] = []
        self._indexes: dict[tuple[bool, ...], _Index] = {}

    def has(self, first: int, last: int) -> bool:
        at = bisect_left(self._spans, last, key=_end)
        return at < len(self._spans) and self._spans[at][0] <= first

    def lacks(self, spans: Iterable[Span]) -> list[Span]:
        """The parts of these spans that have yet to be fetched."""
        gaps = []
        for first, last in merged(spans):
            at = bisect_left(self._spans, first, key=_end)
            while at < len(self._spans) and self._spans[at][0] <= last:
                if first < self._spans[at][0]:
                    gaps.append((first, self._spans[at][0] - 1))
                first = self._spans[at][1] + 1
                at += 1
            if first <= last:
                gaps.append((first, last))
        return gaps

    def add(self, first: int, last: int, facts: list[Fact]) -> None:
        """Take in all the facts of a span that was lacking."""
        start = bisect_left(self._spans, first - 1, key=_end)
        self._spans[start : start + 2] = merged([*self._spans[start : start + 2], (first, last)])
        facts.sort(key=_tick)
        _insert(self._facts, facts)
        for bound, index in self._indexes.items():
            for key, group in grouped(facts, bound).items():
                _insert(index.setdefault(key, []), group)

    def get(self, args: Arguments, first: int, last: int) -> list[Fact]:
        facts = self._facts
        if facts and args != self._args:
            bound = tuple([arg is not None for arg in args])
            if bound not in self._indexes:
                self._indexes[bound] = grouped(facts, bound)
            facts = self._indexes[bound].get(args, [])
        return facts[bisect_left(facts, first, key=_tick) : bisect_right(facts, last, key=_tick)]


def _insert(line: list[Fact], run: list[Fact]) -> None:
    if run:
        at = bisect_left(line, run[0][0].tick, key=_tick)
        line[at:at] = run
