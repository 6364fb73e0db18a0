"""Sharper forms of a link that has proved strong: its own window, a second cause, a static condition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from kb.budget import Budget
from kb.clm.facts.joins import Floats
from kb.clm.learning.counting import substituted, variable_types
from kb.clm.learning.likelihood import FEWEST_MISSES, Trials, likeliest_rates
from kb.clm.learning.links import Antecedent, LagRange, delayed
from kb.clm.learning.log import Log
from kb.clm.learning.selection import Candidate
from kb.clm.model import Condition, Term, Variable


def sharp_windows(lags: Sequence[Candidate], rest: Floats, budget: Budget) -> list[LagRange]:
    """The window in which a link's effects crowd, and the best beside it, from the link cut into consecutive lags.

    `rest` is the rate of each earlier event from all other links.
    """
    coins = np.array([lag.coins[: len(rest)] for lag in lags]).T
    tossed = np.array([lag.tossed[0] for lag in lags])
    reached = coins.any(axis=1)
    trials = Trials(coins[reached], np.maximum(tossed - coins.sum(axis=0), FEWEST_MISSES), rest=rest[reached])
    fired = -np.expm1(-likeliest_rates(trials, budget, tolerance=0.05)) * tossed
    windows = []
    for _ in range(2):
        hits, chances = (np.concatenate([[0.0], np.cumsum(values)]) for values in (fired, tossed))
        first, stop = np.triu_indices(len(hits), 1)
        inside, within = hits[stop] - hits[first], chances[stop] - chances[first]
        # Kulldorff's scan statistic: one rate inside the window, and a lower one outside it.
        score = _fit(inside, within) + _fit(hits[-1] - inside, chances[-1] - within)
        best = np.where(inside * chances[-1] >= hits[-1] * within, score, -np.inf).argmax()
        windows.append((lags[first[best]].window[0], lags[stop[best] - 1].window[1]))
        fired[first[best] : stop[best]] = 0
    return windows


def _fit(hits: Floats, chances: Floats) -> Floats:
    return hits * np.log(np.maximum(hits, 1e-12) / np.maximum(chances, 1e-12))


def conjunctions(
    one: Candidate, other: Candidate, subjects: Sequence[Variable], log: Log
) -> Iterator[tuple[Antecedent, LagRange]]:
    """Two links as one: at once or as far apart as their windows begin, and with or without a variable in common."""
    left, right = (
        {v: name for v, name in variable_types(c.formula, log).items() if v not in subjects} for c in (one, other)
    )
    apart: dict[Variable, Term] = {variable: Variable(variable.name + "2") for variable in right}
    namings = [apart, *({**apart, b: a} for a, b in product(left, right) if left[a] == right[b])]
    width = min(last - first for first, last in (one.window, other.window))
    first = min(one.window[0], other.window[0])
    for naming, lags in product(namings, dict.fromkeys([(0, 0), (one.window[0] - first, other.window[0] - first)])):
        renamed = substituted(replace(other.formula, causes=other.link), naming).causes
        causes = [*delayed(one.link, lags[0]), *delayed(renamed, lags[1])]
        if len({cause for cause in causes if cause.lag is not None}) == 2:
            yield tuple(dict.fromkeys(causes)), (first, first + width)


def restrictions(candidate: Candidate, log: Log) -> Iterator[Antecedent]:
    """The link with one more static condition, of one or two of the formula's variables."""
    types = variable_types(candidate.formula, log)
    for name, predicate in log.model.predicates.items():
        if predicate.kind == "static" and len(predicate.types) <= 2:
            for terms in product(*([v for v in types if types[v] == wanted] for wanted in predicate.types)):
                condition = Condition(name, terms, lag=None)
                if len(set(terms)) == len(terms) and condition not in candidate.link:
                    yield (*candidate.link, condition)
