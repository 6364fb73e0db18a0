"""Noticing that a model's priors contradict its log by orders of magnitude."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

from kb.clm.facts.source import FactSource
from kb.clm.model import CausalLogicModel, Variable
from kb.clm.time import length

_FACTOR = 100
_ENOUGH = 20


def contradictions(model: CausalLogicModel, facts: FactSource, counts: Mapping[str, int]) -> Iterator[str]:
    """A sentence for each logged predicate whose number of events its priors make absurd.

    Causes can only add events and inhibitors only remove them, so each excuses a mismatch in one direction.
    Context has no prior, and the facts of a state do not count its changes.
    """
    for name, spans in facts.stated_coverage.items():
        if model.predicates[name].state or model.predicates[name].context:
            continue
        formulas = [formula for formula in model.formulas if formula.effect.predicate == name]
        ticks = length(spans)
        expected = 0.0
        for prior in (formula for formula in formulas if not formula.causes):
            typed = zip(prior.effect.terms, model.predicates[name].types, strict=True)
            free = {term: facts.count(kind) for term, kind in typed if isinstance(term, Variable)}
            expected += prior.probability * ticks * math.prod(free.values())
        seen = counts.get(name, 0)
        directions = {formula.effect.positive for formula in formulas if formula.causes}
        too_few = False not in directions and expected > max(_ENOUGH, _FACTOR * seen)
        too_many = True not in directions and seen > max(_ENOUGH, _FACTOR * expected)
        if too_few or too_many:
            yield (
                f"the prior of {name} expects about {expected:.3g} events in the log, which has {seen:,}. "
                "A prior is per tick and per combination of constants; learn can fit it."
            )
