"""A pass forward through time, which finds the events that chains of formulas reach, and each one's likeliest chain.

It takes the causes of an event as independent. That is exact where they are all known, and otherwise only says which
events are worth asking about.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kb.clm.facts.evidence import FALSE, TRUE, UNKNOWN
from kb.clm.facts.joins import Floats, Ints, Mask, distinct, totals
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.grounding.match import Reading, match
from kb.clm.grounding.noisy_or import probability, rate_of
from kb.clm.grounding.relevance import Grounder
from kb.clm.grounding.templates import ANY, SEED, Template
from kb.clm.limits import Limits
from kb.clm.model import Event
from kb.inference.part import TooLarge


class Reach(NamedTuple):
    """An event's chance, and the last link of its likeliest chain: a formula, and its least sure cause if any."""

    chance: float
    formula: int
    cause: Event | None


class _Tossed(NamedTuple):
    """Ground formulas whose effects may have ANY for a constant. `active` is the chance that their causes hold."""

    effects: Ints
    formulas: Ints
    active: Floats
    chains: Floats
    causes: Ints


class Forward:
    """Runs in the question's last world, from the facts and from the `sources`, which are taken as true.

    `is_cut` says that so much was reached that the weakest formulas, or the least likely events, were left.
    """

    def __init__(self, grounder: Grounder, sources: Ints, limits: Limits) -> None:
        self._compiled, self._evidence, self._limits = grounder.compiled, grounder.evidence, limits
        self._reading = replace(grounder.reading, covered=None)
        self.reached: dict[Event, Reach] = {}
        self.is_cut = False
        network = grounder.network()
        self.changed = Relation.of_events(grounder.events[np.concatenate([np.zeros(0, np.int64), *grounder.changed])])
        is_known = network.values[-1] != UNKNOWN
        self._settled = Relation.of_events(np.concatenate([sources, network.events[is_known]]))
        # What is believed of the events that the facts do not settle. A later row overrides an earlier one.
        self._events = np.concatenate(
            [self.changed.starts(np.arange(len(self.changed))), self._settled.starts(np.arange(len(self._settled)))]
        )
        self._chances = np.concatenate(
            [np.full(len(self.changed), FALSE), np.full(len(sources), TRUE), network.values[-1, is_known]]
        ).astype(float)
        self._chains = self._chances.copy()
        formulas = self._compiled.formulas
        self._whole = np.array([one.probability * bool(one.causes and one.effect.positive) for one in formulas])
        self._templates = self._compiled.with_laws

    def follow(self, seeds: Patterns, threshold: float, keep: int) -> int:
        """Reach the `keep` likeliest events that fit the seeds and pass the threshold. Gives how many passed it."""
        self._limits.budget.check()
        tossed = self._strongest(seeds)
        patterns, where = distinct(tossed.effects)
        rates = rate_of(self._compiled.coins[tossed.formulas] * tossed.active)
        is_for = self._compiled.produces[tossed.formulas]
        # A window's ticks are each unlikely, so the threshold is set against the window as a whole.
        sides = (
            np.where(is_for, rates, 0),
            np.where(is_for, 0, rates),
            rate_of(self._whole[tossed.formulas] * tossed.active),
        )
        sums = np.array([totals(where, side, len(patterns)) for side in sides])
        least = rate_of(np.array(threshold)) * (1 - 1e-9)
        events = self._candidates(patterns, sums[2], float(least))
        event, pattern = self._fitting(patterns, events)
        pro, contra, chained = (totals(event, side[pattern], len(events)) for side in sums)
        chances = probability(pro, contra)
        passing = ((chained >= least) & (chained > 0) & (chances > 0) & self._is_open(events)).nonzero()[0]
        passing = passing[self._evidence.numbering.order(events[passing])]
        kept = passing[(-chances[passing].round(12)).argsort(kind="stable")[:keep]]
        is_kept = np.isin(event, kept)
        best = self._best_links(tossed, where, event[is_kept], pattern[is_kept], len(events))[kept]
        numbering = self._evidence.numbering
        causes = numbering.events(np.where(tossed.causes[best, :1] >= 0, tossed.causes[best], 0))
        for one, chance, formula, cause, has_cause in zip(
            numbering.events(events[kept]),
            chances[kept].tolist(),
            tossed.formulas[best].tolist(),
            causes,
            tossed.causes[best, 0] >= 0,
            strict=True,
        ):
            self.reached[one] = Reach(chance, formula, cause if has_cause else None)
        self._events = np.concatenate([self._events, events[kept]])
        self._chances = np.concatenate([self._chances, chances[kept]])
        self._chains = np.concatenate([self._chains, tossed.chains[best]])
        return len(passing)

    def forget(self, before: int) -> None:
        """Drop the beliefs that can cause nothing any more."""
        is_kept = self._events[:, -1] >= before
        self._events, self._chances, self._chains = (
            one[is_kept] for one in (self._events, self._chances, self._chains)
        )

    def _is_open(self, events: Ints) -> Mask:
        is_unknown = (self._evidence.values(events) == UNKNOWN) | (self.changed.rows_of(events) >= 0)
        return is_unknown & (self._settled.rows_of(events) < 0)

    def _strongest(self, seeds: Patterns) -> _Tossed:
        """The ground formulas into the seeds. Past the limit, the weaker half of the formulas is left, and so on."""
        believed = Relation.of_events(self._events)
        also = believed.only(np.unique(believed.rows_of(self._events)))
        if len(also):
            events = also.starts(np.arange(len(also)))
            also = also.only(self._reading.true(Patterns.of_events(events)).rows_of(events) < 0)
        reading = replace(self._reading, also=also, most=self._limits.scaled(self._limits.forecast))
        strengths = np.where(self._whole > 0, self._compiled.coins, np.inf)
        order, templates = (-strengths).argsort(kind="stable"), self._templates
        count = len(order)
        while True:
            try:
                parts = list(self._tossed(templates, seeds, reading, believed))
                return _Tossed(*map(np.concatenate, zip(*parts, strict=True)))
            except TooLarge:
                if (count := (count + int(np.isinf(strengths).sum())) // 2) >= sum(
                    len(one.formulas) for one in templates
                ):
                    raise
                self.is_cut, templates = True, [one.only(np.isin(one.formulas, order[:count])) for one in templates]

    def _tossed(
        self, templates: list[Template], seeds: Patterns, reading: Reading, believed: Relation
    ) -> Iterator[_Tossed]:
        width, predicates = self._evidence.numbering.width, set(seeds.values[:, 0].tolist())
        nothing = np.zeros((0, width + 1), np.int64)
        yield _Tossed(nothing, nothing[:, 0], np.zeros(0), np.zeros(0), nothing)
        for template in (one for one in templates if not predicates.isdisjoint(one.predicates[0])):
            effect, *causes = template.outline.conditions
            repeated = [slot for slot in effect.key if effect.key.count(slot) > 1]
            found = match(template, reading, seeds).filled(
                [*repeated, *(slot for one in causes for slot in one.key)], reading
            )
            found = found.by_tick(reading)
            reading = replace(reading, most=reading.most - len(found.rows))
            effects, active = found.events(0, width), np.ones(len(found.rows))
            effects[:, -1] = seeds.first[found.rows[:, SEED]]
            chains, weakest, cause = (
                self._compiled.coins[found.formulas],
                np.full(len(active), np.inf),
                np.full_like(effects, ANY),
            )
            for at in template.timed if len(active) else ():
                events, is_positive = found.events(at, width), causes[at - 1].positive
                belief, facts = believed.rows_of(events), 1.0 if is_positive else self._evidence.values(events) == TRUE
                chance, chain = (
                    np.where(belief < 0, facts, np.append(one, 0)[belief]) for one in (self._chances, self._chains)
                )
                active, chains = (
                    active * (chance if is_positive else 1 - chance),
                    chains * (chain if is_positive else 1 - chance),
                )
                if is_positive:
                    cause, weakest = np.where((chain < weakest)[:, None], events, cause), np.minimum(chain, weakest)
            yield _Tossed(effects, found.formulas, active, chains, cause)

    def _candidates(self, patterns: Ints, rates: Floats, least: float) -> Ints:
        """The events that some formula names, and every event of a pattern that could pass the threshold by itself."""
        is_wide = (patterns[:, :-1] == ANY).any(axis=1) & (rates > 0)
        found, room = [patterns[~is_wide & (rates > 0)]], self._limits.scaled(self._limits.forecast) // 10
        # An event can fit one pattern of each shape.
        shapes = len(distinct((patterns[is_wide] == ANY).astype(np.int64))[0])
        wide = (is_wide & (rates >= least / max(shapes, 1))).nonzero()[0]
        try:
            for *key, tick in patterns[wide[(-rates[wide]).argsort(kind="stable")]].tolist():
                keys = self._evidence.keys_of(key, room)
                found.append(np.column_stack([keys, np.full(len(keys), tick)]))
                room -= len(keys)
        except TooLarge:
            self.is_cut = True
        return found[0] if len(found) == 1 else distinct(np.concatenate(found))[0]

    @staticmethod
    def _fitting(patterns: Ints, events: Ints) -> tuple[Ints, Ints]:
        """Each event with each pattern that it fits."""
        shapes, shape_of = distinct((patterns[:, :-1] != ANY).astype(np.int64))
        pairs = [np.zeros((2, 0), np.int64)]
        for number, shape in enumerate(shapes):
            own = (shape_of == number).nonzero()[0]
            runs = Relation.of_events(patterns[own]).overlapping(
                Patterns.of_events(events).on(shape.nonzero()[0].tolist())
            )
            pairs.append(np.array([runs.pattern, own[runs.row]]))
        event, pattern = np.concatenate(pairs, axis=1)
        return event, pattern

    def _best_links(self, tossed: _Tossed, where: Ints, event: Ints, pattern: Ints, size: int) -> Ints:
        """For each event, the ground formula that ends its likeliest chain. Of equals it takes the latest cause."""
        rows = (np.isin(where, pattern) & (self._whole[tossed.formulas] > 0)).nonzero()[0]
        longest = np.zeros(int(where.max(initial=0)) + 1)
        np.maximum.at(longest, where[rows], tossed.chains[rows])
        rows = rows[tossed.chains[rows] == longest[where[rows]]]
        by_name = self._evidence.numbering.order(np.maximum(tossed.causes[rows], 0)).argsort()
        rows = rows[np.lexsort((-tossed.formulas[rows], by_name, tossed.chains[rows]))]
        by_pattern, by_event = np.full(len(longest), -1), np.full(size, -1)
        np.maximum.at(by_pattern, where[rows], np.arange(len(rows)))
        np.maximum.at(by_event, event, by_pattern[pattern])
        return np.append(rows, 0)[by_event]
