"""A question's worlds over ground events.

A hypothetical world differs from the one before it only downstream of what it forces. So a *node* is an event with
the last world that could have changed it, and everything else is one node in all worlds.
"""

from __future__ import annotations

from collections.abc import Iterable

from kb.clm.facts.source import EventIndex
from kb.clm.grounder import Grounder, Reading
from kb.clm.model import Event
from kb.errors import ImpossibleEvidence, InputError, quoted
from kb.inference.part import TooLarge
from kb.logic.formula import Literal, atoms
from kb.logic.question import Statement

Node = tuple[Event, int]


class Worlds:
    """Nodes up to tick `horizon`. `possible` reads the ground formulas that may be active in some world."""

    def __init__(self, grounder: Grounder, horizon: int) -> None:
        self.grounder = grounder
        self.setting = setting = grounder.setting
        self.last = setting.question.last
        self.forced: dict[Node, bool] = {(event, 0): value for event, value in setting.forced.items()}
        self.affected = EventIndex()
        self.possible = Reading("possible", self.affected, self.affected if self.last else ())
        self._changed_in: dict[Event, list[int]] = {}
        self._then: dict[Node, bool] = {}
        for literal in setting.question.interventions:
            if (
                self.forced.setdefault((setting.events[literal.atom], literal.world), literal.positive)
                != literal.positive
            ):
                raise InputError(f"{quoted(literal.atom)} is forced both ways in one world")
        for world in range(1, self.last + 1):
            self._spread(world, horizon)
        for observation in setting.question.observations:
            if observation.world and (observed := observation.literal):
                self._observe(observed)

    def _spread(self, world: int, horizon: int) -> None:
        frontier = [event for event, forcing in self.forced if forcing == world]
        reached = {event for event, forcing in self.forced if forcing <= world}
        while frontier:
            self.affected.update(frontier)
            for event in frontier:
                self._changed_in.setdefault(event, []).append(world)
            effects = dict.fromkeys(link.effect for link in self.grounder.out_of(frontier, self.possible, horizon))
            frontier = [event for event in effects if event not in reached]
            reached.update(frontier)
            if len(reached) > self.grounder.most:
                raise TooLarge

    def _observe(self, literal: Literal) -> None:
        node = self.node(self.setting.events[literal.atom], literal.world)
        if node[1] == 0:
            self.setting.observe(node[0], literal.positive)
        elif self.value(node) not in (None, literal.positive):
            observed = Statement(literal.formula, literal.world)
            raise ImpossibleEvidence([str(observed), str(~observed)])
        self._then[node] = literal.positive

    def node(self, event: Event, world: int) -> Node:
        if world:
            return event, max([changed for changed in self._changed_in.get(event, ()) if changed <= world], default=0)
        return event, 0

    def nodes(self, statements: Iterable[Statement]) -> list[Node]:
        events = self.setting.events
        return [self.node(events[atom.name], one.world) for one in statements for atom in atoms(one.formula)]

    def value(self, node: Node) -> bool | None:
        """The node's forced or observed value. The setting must have looked its event up."""
        if node[1]:
            return self.forced.get(node, self._then.get(node))
        return self.setting.known[node[0]]
