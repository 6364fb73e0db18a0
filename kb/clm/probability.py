"""Exact probabilities on a causal logic model, from the part of its grounding that the question needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from kb.budget import Budget
from kb.clm.facts.source import Facts
from kb.clm.grounder import Grounder, Reading
from kb.clm.network import Network
from kb.clm.region import Region
from kb.clm.rules import Rules
from kb.clm.setting import Setting, Window
from kb.clm.worlds import Node, Worlds
from kb.errors import ImpossibleEvidence, InputError, OverBudget
from kb.inference.part import Number, TooLarge
from kb.logic.model import CausalModel
from kb.logic.question import Question, Statement

# What the grounder and the engine get through in a second, with room to spare.
LINKS_PER_SECOND = 500


@dataclass(frozen=True, slots=True)
class Inquiry:
    """One question on a model and its facts."""

    rules: Rules
    facts: Facts
    question: Question
    window: Window
    budget: Budget

    def setting(self) -> Setting:
        return Setting(self.rules.model, self.facts, self.question, self.window)

    def worlds(self, horizon: int | None = None, *, whole_history: bool = False) -> Worlds:
        """The question's worlds, up to its own last event or to a later horizon.

        Where a hypothetical world is observed, a history has a value there for every event that the facts cover.
        """
        setting = self.setting()
        ticks = [event.tick for event in setting.events.values()]
        if whole_history and any(one.world for one in self.question.observations):
            ticks.append(setting.last_observed)
        return Worlds(
            Grounder(self.rules, setting, self.budget), max([setting.start if horizon is None else horizon, *ticks])
        )


@contextmanager
def suggesting_since(inquiry: Inquiry) -> Iterator[None]:
    advice = "--since TIME leaves out the earlier history, for an approximate answer."
    if inquiry.window.since is not None:
        advice = "A later --since, or a question about fewer ticks, needs less."
    model = inquiry.rules.model
    if model.clock.milliseconds and model.start is None and inquiry.facts.earliest is None:
        advice += ' With no facts and no "start" line, time starts in 1970.'
    try:
        yield
    except TooLarge:
        raise OverBudget(f"this question depends on more ground formulas than --memory allows. {advice}") from None
    except OverBudget as error:
        raise OverBudget(f"{error} {advice}") from None
    except ImpossibleEvidence as error:
        if inquiry.window.since is None:
            raise
        raise ImpossibleEvidence([*error.conflict, "nothing hidden before --since"]) from None


def region_of(worlds: Worlds, nodes: Sequence[Node]) -> Region:
    """The region that gives these nodes their exact probabilities."""
    setting = worlds.setting
    setting.look_up(event for event, _ in nodes)
    # Observations that settle no actual event cannot be met on the way, and one that may be impossible must be tried.
    observations = [
        one
        for one in setting.question.observations
        if one.literal is None or one.world or not worlds.grounder.rules.allows_anything
    ]
    region = Region(worlds)
    region.grow([*(node for node in nodes if worlds.value(node) is None), *worlds.nodes(observations)])
    return region


def ask(inquiry: Inquiry) -> Number:
    with suggesting_since(inquiry):
        worlds = inquiry.worlds()
        question = worlds.setting.question
        assert question.query is not None
        query = [Statement(question.query, question.last)]
        region = region_of(worlds, worlds.nodes(query))
        return Network(worlds, region.links, region.opened).probabilities(query, inquiry.budget)[0]


def _small_share(budget: Budget) -> Budget:
    return budget.share(0.3, budget.seconds / 12)


def small_region(inquiry: Inquiry, nodes: Sequence[Node]) -> Region | None:
    """The nodes' region, if a small share of the budget is enough. Each is read in the world that it names."""
    budget = _small_share(inquiry.budget)
    with suppress(TooLarge, OverBudget):
        worlds = replace(inquiry, budget=budget).worlds(max((event.tick for event, _ in nodes), default=None))
        with worlds.grounder.limited(LINKS_PER_SECOND * budget.seconds):
            return region_of(worlds, [worlds.node(*node) for node in nodes])
    return None


def quick_chances(region: Region | None, nodes: Sequence[Node], budget: Budget) -> list[Number] | None:
    """The probabilities of the nodes that a region was grown for, if a small share of the budget is enough."""
    with suppress(TooLarge, OverBudget):
        if region:
            network = Network(region.worlds, region.links, region.opened)
            return network.chances([region.worlds.node(*node) for node in nodes], _small_share(budget))
    return None


def affordable(inquiry: Inquiry, nodes: Sequence[Node]) -> list[Number] | None:
    return quick_chances(small_region(inquiry, nodes), nodes, inquiry.budget)


def may_be_affordable(inquiry: Inquiry, region: Region, window: tuple[int, int] | None) -> bool:
    """A guess that saves a doomed attempt: hidden events that fill a window will fill all of time."""
    size = float(region.size)
    if window and any(event.tick <= window[0] for event, _ in region.variables):
        setting = inquiry.setting()
        size *= (max(setting.last_observed, window[1]) - setting.since + 1) / (window[1] - window[0] + 1)
    return region.whole and size <= LINKS_PER_SECOND * inquiry.budget.seconds


def ground(inquiry: Inquiry) -> CausalModel:
    """The ground network around the question's events, or around all the facts, as a causal model to keep.

    Known events stay in it as observed atoms, and so do formulas that the facts rule out: a later `had` needs both.
    """
    if inquiry.question.last:
        raise InputError('a ground network holds the actual world: ground it first, and ask "had" of the result')
    with suggesting_since(inquiry):
        worlds = inquiry.worlds()
        setting = worlds.setting
        if setting.formulas_observed:
            raise InputError("a ground network stores only observed events; give other formulas when you ask it")
        events = [*setting.events.values(), *(setting.stated_facts() if inquiry.question.query is None else ())]
        if not events:
            raise InputError("there is nothing to ground: add facts, or name some events in a question")
        region = Region(worlds, reading=Reading("all"))
        region.grow((event, 0) for event in events)
        return Network(worlds, region.links, region.opened).described()
