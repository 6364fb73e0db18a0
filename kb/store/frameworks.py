"""Frameworks in the graph: Cypher draws an answer's undercuts, and the evaluator reads what is stored."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kb.argumentation.framework import Framework, FrameworkState
from kb.graph import Graph
from kb.logic.words import counted
from kb.store import answers, graphs
from kb.store.database import Transaction
from kb.store.models import Content, ModelRecord
from kb.store.replacing import clear


@dataclass(frozen=True, slots=True)
class StoredFramework:
    """`concluding` names the arguments for the answer's query."""

    framework: Framework
    concluding: tuple[str, ...]
    texts: Mapping[str, str]


def draw_undercuts(transaction: Transaction, model: str, answer: str) -> None:
    transaction.run("arguments/undercut", model=model, id=answer)


def read(transaction: Transaction, model: str, answer: str) -> StoredFramework:
    """The framework as it stands, with any edits. An undercut that leaves the answer is no part of it."""
    rows = transaction.run("arguments/framework", model=model, id=answer)
    arguments, states = (rows[0]["arguments"], rows[0]["states"]) if rows else ([], [])
    position = {row[0]: at for at, row in enumerate(arguments)}
    attacks = tuple(
        (name, target)
        for name, targets, _, _ in arguments
        for target in sorted(position.keys() & targets, key=position.__getitem__)
    )
    return StoredFramework(
        Framework(tuple(position), attacks, tuple(FrameworkState(p or 0.0, frozenset(active)) for p, active in states)),
        tuple(name for name, _, concludes, _ in arguments if concludes),
        {name: text or name for name, _, _, text in arguments},
    )


def record_judgement(
    transaction: Transaction,
    model: str,
    answer: str,
    names: Sequence[str],
    statuses: Mapping[str, str],
    extensions: Sequence[Sequence[str]],
) -> None:
    """`names` has every argument, in the stored order."""
    position = {name: at for at, name in enumerate(names)}
    rows = [
        [{"text": f"extension {number}", "number": len(position) * 1000 + number}, [position[name] for name in members]]
        for number, members in enumerate(extensions, 1)
    ]
    labels = [[position[name], status.capitalize()] for name, status in statuses.items()]
    transaction.run("arguments/judge", model=model, id=answer, statuses=labels, extensions=rows)


def content(name: str, framework: Framework, graph: Graph) -> Content:
    """An imported framework is a model with one answer, which holds its graph."""
    size = f"{counted(len(framework.arguments), 'argument')}, {counted(len(framework.attacks), 'attack')}"
    answer = answers.identifier(name, "load")

    def write(transaction: Transaction, earlier: ModelRecord | None) -> None:
        clear(transaction, earlier)
        properties = {
            "command": "load",
            "question": "",
            "text": name,
            "summary": size,
            "complete": True,
            "proven": True,
        }
        transaction.run("answers/create", model=name, id=answer, properties=properties, revision=None, digest=None)
        graphs.write(transaction, name, answer, graph)

    states = [(state.probability, sorted(state.arguments)) for state in framework.states]
    digest = hashlib.sha256(repr((framework.arguments, framework.attacks, states)).encode()).hexdigest()
    return Content("framework", digest, {"size": size}, write)
