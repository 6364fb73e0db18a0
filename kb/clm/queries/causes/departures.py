"""Each change and each absence of some variables, with its surprise."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kb.clm.model import Event
from kb.clm.queries.causes.absences import Absence, absences
from kb.clm.queries.causes.course import Course, GroundVariable, Influence, variable_of
from kb.clm.queries.causes.cycles import started_from_outside
from kb.clm.time import Span


@dataclass(eq=False, slots=True)
class Departure:
    """A `change`, an `absence`, or a change and then the absence of the change back.

    `own` is the surprise of the change alone, and `prior` the number of its largest prior. `causes` are the change's
    active ones, and `reason` the strongest of those, if together they outweigh the priors.
    """

    variable: GroundVariable
    tick: int
    change: Event | None = None
    own: float = 0.0
    prior: int | None = None
    is_hypothesised: bool = False
    causes: list[Influence] = field(default_factory=list)
    reason: Influence | None = None
    absence: Absence | None = None

    @property
    def surprise(self) -> float:
        return self.own + (self.absence.surprise if self.absence else 0.0)


# Each variable's departures, in order of time.
Departures = Mapping[GroundVariable, Sequence[Departure]]


def departures(course: Course, spans: Mapping[GroundVariable, Span]) -> Departures:
    """Those within each variable's span, and that of the value with which the span begins.

    A quantity's coming back into its band is no departure.
    """
    model, spans = course.model, dict(spans)
    for variable, (first, last) in spans.items():
        for event, _ in course.held(variable, (first, first)) if course.declared(variable).lasts else ():
            spans[variable] = max(event.tick, course.beginning), last
    found: dict[GroundVariable, list[Departure]] = {variable: [] for variable in spans}
    for one in _changes(course, course.changes(spans)):
        if not (one.change and one.change.args[-1:] == ("ok",) and model.band(*one.variable)):
            found[one.variable].append(one)
    alone = []
    for absence in absences(course, spans):
        variable, first = variable_of(model, absence.event), absence.event.tick
        before = last_change(course, found, absence.event) if course.declared(variable).lasts else None
        if before and not before.absence and first <= before.tick + 1:
            before.absence = absence
        else:
            alone.append(Departure(variable, first, absence=absence))
    for one in alone:
        found[one.variable].append(one)
    return {variable: sorted(own, key=lambda one: one.tick) for variable, own in found.items()}


def last_change(course: Course, found: Departures, event: Event) -> Departure | None:
    """The change that an event's variable last made by its tick. A plain event is only ever itself."""
    variable = variable_of(course.model, event)
    own = found.get(variable, ())
    for at in reversed(range(bisect_right(own, event.tick, key=lambda one: one.tick))):
        if own[at].change:
            return own[at] if own[at].tick == event.tick or course.declared(variable).lasts else None
    return None


def _changes(course: Course, events: list[Event]) -> list[Departure]:
    rows = course.numbering.rows(events)
    entries = started_from_outside(course.model, events, course.entries(rows))
    surprises, supposed = entries.surprise(holds=True).tolist(), (course.hypothesised.rows_of(rows) >= 0).tolist()
    made = [
        Departure(variable_of(course.model, event), event.tick, event, own, entries.largest_prior.get(at), supposed[at])
        for at, (event, own) in enumerate(zip(events, surprises, strict=True))
    ]
    for one in entries.influences:
        made[one.effect].causes += [one] * course.model.formulas[one.formula].effect.positive
    for departure, is_caused in zip(made, (entries.caused > entries.prior).tolist(), strict=True):
        if is_caused:
            departure.reason = max(departure.causes, key=lambda one: (one.rate, one.cause.tick, one.cause))
    return made
