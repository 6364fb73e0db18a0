"""How trouble passed from one departure to another, and which departures were there before it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kb.clm.facts.relation import Patterns
from kb.clm.grounding.match import match
from kb.clm.grounding.templates import ANY, SEED
from kb.clm.model import Event
from kb.clm.queries.causes.absences import EVEN, Absence
from kb.clm.queries.causes.course import Course, GroundVariable, variable_of
from kb.clm.queries.causes.departures import Departure, Departures, last_change
from kb.clm.queries.causes.upstream import Upstream, patience

# A quantity was already amiss if it had spent this share of so many ticks on the same side of its band.
_CHRONIC_SHARE, _CHRONIC_TICKS = 0.25, 30

# For each departure, those whose trouble led to it, each with the variables in between that stood still.
Sources = dict[Departure, dict[Departure, tuple[GroundVariable, ...]]]


def sources(course: Course, upstream: Upstream, found: Departures) -> Sources:
    """Trouble passes by an active formula that brings a change about or holds one off, and by an absence."""
    model, passed = course.model, Sources()
    for effect in (one for own in found.values() for one in own):
        against = effect.absence.influences if effect.absence else []
        passed[effect] = {
            source: ()
            for one in (*effect.causes, *(one for one in against if not model.formulas[one.formula].effect.positive))
            if (source := last_change(course, found, one.cause)) and source is not effect
            if effect.tick - source.tick <= patience(model, model.formulas[one.formula])
        }
    for source in passed:
        for effect, between in _after_absence(course, upstream, found, source):
            passed[effect].setdefault(source, between)
    return passed


def _after_absence(
    course: Course, upstream: Upstream, found: Departures, source: Departure
) -> Iterator[tuple[Departure, tuple[GroundVariable, ...]]]:
    """What departed downstream while an absence lasted. No formula shows that, since its cause never came.

    What would have followed the missing event is stuck as well, so the search goes on through those variables.
    """
    if source.change or not source.absence:
        return
    pending, seen = [(source.absence.event, tuple[GroundVariable, ...](), source.absence.last)], {source.variable}
    for missing, between, last in pending:
        stuck = _would_have_followed(course, missing, source.absence.last - source.tick + 1)
        for effect, ticks in upstream.effects.get(variable_of(course.model, missing), {}).items():
            during = [one for one in found[effect] if source.tick <= one.tick <= last + ticks and one is not source]
            yield from ((one, between) for one in during)
            if effect in stuck and effect not in seen and not during:
                seen.add(effect)
                pending.append((stuck[effect], (*between, effect), last + ticks))


def _would_have_followed(course: Course, event: Event, ticks: int) -> dict[GroundVariable, Event]:
    """The changes that some formula makes likelier than not, given an event, by their variables.

    A value that the event starts would have held for so many ticks.
    """
    model, numbering, reading = course.model, course.numbering, replace(course.reading, timed=False)
    predicate, following = model.predicates[event.predicate], dict[GroundVariable, Event]()
    holding = [event._replace(predicate=predicate.state)] if predicate.form == "starts" and predicate.state else []
    seeds = Patterns.of_events(numbering.rows([event, *holding]))
    for template in (one for one in course.templates if one.outline.conditions[0].positive):
        for at in (at for at in template.timed if template.outline.conditions[at].positive):
            found = match(template, reading, seeds, at)
            effects = found.events(0, numbering.width)
            chances = found.widths * np.where(found.rows[:, SEED] > 0, ticks, 1)
            is_likely = (course.rates[found.formulas] * chances > EVEN) & (effects[:, :-1] != ANY).all(axis=1)
            following |= {variable_of(model, one): one for one in numbering.events(effects[is_likely])}
    return following


def echoes(course: Course, found: Departures) -> set[Departure]:
    """The absences that only a stuck cause called for. One fault, that of the cause, accounts for both."""
    model, stuck = course.model, defaultdict[GroundVariable, list[Absence]](list)
    waiting = [(one, one.absence) for own in found.values() for one in own if one.absence]
    for one, absence in waiting:
        stuck[one.variable] += [absence] * (not one.change and absence.surprise > EVEN)
    echoing = set()
    for one, absence in waiting:
        pressing = [cause for cause in absence.influences if model.formulas[cause.formula].effect.positive]
        middle = (absence.event.tick + absence.last) // 2
        if pressing and absence.surprise > one.own:
            cause = max(pressing, key=lambda cause: cause.rate).cause
            others = stuck[variable_of(model, cause)] if model.predicates[cause.predicate].lasts else ()
            if any(other is not absence and other.event.tick <= middle <= other.last for other in others):
                echoing.add(one)
    return echoing


def is_background(course: Course, one: Departure, since: int) -> bool:
    """Whether a departure began before the tick from which it could have mattered, or only repeats what was so then.

    A quantity that is outside its band at its first reading may have been so for any time.
    """
    if one.tick < since or not course.model.band(*one.variable):
        return one.tick < since
    if one.change is None:
        return True
    last = max(since - 1, course.beginning)
    first = max(last - _CHRONIC_TICKS, course.beginning)
    runs = [(run, min(end, last) - max(run.tick, first) + 1) for run, end in course.held(one.variable, (first, last))]
    same = sum(ticks for run, ticks in runs if run.args == one.change.args)
    return same > _CHRONIC_SHARE * sum(ticks for _, ticks in runs)
