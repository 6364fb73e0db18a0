"""Frameworks in the database, read afresh for every question so that they follow a user's edits."""

from __future__ import annotations

from dataclasses import replace

from kb.api.frameworks import Abstract, extensions_of
from kb.api.home import Home
from kb.api.model import Model
from kb.argumentation.framework import Framework
from kb.errors import InputError
from kb.store import answers, frameworks
from kb.store.database import Database, Row, Transaction
from kb.views.frameworks import Extensions


class StoredAbstract(Abstract):
    def __init__(self, home: Home) -> None:
        Model.__init__(self, home.name)
        self._home = home

    def _framework(self) -> Framework:
        def read(transaction: Transaction) -> Framework:
            self._home.refresh(transaction)
            return frameworks.read(transaction, self.name, answers.identifier(self.name, "load")).framework

        return self._home.database.reading(read)


def framework_in(database: Database, answer: Row) -> frameworks.StoredFramework:
    if answer["command"] != "load" and "count_for" not in answer and "verdict" not in answer:
        raise InputError(f"answer {answer['id']} holds no framework; argue and explain on a causal model store one.")
    return database.reading(lambda transaction: frameworks.read(transaction, answer["model"], answer["id"]))


def extensions_in(database: Database, answer: Row, top: int | None, timeout: float) -> Extensions:
    """The extensions of an answer's framework. Those of a cut one are not the model's, so they are not given."""
    stored = framework_in(database, answer)
    name = f"answer {answer['id']}"
    notes = ["The model has changed since this answer was stored."] if answer["stale"] else []
    if not answer["complete"]:
        found = replace(extensions_of(name, Framework((), ()), top, timeout), extensions=(), complete=False)
        notes.append("This framework is cut, so its extensions are not the model's. Ask again with a larger --top.")
    else:
        concluding = None if answer["command"] == "load" else stored.concluding
        found = extensions_of(name, stored.framework, top, timeout, concluding, stored.texts)
    return replace(found, model=answer["model"], question=answer["question"], notes=tuple(notes))
