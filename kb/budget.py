"""How much time, memory and work one question may use."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace

from kb.errors import InputError, OverBudget, option

DEFAULT_SECONDS = 60.0
# For work on a whole database.
LONG_SECONDS = 3600.0
DEFAULT_MEGABYTES = 2048.0


@dataclass(slots=True)
class Allowance:
    """The work that an optional step may still do. Whatever it does also counts against the step that it is part of."""

    left: float
    within: Allowance | None = None


@dataclass(frozen=True, slots=True)
class Budget:
    """A deadline on the monotonic clock, and a cap in bytes on the tables and diagrams of inference.

    The deadline only ever aborts a question. Where a step may settle for less, a count of work decides (see
    `allowing`), and `effort` multiplies every such count.
    """

    seconds: float
    deadline: float
    memory: int
    effort: float = 1.0
    allowance: Allowance | None = None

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

    def allowing(self, work: float) -> Budget:
        """A budget for an optional step, under which inference raises TooLarge rather than do more than `work`.

        One unit is one cell of a table in variable elimination, and a node of a decision diagram counts as 60
        (`kb.inference.limits` has the other prices). A second is roughly 2e8 units. All calls under the new budget
        draw on one allowance, which is `work` times the effort. Outgrowing the memory cap raises TooLarge too, while
        the deadline still raises OverBudget.

        >>> step = Budget.start(effort=2).allowing(100)
        >>> step.take(150), step.take(150), step.work_left
        (True, False, 50)
        """
        return replace(self, allowance=Allowance(min(work * self.effort, self.work_left), self.allowance))

    @property
    def work_left(self) -> float:
        """The units of work that may still be done, which are unlimited outside an optional step."""
        return self.allowance.left if self.allowance else math.inf

    def take(self, work: float) -> bool:
        """Deduct so much work, if it is still allowed, and say whether it was."""
        if work > self.work_left:
            return False
        allowance = self.allowance
        while allowance:
            allowance.left -= work
            allowance = allowance.within
        return True

    def check(self) -> None:
        if time.monotonic() > self.deadline:
            raise self.out_of_time()

    def out_of_time(self) -> OverBudget:
        return OverBudget(
            f"no exact answer within {self.seconds:g} s. "
            f"Allow more with {option('timeout')}, or ask about a smaller part."
        )

    def out_of_memory(self) -> OverBudget:
        return OverBudget(
            f"no exact answer within {self.memory >> 20} MB. "
            f"Allow more with {option('memory')}, or ask about a smaller part."
        )
