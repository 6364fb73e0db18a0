"""The facts of a model that has no database: one frame, which loads reach by the same checks as they do the graph."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from kb.clm.facts.coverage import FileSpan, spanned
from kb.clm.facts.source import Columns, FactTable, frame_schema
from kb.clm.model import CausalLogicModel
from kb.clm.time import LARGEST_TICK, Span, overlap
from kb.store.facts.summary import Load, Outcome, Summary, nothing_to_take_back

if TYPE_CHECKING:
    import polars as pl

    from kb.store.facts.staging import LoadSource, Progress


@dataclass(frozen=True, eq=False)
class FrameFacts:
    """A model's facts without anything later than tick `until`. `whole` is None where there never were any.

    `summary` has the totals, whatever `until` is.
    """

    model: CausalLogicModel
    whole: pl.DataFrame | None
    summary: Summary
    until: int

    @cached_property
    def stated_coverage(self) -> dict[str, list[Span]]:
        cut = {name: overlap(spans, [(-LARGEST_TICK, self.until)]) for name, spans in self.summary.coverage.items()}
        return {name: spans for name, spans in cut.items() if spans}

    @property
    def span(self) -> Span | None:
        """The first and last tick of any stated event, whatever `until` is."""
        timed = [e for name, e in self.summary.extents.items() if self.model.predicates[name].kind != "static"]
        return (min(extent.first for extent in timed), max(extent.last for extent in timed)) if timed else None

    def count(self, type_name: str) -> int:
        """How many constants a type has, whatever `until` is."""
        return self.summary.entities.get(type_name, 0)

    def frame(self) -> pl.DataFrame:
        """Every fact as it was stated, with the columns of `frame_schema`."""
        import polars as pl

        if self.whole is None:
            return pl.DataFrame(schema=frame_schema(self.model))
        static = [name for name, predicate in self.model.predicates.items() if predicate.kind == "static"]
        return self.whole.filter((pl.col("tick") <= self.until) | pl.col("predicate").is_in(static))

    def frames(self) -> Iterator[pl.DataFrame]:
        """The facts in pieces, as the database gives its own. These are in memory already, so there is one."""
        yield self.frame()

    def table(self) -> FactTable:
        """The facts, indexed for reasoning."""
        return self._table

    @cached_property
    def _table(self) -> FactTable:
        return FactTable(
            self.model, () if self.whole is None else Columns.of_frame(self.whole), self.stated_coverage, self.until
        )


class FactsInMemory:
    """Each load's rows follow those of the one before it, so taking it back is cutting the frame short."""

    def __init__(self, name: str) -> None:
        self.loads: list[Load] = []
        self._name = name
        self._last_load = 0
        self._frame: pl.DataFrame | None = None
        self._totals = [Summary()]
        self._spans: list[list[FileSpan]] = []
        self._latest: FrameFacts | None = None

    def up_to(self, model: CausalLogicModel, until: int | None) -> FrameFacts:
        """The facts as they are now. Questions with the same `until` share them, and so their index."""
        last = LARGEST_TICK if until is None else until
        if self._latest is None or self._latest.until != last:
            self._latest = FrameFacts(model, self._frame, self._totals[-1], last)
        return self._latest

    def add(
        self,
        model: CausalLogicModel,
        sources: Sequence[LoadSource],
        first: int | None,
        last: int | None,
        report: Progress,
    ) -> Outcome:
        """Add the sources' facts as one load. `first` and `last` state the ends of each source's span."""
        import polars as pl

        from kb.store.facts.sifting import sift
        from kb.store.facts.spool import spool
        from kb.store.facts.staging import gathered, spread, staged

        before = self.up_to(model, None).frame()

        def near(part: pl.DataFrame) -> list[pl.DataFrame]:
            return [known.filter(pl.col("tick").is_between(part["tick"][0], part["tick"][-1]))]

        known = spread(before, model).rename({"holds": "stored"})
        with staged(self._name, model, sources, first, last, report) as facts, spool() as fresh:
            sifted = sift(facts, near, fresh, report)
            frame = pl.concat([before, *(gathered(part, model) for part in fresh)])
        files, own = [span for spans in (*self._spans, facts.spans) for span in spans], spanned(facts.spans)
        total = self._totals[-1].after(sifted.extents, _entities(model, frame), files, model)
        contents = Summary(sifted.extents, {}, own)
        number, counts = self._last_load + 1, (sifted.added, sifted.already_known)
        load = Load(number, "published", tuple(facts.sources), *counts, datetime.now(UTC), own, "", contents)
        self._last_load, self._frame, self._latest = number, frame, None
        self._totals.append(total)
        self._spans.append(facts.spans)
        self.loads.append(load)
        return Outcome(load, facts.rows - sum(counts), total)

    def take_back(self) -> Load:
        """Remove the latest load, and return it as it was."""
        if self._frame is None or not self.loads:
            raise nothing_to_take_back(self._name)
        load = self.loads.pop()
        self._totals.pop()
        self._spans.pop()
        self._frame, self._latest = self._frame.head(self._frame.height - load.added), None
        return load


def _entities(model: CausalLogicModel, frame: pl.DataFrame) -> dict[str, int]:
    """How many constants of each type the facts name."""
    import polars as pl

    named: dict[str, list[pl.Series]] = {}
    for (name,), facts in frame.partition_by("predicate", as_dict=True).items():
        for position, type_name in enumerate(model.predicates[name].types):
            named.setdefault(type_name, []).append(facts["args"].list.get(position))
    return {type_name: pl.concat(columns).n_unique() for type_name, columns in named.items()}
