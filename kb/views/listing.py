"""What is stored, and the rows of a query."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from kb.errors import worded
from kb.logic.words import counted
from kb.views.text import harmless, table

_KINDS = {"causal": "causal model", "clm": "causal logic model", "framework": "framework"}
_WIDEST_QUESTION = 70


class Rows(list[dict[str, Any]]):
    """A list of dictionaries that prints as a table."""

    def __str__(self) -> str:
        if not self:
            return "No rows."
        cells = (
            [cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False) for cell in row.values()]
            for row in self
        )
        return harmless(table(list(self[0]), cells))

    def to_json(self) -> list[dict[str, Any]]:
        return list(self)

    rows = to_json


@dataclass(frozen=True, slots=True, repr=False)
class Listing:
    models: list[dict[str, Any]]
    answers: list[dict[str, Any]]

    def to_json(self) -> dict[str, Any]:
        return {"models": self.models, "answers": self.answers}

    def __repr__(self) -> str:
        if not self.models:
            return f"Nothing is stored yet. Try {worded(python='load(file)', command='kb demo, or kb load FILE')}."

        def contents(model: dict[str, Any]) -> str:
            parts = [
                model["size"],
                counted(model["facts"], "fact") * bool(model["facts"]),
                "stale" * bool(model["stale"]),
            ]
            return ", ".join(filter(None, [*parts, "a load is unfinished" * bool(model["unfinished_load"])]))

        def asked(answer: dict[str, Any]) -> str:
            text = f"{answer['command']} {answer['question']}"
            return text if len(text) <= _WIDEST_QUESTION else text[: _WIDEST_QUESTION - 3] + "..."

        def result(answer: dict[str, Any]) -> str:
            return (
                f"{answer['summary']}{' (stale)' * bool(answer['stale'])}{' (incomplete)' * (not answer['complete'])}"
            )

        tables = [
            table(
                ("model", "kind", "answers", "holds"),
                ((m["name"], _KINDS[m["kind"]], m["answers"], contents(m)) for m in self.models),
            )
        ]
        if self.answers:
            tables.append(
                table(
                    ("answer", "model", "result", "question"),
                    ((a["id"], a["model"], result(a), asked(a)) for a in self.answers),
                )
            )
        return harmless("\n\n".join(tables))
