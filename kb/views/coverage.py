"""What a model's logs cover and what they leave unknown, in the model's own times."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from kb.clm.facts.coverage import Coverage
from kb.clm.time import Clock
from kb.logic.words import counted, listing

# For each logged predicate, the first and last time of each span: dates, or else ticks.
SpelledSpans = Mapping[str, Sequence[tuple[int | str, int | str]]]

_MOST = 4


def in_times(spans: Coverage, predicates: Iterable[str], clock: Clock) -> SpelledSpans:
    def time(tick: int) -> int | str:
        return clock.spell(tick) if clock.milliseconds else tick

    return {name: [(time(first), time(last)) for first, last in spans.get(name, ())] for name in predicates}


def coverage_sentences(covered: SpelledSpans, unknown: SpelledSpans) -> list[str]:
    """A line for each group of predicates that are covered alike.

    >>> coverage_sentences({"Alert": [(0, 30), (60, 90)]}, {"Alert": [(31, 59)]})
    ['The log of Alert covers 0 to 30 and 60 to 90. Unknown: 31 to 59, and all that is earlier or later.']
    """
    alike: dict[tuple[tuple[int | str, int | str], ...], list[str]] = {}
    for name, spans in covered.items():
        alike.setdefault(tuple(spans), []).append(name)
    lines = [
        f"The log of {listing(names, _MOST)} covers {_listed(spans)}. "
        f"Unknown: {_listed(unknown[names[0]]) + ', and ' if unknown[names[0]] else ''}all that is earlier or later."
        if spans
        else f"The log of {listing(names, _MOST)} covers nothing, so it is unknown at all times."
        for spans, names in alike.items()
    ]
    if rest := sum(len(names) for names in list(alike.values())[_MOST:]):
        return [*lines[:_MOST], f"... and {counted(rest, 'more predicate')}."]
    return lines


def _listed(spans: Sequence[tuple[int | str, int | str]]) -> str:
    return listing([f"{first} to {last}" if first != last else str(first) for first, last in spans], _MOST)
