"""Evaluating the framework of an answer, whether Cypher or Python drew its undercuts."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from kb.argumentation.framework import Framework
from kb.argumentation.stable import Stable
from kb.budget import Budget
from kb.errors import OverBudget
from kb.views.arguments import Argued, Verdict

WithArguments = TypeVar("WithArguments", bound=Argued)

MOST_EXTENSIONS = 256


def listed(solver: Stable, most: int) -> tuple[tuple[tuple[str, ...], ...], bool]:
    """As many extensions as the limit and the budget allow, and whether that is all of them."""
    found: list[tuple[str, ...]] = []
    with suppress(OverBudget):
        found.extend(islice(solver.extensions(), most + 1))
        return tuple(found[:most]), len(found) <= most
    return tuple(found), False


def judged(answer: WithArguments, framework: Framework, budget: Budget) -> WithArguments:
    """The answer with its undercuts, each argument's status and, if the framework is whole, its extensions."""
    answer = replace(answer, undercuts=framework.attacks)
    if not isinstance(answer, Verdict):
        certain = {0.0: "defeated", 1.0: "accepted"}
        return replace(answer, statuses={a.id: certain.get(a.probability, "undecided") for a in answer.arguments})  # type: ignore[arg-type]
    if not answer.complete:
        return answer
    solver = Stable(framework, budget)
    statuses = dict(solver.statuses())
    extensions, is_all = listed(solver, MOST_EXTENSIONS)
    order = {name: at for at, name in enumerate(framework.arguments)}
    in_order = tuple(sorted(extensions, key=lambda members: [order[name] for name in members]))
    return replace(answer, statuses=statuses, extensions=in_order, all_extensions=is_all)
