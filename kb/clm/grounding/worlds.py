"""What each `had` of a question can change: the events downstream of what it forces."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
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

    def links(events: Iterable[int]) -> Iterator[tuple[int, int]]:
        causes, effects = catalogue.out_of(np.array(sorted(events), np.int64), horizon, catalogue.reading)
        return zip(causes.tolist(), effects.tolist(), strict=True)

    for world in range(1, evidence.question.last + 1):
        forced = [event for event, forcing in catalogue.forced if forcing == world]
        held = {event for event, forcing in catalogue.forced if forcing <= world}
        reached, searched, effects_of = set(forced), set[int](), defaultdict(set)
        for doublings in count():
            if not (frontier := reached - searched):
                break
            events = catalogue.along(np.array(sorted(frontier)), 0, 2**doublings - 1, [(ALWAYS[0], horizon)])
            catalogue.doubt(events)
            for cause, effect in links(set(events.tolist()) - searched):
                effects_of[cause].update([effect] * (effect not in held))
            searched.update(events.tolist())
            reached = reachable(forced, effects_of)
        found.append(reached)
    if towards is not None:
        # A formula with two changed causes was met only from the later to be doubted, so all are sought afresh.
        causes_of = defaultdict(list)
        for cause, effect in links(set().union(*found)):
            causes_of[effect].append(cause)
        leading = reachable(catalogue.number(towards).tolist(), causes_of)
        found = [reached & leading for reached in found]
    return [catalogue.events[sorted(reached)] for reached in found]
