"""Simplifying a circuit by what was observed.

An observed node is a constant to everything that reads it, which cuts the circuit apart. What remains of the
observation is a constraint on the node's own inputs.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kb.inference.circuit import FALSE, TRUE, Circuit, Wire

# Each round can expose further forced values, but nearly all of the gain comes in the first ones.
_ROUNDS = 4


class Impossible(Exception):
    """The evidence has probability 0."""


class Island(NamedTuple):
    """Evidence and targets that share no node with any others."""

    evidence: list[Wire]
    targets: list[Wire]


def propagate(circuit: Circuit, evidence: Sequence[Wire], targets: Sequence[Wire]) -> tuple[list[Wire], list[Wire]]:
    """Simpler evidence, and targets that equal the given ones wherever it holds."""
    constraints, current = list(evidence), list(targets)
    for _ in range(_ROUNDS):
        fixed = _forced(circuit, constraints)
        split = [2 * node + (not value) for node, value in fixed.items() if not (value and circuit.is_gate(node))]
        image = circuit.rewired(circuit.cone([*split, *current]), fixed)
        current = [
            (TRUE if fixed[wire >> 1] else FALSE) ^ (wire & 1) if wire >> 1 in fixed else image[wire >> 1] ^ (wire & 1)
            for wire in current
        ]
        constraints = [image[wire >> 1] ^ (wire & 1) for wire in split]
        if constraints == split:
            break
    if FALSE in constraints:
        raise Impossible
    return [wire for wire in dict.fromkeys(constraints) if wire != TRUE], current


def _forced(circuit: Circuit, evidence: Sequence[Wire]) -> dict[int, bool]:
    """The nodes that the evidence names, and the inputs of every conjunction that must hold."""
    fixed = {0: True}
    pending = list(evidence)
    for wire in pending:
        node, value = wire >> 1, not wire & 1
        if node not in fixed:
            fixed[node] = value
            if value and circuit.is_gate(node):
                pending.extend(circuit.inputs[node])
        elif fixed[node] != value:
            raise Impossible
    del fixed[0]
    return fixed


def islands(circuit: Circuit, evidence: Sequence[Wire], targets: Sequence[Wire]) -> list[Island]:
    inputs = circuit.inputs
    roots = [*evidence, *targets]
    owner: dict[int, int] = {}
    leader = list(range(len(roots)))

    def find(index: int) -> int:
        while leader[index] != index:
            leader[index] = leader[leader[index]]
            index = leader[index]
        return index

    for index, root in enumerate(roots):
        pending = [root]
        for wire in pending:
            other = owner.get(wire >> 1)
            if other is None:
                owner[wire >> 1] = index
                pending.extend(inputs[wire >> 1])
            elif other != index:
                leader[find(index)] = find(other)
    found: dict[int, Island] = {}
    for index, root in enumerate(roots):
        island = found.get(find(index)) or found.setdefault(find(index), Island([], []))
        (island.evidence if index < len(evidence) else island.targets).append(root)
    return list(found.values())
