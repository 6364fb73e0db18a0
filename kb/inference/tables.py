"""The variables of a Bayesian network as many-valued nodes of a circuit.

Where a variable's parents differ between worlds it has a copy in each, and the coupling says how the copies agree: a
later copy's table is its probability given the earlier copies and everyone's parents.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kb.budget import Budget
from kb.inference.circuit import FALSE, TRUE, Circuit, Wire
from kb.inference.limits import outgrown
from kb.logic.coins import thresholds
from kb.logic.model import CausalModel
from kb.logic.order import ancestry


class _Forced(NamedTuple):
    position: int


_Parents = tuple[Wire | _Forced, ...]


class Tables:
    def __init__(
        self, circuit: Circuit, model: CausalModel, forcings: Sequence[Mapping[str, bool]], budget: Budget
    ) -> None:
        self._circuit = circuit
        self._model = model
        self._budget = budget
        self._copies: dict[str, dict[_Parents, Wire]] = {}
        self._nodes: list[dict[str, Wire | _Forced]] = []
        for forced in forcings:
            chosen = [model.value_atoms[atom] for atom, value in forced.items() if value and atom in model.value_atoms]
            self._nodes.append({name: _Forced(position) for name, position in chosen})

    def value(self, atom: str, world: int) -> Wire:
        """The wire of an atom `X=value` in a world."""
        name, position = self._model.value_atoms[atom]
        nodes, variables = self._nodes[world], self._model.variables
        if name not in nodes:
            for needed in ancestry([name], lambda child: variables[child].parents, nodes):
                parents = tuple(nodes[parent] for parent in variables[needed].parents)
                copies = self._copies.setdefault(needed, {})
                if parents not in copies:
                    key = (needed, parents, tuple(copies.values()))
                    copies[parents] = self._circuit.table(key, partial(self._build, needed, parents))
                nodes[needed] = copies[parents]
        node = nodes[name]
        if isinstance(node, _Forced):
            return TRUE if node.position == position else FALSE
        return self._circuit.value(node, position)

    def _build(self, name: str, parents: _Parents) -> tuple[list[Wire], NDArray[Any]]:
        variables, earlier = self._model.variables, self._copies[name]
        shape = [len(variables[parent].values) for parent in variables[name].parents]
        table = np.fromiter(variables[name].table, float, len(variables[name].table)).reshape(*shape, -1)
        if not earlier:
            if all(type(parent) is int for parent in parents):
                return list(parents), table  # type: ignore[arg-type]
            index = tuple(parent.position if isinstance(parent, _Forced) else slice(None) for parent in parents)
            return [parent for parent in parents if isinstance(parent, int)], table[index]
        mentioned = [*(parent for some in (*earlier, parents) for parent in some), *earlier.values()]
        wires = list(dict.fromkeys(wire for wire in mentioned if isinstance(wire, int)))
        sizes = [*(self._circuit.tables[wire >> 1].shape[-1] for wire in wires), table.shape[-1]]
        if 40 * math.prod(sizes) > self._budget.memory:
            raise outgrown(self._budget)
        *axes, own = np.indices(sizes, sparse=True)
        axis = dict(zip(wires, axes, strict=True))

        def row(some: _Parents) -> Any:
            number: Any = 0
            for parent, size in zip(some, shape, strict=True):
                number = number * size + (parent.position if isinstance(parent, _Forced) else axis[parent])
            return number

        couple = _independent if self._model.coupling == "independent" else _monotone
        seen = [(row(some), axis[wire]) for some, wire in earlier.items()]
        return wires, np.broadcast_to(couple(table.reshape(-1, sizes[-1]), seen, row(parents), own), sizes)


def _independent(rows: NDArray[Any], seen: list[tuple[Any, Any]], row: Any, value: Any) -> Any:
    """Each row has its own coin: a copy repeats an earlier one that used the same row, and is otherwise free."""
    result = rows[row, value]
    for earlier_row, earlier_value in seen:
        result = np.where(earlier_row == row, 1.0 * (earlier_value == value), result)
    return result


def _monotone(rows: NDArray[Any], seen: list[tuple[Any, Any]], row: Any, value: Any) -> Any:
    """One uniform draw serves every row: each earlier copy narrows the interval that it can lie in."""
    cuts = np.array([thresholds(some) for some in rows.tolist()])
    low = reduce(np.maximum, (cuts[earlier_row, earlier] for earlier_row, earlier in seen))
    high = reduce(np.minimum, (cuts[earlier_row, earlier + 1] for earlier_row, earlier in seen))
    overlap = np.maximum(0, np.minimum(high, cuts[row, value + 1]) - np.maximum(low, cuts[row, value]))
    return np.where(high > low, overlap / np.where(high > low, high - low, 1), rows[row, value])
