"""Answers in the graph. Each owns its nodes, and asking again replaces it in one transaction."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from kb.errors import InputError, quoted
from kb.graph import Graph, Node, Relationship
from kb.store.database import Row, Transaction
from kb.store.models import ModelRecord

_KINDS = ("Argument", "Literal", "Claim", "Extension", "FrameworkState", "Explanation", "Step", "Scenario", "Finding")


def identifier(model: str, command: str, question: str = "", options: Mapping[str, Any] | None = None) -> str:
    """The same for the same question, with the same options among those that change the result."""
    chosen = {name: value for name, value in (options or {}).items() if value is not None}
    return hashlib.sha256(json.dumps([model, command, question, chosen], sort_keys=True).encode()).hexdigest()[:12]


def begin(transaction: Transaction, record: ModelRecord, answer: str, properties: Mapping[str, Any]) -> bool:
    """Put a new answer in the place of the earlier one, unless that is current and proven, and this is not."""
    where = {"model": record.name, "id": answer}
    locked = transaction.run("answers/lock", **where)
    if not locked:
        raise InputError(f"{quoted(record.name)} was dropped while this question was being answered.")
    if locked[0]["proven"] and not properties["proven"]:
        return False
    delete(transaction, record.name, answer)
    transaction.run("answers/create", properties=properties, revision=record.revision, digest=record.digest, **where)
    return True


def delete(transaction: Transaction, model: str, answer: str) -> None:
    transaction.discard("answers/delete", model=model, id=answer)


def link(transaction: Transaction, model: str, answer: str, graph: Graph) -> None:
    """Tie an answer's literals to the model's atoms, and its steps to the facts."""
    if any(True for _ in graph.labelled("Literal")):
        transaction.run("arguments/link_literals", model=model, id=answer)
    if any(True for _ in graph.labelled("Step")):
        link_steps(transaction, model, answer)


def link_steps(transaction: Transaction, model: str, answer: str) -> None:
    """Tie an answer's steps to their facts and entities."""
    if transaction.run("answers/link_steps", model=model, id=answer)[0]["has_states"]:
        transaction.run("answers/link_states", model=model, id=answer)


def find(transaction: Transaction, answer: str) -> Row | None:
    rows = transaction.run("answers/find", id=answer)
    return dict(rows[0]["answer"]) if rows else None


def listed(transaction: Transaction, model: str | None, most: int) -> list[Row]:
    return [row["answer"] for row in transaction.run("answers/list", model=model, most=most)]


def read_graph(transaction: Transaction, model: str, answer: str) -> Graph:
    [row] = transaction.run("answers/read_graph", model=model, id=answer)
    position = {element: at for at, (element, _, _) in enumerate(row["nodes"])}
    nodes = [
        Node(
            tuple(sorted(labels, key=lambda label: label not in _KINDS)),
            {k: v for k, v in found.items() if v is not None},
        )
        for _, labels, found in row["nodes"]
    ]
    links = [
        Relationship(position[a], kind, position[b], found)
        for a, kind, b, found in row["relationships"]
        if b in position
    ]
    return Graph(nodes, sorted(links, key=lambda one: one[:3]))
