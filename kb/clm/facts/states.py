"""From what facts state of a state or a signal, to what holds.

Facts come as intervals, changes and readings, in any order and over any number of loads, so they are kept as they were
stated. Reasoning sees something tidier: each longest *run* of ticks in which a state holds, and the `starts` and `ends`
events at its two ends. A state holds at the tick of its start, and no longer at the tick of its end. The work follows
the number of statements, and never that of ticks. docs/facts.md gives the rules as a user meets them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kb.clm.facts.joins import Ints, Mask, among, codes, distinct
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.model import Predicate
from kb.clm.time import ALWAYS, Span

# A statement or a row is about the state itself, its start or its end.
ITSELF, STARTS, ENDS = 0, 1, 2
# The `end` of a statement that is no interval, and the `moment` of one that is made as its tick begins.
NONE = int(np.iinfo(np.int64).min)


class Statements(NamedTuple):
    """The facts of one state or signal, in the order of their loads. An interval is a start that has an `end`.

    `moment` orders the statements within one tick.
    """

    about: Ints
    args: Ints
    tick: Ints
    moment: Ints
    end: Ints
    holds: Mask

    def only(self, which: Mask | Ints) -> Statements:
        return Statements(*(column[which] for column in self))  # type: ignore[arg-type]

    def span(self, until: int) -> Span | None:
        """The first and the last tick up to `until` of which they say something."""
        last = np.where(self.end == NONE, self.tick, np.maximum(self.end, self.tick + 1))[self.tick <= until]
        return (int(self.tick.min()), min(until, int(last.max()))) if len(last) else None


def held(state: Predicate, stated: Statements, coverage: Sequence[Span], until: int = ALWAYS[1]) -> Ints:
    """What holds up to a tick. Each row has what it is about, the arguments, a first and a last tick, and its truth.

    Two intervals that overlap, of a state without arguments:

    >>> nothing, both = np.zeros((2, 0), int), np.ones(2, int)
    >>> stated = Statements(STARTS * both, nothing, np.array([3, 4]), NONE * both, np.array([6, 9]), both > 0)
    >>> held(Predicate("Down", (), "logged", "state"), stated, [(0, 20)]).tolist()
    [[0, 3, 8, 1], [1, 3, 3, 1], [2, 9, 9, 1]]
    """
    stated = stated.only(stated.tick <= until)
    if (span := stated.span(until)) is None:
        return np.zeros((0, len(state.types) + 4), np.int64)
    # Context is never unknown: it stays as it was last seen.
    log = _Log([((coverage or [span])[0][0], ALWAYS[1])] if state.context else coverage or [span])
    last = ALWAYS[1] if state.context else until
    if state.kind == "open":
        true, false = _observed(stated)
    else:
        true = _values(stated, log) if state.form == "signal" else _runs(stated, log)
        false = stated.only(~stated.holds & ~log.covers(stated.tick))
    runs = np.concatenate(true)
    denials = distinct(np.column_stack([false.about, false.args, false.tick]))[0]
    denials = denials[~_is_within(denials, runs)]
    rows = np.concatenate([runs, np.column_stack([denials, denials[:, -1]])])
    rows = np.column_stack(
        [
            rows[:, :-1],
            np.where((rows[:, -1] >= until) & (rows[:, 0] == ITSELF), last, rows[:, -1]),
            np.arange(len(rows)) < len(runs),
        ]
    )
    return rows[rows[:, -3] <= until]


def reaching_back(coverage: Sequence[Span]) -> list[Span]:
    """A state's coverage as reasoning sees it: nothing changes before its log begins."""
    return [(ALWAYS[0], coverage[0][1]), *coverage[1:]]


