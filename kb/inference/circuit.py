"""A circuit of conjunctions and negations, in which equal gates are one node.

That sharing is what makes a twin network cheap: whatever an intervention does not reach is built once. A *wire* is
twice a node's number, plus one if it is negated. A node's inputs have smaller numbers than it has.

>>> circuit = Circuit()
>>> a, b = circuit.leaf("a"), circuit.leaf("b")
>>> circuit.all([a, b]) == circuit.all([b, TRUE, a]), circuit.any([a, a ^ 1]) == TRUE
(True, True)
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from kb.errors import OverBudget

if TYPE_CHECKING:
    from numpy.typing import NDArray

Wire = int
TRUE: Wire = 0
FALSE: Wire = 1

LARGEST_VOTE = 2_000_000


class Circuit:
    """Besides leaves and gates it can hold many-valued `tables`, and `values` that test one."""

    def __init__(self) -> None:
        self.inputs: list[tuple[Wire, ...]] = [()]
        self.names: dict[int, str] = {}
        self.tables: dict[int, NDArray[Any]] = {}
        self.values: dict[int, int] = {}
        self._known: dict[Hashable, Wire] = {}

    def _add(self, key: Hashable, inputs: tuple[Wire, ...]) -> Wire:
        wire = self._known[key] = 2 * len(self.inputs)
        self.inputs.append(inputs)
        return wire

    def is_gate(self, node: int) -> bool:
        return bool(self.inputs[node]) and node not in self.tables and node not in self.values

    def leaf(self, name: str) -> Wire:
        wire = self._known.get(name)
        if wire is None:
            self.names[len(self.inputs)] = name
            wire = self._add(name, ())
        return wire

    def table(self, key: Hashable, build: Callable[[], tuple[Sequence[Wire], NDArray[Any]]]) -> Wire:
        """A many-valued node. `build` gives its parents, and an array with an axis for each and a last for itself."""
        wire = self._known.get(key)
        if wire is None:
            parents, array = build()
            wire = self._add(key, tuple(parents))
            self.tables[wire >> 1] = array
        return wire

    def value(self, table: Wire, position: int) -> Wire:
        wire = self._known.get((table, position))
        if wire is None:
            wire = self._add((table, position), (table,))
            self.values[wire >> 1] = position
        return wire

    def all(self, wires: Sequence[Wire]) -> Wire:
        key = frozenset(wires)
        if FALSE in key:
            return FALSE
        if len(key) != len(wires) or TRUE in key:
            key -= {TRUE}
            wires = [wire for wire in dict.fromkeys(wires) if wire != TRUE]
        if len(wires) < 2:
            return wires[0] if wires else TRUE
        known = self._known.get(key)
        if known is not None:
            return known
        for wire in wires:
            if wire ^ 1 in key:
                return FALSE
        return self._add(key, tuple(wires))

    def any(self, wires: Iterable[Wire]) -> Wire:
        return self.all([wire ^ 1 for wire in wires]) ^ 1

    def xor(self, left: Wire, right: Wire) -> Wire:
        return self.any((self.all((left, right ^ 1)), self.all((left ^ 1, right))))

    def at_least(self, count: int, wires: Sequence[Wire]) -> Wire:
        if count <= 1 or count >= len(wires):
            return (
                TRUE
                if count < 1
                else FALSE
                if count > len(wires)
                else self.all(wires)
                if count > 1
                else self.any(wires)
            )
        if count * (len(wires) - count) > LARGEST_VOTE:
            raise OverBudget(
                f"atleast({count}, ...) over {len(wires):,} inputs is too large; split the vote into parts."
            )
        reached = [TRUE] + [FALSE] * count
        for before in reversed(range(len(wires))):
            for needed in range(min(count, len(wires) - before), max(0, count - before - 1), -1):
                reached[needed] = self.any((self.all((wires[before], reached[needed - 1])), reached[needed]))
        return reached[count]

    def cone(self, wires: Iterable[Wire]) -> list[int]:
        """The nodes that the wires depend on, inputs first."""
        inputs = self.inputs
        seen = {wire >> 1 for wire in wires}
        pending = list(seen)
        for node in pending:
            for wire in inputs[node]:
                if wire >> 1 not in seen:
                    seen.add(wire >> 1)
                    pending.append(wire >> 1)
        seen.discard(0)
        return sorted(seen)

    def rewired(self, cone: Iterable[int], fixed: Mapping[int, bool]) -> dict[int, Wire]:
        """What each node of a cone becomes when its inputs that are `fixed` turn into constants."""
        inputs, image = self.inputs, {0: TRUE}
        changed = {node: TRUE if value else FALSE for node, value in fixed.items()}
        for node in cone:
            image[node] = 2 * node
            for wire in inputs[node]:
                if wire >> 1 in changed:
                    image[node] = self.all([changed.get(w >> 1, w & ~1) ^ (w & 1) for w in inputs[node]])
                    changed.setdefault(node, image[node])
                    break
        return image
