"""Estimates on a causal model, by adaptive importance sampling (the cross-entropy method).

The odds of a query are P(query and evidence) over P(not query and evidence). Each of the two is estimated with tilts
of its own, so a rare query costs no more than rare evidence does.

Tilts are learned in rounds. The first draws rare values often, and each moves the tilts towards the samples that
weighed most. Learning can settle on one way for the evidence to come about and overlook another. So several runs
learn apart, and there is an estimate only if they agree. The samples that tilts were learned from never count in it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from kb.budget import Budget
from kb.inference.circuit import FALSE, TRUE, Circuit, Wire
from kb.inference.compiler import Twin
from kb.inference.engine import Engine, prior
from kb.inference.estimate import Estimate, NotMixed
from kb.inference.evidence import Impossible, islands, propagate
from kb.inference.limits import SAMPLING
from kb.inference.part import Underflow
from kb.inference.proposal import Floats, Proposal
from kb.inference.solvers.sat import Solver
from kb.logic.model import CausalModel
from kb.logic.question import Question, Statement
from kb.logic.twin import check_atoms, forcings, require_coupling

_RUNS = 4
_ROUNDS = 12
_SMALLEST_BATCH, _LARGEST_BATCH = 256, 8192
_MOST_BATCHES = 100
# How many samples of equal weight the samples must be worth: for one round to learn from, and for an estimate.
_TO_LEARN, _TO_TRUST = 60, 200
# By how many standard errors runs may differ on how often a node takes a value.
_DISAGREEMENT = 6
# Weights are skewed, so their standard error is more often too small than too large. 1.96 would not allow for that.
_QUANTILE = 2.2
# However well the samples agree, about this share of a probability may lie where none of them has been.
_UNSEEN = 0.01


class _Mass(NamedTuple):
    """The logarithm of a probability, and its standard error."""

    logarithm: float
    error: float


def estimate(model: CausalModel, question: Question, budget: Budget, seed: int, work: float = SAMPLING) -> Estimate:
    """P(query | observations), from `work` times the budget's effort. Raises NotMixed if that is too little."""
    assert question.query is not None
    check_atoms(model, question)
    if question.last:
        require_coupling(model, "a counterfactual")
    circuit = Circuit()
    twin = Twin(circuit, model, forcings(model, question), budget, fold_certain=True)
    evidence = [twin.wire(one) for one in question.also_given(model.observed).observations]
    query = twin.wire(Statement(question.query, question.last))
    # With tables, only a sample shows that the evidence is possible, and so none of it can be left out.
    if not circuit.tables:
        Engine(model).probabilities(question, [], budget)
        evidence, [query] = propagate(circuit, evidence, [query])
        [evidence] = (one.evidence for one in islands(circuit, evidence, [query]) if one.targets)
        for side, probability in ((query, 0.0), (query ^ 1, 1.0)):
            if side == FALSE or (side != TRUE and not Solver(circuit, budget).possible([*evidence, side])):
                return Estimate(probability)
    random = np.random.default_rng(seed)
    true, false = (
        _mass(circuit, model, [*evidence, side], budget, work * budget.effort, random) for side in (query, query ^ 1)
    )
    if math.isinf(true.logarithm) and math.isinf(false.logarithm):
        Engine(model).probabilities(question, [], budget)
    if math.isinf(log_odds := true.logarithm - false.logarithm):
        return Estimate(float(log_odds > 0))
    return Estimate.of_log_odds(log_odds, _QUANTILE * math.hypot(true.error, false.error, _UNSEEN))


