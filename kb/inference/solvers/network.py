"""A part of a circuit as a network of small tables, for variable elimination.

A wide gate becomes a chain of narrow ones, so a thousand causes cost a thousand terms. A leaf that one gate alone
reads is folded into that gate's table. A Boolean variable has true at index 0, as a wire has.

A *signed* network instead writes "not all inputs" as "anything, minus all inputs" (Díez and Galán, 2003). A gate's
inputs are then tied only through one variable and in no order, which can make the tables a million times smaller.
But subtraction blurs a small result, so such a result is thrown away.
"""

from __future__ import annotations

from collections import Counter
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from kb.budget import Budget
from kb.inference.circuit import Wire
from kb.inference.evidence import Impossible
from kb.inference.part import Number, Odds, Subcircuit, sound
from kb.inference.solvers.elimination import Factor, FactorScope, FactorTable, marginals
from kb.inference.solvers.triangulation import Plan, plan

_WIDEST_GATE = 3
# The error of a signed sum is about 1e-16, so a result above this keeps ten digits.
_SMALLEST_SIGNED_RESULT = 1e-6
# By an input's sign: its part in the term "all inputs" and in the term "anything".
_IN_TERMS = (np.array([[1.0, 1.0], [0.0, 1.0]]), np.array([[0.0, 1.0], [1.0, 1.0]]))


@lru_cache(maxsize=1024, typed=True)
def _gate_table(signs: tuple[int, ...], true: Number, false: Number) -> FactorTable:
    """A conjunction of inputs with these signs and of a private coin. The last axis is the gate's own."""
    one = type(true)(1)
    table = np.empty((2,) * (len(signs) + 1), dtype=float if isinstance(true, float) else object)
    table[...] = (0 * one, one)
    table[signs] = (true, false)
    return table


class GateNetwork:
    def __init__(self, part: Subcircuit, *, signed: bool = False) -> None:
        self._part = part
        self._may_subtract = signed
        self._subtracts = False
        self.sizes: dict[int, int] = {}
        self._factors: list[Factor] = []
        self._observed: dict[int, int] = {}
        self._wanted = {part.values[w >> 1][0] if w >> 1 in part.values else w >> 1 for w in part.targets}
        self.best: Plan | None = None
        self.attempts = 0
        readers = Counter([wire >> 1 for inputs in part.gates.values() for wire in inputs])
        for wire in part.evidence:
            self._observe(wire, readers)
        private = {node for node in part.leaves if readers[node] == 1} - self._wanted - self._observed.keys()
        for node, chance in part.leaves.items():
            if node not in private:
                self._add((node,), np.array(chance))
        self._spare = min(0, *part.gates, *part.leaves) - 1 if part.gates else -1
        for node, inputs in part.gates.items():
            self._add_gate(node, inputs, private)
        convert = (lambda table: table) if isinstance(part.one, float) else np.frompyfunc(Decimal, 1, 1)
        for node, (parents, table) in part.tables.items():
            self._add((*parents, node), convert(table))
        for node, (variable, position) in part.values.items():
            if readers[node] or node in self._observed:
                test = np.arange(part.tables[variable][1].shape[-1]) == position
                self._add((variable, node), convert(np.stack([test, ~test], axis=1).astype(float)))

    def _observe(self, wire: Wire, readers: Counter[int]) -> None:
        node, value = wire >> 1, wire & 1
        if node in self._part.values and not value and not readers[node]:
            node, value = self._part.values[node]
        if self._observed.setdefault(node, value) != value:
            raise Impossible

    def _add_gate(self, node: int, inputs: Any, private: set[int]) -> None:
        true, false = self._part.one, 0 * self._part.one
        shared: dict[int, int] = {}
        for wire in inputs:
            if wire >> 1 in private:
                chance = self._part.leaves[wire >> 1]
                true, false = (
                    sound(true * chance[wire & 1], bool(true and chance[wire & 1])),
                    false + true * chance[~wire & 1],
                )
            elif shared.setdefault(wire >> 1, wire & 1) != wire & 1:
                true, false = 0 * self._part.one, self._part.one
        links = list(shared.items())[::-1]
        if self._may_subtract and len(links) > 2:
            for variable, sign in links:
                self._add((variable, self._spare), _IN_TERMS[sign])
            self._add((self._spare, node), np.array([[true, -true], [0.0, 1.0]]))
            self._spare -= 1
            self._subtracts = True
            return
        while len(links) > _WIDEST_GATE:
            (first, first_sign), (second, second_sign) = links.pop(), links.pop()
            table = _gate_table((first_sign, second_sign), self._part.one, 0 * self._part.one)
            self._add((first, second, self._spare), table)
            links.append((self._spare, 0))
            self._spare -= 1
        self._add((*[link[0] for link in links], node), _gate_table(tuple([link[1] for link in links]), true, false))

    def _add(self, scope: FactorScope, table: FactorTable) -> None:
        observed = self._observed
        if observed and not observed.keys().isdisjoint(scope):
            table = table[tuple([observed.get(variable, slice(None)) for variable in scope])]
            scope = tuple([variable for variable in scope if variable not in observed])
            if not scope:
                if not table:
                    raise Impossible
                return
        self.sizes.update(zip(scope, table.shape, strict=True))
        self._factors.append((scope, table))

    def improve(self, limit: float, budget: Budget) -> None:
        """Make one more attempt at a cheap elimination order."""
        last = next(iter(self._wanted)) if len(self._wanted) == 1 and self._wanted <= self.sizes.keys() else None
        limit = min(limit, self.cells)
        scopes = [scope for scope, _ in self._factors]
        self.best = plan(scopes, self.sizes, limit, budget, last=last, attempt=self.attempts) or self.best
        self.attempts += 1

    @property
    def cells(self) -> float:
        return self.best.cells if self.best else np.inf

    def memory(self) -> float:
        """The bytes that the best order needs. With several targets, every table is kept for the second pass."""
        assert self.best
        cells = 3 * self.best.largest + (1.5 * self.best.cells if len(self._wanted) > 1 else 0)
        return cells * (8 if isinstance(self._part.one, float) else 120)

    def solve(self, budget: Budget) -> list[Odds | None]:
        """Each target's chance, or None where subtraction has blurred it."""
        assert self.best
        part = self._part
        found, total = marginals(
            self._factors, self.best.order, self.sizes, self._wanted, budget, signed=self._subtracts
        )
        chances: list[Odds | None] = []
        for wire in part.targets:
            variable, position = part.values.get(wire >> 1) or (wire >> 1, 0)
            if variable in self._observed:
                true = part.one * (self._observed[variable] == position)
                false = part.one - true
            else:
                shares = found[variable]
                true, false = shares[position], sum(shares[:position]) + sum(shares[position + 1 :], 0 * part.one)
            if wire & 1:
                true, false = false, true
            if self._subtracts and min(total, true, false if part.both_ways else 1) < _SMALLEST_SIGNED_RESULT:
                chances.append(None)
            else:
                chances.append((true / (true + false), max(false, 0 * part.one) / (true + false)))
        return chances
