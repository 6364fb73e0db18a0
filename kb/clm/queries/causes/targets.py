"""What a ranking is asked about, and when its trouble began."""

from __future__ import annotations

from typing import NamedTuple

from kb.clm.facts.evidence import TRUE
from kb.clm.model import Event
from kb.clm.queries.causes.course import Course, GroundVariable, variable_of
from kb.clm.queries.causes.upstream import patience
from kb.clm.time import ALWAYS, Span
from kb.errors import InputError, quoted


class Trouble(NamedTuple):
    """A target's variable, from the tick at which its trouble began to the last that matters. `event` is its onset."""

    variable: GroundVariable
    span: Span
    event: Event


def trouble(course: Course, target: Event | GroundVariable) -> Trouble:
    """The trouble of an event, or that of a variable's latest value. If that is its usual one, of the one before."""
    model = course.model
    if isinstance(target, Event):
        rows = course.numbering.rows([target])
        if course.evidence.values(rows)[0] != TRUE:
            raise InputError(f"the facts do not say that {model.spell(target)} is true, so it has no causes to rank")
        variable, now = variable_of(model, target), target.tick
        if not model.predicates[target.predicate].lasts:
            return Trouble(variable, (now, now), target)
        runs = [event for event, _ in course.held(variable, (now, now))]
    else:
        variable, now = target, course.evidence.last_observed
        if course.declared(variable).lasts:
            runs = [event for event, _ in course.held(variable, (ALWAYS[0], now))]
        else:
            runs = course.changes({variable: (ALWAYS[0], now)})
            now = runs[-1].tick if runs else now
        if not runs:
            raise InputError(f"no fact says that {quoted(str(variable))} ever held, so it has no causes to rank")
    onset, now = (runs[-2], runs[-1].tick - 1) if _is_back_to_usual(course, variable, runs) else (runs[-1], now)
    first = max(onset.tick, course.beginning)
    return Trouble(variable, (first, now), onset._replace(tick=first))


def _is_back_to_usual(course: Course, variable: GroundVariable, runs: list[Event]) -> bool:
    """Whether a signal's latest value is within its band, or else likelier to start by itself than the one before.

    Where the priors do not tell, the usual value is the first that it had.
    """
    if len(runs) < 2 or course.declared(variable).form != "signal":
        return False
    if course.model.band(*variable):
        return runs[-1].args[-1] == "ok"
    starts = course.numbering.rows(run._replace(predicate=course.changing(variable)[0]) for run in runs[-2:])
    before, latest = course.entries(starts).prior.tolist()
    return latest > before or (latest == before and runs[-1].args == runs[0].args)


def chain_behind(course: Course, found: Trouble, longest: int) -> dict[GroundVariable, int]:
    """The earliest tick of each variable on the chain of strongest causes that explains a target's onset."""
    model, variable, tick = course.model, found.variable, found.span[0]
    began, seen = {variable: tick}, set[Event]()
    changes = course.changes({variable: (tick, tick)})
    while changes and changes[-1] not in seen and len(seen) < longest:
        seen.add(event := changes[-1])
        began[variable_of(model, event)] = event.tick
        entries = course.entries(course.numbering.rows([event]))
        causes = [one for one in entries.influences if model.formulas[one.formula].effect.positive]
        if not causes or entries.caused[0] <= entries.prior[0]:
            break
        strongest = max(causes, key=lambda one: (one.rate, one.cause.tick, one.cause))
        earliest = max(event.tick - patience(model, model.formulas[strongest.formula]), course.evidence.since)
        changes = course.changes({variable_of(model, strongest.cause): (earliest, strongest.cause.tick)})
    return began
