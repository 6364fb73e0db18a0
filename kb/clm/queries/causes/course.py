"""The course of events as it was, variable by variable, and each event's table entry in it.

A *variable* is what keeps its name over time: a ground state, a ground signal whatever its value, or all the events
of one predicate with the same arguments.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np

from kb.clm.facts.evidence import Evidence
from kb.clm.facts.joins import Floats, Ints, totals
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.grounding.match import Matches, Reading, match
from kb.clm.grounding.noisy_or import log_chance, rate_of
from kb.clm.grounding.templates import FIRST, LAST, SEED, templates_of
from kb.clm.model import CausalLogicModel, Event, Predicate
from kb.clm.time import Span
from kb.logic.names import spell, spell_call


class GroundVariable(NamedTuple):
    """`args` leave out a signal's value."""

    name: str
    args: tuple[str, ...] = ()

    def __str__(self) -> str:
        return spell_call(self.name, map(spell, self.args)) if self.args else self.name


def variable_of(model: CausalLogicModel, event: Event) -> GroundVariable:
    name = model.predicates[event.predicate].state or event.predicate
    return GroundVariable(name, event.args[:-1] if model.predicates[name].form == "signal" else event.args)


class Influence(NamedTuple):
    """An active formula's cause, at the last tick at which it counts, with the formula's rate for one event.

    Unless the cause `holds`, the formula needs it not to. The causes of one ground formula share an `instance`.
    """

    effect: int
    formula: int
    rate: float
    cause: Event
    holds: bool
    instance: int


class Entries(NamedTuple):
    """For each of some events, the rate of its priors, of its active causal formulas, and of its active inhibitors."""

    prior: Floats
    caused: Floats
    contra: Floats
    influences: list[Influence]
    largest_prior: dict[int, int]

    def surprise(self, holds: bool) -> Floats:
        """Minus the logarithm of each event's table entry. It is infinite for what the model rules out."""
        pro = self.prior + self.caused
        if holds:
            return self.contra - log_chance(pro)
        return -np.logaddexp(-pro, log_chance(pro) + log_chance(self.contra))


class Course:
    """What is true: the facts, and the `hypothesised` events of the likeliest history. All else is false."""

    def __init__(self, evidence: Evidence, hypothesised: Ints, most: int) -> None:
        self.evidence, self.model, self.numbering = evidence, evidence.model, evidence.numbering
        self.hypothesised = Relation.of_events(hypothesised)
        self.reading = Reading(self.true, evidence.domain, evidence.start, most)
        # Context is looked up like a static fact, so that it says which variables are joined and takes no blame.
        predicates = {n: replace(p, kind="static") if p.context else p for n, p in self.model.predicates.items()}
        self.templates = templates_of(
            self.model.formulas,
            replace(self.model, predicates=predicates),
            lambda _, name: int(self.numbering.numbers([name])[0]),
        )
        self.rates = rate_of(np.array([formula.coin for formula in self.model.formulas]))

    def true(self, patterns: Patterns) -> Relation:
        stated = self.evidence.facts.fetch(patterns).true
        return stated + self.hypothesised if len(self.hypothesised) else stated

    @cached_property
    def beginning(self) -> int:
        """The first tick of the log."""
        return max(self.evidence.since, (self.evidence.facts.span or (self.evidence.since,))[0])

    def declared(self, variable: GroundVariable) -> Predicate:
        return self.model.predicates[variable.name]

    def changing(self, variable: GroundVariable) -> list[str]:
        """The predicates of the events that formulas can bring about in a variable."""
        predicate = self.declared(variable)
        changes = predicate.changes[: 1 if predicate.form == "signal" else 2]
        return [one.name for one in changes or [predicate]]

    def seeds(self, spans: Mapping[GroundVariable, Span]) -> Iterator[tuple[list[GroundVariable], Patterns]]:
        """Patterns for the changes of some variables, each batch with the variable of each of its patterns."""
        batches: dict[int, list[tuple[GroundVariable, str]]] = defaultdict(list)
        for variable in spans:
            batches[len(variable.args)] += [(variable, name) for name in self.changing(variable)]
        for count, batch in batches.items():
            names = self.numbering.numbers([name for variable, first in batch for name in (first, *variable.args)])
            first, last = np.array([spans[variable] for variable, _ in batch], np.int64).T
            patterns = Patterns(tuple(range(count + 1)), names.reshape(-1, count + 1), first, last)
            yield [variable for variable, _ in batch], patterns

    def changes(self, spans: Mapping[GroundVariable, Span]) -> list[Event]:
        """The true events of some variables, each within its span, in order of time."""
        found = [self.numbering.rows([])]
        for _, patterns in self.seeds(spans):
            true = self.true(patterns)
            found.append(true.starts(true.overlapping(patterns).row))
        rows = np.concatenate(found)
        return self.numbering.events(rows[self.numbering.order(rows)]) if len(rows) else []

    def held(self, variable: GroundVariable, span: Span) -> list[tuple[Event, int]]:
        """Each run of a state or a signal that reaches into a span: its first tick as an event, and its last tick."""
        values = self.numbering.numbers([variable.name, *variable.args])[None]
        patterns = Patterns(tuple(range(values.shape[1])), values, np.array(span[:1]), np.array(span[1:]))
        true = self.true(patterns)
        rows = true.overlapping(patterns).row
        return list(zip(self.numbering.events(true.starts(rows)), true.last[rows].tolist(), strict=True))

    def active(self, seeds: Patterns) -> Iterable[Matches]:
        """The ground formulas for and against some events whose causes held."""
        return (found for one in self.templates if len((found := match(one, self.reading, seeds)).rows))

    def entries(self, events: Ints) -> Entries:
        prior, caused, contra = np.zeros((3, len(events)))
        influences: list[Influence] = []
        priors: list[tuple[float, int, int]] = []
        for found in self.active(Patterns.of_events(events)):
            template, rows = found.template, found.rows
            rates = self.rates[found.formulas] * (rows[:, LAST] - rows[:, FIRST] + 1)
            conditions = template.outline.conditions
            if conditions[0].positive and not template.timed:
                priors += zip(rates.tolist(), rows[:, SEED].tolist(), found.formulas.tolist(), strict=True)
            own = contra if not conditions[0].positive else caused if template.timed else prior
            own += totals(rows[:, SEED], rates, len(events))
            instances = range(len(influences), len(influences) + len(rows))
            for at in template.timed:
                causes = found.events(at, self.numbering.width)
                causes[:, -1] += rows[:, LAST] - rows[:, FIRST]
                columns = rows[:, SEED].tolist(), found.formulas.tolist(), rates.tolist()
                holding = repeat(conditions[at].positive)
                influences += map(Influence, *columns, self.numbering.events(causes), holding, instances)
        return Entries(prior, caused, contra, influences, {at: formula for _, at, formula in sorted(priors)})
