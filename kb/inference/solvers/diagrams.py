"""Probabilities from binary decision diagrams: build the diagram of a part, then weigh its paths."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import localcontext
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from oxidd.bcdd import BCDDFunction, BCDDManager

from kb.budget import Budget
from kb.inference.circuit import Wire
from kb.inference.evidence import Impossible
from kb.inference.modules import Gates
from kb.inference.part import NEARLY_UNDERFLOWED, WIDE, Number, Odds, Subcircuit, TooLarge, sound
from kb.inference.solvers.native import in_process, on_thread
from kb.inference.solvers.node_store import NodeStore

Outcome = TypeVar("Outcome")

# A node with its share of the tables and the cache takes half of this. The other half of the memory is for a `Flat`.
BYTES_PER_NODE = 120
_BYTES_PER_ROW = 330
FEW_NODES = 1 << 13
_FEW_VARIABLES = 400
_MOST_ON_A_THREAD = 1 << 19

# Each manager starts a worker thread that we never use, and by default reserves a gigabyte of stack for it.
os.environ.setdefault("OXIDD_STACK_SIZE", str(8 << 20))


def guarded(work: Callable[[], Outcome], variables: int, nodes: int, budget: Budget) -> Outcome:
    """Run work on diagrams wherever it can be stopped, unless it is too small to need stopping."""
    try:
        if variables <= _FEW_VARIABLES and nodes <= FEW_NODES:
            return work()
        return (on_thread if nodes <= _MOST_ON_A_THREAD else in_process)(work, variables, budget)
    except MemoryError:
        raise TooLarge from None


def build(
    store: NodeStore[BCDDManager],
    gates: Gates,
    order: Sequence[int],
    roots: Sequence[Wire],
    budget: Budget,
    constants: Mapping[int, BCDDFunction] | None = None,
) -> list[BCDDFunction]:
    """The roots' diagrams, where the leaf `order[i]` is variable i unless it is among the constants."""
    manager = store.manager
    functions = {node: manager.var(level) for level, node in enumerate(order)}
    functions.update(constants or {})
    functions[0] = manager.true()
    height = {2 * node + sign: -level for level, node in enumerate(order) for sign in (0, 1)}
    unread = Counter([wire >> 1 for inputs in (roots, *gates.values()) for wire in inputs])
    count = 0
    try:
        for count, (node, inputs) in enumerate(gates.items()):
            result = None
            # From the bottom up, each conjunction only adds to the top of the last.
            for wire in sorted(inputs, key=height.__getitem__):
                child = wire >> 1
                unread[child] -= 1
                function = functions[child] if unread[child] else functions.pop(child)
                if result is None:
                    result = ~function if wire & 1 else function
                else:
                    result = function.imp_strict(result) if wire & 1 else function & result
            assert result is not None
            functions[node] = result
            height[2 * node] = height[2 * node + 1] = height[wire]
            store.tidy()
            if not count & 31:
                budget.check()
    except MemoryError:
        raise TooLarge(count) from None
    return [~functions[wire >> 1] if wire & 1 else functions[wire >> 1] for wire in roots]


class Flat(NamedTuple):
    """Diagrams as plain lists. Rows are (variable, node, high child, low child), children first; 0 and 1 are ends."""

    rows: list[tuple[int, int, int, int]]
    roots: list[int]


def flatten(roots: Iterable[Any], zero: Any, one: Any, budget: Budget) -> Flat:
    numbers = {zero: 0, one: 1}
    tops = [numbers.setdefault(root, len(numbers)) for root in roots]
    pending = list(numbers)[2:]
    rows = []
    count = len(numbers)
    for node, function in enumerate(pending, 2):
        high, low = function.cofactors()
        high_number = numbers.setdefault(high, count)
        if high_number == count:
            pending.append(high)
            count += 1
        low_number = numbers.setdefault(low, count)
        if low_number == count:
            pending.append(low)
            count += 1
        rows.append((function.node_var(), node, high_number, low_number))
        if not node & 65535:
            budget.check()
            if node * _BYTES_PER_ROW > budget.memory // 2:
                raise MemoryError
    rows.sort(key=itemgetter(0), reverse=True)
    return Flat(rows, tops)


def weigh(flat: Flat, chances: Sequence[Odds], ends: Odds) -> list[Number]:
    """The probability of each node. `ends` are those of the two ends, so swapping them gives the negations'."""
    weights = [*ends, *[None] * len(flat.rows)]
    for variable, node, high, low in flat.rows:
        true, false = chances[variable]
        weights[node] = true * weights[high] + false * weights[low]
    return weights


_kept = threading.local()


