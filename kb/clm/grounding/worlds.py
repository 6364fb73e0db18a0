"""What each `had` of a question can change: the events downstream of what it forces."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from kb.clm.facts.evidence import Evidence
from kb.clm.facts.joins import Ints
from kb.clm.grounding.catalogue import Catalogue
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits
from kb.clm.time import ALWAYS
from kb.logic.order import reachable


def changes(
    compiled: CompiledModel, evidence: Evidence, limits: Limits, horizon: int, towards: Ints | None = None
) -> Sequence[Ints]:
    """For each hypothetical world, the events up to a tick that may differ from the world before it.

    With `towards`, only those that lead to one of these events.
    """
    if not evidence.question.last:
        return []
    catalogue, found = Catalogue(compiled, evidence, limits.budget, limits.required), []
    effects_of, causes_of = defaultdict(set), defaultdict(set)
    for world in range(1, evidence.question.last + 1):
        forced = [event for event, forcing in catalogue.forced if forcing == world]
        held = {event for event, forcing in catalogue.forced if forcing <= world}
        reached, searched = set(forced), set[int]()
        for doublings in count():
            if not (frontier := reached - searched):
                break
            events = catalogue.along(np.array(sorted(frontier)), 0, 2**doublings - 1, [(ALWAYS[0], horizon)])
            events = np.array(sorted(set(events.tolist()) - searched))
            searched.update(events.tolist())
            catalogue.doubt(events)
            for cause, effect in zip(
                *(ends.tolist() for ends in catalogue.out_of(events, horizon, catalogue.reading)), strict=True
            ):
                effects_of[cause].add(effect)
                causes_of[effect].add(cause)
            reached = reachable(forced, {cause: effects - held for cause, effects in effects_of.items()})
        found.append(reached)
    if towards is not None:
        leading = reachable(catalogue.number(towards).tolist(), causes_of)
        found = [reached & leading for reached in found]
    return [catalogue.events[sorted(reached)] for reached in found]
