"""Names as numbers, so that events can be the rows of an array.

An event's row is its predicate, its arguments padded with zeros to the model's greatest number, and its tick. The row
without the tick is its *key*.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from kb.clm.facts.joins import Ints, Mask
from kb.clm.model import CausalLogicModel, Event


class Numbering:
    """Numbers are given out as names are met. The model's own come first, so they are the same in every numbering."""

    def __init__(self, model: CausalLogicModel) -> None:
        self.predicates = list(model.predicates.values())
        self.width = 1 + max(len(predicate.types) for predicate in self.predicates)
        self._names = list(model.predicates)
        self._changes: dict[str | None, Ints] = {}
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self.numbers([constant for _, args in model.constants for constant in args if constant is not None])

    def __getitem__(self, name: str) -> int:
        return self._numbers[name]

    def forms(self, *forms: str) -> Mask:
        """For each predicate, whether it has one of these forms."""
        return np.isin(self._forms, forms)

    @cached_property
    def _forms(self) -> np.typing.NDArray[np.str_]:
        return np.array([predicate.form for predicate in self.predicates])

    @cached_property
    def is_context(self) -> Mask:
        return np.array([predicate.context for predicate in self.predicates])

    @cached_property
    def is_implied(self) -> Mask:
        """The ends of signals, which say nothing that the start of the next value does not."""
        return self.forms("ends") & self.forms("signal")[self.changes(None)]

    def changes(self, change: str | None) -> Ints:
        """For each predicate, the `starts` or `ends` of its state, or with None that state. Any other stays itself."""
        if change not in self._changes:
            names = (f"{change} {p.state}" if change and p.state else p.state or p.name for p in self.predicates)
            self._changes[change] = np.array([self._numbers[name] for name in names])
        return self._changes[change]

    def numbers(self, names: Sequence[str]) -> Ints:
        for name in dict.fromkeys(names):
            if name not in self._numbers:
                self._numbers[name] = len(self._names)
                self._names.append(name)
        return np.fromiter(map(self._numbers.__getitem__, names), np.int64, len(names))

    def names(self, numbers: Iterable[int]) -> list[str]:
        return [self._names[number] for number in numbers]

    def rows(self, events: Iterable[Event]) -> Ints:
        listed, padding = list(events), self._names[:1] * self.width
        names = [name for event in listed for name in (event.predicate, *event.args, *padding)[: self.width]]
        return np.column_stack([self.numbers(names).reshape(-1, self.width), np.array([e.tick for e in listed], int)])

    def events(self, rows: Ints) -> list[Event]:
        names, ends = self._names, [1 + len(predicate.types) for predicate in self.predicates]
        return [Event(names[r[0]], tuple([names[n] for n in r[1 : ends[r[0]]]]), r[-1]) for r in rows.tolist()]

    def ranks(self, rows: Ints) -> Ints:
        """The rows as a tick and each name's place in the alphabet, which compare alike under any numbering."""
        used = np.flatnonzero(np.bincount(rows[:, :-1].ravel()))
        names, place = self.names(used.tolist()), np.zeros(len(self._names), np.int64)
        place[used[sorted(range(len(names)), key=names.__getitem__)]] = np.arange(len(used))
        return np.column_stack([rows[:, -1], place[rows[:, :-1]]])

    def order(self, rows: Ints) -> Ints:
        """The positions of the events by time, and within a tick by name."""
        return np.lexsort(self.ranks(rows).T[::-1])
