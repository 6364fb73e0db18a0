"""What one question knows of the actual world: stored facts, a log's absences, and its own `given` and `do`.

This is the only code that says of an event whether it is true, false or unknown.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kb.clm.facts.joins import Ints, Mask, ranges
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.facts.source import FactSource
from kb.clm.model import CausalLogicModel, Event
from kb.clm.quality import Gap, Quality
from kb.clm.time import ALWAYS, Span, length, merged, overlap
from kb.errors import ImpossibleEvidence, InputError, Place, option, quoted
from kb.inference.part import TooLarge
from kb.logic.formula import Atom, Constant, Formula, Literal, as_literal, atoms, holds
from kb.logic.question import Question

UNKNOWN, FALSE, TRUE = -1, 0, 1


class Evidence:
    """Before `since` an event is as stated, or else false, and is not explained. `facts` has nothing after `until`.

    `question` has its atoms spelled as the model spells them, and `events` says which event each one is. `given`
    holds what the question itself settles in the actual world, and `forced` what it forces in each world.
    """

    def __init__(
        self,
        model: CausalLogicModel,
        facts: FactSource,
        question: Question,
        since: int | None = None,
        until: int | None = None,
    ) -> None:
        self.model, self.facts, self.numbering, self.until = model, facts, facts.numbering, until
        self.start = model.start_of_time(facts.earliest)
        self.since = self.start if since is None else max(self.start, since)
        self.events: dict[str, Event] = {}
        self.given: dict[Event, bool] = {}
        self.forced: dict[tuple[Event, int], bool] = {}
        self._mentioned: dict[str, set[str]] = defaultdict(set)
        self._domains: dict[str, Ints] = {}
        self._given = Relation.of_events(self.numbering.rows([]))
        for predicate, constants in model.constants:
            self.mention(predicate, constants)
        self.written, self.question = question, question.with_atoms(self._resolve)
        self._check_static()
        named = list(self.events.values())
        stored = dict(zip(named, self.values(self.numbering.rows(named)).tolist(), strict=True))
        for literal in self.question.interventions:
            self._force(literal, stored[self.events[literal.atom]])
        for formula in self.question.worlds[0].observed:
            if observed := as_literal(formula):
                self._observe(observed, stored[self.events[observed.atom]])
        self._given = Relation.of_events(self.numbering.rows(self.given))

    def asking(self, question: Question) -> Evidence:
        """The same facts under another question."""
        return Evidence(self.model, self.facts, question, self.since, self.until)

    def mention(self, predicate: str, args: Sequence[str | None]) -> None:
        """Let these constants join their types."""
        for type_name, constant in zip(self.model.predicates[predicate].types, args, strict=True):
            if constant is not None:
                self._mentioned[type_name].add(constant)
                self._domains.pop(type_name, None)

    def _resolve(self, atom: Atom) -> Formula:
        event = self.model.banded(self.model.event(atom))
        for term in atom.call.terms if atom.call else ():
            if term.text.startswith("?") and not term.quoted:
                raise InputError("only the query of predict can have a ?variable", term.place)
        self.mention(event.predicate, event.args)
        if self.model.predicates[event.predicate].kind == "static":
            return Constant(bool(self.values(self.numbering.rows([event]))[0]))
        if event.tick < self.since:
            remedy = f"{option('since')} to be" if event.tick >= self.start else 'a "start" line in the model that is'
            cause = f"time starts at {self.model.clock.spell(self.since)}, so this needs {remedy} earlier"
            raise InputError(cause, atom.place)
        name = self.model.spell(event)
        self.events[name] = event
        return Atom(name, atom.place)

    def _check_static(self) -> None:
        for before, after in zip(self.written.worlds, self.question.worlds, strict=True):
            for formula, resolved in zip(before.forced, after.forced, strict=True):
                if not atoms(resolved):
                    raise InputError("only an event can be forced, and this has no time", atoms(formula)[0].place)
            for formula, resolved in zip(before.observed, after.observed, strict=True):
                if not atoms(resolved) and not holds(resolved, {}):
                    raise ImpossibleEvidence([f"{formula} (a fact without a time is false unless it is stored)"])

    def _force(self, literal: Literal, stored: int) -> None:
        event = self.events[literal.atom]
        values = {event: literal.positive} | dict.fromkeys(self._rivals(event, literal), False)
        for one, value in values.items():
            if self.forced.setdefault((one, literal.world), value) != value:
                raise InputError(f"{quoted(self.model.spell(one))} is forced both ways in one world")
        if not literal.world:
            if stored != UNKNOWN:
                raise InputError(
                    f"the stored facts already settle {literal.atom}, so it cannot be forced in the actual world. "
                    f'Ask "had {literal}" instead, or hide the later facts with {option("until")}.',
                    Place("question"),
                )
            self.given |= values

    def _rivals(self, event: Event, literal: Literal) -> list[Event]:
        """A signal has one value at a time, so forcing it or its start rules out the others."""
        predicate = self.model.predicates[event.predicate]
        if self.model.predicates[predicate.state or predicate.name].form != "signal":
            return []
        if predicate.form == "ends" or (predicate.lasts and not literal.positive):
            remedy = 'Force the value that it has instead, or "not starts" this one.'
            raise InputError(f'a signal always has a value, so "{literal}" cannot be forced. {remedy}')
        others = self.numbering.names(self.domain(predicate.types[-1]).tolist()) if literal.positive else []
        return [event._replace(args=(*event.args[:-1], value)) for value in others if value != event.args[-1]]

    def _observe(self, literal: Literal, stored: int) -> None:
        event = self.events[literal.atom]
        if self.given.get(event, stored) == (not literal.positive):
            own = "forced" if (event, 0) in self.forced else "observed"
            source = own if event in self.given else "by the stored facts"
            raise ImpossibleEvidence([str(literal), f"{~literal} ({source})"])
        self.given[event] = literal.positive

    @cached_property
    def known_spans(self) -> list[list[Span]]:
        """For each predicate by number, the ticks at which what is not stated is false."""
        before, coverage = (ALWAYS[0], self.since - 1), self.facts.coverage
        kinds = self.numbering.predicates
        return [
            [ALWAYS] if one.kind == "static" or one.context else merged([before, *coverage.get(one.name, ())])
            for one in kinds
        ]

    @cached_property
    def covered(self) -> Relation:
        """The same as a relation over predicates."""
        return Relation.of_spans((number, span) for number, spans in enumerate(self.known_spans) for span in spans)

    def is_covered(self, predicate: int, first: int, last: int) -> bool:
        """Whether every event of a predicate between two ticks is known."""
        return first > last or any(low <= first and last <= high for low, high in self.known_spans[predicate])

    def values(self, events: Ints) -> Ints:
        """For each event, TRUE, FALSE or UNKNOWN."""
        patterns, values = Patterns.of_events(events), np.full(len(events), UNKNOWN)
        stated = self.facts.fetch(patterns)
        values[self.covered.overlapping(patterns.on([0])).pattern] = FALSE
        values[stated.false.overlapping(patterns).pattern] = FALSE
        values[stated.true.overlapping(patterns).pattern] = TRUE
        if len(self._given):
            given = self._given.overlapping(patterns)
            values[given.pattern] = np.array(list(self.given.values()))[given.row]
        return values

    def is_denied(self, events: Ints) -> Mask:
        """For each false event, whether it is stated to be, and not just absent from a log."""
        stated = self.facts.fetch(Patterns.of_events(events))
        return (stated.false.rows_of(events) >= 0) | (self._given.rows_of(events) >= 0)

    def stated_events(self, first: int) -> Ints:
        """Every event from a tick on that is stored as true or false, and every one that the question settles.

        The first tick of a state's run stands for all of it. Context is left out, as nothing explains it.
        """
        timed = [
            number for number, one in enumerate(self.numbering.predicates) if one.kind != "static" and not one.context
        ]
        patterns = Patterns.of_predicates(timed, (first, ALWAYS[1]))
        stored = np.concatenate([one.starts(one.overlapping(patterns).row) for one in self.facts.fetch(patterns)])
        return np.concatenate([stored[stored[:, -1] >= first], self.numbering.rows(self.given)])

    @cached_property
    def last_observed(self) -> int:
        """The last tick of which anything is known."""
        stored = [spans[-1][1] for spans in self.facts.coverage.values() if spans]
        asked = [self.events[atom.name].tick for one in self.question.observations for atom in atoms(one.formula)]
        return max([self.start - 1, *stored, *(self.facts.span or ()), *asked])

    @cached_property
    def quality(self) -> Quality:
        """The best that any answer on this evidence can be."""
        skipped = [(self.start, self.since - 1)]
        timed = (name for name, one in self.model.predicates.items() if one.kind != "static" and not one.context)
        is_known = all(length(overlap(self.facts.coverage.get(name, ()), skipped)) == length(skipped) for name in timed)
        return Quality(Gap.NONE if is_known else Gap.SINCE)

    def domain(self, type_name: str) -> Ints:
        """The constants of a type, in the order of their names."""
        if type_name not in self._domains:
            names = sorted({*self.facts.constants(type_name), *self._mentioned[type_name]})
            self._domains[type_name] = self.numbering.numbers(names)
        return self._domains[type_name]

    def keys_of(self, pattern: Sequence[int], most: float) -> Ints:
        """Every key that fits one in which a negative number stands for any constant."""
        types = (None, *self.numbering.predicates[pattern[0]].types)
        choices = [self.domain(types[at] or "") if number < 0 else [number] for at, number in enumerate(pattern)]
        if math.prod(map(len, choices)) > most:
            raise TooLarge
        return np.stack(np.meshgrid(*choices, indexing="ij"), axis=-1).reshape(-1, len(pattern))

    def every_event(self, predicate: int, spans: Sequence[Span], most: float) -> Ints:
        """The events of a predicate within some spans, for all constants. More than `most` raise TooLarge."""
        first, last = np.array(spans, np.int64).reshape(-1, 2).T
        ticks, arity = ranges(first, last + 1, most)[1], len(self.numbering.predicates[predicate].types)
        if not len(ticks):
            return self.numbering.rows([])
        keys = self.keys_of([predicate, *[-1] * arity, *[0] * (self.numbering.width - 1 - arity)], most / len(ticks))
        return np.column_stack([keys.repeat(len(ticks), 0), np.tile(ticks, len(keys))])

    def size(self, type_name: str) -> int:
        """How many constants a type has, without listing them."""
        mentioned = self._mentioned[type_name]
        return self.facts.count(type_name) + len(mentioned - self.facts.named(type_name, mentioned))
