"""The search for the likeliest histories, which grounds outwards from the observations and no further than it must.

There are four ways, and the first that applies is taken:

1. A quiet model (see `quiet`) grows its region while the best histories touch its edge. The result is proven.
2. Otherwise all that is connected to the observations is grounded, if that fits and the solver finishes. Proven too.
3. Otherwise the region grows as in the first way, around the likelier causes alone. The result is the best found.
4. If even that is too wide, nothing is hypothesised, and the graph shows only which known events led to which.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from kb.clm.graph import Graph, graph_of, ways_to_hypothesise
from kb.clm.history import histories
from kb.clm.ledger import Demand, History, Ledger
from kb.clm.model import Event
from kb.clm.network import Network
from kb.clm.quiet import quiet_predicates
from kb.clm.region import Region
from kb.clm.worlds import Node, Worlds
from kb.errors import ImpossibleEvidence, OverBudget
from kb.inference.part import TooLarge
from kb.inference.solvers.elimination import Factor, FactorTable

# Per second of the timeout: the ground formulas of a complete region, and the unnamed causes that one step
# may list, in that and in a narrowed one.
_COMPLETE_LINKS = 2000
COMPLETE_BREADTH = 300
_NARROWED_BREADTH = 2000
_DEEPEST_STEP = 8
_WIDEST = 16
_WIDEST_IF_HARD = 2
_BYSTANDERS = 8
_FREE = np.array([0.0, 0.0])
_FORBIDDEN = np.array([0.0, math.inf])


@dataclass(frozen=True, slots=True)
class Found:
    """Histories, best first, each with its graph."""

    region: Region
    ranked: list[tuple[History, Graph]]
    optimal: bool

    @property
    def reaches_floor(self) -> bool:
        return any(event.tick < self.region.floor for _, graph in self.ranked for event, _ in graph.hypothesised)


@dataclass(frozen=True, slots=True)
class Search:
    """`roots` are what the graphs must show, and `seeds` every observation that the history must account for.

    With `everything`, the seeds are all the stated events. Without, only the complete region can be trusted.
    Nothing before tick `floor` is explained: a hidden event there may be true at no cost, so that a history which
    needs an earlier cause shows it by reaching there.
    """

    worlds: Worlds
    roots: Sequence[Node]
    seeds: Sequence[Node]
    stated: dict[Event, bool]
    top: int
    everything: bool
    floor: int

    def run(self) -> Found:
        worlds = self.worlds
        one_world = not any(one.world for one in worlds.setting.question.observations)
        quiet = quiet_predicates(worlds.grounder.rules, worlds.setting) if self.everything and one_world else None
        unproven = None
        if quiet is None:
            with suppress(TooLarge, OverBudget):
                if (unproven := self._complete()).ranked[0][0].proven:
                    return unproven
        else:
            with suppress(TooLarge):
                return self._grown(self._region(widest=4 * _WIDEST), 1, quiet, lambda _: _FREE)
        reading = replace(worlds.possible, domain=cache(self._involved))
        with suppress(TooLarge), worlds.grounder.limited(_NARROWED_BREADTH * worlds.grounder.budget.seconds):
            region = self._region(reading=reading, widest=_WIDEST_IF_HARD if unproven else _WIDEST)
            return replace(self._grown(region, _DEEPEST_STEP, set(), cache(self._guess)), optimal=False)
        if unproven:
            return unproven
        region = self._region(reading=replace(worlds.possible, which="active"))
        region.open([*self.seeds, *worlds.forced])
        return Found(region, self.ranked(region, Ledger(worlds, worlds.grounder.budget), 1), optimal=False)

    def _region(self, **limits: Any) -> Region:
        region = Region(self.worlds, **limits)
        last = max((one.world for one in self.worlds.setting.question.observations), default=0)
        region.history_worlds, region.floor = last + 1 if last else 0, self.floor
        return region

    def _complete(self) -> Found:
        grounder = self.worlds.grounder
        budget = grounder.budget
        region = self._region(most=_COMPLETE_LINKS * budget.seconds)
        with grounder.limited(COMPLETE_BREADTH * budget.seconds, budget.share(0.3)):
            region.grow(self.seeds)
        ranked = self.ranked(region, Ledger(self.worlds, budget.share(0.6)), self.top)
        return Found(region, ranked, ranked[-1][0].proven)

    def _involved(self, type_name: str) -> list[str]:
        """The constants of a type that some true event names, and a few bystanders to stand for the rest."""
        setting = self.worlds.setting
        named = {arg for event, _ in self.seeds for arg in event.args if setting.known[event] is not False}
        domain = setting.domain(type_name)
        return [
            *islice((one for one in domain if one not in named), _BYSTANDERS),
            *(one for one in domain if one in named),
        ]

    def _guess(self, predicate: str) -> FactorTable:
        """What it might cost to make an event true whose causes are not grounded: half of what its prior would."""
        priors = [
            rule.coin
            for rule in self.worlds.grounder.rules.all
            if rule.effect.predicate == predicate and not rule.causes
        ]
        prior = min(max([*priors, 1e-6]), 1 - 1e-6)
        return np.array([0.0, math.log((1 - prior) / prior) / 2])

    def _grown(self, region: Region, depth: int, calm: set[str], edge: Callable[[str], FactorTable]) -> Found:
        worlds, budget = self.worlds, self.worlds.grounder.budget
        kinds = worlds.setting.model.predicates
        stirring = {
            rule.causes[at].predicate
            for rule in worlds.grounder.rules.all
            for at, _ in rule.timed
            if rule.effect.predicate not in calm or kinds[rule.causes[at].predicate].kind == "open"
        }
        worlds.setting.look_up(event for event, _ in self.seeds)
        true = [event for event, world in self.seeds if event.predicate in stirring and worlds.value((event, world))]
        region.grow([*self.seeds, *(node for node in region.effects_of(true) if worlds.value(node) is None)], depth)
        ledger = Ledger(worlds, budget)
        top, patience = 1, budget.share(0.5)
        while patience.remaining > 0:
            ranked = self.ranked(region, ledger, top, edge)
            touched = {node for history, _ in ranked for node in history.true if not region.is_settled(node)}
            touched = {node for node in touched if node[0].tick >= self.floor}
            if touched:
                depth = min(2 * depth, _DEEPEST_STEP)
                region.grow(sorted(touched), depth)
            elif top == self.top:
                return Found(region, ranked, region.whole and ranked[-1][0].proven)
            else:
                top = self.top
        return Found(region, self.ranked(region, ledger, 1, lambda _: _FORBIDDEN), optimal=False)

    def ranked(
        self, region: Region, ledger: Ledger, top: int, edge: Callable[[str], FactorTable] = lambda _: _FORBIDDEN
    ) -> list[tuple[History, Graph]]:
        """The best histories of the region, where a variable that is not opened costs what `edge` says."""
        worlds = self.worlds
        region.check_acyclic()
        copies: dict[Event, list[int]] = {}
        for node in region.opened:
            if node not in worlds.forced:
                copies.setdefault(node[0], []).append(node[1])
        factors: list[Factor] = ledger.observations()
        for event, some in copies.items():
            factors += ledger.entry(event, sorted(some), region.links[event], region.variables)
        unopened = (node for node in region.variables if node not in region.opened)
        factors += [
            ((ledger.variable(node),), edge(node[0].predicate) if node[0].tick >= self.floor else _FREE)
            for node in unopened
        ]
        something = (
            ways_to_hypothesise(worlds, region.links, region.variables, self.roots, self.stated)
            if top > 1
            else frozenset()
        )
        ranked: list[tuple[History, Graph]] = []

        def next_demand(_: History) -> Demand:
            hypothesised = ranked[-1][1].hypothesised
            return frozenset(frozenset({(node, False)}) for node in hypothesised) or something

        try:
            for history in islice(histories(ledger, factors, next_demand, something), top):
                ranked.append((history, graph_of(worlds, region.links, history.true, self.roots, self.stated)))
                if not history.proven:
                    break
        except OverBudget:
            if not ranked:
                raise
        if not ranked:
            Network(worlds, region.links, region.opened).chances([], ledger.budget)
            raise ImpossibleEvidence(["the observations"])
        return ranked
