"""Which of the candidate formulas for one type of event the log supports.

Probabilities are fitted to the earlier events. A formula's *gain* is the log-likelihood that is lost without it,
once the others have made up for it as well as they can. It stays if its gain on the later, held-out events is
positive, and if its whole gain pays for the search: the k-th formula kept of m alike must gain log(m / k),
which bounds the share of false discoveries (Foster and Stine's penalty, after Benjamini and Hochberg).
One false formula among few misleads more than among many, so a margin is added that fades as more are kept.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np

from kb.budget import Budget
from kb.clm.learning.joins import Floats
from kb.clm.learning.likelihood import FEWEST_MISSES, Trials, likeliest_rates, log_chance, normalised
from kb.clm.learning.links import Link, Window
from kb.clm.model import Formula

_CROWD = 50
_TOLERANCE = 0.05


@dataclass(frozen=True, eq=False)
class Candidate:
    """`coins` counts its coins for each event, and `tossed` for all earlier and all later ground events.

    It was found among `rivals` candidates of its `family`. A `fixed` one is never dropped.
    """

    formula: Formula
    coins: Floats
    tossed: tuple[float, float]
    link: Link = ()
    window: Window = (0, 0)
    family: Hashable = None
    rivals: int = 1
    fixed: bool = False


@dataclass
class Selection:
    """The formulas kept so far. The first `earlier` of the events are fitted to, and the rest held out."""

    earlier: int
    budget: Budget
    kept: list[Candidate] = field(default_factory=list)
    rates: Floats = field(default_factory=lambda: np.zeros(0))
    gains: Floats = field(default_factory=lambda: np.zeros(0))

    def trials(self, later: bool = False) -> Trials:
        rows = slice(self.earlier, None) if later else slice(self.earlier)
        coins = np.array([candidate.coins[rows] for candidate in self.kept]).T
        tossed = np.array([candidate.tossed[later] for candidate in self.kept])
        return Trials(coins, np.maximum(tossed - coins.sum(axis=0), 0 if later else FEWEST_MISSES), rest=self.floor)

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
            earlier = self.trials()
            matrix, scale = normalised(earlier.information(self.rates))
            covariance = np.linalg.inv(matrix).astype(np.float64, copy=False)
            self.gains, later = self._losses(earlier, covariance, scale, held_out)
            counts = Counter(candidate.family for candidate in self.kept)
            margin = max(0.0, math.log(_CROWD / len(self.kept)))
            price = np.array([margin + math.log(max(c.rivals / counts[c.family], 1)) for c in self.kept])
            self.gains = self.gains + later
            surplus = self.gains - price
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
            self._keep(~np.isin(np.arange(len(self.kept)), dropped))
            self._refit()

    def _losses(self, earlier: Trials, covariance: Floats, scale: Floats, held_out: bool) -> tuple[Floats, Floats]:
        """What the earlier and the later events lose without each formula."""
        others = 1 - np.eye(len(self.rates))
        alone = self.rates[:, None] * others
        made_up = self.rates[:, None] - covariance / np.diag(covariance) * (self.rates * scale) / scale[:, None]
        options = [alone, np.maximum(made_up, 0) * others]
        first, second = (self._loss(earlier, option) for option in options)
        if not held_out:
            return np.minimum(first, second), np.zeros(len(first))
        return np.minimum(first, second), self._loss(self.trials(later=True), np.where(first < second, *options))

    def _loss(self, trials: Trials, options: Floats) -> Floats:
        values = log_chance(trials.coins @ options + self.floor).sum(axis=0) - trials.misses @ options
        return np.asarray(trials.log_likelihood(self.rates) - values)

    def _refit(self) -> None:
        self.rates = likeliest_rates(self.trials(), self.budget, self.rates, _TOLERANCE)
        self._keep((self.rates > 0) | [candidate.fixed for candidate in self.kept])

    def _keep(self, which: np.typing.NDArray[np.bool_]) -> None:
        self.kept = [candidate for candidate, keep in zip(self.kept, which, strict=True) if keep]
        self.rates = self.rates[which]
