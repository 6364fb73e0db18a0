"""The part of the ground network that bears on some nodes, grown outwards from them.

Influence flows from a node to its unknown causes, and from an unknown node to each effect that is observed or leads
to an observation. Grown to the end, a region is what is d-connected to its seeds, and answers on it are those of the
full grounding.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from kb.clm.grounder import Reading
from kb.clm.model import Event
from kb.clm.rules import Link
from kb.clm.worlds import Node, Worlds
from kb.errors import InputError
from kb.inference.part import TooLarge
from kb.logic.order import Cycle, ancestry

_ALL = Reading("all")
_FRESH_CAUSES = 2


class Region:
    """An `opened` node has its ground formulas in `links`, and their unknown causes among the `variables`.

    Past `most` ground formulas it raises TooLarge. Given `widest`, an event with more unknown causes than that keeps
    only the promising ones, and `whole` becomes false.
    """

    def __init__(
        self, worlds: Worlds, most: float = math.inf, reading: Reading | None = None, widest: float = math.inf
    ) -> None:
        self.worlds, self.setting, self._grounder = worlds, worlds.setting, worlds.grounder
        self.opened: dict[Node, None] = {}
        self.variables: dict[Node, None] = {}
        self.links: dict[Event, list[Link]] = {}
        self.size = 0
        self.whole = True
        # A history gives each of its events a value in every world up to the last that is observed.
        self.history_worlds = 0
        # Nodes before this tick are never opened.
        self.floor = self.setting.since
        observed = worlds.nodes(self.setting.question.observations)
        self._asked = {event for event, world in observed if (event, world) not in worlds.forced}
        self._reading = reading or worlds.possible
        self._most = min(most, self._grounder.most)
        self._widest = widest
        self._surrounded: set[Node] = set()
        self._informative: dict[Event, bool] = {}
        self._last = self.setting.last_observed

    def is_settled(self, node: Node) -> bool:
        """Whether a variable's causes and effects are all in the region."""
        return node in self.opened and node in self._surrounded

    def grow(self, seeds: Iterable[Node], depth: float = math.inf) -> None:
        frontier = list(seeds)
        self.setting.look_up(event for event, _ in frontier)
        while frontier and depth > 0:
            frontier = [node for node in dict.fromkeys(frontier) if not self.is_settled(node)]
            effects = self._surround(frontier)
            frontier = [*self.open([*frontier, *effects]), *effects]
            depth -= 1

    def effects_of(self, events: Collection[Event]) -> list[Node]:
        """The effects of these events that are observed or lead to an observation."""
        links = self._grounder.out_of(events, replace(self._reading, domain=None), self._last)
        for link in links if not self.whole else ():
            if link.effect in self.links and link not in self.links[link.effect] and self._is_inside(link):
                self.links[link.effect] = [*self.links[link.effect], link]
        return [(event, 0) for event in self._that_inform(link.effect for link in links)]

    def _is_inside(self, link: Link) -> bool:
        self.setting.look_up(cause for cause, _ in link.timed)
        return all((cause, 0) in self.variables or self.setting.known[cause] is not None for cause, _ in link.timed)

    def _surround(self, nodes: list[Node]) -> list[Node]:
        value = self.worlds.value
        fresh = [node for node in nodes if node not in self._surrounded]
        self._surrounded.update(fresh)
        self.variables.update((node, None) for node in fresh if value(node) is None)
        unknown = [node[0] for node in fresh if self._reaches_effects(node)]
        # An event's copies share its coins, so what is known of the actual one bears on the others.
        copied = [node[0] for node in fresh if node[1] and node not in self.worlds.forced]
        copies = [self.worlds.node(event, world) for event, _ in fresh for world in range(self.history_worlds)]
        return [*self.effects_of(unknown), *((event, 0) for event in self._that_inform(copied)), *copies]

    def _reaches_effects(self, node: Node) -> bool:
        """A sum over a hypothetical event that nothing observes is 1, but a history must still give it a value."""
        return self.worlds.value(node) is None and node[1] < max(1, self.history_worlds)

    @property
    def _keeps_facts(self) -> bool:
        """Whether known events stay in the network as nodes, so that later questions can change them."""
        return self._reading.which == "all"

    def _that_inform(self, events: Iterable[Event]) -> list[Event]:
        """Those of the events that are observed, or are ancestors of an observation."""
        asked = list(dict.fromkeys(events))
        self.setting.look_up(asked)
        known, forced, informative = self.setting.known, self.setting.forced, self._informative

        def informs(event: Event) -> bool | None:
            if event in self._asked:
                return True
            return informative.get(event) if known[event] is None else event not in forced

        causes: dict[Event, list[Event]] = {}
        frontier = dict.fromkeys(event for event in asked if informs(event) is None)
        searched = dict(frontier)
        while frontier:
            links = self._grounder.out_of(frontier, _ALL, self._last)
            effects = dict.fromkeys(link.effect for link in links)
            self.setting.look_up(effects)
            for link in links:
                causes.setdefault(link.effect, []).extend(cause for cause, _ in link.timed if cause in frontier)
            rising = [event for event in effects if informs(event)]
            for event in rising:
                for cause in causes.pop(event, ()):
                    if cause not in informative:
                        informative[cause] = True
                        rising.append(cause)
            unsure = (event for event in effects if informs(event) is None and event not in searched)
            frontier = dict.fromkeys(event for event in unsure if not all(map(informs, causes[event])))
            if all(informs(event) for event in asked if event in searched):
                # What was searched but not reached from an observation is still an open question.
                break
            searched.update(frontier)
            if len(searched) > self._most:
                raise TooLarge
        else:
            informative.update((event, False) for event in searched if event not in informative)
        return [event for event in asked if informs(event)]

    def open(self, nodes: list[Node]) -> list[Node]:
        """Ground the formulas into the nodes, and give the causes that the region must now take in."""
        worlds, setting = self.worlds, self.setting
        nodes = [node for node in dict.fromkeys(nodes) if node not in self.opened and node[0].tick >= self.floor]
        self.opened.update(dict.fromkeys(nodes))
        self.variables.update((node, None) for node in nodes if worlds.value(node) is None)
        nodes = [node for node in nodes if node not in worlds.forced]
        found = self._grounder.into([event for event, _ in nodes if event not in self.links], self._reading)
        mentioned = [link.causes[at] for links in found.values() for link in links for at, _ in link.rule.timed]
        setting.look_up(mentioned)
        # A cause that is known costs little once it is found.
        settled = 0 if self._keeps_facts else sum([setting.known[cause] is not None for cause in mentioned])
        self.size += len(found) + len(mentioned) - settled * 19 // 20
        if self.size > self._most:
            raise TooLarge
        self._narrow(found)
        self.links.update(found)
        causes = dict.fromkeys(
            worlds.node(link.causes[at], world)
            for event, world in nodes
            for link in self.links[event]
            for at, _ in link.rule.timed
        )
        unknown = [node for node in causes if worlds.value(node) is None]
        self.variables.update(dict.fromkeys(unknown))
        return list(causes) if self._keeps_facts else unknown

    def _narrow(self, found: dict[Event, list[Link]]) -> None:
        """Of many unknown causes keep those that the region has already, and a few that most events share."""
        known = self.setting.known
        wide = {
            event: [
                (link, [c for c, _ in link.timed if known[c] is None and (c, 0) not in self.variables])
                for link in links
            ]
            for event, links in found.items()
            if len(links) > self._widest and event not in self.worlds.affected
        }
        wanted = Counter(cause for event, rows in wide.items() if known[event] for _, fresh in rows for cause in fresh)
        for event, rows in wide.items():
            outside = [row for row in rows if row[1]]
            if len(outside) > self._widest:
                self.whole = False
                outside.sort(key=lambda row: (-min(wanted[cause] for cause in row[1]), -row[0].rule.coin))
                kept = outside[: _FRESH_CAUSES if known[event] else 0]
                found[event] = [link for link, fresh in rows if not fresh] + [link for link, _ in kept]

    def check_acyclic(self) -> None:
        if self._grounder.rules.has_instant:
            in_order(self.links, self.setting.model.spell)


def in_order(links: Mapping[Event, Sequence[Link]], spell: Callable[[Event], str]) -> list[Event]:
    """The events by time, and within a tick with causes first."""

    def same_tick(event: Event) -> list[Event]:
        return [
            cause for link in links[event] for cause, _ in link.timed if cause.tick == event.tick and cause in links
        ]

    try:
        return ancestry(sorted(links, key=lambda event: event.tick), same_tick)
    except Cycle as cycle:
        raise same_tick_cycle([spell(event) for event in cycle.path]) from None


def same_tick_cycle(path: list[str]) -> InputError:
    return InputError(f"formulas with T+0 make these events cause each other: {Cycle(path)}")
