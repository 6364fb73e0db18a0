"""Events numbered as they are met, and single steps from some of them to their causes or their effects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from kb.budget import Budget
from kb.clm.facts.evidence import Evidence
from kb.clm.facts.joins import Ints, ranges
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.grounding.match import Reading, listed, match
from kb.clm.grounding.network import NO_CAUSE
from kb.clm.grounding.templates import SEED, CompiledModel
from kb.clm.limits import most_rows
from kb.clm.time import ALWAYS, Span
from kb.inference.part import TooLarge
from kb.logic.formula import atoms
from kb.logic.question import Statement

NOTHING: Ints = np.zeros(0, np.int64)

# A ground formula whose causes are all known never reaches a solver, so many of them count as one.
SETTLED_PER_FORMULA = 20


class Catalogue:
    """`events` has a row for each event met so far, and `values` its value in the actual world.

    A step that would take the `size` past `most` ground formulas raises TooLarge. Unless the `reading` is timed, static
    causes are listed too.
    """

    def __init__(self, compiled: CompiledModel, evidence: Evidence, budget: Budget, most: float) -> None:
        self.compiled, self.evidence, self.budget, self.most, self.size = compiled, evidence, budget, most, 0
        self._width = evidence.numbering.width
        self._numbers: dict[bytes, int] = {}
        self.events, self.values, self.doubted = np.zeros((0, self._width + 1), np.int64), NOTHING, NOTHING
        self.reading = Reading(
            lambda patterns: evidence.facts.fetch(patterns).true,
            evidence.domain,
            evidence.start,
            min(most_rows(budget), SETTLED_PER_FORMULA * most),
            covered=evidence.covered,
            negations=False,
        )
        named = self.number(evidence.numbering.rows(evidence.events.values())).tolist()
        self.named = dict(zip(evidence.events, named, strict=True))
        forced = self.number(evidence.numbering.rows(event for event, _ in evidence.forced)).tolist()
        worlds = (world for _, world in evidence.forced)
        self.forced = dict(zip(zip(forced, worlds, strict=True), evidence.forced.values(), strict=True))

    def atoms_of(self, statements: Sequence[Statement]) -> Ints:
        return np.array([self.named[atom.name] for one in statements for atom in atoms(one.formula)], np.int64)

    def number(self, rows: Ints) -> Ints:
        """The number of each event."""
        keys = np.ascontiguousarray(rows).view(f"V{8 * rows.shape[1]}").ravel().tolist()
        if fresh := [key for key in dict.fromkeys(keys) if key not in self._numbers]:
            self._meet(np.frombuffer(b"".join(fresh), np.int64).reshape(len(fresh), -1))
            self._numbers.update(zip(fresh, count(len(self._numbers))))
        return np.fromiter(map(self._numbers.__getitem__, keys), np.int64, len(keys))

    def _meet(self, rows: Ints) -> None:
        self.values = np.concatenate([self.values, self.evidence.values(rows)])
        self.events = np.concatenate([self.events, rows])

    def doubt(self, events: Ints) -> None:
        """Let no fact about these events rule out a formula, since a hypothetical world may change them."""
        self.doubted = np.union1d(self.doubted, events)
        given = self.number(self.evidence.numbering.rows(e for e, holds in self.evidence.given.items() if holds))
        rows = self.events[np.union1d(given, self.doubted)]
        is_new = self.reading.true(Patterns.of_events(rows)).rows_of(rows) < 0
        self.reading = replace(self.reading, also=Relation.of_events(rows[is_new]))

    def along(self, events: Ints, before: int, after: int, window: Sequence[Span]) -> Ints:
        """The events, and for those that recur, the same at nearby ticks of the window.

        A hidden fault leads to itself a tick later. Taking many ticks at once saves a round of joins for each.
        """
        rows = self.events[events[self.compiled.recurring[self.events[events, 0]]]]
        if not (len(rows) and (before or after)):
            return events
        first = np.maximum(rows[:, -1] - min(before, ALWAYS[1]), self.evidence.since)
        wanted = Patterns.of_events(rows)._replace(first=first, last=rows[:, -1] + min(after, ALWAYS[1])).merged()
        runs = as_relation(window).overlapping(wanted._replace(columns=(0,), values=0 * wanted.values[:, :1]))
        owner, ticks = ranges(runs.first, runs.last + 1, self.most)
        return np.union1d(events, self.number(np.column_stack([wanted.values[runs.pattern[owner]], ticks])))

    def into(self, events: Ints) -> Ints:
        """The ground formulas for and against the events, as rows: the formula, the effect, and the causes."""
        rows = self.events[events]
        seeds, predicates, found = Patterns.of_events(rows), set(rows[:, 0].tolist()), [self.no_formulas]
        for template in self.compiled.with_laws:
            if not predicates.isdisjoint(template.predicates[0]):
                self.budget.check()
                matches = (
                    match(template, self.reading, seeds).filled(template.types, self.reading).by_tick(self.reading)
                )
                table = np.full((len(matches.rows), found[0].shape[1]), NO_CAUSE)
                table[:, 0], table[:, 1] = matches.formulas, events[matches.rows[:, SEED]]
                for at, cause in enumerate(template.outline.conditions[1:], 1):
                    if len(table) and (cause.kind != "static" or not self.reading.timed):
                        causes = matches.events(at, self._width)
                        causes[:, -1] *= cause.kind != "static"
                        table[:, 1 + at] = self.number(causes)
                found.append(table)
                self._check(len(table) / SETTLED_PER_FORMULA)
        return np.concatenate(found)

    def out_of(self, events: Ints, last: int, reading: Reading, wanted: set[int] | None = None) -> tuple[Ints, Ints]:
        """Each of the events with each of its effects up to a tick, or with those of the `wanted` predicates."""
        rows = self.events[events]
        seeds, predicates = Patterns.of_events(rows), set(rows[:, 0].tolist())
        span = rows[:, -1], np.full(len(rows), last)
        causes, effects = [NOTHING], [rows[:0]]
        for template in self.compiled.with_laws:
            for at in template.timed if wanted is None or not wanted.isdisjoint(template.predicates[0]) else ():
                if not predicates.isdisjoint(template.predicates[at]):
                    self.budget.check()
                    matches = match(template, reading, seeds, at).filled(template.outline.conditions[0].key, reading)
                    matches, ticks = listed(matches, np.maximum(span[0], self.evidence.since), span[1], reading)
                    causes.append(events[matches.rows[:, SEED]])
                    effects.append(np.column_stack([matches.events(0, self._width)[:, :-1], ticks]))
        self._check(sum(map(len, causes)) / 4)
        return np.concatenate(causes), self.number(np.concatenate(effects))

    def _check(self, more: float) -> None:
        if self.size + more > self.most:
            raise TooLarge

    @property
    def no_formulas(self) -> Ints:
        return np.zeros((0, 2 + self.compiled.signs.shape[1]), np.int64)

    def allow(self, more: float) -> None:
        """Set the limit so many ground formulas above what has been grounded."""
        self.most = self.size + more


def as_relation(window: Sequence[Span]) -> Relation:
    """Spans of ticks as a relation whose one key is 0."""
    return Relation.of_spans((0, span) for span in window)
