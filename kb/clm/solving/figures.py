"""The probabilities that stand beside an answer: exact, or estimated with an interval, or none."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from kb.clm.facts.evidence import UNKNOWN, Evidence
from kb.clm.facts.joins import Ints, Mask
from kb.clm.grounding.network import GroundNetwork
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits
from kb.clm.quality import Gap
from kb.clm.solving.posteriors import chances, grounder_for, relevant
from kb.inference.estimate import Estimate, NotMixed
from kb.inference.limits import SAMPLING_BESIDE
from kb.inference.part import TooLarge


def best_chances(
    compiled: CompiledModel, evidence: Evidence, limits: Limits, events: Ints, worlds: Ints, *, sample: bool = True
) -> list[Estimate | None]:
    """The events' probabilities in their worlds. A network that was cut where it may matter gives none."""
    limits = limits.optional()
    with suppress(TooLarge, NotMixed):
        found = relevant(
            grounder_for(compiled, evidence, events, limits, limits.scaled(limits.posteriors)), events, limits
        )
        if not found.quality.open & ~Gap.SINCE:
            with suppress(TooLarge):
                return [Estimate(float(one)) for one in chances(found, events, worlds, limits)]
            # On a larger network, a short run would slow the answer down and still not mix.
            if sample and len(found.network.effects) <= limits.scaled(limits.compiled):
                return _sampled(found.network, events, worlds, limits)
    return [None] * len(events)


def _sampled(network: GroundNetwork, events: Ints, worlds: Ints, limits: Limits) -> list[Estimate | None]:
    from kb.clm.solving.estimates import by_chains

    places, values = network.find(events), network.evidence.values(events)
    values[places >= 0] = network.values[worlds, places][places >= 0]
    is_open = values == UNKNOWN

    def read(found: Sequence[Mask]) -> Mask:
        return np.array([one[places[is_open]] for one in found])[worlds[is_open], np.arange(is_open.sum())]

    estimates = iter(by_chains(network, places[is_open], read, limits.budget, 0, SAMPLING_BESIDE))
    return [next(estimates) if value == UNKNOWN else Estimate(float(value)) for value in values.tolist()]
