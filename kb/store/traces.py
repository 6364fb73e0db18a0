"""A trace in the graph: edges between the stored events themselves, written in batches under the model's lease."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from kb.clm.model import CausalLogicModel
from kb.graph import Graph
from kb.store import answers, graphs
from kb.store.database import Transaction
from kb.store.dropping import delete_in_batches
from kb.store.lease import Lease
from kb.store.models import ModelRecord

if TYPE_CHECKING:
    from kb.clm.queries.trace import Trace

_EVENTS = 10_000
_LINKS = 40_000


def remove(lease: Lease, answer: str) -> None:
    """The answer says that it is incomplete first, and goes last."""
    where = {"model": lease.model, "id": answer}
    lease.writing(lambda transaction: transaction.run("answers/update", properties={"complete": False}, **where))
    delete_in_batches(lease, "trace/clear_events")
    delete_in_batches(lease, "trace/clear_steps", id=answer)
    lease.writing(lambda transaction: answers.delete(transaction, lease.model, answer))


def write(
    lease: Lease, record: ModelRecord, answer: str, model: CausalLogicModel, trace: Trace, properties: Mapping[str, Any]
) -> None:
    remove(lease, answer)
    where = {"model": record.name, "id": answer}
    lease.writing(lambda transaction: answers.begin(transaction, record, answer, {**properties, "complete": False}))
    is_root = set(trace.roots.root.tolist())
    is_hypothesised = trace.is_hypothesised.tolist()
    elements: dict[int, str] = {}

    def write_events(some: list[int], transaction: Transaction) -> list[str | None]:
        predicates, args, ticks = zip(*(trace.events[at] for at in some), strict=True)
        [row] = transaction.run(
            "trace/write_events",
            model=record.name,
            published=record.published_load,
            predicates=predicates,
            args=args,
            ticks=ticks,
            is_root=[at in is_root for at in some],
            **_numbers(trace, some),
        )
        return list(row["elements"])

    def write_steps(some: list[int], transaction: Transaction) -> list[str]:
        graph = Graph()
        numbers = _numbers(trace, some)
        for row, at in enumerate(some):
            event = trace.events[at]
            status = ["Hypothesised"] if is_hypothesised[at] else ["Observed", "Event"]
            labels = ("Step", *status, *["Root"][: at in is_root])
            shares = {name: column[row] for name, column in numbers.items()}
            place = {"predicate": event.predicate, "args": list(event.args), "tick": event.tick, "world": 0}
            graph.add(*labels, text=model.spell(event), holds=True, number=at, **place, **shares)
        return graphs.write(transaction, record.name, answer, graph)

    for some in _batches([at for at, is_guess in enumerate(is_hypothesised) if not is_guess]):
        found = zip(some, lease.writing(partial(write_events, some)), strict=True)
        elements.update((at, element) for at, element in found if element)
    # A change that follows from readings, or from an interval's end, has no node yet, and so gets a step.
    for some in _batches([at for at in range(len(trace.events)) if at not in elements]):
        elements.update(zip(some, lease.writing(partial(write_steps, some)), strict=True))
    lease.writing(lambda transaction: answers.link_steps(transaction, record.name, answer))
    formulas = [*map(str, model.formulas)]
    for batch in _link_batches(trace, elements):
        lease.writing(partial(_write_links, {"id": answer, "formulas": formulas, **batch}))
    lease.writing(lambda transaction: transaction.run("answers/update", properties={"complete": True}, **where))


def _batches(events: list[int]) -> Iterator[list[int]]:
    return (events[first : first + _EVENTS] for first in range(0, len(events), _EVENTS))


def _numbers(trace: Trace, some: list[int]) -> dict[str, list[float | None]]:
    return {
        "impact": trace.impact[some].tolist(),
        "unexplained": trace.unexplained[some].tolist(),
        "unlisted": [share or None for share in trace.unlisted[some].tolist()],
    }


def _write_links(parameters: dict[str, Any], transaction: Transaction) -> None:
    transaction.run("trace/write_links", **parameters)


def _link_batches(trace: Trace, elements: Mapping[int, str]) -> Iterator[dict[str, Any]]:
    """The parameters of `write_links`, a column at a time."""
    import numpy as np

    edges, roots, everyone = trace.shares, trace.roots, np.arange(len(trace.events) + 1)
    edge_at, root_at = np.searchsorted(edges.effect, everyone), np.searchsorted(roots.event, everyone)
    cuts = np.unique(np.searchsorted(edge_at + root_at, np.arange(0, edge_at[-1] + root_at[-1], _LINKS)))
    for first, stop in pairwise([*cuts, len(trace.events)]):
        some, rooted = slice(edge_at[first], edge_at[stop]), slice(root_at[first], root_at[stop])
        ends = {
            "causes": edges.cause[some],
            "effects": edges.effect[some],
            "rooted": roots.event[rooted],
            "roots": roots.root[rooted],
        }
        nodes = np.unique(np.concatenate(list(ends.values())))
        columns = {name: np.searchsorted(nodes, end) for name, end in ends.items()}
        others = {"rules": edges.formula[some], "shares": edges.share[some], "root_shares": roots.share[rooted]}
        batch = {name: column.tolist() for name, column in (columns | others).items()}
        yield batch | {"elements": [elements[node] for node in nodes.tolist()]}
