"""Finding a minimal set of observations that cannot hold together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar

from kb.errors import ImpossibleEvidence
from kb.inference.circuit import Wire
from kb.logic.question import Statement

Item = TypeVar("Item")


def minimal_conflict(items: Sequence[Item], possible: Callable[[list[Item]], bool]) -> list[Item]:
    """A minimal impossible subset of items that are impossible together, by halving (Junker's QuickXplain).

    >>> minimal_conflict(range(10), lambda some: not {2, 7} <= set(some))
    [2, 7]
    """

    def needed(kept: list[Item], grew: bool, candidates: list[Item]) -> list[Item]:
        if grew and not possible(kept):
            return []
        if len(candidates) <= 1:
            return candidates
        left, right = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        from_right = needed(kept + left, True, right)
        return needed(kept + from_right, bool(from_right), left) + from_right

    return needed([], False, list(items))


def refuse(
    observations: Sequence[Statement], wires: Sequence[Wire], possible: Callable[[list[Wire]], bool]
) -> NoReturn:
    named = dict(zip(wires, observations, strict=True))
    raise ImpossibleEvidence([str(named[wire]) for wire in minimal_conflict(list(named), possible)]) from None
