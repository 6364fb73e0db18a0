"""A causal model in the database: Cypher fetches its slices and candidate premises, and draws the undercuts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from kb.api.causal import Causal, Result, WithArguments
from kb.api.home import Home
from kb.api.model import Model
from kb.budget import DEFAULT_SECONDS, Budget
from kb.errors import InputError, quoted
from kb.inference.engine import Engine
from kb.logic.formula import Literal
from kb.logic.question import Question
from kb.store import answers, equations
from kb.store.database import Row, Transaction

if TYPE_CHECKING:
    from kb.views.frameworks import Extensions

_MOST_SLICES = 8


class StoredCausal(Causal):
    def __init__(self, home: Home) -> None:
        Model.__init__(self, home.name)
        self._home = home
        self._slices: list[tuple[tuple[Row, object], Engine]] = []

    def _engine_for(self, question: Question, also: Sequence[str] = ()) -> Engine:
        """The slice is fetched for every question, and an engine is used again only if its slice is still the same."""
        atoms = None if question.everything else {*(atom.name for atom in question.mentions()), *also}

        def fetch(transaction: Transaction) -> Row:
            # Reads take no snapshot, so a model that was replaced in the middle of one is read again.
            while True:
                record = self._home.refresh(transaction)
                rows = equations.rows(transaction, record, atoms)
                if self._home.refresh(transaction).digest == record.digest:
                    return rows

        rows = self._home.database.reading(fetch)
        key = rows, self._home.record.properties.get("coupling")
        known = next((engine for other, engine in self._slices if other == key), None)
        if known is None:
            known = Engine(equations.model_of(rows, self._home.record))
            self._slices = [(key, known), *self._slices[: _MOST_SLICES - 1]]
        self._engine, self._since = known, self._home.record.properties.get("since")
        return known

    def _candidates(self, question: Question, *, assumed_only: bool) -> list[Literal] | None:
        model, record = self._engine.model, self._home.record
        atoms = {*(atom.name for atom in question.mentions()), *model.observed}
        # The coins of a table are made for each question, and so are not in the graph.
        if model.variables or len(atoms) > equations.MOST_SEARCHES:
            return None
        return self._home.database.reading(lambda t: equations.candidates(t, record, atoms, assumed_only=assumed_only))

    def _keep(self, answer: Result, question: Question, options: Mapping[str, Any]) -> Result:
        return self._home.keep(answer, question, options)

    def _keep_arguments(
        self, answer: WithArguments, question: Question, top: int | None, budget: Budget
    ) -> WithArguments:
        from kb.api.judging import judged
        from kb.store import frameworks

        def finish(transaction: Transaction, identifier: str) -> WithArguments:
            frameworks.draw_undercuts(transaction, self.name, identifier)
            result = judged(answer, frameworks.read(transaction, self.name, identifier).framework, budget)
            names, extensions = [one.id for one in result.arguments], getattr(result, "extensions", ())
            frameworks.record_judgement(transaction, self.name, identifier, names, result.statuses, extensions)
            return result

        in_memory = partial(super()._keep_arguments, answer, question, top, budget)
        return self._home.keep(answer, question, {"top": top}, finish, in_memory)

    def extensions(self, *, top: int | None = None, timeout: float = DEFAULT_SECONDS) -> Extensions:
        stored = self._home.database.reading(lambda transaction: answers.listed(transaction, self.name, 10_000))
        for answer in stored:
            if answer["command"] == "argue":
                return self._home.base.extensions(answer["id"], top=top, timeout=timeout)
        raise InputError(f"{quoted(self.name)} has no stored framework yet; kb argue makes one.")
