"""The explanation graph of a history: the causal logic network of Dash and Voortman, Def. 5.

It holds the observed events, and whatever active formulas lead to them from: into a true event its causes, and into
a false one its inhibitors. A log's absences are not drawn.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kb.clm.facts.evidence import UNKNOWN
from kb.clm.facts.joins import Mask
from kb.clm.facts.runs import beginnings
from kb.clm.grounding.network import NO_CAUSE, GroundNetwork
from kb.clm.solving.factor_graph import Demand, Option


@dataclass(frozen=True, slots=True)
class GroundFormula:
    """A ground formula into a node: its number in the model, and each timed cause's node with the value it needs."""

    formula: int
    causes: tuple[tuple[int, bool], ...]


@dataclass(frozen=True, slots=True)
class ExplanationGraph:
    """Each node's value, in order of time, and the active ground formulas into each."""

    values: dict[int, bool]
    into: dict[int, list[GroundFormula]]
    hypothesised: list[int]


class Explainer:
    """Draws the graphs of a network's histories, back from the `roots`."""

    def __init__(self, network: GroundNetwork, roots: Sequence[int]) -> None:
        self._network, self._roots = network, roots
        self._lasts = network.evidence.numbering.forms("state", "signal")[network.events[:, 0]]
        self._known = network.values.ravel().tolist()
        is_absent = network.values[0] == 0
        is_absent[is_absent] = ~network.evidence.is_denied(network.events[is_absent])
        observed = (network.nodes_of(one) or {} for one in network.evidence.question.observations)
        self._absences = set(is_absent.nonzero()[0].tolist()).difference(*(nodes.values() for nodes in observed))
        formulas = network.compiled.formulas
        is_drawn = np.array([bool(one.causes and one.coin) for one in formulas], np.bool_)[network.formulas]
        self._drawn = [is_drawn & network.has_entry[world, network.effects] for world in range(len(network.worlds))]

    def _into(self, node: int, holds: bool, is_active: Sequence[Mask]) -> Iterator[GroundFormula]:
        network = self._network
        world, event = divmod(node, len(network))
        rows = np.arange(network.starts[event], network.starts[event + 1])
        rows = rows[is_active[world][rows] & (network.compiled.produces[network.formulas[rows]] == holds)]
        nodes = np.where(network.causes[rows] == NO_CAUSE, NO_CAUSE, network.nodes[world][network.causes[rows]])
        for formula, *causes in zip(
            network.formulas[rows].tolist(), nodes.tolist(), network.signs[rows].tolist(), strict=True
        ):
            yield GroundFormula(formula, tuple([pair for pair in zip(*causes, strict=True) if pair[0] != NO_CAUSE]))

    def _since_start(self, node: int, into: list[GroundFormula], is_active: Sequence[Mask]) -> list[GroundFormula]:
        """A state is drawn as following from its start, and not from itself a tick before."""
        network = self._network
        if not self._lasts[node % len(network)]:
            return into
        if not network.opened[node % len(network)] and node < len(network):
            first = int(network.find(beginnings(network.evidence, network.events[[node]]))[0])
            is_followed = first >= 0 and first != node and network.opened[first]
            return self._since_start(first, list(self._into(first, True, is_active)), is_active) if is_followed else []
        while into and into[0].causes[0][1]:
            node = into[0].causes[0][0]
            if not network.opened[node % len(network)] or network.forced.flat[node]:
                return self._since_start(node, [], is_active) or [
                    GroundFormula(into[0].formula, ((node, True),))
                ] * bool(network.forced.flat[node])
            into = list(self._into(node, True, is_active))
        return [GroundFormula(one.formula, one.causes[1:]) for one in into]

    def graph(self, true: Collection[int]) -> ExplanationGraph:
        """What leads to the roots when just these unknown nodes are true."""
        network = self._network
        history = np.maximum(network.values.ravel(), 0)
        history[list(true)] = True
        is_active = [drawn & network.needs(world, history)[1] for world, drawn in enumerate(self._drawn)]
        values, into = {node: bool(history[node]) for node in self._roots}, {}
        pending = list(values)
        for node in pending:
            into[node] = self._since_start(node, list(self._into(node, values[node], is_active)), is_active)
            for cause, positive in (cause for one in into[node] for cause in one.causes):
                if cause not in values and cause not in self._absences:
                    values[cause] = positive
                    pending.append(cause)
        ticks = network.ticks.tolist()
        values = dict(sorted(values.items(), key=lambda item: (ticks[item[0] % len(network)], item[0])))
        hypothesised = [node for node, holds in values.items() if holds and self._known[node] == UNKNOWN]
        return ExplanationGraph(values, into, hypothesised)

    def ways_to_hypothesise(self) -> Demand:
        """Each set of values that would put an unobserved true event into the graph."""
        known, found, seen = self._known, set(), set()
        is_possible = [drawn & self._network.needs(world)[1] for world, drawn in enumerate(self._drawn)]
        pending: list[tuple[int, bool, Option]] = [
            (node, value, frozenset({(node, value)} if known[node] == UNKNOWN else ()))
            for node in self._roots
            for value in (True, False)
            if known[node] in (value, UNKNOWN)
        ]
        if UNKNOWN not in known:
            return frozenset()
        for node, holds, needed in pending:
            if holds and known[node] == UNKNOWN:
                found.add(needed)
            elif (node, needed) not in seen:
                seen.add((node, needed))
                for one in self._into(node, holds, is_possible):
                    more = needed | {cause for cause in one.causes if known[cause[0]] == UNKNOWN}
                    pending += [
                        (cause, positive, more) for cause, positive in one.causes if cause not in self._absences
                    ]
        return frozenset(found)
