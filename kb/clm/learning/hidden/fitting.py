"""The probabilities of the formulas that hidden events bear on, by the likelihood of the whole model.

The E-step is exact: `marginal` sums the hidden events out of the ground network. In place of EM's own slow M-steps,
L-BFGS-B climbs along the gradient that the E-step gives, from the model's own numbers and from two fixed starts.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, logit

from kb.budget import Budget
from kb.clm.facts.joins import Floats, Mask
from kb.clm.facts.source import FactTable
from kb.clm.grounding.noisy_or import rate_of
from kb.clm.grounding.templates import CompiledModel
from kb.clm.learning.counting import activity, coins_within
from kb.clm.learning.hidden.marginal import ClosedLog, Marginal, network_of
from kb.clm.learning.intervals import intervals
from kb.clm.learning.learned import HELD, UNIDENTIFIED, LearnedFormula
from kb.clm.learning.log import Log
from kb.clm.time import ALWAYS, Span, length, merged, overlap
from kb.errors import option
from kb.inference.part import TooLarge
from kb.logic.question import Question

_BYTES_A_HIDDEN_EVENT = 8000
_BYTES_A_CELL = 400
_SHORTER_ATTEMPTS, _FEWEST_TICKS = 3, 50
# The ends of the log-odds, and a rate that is as good as certain.
_LARGEST, _CERTAIN = 25.0, 60.0
# Another start must gain this much log-likelihood to be preferred to the model's own numbers.
_CLEARLY_BETTER = 2.0
_ENTANGLED = "its hidden events are too many or too entangled to sum out, or cause each other within a tick"


@dataclass(frozen=True, slots=True)
class HiddenFit:
    """`formulas` goes by each formula's position in the model."""

    formulas: Mapping[int, LearnedFormula]
    events: int = 0
    log_likelihood: float = 0.0
    notes: tuple[str, ...] = ()


def fit_hidden(log: Log, facts: FactTable, effects: set[str], budget: Budget) -> HiddenFit:
    """Fit the formulas for these predicates, which are open or have an open cause."""
    model, compiled = log.model, CompiledModel(log.model)
    own = [number for number, formula in enumerate(model.formulas) if formula.effect.predicate in effects]
    stretches = _stretches(log, facts, effects)
    hidden = (one for one in model.predicates.values() if one.kind == "open")
    ticks = (
        budget.memory
        // _BYTES_A_HIDDEN_EVENT
        // max(1, sum(np.prod([*map(log.size, one.types)], dtype=float) for one in hidden))
    )
    ticks = int(min(ticks, length(stretches)))
    tried = (ticks >> 2 * attempt for attempt in range(_SHORTER_ATTEMPTS))
    for used in (_earliest(stretches, some) for some in tried if some >= min(_FEWEST_TICKS, length(stretches))):
        with suppress(TooLarge):
            likelihood, events = _likelihood(compiled, log, facts, effects, used, budget)
            break
    else:
        return HiddenFit({number: LearnedFormula(model.formulas[number], kept=_ENTANGLED) for number in own})
    is_free = np.isin(
        np.arange(len(compiled.formulas)), [number for number in own if not model.formulas[number].is_held]
    )
    coins = _likeliest(likelihood, compiled, is_free, budget)
    found = intervals(coins[is_free], *_derivatives(likelihood, coins, is_free))
    while not found.is_identified.all():
        is_free[is_free] = found.is_identified
        coins = _climbed(likelihood, np.where(is_free, coins, compiled.coins), is_free, budget)[0]
        found = intervals(coins[is_free], *_derivatives(likelihood, coins, is_free))
    value, _, support, explains = likelihood(coins)
    results = {
        n: LearnedFormula(model.formulas[n], kept=HELD if model.formulas[n].is_held else UNIDENTIFIED) for n in own
    }
    for number, low, high in zip(is_free.nonzero()[0].tolist(), found.low, found.high, strict=True):
        # No log makes a formula certain, or a prior impossible: that would make tomorrow's log impossible evidence.
        coin = np.clip(
            coins[number], high / 7 * (low == 0 and not model.formulas[number].causes), 1 - (1 - low) / 7 * (high == 1)
        )
        rate, least, most = rate_of(np.array([coin, low, high]))
        results[number] = LearnedFormula.of(
            model.formulas[number], rate, least, most, round(support[number]), explains[number]
        )
    if length(used) == length(stretches):
        return HiddenFit(results, events, value)
    cut = f"What hidden events bear on was fitted to the facts up to {model.clock.spell(used[-1][1])}"
    return HiddenFit(results, events, value, (f"{cut}. More {option('memory')} takes in more of them.",))


def _stretches(log: Log, facts: FactTable, effects: set[str]) -> list[Span]:
    """The spans of time in which anything is known of these predicates."""
    spans = [span for name in effects for span in log.coverage[name]]
    if facts.span and any(log.model.predicates[name].kind == "open" for name in facts.sizes):
        spans.append(facts.span)
    return overlap(merged((first - log.model.longest_lag, last) for first, last in spans), [(log.start, ALWAYS[1])])


