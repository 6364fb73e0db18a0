"""Two proofs that what lies beyond a network's boundary changes nothing.

**Forgetting.** Eliminate the variables between the boundary and the events of interest. If the table that is left
looks the same for every value of the boundary, then nothing out there can reach those events. This holds for sums
(posteriors) as for maxima (histories), and a hidden fault that can end is forgotten within some tens of ticks.

**Quiet predicates.** Unknown events are *quiet* if none, however many of its causes are active, is likelier to be true
than it is to be false when none is, and if none can help by preventing another. Making them true can then only pay by
explaining an observation. So a search may let everything at its boundary be true for free, and if the best history
still leaves all of that false, it is the best of the full grounding.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kb.clm.facts.evidence import Evidence
from kb.clm.facts.joins import Ints, Mask, components, distinct
from kb.clm.facts.relation import Patterns
from kb.clm.grounding.noisy_or import rate_of
from kb.clm.grounding.templates import CompiledModel, Template
from kb.clm.limits import Limits
from kb.clm.solving.factor_graph import FactorGraph, sizes_of
from kb.clm.time import Span, merged
from kb.inference.solvers.elimination import Factor, FactorTable, reduced
from kb.inference.solvers.triangulation import plan
from kb.logic.order import connected

# One part in a billion.
_TOLERANCE = 1e-9
_FIRST_RADIUS = 32
_MOST_CELLS = 2e6


def radii() -> Iterator[int]:
    """How many ticks either side of the events of interest to ground, in one attempt after another."""
    return (_FIRST_RADIUS << doublings for doublings in range(52))


def window(ticks: Ints, radius: int) -> list[Span]:
    return merged((tick - radius, tick + radius) for tick in set(ticks.tolist()))


def by_sums(table: FactorTable) -> FactorTable:
    return np.asarray(-np.logaddexp.reduce(-table))


def by_maxima(table: FactorTable) -> FactorTable:
    return np.asarray(table.min(axis=0))


def forgets(
    graph: FactorGraph, nodes: Ints, radius: int, eliminate: Callable[[FactorTable], FactorTable], limits: Limits
) -> bool:
    """Whether no values at the boundary could change anything about these nodes, or near them in time."""
    network = graph.network
    ticks = np.unique(network.ticks[nodes % len(network)])
    is_near = ticks.searchsorted(network.ticks + radius // 4, "right") > ticks.searchsorted(network.ticks - radius // 4)
    is_boundary = network.is_boundary
    if is_boundary[nodes % len(network)].any():
        return False
    near, boundary = (set(network.nodes[:, which].ravel().tolist()) for which in (is_near & ~is_boundary, is_boundary))
    error = 0.0
    errors: dict[object, float] = {}
    for members in connected([[v for v in scope if v not in near and v not in boundary] for scope, _ in graph.factors]):
        factors = [graph.factors[at] for at in members]
        variables = list(dict.fromkeys(variable for scope, _ in factors for variable in scope))
        outer, inner = [v for v in variables if v in boundary], [v for v in variables if v in near]
        if outer and inner:
            local = {variable: number for number, variable in enumerate(dict.fromkeys([*outer, *inner, *variables]))}
            renamed = [(tuple([local[variable] for variable in scope]), table) for scope, table in factors]
            key = len(outer), len(inner), *[(scope, id(table)) for scope, table in renamed]
            if key not in errors:
                errors[key] = _influence(renamed, len(outer), len(inner), eliminate, limits)
            if (error := error + errors[key]) > _TOLERANCE:
                return False
    return True


def _influence(
    factors: Sequence[Factor], outer: int, inner: int, eliminate: Callable[[FactorTable], FactorTable], limits: Limits
) -> float:
    """How far the first `outer` variables can move the costs of the next `inner`, through all the others."""
    sizes, kept = sizes_of(factors), outer + inner
    between = {variable: size for variable, size in sizes.items() if variable >= kept}
    scopes = ([variable for variable in scope if variable >= kept] for scope, _ in factors)
    found = plan(scopes, between, limits.scaled(_MOST_CELLS) / 2 ** min(kept, 100), limits.budget)
    if found is None or 2**kept > _MOST_CELLS:
        return math.inf
    rows = reduced(factors, found.order, range(kept), sizes, eliminate, limits.budget).reshape(2**outer, -1)
    rows = rows[np.isfinite(rows).any(axis=1)]
    if (np.isfinite(rows) != np.isfinite(rows[:1])).any() or not len(rows):
        return math.inf
    rows = rows[:, np.isfinite(rows[0])]
    return float(np.ptp(rows - rows[0], axis=1).max())


class Quiet(NamedTuple):
    """By predicate: whether it is quiet, and whether it stays so even after logged causes."""

    predicates: Mask
    despite_log: Mask


def quiet(compiled: CompiledModel, evidence: Evidence) -> Quiet:
    """A predicate is quiet only if all are that unknown events tie it to."""
    count = len(evidence.numbering.predicates)
    is_unknown = ~np.array([evidence.is_covered(one, evidence.since, evidence.last_observed) for one in range(count)])
    # For each predicate, the greatest rate of all its formulas, of those that a log alone can make active, and of those
    # that need no event at all.
    rates, is_loud, ties = np.zeros((3, count)), np.zeros(count, np.bool_), [np.zeros((2, 0), np.int64)]
    for template in compiled.with_laws:
        conditions = template.outline.conditions
        effects = template.blank[:, conditions[0].key[0]]
        for at in template.timed:
            causes = template.blank[:, conditions[at].key[0]]
            ties.append(np.array([causes, effects])[:, is_unknown[causes]])
            is_loud[ties[-1][0]] |= not (conditions[at].positive and conditions[0].positive)
        if conditions[0].positive and is_unknown[effects].any():
            instances = _most_instances(template, evidence)
            rate = np.where(instances > 0, rate_of(compiled.coins[template.formulas]), 0) * instances
            needed = {conditions[at].kind for at in template.timed if conditions[at].positive}
            for row in rates[: 1 if "open" in needed else 2 if needed else 3]:
                np.add.at(row, effects, rate)
    despite_log, unprompted = ~is_unknown | (-np.expm1(-rates[0]) <= np.exp(-rates[1:]))
    is_loud |= ~unprompted
    groups = components(count, *np.concatenate(ties, axis=1))
    return Quiet(~np.isin(groups, groups[is_loud]), despite_log)


def _most_instances(template: Template, evidence: Evidence) -> FactorTable:
    """For each member, the most ground instances that one event can have."""
    effect, *causes = template.outline.conditions
    free, instances = set(template.types) - set(effect.key), template.widths.astype(np.float64)
    for cause in causes:
        if cause.kind == "static" and cause.positive and not free.isdisjoint(cause.key):
            patterns = Patterns.of_predicates(set(template.blank[:, cause.key[0]].tolist()))
            facts = evidence.facts.fetch(patterns).true
            keys = facts.keys[facts.overlapping(patterns).row][
                :, [at for at, slot in enumerate(cause.key) if slot not in free]
            ]
            instances *= np.bincount(distinct(keys)[1]).max(initial=0)
            free -= set(cause.key)
    return instances * math.prod(evidence.size(template.types[slot]) for slot in free)
