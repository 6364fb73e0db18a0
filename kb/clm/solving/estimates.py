"""Probabilities with intervals, from independent chains of Gibbs sampling on a ground network.

An interval comes from how far the chains' own answers lie apart, so it needs no guess at how fast a chain forgets.
Events near the question are drawn many times for each time that all are, since they move the answer most.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.special import stdtrit

from kb.budget import Budget
from kb.clm.facts.evidence import UNKNOWN
from kb.clm.facts.joins import Floats, Ints, Mask
from kb.clm.grounding.network import NO_CAUSE, GroundNetwork
from kb.clm.solving.gibbs import Chains
from kb.clm.solving.hypothetical import Replay
from kb.inference.circuit import Circuit
from kb.inference.compiler import compile_formula
from kb.inference.estimate import Estimate
from kb.logic.formula import Formula

# Gives the truth of some statements, a row each and a column for each chain, from each world's values.
Reader = Callable[[Sequence[Mask]], Mask]

_FEWEST_CHAINS, _MOST_CHAINS = 8, 128
# Chains times ground formulas, while that leaves a choice.
_CELLS = 200_000
_NEAR, _NEAR_COLOURS = 128, 6
_FEWEST_SWEEPS, _MOST_SWEEPS = 30, 600
# A statement must change its truth so often, in all chains together.
_CHANGES = 200
# How much more the chains may differ from each other than from their own earlier selves, as a ratio of variances.
_APART = 5


def by_chains(
    network: GroundNetwork, events: Ints, read: Reader, budget: Budget, seed: int, work: float
) -> list[Estimate | None]:
    """The probability of each statement about these events, or None where the chains have not mixed.

    It does about `work` times the effort, unless a few sweeps of the network take more. Raises NotMixed if Gibbs
    sampling could be wrong here.
    """
    random = np.random.default_rng(seed)
    count = 2 * (min(max(_CELLS // (len(network.effects) + 1), _FEWEST_CHAINS), _MOST_CHAINS) // 2)
    chains, replay = Chains(network, count, random), Replay(network)
    nearest = _nearest(chains, np.concatenate([events, replay.events]), _NEAR + len(events))
    everything, near = chains.colours(chains.is_unknown.nonzero()[0]), chains.colours(nearest, _NEAR_COLOURS)
    whole_price = chains.price(everything)
    near_price = chains.price(near) + 1e4 + replay.depth * (1e4 + 3 * len(replay.rows) * count)
    sweeps = min(max(work / (whole_price + max(near_price, whole_price / 2)), _FEWEST_SWEEPS), _MOST_SWEEPS)
    sweeps = max(int(sweeps * budget.effort), _FEWEST_SWEEPS)
    repeats = max(1, round(whole_price / 2 / near_price))

    # The first fifth of the sweeps only forgets the start. The rest are tallied in two halves.
    half, holds = sweeps * 2 // 5, read(replay.worlds(chains.values, random))
    hits, changes = np.zeros((2, *holds.shape)), np.zeros(len(holds))
    fitting, seen = np.zeros((2, 1, count)), np.zeros((len(nearest), count))
    for sweep in range(2 * half - sweeps, 2 * half):
        budget.check()
        chains.sweep(everything)
        if sweep >= 0 and not chains.are_possible:
            return [None] * len(holds)
        for _ in range(repeats):
            chains.sweep(near)
            if sweep >= 0:
                worlds = replay.worlds(chains.values, random)
                fits = _fits(network, replay.events, worlds)
                holds, before = np.where(fits, read(worlds), holds), holds
                hits[sweep // half] += holds & fits
                fitting[sweep // half] += fits
                changes += (holds != before).sum(axis=1)
                seen += chains.values[nearest]
    if not fitting.any() or _is_stuck(seen / (2 * half * repeats)):
        return [None] * len(holds)
    return [_estimate(hits[:, at], fitting[:, 0]) if changes[at] >= _CHANGES else None for at in range(len(holds))]


def truths(formula: Formula, values: Mapping[str, Mask], count: int) -> Mask:
    """A formula's truth in each of so many chains, given that of its atoms."""
    circuit = Circuit()
    wire = compile_formula(circuit, formula, {name: circuit.leaf(name) for name in values})
    found = {0: np.ones(count, np.bool_)}
    for node in circuit.cone([wire]):
        inputs = [found[one >> 1] ^ bool(one & 1) for one in circuit.inputs[node]]
        found[node] = np.all(inputs, axis=0) if inputs else values[circuit.names[node]]
    return found[wire >> 1] ^ bool(wire & 1)


def _fits(network: GroundNetwork, changing: Ints, worlds: Sequence[Mask]) -> Mask:
    """Whether each chain agrees with the observations that settle no actual event."""
    fits = np.ones(worlds[0].shape[1], np.bool_)
    for values, known in zip(worlds[1:], network.values[1:, changing, None], strict=True):
        fits &= ((values[changing] == known) | (known == UNKNOWN)).all(axis=0)
    for statement, nodes in network.observed_formulas:
        own = {name: worlds[statement.world][node % len(network)] for name, node in nodes.items()}
        fits &= truths(statement.formula, own, len(fits))
    return fits


def _nearest(chains: Chains, events: Ints, most: int) -> Ints:
    """The unknown events nearest to these, in order. A step to one of many causes is long, as it says little."""
    row, place = (chains.causes != NO_CAUSE).nonzero()
    causes, effects, size = chains.causes[row, place], chains.effects[row], len(chains.is_unknown)
    steps = coo_array((np.bincount(effects)[effects], (causes, effects)), (size, size))
    distances = dijkstra(steps.tocsr(), directed=False, indices=np.unique(events), min_only=True)
    order: Ints = distances.argsort(kind="stable")
    return order[(chains.is_unknown & np.isfinite(distances))[order]][:most]


def _is_stuck(shares: Floats) -> bool:
    """Whether some event varies mostly between the chains and hardly within them (Gelman and Rubin's test)."""
    mean = shares.mean(axis=1)
    return bool((shares.var(axis=1) > np.maximum(mean * (1 - mean), 0.02) / 4).any())


def _estimate(hits: Floats, fitting: Floats) -> Estimate | None:
    """From how often a statement held, of the times that the observations did, in each half of each chain."""
    probability, count = hits.sum() / fitting.sum(), hits.shape[1]
    early, late = (hits - probability * fitting) / fitting.sum(axis=0).mean()
    between, within = (early + late).var(ddof=1), (early - late).var(ddof=1)
    quantile = stdtrit(count - 1, 0.975)
    is_drifting = abs((early - late).mean()) > 2 * quantile * math.sqrt(within / count)
    if not 0 < probability < 1 or is_drifting or between > _APART * within * (1 + _FEWEST_CHAINS / count):
        return None
    margin = quantile * math.sqrt(between / count) / (probability * (1 - probability))
    return Estimate.of_log_odds(math.log(probability / (1 - probability)), margin)
