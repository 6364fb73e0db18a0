"""For each of some goals: how many minimal sets of literals force it, the best of them, and its likeliest state."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace
from decimal import localcontext
from functools import partial

from kb.budget import Allowance, Budget
from kb.inference.circuit import Circuit, Wire
from kb.inference.engine import without_underflow
from kb.inference.goals import TOP, GoalDiagrams, Orders, Request
from kb.inference.implicants import Family, Primes, Uncounted
from kb.inference.limits import ARGUMENTS_AGAINST, DIAGRAM_NODE, ORDERS, diagram_price, spend
from kb.inference.modules import Decomposition, decompose
from kb.inference.part import WIDE, TooLarge
from kb.inference.scales import Findings, Scales
from kb.inference.solvers.diagrams import BYTES_PER_NODE, FEW_NODES, guarded
from kb.inference.solvers.portfolio import rounds

_IMPLICANT_ROOM = 8


def survey(circuit: Circuit, request: Request, budget: Budget, most_nodes: float = math.inf) -> list[Findings]:
    """Raises TooLarge if the diagrams outgrow the budget's memory, its allowance, or `most_nodes`."""
    roots = [*request.goals, request.evidence]
    pieces = decompose(circuit, roots)
    size = len(circuit.cone(roots))
    most = min(budget.memory // BYTES_PER_NODE // 2, _IMPLICANT_ROOM * most_nodes)
    orders, used = _best_orders(pieces, request, size, budget.allowing(ORDERS), most_nodes)
    nodes = used
    while True:
        nodes = int(min(most, max(FEW_NODES, _IMPLICANT_ROOM * nodes)))
        spend(budget, used * DIAGRAM_NODE)
        # How far an attempt gets before it finds its room gone can vary, so one that fails has a fixed price.
        trial = replace(budget, allowance=Allowance(budget.work_left))
        try:
            found, work_left = guarded(partial(_attempt, pieces, request, orders, nodes, trial), size, nodes, budget)
        except TooLarge:
            if nodes >= most:
                raise
            spend(budget, nodes * DIAGRAM_NODE)
        else:
            if work_left < budget.work_left:
                budget.take(budget.work_left - work_left)
            return found


def _best_orders(
    pieces: Decomposition, request: Request, size: int, budget: Budget, most_nodes: float
) -> tuple[Orders, int]:
    """The orders that give the smallest diagrams, and how many nodes building those takes.

    Implicants cost far more than the diagram that they come from, so it pays to compare several orders first.
    """
    roots = [root for root in (*request.goals, request.evidence) if root > 1]
    for nodes, turns in rounds(size, budget):
        built = []
        for order in turns:
            if not budget.take(diagram_price(nodes, size)):
                break
            orders = {
                node: order(gates, [2 * node]) if len(gates) > 1 else list(dict.fromkeys(w >> 1 for w in gates[node]))
                for node, gates in pieces.modules.items()
            }
            orders[TOP] = order(pieces.top, roots)
            with suppress(TooLarge):
                built.append(
                    (*guarded(partial(_sizes, pieces, request, orders, nodes, budget), size, nodes, budget), orders)
                )
        if built:
            _, used, orders = min(built, key=lambda found: found[0])
            return orders, used
        if nodes >= most_nodes:
            break
    raise TooLarge


def _sizes(pieces: Decomposition, request: Request, orders: Orders, nodes: int, budget: Budget) -> tuple[int, int]:
    diagrams = GoalDiagrams(pieces, request, orders, nodes, budget)
    functions = (*diagrams.modules.values(), *diagrams.goals.values(), diagrams.evidence)
    return sum(function.node_count() for function in functions), diagrams.manager.num_inner_nodes()


def _attempt(
    pieces: Decomposition, request: Request, orders: Orders, nodes: int, budget: Budget
) -> tuple[list[Findings], float]:
    """The findings, and the work that is still allowed after them."""
    diagrams = GoalDiagrams(pieces, request, orders, nodes, budget)
    primes = Primes(diagrams.store, nodes, budget)
    inner: dict[Wire, Family] = {}
    families: list[Family | None] = []
    for goal in request.goals:
        allowed = budget.allowing(ARGUMENTS_AGAINST) if goal in request.optional else budget
        try:
            family = diagrams.family(primes, goal, allowed)
            inner |= diagrams.inner_families(primes, family, inner, allowed)
            families.append(family)
        except Uncounted:
            families.append(None)
    in_order = {wire: inner[wire] for node in pieces.modules for wire in (2 * node, 2 * node + 1) if wire in inner}
    primes.store.check()
    with localcontext(WIDE):
        found = without_underflow(lambda number: Scales(diagrams, in_order, number).findings(families))
    diagrams.store.check()
    return found, budget.work_left
