"""Listing the stable extensions of a framework, which may be that of a stored answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from kb.api.questions import check_count
from kb.argumentation.framework import Framework
from kb.argumentation.stable import Stable, probability_of
from kb.budget import Budget
from kb.errors import InputError, option, quoted
from kb.views.frameworks import Extensions

if TYPE_CHECKING:
    from kb.store.database import Database, Row
    from kb.store.frameworks import StoredFramework

MOST_LISTED = 1000


def extensions_of(
    name: str,
    framework: Framework,
    top: int | None,
    budget: Budget,
    concluding: Sequence[str] | None = None,
    texts: Mapping[str, str] | None = None,
) -> Extensions:
    """With `concluding`, the arguments for a query, it also works out Equation 2."""
    check_count("top", top)
    probability = probability_of(framework, concluding, budget) if framework.states and concluding is not None else None
    found, complete = Stable(framework, budget).listed(top or MOST_LISTED)
    asked: dict[str, Any] = {"model": name, "question": "", "reading": f"What are the stable extensions of {name}?"}
    return Extensions(
        **asked, framework=framework, extensions=found, complete=complete, probability=probability, texts=texts or {}
    )


def latest_argued(database: Database, model: str) -> Row:
    """The latest answer of `argue` about a model."""
    from kb.store import answers

    stored = database.reading(lambda transaction: answers.listed(transaction, model, 10_000))
    argued = [answer["id"] for answer in stored if answer["command"] == "argue"]
    if argued and (found := database.reading(lambda transaction: answers.find(transaction, argued[0]))):
        return found
    raise InputError(f"{quoted(model)} has no stored framework yet; argue makes one.")


def framework_in(database: Database, answer: Row) -> StoredFramework:
    from kb.store import frameworks

    if answer["command"] != "load" and "count_for" not in answer and "verdict" not in answer:
        raise InputError(f"answer {answer['id']} holds no framework; argue and explain on a causal model store one.")
    return database.reading(lambda transaction: frameworks.read(transaction, answer["model"], answer["id"]))


def extensions_in(database: Database, answer: Row, top: int | None, budget: Budget) -> Extensions:
    """The extensions of an answer's framework. Those of a cut one are not the model's, so they are not given."""
    stored = framework_in(database, answer)
    name = f"answer {answer['id']}"
    notes = ["The model has changed since this answer was stored."] if answer["stale"] else []
    if not answer["complete"]:
        found = replace(extensions_of(name, Framework((), ()), top, budget), extensions=(), complete=False)
        advice = f"Ask again with a larger {option('top')}."
        notes.append(f"This framework is cut, so its extensions are not the model's. {advice}")
    else:
        concluding = None if answer["command"] == "load" else stored.concluding
        found = extensions_of(name, stored.framework, top, budget, concluding, stored.texts)
    return replace(found, model=answer["model"], question=answer["question"], notes=tuple(notes))
