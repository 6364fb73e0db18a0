"""Causal prediction: the formulas run forward from the true events of the explanation (Dash and Voortman, 4.2)."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from kb.clm.explanation import reach, search_all, widening
from kb.clm.forward import Prediction, Run, Target, target_of
from kb.clm.probability import Inquiry, affordable, may_be_affordable, quick_chances, small_region, suggesting_since
from kb.clm.rules import Rules
from kb.clm.setting import Window
from kb.clm.worlds import Node
from kb.errors import ImpossibleEvidence

THRESHOLD = 0.01
_LONGEST_MEMORY = 2000


class Predicted(NamedTuple):
    """`complete` is false if so much was reached that the weakest formulas and the least likely events were left."""

    predictions: list[Prediction]
    complete: bool


def _recent(inquiry: Inquiry, moment: int) -> Inquiry:
    """The inquiry without the history that is long before a moment, or before any event that it names."""
    setting = inquiry.setting()
    since = min([moment, *(event.tick for event in setting.events.values())]) - reach(inquiry)
    return replace(inquiry, window=Window(max(setting.since, since), inquiry.window.until))


def best_chances(inquiry: Inquiry, nodes: Sequence[Node], moment: int) -> tuple[list[float] | None, bool]:
    """The nodes' probabilities and whether they are exact. Failing that, those on the recent history alone."""
    recent = _recent(inquiry, min([moment, *(event.tick for event, _ in nodes)]))
    setting, since = inquiry.setting(), recent.setting().since
    timed = (name for name, predicate in setting.model.predicates.items() if predicate.kind != "static")
    region = None
    # Leaving out the earlier history saves nothing where all of it is known.
    if any(any(setting.unknown_spans(name, setting.since, since - 1)) for name in timed):
        with suppress(ImpossibleEvidence):
            if (region := small_region(recent, nodes)) is None:
                return None, False
    window = (since, max([moment, *(event.tick for event, _ in nodes)]))
    if (region is None or may_be_affordable(inquiry, region, window)) and (found := affordable(inquiry, nodes)):
        return [*map(float, found)], inquiry.window.since is None
    with suppress(ImpossibleEvidence):
        if found := quick_chances(region, nodes, inquiry.budget):
            return [*map(float, found)], False
    return None, False


def predict(inquiry: Inquiry, steps: int, threshold: float = THRESHOLD, top: int = 50) -> Predicted:
    """What may follow within so many ticks of the last thing known, likeliest first."""
    model, query = inquiry.rules.model, inquiry.question.query
    target = None if query is None else target_of(model, query)
    inquiry = replace(inquiry, question=replace(inquiry.question, query=None, everything=False))
    setting = inquiry.setting()
    named = [event.tick for event in setting.events.values()]
    now = max([setting.last_observed, *named])
    horizon = target.tick if target and target.tick is not None else now + steps
    with suggesting_since(inquiry):
        hypothesised: list[Node] = []
        if inquiry.rules.has_hidden:
            moment = min([now, horizon, *named])
            found = widening(inquiry, lambda radius: search_all(inquiry, 1, moment - radius).run())
            hypothesised = found.ranked[0][1].hypothesised
        return forward(inquiry, hypothesised, now, horizon, threshold, top, target)


def _memory(rules: Rules, threshold: float) -> int:
    """For how many ticks a chain of hidden events can stay above the threshold."""
    hidden = [rule for rule in rules.all if rule.timed and rule.produces and rule.effect.kind == "open"]
    ticks = (
        rule.formula.longest_lag
        * (1 + math.log(max(threshold, 1e-9)) / math.log(min(rule.formula.probability, 1 - 1e-9)))
        for rule in hidden
        if rule.coin
    )
    return int(min(sum(ticks), _LONGEST_MEMORY))


def forward(
    inquiry: Inquiry,
    hypothesised: Collection[Node],
    now: int,
    horizon: int,
    threshold: float,
    top: int,
    target: Target | None = None,
) -> Predicted:
    worlds = inquiry.worlds(horizon)
    setting = worlds.setting
    named = [worlds.node(event, worlds.last) for event in setting.events.values()]
    sources = [event for event, world in hypothesised if worlds.node(event, worlds.last)[1] <= world]
    sources += [node[0] for node in named if worlds.value(node)]
    run = Run(worlds, sources, threshold, top)
    earliest = min(now + 1, horizon) - _memory(inquiry.rules, threshold)
    first = min([earliest, *(event.tick for event in sources), *(event.tick for event, _ in worlds.forced)])
    for tick in range(max(first, setting.since), horizon + 1):
        inquiry.budget.check()
        if target and tick == horizon and not inquiry.rules.has_instant:
            run.aim(tick, target)
        else:
            run.step(tick, target if target and tick > now else None)
    events = [event for event in run.chance if event.tick >= min(now, horizon) or event in worlds.affected]
    events = [event for event in events if target is None or target.fits(event)]
    # The guide can misjudge, so more are worked out than are kept.
    if run.is_cut:
        run.reconsider(events := run.likeliest(events, 4 * top))
    events = run.likeliest(events, top + 10 if run.is_cut else 2 * top)
    chances, exact = best_chances(inquiry, [(event, worlds.last) for event in events], now) if events else ([], True)
    if chances is None and not run.is_cut:
        run.reconsider(events)
    found = (run.prediction(e, chances[at] if chances else run.chance[e], exact) for at, e in enumerate(events))
    return Predicted(sorted(found, key=lambda one: (-one.probability, one.event.tick, one.event))[:top], not run.is_cut)
