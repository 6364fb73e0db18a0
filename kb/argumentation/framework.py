"""Abstract argumentation frameworks, plain and probabilistic (Bengel et al., Defs. 2 and 4)."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class FrameworkState:
    """The arguments that are active together, and how likely that is."""

    probability: float
    arguments: frozenset[str]


@dataclass(frozen=True, slots=True)
class Framework:
    """Arguments by name, and the attacks among them as (attacker, target). With states it is probabilistic."""

    arguments: tuple[str, ...]
    attacks: tuple[tuple[str, str], ...]
    states: tuple[FrameworkState, ...] = ()

    def within(self, active: Collection[str]) -> Framework:
        """The framework of the active arguments alone."""
        return Framework(
            tuple(name for name in self.arguments if name in active),
            tuple(attack for attack in self.attacks if attack[0] in active and attack[1] in active),
        )
