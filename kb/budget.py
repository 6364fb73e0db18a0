"""How much time and memory one question may use."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace

from kb.errors import InputError, OverBudget

DEFAULT_SECONDS = 60.0
# For work on a whole database.
LONG_SECONDS = 3600.0
DEFAULT_MEGABYTES = 2048.0


@dataclass(frozen=True, slots=True)
class Budget:
    """A deadline on the monotonic clock, and a cap in bytes on the tables and diagrams of inference.

    `effort` multiplies every count of work at which an optional step gives up.
    """

    seconds: float
    deadline: float
    memory: int
    effort: float = 1.0

    @staticmethod
    def start(timeout: float = DEFAULT_SECONDS, memory: float = DEFAULT_MEGABYTES, effort: float = 1.0) -> Budget:
        """A budget of `timeout` seconds from now and `memory` megabytes."""
        if not timeout > 0:
            raise InputError(f"the timeout must be a positive number of seconds, not {timeout:g}")
        if not 0 < memory < math.inf:
            raise InputError(f"the memory cap must be a positive number of megabytes, not {memory:g}")
        if not 0 < effort < math.inf:
            raise InputError(f"the effort must be a positive number, not {effort:g}")
        return Budget(timeout, time.monotonic() + timeout, int(memory * 2**20), effort)

    @property
    def remaining(self) -> float:
        return self.deadline - time.monotonic()

    def share(self, fraction: float, at_most: float = math.inf) -> Budget:
        """A budget for an optional step, which leaves time for what follows it."""
        return replace(self, deadline=time.monotonic() + min(self.remaining * fraction, at_most))

    def check(self) -> None:
        if time.monotonic() > self.deadline:
            raise self.out_of_time()

    def out_of_time(self) -> OverBudget:
        return OverBudget(
            f"no exact answer within {self.seconds:g} s. Allow more with --timeout, or ask about a smaller part."
        )

    def out_of_memory(self) -> OverBudget:
        return OverBudget(
            f"no exact answer within {self.memory >> 20} MB. Allow more with --memory, or ask about a smaller part."
        )
