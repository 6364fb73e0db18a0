"""Which events a question needs, found by grounding outwards from its own.

Influence flows from an event to its unknown causes, and from an unknown event to each effect that is observed or leads
to an observation. Grown to the end, the network is what is d-connected to its seeds, and answers on it are those of
the full grounding. Stopped earlier, it has a boundary.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from kb.budget import Budget
from kb.clm.facts.evidence import FALSE, TRUE, UNKNOWN, Evidence
from kb.clm.facts.joins import Ints, Mask, codes
from kb.clm.facts.runs import is_given
from kb.clm.grounding.catalogue import NOTHING, SETTLED_PER_FORMULA, Catalogue, as_relation
from kb.clm.grounding.network import NO_CAUSE, GroundNetwork
from kb.clm.grounding.templates import CompiledModel
from kb.clm.quality import Gap
from kb.clm.time import ALWAYS, Span
from kb.errors import ImpossibleEvidence
from kb.logic.order import reachable
from kb.logic.question import Statement

# What is known of each event so far: whether it leads to an observation, and how far it is grounded.
_INFORMS, _OPENED, _SURROUNDED, _LEFT_OUT = range(4)
# Marks an event as opened that has no formulas, since it is simply given in every world.
_GIVEN = 2
# Of the many unknown causes of a true event, a narrowed network takes in so many new ones.
_FRESH_CAUSES = 2


class Narrowing(NamedTuple):
    """Unknown causes name only the constants of this `domain`, and of more than `widest` most are left out."""

    domain: Callable[[str], Ints]
    widest: int


class Grounder(Catalogue):
    """Grows a ground network, and remembers what it has grounded. Past `most` formulas it raises TooLarge.

    An *opened* event has its ground formulas listed. A *surrounded* one has its effects opened, as far as they matter.
    `changed` holds, for each hypothetical world, the events that it may change: their facts settle only world 0.
    With `everything`, facts rule out no formula, and static causes are listed too. The unknown causes that a
    `narrowing` leaves out count as false.
    """

    def __init__(
        self,
        compiled: CompiledModel,
        evidence: Evidence,
        budget: Budget,
        most: float,
        changed: Sequence[Ints] = (),
        *,
        everything: bool = False,
        narrowing: Narrowing | None = None,
    ) -> None:
        self._marks = np.zeros((4, 0), np.int8)
        super().__init__(compiled, evidence, budget, most)
        self._everything, self._narrowing, self._formulas = everything, narrowing, [self.no_formulas]
        self._marks[_INFORMS, [event for event, world in self.forced if not world]] = False
        self.seek(self.atoms_of(evidence.question.observations))
        self.reading = replace(self.reading, timed=not everything)
        if narrowing:
            self.reading = replace(
                self.reading, domain=narrowing.domain, covered=evidence.covered if narrowing.widest else None
            )
        self.changed = [self.number(rows) for rows in changed]
        self.doubt(np.concatenate([NOTHING, *self.changed]))

    def _meet(self, rows: Ints) -> None:
        super()._meet(rows)
        marks = np.zeros((len(self._marks), len(rows)), np.int8)
        marks[_INFORMS] = np.where(self.values[-len(rows) :] == UNKNOWN, UNKNOWN, True)
        self._marks = np.hstack([self._marks, marks])

    def seek(self, events: Ints) -> None:
        """Count these events as observations when deciding which others matter."""
        unknown = self.values == UNKNOWN
        self._marks[_INFORMS, unknown & (self._marks[_INFORMS] == 0)] = UNKNOWN
        self._marks[_INFORMS, events[unknown[events]]] = True

    def open(self, events: Ints) -> Ints:
        """Ground the formulas into the events, and give the causes that the network must now take in."""
        events = np.unique(events)
        events = events[(self._marks[_OPENED, events] == 0) & (self.events[events, -1] >= self.evidence.since)]
        if not len(events):
            return events
        given = events[is_given(self.evidence, self.events[events], self.values[events])]
        table = self.into(np.setdiff1d(events, [*given, *(event for event, world in self.forced if not world)]))
        causes, is_cause = table[:, 2:], table[:, 2:] != NO_CAUSE
        is_loose = is_cause & ((self.values[causes] == UNKNOWN) | np.isin(causes, self.doubted) | self._everything)
        is_live = (is_loose | ~is_cause | (self.values[causes] == self.compiled.signs[table[:, 0]])).all(axis=1)
        # An event cannot start itself, so a formula that needs its own effect never matters.
        is_live &= (causes != table[:, 1:2]).all(axis=1)
        table, causes, is_cause, is_loose = (one[is_live] for one in (table, causes, is_cause, is_loose))
        self._check(size := len(events) + is_loose.sum() + len(table) // SETTLED_PER_FORMULA)
        self.size += size
        self._formulas.append(table)
        self._marks[_OPENED, events], self._marks[_LEFT_OUT, events] = True, False
        self._marks[_OPENED, given] = _GIVEN
        row, place = is_loose.nonzero()
        needed = causes[row, place]
        if self._everything:
            return needed[[self.evidence.numbering.predicates[one].kind != "static" for one in self.events[needed, 0]]]
        if self._narrowing:
            is_fresh = ~self._in_network(self._formulas[:-1])[needed] & ~np.isin(needed, self.doubted)
            self._narrow(table[row[is_fresh]], needed[is_fresh], self._narrowing.widest)
            needed = needed[self._marks[_LEFT_OUT, needed] == 0]
        # A true event does not cut a cycle: something must have started it.
        at_once = is_cause & (self.events[causes, -1] == self.events[table[:, 1:2], -1])
        on_cycle = causes[at_once & self.compiled.cyclic[self.events[causes, 0]] & ~is_loose]
        return np.concatenate([needed, self.open(on_cycle[self.values[on_cycle] == TRUE])])

    def _narrow(self, table: Ints, causes: Ints, widest: int) -> None:
        """Of a true event's many new causes keep a few: those that most true events share, then the strongest."""
        effects, is_true = table[:, 1], self.values[table[:, 1]] == TRUE
        wanted = np.bincount(causes[is_true], minlength=len(self.events))[causes]
        by_name = self.evidence.numbering.order(self.events[causes]).argsort()
        order = np.lexsort((by_name, -self.compiled.coins[table[:, 0]], -wanted, effects))
        place = np.arange(len(order)) - effects[order].searchsorted(effects[order])
        is_kept = (np.bincount(effects)[effects] <= widest)[order] | (is_true[order] & (place < _FRESH_CAUSES))
        self._marks[_LEFT_OUT, causes] = True
        self._marks[_LEFT_OUT, causes[order[is_kept]]] = False

    def _in_network(self, formulas: Sequence[Ints]) -> Mask:
        found = np.append(self._marks[_OPENED] > 0, False)
        for table in formulas:
            found[table[:, 2:]] = True
        return found[:-1] & (self._marks[_LEFT_OUT] == 0)

    @cached_property
    def _informative(self) -> set[int]:
        """The predicates whose events may be observed, or lead to an observation."""
        evidence = self.evidence
        names = {*evidence.facts.coverage, *evidence.facts.sizes, *(one.predicate for one in evidence.events.values())}
        return reachable((evidence.numbering[name] for name in names), self.compiled.causes)

    def effects(self, events: Ints, predicates: Mask | None = None) -> tuple[Ints, Ints]:
        """Each of the events with each of its effects that informs. With `predicates`, others may be skipped."""
        wanted = self._informative if predicates is None else {one for one in self._informative if predicates[one]}
        causes, effects = self.out_of(events, self.evidence.last_observed, self.reading, wanted)
        is_kept = self.informs(effects)
        return causes[is_kept], effects[is_kept]

    def informs(self, events: Ints) -> Mask:
        """Whether each event is observed or is an ancestor of an observation, whatever facts rule out on the way."""
        reading, last = replace(self.reading, timed=False), self.evidence.last_observed
        sought = self.events[(self.values == UNKNOWN) & (self._marks[_INFORMS] == 1), -1]
        last, causes_of, searched = int(sought.max(initial=last)), defaultdict(list), NOTHING

        def unsure(some: Ints) -> Ints:
            return some[self._marks[_INFORMS, some] == UNKNOWN]

        frontier = np.unique(unsure(events))
        for stride in (2**doublings - 1 for doublings in count()):
            if not len(frontier):
                self._marks[_INFORMS, unsure(searched)] = False
            if not len(unsure(events)):
                break
            frontier = np.setdiff1d(unsure(self.along(frontier, 0, stride, [(ALWAYS[0], last)])), searched)
            causes, effects = self.out_of(frontier, last, reading, self._informative)
            is_unsure = self._marks[_INFORMS, effects] == UNKNOWN
            self._marks[_INFORMS, causes[self._marks[_INFORMS, effects] == 1]] = True
            for cause, effect in zip(causes[is_unsure].tolist(), effects[is_unsure].tolist(), strict=True):
                causes_of[effect].append(cause)
            informing = reachable(frontier[self._marks[_INFORMS, frontier] == 1].tolist(), causes_of)
            self._marks[_INFORMS, list(informing)] = True
            searched = np.union1d(searched, frontier)
            frontier = np.setdiff1d(unsure(effects[self._marks[_INFORMS, causes] == UNKNOWN]), searched)
            self._check(len(searched))
        return self._marks[_INFORMS, events] == 1

    def is_settled(self, events: Ints) -> Mask:
        """Whether all that an event touches is in the network."""
        is_done = (self._marks[_SURROUNDED, events] > 0) | (self.values[events] != UNKNOWN)
        return ((self._marks[_OPENED, events] > 0) & is_done) | (self.events[events, -1] < self.evidence.since)

    def grow(self, seeds: Ints, window: Sequence[Span] = (ALWAYS,), stride: int = 8, rounds: float = np.inf) -> None:
        """Take in what is connected to the seeds within a window of time, or as much of it as so many rounds reach."""
        spans, frontier, at_edge = as_relation(window), np.unique(seeds), NOTHING

        def is_inside(events: Ints) -> Mask:
            return spans.rows_of(np.column_stack([0 * events, self.events[events, -1]])) >= 0

        while len(frontier := frontier[~self.is_settled(frontier)]) and rounds > 0:
            unknown = frontier[self.values[frontier] == UNKNOWN]
            nearby = np.setdiff1d(self.along(unknown, stride, stride, window), frontier)
            nearby = nearby[(self.values[nearby] == UNKNOWN) & ~self.is_settled(nearby)]
            frontier = np.concatenate([frontier, nearby[self.informs(nearby)]])
            sources = frontier[(self.values[frontier] == UNKNOWN) & (self._marks[_SURROUNDED, frontier] == 0)]
            causes, effects = self.effects(sources)
            is_reached = is_inside(effects)
            needed = np.concatenate([self.open(np.concatenate([frontier, effects[is_reached]])), effects[is_reached]])
            self._marks[_SURROUNDED, np.setdiff1d(sources, causes[~is_reached])] = True
            # An event with effects beyond the window is never settled, and two such would lead back to each other.
            at_edge = np.union1d(at_edge, causes[~is_reached])
            frontier = np.setdiff1d(needed[is_inside(needed)], np.concatenate([frontier, at_edge]))
            stride, rounds = 2 * stride, rounds - 1

    def network(self, others: Ints = NOTHING) -> GroundNetwork:
        """What has been grounded so far, with the question's own events and any others."""
        table, is_kept = np.concatenate(self._formulas), np.append(self._marks[_OPENED] > 0, False)
        is_kept[table[:, 2:]] = True
        is_used = is_kept.copy()
        is_kept[[*self.named.values(), *(event for event, _ in self.forced)]] = is_kept[others] = True
        kept = is_kept[:-1].nonzero()[0]
        kept = kept[self.evidence.numbering.order(self.events[kept])]
        number = np.full(len(is_kept), NO_CAUSE)
        number[kept] = np.arange(len(kept))
        table = np.column_stack([number[table[:, 1]], table[:, 0], number[table[:, 2:]]])
        table = table[codes(table)[0].argsort(kind="stable")]
        value, (_, opened, surrounded, left_out) = self.values[kept], self._marks[:, kept]
        gaps = np.where(left_out, Gap.LEFT_OUT, Gap.CAUSES * (opened == 0) | Gap.EFFECTS * (surrounded == 0))
        by_world = self._worlds(np.where(left_out, FALSE, value), opened == _GIVEN, number)
        opened = opened == 1
        by_event = (
            self.events[kept],
            opened,
            np.where((value == UNKNOWN) & is_used[kept], gaps, 0) | Gap.LEFT_OUT * opened * bool(self._narrowing),
        )
        return GroundNetwork(self.compiled, self.evidence, *by_event, *by_world, table[:, 1], table[:, 0], table[:, 2:])

    def _worlds(self, actual: Ints, is_fixed: Mask, number: Ints) -> tuple[Ints, Ints, Mask]:
        """For each world and event, the world of its node, its value there, and whether that is forced."""
        shape = 1 + len(self.changed), len(actual)
        worlds, values, forced = np.zeros(shape, np.int64), np.full(shape, UNKNOWN), np.zeros(shape, np.bool_)
        values[0] = actual
        for world, events in enumerate(self.changed, 1):
            worlds[world:, number[events][number[events] >= 0]] = world
        worlds[:, is_fixed] = 0
        for (event, world), value in self.forced.items():
            if world < len(worlds):
                worlds[world:, number[event]], values[world, number[event]] = world, value
                forced[world, number[event]] = True
        for one in self.evidence.question.observations:
            if (literal := one.literal) and 0 < one.world < len(worlds):
                node = worlds[one.world, number[self.named[literal.atom]]], number[self.named[literal.atom]]
                if values[node] == (not literal.positive):
                    raise ImpossibleEvidence([str(one), str(Statement((~literal).formula, int(node[0])))])
                values[node] = literal.positive
        return worlds, np.take_along_axis(values, worlds, 0), np.take_along_axis(forced, worlds, 0)
