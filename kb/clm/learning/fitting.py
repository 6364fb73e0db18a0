"""The probabilities of a model's formulas, by maximum likelihood.

Given its causes, each logged event is a noisy-or of its own, so the formulas of each predicate are fitted apart.
An inhibitor hides whether a false event had been caused. Expectation-maximisation fills that in, and leaves two
noisy-ors: one of the causes, and one of the inhibitors over the events that were caused. The change of a state is a
trial only at the ticks at which it can happen (`eligibility`). What hidden events bear on is fitted in `hidden`.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import polars as pl

from kb.budget import Budget
from kb.clm.facts.coverage import Coverage
from kb.clm.facts.joins import Floats, Ints, Mask, among
from kb.clm.facts.source import Columns, FactTable
from kb.clm.grounding.noisy_or import rate_of
from kb.clm.learning.circularity import circular_coins
from kb.clm.learning.counting import activity, coins_at, coins_within, reached
from kb.clm.learning.eligibility import trials
from kb.clm.learning.intervals import Intervals, intervals
from kb.clm.learning.learned import HELD, Learned, LearnedFormula, reasons_for_keeping
from kb.clm.learning.likelihood import FEWEST_MISSES, Trials, likeliest_rates, log_chance
from kb.clm.learning.log import Blocks, Log
from kb.clm.model import CausalFormula, CausalLogicModel, Variable
from kb.clm.time import Span
from kb.errors import InputError, worded

_MOST_ROUNDS = 2000
_TOLERANCE = 1e-6
_CERTAIN = 30.0
_CIRCULAR = "Some events of one tick could have caused each other, so these numbers and intervals are approximate."
_IDLE = "it was never active at a covered tick"


def fit(model: CausalLogicModel, frame: pl.DataFrame, coverage: Coverage, budget: Budget | None = None) -> Learned:
    """The model with the probabilities that make the facts likeliest."""
    log, budget = Log.of(model, frame, coverage), budget or Budget.start(math.inf)
    is_open = {name: predicate.kind == "open" for name, predicate in model.predicates.items()}
    effects = {formula.effect.predicate for formula in model.formulas if not log.observes(formula)}
    if not effects:
        return fit_log(log, budget)
    from kb.clm.learning.hidden.fitting import fit_hidden

    facts = FactTable(model, Columns.of_frame(frame), coverage)
    if not any(is_open[name] for name in facts.sizes):
        require_events(log)
    hidden = fit_hidden(log, facts, effects | {name for name in is_open if is_open[name]}, budget)
    found = fit_log(log, budget, hidden.formulas)
    log_likelihood = (found.log_likelihood or 0.0) + hidden.log_likelihood
    totals = {"events": found.events + hidden.events, "log_likelihood": log_likelihood}
    return replace(found, **totals, notes=(*found.notes, *hidden.notes))  # type: ignore[arg-type]


def require_events(log: Log) -> None:
    logged = [name for name, predicate in log.model.predicates.items() if predicate.kind == "logged"]
    if not logged:
        raise InputError('this needs a log, and no predicate is declared "logged"')
    if not any(len(log.events(name, log.coverage[name])) or len(log.runs.get(name, ())) for name in logged):
        adding = worded(python="add_facts()", command="kb facts")
        raise InputError(f"this needs a log, and there is no true fact of a logged predicate. Add some with {adding}")


def fit_log(log: Log, budget: Budget, settled: Mapping[int, LearnedFormula] | None = None) -> Learned:
    """Fit the formulas that touch no hidden event, but for those that are `settled` already."""
    if settled is None:
        require_events(log)
    model, settled = log.model, settled or {}
    results = [
        settled.get(number) or LearnedFormula(formula, kept=_IDLE) for number, formula in enumerate(model.formulas)
    ]
    by_effect: defaultdict[str, list[int]] = defaultdict(list)
    for number, formula in enumerate(model.formulas):
        if number not in settled and log.observes(formula):
            by_effect[formula.effect.predicate].append(number)
    if circular := circular_coins(model.formulas, log, budget)[0]:
        log = replace(log, circular=circular)
    events, log_likelihood = 0, 0.0
    for effect, numbers in by_effect.items():
        fitted, count, value = _fit_effect(effect, [model.formulas[number] for number in numbers], log, budget)
        events, log_likelihood = events + count, log_likelihood + value
        for number, result in zip(numbers, fitted, strict=True):
            results[number] = result
    model = replace(model, formulas=tuple(replace(result.formula, is_held=False) for result in results))
    return Learned(
        model, tuple(results), events, log_likelihood, (*reasons_for_keeping(results), *[_CIRCULAR] * bool(circular))
    )


@dataclass(frozen=True, slots=True)
class _Group:
    """Some formulas, the rows of the events that they can reach, and their coins there and anywhere."""

    members: list[int]
    rows: Ints
    coins: Floats
    tossed: Floats


def _fit_effect(
    effect: str, formulas: Sequence[CausalFormula], log: Log, budget: Budget
) -> tuple[list[LearnedFormula], int, float]:
    spans = log.usable(effect, formulas)
    true, possible = log.events(effect, spans), trials(effect, log, budget)
    true = true if possible is None else true[coins_at(possible, true) > 0]
    against = [number for number, formula in enumerate(formulas) if not formula.effect.positive]
    blocked, lengths = _blocked(formulas, true, possible, spans, log, budget)
    # A row stands for so many events in a row, which all have the same coins.
    events, size = np.vstack([true, blocked]), np.concatenate([np.ones(len(true)), lengths], dtype=np.float64)
    holds = np.arange(len(events)) < len(true)
    causes = [_group(members, formulas, events, possible, spans, log, budget) for members in _partition(formulas)]
    inhibitors = [_group(against, formulas, events, possible, spans, log, budget)] if against else []

    rates = np.zeros(len(formulas))
    rates[against] = [0.5 / formulas[number].width for number in against]
    is_free = np.array([not formula.is_held for formula in formulas])
    rates[~is_free] = np.minimum(rate_of(np.array([formula.coin for formula in formulas])), _CERTAIN)[~is_free]

    def refit(group: _Group, own: Trials, has_guess: bool) -> None:
        members, free = np.array(group.members), is_free[group.members]
        if not free.all():
            own = Trials(own.coins[:, free], own.misses[free], own.weight, own.rate(rates[members] * ~free))
        if free.any():
            rates[members[free]] = likeliest_rates(own, budget, rates[members[free]] if has_guess else None)

    caused = np.where(holds, 1.0, 0.5)
    best = -math.inf
    for round_ in range(_MOST_ROUNDS):
        for group in causes:
            weight = (caused * size)[group.rows]
            misses = np.maximum(group.tossed - weight @ group.coins, FEWEST_MISSES)
            rest = _rate([other for other in causes if other is not group], rates, len(events))[group.rows]
            refit(group, Trials(group.coins, misses, weight, rest), bool(round_))
        for group in inhibitors if round_ else ():
            misses = np.maximum(holds[group.rows] @ group.coins, FEWEST_MISSES)
            refit(group, Trials(group.coins, misses, (caused * size * ~holds)[group.rows]), True)
        value, caused = _expectation(causes, inhibitors, rates, holds, size)
        if abs(value - best) < _TOLERANCE or len(causes) + len(inhibitors) == 1:
            break
        best = value

    results, low, high = {}, 0 * rates, 0 * rates
    is_for = np.array([formula.effect.positive for formula in formulas])
    found = _intervals([*causes, *inhibitors], rates, is_for, is_free, holds, size)
    low[is_free], high[is_free] = rate_of(found.low), rate_of(found.high)
    for groups, counted in ((causes, holds), (inhibitors, ~holds)):
        share = caused * size * counted / np.maximum(_rate(groups, rates, len(events)), 1e-300)
        for group in groups:
            for number, coins, tossed in zip(group.members, group.coins.T, group.tossed, strict=True):
                support = int((size * counted)[group.rows] @ (coins != 0))
                explains, formula = float(share[group.rows] @ coins * rates[number]), formulas[number]
                if not tossed or formula.is_held:
                    results[number] = LearnedFormula(formula, kept=HELD if formula.is_held else _IDLE)
                else:
                    # A prior of 0 would make tomorrow's log impossible evidence.
                    rate = max(rates[number], 0 if formula.causes else FEWEST_MISSES / tossed)
                    results[number] = LearnedFormula.of(formula, rate, low[number], high[number], support, explains)
    return [results[number] for number in range(len(formulas))], len(true), value


def _blocked(
    formulas: Sequence[CausalFormula],
    true: Ints,
    possible: list[Blocks] | None,
    spans: Sequence[Span],
    log: Log,
    budget: Budget,
) -> tuple[Ints, Ints]:
    """The false events at which an inhibitor was active, as `reached` gives them."""
    inhibiting = [blocks for one in formulas if not one.effect.positive for blocks in activity(one, log, budget)]
    happened = Blocks(tuple(range(1, true.shape[1])), true[:, 1:], true[:, 0], true[:, 0], np.ones(len(true)))
    cuts = chain((blocks for one in formulas for blocks in activity(one, log, budget)), possible or (), [happened])
    events, lengths = reached(inhibiting, cuts, formulas[0].effect.predicate, spans, log, budget)
    is_trial = ~among(events, true) & (possible is None or coins_at(possible, events) > 0)
    return events[is_trial], lengths[is_trial]


def _partition(formulas: Sequence[CausalFormula]) -> list[list[int]]:
    """The formulas for an effect, split by the argument that most of them fix, if any: such groups barely interact."""
    terms = {number: formula.effect.terms for number, formula in enumerate(formulas) if formula.effect.positive}
    fixed = [sum(not isinstance(term, Variable) for term in column) for column in zip(*terms.values(), strict=True)]
    groups: defaultdict[str | None, list[int]] = defaultdict(list)
    for number, own in terms.items():
        term = own[fixed.index(max(fixed))] if 2 * max(fixed, default=0) > len(terms) else None
        groups[term if isinstance(term, str) else None].append(number)
    return [groups[key] for key in sorted(groups, key=lambda key: key is None)]


def _group(
    members: list[int],
    formulas: Sequence[CausalFormula],
    events: Ints,
    possible: list[Blocks] | None,
    spans: Sequence[Span],
    log: Log,
    budget: Budget,
) -> _Group:
    effect = formulas[members[0]].effect
    rows = np.arange(len(events))
    for position, type_name in enumerate(log.model.predicates[effect.predicate].types):
        term = effect.terms[position]
        if isinstance(term, str) and all(formulas[number].effect.terms[position] == term for number in members):
            rows = rows[events[rows, position + 1] == log.constants[type_name][term]]
    if 16 * len(rows) * len(members) > budget.memory:
        raise budget.out_of_memory()
    coins, tossed, own = np.zeros((len(rows), len(members)), order="F"), np.zeros(len(members)), events[rows]
    for column, number in enumerate(members):
        active = activity(formulas[number], log, budget)
        coins[:, column] = coins_at(active, own)
        tossed[column] = coins_within(active, effect.predicate, spans, log, possible)
    return _Group(members, rows, coins, tossed)


def _rate(groups: Sequence[_Group], rates: Floats, size: int) -> Floats:
    total = np.zeros(size)
    for group in groups:
        total[group.rows] += group.coins @ rates[group.members]
    return total


def _expectation(
    causes: Sequence[_Group], inhibitors: Sequence[_Group], rates: Floats, holds: Mask, size: Floats
) -> tuple[float, Floats]:
    """The log-likelihood, and for each event the probability that it was caused, whether or not it was then blocked."""
    pro, contra = _rate(causes, rates, len(holds)), _rate(inhibitors, rates, len(holds))
    hidden = log_chance(pro) + log_chance(contra)
    false = np.logaddexp(-pro, hidden)
    elsewhere = sum(group.tossed @ rates[group.members] for group in causes) - pro @ size
    value = np.where(holds, log_chance(pro) - contra, false) @ size - elsewhere
    return float(value), np.where(holds, 1.0, np.exp(hidden - false))


def _intervals(
    groups: Sequence[_Group], rates: Floats, is_for: Mask, is_free: Mask, holds: Mask, size: Floats
) -> Intervals:
    """The intervals of the free formulas' coins, from the derivatives of the log-likelihood in the rates."""
    from scipy.sparse import csc_array, diags_array, hstack

    columns = [csc_array(group.coins) for group in groups]
    columns = [
        csc_array((one.data, group.rows[one.indices], one.indptr), (len(holds), one.shape[1]))
        for one, group in zip(columns, groups, strict=True)
    ]
    order = np.argsort([number for group in groups for number in group.members])
    coins, tossed = csc_array(hstack(columns))[:, order], np.concatenate([group.tossed for group in groups])[order]
    sides = [coins @ diags_array(side * 1.0) for side in (is_for, ~is_for)]
    pro, contra = (side @ rates for side in sides)
    # The derivatives of an event's probability by each sum of rates, over that of the value that it has.
    chance = np.exp(log_chance(pro) - contra)
    own = np.where(holds, chance, np.minimum(chance - 1, -1e-300))
    by_pro, by_contra = np.exp(-pro - contra) / own, -chance / own
    gradient = (size * by_pro) @ sides[0] + (size * by_contra) @ sides[1] - is_for * (tossed - size @ coins)
    seconds = {(0, 0): by_pro * (1 + by_pro), (0, 1): by_pro * (1 + by_contra), (1, 1): by_contra * (1 + by_contra)}
    blocks = {
        pair: (sides[pair[0]].T @ diags_array(size * weight) @ sides[pair[1]]).toarray()
        for pair, weight in seconds.items()
    }
    information = (sum(blocks.values()) + blocks[0, 1].T - np.diag(gradient)) * np.outer(np.exp(rates), np.exp(rates))
    return intervals(
        -np.expm1(-rates[is_free]), (gradient * np.exp(rates))[is_free], information[np.ix_(is_free, is_free)]
    )
