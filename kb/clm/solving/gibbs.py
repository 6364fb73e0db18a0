"""Gibbs sampling of the actual world's unknown events, in several chains at once.

Each unknown event is drawn in turn from its probability given all the others: its own noisy-or entry, times those of
its effects. Events that share no entry have one *colour*, and are drawn together. Unlike importance sampling, this
does not get worse with every further observation, so it suits a crowd.

Changing one event at a time must be able to reach every possible history. Certain formulas and cycles can prevent
that, so `Chains` raises NotMixed on a network that has them among its unknown events.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from kb.clm.facts.evidence import TRUE, UNKNOWN
from kb.clm.facts.joins import Floats, Ints, Mask
from kb.clm.grounding.cycles import cycles_of
from kb.clm.grounding.network import NO_CAUSE, GroundNetwork
from kb.clm.grounding.noisy_or import rate_of
from kb.inference.estimate import NotMixed

# Rates that come and go are multiples of this, so that adding one and taking it off again leaves no rounding behind.
_GRAIN = 2.0**-40
# The rate of an event that nothing can cause. Chains start in impossible histories, and must find their way out.
_NEXT_TO_NONE = 1e-100
# Prices in the cells of `kb.inference.limits`: of one entry in one chain, and of one colour whatever its size.
_ENTRY, _COLOUR = 3, 12_000
# Events times chains.
_PIECE = 2048


class Colour(NamedTuple):
    """Events that are drawn together, and the `entries` that they are in: first their own, then their effects'.

    `causes` says which of the events is the cause in each effect's entry. A *link* is a ground formula with one of the
    events among its causes: `others` are its other causes, and `signs` the values that they need. `changes` turns the
    links whose other causes hold into what their event adds to the rates for and against each effect by being true.
    Where no link has another cause, it is those additions themselves. `sums` adds up entries by event.
    `settled` and `own_settled` are the rates that no unknown event changes, of the effects and of the events.
    """

    events: Ints
    effects: Ints
    causes: Ints
    others: Ints
    signs: Mask
    changes: Any
    sums: Any
    settled: Floats
    own_settled: Floats


class Chains:
    """`values` has a row for each event, a last one that is always true, and a column for each chain.

    Half of the chains start with every unknown event true, and half with none.
    """

    def __init__(self, network: GroundNetwork, count: int, random: np.random.Generator) -> None:
        self._random, size = random, len(network)
        self.is_unknown = (network.values[0] == UNKNOWN) & network.has_entry[0]
        is_loose = network.values[0] == UNKNOWN
        causes, is_live = network.needs(0)
        coins = network.compiled.coins[network.formulas]
        is_live &= network.has_entry[0, network.effects] & (coins > 0)
        signs = network.signs | (causes == NO_CAUSE)
        for later in range(causes.shape[1]):
            for earlier in range(later):
                is_twice = (causes[:, later] == causes[:, earlier]) & (causes[:, later] != NO_CAUSE)
                is_live &= ~is_twice | (signs[:, later] == signs[:, earlier])
                causes[is_twice, later], signs[is_twice, later] = NO_CAUSE, True
        sides = size * ~network.compiled.produces[network.formulas] + network.effects
        is_settled = (causes == NO_CAUSE).all(axis=1)
        rates, settled, varying = rate_of(coins), is_live & is_settled, is_live & ~is_settled
        self._settled: Any = np.bincount(sides[settled], rates[settled], 2 * size).reshape(2, size, 1)
        self.causes, self.effects = causes[varying], network.effects[varying]
        self._signs, self._sides = signs[varying], sides[varying]
        self._rates = np.maximum(np.round(rates[varying] / _GRAIN), 1) * _GRAIN

        varies = self.is_unknown | (np.bincount(self.effects, minlength=size) > 0)
        pro, contra = self._settled[:, :, 0]
        is_true = network.values[0] == TRUE
        is_impossible = np.where(is_true, (pro == 0) | np.isinf(contra), np.isinf(pro) & (contra == 0))
        # An event without a prior needs a cause. If more causes never hurt, any history can be added to any other.
        self._needy = (varies & (pro == 0) & (is_true | self.is_unknown)).nonzero()[0]
        if (
            (is_loose & ~self.is_unknown).any()
            or np.isinf(self._rates).any()
            or np.isinf(self._settled[:, varies]).any()
            or (is_impossible & network.has_entry[0] & ~varies).any()
            or not self._signs[np.isin(self._sides, self._needy)].all()
            or cycles_of(network)
        ):
            raise NotMixed("changing one event at a time may not reach every history")
        self._settled = self._settled + np.array([_NEXT_TO_NONE, 0])[:, None, None]
        self.values = np.repeat(np.append(is_true, True)[:, None], count, axis=1)
        self.values[self.is_unknown.nonzero()[0], ::2] = True
        is_active = (self.values[self.causes] == self._signs[:, :, None]).all(axis=1)
        adding = csr_array((self._rates, (self._sides, np.arange(len(self._sides)))), (2 * size, len(self._sides)))
        self._varying = np.asarray(adding @ is_active.astype(float)).reshape(2, size, count)

    @property
    def are_possible(self) -> bool:
        """Whether every true event has something that could have caused it, in every chain."""
        return not (self.values[self._needy] & (self._varying[0, self._needy] == 0)).any()

    def colours(self, events: Ints, most: int | None = None) -> list[Colour]:
        """Unknown events in groups that can each be drawn at once. To keep to `most`, later events are left out."""
        row, place = np.isin(self.causes, events).nonzero()
        causes, entries = self.causes[row, place], defaultdict(list)
        for cause, effect in zip(causes.tolist(), self.effects[row].tolist(), strict=True):
            entries[cause].append(effect)
        # For each entry, a bit for each colour that one of its events has.
        used, colour = [0] * len(self.values), np.full(len(self.values), -1)
        for event in events.tolist():
            taken = used[event]
            for effect in entries[event]:
                taken |= used[effect]
            free = ~taken & (taken + 1)
            for entry in (event, *entries[event]):
                used[entry] |= free
            colour[event] = free.bit_length() - 1
        # Arrays that fit the processor's cache are much quicker, so a large colour goes in pieces.
        members = [(colour == one).nonzero()[0] for one in range(colour.max() + 1)[:most]]
        step, piece = _PIECE // self.values.shape[1], np.full(len(colour), -1)
        pieces = [own[first : first + step] for own in members for first in range(0, len(own), step)]
        for number, own in enumerate(pieces):
            piece[own] = number
        order = piece[causes].argsort(kind="stable")
        links = np.split(order, piece[causes][order].searchsorted(np.arange(len(pieces))))[1:]
        return [self._colour(own, row[some], place[some]) for own, some in zip(pieces, links, strict=True)]

    def _colour(self, events: Ints, row: Ints, place: Ints) -> Colour:
        effects, first, entry = np.unique(self.effects[row], return_index=True, return_inverse=True)
        causes = events.searchsorted(self.causes[row, place][first])
        others, signs, links = self.causes[row], self._signs[row], np.arange(len(row))
        rates = np.where(signs[links, place], 1, -1) * self._rates[row]
        others[links, place], signs[links, place] = NO_CAUSE, True
        is_used = (others != NO_CAUSE).any(axis=0)
        sides = entry + len(effects) * (self._sides[row] != self.effects[row])
        changes = coo_array((rates, (sides, links)), (2 * len(effects), len(row))).tocsr()
        sums = coo_array((np.ones(len(effects)), (causes, np.arange(len(effects)))), (len(events), len(effects)))
        count = self.values.shape[1]
        if not is_used.any():
            changes = (changes @ np.ones((len(row), count))).reshape(2, len(effects), count)
        needs = others[:, is_used], signs[:, is_used, None]
        settled = (self._settled[:, some].repeat(count, axis=2) for some in (effects, events))
        return Colour(events, effects, causes, *needs, changes, sums.tocsr(), *settled)

    def price(self, colours: list[Colour]) -> float:
        """The work of one sweep."""
        entries = sum(len(one.events) + 2 * len(one.effects) + one.others.size / 2 for one in colours)
        return _ENTRY * entries * self.values.shape[1] + _COLOUR * len(colours)

    def sweep(self, colours: list[Colour]) -> None:
        """Draw each of these events anew."""
        values, varying = self.values, self._varying
        for events, effects, causes, others, signs, changes, sums, settled, own_settled in colours:
            if others.size:
                changes = changes @ (values[others] == signs).all(axis=1).astype(float)
                changes = changes.reshape(settled.shape)
            without = varying.take(effects, axis=1) - changes * values.take(events[causes], axis=0)
            rates, holds = without + settled, values.take(effects, axis=0).astype(float)
            ratios = _entry(rates, holds) / _entry(rates + changes, holds)
            true, false = _entries(varying.take(events, axis=1) + own_settled)
            false *= np.exp(np.minimum(sums @ np.log(ratios), 700))
            values[events] = drawn = self._random.random(true.shape) * (true + false) < true
            varying[:, effects] = without + changes * drawn.take(causes, axis=0)


def _entries(rates: Floats) -> tuple[Floats, Floats]:
    """The probability that each event is true, and that it is false, given the rates for it and against it."""
    missed, passed = np.exp(-rates)
    # Subtracting from 1 is quicker than expm1, and a rate that it would blur is as good as the probability itself.
    caused = np.maximum(1 - missed, np.minimum(rates[0], 1e-8))
    return caused * passed, missed + caused * (1 - passed)


def _entry(rates: Floats, holds: Floats) -> Floats:
    """The probability of each event's value, which is 1 or 0."""
    true, false = _entries(rates)
    return holds * true + (1 - holds) * false + _NEXT_TO_NONE**2
