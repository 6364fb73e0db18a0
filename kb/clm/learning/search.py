"""The search for the formulas of one type of event.

Every link is counted under a ladder of windows, T+1, T+1..4, T+1..16 and so on, whose sums can follow any decay. In
each round the candidates towards which the likelihood rises most are added, all rates are refitted, and what no
longer pays is dropped. The strongest links are then tried with windows read off their lags, and in pairs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from kb.budget import Budget
from kb.clm.facts.joins import Floats, distinct
from kb.clm.learning.circularity import circular_coins
from kb.clm.learning.counting import activity, coins_at, coins_within
from kb.clm.learning.event_types import EventType
from kb.clm.learning.likelihood import FEWEST_MISSES, Trials, likeliest_rates, slope
from kb.clm.learning.links import Antecedent, LagRange, Shape, delayed, subject_variables
from kb.clm.learning.log import Blocks, Log
from kb.clm.learning.refinement import conjunctions, restrictions, sharp_windows
from kb.clm.learning.selection import Candidate, Selection
from kb.clm.model import CausalFormula, Term, Variable
from kb.clm.time import Span
from kb.inference.part import TooLarge

SAME_TICK: LagRange = (0, 0)

_ROUNDS = 6
_ADDED_A_ROUND = 48
_STRONGEST = 8
_WORTH_SHARPENING = 20.0
_FEWEST_EVENTS = 3
_MOST_CONSTANTS = 200
_MOST_EVENTS = 20_000


@dataclass(frozen=True, slots=True)
class SearchSpace:
    """What the searches share. `periods` are the earlier and the held-out ticks, and `step` the log's resolution."""

    log: Log
    periods: tuple[Sequence[Span], Sequence[Span]]
    windows: Sequence[LagRange]
    step: int
    budget: Budget


@dataclass(frozen=True, slots=True)
class _Counted:
    """A shape's coins by window, link and event, and their totals by period, window and link."""

    shape: Shape
    coins: NDArray[np.float32]
    tossed: Floats
    misses: Floats
    allowed: NDArray[np.bool_]


Constraint = Callable[[Antecedent, LagRange], bool]


