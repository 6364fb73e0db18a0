"""Causal prediction: the formulas run forward from the true events of the explanation (Dash and Voortman, 4.2)."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from kb.clm.explanation import Explanation, reach, search_all
from kb.clm.facts import EventIndex
from kb.clm.graph import Edge, Step, edge_of
from kb.clm.grounder import Reading
from kb.clm.model import CausalLogicModel, Event, declared
from kb.clm.probability import Inquiry, affordable, suggesting_since
from kb.clm.rules import Link, Rule
from kb.clm.setting import Setting, Window
from kb.clm.worlds import Node, Worlds
from kb.errors import InputError
from kb.logic.formula import Atom, Formula

THRESHOLD = 0.01
_MOST_AFTER = 50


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


class _Run:
    """A pass forward through time. `chance` treats causes as independent, which only guides what is worth asking."""

    def __init__(self, worlds: Worlds, sources: Iterable[Event], threshold: float) -> None:
        self._worlds, self._threshold = worlds, threshold
        self.sources = set(sources)
        self.chance: dict[Event, float] = {}
        self.best: dict[Event, tuple[float, Link, Event | None]] = {}
        self._reached = EventIndex(self.sources)
        doubted = {event for event in worlds.affected if event not in self.sources}
        self._reading = Reading("active", self._reached, doubted)

    def step(self, tick: int, target: Target | None) -> None:
        """Reach what follows at a tick: all that is likely enough, and for a target whatever is at all possible."""
        worlds, setting = self._worlds, self._worlds.setting
        unsettled = [
            (name, (None,) * len(predicate.types), tick, tick)
            for name, predicate in setting.model.predicates.items()
            if predicate.kind != "static" and (worlds.last or any(setting.unknown_spans(name, tick, tick)))
        ]
        while self._follow(unsettled, self._threshold) and worlds.grounder.rules.has_instant:
            pass
        if target:
            self.aim(tick, target)

    def aim(self, tick: int, target: Target) -> None:
        self._follow([(target.predicate, target.args, tick, tick)], 0.0)

    def _follow(self, patterns: Sequence[tuple[str, Sequence[str | None], int, int]], threshold: float) -> bool:
        worlds = self._worlds

        def is_strong(rule: Rule) -> bool:
            return bool(rule.causes) and rule.coin > 0 and (not rule.produces or rule.formula.probability >= threshold)

        into: dict[Event, list[Link]] = {}
        for link in worlds.grounder.matching(patterns, self._reading, is_strong):
            into.setdefault(link.effect, []).append(link)
        worlds.setting.look_up(into)
        before = len(self.chance)
        for event, links in into.items():
            if event not in self.sources and worlds.value(worlds.node(event, worlds.last)) is None:
                self._reach(event, links, threshold)
        return len(self.chance) > before

    def _reach(self, event: Event, links: list[Link], threshold: float) -> None:
        misses = {True: 1.0, False: 1.0}
        best: tuple[float, Link, Event | None] | None = None
        for link in links:
            causes = [cause for cause, positive in link.timed if positive]
            misses[link.rule.produces] *= 1 - link.rule.coin * math.prod(self.chance.get(c, 1.0) for c in causes)
            chains = {cause: self.best[cause][0] if cause in self.best else 1.0 for cause in causes}
            chain = link.rule.coin * math.prod(chains.values())
            if link.rule.produces and (best is None or chain > best[0]):
                best = chain, link, min(chains, key=chains.__getitem__, default=None)
        if best and 1 - misses[True] >= threshold:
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


def _recent(inquiry: Inquiry, moment: int) -> Inquiry:
    """The inquiry without the history that is long before a moment, or before any event that it names."""
    setting = inquiry.setting()
    since = min([moment, *(event.tick for event in setting.events.values())]) - reach(inquiry)
    return replace(inquiry, window=Window(max(setting.since, since), inquiry.window.until))


def _chances(inquiry: Inquiry, nodes: Sequence[Node], moment: int) -> tuple[list[float] | None, bool]:
    """The nodes' probabilities and whether they are exact. Failing that, those on the recent history alone."""
    recent = _recent(inquiry, min([moment, *(event.tick for event, _ in nodes)]))
    for attempt in (inquiry, *([recent] if recent.setting().since > inquiry.setting().since else [])):
        if (found := affordable(attempt, nodes)) is not None:
            return [float(chance) for chance in found], attempt is inquiry and inquiry.window.since is None
    return None, False


def predict(inquiry: Inquiry, steps: int, threshold: float = THRESHOLD, top: int = 50) -> list[Prediction]:
    """What may follow within so many ticks of the last thing known, likeliest first."""
    model, query = inquiry.rules.model, inquiry.question.query
    target = None if query is None else target_of(model, query)
    inquiry = replace(inquiry, question=replace(inquiry.question, query=None, everything=False))
    setting = inquiry.setting()
    now = max([setting.last_observed, *(event.tick for event in setting.events.values())])
    horizon = target.tick if target and target.tick is not None else now + steps
    with suggesting_since():
        hypothesised: list[Node] = []
        if inquiry.rules.has_hidden:
            hypothesised = search_all(_recent(inquiry, now), 1).run().ranked[0][1].hypothesised
        return _forward(inquiry, hypothesised, now, horizon, threshold, top, target)


