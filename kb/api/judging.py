"""Evaluating the framework of an answer, whether Cypher or Python drew its undercuts."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from kb.argumentation.argument import framework_of
from kb.argumentation.framework import Framework
from kb.argumentation.stable import Stable
from kb.budget import Budget
from kb.logic.question import Question
from kb.views.arguments import Argued, Verdict

if TYPE_CHECKING:
    from kb.api.store import Store
    from kb.store.database import Transaction

WithArguments = TypeVar("WithArguments", bound=Argued)

MOST_EXTENSIONS = 256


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
    extensions, is_all = solver.listed(MOST_EXTENSIONS)
    order = {name: at for at, name in enumerate(framework.arguments)}
    in_order = tuple(sorted(extensions, key=lambda members: [order[name] for name in members]))
    return replace(answer, statuses=statuses, extensions=in_order, all_extensions=is_all)


def judged_in_memory(answer: WithArguments, budget: Budget) -> WithArguments:
    return judged(answer, framework_of(answer.arguments), budget)


def judged_in_graph(
    store: Store, answer: WithArguments, question: Question, top: int | None, budget: Budget
) -> WithArguments:
    """Store the arguments, let Cypher draw their undercuts, and store what follows from those."""
    from kb.store import frameworks

    def finish(transaction: Transaction, identifier: str) -> WithArguments:
        frameworks.draw_undercuts(transaction, store.name, identifier)
        result = judged(answer, frameworks.read(transaction, store.name, identifier).framework, budget)
        names, extensions = [one.id for one in result.arguments], getattr(result, "extensions", ())
        frameworks.record_judgement(transaction, store.name, identifier, names, result.statuses, extensions)
        return result

    return store.keep(answer, question, {"top": top}, finish, lambda: judged_in_memory(answer, budget))
