"""The grounder: the ground formulas that lead into or out of some events (Dash and Voortman, Def. 4).

It never grounds a formula for all constants. It starts from events and joins the formula's conditions to the facts,
one condition at a time for the whole batch, so that a stored database answers each step with one query.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Literal

from kb.budget import Budget
from kb.clm.facts.source import EventIndex, Fact, Pattern
from kb.clm.model import Event
from kb.clm.rules import Binding, Link, Rule, Rules, Slots, bind
from kb.clm.setting import Setting
from kb.inference.part import TooLarge

# A formula half matched: its binding, the span in which its window may open, the causes left, and the effects wanted.
_Match = tuple[Rule, Binding, int, int, tuple[Slots, ...], int, int]

# What a ground formula takes once it is in a network. Until then it takes far less, so more may be listed.
_BYTES_PER_LINK = 2500
_BYTES_PER_LISTED = 800
_LINKS_PER_LISTED = 6


@dataclass(frozen=True, slots=True)
class Reading:
    """Which ground formulas count.

    `active`: those whose causes hold, taking unknown events as false. `possible`: those that the facts do not rule
    out. `all`: every one whose static causes hold. Events in `also` may be true and events in `doubted` may be false,
    whatever the facts say. `domain` can offer fewer constants for an unknown cause than its type has.
    """

    which: Literal["active", "possible", "all"]
    also: EventIndex = field(default_factory=EventIndex)
    doubted: Container[Event] = ()
    domain: Callable[[str], Sequence[str]] | None = None


class Grounder:
    """Raises TooLarge where one step would list more than `most` events that no fact names."""

    def __init__(self, rules: Rules, setting: Setting, budget: Budget) -> None:
        self.rules, self.setting, self.budget = rules, setting, budget
        self.most = budget.memory // _BYTES_PER_LINK
        self._listed = 0

    @property
    def _most_links(self) -> int:
        return min(_LINKS_PER_LISTED * self.most, self.budget.memory // _BYTES_PER_LISTED)

    def into(self, events: Iterable[Event], reading: Reading) -> dict[Event, list[Link]]:
        """The ground formulas for and against each event, its priors among them."""
        found: dict[Event, list[Link]] = {event: [] for event in events}
        for link in self.matching([(predicate, args, tick, tick) for predicate, args, tick in found], reading):
            found[link.effect].append(link)
        return found

    def matching(
        self,
        effects: Iterable[tuple[str, Sequence[str | None], int, int]],
        reading: Reading,
        wanted: Callable[[Rule], bool] | None = None,
    ) -> list[Link]:
        """The ground formulas whose effect fits one of the patterns."""
        started: list[_Match] = []
        for predicate, args, first, last in effects:
            for rule, _ in self.rules.by_effect.fitting(predicate, args):
                if (wanted is None or wanted(rule)) and (
                    binding := bind(rule.blank, rule.effect.slots, args)
                ) is not None:
                    causes = (
                        rule.order(binding, only_true=reading.which == "active")
                        if len(rule.causes) > 1
                        else tuple(rule.causes)
                    )
                    started.append((rule, binding, first - rule.width + 1, last, causes, first, last))
        return self._within_budget(self._links(self._join(started, reading)))

    def out_of(self, events: Iterable[Event], reading: Reading, last: int) -> list[Link]:
        """The ground formulas that have one of the events as a cause, and an effect no later than `last`."""
        started: list[_Match] = []
        for predicate, args, tick in events:
            for rule, at in self.rules.by_cause.fitting(predicate, args):
                opens = tick + (rule.causes[at].lag or 0)
                if opens <= last and (binding := bind(rule.blank, rule.causes[at].slots, args)) is not None:
                    started.append((rule, binding, opens, opens, rule.order(binding, at), self.setting.since, last))
        return self._within_budget(self._links(self._join(started, reading)))

    @contextmanager
    def limited(self, most: float, budget: Budget | None = None) -> Iterator[None]:
        """Give up sooner than usual, for an attempt that has something to fall back on."""
        usual = self.most, self.budget
        self.most, self.budget = int(min(self.most, most)), budget or self.budget
        try:
            yield
        finally:
            self.most, self.budget = usual

    def _within_budget(self, links: Iterator[Link]) -> list[Link]:
        found: list[Link] = []
        while some := list(islice(links, 20_000)):
            self.budget.check()
            found += some
            if len(found) > self._most_links:
                raise TooLarge
        return found

    def _join(self, pending: list[_Match], reading: Reading) -> Iterator[_Match]:
        start = self.setting.start
        self._listed = 0
        while pending:
            self.budget.check()
            waiting, patterns = [], []
            for match in pending:
                if match[4]:
                    predicate, slots, _, lag, _ = match[4][0]
                    binding = match[1]
                    args = tuple([binding[slot] for slot in slots])
                    span = (0, 0) if lag is None else (max(start, match[2] - lag), match[3] - lag)
                    waiting.append(match)
                    patterns.append(Pattern(predicate, args, *span))
                else:
                    yield match
            pending = []
            for match, pattern, stated in zip(waiting, patterns, self.setting.match(patterns), strict=True):
                rule, binding, low, high, causes, first, last = match
                cause, whole = causes[0], None not in pattern.args
                for _, args, tick in self._candidates(cause, pattern, stated, reading):
                    if (grown := binding if whole else bind(binding, cause.slots, args)) is not None:
                        if cause.lag is not None:
                            low = high = tick + cause.lag
                        pending.append((rule, grown, low, high, causes[1:], first, last))
                if len(pending) > self._most_links:
                    raise TooLarge

    def _candidates(self, cause: Slots, pattern: Pattern, stated: list[Fact], reading: Reading) -> Iterable[Event]:
        """The events that fit the pattern, and have or may have the value that the cause needs."""
        setting = self.setting
        everywhere = [(pattern.first, pattern.last)]
        if cause.lag is None:
            true = [fact for fact, value in stated if value]
            return true if cause.positive else self._all(pattern, everywhere, reading, set(true))
        if reading.which == "all":
            return self._all(pattern, everywhere, reading, ())
        true = [event for event, value in stated if value]
        setting.known.update(stated)
        if setting.stated:
            true = list(dict.fromkeys([*true, *setting.stated_true.match(pattern)]))
        if reading.doubted:
            true = [event for event in true if event not in reading.doubted]
        if not cause.positive:
            return self._all(pattern, everywhere, reading, set(true))
        if also := reading.also.match(pattern):
            true = list(dict.fromkeys([*true, *also]))
        if reading.which == "possible" and (spans := list(setting.unknown_spans(cause.predicate, *everywhere[0]))):
            settled = {*true, *(event for event, _ in stated)}
            true += [event for event in self._all(pattern, spans, reading, settled) if event not in setting.stated]
        return true

    def _all(
        self, pattern: Pattern, spans: list[tuple[int, int]], reading: Reading | None, but: Container[Event]
    ) -> list[Event]:
        """Every event that fits the pattern within the spans."""
        predicate, args, _, _ = pattern
        ticks = [tick for first, last in spans for tick in range(first, last + 1)]
        if None in args and ticks:
            domain = (reading and reading.domain) or self.setting.domain
            types = self.setting.model.predicates[predicate].types
            choices = [domain(kind) if arg is None else (arg,) for arg, kind in zip(args, types, strict=True)]
            self._listed += len(ticks) * math.prod(map(len, choices))
            if self._listed > self.most:
                raise TooLarge
            events = [Event(predicate, some, tick) for some in product(*choices) for tick in ticks]
        else:
            events = [Event(predicate, args, tick) for tick in ticks]  # type: ignore[arg-type]
        return [event for event in events if event not in but] if but else events

    def _links(self, matches: Iterable[_Match]) -> Iterator[Link]:
        for rule, binding, low, high, _, first, last in matches:
            effect = rule.effect
            bindings: Iterable[Binding | None] = (binding,)
            if None in binding:
                pattern = Pattern(effect.predicate, tuple([binding[slot] for slot in effect.slots]))
                bindings = [bind(binding, effect.slots, event.args) for event in self._all(pattern, [(0, 0)], None, ())]
            for values in bindings:
                if values is None or (rule.distinct and any(values[a] == values[b] for a, b in rule.distinct)):
                    continue
                causes = tuple(
                    [
                        Event(predicate, tuple([values[slot] for slot in slots]), 0 if lag is None else low - lag)  # type: ignore[misc]
                        for predicate, slots, _, lag, _ in rule.causes
                    ]
                )
                args: tuple[str, ...] = tuple([values[slot] for slot in effect.slots])  # type: ignore[misc]
                for tick in range(max(low, first), min(high + rule.width - 1, last) + 1):
                    yield Link(rule, Event(effect.predicate, args, tick), causes)
