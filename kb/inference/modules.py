"""Splitting a circuit into independent modules (Dutuit and Rauzy, 1996).

A gate is a module when nothing beneath it is reached except through it. It can be solved alone, and is then a leaf
to the rest. Two rewrites make more of them: a conjunction absorbs the conjunctions that only it reads, and inputs
that always appear together are gathered under a gate of their own.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kb.inference.circuit import Circuit, Wire

Gates = dict[int, Sequence[Wire]]


class Decomposition(NamedTuple):
    """Each module's gates, inner modules first, and the gates above them all. In each, inputs come first.

    A module is keyed by its top node. A gathering gate has a negative number, as it is no node of the circuit.
    """

    modules: dict[int, Gates]
    top: Gates


def decompose(circuit: Circuit, roots: Sequence[Wire]) -> Decomposition:
    gates = _coalesced(circuit, roots)
    order, independent, readers = _search(gates, roots)
    gathered = _gather(gates, independent, readers)
    top: Gates = {}
    home = dict.fromkeys([wire >> 1 for wire in roots], top)
    modules: dict[int, Gates] = {}
    for node in reversed(order):
        own = modules.setdefault(node, {}) if node in independent else home[node]
        own[node] = gates[node]
        for wire in gates[node]:
            home[wire >> 1] = own
    # A gathering gate reads only leaves and modules, all of which the search had left before its first reader.
    position = {node: at for at, node in enumerate(order)}
    for node, (reader, members) in gathered.items():
        modules[node] = {node: members}
        position[node] = position[reader] - 0.5  # type: ignore[assignment]
    return Decomposition(
        {node: dict(reversed(modules[node].items())) for node in sorted(modules, key=position.__getitem__)},
        dict(reversed(top.items())),
    )


def _coalesced(circuit: Circuit, roots: Sequence[Wire]) -> Gates:
    inputs = circuit.inputs
    shared = {wire >> 1 for wire in roots}
    seen = set(shared)
    pending = list(shared)
    for node in pending:
        for wire in inputs[node]:
            child = wire >> 1
            if inputs[child]:
                if child in seen:
                    shared.add(child)
                else:
                    seen.add(child)
                    pending.append(child)
                    if wire & 1:
                        shared.add(child)
    absorbed = {2 * node for node in seen - shared}
    gates: Gates = {}
    for node in shared:
        if absorbed.isdisjoint(inputs[node]):
            if inputs[node]:
                gates[node] = inputs[node]
            continue
        flat: dict[Wire, None] = {}
        stack = list(inputs[node][::-1])
        while stack:
            wire = stack.pop()
            if wire in absorbed:
                stack.extend(inputs[wire >> 1][::-1])
            else:
                flat[wire] = None
        gates[node] = list(flat)
    return gates


def _search(gates: Gates, roots: Sequence[Wire]) -> tuple[list[int], set[int], dict[Wire, list[int]]]:
    """The gates with inputs first, those that are modules, and the gates that read each wire."""
    first: dict[int, int] = {}
    last: dict[int, int] = {}
    left: dict[int, int] = {}
    path, pending, time = [0], [iter(roots)], 0
    while pending:
        for wire in pending[-1]:
            node = wire >> 1
            last[node] = time = time + 1
            if node not in first:
                first[node] = time
                if node in gates:
                    path.append(node)
                    pending.append(iter(gates[node]))
                    break
        else:
            pending.pop()
            left[path.pop()] = time
    del left[0]
    independent = set()
    readers: dict[Wire, list[int]] = {wire: [0] for wire in roots}
    for node, leaving in left.items():
        earliest, latest = time, 0
        for wire in gates[node]:
            child = wire >> 1
            if first[child] < earliest:
                earliest = first[child]
            if last[child] > latest:
                latest = last[child]
            if wire in readers:
                readers[wire].append(node)
            else:
                readers[wire] = [node]
        if earliest > first[node] and latest <= leaving:
            independent.add(node)
        else:
            first[node], last[node] = min(first[node], earliest), max(last[node], latest)
    return list(left), independent, readers


def _gather(gates: Gates, independent: set[int], readers: dict[Wire, list[int]]) -> dict[int, tuple[int, list[Wire]]]:
    """Put independent inputs with the same readers under a new gate, and give each one's first reader and inputs."""
    groups: dict[tuple[int, ...], list[Wire]] = {}
    for wire, nodes in readers.items():
        if nodes[0] and wire ^ 1 not in readers and (wire >> 1 not in gates or wire >> 1 in independent):
            groups.setdefault(tuple(nodes), []).append(wire)
    gathered: dict[int, tuple[int, list[Wire]]] = {}
    stand_in: dict[Wire, Wire] = {}
    touched: set[int] = set()
    for together, members in groups.items():
        if len(members) > 1 and (len(together) > 1 or len(members) < len(gates[together[0]])):
            node = -1 - len(gathered)
            gathered[node] = (together[0], members)
            for wire in members:
                stand_in[wire] = 2 * node
            touched.update(together)
    for node in touched:
        gates[node] = list(dict.fromkeys([stand_in.get(wire, wire) for wire in gates[node]]))
    return gathered
