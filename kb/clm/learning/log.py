"""The facts as learning reads them: constants as numbers, each predicate as one table, and the ticks that count.

A tick says something about a formula only if the log could have shown both the effect and every cause. Before the
model's start nothing happens, so those ticks are as well known as covered ones.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kb.clm.facts.coverage import Coverage
from kb.clm.facts.joins import Floats, Ints, distinct
from kb.clm.facts.numbering import Numbering
from kb.clm.facts.relation import Relation
from kb.clm.facts.source import Columns, statements
from kb.clm.facts.states import ENDS, ITSELF, STARTS, held
from kb.clm.grounding.match import Reading
from kb.clm.model import CausalFormula, CausalLogicModel
from kb.clm.time import ALWAYS, Span, merged, overlap
from kb.errors import unknown

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, slots=True)
class Blocks:
    """`keys` holds the effect's arguments in `columns`, which count as in the log's tables: from 1."""

    columns: tuple[int, ...]
    keys: Ints
    first: Ints
    last: Ints
    weight: Floats


@dataclass(frozen=True)
class Log:
    """`facts` has a table of the true facts of each predicate: the tick first, then the arguments, in that order.

    `constants` numbers the constants of each type, in the order of their names. A state has its real changes among
    the `facts`, and itself in `runs`: the arguments, then a first and a last tick. `circular` takes
    back the coins by which events would explain each other (`circularity`).
    """

    model: CausalLogicModel
    constants: Mapping[str, Mapping[str, int]]
    facts: Mapping[str, Ints]
    coverage: Coverage
    start: int
    runs: Mapping[str, Ints] = field(default_factory=dict)
    circular: Mapping[CausalFormula, Blocks] = field(default_factory=dict)

    @staticmethod
    def of(model: CausalLogicModel, frame: pl.DataFrame, coverage: Coverage) -> Log:
        """The log of a frame with the columns of `frame_schema`, and of its coverage as it was stated."""
        import polars as pl

        parts = {str(key[0]): part for key, part in frame.partition_by("predicate", as_dict=True).items()}
        for name in parts.keys() - model.predicates.keys():
            raise unknown("predicate", name, model.predicates)
        columns = {
            name: [part["args"].list.get(position) for position in range(len(model.predicates[name].types))]
            for name, part in parts.items()
        }
        named = _formula_constants(model)
        for name, arguments in columns.items():
            for type_name, column in zip(model.predicates[name].types, arguments, strict=True):
                named[type_name].update(column.unique())
        types = {type_name for predicate in model.predicates.values() for type_name in predicate.types}
        constants = {name: {constant: n for n, constant in enumerate(sorted(named[name]))} for name in types}
        enums = {name: pl.Enum(list(numbers)) for name, numbers in constants.items()}
        facts = {name: np.zeros((0, 1 + len(p.types)), np.int64) for name, p in model.predicates.items()}
        for name, part in ((name, part) for name, part in parts.items() if not model.predicates[name].state):
            typed = zip(columns[name], model.predicates[name].types, strict=True)
            numbers = [part["tick"], *(column.cast(enums[type_name]).to_physical() for column, type_name in typed)]
            table = np.column_stack([column.to_numpy().astype(np.int64) for column in numbers])
            facts[name] = distinct(table[part["holds"].to_numpy()])[0]
        ticks = [int(p["tick"].to_numpy().min()) for n, p in parts.items() if model.predicates[n].kind != "static"]
        spans = {name: merged(coverage.get(one.state or name, ())) for name, one in model.predicates.items()}
        runs, numbering = {}, Numbering(model)
        for name, state in model.states.items():
            own = (
                page
                for one in (state, *state.changes)
                if one.name in parts
                for page in Columns.of_frame(parts[one.name])
            )
            rows = held(state, statements(state, own, numbering), spans[name])
            for at, type_name in enumerate(state.types, 1):
                rows[:, at] = [constants[type_name][one] for one in numbering.names(rows[:, at].tolist())]
            true = [rows[(rows[:, 0] == about) & (rows[:, -1] > 0), 1:-1] for about in (ITSELF, STARTS, ENDS)]
            runs[name] = true[0]
            for change, events in zip(state.changes, true[1:], strict=True):
                facts[change.name] = distinct(np.roll(events[:, :-1], 1, axis=1))[0]
        return Log(model, constants, facts, spans, model.start_of_time(min(ticks, default=None)), runs)

    def number(self, type_name: str | None, name: str) -> int:
        """The number of a constant of some type, or with no type that of a predicate. A stranger matches nothing."""
        return (
            self._predicates[name] if type_name is None else self.constants[type_name].get(name, self.size(type_name))
        )

    def reading(self, start: int, most: float) -> Reading:
        """The log as the grounder reads it."""
        return Reading(lambda _: self._relation, lambda type_name: np.arange(self.size(type_name)), start, most)

    @cached_property
    def _predicates(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.model.predicates)}

    @cached_property
    def _relation(self) -> Relation:
        width, parts = max(table.shape[1] for table in self.facts.values()), []
        for name, table in self.facts.items():
            parts.append(np.zeros((len(table), width + 2), np.int64))
            parts[-1][:, : table.shape[1]], parts[-1][:, 0] = table, self._predicates[name]
            parts[-1][:, width:] = ALWAYS if self.model.predicates[name].kind == "static" else table[:, :1]
        for name, runs in self.runs.items():
            parts.append(np.zeros((len(runs), width + 2), np.int64))
            parts[-1][:, 0], parts[-1][:, width:] = self._predicates[name], runs[:, -2:]
            parts[-1][:, 1 : runs.shape[1] - 1] = runs[:, :-2]
        rows = np.concatenate(parts)
        return Relation(rows[:, :width], rows[:, width], rows[:, width + 1])

    def size(self, type_name: str) -> int:
        return len(self.constants[type_name])

    def known_after(self, predicate: str, first_lag: int, last_lag: int) -> list[Span]:
        """The ticks from which the predicate is known at every one of these lags. Context is never unknown."""
        if self.model.predicates[predicate].context:
            return [ALWAYS]
        known = merged([(ALWAYS[0], self.start - 1), *self.coverage[predicate]])
        return [(first + last_lag, last + first_lag) for first, last in known if first + last_lag <= last + first_lag]

    def observes(self, formula: CausalFormula) -> bool:
        """Whether a log can tell when the formula was active, and what came of it."""
        return all(self.model.predicates[c.predicate].kind != "open" for c in (*formula.causes, formula.effect))

    def usable(self, effect: str, formulas: Iterable[CausalFormula]) -> list[Span]:
        """The ticks at which the log covers the effect, and all logged causes of these formulas."""
        spans = overlap(self.coverage[effect], [(self.start, ALWAYS[1])])
        if state := self.model.predicates[effect].state:
            spans = overlap(spans, self.known_after(state, 1, 1))
        for formula in formulas:
            for cause in formula.causes:
                if cause.lag is not None and self.model.predicates[cause.predicate].kind != "open":
                    spans = overlap(spans, self.known_after(cause.predicate, cause.lag, cause.lag + formula.width - 1))
        return spans

    def events(self, predicate: str, spans: Sequence[Span]) -> Ints:
        """The true events of a predicate within some spans."""
        table = self.facts[predicate]
        return table[ticks_within(spans, table[:, 0], table[:, 0]) > 0]


def _formula_constants(model: CausalLogicModel) -> defaultdict[str, set[str]]:
    named: defaultdict[str, set[str]] = defaultdict(set)
    for predicate, args in model.constants:
        for constant, type_name in zip(args, model.predicates[predicate].types, strict=True):
            if constant is not None:
                named[type_name].add(constant)
    return named


def ticks_within(spans: Sequence[Span], first: Ints, last: Ints) -> Ints:
    """How many of the ticks from each `first` to its `last` lie in the spans."""
    count = np.zeros(len(first), np.int64)
    for low, high in spans:
        count += np.maximum(np.minimum(last, high) - np.maximum(first, low) + 1, 0)
    return count