def _earliest(spans: Sequence[Span], ticks: int) -> list[Span]:
    found = []
    for first, last in spans:
        found += [(first, min(last, first + ticks - 1))] * (ticks > 0)
        ticks -= last - first + 1
    return found


# From each formula's coin: the log-likelihood, its gradient, and the events that each formula supports and explains.
LogLikelihood = Callable[[Floats], tuple[float, Floats, Floats, Floats]]


def _likelihood(
    compiled: CompiledModel, log: Log, facts: FactTable, effects: set[str], stretches: Sequence[Span], budget: Budget
) -> tuple[LogLikelihood, int]:
    """The likelihood of some stretches of the log, and the number of true logged events in it."""
    model, numbering = log.model, facts.numbering
    into = {name: [one for one in model.formulas if one.effect.predicate == name] for name in effects}
    usable = {
        name: [ALWAYS] if model.predicates[name].kind == "open" else log.usable(name, into[name]) for name in effects
    }
    # A false event with no hidden cause only says that no coin came up, unless something may have blocked it.
    whole = {name for name in effects if (one := model.predicates[name]).kind == "open" or one.state}
    whole |= {name for name in effects if not all(formula.effect.positive for formula in into[name])}
    networks, most = [], 8 * budget.memory // _BYTES_A_HIDDEN_EVENT
    for stretch in stretches:
        spans = {numbering[name]: overlap(usable[name], [stretch]) for name in effects}
        evidence = ClosedLog(model, facts, Question(), stretch[0])
        networks.append(network_of(compiled, evidence, spans, {numbering[name] for name in whole}, budget, most))
    marginal, misses = Marginal(compiled, networks, budget.memory // _BYTES_A_CELL, budget), 0 * compiled.coins
    for number, formula in enumerate(model.formulas):
        if (name := formula.effect.predicate) in effects - whole and log.observes(formula):
            tossed = coins_within(activity(formula, log, budget), name, overlap(usable[name], stretches), log)
            misses[number] = tossed - marginal.tossed[number]

    def likelihood(coins: Floats) -> tuple[float, Floats, Floats, Floats]:
        budget.check()
        rates = np.minimum(rate_of(coins), _CERTAIN)
        value, gradient, support, explains = marginal(rates)
        return float(value - misses @ rates), (gradient - misses) * np.exp(rates), support, explains

    return likelihood, sum(len(log.events(name, overlap(usable[name], stretches))) for name in effects)


def _likeliest(likelihood: LogLikelihood, compiled: CompiledModel, is_free: Mask, budget: Budget) -> Floats:
    best, value = _climbed(likelihood, compiled.coins, is_free, budget)
    widths, has_causes = np.array([(one.width, bool(one.causes)) for one in compiled.formulas]).T
    for strength in (0.5, 0.9):
        start = np.where(has_causes, np.where(compiled.produces, strength, 0.1) / widths, 1e-3)
        other, gained = _climbed(likelihood, np.where(is_free, start, compiled.coins), is_free, budget)
        if gained > value + _CLEARLY_BETTER:
            best, value = other, gained
    return best


def _climbed(likelihood: LogLikelihood, start: Floats, is_free: Mask, budget: Budget) -> tuple[Floats, float]:
    """The nearest maximum over the free coins, and its log-likelihood."""
    coins = start.copy()

    def loss(log_odds: Floats) -> tuple[float, Floats]:
        coins[is_free] = expit(log_odds)
        value, gradient, _, _ = likelihood(coins)
        return -value, -(gradient * coins * (1 - coins))[is_free]

    log_odds = logit(coins[is_free].clip(1e-7, 1 - 1e-3))
    if len(log_odds):
        options = {"ftol": 1e-14, "gtol": 1e-6, "maxcor": 30, "maxiter": 500}
        log_odds = minimize(
            loss, log_odds, jac=True, method="L-BFGS-B", bounds=Bounds(-_LARGEST, _LARGEST), options=options
        ).x  # type: ignore[call-overload]
    value = -loss(log_odds)[0]
    return coins, value


def _derivatives(likelihood: LogLikelihood, coins: Floats, is_free: Mask) -> tuple[Floats, Floats]:
    """The gradient over the free coins, and the negated second derivatives, from a small step towards one half."""
    gradient, rows = likelihood(coins)[1][is_free], []
    for number in is_free.nonzero()[0]:
        moved = coins.copy()
        moved[number] += np.copysign(max(1e-6 * min(coins[number], 1 - coins[number]), 1e-12), 0.5 - coins[number])
        rows.append((gradient - likelihood(moved)[1][is_free]) / (moved[number] - coins[number]))
    information = np.reshape(rows, (len(rows), len(rows)))
    return gradient, (information + information.T) / 2