class FormulaSearch:
    """`allows` tells which links may have which windows. `totals` holds each shape's `tossed` in both periods."""

    def __init__(self, effect: EventType, totals: dict[Shape, Floats], allows: Constraint, space: SearchSpace) -> None:
        self.effect, self.allows, self.space = effect, allows, space
        log, (earlier, later), budget = space.log, space.periods, space.budget
        events = effect.among(log.events(effect.predicate, [*earlier, *later]), log)
        columns = sum(len(shape.links) for shape in totals) * len(space.windows)
        most = min(_MOST_EVENTS, max(budget.memory // (12 * max(columns, 1)), 1))
        # The likelihood of a sample of the events is that of a log with as much less of everything.
        self.share = min(1.0, most / max(len(events), 1))
        self.events = events[np.random.default_rng(0).random(len(events)) < self.share]
        self.subjects = effect.subjects_of(self.events)
        self.variables = subject_variables(len(effect.subjects))
        self.repetition: Antecedent = (effect.condition(self.variables),)
        self.selection = Selection(int(np.sum(self.events[:, 0] <= earlier[-1][1])), budget)
        self.counted = [self._count(shape, tossed) for shape, tossed in totals.items()]
        self.constants = list(self._constant_priors())
        prior = CausalFormula(0.0, (), effect.condition(self.variables))
        self.selection.add([replace(self.measure(prior), fixed=True)])

    def formula(self, link: Antecedent, window: LagRange) -> CausalFormula:
        return CausalFormula(
            0.0, delayed(link, window[0]), self.effect.condition(self.variables), window[1] - window[0] + 1
        )

    def measure(self, formula: CausalFormula) -> Candidate:
        """Any formula as a candidate, as far as it reaches this type of event."""
        return self._measured(formula, circular_coins([formula], self.space.log, self.space.budget)[0])

    def _measured(self, formula: CausalFormula, circular: Mapping[CausalFormula, Blocks]) -> Candidate:
        log = self.space.log
        active = [*activity(formula, log, self.space.budget), *([circular[formula]] if formula in circular else [])]
        earlier, later = (coins_within(active, self.effect.predicate, spans, log) for spans in self.space.periods)
        return Candidate(formula, coins_at(active, self.events), (earlier * self.share, later * self.share))

    def grow(self, rounds: int = _ROUNDS, tentative: Callable[[Candidate], bool] | None = None) -> None:
        """Add promising candidates: any, or else as tentative ones those that pass this test."""
        tried: set[CausalFormula] = set()
        for _ in range(rounds):
            before = {candidate.formula for candidate in self.selection.kept}
            found = (c for c in self._ranked(0.5) if c.formula not in tried and c.formula not in before)
            found = (replace(c, tentative=True) for c in found if tentative(c)) if tentative else found
            new = list(islice(found, _ADDED_A_ROUND))
            tried.update(candidate.formula for candidate in new)
            self.selection.add(new)
            self.selection.weed(held_out=False)
            if {candidate.formula for candidate in self.selection.kept} == before:
                break

    def refine(self) -> None:
        """Try the strongest links with sharper windows, then with a second cause, and those with sharper windows."""
        sharpened: set[Antecedent] = set()
        # Each generator starts only when its turn comes, and so sees what the one before it left.
        for proposals in (self._sharpened(sharpened), self._combined(), self._sharpened(sharpened)):
            if new := list(proposals):
                self.selection.add(new)
                self.selection.weed(held_out=False)

    def is_tied(self, link: Antecedent) -> bool:
        """Whether a link meets the effect's subjects, if both have any. One that does not is mostly a shared rhythm."""
        shares = any(term in self.variables for cause in link for term in cause.terms)
        return shares or (bool(link) and not (self.variables and any(isinstance(t, Variable) for t in link[0].terms)))

    def hold_nothing_out(self) -> None:
        """From now on fit to the later events as well."""
        self.selection = replace(self.selection, earlier=len(self.events), periods=2)
        self.selection.add([])
        self.counted = [replace(one, misses=self._misses(one.coins, one.tossed)) for one in self.counted]

    def require(self, wanted: Callable[[Antecedent], bool]) -> None:
        """Make sure that one formula with such a link stays: the best that is kept, or else the most promising."""
        selection = self.selection
        kept = [number for number, candidate in enumerate(selection.kept) if wanted(candidate.link)]
        if kept:
            number = max(kept, key=lambda number: selection.gains[number])
            selection.kept[number] = replace(selection.kept[number], fixed=True)
        elif best := next((found for found in self._ranked(-np.inf) if wanted(found.link)), None):
            selection.add([replace(best, fixed=True)])
            selection.weed(held_out=False)

    def same_tick_gains(self) -> Iterator[tuple[Antecedent, float]]:
        """What each link would add to the formulas so far, if it could cause this type of event in its own tick."""
        trials, rates = self.selection.trials(), self.selection.rates
        rate, misses = trials.rate(rates), float(trials.misses @ rates)
        window = self.space.windows.index(SAME_TICK)
        for counted in self.counted:
            coins = counted.coins[window, :, : len(rate)]
            rising = coins @ slope(rate) > counted.misses[window]
            for number in np.flatnonzero(rising & (np.count_nonzero(coins, axis=1) >= _FEWEST_EVENTS)):
                if not self.effect.fits((link := counted.shape.links[int(number)])[0]):
                    yield link, self._gain(rate, misses, coins[number], counted.misses[window, number])

    def propagate(self) -> None:
        """Add the one relation, if any, along which this type of event best spreads within a tick.

        Events that share a tick look alike from both ends. What tells the direction is where an event fails to spread.
        """
        trials, rates, space = self.selection.trials(), self.selection.rates, self.space
        rate, window = trials.rate(rates), space.windows.index(SAME_TICK)
        kept, options = [candidate.formula for candidate in self.selection.kept], []
        for counted in self.counted:
            for link, coins in zip(counted.shape.links, counted.coins[window], strict=True):
                if len(link) > 1 and self.effect.fits(link[0]) and np.count_nonzero(coins) >= _FEWEST_EVENTS:
                    formula = self.formula(link, SAME_TICK)
                    with suppress(TooLarge):
                        circular, starts = circular_coins([formula, *kept], space.log, space.budget)
                        found = self._measured(formula, circular)
                        tossed = np.array(found.tossed) * space.step
                        found = replace(found, tossed=tuple(tossed), link=link, family=counted.shape)
                        misses = float(self._misses(found.coins, tossed))
                        gain = self._gain(rate, float(trials.misses @ rates), found.coins[: len(rate)], misses)
                        # The circles were counted from one start each, and one direction has no other.
                        options.append((gain + starts * len(rate) / len(self.events) * self.share, counted, found))
        if options:
            _, counted, best = max(options, key=lambda option: option[0])
            self.selection.add([replace(best, rivals=counted.allowed.size)])
            self.selection.weed(held_out=False)

    def _gain(self, rate: Floats, expected: float, coins: NDArray[np.floating], misses: float) -> float:
        """What these coins add to formulas that give each event this rate, and which all change by one factor."""
        both = Trials(np.array([rate, coins]).T, np.array([expected, misses]))
        best = likeliest_rates(both, self.space.budget, np.array([1.0, 1 / misses]), tolerance=0.5)
        return both.log_likelihood(best) - both.log_likelihood(np.array([1.0, 0.0]))

    def _count(self, shape: Shape, tossed: Floats) -> _Counted:
        windows = self.space.windows
        coins = shape.coins(self.events[:, 0], self.subjects, windows, self.space.budget)
        allowed = np.array([[self.allows(link, window) for link in shape.links] for window in windows])
        return _Counted(shape, coins, tossed * self.share, self._misses(coins, tossed * self.share), allowed)

    def _misses(self, coins: NDArray[np.floating], tossed: Floats) -> Floats:
        hits = coins[..., : self.selection.earlier].sum(axis=-1)
        return np.asarray(np.maximum(tossed[: self.selection.periods].sum(axis=0) - hits, FEWEST_MISSES))

    def _constant_priors(self) -> Iterator[Candidate]:
        """Priors for the most frequent subjects. Without them, a busy one would seem to cause itself."""
        count = len(self.variables)
        names = [list(self.space.log.constants[name]) for name in self.effect.subjects]
        for positions in dict.fromkeys([*((n,) for n in range(count)), *([tuple(range(count))] if count else [])]):
            values, which = distinct(self.subjects[:, list(positions)])
            often = np.bincount(which[: self.selection.earlier], minlength=len(values))
            for value in np.argsort(-often, kind="stable")[: min(_MOST_CONSTANTS, np.sum(often >= 2 * _FEWEST_EVENTS))]:
                terms: list[Term] = list(self.variables)
                for position, number in zip(positions, values[value], strict=True):
                    terms[position] = names[position][number]
                prior = self.measure(CausalFormula(0.0, (), self.effect.condition(terms)))
                yield replace(prior, family=positions, rivals=len(values))

    def _ranked(self, least: float) -> Iterator[Candidate]:
        """Candidates by the gain that their own rate promises: each link once, at its best window."""
        slopes = slope(self.selection.trials().rate(self.selection.rates))
        earlier = len(slopes)
        ranked: list[tuple[float, _Counted | Candidate, int, int]] = []
        for counted in self.counted:
            self.space.budget.check()
            promise = np.array(
                [
                    _promise(coins[:, :earlier], misses, slopes)
                    for coins, misses in zip(counted.coins, counted.misses, strict=True)
                ]
            )
            promise[~counted.allowed] = -np.inf
            best = promise.argmax(axis=0)
            ranked += [
                (promise[best[n], n], counted, best[n], int(n)) for n in np.flatnonzero(promise.max(axis=0) > least)
            ]
        for prior in self.constants:
            coins = prior.coins[None, :earlier]
            if (value := _promise(coins, self._misses(coins, np.array(prior.tossed)), slopes)[0]) > least:
                ranked.append((value, prior, 0, 0))
        for _, source, window, link in sorted(ranked, key=lambda entry: -entry[0]):
            if isinstance(source, Candidate):
                yield source
            else:
                coins, tossed = source.coins[window, link], source.tossed[:, window, link]
                found = self._candidate(source.shape.links[link], self.space.windows[window], coins, tossed)
                yield replace(found, family=source.shape, rivals=source.allowed.size)

    def _candidate(self, link: Antecedent, window: LagRange, coins: NDArray[np.float32], tossed: Floats) -> Candidate:
        return Candidate(self.formula(link, window), coins.astype(np.float64), (tossed[0], tossed[1]), link, window)

    def _candidates(self, link: Antecedent, windows: Sequence[LagRange]) -> list[Candidate]:
        """A link under those of these windows that it may have. One that is too common to hold has none."""
        budget = replace(self.space.budget, memory=self.space.budget.memory // 16)
        lag = max(cause.lag or 0 for cause in link)
        windows = [w for w in windows if self.allows(link, w) and w[1] + lag <= self.space.windows[-1][1]]
        if not windows:
            return []
        try:
            shape = Shape.of([link], self.effect.subjects, self.space.log, budget)
            coins = shape.coins(self.events[:, 0], self.subjects, windows, budget)[:, 0]
        except TooLarge:
            return []
        tossed = np.array([shape.tossed(windows, spans, self.space.step)[:, 0] for spans in self.space.periods]).T
        tossed *= self.share
        return [self._candidate(link, *each) for each in zip(windows, coins, tossed, strict=True)]

    def _strongest(self, least_gain: float) -> list[Candidate]:
        """The best formula of each of the links that gain most."""
        best: dict[Antecedent, Candidate] = {}
        for number in np.argsort(-self.selection.gains):
            candidate = self.selection.kept[number]
            if candidate.link and self.selection.gains[number] > least_gain:
                best.setdefault(candidate.link, candidate)
        return list(best.values())

    def _sharpened(self, done: set[Antecedent]) -> Iterator[Candidate]:
        selection, step = self.selection, self.space.step
        for strong in self._strongest(_WORTH_SHARPENING)[: 2 * _STRONGEST]:
            if strong.link in done:
                continue
            done.add(strong.link)
            ends = np.unique(np.geomspace(1, 4 * max(strong.window[1] // step, 1) + 1, 64).round().astype(int)) - 1
            ends *= step
            firsts = [0, *(ends[:-1] + 1)]
            lags = self._candidates(strong.link, [(int(a), int(b)) for a, b in zip(firsts, ends, strict=True)])
            if not lags:
                continue
            others = np.where([c.link == strong.link for c in selection.kept], 0.0, selection.rates)
            windows = sharp_windows(lags, selection.trials().rate(others), self.space.budget)
            for found in self._candidates(strong.link, windows):
                yield replace(found, family=strong.family, rivals=strong.rivals)

    def _combined(self) -> Iterator[Candidate]:
        # Causes that act only together are weak apart, so any link that was kept may be half of a pair.
        strongest, log = self._strongest(0.0)[:_STRONGEST], self.space.log
        proposals = [p for pair in combinations(strongest, 2) for p in conjunctions(*pair, self.variables, log)]
        proposals += [(link, c.window) for c in strongest for link in restrictions(c, log)]
        for link, window in proposals:
            for found in self._candidates(link, [window]):
                if np.count_nonzero(found.coins) >= _FEWEST_EVENTS:
                    yield replace(found, family="pairs", rivals=sum(c.allowed.size for c in self.counted) ** 2)


def _promise(coins: NDArray[np.floating], misses: Floats, slopes: Floats) -> Floats:
    """For each row of coins, the gain from fitting its rate alone; negative if the rate would rather fall below 0.

    It is exact where the coins favour all the events that they reach by as much.
    """
    scale = slopes.max(initial=1.0)
    scaled = (slopes / scale).astype(coins.dtype)
    pull = (coins @ scaled).astype(np.float64)
    events = pull**2 / np.maximum(np.square(coins) @ (scaled * (scaled + 1 / scale)).astype(coins.dtype), 1e-30)
    ratio = np.maximum(pull * scale / misses, 1e-30)
    return np.asarray(np.where(ratio > 1, events * (np.log(ratio) - 1 + 1 / ratio), ratio - 1))
