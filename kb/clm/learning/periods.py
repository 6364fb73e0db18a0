"""What a log implies about time: the lags to try, the ticks that can be used, and which of those are held out."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kb.clm.facts.joins import codes
from kb.clm.learning.event_types import EventType
from kb.clm.learning.fitting import require_events
from kb.clm.learning.links import LagRange
from kb.clm.learning.log import Log
from kb.clm.model import LONGEST_LAG
from kb.clm.time import ALWAYS, Span, length, overlap
from kb.errors import InputError

_LADDER = 4
_LEAST_REACH = 64


def ladder(reach: int, step: int) -> list[LagRange]:
    """
    >>> ladder(20, step=1), ladder(5000, step=1000)
    ([(1, 1), (1, 4), (1, 16), (1, 20)], [(1, 1000), (1, 4000), (1, 5000)])
    """
    return [*((1, last) for last in (step * _LADDER**n for n in range(reach.bit_length())) if last < reach), (1, reach)]


def resolution(predicates: Sequence[str], log: Log) -> int:
    """The ticks between two times that the log can state: 1,000 for whole seconds that are written as milliseconds."""
    return max(int(np.gcd.reduce(np.diff(np.concatenate([log.facts[name][:, 0] for name in predicates])))), 1)


def started(log: Log) -> Log:
    """The log with time starting where it does. Otherwise a long window would leave no tick with all causes known."""
    require_events(log)
    if log.model.start is not None or any(predicate.kind == "open" for predicate in log.model.predicates.values()):
        return log
    start = min(spans[0][0] for spans in log.coverage.values() if spans)
    return replace(log, model=replace(log.model, start=start), start=start)


def covered_together(log: Log) -> tuple[list[str], list[str]]:
    """The logged predicates to search, and those whose coverage would cost the others over half of their ticks."""
    timed = [name for name, one in log.model.predicates.items() if one.kind == "logged" and one.form != "ends"]
    if not (logged := [name for name in timed if len(log.facts[name])]):
        raise InputError("discovery needs events, or states that start, and the log has none")
    logged.sort(key=lambda name: -len(log.events(name, log.coverage[name])))
    common, left_out = list(log.coverage[logged[0]]), []
    for name in logged:
        if 2 * length(shared := overlap(common, log.coverage[name])) >= length(log.coverage[logged[0]]):
            common = shared
        else:
            left_out.append(name)
    return [name for name in logged if name not in left_out], left_out


def usual_gap(types: Sequence[EventType], step: int, log: Log) -> int:
    """The window that takes 19 in 20 events back to the last one about their subjects, rounded up on the ladder."""
    families = defaultdict(list)
    for own in types:
        events = own.among(log.facts[own.predicate], log)
        families[own.subjects].append(np.column_stack([own.subjects_of(events), events[:, 0]]))
    gaps = []
    for tables in families.values():
        table = np.vstack(tables)
        steps = np.diff(table[np.argsort(codes(table)[0])], axis=0)
        gaps.append(steps[~steps[:, :-1].any(axis=1), -1])
    usual = max(np.quantile(np.concatenate([*gaps, [0]]), 0.95) / step, _LEAST_REACH)
    return min(step * int(_LADDER ** math.ceil(math.log(usual, _LADDER) - 1e-9)), LONGEST_LAG)


def within_reach(wanted: int, predicates: Sequence[str], log: Log) -> tuple[int, list[Span]]:
    """The longest lag, up to the wanted one, that leaves most ticks with all their causes known; and those ticks."""
    common = [(log.start, ALWAYS[1])]
    for name in predicates:
        common = overlap(common, log.coverage[name])
    reach = max(min(wanted, length(common) - 1), 1)
    while True:
        usable = common
        for name in predicates:
            usable = overlap(usable, log.known_after(name, 0, reach))
        if reach == 1 or 4 * length(usable) >= 3 * length(common):
            return reach, usable
        reach //= 2


def split(usable: list[Span], predicates: Sequence[str], held_out: float, log: Log) -> tuple[list[Span], list[Span]]:
    ticks = np.sort(np.concatenate([log.events(name, usable)[:, 0] for name in predicates]))
    if not len(ticks) or ticks[0] == ticks[-1]:
        raise InputError(
            "discovery needs events at two covered ticks at least: earlier ones to fit, later ones to check"
        )
    cut = max(int(ticks[int(len(ticks) * (1 - held_out))]), int(ticks[0]) + 1)
    return overlap(usable, [(ALWAYS[0], cut - 1)]), overlap(usable, [(cut, ALWAYS[1])])
