"""How much work each step of a question may do.

Every limit counts work, so that a question gets the same answer on an idle machine and on a busy one. A step that
passes its limit raises TooLarge. The clock is never read here: the deadline of the budget only aborts.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from kb.budget import Budget
from kb.errors import OverBudget, option
from kb.inference.part import TooLarge

# What a ground formula takes once the engine has compiled it, and while it is only a row of an array.
_BYTES_COMPILED = 2500
_BYTES_LISTED = 64


@dataclass(frozen=True, slots=True)
class Limits:
    """Counts of ground formulas, unless they say otherwise. The budget's `effort` multiplies each of them.

    `proof`: a network that is grounded whole, to prove a history the likeliest.
    `search`: the network around the observations, for each observation, on top of `proof`.
    `posteriors`: a network that is grounded only to put exact figures beside an answer.
    `compiled` and `inference`: such a network if it is too wide to sum as tables, and the engine's units of work on it.
    `forecast`: what one tick of a prediction may follow.
    `candidates`: the events that a prediction carries from one tick to the next, and works out exactly.
    `observed_causes` and `edges`: how far the graph of one event follows the logged events behind it.
    `stored_edges`: the edges that a trace lists in all.
    """

    budget: Budget
    proof: int = 120_000
    search: int = 400
    posteriors: int = 60_000
    compiled: int = 6000
    inference: float = 4e8
    forecast: int = 1_000_000
    candidates: int = 1000
    observed_causes: int = 200
    edges: int = 3000
    stored_edges: int = 1_000_000

    def scaled(self, count: float) -> int:
        """One of the counts times the effort, as far as memory holds so many rows."""
        return max(1, int(min(count * self.budget.effort, most_rows(self.budget))))

    @property
    def required(self) -> int:
        """The ground formulas that the engine may be given. Unless the step is optional, only memory limits them."""
        most = self.budget.memory // _BYTES_COMPILED
        return min(most, self.scaled(self.compiled)) if self.budget.allowance else most

    def optional(self) -> Limits:
        """The limits of a step without which there is still an answer."""
        return replace(self, budget=self.budget.allowing(self.inference))


def most_rows(budget: Budget) -> int:
    """How many rows one join may have."""
    return budget.memory // _BYTES_LISTED


@contextmanager
def refusing(advice: str = "") -> Iterator[None]:
    """Turn a limit that nothing else can get round into the user's error."""
    try:
        yield
    except TooLarge:
        cause = f"this needs more ground formulas than {option('memory')} and {option('effort')} allow."
        raise OverBudget(f"{cause} {advice}".strip()) from None
    except OverBudget as error:
        raise OverBudget(f"{error} {advice}".strip()) from None
