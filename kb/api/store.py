"""A stored model's place in the database, and putting its answers there."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from kb.api import browser, formats
from kb.api.questions import normalised
from kb.errors import InputError, quoted, unknown
from kb.files import suffix
from kb.logic.names import checked
from kb.logic.question import Question
from kb.store import answers, graphs, models
from kb.store.database import Database, Row, Transaction
from kb.store.models import ModelKind, ModelRecord
from kb.views.answer import Answer

Result = TypeVar("Result", bound=Answer)

LONGEST_MODEL_NAME = 200


class Store(threading.local):
    """`record` is the model as this thread's latest question found it, which tells whether the answer is stale."""

    record: ModelRecord

    def __init__(self, database: Database, browser_url: str | None, name: str, kind: ModelKind) -> None:
        self.database, self.browser_url, self.name, self._kind = database, browser_url, name, kind

    def refresh(self, transaction: Transaction) -> ModelRecord:
        self.record = models.require(transaction, self.name)
        if self.record.kind != self._kind:
            raise InputError(f"{quoted(self.name)} was replaced by another kind of model; get it from the base again.")
        return self.record

    def properties(self, answer: Answer) -> dict[str, Any]:
        """The properties of the `Answer` node."""
        caption = f"{answer.command} {answer.question}".strip()
        asked = {"command": answer.command, "question": answer.question, "text": caption, "reading": answer.reading}
        return {**asked, "complete": True, "proven": True, "notes": list(answer.notes), **answer.properties()}

    def stamped(self, answer: Result, identifier: str) -> Result:
        stale = (
            ("The model that this network was grounded from has changed since.",)
            if self.record.properties.get("stale")
            else ()
        )
        url = browser.url(self.database.uri, self.browser_url, {**self.properties(answer), "id": identifier})
        return replace(answer, id=identifier, url=url, notes=answer.notes + stale)

    def keep(
        self,
        answer: Result,
        question: Question,
        options: Mapping[str, Any],
        finish: Callable[[Transaction, str], Result] | None = None,
        otherwise: Callable[[], Result] | None = None,
    ) -> Result:
        """Store an answer in one transaction, which `finish` may go on with.

        If a better one is there already, that stays, and `otherwise` finishes this one.
        """
        identifier = answers.identifier(self.name, answer.command, normalised(question), options)
        graph = answer.to_graph()

        def write(transaction: Transaction) -> Result | None:
            if not answers.begin(transaction, self.record, identifier, self.properties(answer)):
                return None
            graphs.write(transaction, self.name, identifier, graph)
            answers.link(transaction, self.name, identifier, graph)
            return self.stamped(finish(transaction, identifier) if finish else answer, identifier)

        if (kept := self.database.writing(write)) is not None:
            return kept
        answer = otherwise() if otherwise else answer
        notes = (*answer.notes, "The stored answer is proven and this one is not, so it was kept.")
        return self.stamped(replace(answer, notes=notes), identifier)


def model_name(name: str) -> str:
    """The name under which a model may be stored."""
    if len(name) > LONGEST_MODEL_NAME or suffix(name or "x") in formats.LOADERS:
        raise InputError(
            f"a model's name has at most {LONGEST_MODEL_NAME} characters, and does not end like a model file's"
        )
    return checked(name)


def find_model(database: Database, name: str) -> ModelRecord:
    return database.reading(lambda transaction: models.require(transaction, checked(name)))


def find_answer(database: Database, name: str) -> Row | None:
    """The properties of the answer with this id, or None if a model has the name. Anything else is an error."""

    def find(transaction: Transaction) -> Row | None:
        if models.find(transaction, name):
            return None
        if answer := answers.find(transaction, name):
            return answer
        raise unknown("model or answer", name, [record.name for record, _ in models.listed(transaction)])

    name = checked(name)
    return database.reading(find)