class _Log:
    """The ticks that a state's log covers, from the one at which it begins."""

    def __init__(self, coverage: Sequence[Span]) -> None:
        self.begins = coverage[0][0]
        self._spans = Relation.of_spans((0, span) for span in reaching_back(coverage))

    def covers(self, ticks: Ints) -> Mask:
        return self._spans.rows_of(np.column_stack([np.zeros_like(ticks), ticks])) >= 0

    def sees_change_at(self, ticks: Ints) -> Mask:
        """A reading after a gap may differ from the one before it, but nobody knows when the change came."""
        return self.covers(ticks) & self.covers(ticks - 1)

    def within(self, runs: Ints) -> Ints:
        """The covered parts of some runs."""
        parts = self._spans.overlapping(Patterns((0,), np.zeros((len(runs), 1), np.int64), runs[:, -2], runs[:, -1]))
        return np.column_stack([runs[parts.pattern, :-2], parts.first, parts.last])


def _runs(stated: Statements, log: _Log) -> list[Ints]:
    """The runs and the changes of a logged state."""
    stated = stated.only(stated.holds | (stated.about == ITSELF))
    intervals = _intervals(stated)
    runs = _merged(intervals, _until_ended(stated, intervals))
    runs = runs[runs[:, -1] >= log.begins - 1]
    first, said_to_start = runs[:, -2], among(runs[:, :-1], _events(stated.only(stated.about == STARTS)))
    is_given = (first < log.begins) | ((first == log.begins) & ~said_to_start)
    starts = runs[~is_given & (said_to_start | log.sees_change_at(first)), :-1]
    ends = _after(runs[runs[:, -1] < ALWAYS[1]])
    said_to_end = among(ends, np.concatenate([_events(stated.only(stated.about == ENDS)), _after(intervals)]))
    runs[is_given, -2] = ALWAYS[0]
    # Outside the coverage a state is known only where a fact says in so many words that it holds.
    said = _events(stated.only(stated.holds & (stated.about != ENDS) & ~log.covers(stated.tick)))
    said = np.concatenate([intervals, _ticks(said[_is_within(said, runs)])])
    known = _merged(log.within(runs), said[said[:, -1] >= log.begins])
    return _rows(known, starts, ends[said_to_end | log.sees_change_at(ends[:, -1])])


def _until_ended(stated: Statements, intervals: Ints) -> Ints:
    """The runs that changes and readings give: from each start or true reading, to the next end or false reading."""
    when = np.column_stack([stated.args, stated.tick, stated.moment])
    key, order = codes(stated.args)[0], codes(when)[0]
    is_interval, is_rising = stated.end != NONE, stated.holds & (stated.about != ENDS)
    # One dump lists an alarm as raised, and a later one lists the same alarm as cleared.
    is_repeat = (stated.about == STARTS) & np.isin(order, order[is_interval])
    rises, falls = is_rising & ~is_repeat, ~is_rising
    # A start and an end at one moment are a blip if the state did not hold, and else a break too short to show.
    is_tied = np.isin(order, np.intersect1d(order[rises], order[falls]))
    blips = _ticks(_events(stated.only(rises & is_tied)))
    by_time = np.lexsort((stated.about != ENDS, order))
    earliest = by_time[np.append(True, np.diff(key[by_time]) != 0)]
    ended = stated.only(earliest[(stated.about[earliest] == ENDS) & ~is_tied[earliest]])
    from_the_outset = np.column_stack([ended.args, np.full(len(ended.tick), ALWAYS[0]), ended.tick - 1])

    chain = by_time[((rises | falls) & ~is_tied)[by_time]]
    follows_rise = np.append(False, rises[chain[:-1]] & (np.diff(key[chain]) == 0))[: len(chain)]
    risen = stated.only(chain[rises[chain]])
    stop = _next(when[chain[rises[chain]]], when[chain[falls[chain]]], stated.args.shape[1])
    # An interval's end ends what a reading saw, but not another interval that overlaps it and is still open.
    later = np.column_stack([risen.args, risen.tick + (risen.moment == NONE)])
    cleared = _next(later, distinct(_after(intervals))[0], stated.args.shape[1])
    stop = np.where(risen.about == ITSELF, np.minimum(stop, cleared), stop)
    stop = np.maximum(stop, risen.tick + ~follows_rise[rises[chain]])
    runs = np.column_stack([risen.args, risen.tick, stop - 1])
    return np.concatenate([from_the_outset, blips, runs[stop > risen.tick]])


