"""Relations that may hold either way round.

A cable between two devices is usually stored once, in no meaningful order. Searched as it is stored, every link across
it would have half of its evidence in each direction. So discovery also sees such a relation joined with its converse,
and writes what it finds there as one formula for each direction.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from kb.clm.facts.joins import among
from kb.clm.learning.log import Log
from kb.clm.model import CausalFormula, Condition

# Half of a surrogate pair, which no name in a model can hold.
_MARK = "\ud800"


def with_converses(log: Log) -> Log:
    """The log with one more static relation for each that ties a type to itself, and is not symmetric already."""
    predicates, facts = dict(log.model.predicates), dict(log.facts)
    for name, predicate in log.model.predicates.items():
        if predicate.kind == "static" and len(predicate.types) == 2 and len({*predicate.types}) == 1:
            converse = facts[name][:, [0, 2, 1]]
            if not among(converse, facts[name]).all():
                predicates[name + _MARK] = replace(predicate, name=name + _MARK)
                facts[name + _MARK] = np.vstack([facts[name], converse])
    return replace(log, model=replace(log.model, predicates=predicates), facts=facts)


def each_way(formula: CausalFormula) -> Iterator[CausalFormula]:
    """The formulas over the model's own relations that together toss the same coins."""

    def ways(cause: Condition) -> list[Condition]:
        own = replace(cause, predicate=cause.predicate.removesuffix(_MARK))
        return [cause] if own == cause else [own, replace(own, terms=own.terms[::-1])]

    return (replace(formula, causes=tuple(dict.fromkeys(causes))) for causes in product(*map(ways, formula.causes)))