def solve(part: Subcircuit, order: Sequence[int], nodes: int, budget: Budget) -> list[Odds]:
    """Each target's probability given the evidence, using at most about so many nodes."""
    store = None
    if len(order) <= _FEW_VARIABLES and nodes <= FEW_NODES:
        # A manager takes longer to make than a small part to solve, so each thread keeps one until it has filled.
        store = vars(_kept).pop("store", None) or NodeStore(BCDDManager, FEW_NODES * 5 // 4, _FEW_VARIABLES)
    chances = guarded(partial(_solve, part, order, nodes, budget, store), len(order), nodes, budget)
    if store:
        if store.check() > FEW_NODES // 4:
            store.collect()
        _kept.store = store
    return chances


def _solve(
    part: Subcircuit, order: Sequence[int], nodes: int, budget: Budget, store: NodeStore[BCDDManager] | None
) -> list[Odds]:
    with localcontext(WIDE):
        store = store or NodeStore(BCDDManager, nodes, len(order))
        manager = store.manager
        chances = [part.leaves[node] for node in order]
        functions = build(store, part.gates, order, [*part.targets, *part.evidence], budget)
        if part.evidence:
            return _conditional(part, order, chances, functions, store, budget)
        flat = flatten(functions, manager.false(), manager.true(), budget)
        true, false = weigh(flat, chances, (0 * part.one, part.one)), weigh(flat, chances, (part.one, 0 * part.one))
        return [(sound(true[root], root != 0), sound(false[root], root != 1)) for root in flat.roots]


def _conditional(
    part: Subcircuit,
    order: Sequence[int],
    chances: list[Odds],
    functions: list[BCDDFunction],
    store: NodeStore[BCDDManager],
    budget: Budget,
) -> list[Odds]:
    manager = store.manager
    evidence = manager.true()
    for function in sorted(functions[len(part.targets) :], key=lambda f: -(f.node_var() or 0)):
        evidence &= function
    ends = (0 * part.one, part.one)
    asked = {wire: f for wire, f in zip(part.targets, functions, strict=False) if wire >> 1 in part.gates}
    joint: dict[Wire, Number] = {}
    pending = list(asked)
    while True:
        # Diagrams that are flattened together share their nodes, so take as many as the manager has room for.
        batch: dict[Wire, BCDDFunction] = {}
        while pending and (len(batch) < 8 or not store.is_crowded()):
            budget.check()
            wire = pending.pop()
            batch[wire] = asked[wire] & evidence
        store.check()
        flat = flatten([evidence, *batch.values()], manager.false(), manager.true(), budget)
        weights = weigh(flat, chances, ends)
        joint.update((wire, sound(weights[root], root != 0)) for wire, root in zip(batch, flat.roots[1:], strict=True))
        if not pending:
            break
        del batch
        store.collect()
    total = sound(weights[flat.roots[0]], flat.roots[0] != 0)
    if not total:
        raise Impossible
    if len(asked) < len(set(part.targets)):
        for node, masses in zip(order, _leaf_masses(flat, weights, chances), strict=True):
            joint[2 * node], joint[2 * node + 1] = (sound(mass, mass > 0) for mass in masses)
    return [(joint[wire] / total, max(total - joint[wire], ends[0]) / total) for wire in part.targets]


def _leaf_masses(flat: Flat, weights: list[Number], chances: list[Odds]) -> list[Odds]:
    """For each variable, the first root's probability jointly with its being true and false, in one pass down."""
    zero, count = weights[0], len(chances)
    level = [count] * len(weights)
    for variable, node, _, _ in flat.rows:
        level[node] = variable
    reach = [zero] * len(weights)
    root = flat.roots[0]
    reach[root] = weights[1]
    tested = [[zero, zero] for _ in chances]
    jumps = {(0, level[root]): weights[root]}
    for variable, node, *children in reversed(flat.rows):
        if reach[node]:
            for side, child in enumerate(children):
                flow = reach[node] * chances[variable][side]
                reach[child] += flow
                mass = sound(flow * weights[child], child != 0) if flow < NEARLY_UNDERFLOWED else flow * weights[child]
                tested[variable][side] += mass
                if level[child] > variable + 1:
                    jumps[variable + 1, level[child]] = jumps.get((variable + 1, level[child]), zero) + mass
    # Paths that jump over a variable leave it at its prior. A segment tree sums them without any subtraction.
    tree = [zero] * (2 * count)
    for (first, stop), mass in jumps.items():
        first, stop = first + count, stop + count
        while first < stop:
            if first & 1:
                tree[first] += mass
            if stop & 1:
                tree[stop - 1] += mass
            first, stop = (first + 1) >> 1, stop >> 1
    for at in range(2, 2 * count):
        tree[at] += tree[at >> 1]
    return [
        (true + skipped * chance[0], false + skipped * chance[1])
        for (true, false), skipped, chance in zip(tested, tree[count:], chances, strict=True)
    ]