def _mass(
    circuit: Circuit,
    model: CausalModel,
    wires: Sequence[Wire],
    budget: Budget,
    work: float,
    random: np.random.Generator,
) -> _Mass:
    """The probability that all the wires hold."""
    try:
        proposal = Proposal(circuit, propagate(circuit, wires, [])[0], partial(prior, model, number=float))
    except Impossible:
        return _Mass(-math.inf, 0)
    except Underflow:
        raise NotMixed("some probabilities are too small to sample") from None
    samples = work / proposal.price / _RUNS
    size = int(
        min(max(samples / (2 * _ROUNDS), _SMALLEST_BATCH), _LARGEST_BATCH, budget.memory / 40 / (proposal.rows + 1))
    )
    if size < _SMALLEST_BATCH or samples < _ROUNDS * size:
        raise NotMixed("the question depends on too much of the model")
    floor = min(0.02, 0.5 / (proposal.drawn + 1))
    runs = [_learned(proposal, floor, size, budget, random) for _ in range(_RUNS)]
    # For each batch: the logarithms of the sum of its weights and of their squares, and how often it took each value.
    sums, squares, shares = [], [], []
    for _ in range(max(1, int(min(samples / size - _ROUNDS, _MOST_BATCHES * budget.effort)))):
        for tilts in runs:
            budget.check()
            batch = proposal.sample(tilts, floor, size, random)
            sums.append(np.logaddexp.reduce(batch.log_weights))
            squares.append(np.logaddexp.reduce(2 * batch.log_weights))
            shares.append(batch.taken @ _normalised(batch.log_weights).astype(np.float32))
        total, count = np.logaddexp.reduce(sums), len(sums) * size
        worth = math.exp(2 * total - np.logaddexp.reduce(squares)) if total > -math.inf else 0.0
        error = math.sqrt(max(1 / worth - 1 / count, 1e-20)) if worth else math.inf
        if error < _UNSEEN / 2:
            break
    if worth < _TO_TRUST:
        raise NotMixed("too few samples fit the observations together with the query, or with its negation")
    if not _agree(np.exp(sums - total), np.exp(squares - 2 * total), np.array(shares), count):
        raise NotMixed("independent runs disagree")
    return _Mass(total - math.log(count), error)


def _learned(proposal: Proposal, floor: float, size: int, budget: Budget, random: np.random.Generator) -> Floats:
    """Tilts under which the weights are as even as these rounds can make them."""
    tilts = np.ones(proposal.rows)
    plain = proposal.sample(tilts, floor, size, random)
    is_common = _worth(_normalised(plain.log_weights)) > size / 20
    floors = np.maximum(np.geomspace(0.3, floor, _ROUNDS // 2), floor).tolist() * (not is_common)
    for least in [*floors, *[floor] * (2 if is_common else _ROUNDS // 2 - 1)]:
        budget.check()
        batch = proposal.sample(tilts, least, size, random)
        # Where a few samples have all the weight, a power below 1 evens it out, and the tilts go part of the way.
        power = 1.0
        wanted = min(_TO_LEARN, np.isfinite(batch.log_weights).sum() / 2)
        while (worth := _worth(weights := _normalised(power * batch.log_weights))) < wanted:
            power *= 0.8
        counts = (worth * weights).astype(np.float32)
        taken, expected = batch.taken @ counts, batch.expected @ counts
        # One more of each keeps a value that hardly any sample took from being ruled out.
        tilts = tilts * (taken + 1) / (expected + 1)
    return tilts


def _normalised(log_weights: Floats) -> Floats:
    """Weights that add up to 1, or are all 0."""
    if (largest := log_weights.max()) == -math.inf:
        return np.zeros(len(log_weights))
    weights: Floats = np.exp(log_weights - largest)
    return weights / float(weights.sum())


def _worth(weights: Floats) -> float:
    """The effective sample size of normalised weights."""
    return float(1 / (weights @ weights)) if weights.any() else 0.0


def _agree(sums: Floats, squares: Floats, shares: Floats, count: int) -> bool:
    """Whether each run finds the same probability as the others do, both in all and together with each value."""
    shares = np.column_stack([shares, np.ones(len(shares))])
    masses = (sums[:, None] * shares).reshape(-1, _RUNS, shares.shape[1]).sum(axis=0)
    # A value that a run seldom takes may still have all of its heaviest samples.
    spread = squares.sum() / _RUNS * np.maximum(masses.max(axis=0) * _RUNS, 0.05)
    return bool((np.abs(masses - masses.mean(axis=0)) <= _DISAGREEMENT * np.sqrt(spread)).all())
