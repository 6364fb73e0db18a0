"""Reading a model's graph, or the heart of a trace, to be shown."""

from __future__ import annotations

from kb.graph import Graph
from kb.store import answers
from kb.store.database import Row, Transaction
from kb.store.models import ModelRecord

ROOTS = 5
CONSEQUENCES = 12

_KINDS = ("Atom", "Variable", "Predicate", "Formula", "Event", "Step")


def model_graph(transaction: Transaction, record: ModelRecord) -> Graph:
    if record.kind == "framework":
        return answers.read_graph(transaction, record.name, answers.identifier(record.name, "load"))
    return _graph(transaction.run("show/formulas" if record.kind == "clm" else "show/atoms", model=record.name))


def answer_graph(transaction: Transaction, answer: Row) -> Graph:
    """What the answer owns; for a trace, its largest roots and the first events that they lead to."""
    if answer["command"] == "trace":
        return _graph(transaction.run("show/trace", model=answer["model"], roots=ROOTS, each=CONSEQUENCES))
    return answers.read_graph(transaction, answer["model"], answer["id"])


def _graph(rows: list[Row]) -> Graph:
    graph = Graph()
    position = {
        row["element"]: graph.add(*sorted(row["labels"], key=lambda one: (one not in _KINDS, one)), **row["properties"])
        for row in rows
    }
    for row in rows:
        for start, kind, properties in row["links"]:
            if start in position:
                graph.join(position[start], kind, position[row["element"]], **properties)
    graph.relationships.sort(key=lambda link: link[:3])
    return graph
