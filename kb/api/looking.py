"""Looking at what is stored: an answer or a model read back, its link, and the saved queries."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from kb.api import browser
from kb.api.store import find_answer, find_model
from kb.errors import InputError, quoted
from kb.logic.names import checked
from kb.store import answers, showing
from kb.store.database import Database
from kb.views.dashboards import saved
from kb.views.listing import Rows
from kb.views.shown import Shown


def show(database: Database, browser_url: str | None, name: str) -> Shown:
    answer = find_answer(database, name)
    if answer is None:
        record = find_model(database, name)
        graph = database.reading(lambda transaction: showing.model_graph(transaction, record))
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
        url=browser.url(database.uri, browser_url, answer),
        stored=answer,
        graph=database.reading(lambda transaction: showing.answer_graph(transaction, answer)),
    )


def link(database: Database, browser_url: str | None, name: str | None) -> str:
    """The link to an answer. A framework's name stands for its one answer, and another model's for its latest."""
    answer = None if name is None else find_answer(database, name)
    if name is not None and answer is None:
        latest = database.reading(lambda transaction: answers.listed(transaction, checked(name), 1))
        answer = find_answer(database, latest[0]["id"]) if latest else None
    return browser.url(database.uri, browser_url, answer)


def saved_queries() -> Rows:
    return Rows(
        {
            "name": one.name,
            "parameters": " ".join(f"[{key}]" if key in saved.OPTIONAL else key for key in one.parameters),
            "question": one.question,
        }
        for one in saved.queries().values()
    )


def saved_query(database: Database, name: str, given: Mapping[str, Any]) -> tuple[str, dict[str, str]]:
    """A saved query's text and parameters. A misspelt model or answer is an error, where Cypher would find no rows."""
    query, values = saved.query(name), dict(given)
    if "answer" in query.parameters and values.get("answer"):
        answer = find_answer(database, str(values["answer"]))
        if answer is None or values.setdefault("model", answer["model"]) != answer["model"]:
            raise InputError(f"{quoted(str(values['answer']))} is not the id of an answer about this model.")
    arguments = {key: value and checked(value) for key, value in query.arguments(values).items()}
    if "model" in arguments:
        find_model(database, arguments["model"])
    return query.text, arguments
