"""Room for the nodes of decision diagrams, which runs out at the same point however busy the machine is.

When a manager is 95% full, oxidd collects garbage on a thread of its own, and whether the next operation fits depends
on which thread is quicker. So garbage is collected here, earlier, and reaching that mark counts as running out.
"""

from __future__ import annotations

from typing import Generic, TypeVar

from oxidd.bcdd import BCDDManager
from oxidd.zbdd import ZBDDManager

Manager = TypeVar("Manager", BCDDManager, ZBDDManager)


class NodeStore(Generic[Manager]):
    """A manager with room for about `nodes` nodes. Call `check` before trusting that work on it has fitted."""

    def __init__(self, kind: type[Manager], nodes: int, variables: int) -> None:
        hundredth = (nodes + 2 * variables) // 95 + 1
        # With a cache much smaller than the diagram, one operation can take exponential time and add no node.
        self.manager: Manager = kind(100 * hundredth, nodes, 1)
        self.manager.add_vars(variables)
        self._mark = 95 * hundredth
        self._due = self._mark * 3 // 4
        self._collections = self.manager.gc_count()

    def check(self) -> int:
        """How many nodes are held. Raises MemoryError if they ever reached the mark."""
        held = self.manager.approx_num_inner_nodes()
        if held >= self._mark or self.manager.gc_count() != self._collections:
            raise MemoryError
        return held

    def is_crowded(self) -> bool:
        """Whether it is time to collect garbage."""
        return self.check() > self._due

    def tidy(self) -> None:
        """Collect garbage if it is time to."""
        if self.is_crowded():
            self.collect()

    def collect(self) -> None:
        """Free the nodes that no function uses. If that leaves it nearly full, it is never crowded again."""
        self.check()
        self.manager.gc()
        self._collections = self.manager.gc_count()
        self._due = max(self._mark * 3 // 4, self.check() + self._mark // 5)
