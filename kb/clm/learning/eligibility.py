"""When a change can happen at all. A formula's coin is a trial only there.

A state can start only if it did not hold a tick before, and end only if it did. So the probability of a formula for
`starts S` is a rate while S is false. A signal can change to a value only from another one.
"""

from __future__ import annotations

import numpy as np

from kb.budget import Budget
from kb.clm.facts.joins import Ints, ranges
from kb.clm.learning.counting import coins_at
from kb.clm.learning.log import Blocks, Log
from kb.clm.limits import most_rows
from kb.clm.time import ALWAYS


def is_signal(effect: str, log: Log) -> bool:
    state = log.model.predicates[effect].state
    return state is not None and log.model.predicates[state].form == "signal"


def eligible(effect: str, log: Log) -> list[Blocks] | None:
    """Blocks that add up to 1 at each event that the tick before allows, and else to 0. None means every event."""
    predicate = log.model.predicates[effect]
    if predicate.state is None:
        return None
    runs, columns = log.runs[predicate.state], tuple(range(1, 1 + len(predicate.types)))
    after = np.column_stack([runs[:, :-2], runs[:, -2:] + 1])
    if predicate.form == "ends":
        return [_blocks(columns, after, 1)]
    anywhere = _blocks(columns[:-1], after, 1) if is_signal(effect, log) else _blocks((), np.array([ALWAYS]), 1)
    return [anywhere, _blocks(columns, after, -1)]


def trials(effect: str, log: Log, budget: Budget) -> list[Blocks] | None:
    """The same without the events of which the log cannot tell whether their coins came up.

    Where two values of a signal would start in one tick the first by name wins, and so hides every later one.
    """
    blocks = eligible(effect, log)
    if blocks is None or not is_signal(effect, log):
        return blocks
    types, starts = log.model.predicates[effect].types, log.facts[effect]
    starts = starts[coins_at(blocks, starts) > 0]
    row, later = ranges(starts[:, -1] + 1, np.full(len(starts), log.size(types[-1])), most_rows(budget))
    hidden = np.column_stack([starts[row, :-1], later])
    hidden = hidden[coins_at(blocks, hidden) > 0]
    return [*blocks, _blocks(tuple(range(1, 1 + len(types))), hidden[:, [*range(1, 1 + len(types)), 0, 0]], -1)]


def _blocks(columns: tuple[int, ...], runs: Ints, weight: float) -> Blocks:
    return Blocks(columns, runs[:, : len(columns)], runs[:, -2], runs[:, -1], np.full(len(runs), float(weight)))
