"""What either engine is given: a piece of a circuit that simplification could split no further."""

from __future__ import annotations

import decimal
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kb.inference.circuit import Wire
from kb.inference.modules import Gates

# A float, or a Decimal where floats would underflow. The engines run the same code on both.
Number = Any
# The probability that something holds, and that it does not. Subtracting one from 1 would lose the other's digits.
Odds = tuple[Number, Number]

WIDE = decimal.Context(prec=50, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
NEARLY_UNDERFLOWED = 1e-280
LOG_OF_ZERO = -1e7


class Underflow(Exception):
    """Floats are too narrow for this question."""


class TooLarge(Exception):
    """One attempt outgrew its limit. Another order, engine or limit may still succeed."""

    def __init__(self, progress: float = math.inf) -> None:
        super().__init__(progress)
        self.progress = progress


def sound(weight: Number, possible: bool = True) -> Number:
    """The weight of something possible, unless it is so small that floats may have lost part of it."""
    if possible and weight < NEARLY_UNDERFLOWED and isinstance(weight, float):
        raise Underflow
    return weight


def logarithm(weight: Number) -> float:
    """The natural logarithm. That of 0 is finite, so that it can be subtracted, and below that of any real weight."""
    if not weight:
        return LOG_OF_ZERO
    return math.log(weight) if isinstance(weight, float) else float(weight.ln())


@dataclass(frozen=True, slots=True)
class Subcircuit:
    """`gates` are conjunctions, inputs first. `tables` and `values` are those of `Circuit`, with their inputs."""

    gates: Gates
    leaves: Mapping[int, Odds]
    evidence: Sequence[Wire]
    targets: Sequence[Wire]
    one: Number = 1.0
    tables: Mapping[int, tuple[Sequence[int], Any]] = field(default_factory=dict)
    values: Mapping[int, tuple[int, int]] = field(default_factory=dict)

    @property
    def both_ways(self) -> bool:
        """Whether a target's chance of failing must keep its digits too, as a module's must."""
        return not self.evidence and len(self.targets) == 1