def _next(these: Ints, those: Ints, width: int) -> Ints:
    """For each row, the tick of the first of those sorted rows that has its `width` arguments and is no earlier."""
    ticks = np.full(len(these), ALWAYS[1] + 1)
    if len(those):
        own, other = codes(these, those)
        at = other.searchsorted(own)
        found = those.take(at, axis=0, mode="clip")
        fits = (at < len(those)) & (found[:, :width] == these[:, :width]).all(axis=1)
        ticks[fits] = found[fits, width]
    return ticks


def _values(stated: Statements, log: _Log) -> list[Ints]:
    """The runs and the changes of a signal, whose last argument is its value."""
    stated = stated.only(np.lexsort((stated.about, stated.moment, stated.tick, codes(stated.args[:, :-1])[0])))
    readings = stated.only(np.append(np.diff(codes(stated.args[:, :-1])[0]) | np.diff(stated.tick), 1) != 0)
    changes = readings.only(np.append(1, np.diff(codes(readings.args)[0])) != 0)
    is_followed = np.append(np.diff(codes(changes.args[:, :-1])[0]) == 0, False)
    runs = np.column_stack(
        [changes.args, changes.tick, np.where(is_followed, np.roll(changes.tick, -1) - 1, ALWAYS[1])]
    )
    is_seen = np.roll(is_followed, 1) & log.sees_change_at(changes.tick)
    is_real = (is_seen | (changes.about == STARTS)) & (changes.tick >= log.begins)
    said = _ticks(_events(readings.only(readings.tick >= log.begins)))
    known = _merged(log.within(runs[runs[:, -1] >= log.begins - 1]), said)
    return _rows(known, runs[is_real, :-1], _after(runs[is_followed & np.roll(is_real, -1)]))


def _observed(stated: Statements) -> tuple[list[Ints], Statements]:
    """What is true of an open state, and what is false. Silence says nothing, so only intervals last."""
    true, intervals = stated.only(stated.holds), _merged(_intervals(stated))
    starts, ends = (distinct(_events(true.only(true.about == about)))[0] for about in (STARTS, ENDS))
    # A change in the midst of an interval is that of another interval, which merges with it.
    just_before = np.column_stack([starts[:, :-1], starts[:, -1] - 1])
    starts = starts[~(_is_within(just_before, intervals) & _is_within(starts, intervals))]
    ends = distinct(np.concatenate([ends[~_is_within(ends, intervals)], _after(intervals)]))[0]
    runs = _merged(intervals, _ticks(_events(true.only(true.about != ENDS))))
    return _rows(runs, starts, ends), stated.only(~stated.holds)


def _is_within(events: Ints, runs: Ints) -> Mask:
    return Relation(runs[:, :-2], runs[:, -2], runs[:, -1]).rows_of(events) >= 0


def _intervals(stated: Statements) -> Ints:
    """One that is shorter than a tick lasts one tick."""
    some = stated.only(stated.end != NONE)
    return np.column_stack([some.args, some.tick, np.maximum(some.end - 1, some.tick)])


def _events(stated: Statements) -> Ints:
    return np.column_stack([stated.args, stated.tick])


def _ticks(events: Ints) -> Ints:
    """Events as runs of one tick."""
    return np.column_stack([events, events[:, -1]])


def _after(runs: Ints) -> Ints:
    """The event with which each run ends."""
    return np.column_stack([runs[:, :-2], runs[:, -1] + 1])


def _merged(*tables: Ints) -> Ints:
    runs = np.concatenate(tables)
    return np.column_stack(Patterns((), runs[:, :-2], runs[:, -2], runs[:, -1]).merged()[1:])


def _rows(runs: Ints, starts: Ints, ends: Ints) -> list[Ints]:
    tables = {ITSELF: runs, STARTS: _ticks(starts), ENDS: _ticks(ends)}
    return [np.column_stack([np.full(len(table), about), table]) for about, table in tables.items()]
