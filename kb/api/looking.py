"""Looking at what is stored: an answer or a model read back, its link, and the saved queries."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from kb.api import browser
from kb.errors import InputError, quoted
from kb.logic.names import checked
from kb.store import answers, showing
from kb.views.dashboards import saved
from kb.views.shown import Shown

if TYPE_CHECKING:
    from kb.api.base import Base


def show(base: Base, name: str) -> Shown:
    answer = base.find_answer(name)
    if answer is None:
        record = base.record(name)
        graph = base.database.reading(lambda transaction: showing.model_graph(transaction, record))
        described = {key: record.properties.get(key) for key in ("kind", "size", "source", "stale")}
        reading = f"{record.name}: {described['size']}"
        return Shown(model=record.name, question="", reading=reading, stored=described, graph=graph)
    notes = list(answer.get("notes", ()))
    if answer["command"] == "trace":
        notes.append(f"Shown: up to {showing.ROOTS} roots, each with its first {showing.CONSEQUENCES} events.")
    if not answer["complete"]:
        notes.append("This answer is incomplete.")
    if answer["stale"]:
        notes.append("The model or its facts have changed since this answer was stored.")
    return Shown(
        model=answer["model"],
        question=answer["question"],
        reading=answer.get("reading") or answer["text"],
        notes=tuple(notes),
        id=answer["id"],
        url=browser.url(base.database.uri, base.browser_url, answer),
        stored=answer,
        graph=base.database.reading(lambda transaction: showing.answer_graph(transaction, answer)),
    )


def link(base: Base, name: str | None) -> str:
    """The link to an answer. A framework's name stands for its one answer, and another model's for its latest."""
    answer = None if name is None else base.find_answer(name)
    if name is not None and answer is None:
        latest = base.database.reading(lambda transaction: answers.listed(transaction, checked(name), 1))
        answer = base.find_answer(latest[0]["id"]) if latest else None
    return browser.url(base.database.uri, base.browser_url, answer)


def saved_query(base: Base, name: str, given: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """A saved query's text and parameters. A misspelt model or answer is an error, where Cypher would find no rows."""
    query, values = saved.query(name), dict(given)
    if "answer" in query.parameters and values.get("answer"):
        answer = base.find_answer(str(values["answer"]))
        if answer is None or values.setdefault("model", answer["model"]) != answer["model"]:
            raise InputError(f"{quoted(str(values['answer']))} is not the id of an answer about this model.")
    arguments = {key: value and checked(value) for key, value in query.arguments(values).items()}
    if "model" in arguments:
        base.record(arguments["model"])
    return query.text, arguments
