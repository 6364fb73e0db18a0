"""What a sampled actual history becomes in a question's hypothetical worlds.

The coins of each event that a `had` may change are drawn given what actually happened to it (abduction), and its
formulas are then run again in each world with those same coins.
"""

from __future__ import annotations

import numpy as np

from kb.clm.facts.evidence import TRUE
from kb.clm.facts.joins import Floats, Mask
from kb.clm.grounding.network import GroundNetwork
from kb.clm.grounding.noisy_or import rate_of

# A coin with this rate is as good as certain, and sums of rates stay finite.
_CERTAIN = 50.0


class Replay:
    """For a network without cycles. `events` may change, and `rows` are their ground formulas."""

    def __init__(self, network: GroundNetwork) -> None:
        self._network, self.events = network, (network.worlds[-1] > 0).nonzero()[0]
        rows = np.isin(network.effects, self.events).nonzero()[0]
        # Each event has two sides: the formulas for it, and those against it.
        sides = 2 * self.events.searchsorted(network.effects[rows]) + ~network.compiled.produces[network.formulas[rows]]
        self.rows, self._sides = rows[sides.argsort(kind="stable")], np.sort(sides)
        self._starts = self._sides.searchsorted(np.arange(2 * len(self.events) + 1))
        self._causes = network.causes[self.rows]
        self._signs = (network.signs[self.rows] | (self._causes < 0))[:, :, None]
        self._rates = np.minimum(rate_of(network.compiled.coins[network.formulas[self.rows]]), _CERTAIN)[:, None]
        self.depth = len(np.unique(network.ticks[self.events]))

    def worlds(self, actual: Mask, random: np.random.Generator) -> list[Mask]:
        """Each world's values, laid out as `actual` is: a row for each event and one that is true, a column a chain."""
        network, events, found = self._network, self.events, [actual]
        coins = self._coins(actual, random) if len(events) else actual[:0]
        for world in range(1, len(network.worlds)):
            values, is_forced = found[-1].copy(), network.forced[world, events]
            values[events[is_forced]] = (network.values[world, events[is_forced]] == TRUE)[:, None]
            is_own = network.has_entry[world, events]
            while True:
                fired = np.diff(self._running(self._active(values) & coins)[self._starts], axis=0) > 0
                holds = (fired[::2] & ~fired[1::2])[is_own]
                if (holds == values[events[is_own]]).all():
                    break
                values[events[is_own]] = holds
            found.append(values)
        return found

    def _active(self, values: Mask) -> Mask:
        return np.asarray((values[self._causes] == self._signs).all(axis=1))

    @staticmethod
    def _running(rows: Floats | Mask) -> Floats:
        """The sum of the rows before each, and last the sum of all."""
        return np.concatenate([np.zeros((1, rows.shape[1])), rows.cumsum(axis=0)])

    def _coins(self, actual: Mask, random: np.random.Generator) -> Mask:
        """Whether each formula's coin came up. What happened says something only of the formulas that were active."""
        is_active = self._active(actual) & self._network.has_entry[0, self._network.effects[self.rows], None]
        rates = self._rates * is_active
        totals = np.zeros((2 * len(self.events), actual.shape[1]))
        np.add.at(totals, self._sides, rates)
        some, holds = -np.expm1(-totals), actual[self.events]
        pro, contra = some[::2], some[1::2]
        # A false event either had nothing fire for it, or had something fire against it as well.
        is_blocked = ~holds & (random.random(holds.shape) * (1 - pro + pro * contra) < pro * contra)
        fires = np.empty(totals.shape, np.bool_)
        fires[::2] = holds | is_blocked
        fires[1::2] = is_blocked | (~holds & (random.random(holds.shape) < contra))
        # Lay a side's rates end to end. Its first coin to come up is where an exponential draw lands, and says nothing
        # of the later ones. As shares of their side, tiny rates survive the running sum.
        total = np.maximum(totals, 1e-300)
        landing = np.where(fires, -np.log1p(-random.random(totals.shape) * some) / total, np.inf)[self._sides]
        running = self._running(rates / total[self._sides])
        before, after = (ends - running[self._starts[self._sides]] for ends in (running[:-1], running[1:]))
        is_free = ~is_active | (landing < before)
        return np.where(is_free, random.random(rates.shape) < -np.expm1(-self._rates), landing < after)
