"""Which of the candidate formulas for one type of event the log supports.

Formulas are proposed from the earlier events. A formula's *gain* is the log-likelihood that is lost without it, once
the others have made up for it as well as they can. It is *confirmed* if the later, held-out events gain by it too, at
whatever rate they show, for rates drift. Its whole gain must pay for the search: the k-th formula kept of m alike must
gain log(m / k), which bounds the share of false discoveries (Foster and Stine's penalty, after Benjamini and Hochberg).
One false formula among few misleads more than among many, so a margin is added that fades as more are kept.
A *tentative* formula at first pays only for its own parameter, as in Akaike's criterion.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from kb.budget import Budget
from kb.clm.facts.joins import Floats
from kb.clm.learning.likelihood import FEWEST_MISSES, Trials, likeliest_rates, log_chance, normalised
from kb.clm.learning.links import Antecedent, LagRange
from kb.clm.model import CausalFormula

_CROWD = 50
_TOLERANCE = 0.05
_AKAIKE = 1.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """`coins` counts its coins for each event, and `tossed` for all earlier and all later ground events.

    It was found among `rivals` candidates of its `family`. A `fixed` one is never dropped.
    """

    formula: CausalFormula
    coins: Floats
    tossed: tuple[float, float]
    link: Antecedent = ()
    window: LagRange = (0, 0)
    family: Hashable = None
    rivals: int = 1
    fixed: bool = False
    tentative: bool = False


@dataclass(frozen=True, slots=True)
class Finding:
    """A formula that was kept, with the rate of its coins. One that must stay has an infinite gain."""

    formula: CausalFormula
    rate: float
    gain: float
    tentative: bool


@dataclass
class Selection:
    """The formulas kept so far. The first `earlier` of the events are fitted to, and the rest held out.

    With `periods` of 2 nothing is held out, and `earlier` counts all events.
    """

    earlier: int
    budget: Budget
    kept: list[Candidate] = field(default_factory=list)
    rates: Floats = field(default_factory=lambda: np.zeros(0))
    gains: Floats = field(default_factory=lambda: np.zeros(0))
    periods: int = 1

    def trials(self, later: bool = False) -> Trials:
        rows = slice(self.earlier, None) if later else slice(self.earlier)
        coins = np.array([candidate.coins[rows] for candidate in self.kept]).T
        tossed = np.array([c.tossed[1] if later else sum(c.tossed[: self.periods]) for c in self.kept])
        return Trials(coins, np.maximum(tossed - coins.sum(axis=0), FEWEST_MISSES), rest=self.floor)

    @property
    def floor(self) -> float:
        """The least rate of any event: that of the first candidate, the prior, had it happened half a time."""
        return FEWEST_MISSES / max(self.kept[0].tossed[0], 1)

    def add(self, candidates: Iterable[Candidate]) -> None:
        known = {candidate.formula for candidate in self.kept}
        new = list({c.formula: c for c in candidates if c.formula not in known}.values())
        guess = [0.3 * min(int(np.count_nonzero(c.coins)), 10) / max(c.tossed[0], 1) for c in new]
        self.kept, self.rates = [*self.kept, *new], np.concatenate([self.rates, guess])
        self._refit()

    def weed(self, held_out: bool) -> None:
        """Drop formulas until each gains enough: on the earlier events, or with `held_out` on all and on the later."""
        while True:
            self.gains, _, covariance = _without_each(self.trials(), self.rates)
            later = self._later_gains() if held_out else np.zeros(len(self.kept))
            self.gains += later
            surplus = self.gains - np.where([c.tentative for c in self.kept], _AKAIKE, self.prices())
            failing = (surplus < 0) | (held_out & (later <= 0))
            # Of two formulas that stand in for each other both look useless, so only the worse goes in this round.
            deviation = np.sqrt(np.diag(covariance))
            alike = covariance / deviation / deviation[:, None] < -0.3
            dropped: list[int] = []
            for number in np.argsort(surplus, kind="stable"):
                if failing[number] and not self.kept[number].fixed and not alike[number, dropped].any():
                    dropped.append(int(number))
            if not dropped:
                return
            self.keep(~np.isin(np.arange(len(self.kept)), dropped))
            self._refit()

    def findings(self) -> list[Finding]:
        return [
            Finding(candidate.formula, rate, math.inf if candidate.fixed else gain, candidate.tentative)
            for candidate, rate, gain in zip(self.kept, self.rates, self.gains, strict=True)
        ]

    def prices(self) -> Floats:
        """What each formula must gain to stand on its own evidence."""
        firm = [candidate for candidate in self.kept if not candidate.tentative]
        counts = Counter(candidate.family for candidate in firm)
        margin = max(0.0, math.log(_CROWD / len(firm)))
        return np.array([margin + math.log(max(c.rivals / (counts[c.family] + c.tentative), 1)) for c in self.kept])

    def forecast_gains(self) -> Floats:
        """What the later events gain by each formula at the rate that the earlier ones gave it."""
        return _losses(self.trials(later=True), self.rates, _without_each(self.trials(), self.rates)[1])

    def _later_gains(self) -> Floats:
        later = self.trials(later=True)
        rates = likeliest_rates(later, self.budget, self.rates, _TOLERANCE)
        gains, seen = np.zeros(len(rates)), rates > 0
        if seen.any():
            gains[seen] = _without_each(Trials(later.coins[:, seen], later.misses[seen], rest=self.floor), rates[seen])[
                0
            ]
        return gains

    def _refit(self) -> None:
        self.rates = likeliest_rates(self.trials(), self.budget, self.rates, _TOLERANCE)
        self.keep((self.rates > 0) | [candidate.fixed for candidate in self.kept])

    def keep(self, which: Sequence[bool] | np.typing.NDArray[np.bool_]) -> None:
        self.kept = [candidate for candidate, keep in zip(self.kept, which, strict=True) if keep]
        self.rates = self.rates[which]


def _without_each(trials: Trials, rates: Floats) -> tuple[Floats, Floats, Floats]:
    """Each formula's gain, in columns the others' rates without it, and the covariance of the scaled rates."""
    matrix, scale = normalised(trials.information(rates))
    covariance = np.linalg.inv(matrix).astype(np.float64, copy=False)
    others = 1 - np.eye(len(rates))
    made_up = rates[:, None] - covariance / np.diag(covariance) * (rates * scale) / scale[:, None]
    options = [rates[:, None] * others, np.maximum(made_up, 0) * others]
    first, second = (_losses(trials, rates, option) for option in options)
    return np.minimum(first, second), np.where(first < second, *options), covariance


def _losses(trials: Trials, rates: Floats, options: Floats) -> Floats:
    values = log_chance(trials.rate(options)).sum(axis=0) - trials.misses @ options
    return np.asarray(trials.log_likelihood(rates) - values)
