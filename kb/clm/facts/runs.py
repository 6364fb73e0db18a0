"""What a question's evidence says about the runs of states and signals: where each began, and what is simply given."""

from __future__ import annotations

import numpy as np

from kb.clm.facts.evidence import FALSE, TRUE, Evidence
from kb.clm.facts.joins import Ints, Mask
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.model import Event


def beginnings(evidence: Evidence, events: Ints) -> Ints:
    """The events, with each that lies in a stored run of a state moved back to the run's first tick."""
    lasts = evidence.numbering.forms("state", "signal")[events[:, 0]].nonzero()[0]
    if not len(lasts):
        return events
    facts, moved = evidence.facts.fetch(Patterns.of_events(events[lasts])).true, events.copy()
    rows = facts.rows_of(events[lasts])
    moved[lasts[rows >= 0], -1] = facts.first[rows[rows >= 0]]
    return moved


def changed(evidence: Evidence, events: Ints, change: str) -> Ints:
    """The same events, as the `starts` or the `ends` of their states."""
    return np.column_stack([evidence.numbering.changes(change)[events[:, 0]], events[:, 1:]])


def of_any_value(evidence: Evidence, relation: Relation | None, events: Ints) -> Ints:
    """For each event of a signal, a row that holds it with whatever value, or -1. Without a relation, of the facts."""
    found = np.full(len(events), -1)
    arities = np.array([len(one.types) for one in evidence.numbering.predicates])[events[:, 0]]
    for arity in set(arities.tolist()):
        own = (arities == arity).nonzero()[0]
        patterns = Patterns.of_events(events[own]).on(range(arity))
        runs = (evidence.facts.fetch(patterns).true if relation is None else relation).overlapping(patterns)
        found[own[runs.pattern]] = runs.row
    return found


def unread(evidence: Evidence) -> list[Event]:
    """The question's events that ask for a signal's value before its first reading."""
    rows = evidence.numbering.rows(evidence.events.values())
    rows = rows[evidence.numbering.forms("signal")[rows[:, 0]]]
    return evidence.numbering.events(rows[(of_any_value(evidence, None, rows) < 0) & (evidence.values(rows) == FALSE)])


def is_given(evidence: Evidence, events: Ints, values: Ints) -> Mask:
    """Which events are no events to explain: context, and a signal up to its first reading."""
    numbering = evidence.numbering
    given = numbering.is_context[events[:, 0]] & ~numbering.forms("state")[events[:, 0]]
    states = numbering.changes(None)[events[:, 0]]
    is_start = numbering.forms("starts")[events[:, 0]]
    asked = (
        numbering.forms("signal")[states]
        & np.where(is_start, values == FALSE, (states == events[:, 0]) & (values == TRUE))
    ).nonzero()[0]
    if len(asked):
        before = np.column_stack([states[asked], events[asked, 1:-1], events[asked, -1] - 1])
        is_first = (of_any_value(evidence, None, before) < 0) & (evidence.values(before) == FALSE)
        given[asked] |= is_first & (evidence.values(changed(evidence, events[asked], "starts")) == FALSE)
    return given