def _forward(
    inquiry: Inquiry,
    hypothesised: Collection[Node],
    now: int,
    horizon: int,
    threshold: float,
    top: int,
    target: Target | None = None,
) -> list[Prediction]:
    worlds = inquiry.worlds(horizon)
    setting = worlds.setting
    named = [worlds.node(event, worlds.last) for event in setting.events.values()]
    sources = [event for event, world in hypothesised if worlds.node(event, worlds.last)[1] <= world]
    sources += [node[0] for node in named if worlds.value(node)]
    run = _Run(worlds, sources, threshold)
    first = min([now + 1, *(event.tick for event in sources), *(event.tick for event, _ in worlds.forced)])
    if inquiry.rules.has_hidden:
        first = min(first, now - inquiry.rules.model.longest_lag)
    for tick in range(max(first, setting.since), horizon + 1):
        inquiry.budget.check()
        if target and tick == horizon and not inquiry.rules.has_instant:
            run.aim(tick, target)
        else:
            run.step(tick, target if target and tick > now else None)
    events = [event for event in run.chance if target is None or target.fits(event)]
    # The guide can misjudge, so more are worked out than are kept.
    events = sorted(events, key=lambda event: (-run.chance[event], event))[: 2 * top]
    chances, exact = _chances(inquiry, [(event, worlds.last) for event in events], now) if events else ([], True)
    found = (run.prediction(e, chances[at] if chances else run.chance[e], exact) for at, e in enumerate(events))
    return sorted(found, key=lambda one: (-one.probability, one.event.tick, one.event))[:top]


def afterwards(inquiry: Inquiry, before: Explanation) -> tuple[tuple[Step, ...], tuple[Edge, ...]]:
    """The graph of the last world: each earlier event with its probability there, and what prediction adds."""
    inquiry = replace(inquiry, question=replace(inquiry.question, query=None))
    model, last = inquiry.rules.model, inquiry.question.last
    now = max(step.event.tick for step in before.steps)
    horizon = max(now, *(step.event.tick + model.longest_lag for step in before.steps if step.status == "forced"))
    hypothesised = [(step.event, step.world) for step in before.steps if step.status == "hypothesised" and step.holds]
    with suggesting_since():
        worlds = inquiry.worlds(horizon)
        earlier = {step.event: step for step in before.steps}
        predictions = [
            one
            for one in _forward(inquiry, hypothesised, now, horizon, 10 * THRESHOLD, _MOST_AFTER)
            if one.event in worlds.affected
        ]
    events = sorted({*earlier, *(event for one in predictions for event in one.chain)}, key=lambda e: (e.tick, e))
    chances, exact = _chances(inquiry, [(event, world) for world in (last, last - 1) for event in events], now)
    worlds.setting.look_up(events)
    steps = []
    for at, event in enumerate(events):
        node = worlds.node(event, last)
        value = worlds.value(node)
        after, previous = (
            (chances[at], chances[len(events) + at]) if chances else (None if value is None else float(value), None)
        )
        kept = event in earlier and earlier[event].world == node[1]
        status = "forced" if node in worlds.forced else earlier[event].status if kept else "predicted"
        holds = value if value is not None else earlier[event].holds if kept else after is None or after >= 0.5
        steps.append(Step(event, model.spell(event), last, holds, status, after, exact or value is not None, previous))
    position = {event: at for at, event in enumerate(events)}
    edges = [
        replace(edge, cause=position[before.steps[edge.cause].event], effect=position[effect])
        for edge in before.edges
        if steps[position[effect := before.steps[edge.effect].event]].status != "forced"
    ]
    return tuple(steps), tuple(dict.fromkeys([*edges, *_chain_edges(predictions, position)]))


def chains(setting: Setting, predictions: Sequence[Prediction]) -> tuple[tuple[Step, ...], tuple[Edge, ...]]:
    """The predictions' chains as one graph, in the question's last world."""
    found = {one.event: one for one in predictions}
    sources = {one.chain[0] for one in predictions if len(one.chain) > len(one.links)}
    forced = {setting.events[literal.atom] for literal in setting.question.interventions}
    events = sorted({event for one in predictions for event in one.chain}, key=lambda event: (event.tick, event))
    setting.look_up(events)

    def step(event: Event) -> Step:
        place = event, setting.model.spell(event), setting.question.last
        if event in found:
            return Step(*place, True, "predicted", found[event].probability, found[event].exact)
        if event not in sources:
            return Step(*place, True, "predicted")
        return Step(
            *place, True, "forced" if event in forced else "observed" if setting.known[event] else "hypothesised"
        )

    position = {event: at for at, event in enumerate(events)}
    return tuple(map(step, events)), tuple(dict.fromkeys(_chain_edges(predictions, position)))


def _chain_edges(predictions: Sequence[Prediction], position: dict[Event, int]) -> list[Edge]:
    links = (link for one in predictions for link in one.links)
    return [
        edge_of(link, position[c], position[link.effect])
        for link in links
        for c, positive in link.timed
        if positive and c in position
    ]
