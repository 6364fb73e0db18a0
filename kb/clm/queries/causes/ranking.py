"""Ranking the variables upstream of some targets by how far they departed from the model.

The *surprise* of an event is minus the logarithm of its table entry, with its causes as they were. Each variable is
ranked by its best departure: first by its bearing, and then by its surprise.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from kb.clm.limits import Limits
from kb.clm.queries.causes.absences import EVEN
from kb.clm.queries.causes.course import Course, GroundVariable
from kb.clm.queries.causes.departures import Departure, Departures, departures
from kb.clm.queries.causes.spread import Sources, echoes, is_background, sources
from kb.clm.queries.causes.targets import Trouble, chain_behind
from kb.clm.queries.causes.upstream import Upstream, upstream
from kb.clm.time import Span
from kb.logic.order import reachable


class Bearing(IntEnum):
    """How a departure bears on the targets, best first."""

    FOLLOWED = 0
    BROKEN = 1
    ECHO = 2
    BACKGROUND = 3
    EXPLAINED = 4


@dataclass(frozen=True, slots=True)
class Suspect:
    """`path` leads from the departure's variable to a target. `trail` has the departures by which trouble took it."""

    departure: Departure
    bearing: Bearing
    path: tuple[GroundVariable, ...]
    trail: tuple[Departure, ...]


def rank(course: Course, troubles: Sequence[Trouble], limits: Limits) -> list[Suspect]:
    """One suspect for each variable that departed from the model, likeliest cause first."""
    began: dict[GroundVariable, int] = {}
    for one in troubles:
        for variable, tick in chain_behind(course, one, limits.scaled(limits.edges)).items():
            began[variable] = min(tick, began.get(variable, tick))
    targets: dict[GroundVariable, Span] = {}
    for variable, (_, last), _ in troubles:
        targets[variable] = began[variable], max(last, targets.get(variable, (0, last))[1])
    above = upstream(course, targets, began, limits.budget)
    found = departures(course, above.spans)
    passed, echoing = sources(course, above, found), echoes(course, found)
    onward = _followed(above, found, passed, troubles)

    def suspect(one: Departure) -> Suspect:
        trail, path = [one], [one.variable]
        while following := onward.get(trail[-1]):
            path += [*passed[following][trail[-1]], *[following.variable] * (following.variable != path[-1])]
            trail.append(following)
        return Suspect(one, bearings[one], (*path[:-1], *above.path(path[-1])), tuple(trail))

    def bearing(one: Departure) -> Bearing:
        if one.surprise <= EVEN:
            return Bearing.EXPLAINED
        if is_background(course, one, above.spans[one.variable][0]):
            return Bearing.BACKGROUND
        return Bearing.ECHO if one in echoing else Bearing.FOLLOWED if one in onward else Bearing.BROKEN

    def order(one: Departure) -> tuple[Bearing, float, int, int, GroundVariable]:
        """Of equals, the one that can have led to more variables comes first, and then the earlier."""
        return bearings[one], -round(one.surprise, 9), -reach[one.variable], one.tick, one.variable

    bearings = {one: bearing(one) for one in passed}
    reach = {variable: len(reachable([variable], above.effects)) for variable, own in found.items() if own}
    return [suspect(one) for one in sorted((min(own, key=order) for own in found.values() if own), key=order)]


def _followed(
    above: Upstream, found: Departures, passed: Sources, troubles: Sequence[Trouble]
) -> dict[Departure, Departure | None]:
    """The departures whose trouble reaches a target, each with the next on the shortest way there."""
    onward: dict[Departure, Departure | None] = {}
    for variable, (first, last), _ in troubles:
        own = [one for one in found[variable] if first <= one.tick <= last]
        onward |= dict.fromkeys(own)
        if not own:
            # The target is in trouble on the user's word alone, so any of its causes may have led to that.
            near = (cause for cause, effects in above.effects.items() if variable in effects)
            onward |= {one: None for cause in near for one in found[cause]}
    for effect in (pending := list(onward)):
        for source in passed[effect]:
            if source not in onward:
                onward[source] = effect
                pending.append(source)
    return onward
