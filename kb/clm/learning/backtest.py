"""How well a model forecasts its log, by the protocol of temporal knowledge graphs (Gastinger et al., IJCAI 2024).

Each later event is asked for once for each of its arguments, with that argument hidden. Every constant of the type
is ranked by the probability of its event, given the facts of earlier ticks. Other answers that are true in that
tick are left out of the ranking, and ties share their mean rank. A state is forecast by its changes, and both the
model and the baseline know which of those the tick before allows.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from kb.budget import Budget
from kb.clm.facts.coverage import Coverage
from kb.clm.facts.joins import Floats, Ints, codes, distinct, matches, ranges, totals
from kb.clm.learning.counting import activity, coins_at
from kb.clm.learning.eligibility import eligible, is_signal
from kb.clm.learning.fitting import require_events
from kb.clm.learning.likelihood import log_chance
from kb.clm.learning.log import Blocks, Log
from kb.clm.limits import most_rows
from kb.clm.model import CausalFormula, CausalLogicModel
from kb.clm.time import ALWAYS, length, overlap
from kb.errors import InputError

HITS = (1, 3, 10)

_CELLS_AT_ONCE = 2**21
# Sums of the same rates in another order differ in their last digits, and are still a tie.
_TIE = 1e-9
# The rate of a certain coin: exp(-800) is 0 as a float.
_CERTAIN = 800.0
# The score of a change that cannot happen. It is finite, so that two of them tie.
_IMPOSSIBLE = -1e6


@dataclass(frozen=True, slots=True)
class Scores:
    """The mean reciprocal rank, and the share of answers ranked within each of `HITS`."""

    mrr: float
    hits: dict[int, float]

    @staticmethod
    def of(ranks: Floats) -> Scores:
        return Scores(float(np.mean(1 / ranks)), {k: float(np.mean(ranks <= k)) for k in HITS})

    def to_json(self) -> dict[str, object]:
        return {"mrr": self.mrr, "hits": {str(k): share for k, share in self.hits.items()}}


@dataclass(frozen=True, slots=True)
class Backtest:
    """`baseline` ranks by "it happened before", the latest first. `notes` says where the forecasts are not exact."""

    events: int
    queries: int
    model: Scores
    baseline: Scores
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [
            f"{self.queries:,} forecasts of {self.events:,} events, each from earlier facts only.",
            "",
            f"{'':20}{'MRR':>7}" + "".join(f"{f'Hits@{k}':>9}" for k in HITS),
        ]
        for name, scores in (("the model", self.model), ("it happened before", self.baseline)):
            lines.append(f"{name:20}{scores.mrr:7.3f}" + "".join(f"{scores.hits[k]:9.3f}" for k in HITS))
        return "\n".join([*lines, *([""] if self.notes else []), *self.notes])

    def to_json(self) -> dict[str, object]:
        counts = {"events": self.events, "queries": self.queries}
        verdict = {"exact": not self.notes, "notes": list(self.notes)}
        return {**self.model.to_json(), "baseline": self.baseline.to_json(), **counts, **verdict}


def backtest(
    model: CausalLogicModel, frame: pl.DataFrame, coverage: Coverage, first_tick: int, budget: Budget | None = None
) -> Backtest:
    """Forecast each logged event from `first_tick` on."""
    budget = budget or Budget.start(math.inf)
    log = Log.of(model, frame, coverage)
    require_events(log)
    later = [(first_tick, ALWAYS[1])]
    by_effect: defaultdict[str, list[CausalFormula]] = defaultdict(list)
    for formula in model.formulas:
        by_effect[formula.effect.predicate].append(formula)
    ranks, baseline, count, gaps = [], [], 0, False
    for name, predicate in model.predicates.items():
        spans = overlap(log.coverage[name], later)
        events = log.events(name, spans)
        if predicate.kind != "logged" or not predicate.types or not by_effect[name]:
            continue
        possible = eligible(name, log)
        if not len(events := events if possible is None else events[coins_at(possible, events) > 0]):
            continue
        count += len(events)
        usable = log.usable(name, [formula for formula in by_effect[name] if log.observes(formula)])
        gaps |= length(overlap(usable, later)) < length(spans)
        forecast = Intensity.of(by_effect[name], log, budget)
        for column, type_name in enumerate(predicate.types, 1):
            size = log.size(type_name)
            for part in np.array_split(events, min(len(events), 1 + len(events) * size // _CELLS_AT_ONCE)):
                rivals = _rivals(part, events, column, size, budget)
                chances = forecast.log_chances(part, column, size, budget)
                latest = _latest(log.facts[name], part, column, size, budget)
                if possible is not None:
                    if is_signal(name, log):
                        chances = chances + forecast.log_chances_of_winning(part, column, size, possible, budget)
                    is_possible = _rates(possible, part, column, size, budget) > 0
                    chances, latest = (np.where(is_possible, scores, _IMPOSSIBLE) for scores in (chances, latest))
                ranks.append(_ranks(chances, part[:, column], rivals))
                baseline.append(_ranks(latest, part[:, column], rivals))
    if not ranks:
        raise InputError(
            f"there is no logged event with an argument to forecast from {model.clock.spell(first_tick)} on"
        )
    scores = (Scores.of(np.concatenate(ranks)), Scores.of(np.concatenate(baseline)))
    return Backtest(count, sum(map(len, ranks)), *scores, tuple(_notes(log, gaps)))


def _notes(log: Log, gaps: bool) -> Iterator[str]:
    model = log.model
    scored = [formula for formula in model.formulas if model.predicates[formula.effect.predicate].kind == "logged"]
    if hidden := sum(not log.observes(formula) for formula in scored):
        yield f"Formulas with an open cause are left out ({hidden:,}); kb predict includes them."
    if at_once := sum(formula.is_instant for formula in scored):
        yield f"Causes in the effect's own tick are left out ({at_once:,}); kb predict includes them."
    if gaps:
        yield "Some causes lie outside the log's coverage, and count as not having happened."


@dataclass(frozen=True, slots=True)
class Intensity:
    """The rates for and against the events of one predicate that earlier ticks settle, as blocks."""

    pro: list[Blocks]
    contra: list[Blocks]

    @staticmethod
    def of(formulas: Sequence[CausalFormula], log: Log, budget: Budget) -> Intensity:
        sides: dict[bool, defaultdict[tuple[int, ...], list[Blocks]]] = {b: defaultdict(list) for b in (True, False)}
        for formula in formulas:
            rate = -math.log1p(-formula.coin) if formula.coin < 1 else _CERTAIN
            if formula.is_instant:
                causes = tuple(c if c.lag is None else replace(c, lag=c.lag + 1) for c in formula.causes)
                formula = replace(formula, causes=causes, width=formula.width - 1)
            if formula.width and rate and log.observes(formula):
                for blocks in activity(formula, log, budget):
                    sides[formula.effect.positive][blocks.columns].append(replace(blocks, weight=blocks.weight * rate))
        return Intensity(*([_stacked(parts) for parts in side.values()] for side in sides.values()))

    def log_chances(self, events: Ints, column: int, size: int, budget: Budget) -> Floats:
        """For each event, and each of `size` constants in place of the argument in `column`, the log probability."""
        pro, contra = (_rates(side, events, column, size, budget) for side in (self.pro, self.contra))
        return log_chance(pro) - contra

    def log_chances_of_winning(
        self, events: Ints, column: int, size: int, possible: Sequence[Blocks], budget: Budget
    ) -> Floats:
        """For the changes of a signal, the log probability that no value that is earlier by name starts as well."""

        def of_not_starting(some: Ints) -> Floats:
            chances = np.exp(self.log_chances(some, column, size, budget)) * _rates(
                possible, some, column, size, budget
            )
            return np.asarray(np.log(np.maximum(1 - chances, math.exp(-_CERTAIN / 2))))

        if column == events.shape[1] - 1:
            each = of_not_starting(events)
            return each.cumsum(axis=1) - each
        total = np.zeros((len(events), size))
        for value in range(events[:, -1].max()):
            is_later = events[:, -1] > value
            total[is_later] += of_not_starting(np.column_stack([events[is_later, :-1], np.full(is_later.sum(), value)]))
        return total


def _stacked(parts: Sequence[Blocks]) -> Blocks:
    fields = zip(*((b.keys, b.first, b.last, b.weight) for b in parts), strict=True)
    return Blocks(parts[0].columns, *map(np.concatenate, fields))


def _rates(side: Sequence[Blocks], events: Ints, column: int, size: int, budget: Budget) -> Floats:
    total = np.zeros((len(events), size if side else 1))
    for blocks in side:
        given = [n for n, other in enumerate(blocks.columns) if other != column]
        asked, where = distinct(events[:, [*(blocks.columns[n] for n in given), 0]])
        live = np.flatnonzero((blocks.first <= events[:, 0].max()) & (blocks.last >= events[:, 0].min()))
        keys = blocks.keys[live][:, given]
        ends = (np.column_stack([keys, end[live]]) for end in (blocks.first, blocks.last))
        order, first, last = codes(asked, *ends)
        starts, stops = np.searchsorted(order, first), np.searchsorted(order, last, "right")
        width = size if column in blocks.columns else 1
        rates = np.zeros(len(asked) * width)
        for part in np.array_split(np.arange(len(live)), 1 + int((stops - starts).sum()) // _CELLS_AT_ONCE):
            budget.check()
            owner, row = ranges(starts[part], stops[part], most_rows(budget))
            block = live[part][owner]
            constant = blocks.keys[block, blocks.columns.index(column)] if column in blocks.columns else 0
            rates += totals(row * width + constant, blocks.weight[block], len(rates))
        total += rates.reshape(-1, width)[where]
    return total


def _latest(facts: Ints, events: Ints, column: int, size: int, budget: Budget) -> Floats:
    """For each event and constant, a score that is higher the more recently that event happened before."""
    asked, where = distinct(np.delete(events, [0, column], axis=1))
    group, fact = matches(asked, np.delete(facts, [0, column], axis=1), most_rows(budget))
    scores = np.zeros((len(events), size))
    # Both tables are in order of time, so one sweep brings each group's row up to date.
    order = np.argsort(fact, kind="stable")
    group, fact = group[order], fact[order]
    ticks, starts = np.unique(events[:, 0], return_index=True)
    age = np.unique(facts[:, 0], return_inverse=True)[1] + 1.0
    latest, done = np.zeros((len(asked), size)), 0
    for stop, rows in zip(
        np.searchsorted(facts[fact, 0], ticks), np.split(np.arange(len(events)), starts[1:]), strict=True
    ):
        np.maximum.at(latest, (group[done:stop], facts[fact[done:stop], column]), age[fact[done:stop]])
        scores[rows], done = latest[where[rows]], stop
    return scores


def _rivals(asked: Ints, events: Ints, column: int, size: int, budget: Budget) -> np.typing.NDArray[np.bool_]:
    """For each event and constant, whether that answer is false."""
    row, other = matches(np.delete(asked, column, axis=1), np.delete(events, column, axis=1), most_rows(budget))
    false = np.ones((len(asked), size), np.bool_)
    false[row, events[other, column]] = False
    return false


def _ranks(scores: Floats, answers: Ints, rivals: np.typing.NDArray[np.bool_]) -> Floats:
    scores = np.broadcast_to(scores, rivals.shape)
    own = scores[np.arange(len(answers)), answers][:, None]
    above, level = (np.count_nonzero(rivals & (scores > own + margin), axis=1) for margin in (_TIE, -_TIE))
    return np.asarray(1 + (above + level) / 2)
