"""The true events that a trace shares out, and the event that answers for each fact that a formula can rest on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from kb.clm.facts.evidence import Evidence
from kb.clm.facts.joins import Ints, Mask
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.facts.runs import changed, of_any_value


@dataclass(frozen=True, slots=True)
class TrueEvents:
    """`events` are in order of time and name. `facts` has all that is true, and `owners` an event for each of its rows.

    An event answers for itself, the start of a state for the whole run, and the start of a signal's value for the end
    of the one before. Nothing answers for context, a static fact, or what held before its log began: those have -1.
    """

    events: Ints
    is_hypothesised: Mask
    facts: Relation
    owners: Ints


def true_events(evidence: Evidence, hypothesised: Ints) -> TrueEvents:
    numbering = evidence.numbering
    stated = evidence.facts.fetch(Patterns.of_predicates(range(len(numbering.predicates)))).true
    facts = stated + Relation.of_events(hypothesised)
    lasts, is_timed = (
        numbering.forms("state", "signal"),
        np.array([one.kind != "static" for one in numbering.predicates]),
    )
    is_event = (is_timed & ~(lasts | numbering.is_implied | numbering.is_context))[facts.keys[:, 0]]
    rows = is_event.nonzero()[0]
    rows = rows[numbering.order(facts.starts(rows))]
    events, others = facts.only(rows), facts.only(~is_event)
    if len(others) and evidence.model.states:
        is_run = lasts[others.keys[:, 0]]
        runs = Patterns((), others.keys[is_run], others.first[is_run], others.last[is_run]).merged()
        others = Relation(*runs[1:]) + others.only(~is_run)
    owners, starts = np.full(len(others), -1), changed(evidence, others.starts(np.arange(len(others))), "starts")
    is_run, is_end = lasts[others.keys[:, 0]], numbering.is_implied[others.keys[:, 0]]
    owners[is_run], owners[is_end] = events.rows_of(starts[is_run]), of_any_value(evidence, events, starts[is_end])
    return TrueEvents(
        facts.starts(rows), rows >= len(stated), events + others, np.concatenate([np.arange(len(rows)), owners])
    )
