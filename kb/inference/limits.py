"""How much work each optional step of inference and argumentation may do before it settles for less.

These are counts and never seconds, so a busy machine gives the same answer or none. `Budget.effort` multiplies each
limit. The unit is one cell of a table in variable elimination, and other steps are priced in cells.
"""

from __future__ import annotations

from kb.budget import Budget
from kb.inference.part import TooLarge

# Prices: the cells that elimination gets through in about the time of one step of another kind.
DIAGRAM_NODE = 60
PLANNED_VARIABLE = 25_000
# Visiting one node in the recursion that finds prime implicants, and in a pass that weighs a diagram.
IMPLICANT_STEP = 1000
WEIGHED_NODE = 40
# One branch of the search for the best implicants.
BRANCH = 2000
# Each variable in one call of a SAT solver, and each conflict that the call meets.
SAT_VARIABLE = 200
SAT_CONFLICT = 5000

# Counting and ranking the arguments for and against a query.
ARGUMENTS = 4e9
# Of that, building diagrams in several orders to find the smallest.
ORDERS = 7e8
# Of that, the implicants of the side against, which are often far more than those of the side for.
ARGUMENTS_AGAINST = 3e8
# Proving that no argument left out is likelier than one listed.
RANKING = 1e8
# The probability of each premise.
PREMISES = 2e9
FRAMEWORK_STATES = 1e9
# One argument from a witness, where none was listed.
WITNESS = 4e8
# How the arguments of a cut framework stand in the whole one.
STATUSES = 3e7
# Listing the stable extensions after the first.
EXTENSIONS = 4e9
# Diagram nodes for `argue` where no number of arguments is asked for, so that the verdict does not wait.
QUICK_NODES = 8192

# An estimate: the attempt at an exact answer that comes first, and the samples for each side of the query.
BEFORE_SAMPLING = 2e8
SAMPLING = 8e8
# The samples for probabilities that only stand beside an answer.
SAMPLING_BESIDE = 1e8

# The cheapest assignment: the cells of an elimination, the cells of the factors past which toulbar2 is not tried,
# and its backtracks times those cells.
ELIMINATION = 2e7
SEARCHED_CELLS = 2e5
SEARCH = 7e7


def diagram_price(nodes: int, size: int) -> float:
    """The work of making so many nodes for a circuit of `size` gates and leaves. A large one revisits more of them."""
    return nodes * DIAGRAM_NODE * min(3, max(1, size / 1000))


def spend(budget: Budget, work: float) -> None:
    """Count work that is about to be done. Raises TooLarge if the budget does not allow so much."""
    if not budget.take(work):
        raise TooLarge


def outgrown(budget: Budget) -> Exception:
    """The error for what does not fit in memory: an optional step gives up, and any other refuses the question."""
    return TooLarge() if budget.allowance else budget.out_of_memory()
