"""Bringing a graph that an earlier release wrote up to this one's format.

The version is raised only after the last step. So a step must be safe to repeat, whether a run was killed in the middle
of it, or another run is taking it at the same time.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from kb.clm.facts.coverage import FileSpan
from kb.store.database import Database, Transaction
from kb.store.facts import loads
from kb.store.facts.summary import Summary


def migrate(database: Database, version: int) -> None:
    """Take the steps of every format after this one."""
    for later, steps in _STEPS.items():
        for step in steps if later > version else ():
            step(database)


def _state_the_spans(database: Database) -> None:
    """Format 1 does not say which spans a user stated. All count as stated, so that no coverage or answer changes."""

    def of_model(name: str, transaction: Transaction) -> None:
        for model in transaction.run("schema/loads_without_spans", model=name):
            rows = [{"element": load["element"], "spans": _stated(load["contents"])} for load in model["loads"]]
            transaction.run("schema/set_spans", loads=rows)
            loads.show_coverage(transaction, name, model["published"])

    for row in database.read("schema/models_with_loads"):
        database.writing(partial(of_model, row["model"]))


def _stated(contents: str) -> str:
    coverage = Summary.from_json(contents).coverage
    return loads.spans_json([FileSpan([name], *span, True, True) for name, spans in coverage.items() for span in spans])


# The steps that lead to each format from the one before it.
_STEPS: dict[int, list[Callable[[Database], None]]] = {2: [_state_the_spans]}
