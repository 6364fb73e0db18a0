"""A ground network as tables of costs: one entry for each opened event, over the nodes that are unknown.

The product of the entries is the probability of a history, so the sum of their costs is its negative logarithm.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, product

import numpy as np

from kb.clm.facts.evidence import UNKNOWN
from kb.clm.facts.joins import Mask, distinct, totals
from kb.clm.grounding.cycles import cycles_of
from kb.clm.grounding.equations import Equations
from kb.clm.grounding.network import NO_CAUSE, GroundNetwork
from kb.clm.grounding.noisy_or import Toss, entry, rate_of
from kb.clm.limits import Limits
from kb.inference.circuit import FALSE, TRUE, Circuit, Wire
from kb.inference.compiler import compile_formula
from kb.inference.engine import Engine
from kb.inference.part import TooLarge, logarithm
from kb.inference.solvers.elimination import Factor, FactorTable
from kb.logic.formula import Literal, all_of
from kb.logic.question import Question, Statement

# Values that must all be taken, and several such of which one must be.
Option = frozenset[tuple[int, bool]]
Demand = frozenset[Option]

_HOLDS = np.array([math.inf, 0.0])
# A cycle's entry is one table over all its unknown events and causes.
_LARGEST_CYCLE = 10


class FactorGraph:
    """A variable is a node, or if its number is `nodes` or more, a tally or a gate. Raises TooLarge for a wide entry.

    A factor with no variable has an infinite cost: the observations are impossible.
    """

    def __init__(self, network: GroundNetwork, limits: Limits) -> None:
        self.network, self.nodes, self._limits = network, network.values.size, limits
        self._values = network.values.ravel().tolist()
        self._extra = count(self.nodes)
        self._circuit = Circuit()
        self._required: dict[Wire, list[Factor]] = {}
        self._cycles: dict[bytes, FactorTable] = {}
        cycles, is_plain = cycles_of(network), network.has_entry.max(axis=0)
        is_plain[[event for members in cycles for event in members]] = False
        factors = [*self._entries(is_plain), *(one for members in cycles for one in self._cycle(members))]
        for statement, nodes in network.observed_formulas:
            wires = {name: self._wire(node) for name, node in nodes.items()}
            factors += self._requiring(compile_formula(self._circuit, statement.formula, wires))
        self.factors: list[Factor] = [(scope, table) for scope, table in factors if scope or table == math.inf]

    def _entries(self, wanted: Mask) -> Iterator[Factor]:
        network, compiled = self.network, self.network.compiled
        unknown, is_live = map(np.array, zip(*map(network.needs, range(len(network.worlds))), strict=True))
        is_live &= network.has_entry[:, network.effects] & (compiled.coins[network.formulas] > 0)
        is_open = (is_live & (unknown != NO_CAUSE).any(axis=2)).any(axis=0) & wanted[network.effects]
        if compiled.allows_anything:
            has_variable = (network.has_entry & (network.values == UNKNOWN)).any(axis=0) | network.worlds.any(axis=0)
            has_variable[network.effects[is_open]] = True
            wanted = wanted & has_variable
        rates, produces = rate_of(compiled.coins)[network.formulas], compiled.produces[network.formulas]
        # Formulas with no unknown cause differ only in the worlds in which they are active, so their rates add up.
        rows = (~is_open & is_live.any(axis=0) & wanted[network.effects]).nonzero()[0]
        groups, where = distinct(np.column_stack([network.effects[rows], produces[rows], is_live[:, rows].T]))
        settled, opened = defaultdict(list), defaultdict(list)
        for (event, is_for, *active), rate in zip(
            groups.tolist(), totals(where, rates[rows], len(groups)).tolist(), strict=True
        ):
            settled[event].append((rate, bool(is_for), active))
        literals = np.where(unknown == NO_CAUSE, NO_CAUSE, 2 * unknown + network.signs)[:, is_open].transpose(1, 0, 2)
        columns = (network.effects[is_open], rates[is_open], produces[is_open], is_live[:, is_open].T, literals)
        for event, *row in zip(*(column.tolist() for column in columns), strict=True):
            opened[event].append(row)
        size, values = len(network), self._values
        for event, has_entry in zip(wanted.nonzero()[0].tolist(), network.has_entry.T[wanted].tolist(), strict=True):
            worlds = [world for world, has in enumerate(has_entry) if has]
            local: dict[int, int] = {}
            tosses = [
                Toss(rate, is_for, tuple([() if active[w] else None for w in worlds]))
                for rate, is_for, active in settled[event]
            ]
            for rate, is_for, active, needed in opened[event]:
                needs = [
                    tuple(
                        [2 * local.setdefault(one >> 1, len(local)) + (one & 1) for one in needed[w] if one != NO_CAUSE]
                    )
                    if active[w]
                    else None
                    for w in worlds
                ]
                tosses.append(Toss(rate, is_for, tuple(needs)))
            nodes = [world * size + event for world in worlds]
            own = [
                (local.setdefault(node, len(local)),) if values[node] == UNKNOWN else values[node] > 0 for node in nodes
            ]
            factors, names = entry(tuple(own), tuple(tosses), len(local)), list(local)
            names += [next(self._extra) for _ in factors[1:]]
            for scope, table in factors:
                yield tuple([names[variable] for variable in scope]), table

    def _cycle(self, members: list[int]) -> Iterator[Factor]:
        """The joint entry of a cycle's events, which the engine works out from their unrolled equations."""
        is_member = np.zeros(len(self.network), np.bool_)
        is_member[members] = True
        part = self.network.opening(is_member)
        nodes = np.unique(part.nodes)
        scope = nodes[part.values.ravel()[nodes] == UNKNOWN]
        if not len(scope) and part.compiled.allows_anything and not part.worlds.any():
            return
        if len(scope) > _LARGEST_CYCLE:
            raise TooLarge
        key = b"".join(
            one.tobytes()
            for one in (part.opened, part.worlds, part.values, part.forced, part.formulas, part.effects, part.causes)
        )
        if key not in self._cycles:
            equations = Equations(part, self._limits.scaled(self._limits.proof))
            known = [Literal(atom, value).formula for atom, value in equations.model.observed.items()]
            names = [equations.atoms[node].name for node in scope.tolist()]
            cells = [
                Statement(all_of([*known, *(Literal(*pair).formula for pair in zip(names, row, strict=True))]))
                for row in product((False, True), repeat=len(scope))
            ]
            engine = Engine(replace(equations.model, observed={}))
            chances = engine.probabilities(Question(), cells, self._limits.budget.allowing(self._limits.inference))
            self._cycles[key] = np.reshape([-logarithm(one) if one else math.inf for one in chances], [2] * len(scope))
        events = self.network.find(part.events[scope % len(part)])
        yield tuple((scope // len(part) * len(self.network) + events).tolist()), self._cycles[key]

    def _wire(self, node: int) -> Wire:
        return self._circuit.leaf(str(node)) if self._values[node] == UNKNOWN else TRUE if self._values[node] else FALSE

    def meeting(self, demand: Demand) -> list[Factor]:
        """Tables that forbid whatever meets none of a demand's options."""
        circuit, size = self._circuit, len(self.network)
        options = sorted(sorted((node % size, node, value) for node, value in option) for option in demand)
        return self._requiring(
            circuit.any(circuit.all([self._wire(n) ^ (not v) for _, n, v in one]) for one in options)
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
                    numbers[node] = int(self._circuit.names[node])
                    continue
                so_far, sign = numbers[inputs[0] >> 1], inputs[0] & 1
                for wire in inputs[1:]:
                    numbers[node] = next(self._extra)
                    factors.append(((so_far, numbers[wire >> 1], numbers[node]), _CONJUNCTIONS[sign][wire & 1]))
                    so_far, sign = numbers[node], 0
            self._required[root] = [*factors, ((numbers[root >> 1],), _FAILS if root & 1 else _HOLDS)]
        return self._required[root]


def sizes_of(factors: Iterable[Factor]) -> dict[int, int]:
    """How many values each variable has."""
    return {variable: size for scope, table in factors for variable, size in zip(scope, table.shape, strict=True)}


def _conjunction(left: int, right: int) -> FactorTable:
    """The table that makes a third variable the conjunction of two others, each of which may be negated."""
    table = np.tile(_FAILS, (2, 2, 1))
    table[1 - left, 1 - right] = _HOLDS
    return table


_FAILS = _HOLDS[::-1]
_CONJUNCTIONS = [[_conjunction(left, right) for right in (0, 1)] for left in (0, 1)]
