"""The part of a stored causal model that a question needs: Cypher fetches its equations and candidate premises."""

from __future__ import annotations

from collections.abc import Sequence

from kb.api.store import Store
from kb.inference.engine import Engine
from kb.logic.formula import Literal
from kb.logic.model import CausalModel
from kb.logic.question import Question
from kb.store import equations
from kb.store.database import Row, Transaction

_MOST_SLICES = 8


class Slices:
    """It keeps the engines of the latest slices, with what they have compiled and solved."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._slices: list[tuple[tuple[Row, object], Engine]] = []

    def engine_for(self, question: Question, also: Sequence[str]) -> Engine:
        """The slice is fetched for every question, and an engine is used again only if its slice is still the same."""
        atoms = None if question.everything else {*(atom.name for atom in question.mentions()), *also}

        def fetch(transaction: Transaction) -> Row:
            # Reads take no snapshot, so a model that was replaced in the middle of one is read again.
            while True:
                record = self._store.refresh(transaction)
                rows = equations.rows(transaction, record, atoms)
                if self._store.refresh(transaction).digest == record.digest:
                    return rows

        rows = self._store.database.reading(fetch)
        key = rows, self._store.record.properties.get("coupling")
        known = next((engine for other, engine in self._slices if other == key), None)
        if known is None:
            known = Engine(equations.model_of(rows, self._store.record))
            self._slices = [(key, known), *self._slices[: _MOST_SLICES - 1]]
        return known

    def premises(self, model: CausalModel, question: Question, *, assumed_only: bool) -> list[Literal] | None:
        """The literals that an argument about the question could assume, or None if the graph cannot tell."""
        atoms = {*(atom.name for atom in question.mentions()), *model.observed}
        # The coins of a table are made for each question, and so are not in the graph.
        if model.variables or len(atoms) > equations.MOST_SEARCHES:
            return None
        record = self._store.record
        return self._store.database.reading(lambda t: equations.candidates(t, record, atoms, assumed_only=assumed_only))
