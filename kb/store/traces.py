"""A trace in the graph: edges between the stored events themselves, written in batches under the model's lease."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from kb.clm.model import CausalLogicModel
from kb.graph import Graph
from kb.store import answers, graphs
from kb.store.database import Transaction
from kb.store.dropping import delete_in_batches
from kb.store.lease import Lease
from kb.store.models import ModelRecord

if TYPE_CHECKING:
    from kb.clm.trace import Trace

_EVENTS = 10_000
_LINKS = 40_000


def remove(lease: Lease, answer: str) -> None:
    """The answer says that it is incomplete first, and goes last."""
    where = {"model": lease.model, "id": answer}
    lease.writing(lambda transaction: transaction.run("answers/update", properties={"complete": False}, **where))
    delete_in_batches(lease, "trace/clear_events")
    delete_in_batches(lease, "trace/clear_steps", id=answer)
    lease.writing(lambda transaction: transaction.run("answers/delete", **where))


def write(
    lease: Lease, record: ModelRecord, answer: str, model: CausalLogicModel, trace: Trace, properties: Mapping[str, Any]
) -> None:
    remove(lease, answer)
    where = {"model": record.name, "id": answer}
    lease.writing(lambda transaction: answers.begin(transaction, record, answer, {**properties, "complete": False}))
    is_root = {root for roots in trace.roots for root, _ in roots}
    elements: dict[int, str] = {}

    def write_events(some: list[int], transaction: Transaction) -> list[str]:
        predicates, args, ticks = zip(*(trace.events[at] for at in some), strict=True)
        columns = {"impact": [trace.impact[at] for at in some], "unexplained": [trace.unexplained[at] for at in some]}
        [row] = transaction.run(
            "trace/write_events",
            model=record.name,
            predicates=predicates,
            args=args,
            ticks=ticks,
            is_root=[at in is_root for at in some],
            **columns,
        )
        return list(row["elements"])

    def write_steps(some: list[int], transaction: Transaction) -> list[str]:
        graph = Graph()
        for at in some:
            event = trace.events[at]
            labels = ("Step", "Hypothesised", *["Root"][: at in is_root])
            shares = {"impact": trace.impact[at], "unexplained": trace.unexplained[at]}
            place = {"predicate": event.predicate, "args": list(event.args), "tick": event.tick, "world": 0}
            graph.add(*labels, text=model.spell(event), holds=True, number=at, **place, **shares)
        return graphs.write(transaction, record.name, answer, graph)

    for hypothesised, writer in ((False, write_events), (True, write_steps)):
        kind = [at for at, event in enumerate(trace.events) if (event in trace.hypothesised) == hypothesised]
        for first in range(0, len(kind), _EVENTS):
            some = kind[first : first + _EVENTS]
            elements.update(zip(some, lease.writing(partial(writer, some)), strict=True))
    lease.writing(lambda transaction: transaction.run("answers/link_steps", **where))
    formulas = ["", *map(str, model.formulas)]
    for batch in _link_batches(trace, elements):
        lease.writing(partial(_write_links, {"id": answer, "formulas": formulas, **batch}))
    lease.writing(lambda transaction: transaction.run("answers/update", properties={"complete": True}, **where))


def _write_links(parameters: dict[str, Any], transaction: Transaction) -> None:
    transaction.run("trace/write_links", **parameters)


def _link_batches(trace: Trace, elements: Mapping[int, str]) -> Iterator[dict[str, Any]]:
    """The parameters of `write_links`, a column at a time."""
    at = 0
    while at < len(trace.events):
        local: dict[int, int] = {}
        causes: list[tuple[int, int, int, float]] = []
        roots: list[tuple[int, int, float]] = []
        while at < len(trace.events) and len(causes) + len(roots) < _LINKS:
            here = local.setdefault(at, len(local))
            causes += [
                (local.setdefault(cause, len(local)), here, rule.number, share)
                for cause, rule, share in trace.causes[at]
            ]
            roots += [(here, local.setdefault(root, len(local)), share) for root, share in trace.roots[at]]
            at += 1
        batch: dict[str, Any] = {
            name: [row[n] for row in causes] for n, name in enumerate(("causes", "effects", "rules", "shares"))
        }
        batch |= {name: [row[n] for row in roots] for n, name in enumerate(("rooted", "roots", "root_shares"))}
        yield batch | {"elements": [elements[node] for node in local]}
