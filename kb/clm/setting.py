"""What one question knows of the actual world: stored facts, a log's absences, and its own `given` and `do`."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from kb.clm.facts.source import EventIndex, Fact, Facts, Pattern
from kb.clm.model import CausalLogicModel, Event
from kb.clm.time import Span
from kb.errors import ImpossibleEvidence, InputError, Place, quoted
from kb.logic.formula import Atom, Constant, Formula, Literal, as_literal, atoms, holds
from kb.logic.question import Question, Statement


@dataclass(frozen=True)
class Window:
    """Before `since` an event is as stated, or else false, and is not explained. After `until` no fact is known."""

    since: int | None = None
    until: int | None = None


class Setting:
    """`question` has its atoms spelled as the model spells them, and `events` says which event each one is."""

    def __init__(self, model: CausalLogicModel, facts: Facts, question: Question, window: Window) -> None:
        self.model, self.facts, self.window = model, facts, window
        self.start = model.start_of_time(facts.earliest)
        self.since = self.start if window.since is None else max(self.start, window.since)
        self.until = math.inf if window.until is None else window.until
        self.events: dict[str, Event] = {}
        self.known: dict[Event, bool | None] = {}
        self.stated: dict[Event, bool] = {}
        self.stated_true = EventIndex()
        self._domains: dict[str, list[str]] = {}
        self.mentioned: dict[str, dict[str, None]] = {}
        for predicate, constants in model.constants:
            self._mention(predicate, constants)
        self.question = question.with_atoms(self._resolve)
        self.look_up(self.events.values())
        self._check_static(question)
        self.forced: dict[Event, bool] = {}
        for literal in self.question.interventions:
            if literal.world == 0:
                self._force(literal)
        for formula in self.question.worlds[0].observed:
            if observed := as_literal(formula):
                self.observe(self.events[observed.atom], observed.positive)

    def _mention(self, predicate: str, args: Sequence[str | None]) -> None:
        for type_name, constant in zip(self.model.predicates[predicate].types, args, strict=True):
            if constant is not None:
                self.mentioned.setdefault(type_name, {})[constant] = None

    def _resolve(self, atom: Atom) -> Formula:
        event = self.model.event(atom)
        for term in atom.call.terms if atom.call else ():
            if term.text.startswith("?") and not term.quoted:
                raise InputError("only the query of predict can have a ?variable", term.place)
        self._mention(event.predicate, event.args)
        if self.model.predicates[event.predicate].kind == "static":
            return Constant(self.is_true(event))
        if event.tick < self.since:
            remedy = "an earlier --since" if event.tick >= self.start else 'an earlier "start" line in the model'
            raise InputError(f"time starts at {self.model.clock.spell(self.since)}, so this needs {remedy}", atom.place)
        name = self.model.spell(event)
        self.events[name] = event
        return Atom(name, atom.place)

    def is_true(self, static: Event) -> bool:
        return any(value for _, value in self.facts.match([Pattern(static.predicate, static.args)])[0])

    def _check_static(self, written: Question) -> None:
        for before, after in zip(written.worlds, self.question.worlds, strict=True):
            for formula, resolved in zip(before.forced, after.forced, strict=True):
                if not atoms(resolved):
                    raise InputError("only an event can be forced, and this has no time", atoms(formula)[0].place)
            for formula, resolved in zip(before.observed, after.observed, strict=True):
                if not atoms(resolved) and not holds(resolved, {}):
                    raise ImpossibleEvidence([f"{formula} (a fact without a time is false unless it is stored)"])

    def _force(self, literal: Literal) -> None:
        event = self.events[literal.atom]
        if self.forced.get(event, literal.positive) != literal.positive:
            raise InputError(f"{quoted(literal.atom)} is forced both ways in one world")
        if event not in self.forced and self.known[event] is not None:
            raise InputError(
                f"the stored facts already settle {literal.atom}, so it cannot be forced in the actual world. "
                f'Ask "had {literal}" instead, or hide the later facts with --until.',
                Place("question"),
            )
        self.forced[event] = literal.positive
        self.observe(event, literal.positive)

    def observe(self, event: Event, value: bool) -> None:
        """Take an event's value as known in the actual world."""
        if self.known[event] not in (None, value):
            name = self.model.spell(event)
            source = "forced" if event in self.forced else "observed" if event in self.stated else "by the stored facts"
            raise ImpossibleEvidence([str(Literal(name, value)), f"{Literal(name, not value)} ({source})"])
        self.known[event] = self.stated[event] = value
        if value:
            self.stated_true.update([event])

    @property
    def formulas_observed(self) -> list[Statement]:
        """The observations that are no literals, and so settle no one event."""
        return [one for one in self.question.observations if one.literal is None and atoms(one.formula)]

    @property
    def last_observed(self) -> int:
        """The last tick of which anything is known."""
        stored = [spans[-1][1] for spans in self.facts.coverage.values() if spans]
        stored += self.facts.span[1:] if self.facts.span else ()
        asked = [self.events[atom.name].tick for one in self.question.observations for atom in atoms(one.formula)]
        return int(max([self.start - 1, *(min(tick, self.until) for tick in stored), *asked]))

    def domain(self, type_name: str) -> list[str]:
        if type_name not in self._domains:
            self._domains[type_name] = sorted({*self.facts.constants(type_name), *self.mentioned.get(type_name, ())})
        return self._domains[type_name]

    def strangers(self, type_name: str) -> Collection[str]:
        """The constants of a type that the model or the question names, but no fact."""
        mentioned = self.mentioned.get(type_name, {})
        return mentioned.keys() - self.facts.named(type_name, list(mentioned)) if mentioned else ()

    def size(self, type_name: str) -> int:
        return self.facts.count(type_name) + len(self.strangers(type_name))

    def unknown_spans(self, predicate: str, first: int, last: int) -> Iterator[Span]:
        """The parts of a span in which an event that is not stated is unknown, rather than false."""
        first = max(first, self.since)
        for low, high in self.facts.coverage.get(predicate, ()):
            if high > self.until:
                high = int(self.until)
            if high >= first and low <= high:
                if low > first and first <= last:
                    yield first, min(last, low - 1)
                first = high + 1
        if first <= last:
            yield first, last

    def match(self, patterns: Sequence[Pattern]) -> list[list[Fact]]:
        """The stored facts that fit each pattern, as far as the window shows them."""
        if self.window.until is not None:
            until, kinds = self.window.until, self.model.predicates
            patterns = [
                one._replace(last=until) if one.last > until and kinds[one.predicate].kind != "static" else one
                for one in patterns
            ]
        asked = [one for one in dict.fromkeys(patterns) if one.first <= one.last]
        found = dict(zip(asked, self.facts.match(asked), strict=True))
        return [found.get(one, []) for one in patterns]

    def look_up(self, events: Iterable[Event]) -> None:
        """Make sure that `known` has these events: true, false, or None for unknown."""
        missing = [event for event in dict.fromkeys(events) if event not in self.known]
        last = self.facts.span[1] if missing and self.facts.span else -math.inf
        patterns = [
            Pattern(predicate, args, tick, tick) for predicate, args, tick in missing if tick <= last or not tick
        ]
        self.known.update(fact for stated in self.match(patterns) for fact in stated)
        for event in missing:
            if event not in self.known:
                self.known[event] = None if any(self.unknown_spans(event.predicate, event.tick, event.tick)) else False

    def stated_facts(self, first: int | None = None) -> dict[Event, bool]:
        """Every event that is stored or given as true or false, within the window."""
        timed = [predicate for predicate in self.model.predicates.values() if predicate.kind != "static"]
        last = self.facts.span[1] if self.facts.span else self.since - 1
        patterns = [
            Pattern(one.name, (None,) * len(one.types), self.since if first is None else first, last) for one in timed
        ]
        stated = dict(fact for facts in self.match(patterns) for fact in facts) | self.stated
        self.known.update(stated)
        return stated
