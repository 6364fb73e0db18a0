"""What did not come: stretches of ticks in which active formulas should have produced an event, and none did."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from kb.clm.facts.joins import Floats, Ints, distinct, ranges, totals
from kb.clm.facts.relation import Patterns, Runs
from kb.clm.grounding.match import Matches
from kb.clm.grounding.templates import ANY, FIRST, LAST, SEED
from kb.clm.model import Event
from kb.clm.queries.causes.course import Course, GroundVariable, Influence, variable_of
from kb.clm.time import ALWAYS, Span, merged

# The surprise of what was as likely as not.
EVEN = math.log(2) + 1e-9


class Absence(NamedTuple):
    """`event` was due from its own tick until `last`. `influences` are those of the formulas for and against it."""

    event: Event
    last: int
    surprise: float
    influences: list[Influence]


def absences(course: Course, spans: Mapping[GroundVariable, Span]) -> list[Absence]:
    """The absences of some variables' changes, each within its span.

    Being within its band is what a quantity should do: its failing to leave is no absence, and its failing to come
    back is one even by its prior alone.
    """
    due = defaultdict(list)
    for _, seeds in course.seeds(spans):
        for found in course.active(seeds):
            if found.template.outline.conditions[0].positive:
                for event, last in _missed(course, found, seeds):
                    due[event.predicate, event.args].append((event.tick, last))
    stretches = [(Event(*key, first), last) for key in sorted(due) for first, last in merged(due[key])]
    if not stretches:
        return []
    rows = course.numbering.rows(event for event, _ in stretches)
    patterns = Patterns.of_events(rows)._replace(last=np.array([last for _, last in stretches]))
    owner, ticks, lengths = _pieces(course, patterns)
    entries = course.entries(np.column_stack([rows[owner, :-1], ticks]))
    surprises = totals(owner, entries.surprise(holds=False) * lengths, len(rows)).tolist()
    found_absences = [Absence(*one, surprise, []) for one, surprise in zip(stretches, surprises, strict=True)]
    for one in entries.influences:
        found_absences[owner[one.effect]].influences.append(one._replace(rate=one.rate * lengths[one.effect]))
    return found_absences


def _missed(course: Course, found: Matches, seeds: Patterns) -> Iterator[tuple[Event, int]]:
    """The stretches of whole windows that passed without the effect, where that was less likely than not."""
    model, numbering, key = course.model, course.numbering, found.template.outline.conditions[0].key
    for number in set(found.rows[:, key[0]].tolist()):
        own, predicate = found._replace(rows=found.rows[found.rows[:, key[0]] == number]), numbering.predicates[number]
        effects = own.events(0, numbering.width)
        # A formula that leaves a signal's new value open expects no event in particular.
        own = own._replace(rows=own.rows[(effects[:, :-1] != ANY).all(axis=1)])
        events = numbering.events(own.events(0, numbering.width))
        is_banded = np.array([model.band(*variable_of(model, event)) is not None for event in events], np.bool_)
        is_ok = np.array([event.args[-1:] == ("ok",) for event in events], np.bool_)
        own = own._replace(rows=own.rows[np.where(is_banded, is_ok, bool(found.template.timed))])
        if not len(own.rows):
            continue
        rows, keys = own.rows, own.events(0, numbering.width)[:, :-1]
        first = np.maximum(rows[:, FIRST], course.beginning)
        last = np.minimum(rows[:, LAST] + own.widths - 1, seeds.last[rows[:, SEED]])
        runs = _possible(course, predicate.name, Patterns(tuple(range(numbering.width)), keys, first, last))
        widths = own.widths[runs.pattern]
        windows = runs.last - runs.first + 2 - widths
        with np.errstate(invalid="ignore"):
            expected: Floats = windows * widths * course.rates[own.formulas[runs.pattern]]
        runs = runs.only((windows > 0) & (expected > EVEN))
        missing = numbering.events(np.column_stack([keys[runs.pattern], runs.first]))
        yield from zip(missing, runs.last.tolist(), strict=True)


def _possible(course: Course, name: str, asked: Patterns) -> Runs:
    """The parts of some spans in which an event of one predicate could have come, and is known not to have."""
    predicate = course.model.predicates[name]
    known = course.evidence.covered.overlapping(asked.on([0]))
    patterns = asked.within(known)
    if predicate.state:
        # A change needs the opposite a tick before, so the state is looked at from then.
        values = patterns.values.copy()
        values[:, 0] = course.numbering[predicate.state]
        patterns = patterns._replace(values=values, first=patterns.first - 1)
        if course.model.predicates[predicate.state].form == "signal":
            patterns = patterns._replace(first=np.maximum(patterns.first, _first_readings(course, patterns, name)))
    true = course.true(patterns)
    runs = true.overlapping(patterns) if predicate.form == "ends" else true.gaps(patterns)
    return runs._replace(pattern=known.pattern[runs.pattern], first=runs.first + bool(predicate.state))


def _first_readings(course: Course, patterns: Patterns, name: str) -> Ints:
    """For each pattern of a signal, the first of its ticks at which the signal has any value."""
    whole = patterns.on(range(len(course.model.predicates[name].types)))
    held, first = course.true(whole).overlapping(whole), np.full(len(patterns.first), ALWAYS[1])
    np.minimum.at(first, held.pattern, held.first)
    return first


def _pieces(course: Course, stretches: Patterns) -> tuple[Ints, Ints, Ints]:
    """The stretches cut wherever a rate changes: each piece's stretch, its first tick, and its length."""
    everyone = np.arange(len(stretches.first))
    cuts = [np.column_stack([everyone, stretches.first]), np.column_stack([everyone, stretches.last + 1])]
    for found in course.active(stretches):
        seed = found.rows[:, SEED]
        for edge in (found.rows[:, FIRST], found.rows[:, LAST] + 1):
            start = np.maximum(edge, stretches.first[seed])
            stop = np.minimum(edge + found.widths, stretches.last[seed] + 1)
            # The rate of a cause at one tick is the same all through its window.
            stop = np.where(found.rows[:, FIRST] == found.rows[:, LAST], np.minimum(stop, start + 1), stop)
            owner, ticks = ranges(start, stop, course.reading.most)
            cuts.append(np.column_stack([seed[owner], ticks]))
        closes = found.rows[:, LAST] + found.widths
        cuts.append(np.column_stack([seed, np.minimum(closes, stretches.last[seed] + 1)]))
    points = distinct(np.concatenate(cuts))[0]
    owner, ticks = points[np.lexsort(points.T[::-1])].T
    is_piece = owner[:-1] == owner[1:]
    return owner[:-1][is_piece], ticks[:-1][is_piece], np.diff(ticks)[is_piece]
