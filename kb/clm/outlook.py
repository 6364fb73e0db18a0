"""What lies ahead as a graph: the chains of some predictions, and an explanation as a hypothetical world leaves it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kb.clm.explanation import Explanation
from kb.clm.forward import Prediction
from kb.clm.graph import Edge, Step, edge_of
from kb.clm.model import Event
from kb.clm.prediction import THRESHOLD, best_chances, forward
from kb.clm.probability import Inquiry, suggesting_since
from kb.clm.setting import Setting

_MOST_AFTER = 50


def afterwards(inquiry: Inquiry, before: Explanation) -> tuple[tuple[Step, ...], tuple[Edge, ...]]:
    """The graph of the last world: each earlier event with its probability there, and what prediction adds."""
    inquiry = replace(inquiry, question=replace(inquiry.question, query=None))
    model, last = inquiry.rules.model, inquiry.question.last
    now = max(step.event.tick for step in before.steps)
    horizon = max(now, *(step.event.tick + model.longest_lag for step in before.steps if step.status == "forced"))
    hypothesised = [(step.event, step.world) for step in before.steps if step.status == "hypothesised" and step.holds]
    with suggesting_since(inquiry):
        worlds = inquiry.worlds(horizon)
        earlier = {step.event: step for step in before.steps}
        predictions = [
            one
            for one in forward(inquiry, hypothesised, now, horizon, 10 * THRESHOLD, _MOST_AFTER).predictions
            if one.event in worlds.affected
        ]
    events = sorted({*earlier, *(event for one in predictions for event in one.chain)}, key=lambda e: (e.tick, e))
    chances, exact = best_chances(inquiry, [(event, world) for world in (last, last - 1) for event in events], now)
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
