"""A pass forward through time, which finds the events that chains of formulas reach, and each one's likeliest chain."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kb.clm.facts.source import EventIndex
from kb.clm.grounder import Reading
from kb.clm.model import CausalLogicModel, Event, declared
from kb.clm.rules import Link, Rule
from kb.clm.worlds import Worlds
from kb.errors import InputError
from kb.logic.formula import Atom, Formula

_FEW_CONSTANTS = 500
_LINKS_PER_WANTED = 1000
_EVENTS_PER_WANTED = 20
_RULES_AT_ONCE = 64

Effects = tuple[str, Sequence[str | None], int, int]


@dataclass(frozen=True, slots=True)
class Prediction:
    """`chain` leads from a true event to this one, by the formulas of `links`."""

    event: Event
    probability: float
    exact: bool
    chain: tuple[Event, ...]
    links: tuple[Link, ...]


@dataclass(frozen=True, slots=True)
class Target:
    """A query such as `Alert(?s, errors)`. Arguments that share a name in `variables` must be equal."""

    predicate: str
    args: tuple[str | None, ...]
    variables: tuple[str, ...]
    tick: int | None

    def fits(self, event: Event) -> bool:
        if event.predicate != self.predicate or self.tick not in (None, event.tick):
            return False
        seen: dict[str, str] = {}
        pairs = zip(event.args, self.args, self.variables, strict=True)
        return all(arg == (seen.setdefault(name, arg) if wanted is None else wanted) for arg, wanted, name in pairs)


def target_of(model: CausalLogicModel, query: Formula) -> Target:
    if not isinstance(query, Atom):
        raise InputError(
            "the query of predict is one event, in which ?x stands for any constant and the time is optional"
        )
    predicate = model.predicates.get(query.call.predicate) if query.call else None
    has_time = not (predicate and query.call and len(query.call.terms) == len(predicate.types))
    predicate, call = declared(model.predicates, query, timed=has_time)
    if predicate.kind == "static":
        raise InputError("this has no time, so it cannot be predicted", query.place)
    terms = call.terms[: len(predicate.types)]
    args = tuple(None if term.text.startswith("?") and not term.quoted else term.text for term in terms)
    time = call.terms[-1] if has_time and not call.terms[-1].text.startswith("?") else None
    tick = model.clock.tick(time.text, time.place) if time else None
    return Target(predicate.name, args, tuple(term.text for term in terms), tick)


class Run:
    """`chance` treats causes as independent, which only guides what is worth asking.

    Thousands of formulas reach more events than anyone could want. So in each tick the stronger formulas go first,
    the weaker stop once enough is found, and only the likeliest events are followed: many times the `wanted` number.
    """

    def __init__(self, worlds: Worlds, sources: Iterable[Event], threshold: float, wanted: int) -> None:
        self._worlds, self._threshold = worlds, threshold
        self._most_links, self._most_events = (max(wanted, 50) * n for n in (_LINKS_PER_WANTED, _EVENTS_PER_WANTED))
        self.sources = set(sources)
        self.chance: dict[Event, float] = {}
        self.best: dict[Event, tuple[float, Link, Event | None]] = {}
        self.is_cut = False
        self._reached = EventIndex(self.sources)
        doubted = {event for event in worlds.affected if event not in self.sources}
        self._reading = Reading("active", self._reached, doubted)
        self._rules = [rule for rule in worlds.grounder.rules.all if rule.causes and rule.coin]
        self._rules.sort(key=lambda rule: (rule.produces, -rule.coin))
        self._strong = [rule for rule in self._rules if not rule.produces or rule.formula.probability >= threshold]

    def step(self, tick: int, target: Target | None) -> None:
        """Reach what follows at a tick: all that is likely enough, and for a target whatever is at all possible."""
        worlds, setting = self._worlds, self._worlds.setting
        unsettled = [
            (name, (None,) * len(predicate.types), tick, tick)
            for name, predicate in setting.model.predicates.items()
            if predicate.kind != "static" and (worlds.last or any(setting.unknown_spans(name, tick, tick)))
        ]
        instant = [rule for rule in self._strong if rule.formula.is_instant]
        earlier = self._strongest(unsettled, [rule for rule in self._strong if not rule.formula.is_instant])
        room = len(self.chance) + self._most_events
        while self._follow([*earlier, *self._strongest(unsettled, instant)], self._threshold, room) and instant:
            pass
        if target:
            self.aim(tick, target)

    def _strongest(self, patterns: Sequence[Effects], rules: Sequence[Rule]) -> list[Link]:
        links: list[Link] = []
        first = 0
        while patterns and first < len(rules):
            if len(links) > self._most_links and rules[first].produces:
                self.is_cut = True
                break
            some = set(rules[first : first + _RULES_AT_ONCE + first // 4])
            links += self._worlds.grounder.matching(patterns, self._reading, some.__contains__)
            first += len(some)
        return links

    def aim(self, tick: int, target: Target) -> None:
        """Reach the target's events at a tick.

        A formula that leaves a ?variable free adds the same to every constant, and there may be very many. It is
        followed only if the others reach nothing.
        """

        def tells_apart(rule: Rule) -> bool:
            bound = {slot for cause in rule.causes if cause.positive for slot in cause.slots}
            slots = (slot for slot, arg in zip(rule.effect.slots, target.args, strict=True) if arg is None)
            return all(slot in bound or rule.blank[slot] is not None for slot in slots)

        def reaches(rules: Iterable[Rule]) -> bool:
            pattern = (target.predicate, target.args, tick, tick)
            return self._follow(self._worlds.grounder.matching([pattern], self._reading, set(rules).__contains__), 0.0)

        if not (self._breadth(target) > _FEW_CONSTANTS and reaches(filter(tells_apart, self._rules))):
            reaches(self._rules)

    def likeliest(self, events: Iterable[Event], count: int) -> list[Event]:
        return sorted(events, key=lambda event: (-self.chance[event], event))[:count]

    def reconsider(self, events: Iterable[Event]) -> None:
        """Work out these events' chances again, from all formulas however weak."""
        patterns = [(name, args, tick, tick) for name, args, tick in sorted(events, key=lambda event: event.tick)]
        self._follow(self._worlds.grounder.matching(patterns, self._reading, set(self._rules).__contains__), 0.0)

    def _breadth(self, target: Target) -> int:
        setting = self._worlds.setting
        types = setting.model.predicates[target.predicate].types
        return math.prod(setting.size(kind) for kind, arg in zip(types, target.args, strict=True) if arg is None)

    def _follow(self, links: Iterable[Link], threshold: float, room: float = math.inf) -> bool:
        """Reach the effects of these ground formulas, until there is no more room. Gives whether any is new."""
        worlds = self._worlds
        into: dict[Event, list[Link]] = {}
        for link in links:
            into.setdefault(link.effect, []).append(link)
        before = len(self.chance)
        if before + len(into) > room:
            into = dict(sorted(into.items(), key=lambda item: -sum([self._fires(link) for link in item[1]])))
        worlds.setting.look_up(into)
        for event, own in into.items():
            if len(self.chance) >= room and event not in self.chance:
                self.is_cut = True
            elif event not in self.sources and worlds.value(worlds.node(event, worlds.last)) is None:
                self._reach(event, own, threshold)
        return len(self.chance) > before

    def _fires(self, link: Link) -> float:
        return link.rule.produces * link.rule.coin * math.prod([self.chance.get(cause, 1.0) for cause in link.causes])

    def _reach(self, event: Event, links: list[Link], threshold: float) -> None:
        misses = {True: 1.0, False: 1.0}
        # A window's ticks are each unlikely, so the threshold is set against the window as a whole.
        unreached = 1.0
        best: tuple[float, Link, Event | None] | None = None
        for link in links:
            causes = [cause for cause, positive in link.timed if positive]
            active = math.prod(self.chance.get(cause, 1.0) for cause in causes)
            misses[link.rule.produces] *= 1 - link.rule.coin * active
            unreached *= 1 - link.rule.produces * link.rule.formula.probability * active
            chains = {cause: self.best[cause][0] if cause in self.best else 1.0 for cause in causes}
            chain = link.rule.coin * math.prod(chains.values())
            if link.rule.produces and (best is None or chain > best[0]):
                best = chain, link, min(chains, key=chains.__getitem__, default=None)
        if best and 1 - unreached >= threshold:
            priors = self._worlds.grounder.rules.priors(event)
            self.chance[event] = (1 - misses[True] * math.prod(1 - prior for prior in priors)) * misses[False]
            self.best[event] = best
            self._reached.update([event])

    def prediction(self, event: Event, probability: float, exact: bool) -> Prediction:
        chain = [event]
        links: list[Link] = []
        while chain[-1] in self.best and len(links) <= len(self.best):
            _, link, cause = self.best[chain[-1]]
            links.append(link)
            if cause is None:
                break
            chain.append(cause)
        return Prediction(event, probability, exact, tuple(chain[::-1]), tuple(links[::-1]))
