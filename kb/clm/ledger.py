"""The cost tables of a region's events, and the cheapest values that a group of tables allows."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kb.budget import Budget
from kb.clm.entries import Chance, Needs, entry
from kb.clm.model import Event
from kb.clm.rules import Link
from kb.clm.worlds import Node, Worlds
from kb.inference.circuit import FALSE, TRUE, Circuit, Wire
from kb.inference.compiler import compile_formula
from kb.inference.solvers.elimination import Factor
from kb.inference.solvers.likeliest import Assignment, likeliest
from kb.logic.formula import atoms

# Values that must all be taken, and several such of which one must be.
Option = frozenset[tuple[Node, bool]]
Demand = frozenset[Option]

# Of two equally likely histories, the one that supposes less comes first.
_TIE_BREAK = np.array([0.0, 1e-10])
_HOLDS = np.array([math.inf, 0.0])


class History(NamedTuple):
    """The variables that are true, and the negative logarithm of the probability, up to a constant."""

    true: frozenset[Node]
    cost: float
    proven: bool


class Ledger:
    """Turns opened events into cost tables. It lives through a whole search, so that nothing is worked out twice."""

    def __init__(self, worlds: Worlds, budget: Budget) -> None:
        self._worlds, self.budget = worlds, budget
        self._numbers: dict[Hashable, int] = {}
        self._nodes: dict[int, Node] = {}
        self._entries: dict[Event, tuple[object, list[Factor]]] = {}
        self._solved: dict[Hashable, tuple[Assignment, object]] = {}
        self._circuit = Circuit()
        self._leaves: dict[int, int] = {}
        self._required: dict[Wire, list[Factor]] = {}

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))

    def variable(self, node: Node) -> int:
        number = self._number(node)
        self._nodes[number] = node
        return number

    def entry(
        self, event: Event, worlds: Sequence[int], links: Sequence[Link], variables: Mapping[Node, None]
    ) -> list[Factor]:
        """The event's joint entry over these worlds. A cause that is neither known nor a variable is false."""
        key = (tuple(worlds), len(links))
        if event in self._entries and self._entries[event][0] == key:
            return self._entries[event][1]
        local: dict[Node, int] = {}
        value, node_of = self._worlds.value, self._worlds.node

        def needs(link: Link, world: int) -> Needs:
            found = []
            for at, positive in link.rule.timed:
                node = node_of(link.causes[at], world)
                if node in variables:
                    found.append((local.setdefault(node, len(local)), positive))
                elif bool(value(node)) != positive:
                    return None
            return tuple(found)

        chances = tuple(
            [Chance(one.rule.coin, one.rule.produces, tuple([needs(one, w) for w in worlds])) for one in links]
        )
        own = tuple(
            [(local.setdefault((event, w), len(local)),) if (v := value((event, w))) is None else v for w in worlds]
        )
        made = entry(own, chances, len(local))
        numbers = [*map(self.variable, local), *(self._number((event, key, at)) for at in range(made.tallies))]
        factors = [
            (tuple([numbers[variable] for variable in scope]), table)
            for scope, table in made.factors
            if scope or table == math.inf
        ]
        self._entries[event] = key, factors
        return factors

    def _wire(self, node: Node) -> Wire:
        if (value := self._worlds.value(node)) is not None:
            return TRUE if value else FALSE
        wire = self._circuit.leaf(str(self.variable(node)))
        self._leaves[wire >> 1] = self.variable(node)
        return wire

    def observations(self) -> list[Factor]:
        """Tables that forbid whatever breaks an observed formula."""
        worlds, factors = self._worlds, []
        for one in worlds.setting.formulas_observed:
            wires = {a.name: self._wire(node) for a, node in zip(atoms(one.formula), worlds.nodes([one]), strict=True)}
            factors += self._requiring(compile_formula(self._circuit, one.formula, wires))
        return factors

    def meeting(self, demand: Demand) -> list[Factor]:
        options = sorted(sorted(option, key=lambda item: (item[0][0].tick, item)) for option in demand)
        options.sort(key=lambda option: option[0][0][0].tick)
        circuit = self._circuit
        return self._requiring(
            circuit.any(circuit.all([self._wire(n) ^ (not v) for n, v in option]) for option in options)
        )

    def _requiring(self, root: Wire) -> list[Factor]:
        """Each gate as a chain of two-input tables, and the root as true."""
        if root in (TRUE, FALSE):
            return [] if root == TRUE else [((), np.array(math.inf))]
        if root not in self._required:
            factors: list[Factor] = []
            numbers = {}
            for node in self._circuit.cone([root]):
                inputs = self._circuit.inputs[node]
                if not inputs:
                    numbers[node] = self._leaves[node]
                    continue
                so_far, sign = numbers[inputs[0] >> 1], inputs[0] & 1
                for at, wire in enumerate(inputs[1:]):
                    table = np.tile([0.0, math.inf], (2, 2, 1))
                    table[1 - sign, 1 - (wire & 1)] = _HOLDS
                    numbers[node] = self._number((root, node, at))
                    factors.append(((so_far, numbers[wire >> 1], numbers[node]), table))
                    so_far, sign = numbers[node], 0
            self._required[root] = [*factors, ((numbers[root >> 1],), _HOLDS[::-1] if root & 1 else _HOLDS)]
        return self._required[root]

    def solve(self, factors: list[Factor]) -> History:
        if not all(scope for scope, _ in factors):
            return History(frozenset(), math.inf, proven=True)
        # A log has the same small incident many times over, so problems are remembered up to renaming.
        local: dict[int, int] = {}
        renamed = [(tuple([local.setdefault(v, len(local)) for v in scope]), table) for scope, table in factors]
        nodes = {number: self._nodes[variable] for variable, number in local.items() if variable in self._nodes}
        key = *[(scope, id(table)) for scope, table in renamed], tuple(nodes)
        if key not in self._solved:
            ties: list[Factor] = [((number,), _TIE_BREAK) for number in nodes]
            # The factors are kept too, since the key names their tables by identity.
            self._solved[key] = likeliest([*renamed, *ties], self.budget.share(0.5)), renamed
        cost, values, proven = self._solved[key][0]
        return History(frozenset([node for number, node in nodes.items() if values.get(number)]), cost, proven)
