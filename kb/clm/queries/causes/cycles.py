"""Events that explain each other within one tick, as two services do that call each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from kb.clm.grounding.cycles import strong_components
from kb.clm.model import CausalLogicModel, Event
from kb.clm.queries.causes.course import Entries, variable_of
from kb.logic.order import Cycle, ancestry


def started_from_outside(model: CausalLogicModel, events: Sequence[Event], entries: Entries) -> Entries:
    """The entries of some true events, given that a cycle cannot start itself.

    The events of a cycle that the outside explains best are taken to have started it, without help from the others.
    """
    position = {(variable_of(model, event), event.tick): at for at, event in enumerate(events)}
    producing = [one for one in entries.influences if model.formulas[one.formula].effect.positive]
    edges, parents = {}, defaultdict(list)
    for one in (one for one in producing if one.cause.tick == events[one.effect].tick):
        if (cause := position.get((variable_of(model, one.cause), one.cause.tick))) is not None:
            edges[one] = cause, one.effect
            parents[one.effect].append(cause)
    try:
        # Most logs have no such cycle, and this shows it without importing scipy.
        ancestry(list(parents), parents.__getitem__)
    except Cycle:
        labels = strong_components(len(events), *np.array(list(edges.values())).T)
    else:
        return entries
    inside = {one.instance for one, (cause, effect) in edges.items() if labels[cause] == labels[effect] >= 0}
    outside, best = np.zeros(len(events)), np.zeros(labels.max() + 2)
    for one in {one.instance: one for one in producing if one.instance not in inside}.values():
        outside[one.effect] += one.rate
    np.maximum.at(best, labels, outside + entries.prior)
    starts = (labels >= 0) & np.isclose(outside + entries.prior, best[labels], atol=0)
    kept = [one for one in entries.influences if not (starts[one.effect] and one.instance in inside)]
    return entries._replace(caused=np.where(starts, outside, entries.caused), influences=kept)
