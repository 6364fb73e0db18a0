"""What a model's facts amount to. Each published load keeps the totals up to itself, so no question has to count."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Literal, NamedTuple

from kb.clm.facts.coverage import FileSpan, covered
from kb.clm.model import CausalLogicModel
from kb.clm.time import Span
from kb.errors import DatabaseUnavailable, InputError, quoted

if TYPE_CHECKING:
    from kb.store.database import Transaction

State = Literal["loading", "published", "removing"]


class Extent(NamedTuple):
    """How many facts a predicate has, how many of those are stated false, and their first and last tick."""

    facts: int
    false: int
    first: int
    last: int

    def joined(self, other: Extent) -> Extent:
        first, last = min(self.first, other.first), max(self.last, other.last)
        return Extent(self.facts + other.facts, self.false + other.false, first, last)

    @property
    def density(self) -> float:
        """Facts a tick, on average."""
        return self.facts / (self.last - self.first + 1)


def joined(these: Mapping[str, Extent], those: Mapping[str, Extent]) -> dict[str, Extent]:
    """The extents of two sets of facts together, in the order of the predicates' names."""
    both = {name: these[name].joined(those[name]) for name in these.keys() & those.keys()}
    return dict(sorted({**these, **those, **both}.items()))


@dataclass(frozen=True, slots=True)
class Summary:
    """`extents` and `coverage` are by predicate, and `entities` counts the constants of each type."""

    extents: Mapping[str, Extent] = field(default_factory=dict)
    entities: Mapping[str, int] = field(default_factory=dict)
    coverage: Mapping[str, Sequence[Span]] = field(default_factory=dict)

    @property
    def events(self) -> dict[str, int]:
        """How many facts of each predicate are true."""
        return {name: extent.facts - extent.false for name, extent in self.extents.items()}

    def after(
        self,
        added: Mapping[str, Extent],
        entities: Mapping[str, int],
        files: Sequence[FileSpan],
        model: CausalLogicModel,
    ) -> Summary:
        """The totals after a load that `added` these facts. `entities` and `files` are all the model's by then."""
        total = Summary(joined(self.extents, added), entities)
        events = total.events
        for name, state in model.states.items():
            # Context is often stated once, as a log begins, and is no less known for having stayed as it was.
            own = () if state.context else (name, *(change.name for change in state.changes))
            events[name] = sum(total.extents[one].facts for one in own if one in total.extents)
        return replace(total, coverage=covered(files, events, model.clock))

    def to_json(self) -> str:
        return json.dumps({"extents": self.extents, "entities": self.entities, "coverage": self.coverage})

    @staticmethod
    def from_json(text: str) -> Summary:
        parts = json.loads(text)
        return Summary(
            {name: Extent(*extent) for name, extent in parts["extents"].items()},
            parts["entities"],
            {name: [(first, last) for first, last in spans] for name, spans in parts["coverage"].items()},
        )


@dataclass(frozen=True, slots=True)
class Load:
    """`added` counts the facts that it has once it is published. `coverage` is what its own files span, in ticks."""

    number: int
    state: State
    files: tuple[str, ...]
    added: int
    already_known: int
    created: datetime
    coverage: Mapping[str, list[Span]]
    fingerprint: str = field(repr=False)
    contents: Summary = field(repr=False)


class Outcome(NamedTuple):
    """A new load, the number of its rows that only repeated another, and the model's totals with it."""

    load: Load
    repeated: int
    total: Summary


def summary_at(transaction: Transaction, name: str, load: int) -> Summary:
    """The totals of a model's loads up to this published one."""
    if not load:
        return Summary()
    rows = transaction.run("facts/summary", model=name, published=load)
    if not rows:
        raise taken_back(name)
    return Summary.from_json(rows[0]["summary"])


def taken_back(name: str) -> DatabaseUnavailable:
    return DatabaseUnavailable(f"facts of {quoted(name)} were taken back while they were being read; ask again.")


def nothing_to_take_back(name: str) -> InputError:
    return InputError(f"{quoted(name)} has no load to take back.")
