"""Weighted samples of a circuit in which some wires must hold: likelihood weighting, with tilted draws.

Only a node that several others read is drawn. Any other passes its probability up to its one reader, which sums it
out exactly. A wire that must hold is not drawn either, and multiplies the sample's weight by its probability.

A drawn node takes each value in proportion to its probability times that value's *tilt*, and the weight makes up for
the difference. So the mean weight is the probability that all the wires hold, whatever the tilts are.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kb.inference.circuit import Circuit, Wire
from kb.inference.engine import conjunction
from kb.inference.part import Odds

Floats = NDArray[np.float64]

# Prices for one sample, in the cells of `kb.inference.limits`.
_TRUTH, _CHANCE, _ROOT, _DRAW = 0.1, 1.5, 1.5, 6


class Batch(NamedTuple):
    """A row for each value of each drawn node: whether each sample took it, and how likely the tilts made that."""

    log_weights: Floats
    taken: NDArray[np.bool_]
    expected: NDArray[np.float32]


class _Gate(NamedTuple):
    """A conjunction's inputs: the odds of those that no draw affects, those with a truth value, and the rest."""

    fixed: Odds
    truths: list[Wire]
    chances: list[Wire]


class Proposal:
    """`rows` is the number of tilts, `drawn` that of the drawn nodes, and `price` the work of one sample."""

    def __init__(self, circuit: Circuit, wires: Sequence[Wire], prior: Callable[[str], Odds]) -> None:
        self._circuit, self._cone = circuit, circuit.cone(wires)
        self._required = {wire >> 1: not wire & 1 for wire in wires}
        readers = Counter(wire >> 1 for node in self._cone for wire in circuit.inputs[node])
        self._fixed: dict[int, Odds] = {}
        self._gates: dict[int, _Gate] = {}
        self._first_row: dict[int, int] = {}
        self._allowed = {node: np.ones(circuit.tables[node].shape[-1]) for node in self._cone if node in circuit.tables}
        self.rows, self.price = 0, 1.0
        has_truth: set[int] = set()
        for node in self._cone:
            inputs, width = circuit.inputs[node], 0
            if node in circuit.tables:
                width = len(self._allowed[node])
                self.price += _DRAW + _CHANCE * (width + len(inputs))
            elif node in circuit.values:
                has_truth.add(node)
                if node in self._required:
                    allowed = self._allowed[inputs[0] >> 1]
                    allowed *= (np.arange(len(allowed)) == circuit.values[node]) == self._required[node]
            else:
                truths = [wire for wire in inputs if wire >> 1 in has_truth]
                rest = [wire for wire in inputs if wire >> 1 not in has_truth]
                fixed = [wire for wire in rest if wire >> 1 in self._fixed]
                chances = [wire for wire in rest if wire >> 1 not in self._fixed]
                odds = conjunction(fixed, self._fixed, 1.0) if inputs else prior(circuit.names[node])
                if truths or chances:
                    self._gates[node] = _Gate(odds, truths, chances)
                    self.price += _TRUTH * len(truths) + _CHANCE * (len(chances) + bool(rest))
                else:
                    self._fixed[node] = odds
                if node in self._required or (truths and not rest):
                    has_truth.add(node)
                elif readers[node] > 1:
                    has_truth.add(node)
                    width = 2
                    self.price += _ROOT if node in self._fixed else _DRAW
            if width:
                self._first_row[node] = self.rows
                self.rows += width
        self.drawn = len(self._first_row)
        self._cone = [node for node in self._cone if node in has_truth or node not in self._fixed]

    def sample(self, tilts: Floats, floor: float, size: int, random: np.random.Generator) -> Batch:
        """So many samples, in which no possible value of a drawn node is much rarer than `floor`."""
        circuit = self._circuit
        batch = Batch(np.zeros(size), np.empty((self.rows, size), np.bool_), np.empty((self.rows, size), np.float32))
        found: dict[int, Any] = {}
        with np.errstate(divide="ignore", invalid="ignore"):
            for node in self._cone:
                if node in circuit.tables:
                    found[node] = self._value(node, found, tilts, floor, batch, random)
                elif node in circuit.values:
                    found[node] = found[circuit.inputs[node][0] >> 1] == circuit.values[node]
                else:
                    own = self._fixed.get(node) or _conjoined(self._gates[node], found)
                    if node in self._required:
                        holds = self._required[node]
                        batch.log_weights[:] += np.log(
                            own[not holds] if isinstance(own, tuple) else 1.0 * (own == holds)
                        )
                        own = np.full(size, holds)
                    elif node in self._first_row:
                        own = _truth(own, self._first_row[node], tilts, floor, batch, random)
                    found[node] = own
        return batch

    def _value(
        self, node: int, found: dict[int, Any], tilts: Floats, floor: float, batch: Batch, random: np.random.Generator
    ) -> NDArray[np.int64]:
        """Draw a many-valued node from its table."""
        table, size = self._circuit.tables[node], len(batch.log_weights)
        row = np.zeros(size, np.int64)
        for parent, width in zip(self._circuit.inputs[node], table.shape, strict=False):
            row = row * width + found[parent >> 1]
        width = table.shape[-1]
        own = slice(self._first_row[node], self._first_row[node] + width)
        table = table.reshape(-1, width)
        if len(table) > size:
            table, row = table[row], np.arange(size)
        table = (table * self._allowed[node]).T
        tilted = table * tilts[own, None]
        tilted = np.nan_to_num(tilted / tilted.sum(axis=0))
        floored = np.maximum(tilted, floor / (width - 1 or 1) * (table > 0))
        ends = floored.cumsum(axis=0)
        value: NDArray[np.int64] = ((ends / ends[-1])[:-1].take(row, axis=1) <= random.random(size)).sum(axis=0)
        batch.log_weights[:] += np.log(np.where(table > 0, table * ends[-1] / floored, 0))[value, row]
        batch.taken[own], batch.expected[own] = value == np.arange(width)[:, None], tilted.take(row, axis=1)
        return value


def _conjoined(gate: _Gate, found: dict[int, Any]) -> Any:
    """A gate's truth in each sample if its inputs all have one, and otherwise its odds."""
    holds = None
    for wire in gate.truths:
        own = ~found[wire >> 1] if wire & 1 else found[wire >> 1]
        holds = own if holds is None else holds & own
    true, false = gate.fixed
    if not (gate.chances or false):
        return holds
    for wire in gate.chances:
        passes, fails = found.pop(wire >> 1)[:: -1 if wire & 1 else 1]
        true, false = true * passes, false + true * fails
    return (true, false) if holds is None else (true * holds, np.maximum(false, ~holds))


def _truth(
    odds: Odds, row: int, tilts: Floats, floor: float, batch: Batch, random: np.random.Generator
) -> NDArray[np.bool_]:
    """Draw a node that is true or false."""
    true, false = odds
    tilted = true * tilts[row] / (true * tilts[row] + false * tilts[row + 1])
    chance = np.minimum(np.maximum(tilted, floor * (true > 0)), 1 - floor * (false > 0))
    holds: NDArray[np.bool_] = random.random(len(batch.log_weights), np.float32) < chance
    if np.ndim(true):
        batch.log_weights[:] += np.log(np.where(holds, true / chance, false / (1 - chance)))
    else:
        batch.log_weights[:] += np.log([false / (1 - chance), true / chance]).take(holds.view(np.uint8))
    batch.taken[row], batch.taken[row + 1] = holds, ~holds
    batch.expected[row], batch.expected[row + 1] = tilted, 1 - tilted
    return holds
