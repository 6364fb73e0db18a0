"""The ground network of a question: its events, their ground formulas, and the boundary at which grounding stopped.

A hypothetical world differs from the one before it only downstream of what it forces. So a *node* is an event with
the last world that could have changed it, and everything else is one node in all worlds. The node of event `e` in
world `w` is numbered `w * len(network) + e`, so an actual node has its event's number.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kb.clm.facts.evidence import FALSE, UNKNOWN, Evidence
from kb.clm.facts.joins import Ints, Mask, components
from kb.clm.facts.relation import Relation
from kb.clm.grounding.templates import CompiledModel
from kb.clm.model import Event
from kb.clm.quality import Gap
from kb.logic.formula import atoms
from kb.logic.question import Statement

# In place of a cause that a formula does not have, or that is static and so known to hold.
NO_CAUSE = -1


@dataclass(frozen=True, eq=False)
class GroundNetwork:
    """`events` are rows in order of time and name. The next arrays go by event, and the last three by ground formula.

    `opened` events have all their ground formulas here that the facts do not rule out. `boundary` holds each event's
    Gap. `worlds`, `values` and `forced` have a row for each world: that of the event's node, its value, and whether
    it is forced. Ground formulas are in the order of their `effects`, and `formulas` counts the model's from 0.
    """

    compiled: CompiledModel
    evidence: Evidence
    events: Ints
    opened: Mask
    boundary: Ints
    worlds: Ints
    values: Ints
    forced: Mask
    formulas: Ints
    effects: Ints
    causes: Ints

    def __len__(self) -> int:
        return len(self.events)

    @property
    def ticks(self) -> Ints:
        return self.events[:, -1]

    @cached_property
    def nodes(self) -> Ints:
        """For each world and event, the node."""
        return self.worlds * len(self) + np.arange(len(self))

    @cached_property
    def has_entry(self) -> Mask:
        """For each world and event, whether it is a node of its own there, whose value the formulas decide."""
        return (self.worlds == np.arange(len(self.worlds))[:, None]) & ~self.forced & self.opened

    @cached_property
    def signs(self) -> Mask:
        """For each ground formula, the value that each of its causes needs."""
        return self.compiled.signs[self.formulas]

    @cached_property
    def starts(self) -> Ints:
        """The ground formulas into event `e` are those from `starts[e]` up to `starts[e + 1]`."""
        return self.effects.searchsorted(np.arange(len(self) + 1))

    @property
    def gaps(self) -> Gap:
        return Gap(int(np.bitwise_or.reduce(self.boundary)))

    @cached_property
    def is_boundary(self) -> Mask:
        """The unknown events whose causes or effects are not all here."""
        return (self.boundary & (Gap.CAUSES | Gap.EFFECTS) > 0) & (self.values[0] == UNKNOWN)

    @cached_property
    def _index(self) -> Relation:
        return Relation.of_events(self.events)

    def find(self, rows: Ints) -> Ints:
        """The number of each of these events, or -1 if it is not in the network."""
        return self._index.rows_of(rows)

    @cached_property
    def named(self) -> dict[str, int]:
        """The number of each of the question's events that is in the network, by its name."""
        names = self.evidence.events
        found = self.find(self.evidence.numbering.rows(names.values())).tolist()
        return {name: event for name, event in zip(names, found, strict=True) if event >= 0}

    def nodes_of(self, statement: Statement) -> dict[str, int] | None:
        """The node of each atom of a statement, if the network has them all."""
        names = [atom.name for atom in atoms(statement.formula)]
        if statement.world >= len(self.worlds) or not self.named.keys() >= {*names}:
            return None
        return {name: int(self.nodes[statement.world, self.named[name]]) for name in names}

    @cached_property
    def observed_formulas(self) -> list[tuple[Statement, dict[str, int]]]:
        """The observations that are no literals, and so settle no one node. Each comes with its atoms' nodes."""
        observed = (one for one in self.evidence.question.observations if one.literal is None)
        return [(one, nodes) for one in observed if (nodes := self.nodes_of(one))]

    def events_of(self, nodes: Iterable[int]) -> list[Event]:
        return self.evidence.numbering.events(self.events[np.fromiter(nodes, np.int64) % max(len(self), 1)])

    def needs(self, world: int, values: Ints | None = None) -> tuple[Ints, Mask]:
        """For each ground formula, the nodes of its causes that are still unknown, and whether it can be active."""
        nodes = np.append(self.nodes[world], NO_CAUSE)[self.causes]
        held = (self.values if values is None else values).ravel()[nodes]
        is_cause = self.causes != NO_CAUSE
        is_ruled_out = is_cause & (held != UNKNOWN) & (held != self.signs)
        return np.where(is_cause & (held == UNKNOWN), nodes, NO_CAUSE), ~is_ruled_out.any(axis=1)

    @cached_property
    def is_loose(self) -> Mask:
        """The events that are unknown, or that a hypothetical world may change."""
        return (self.values[0] == UNKNOWN) | (self.worlds[-1] > 0)

    @cached_property
    def parts(self) -> Ints:
        """A label for each event. Unknown values, cycles and observed formulas tie events into one part."""
        row, place = (self.causes != NO_CAUSE).nonzero()
        causes, effects = self.causes[row, place], self.effects[row]
        may_cycle = (self.ticks[causes] == self.ticks[effects]) & self.compiled.cyclic[self.events[causes, 0]]
        ties = [np.array([causes, effects])[:, self.is_loose[causes] | may_cycle]]
        for _, nodes in self.observed_formulas:
            events = np.array(list(nodes.values())) % len(self)
            ties.append(np.array([events[1:], events[:-1]]))
        return components(len(self), *np.concatenate(ties, axis=1))

    def around(self, events: Ints) -> GroundNetwork:
        """Only the parts that these events lie in."""
        is_wanted = np.isin(self.parts, self.parts[events])
        return self if is_wanted.all() else self.opening(is_wanted)

    def opening(self, which: Mask) -> GroundNetwork:
        """Only these events, and their causes without any formulas of their own."""
        rows = which[self.effects]
        is_kept = np.append(which, False)
        is_kept[self.causes[rows]] = True
        kept = is_kept[:-1].nonzero()[0]
        number = np.append(is_kept[:-1].cumsum() - 1, NO_CAUSE)
        by_event = (self.events[kept], (self.opened & which)[kept], self.boundary[kept])
        by_world = (self.worlds[:, kept], self.values[:, kept], self.forced[:, kept])
        by_formula = (self.formulas[rows], number[self.effects[rows]], number[self.causes[rows]])
        return GroundNetwork(self.compiled, self.evidence, *by_event, *by_world, *by_formula)

    def within(self, which: Mask) -> GroundNetwork:
        """The network of these events alone, in which no other unknown event happens."""
        is_left_out = ~which & (self.values == UNKNOWN)
        boundary = np.where(is_left_out.any(axis=0), Gap.LEFT_OUT, self.boundary)
        return replace(self, boundary=boundary, values=np.where(is_left_out, FALSE, self.values)).opening(which)
