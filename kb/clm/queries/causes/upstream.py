"""The variables that can reach a target by the model's formulas, and from when each could have mattered."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from kb.budget import Budget
from kb.clm.facts.joins import distinct
from kb.clm.grounding.match import match
from kb.clm.grounding.templates import SEED
from kb.clm.model import CausalFormula, CausalLogicModel
from kb.clm.queries.causes.course import Course, GroundVariable, variable_of
from kb.clm.time import LARGEST_TICK, Span

# A cause that lasts is given until its effect has come with this probability.
_NEARLY_ALWAYS = 0.95


@dataclass(frozen=True, slots=True)
class Upstream:
    """`spans` has each variable's ticks that matter, and `toward` its next step on a shortest path to a target.

    `effects` has the variables that each one leads to, with the most ticks that this may take.
    """

    spans: dict[GroundVariable, Span]
    toward: dict[GroundVariable, GroundVariable]
    effects: dict[GroundVariable, dict[GroundVariable, int]]

    def path(self, variable: GroundVariable) -> list[GroundVariable]:
        path = [variable]
        while path[-1] in self.toward:
            path.append(self.toward[path[-1]])
        return path


def patience(model: CausalLogicModel, formula: CausalFormula) -> int:
    """How many ticks before its effect a formula's cause may have begun. Anything earlier is *well before*."""
    timed = [model.predicates[cause.predicate] for cause in formula.causes if cause.lag is not None]
    waits = all(one.lasts or one.context for one in timed) and 0 < formula.probability < 1
    waiting = math.log1p(-_NEARLY_ALWAYS) / math.log1p(-formula.probability) if waits else 0
    return formula.longest_lag + math.ceil(min(waiting, LARGEST_TICK))


def upstream(
    course: Course,
    targets: Mapping[GroundVariable, Span],
    troubled: Mapping[GroundVariable, int],
    budget: Budget,
) -> Upstream:
    """Walk back from the targets. `troubled` has the tick from which some variables are known to take part."""
    found = Upstream(dict(targets), {}, defaultdict(dict))
    frontier = dict(targets)
    while frontier:
        budget.check()
        reached: dict[GroundVariable, Span] = {}
        for cause, effect, ticks in sorted(_links(course, frontier)):
            if cause != effect:
                found.effects[cause][effect] = max(ticks, found.effects[cause].get(effect, 0))
            if cause not in found.spans or cause in targets:
                first, last = frontier[effect]
                earlier = reached.get(cause, found.spans.get(cause, frontier[effect]))
                first = max(min(first - ticks, troubled.get(cause, first), earlier[0]), course.evidence.since)
                reached[cause] = first, max(last, earlier[1])
            if cause not in found.spans:
                found.toward.setdefault(cause, effect)
        frontier = {variable: span for variable, span in reached.items() if variable not in found.spans}
        found.spans.update(reached)
    return found


def _links(
    course: Course, spans: Mapping[GroundVariable, Span]
) -> Iterator[tuple[GroundVariable, GroundVariable, int]]:
    """Each variable that is a cause in a formula for one of these, whether or not it held, with that one."""
    model, numbering, reading = course.model, course.numbering, replace(course.reading, timed=False)
    for effects, seeds in course.seeds(spans):
        for template in (one for one in course.templates if one.timed):
            found = match(template, reading, seeds)
            for at in template.timed if len(found.rows) else ():
                key = template.outline.conditions[at].key
                predicates = found.rows[:, key[0]]
                for number in set(predicates.tolist()):
                    predicate = numbering.predicates[number]
                    is_signal = model.predicates[predicate.state or predicate.name].form == "signal"
                    own = found._replace(rows=found.rows[predicates == number])
                    own = own.filled(key[: len(key) - is_signal], reading)
                    causes = own.events(at, numbering.width)
                    causes[:, -1] = own.rows[:, SEED] * len(model.formulas) + own.formulas
                    for cause in numbering.events(distinct(causes.clip(0))[0]):
                        seed, formula = divmod(cause.tick, len(model.formulas))
                        yield variable_of(model, cause), effects[seed], patience(model, model.formulas[formula])
