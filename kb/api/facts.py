"""Adding facts to a causal logic model and exporting them, wherever they are kept."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack, cast

from kb.api import formats
from kb.api.formats import ReaderOptions
from kb.api.questions import Time
from kb.clm.facts.coverage import uncovered
from kb.clm.facts.plausibility import contradictions
from kb.clm.model import CausalLogicModel
from kb.clm.time import Clock, Span
from kb.errors import InputError, KbWarning, Place, option
from kb.files import File
from kb.logic.names import checked
from kb.logic.words import counted
from kb.store.facts.summary import Outcome
from kb.views.coverage import SpelledSpans, coverage_sentences, in_times
from kb.views.text import harmless

if TYPE_CHECKING:
    from kb.clm.facts.source import FactSource
    from kb.store.facts.memory import FrameFacts
    from kb.store.facts.source import StoredFacts
    from kb.store.facts.staging import LoadSource, Progress

    # What keeps a load: in memory, or in the database.
    Add = Callable[[CausalLogicModel, Sequence[LoadSource], int | None, int | None, Progress], Outcome]


@dataclass(frozen=True, slots=True)
class FactsAdded:
    """`added` and `already_known` count distinct facts, and `repeated` the rows that said one of them again.

    `skipped` counts the rows that `where` left out, and the lines that `pattern` did not match.

    `coverage` has, for each logged predicate, what this load's own files span, in ticks. `covered` has all that the
    model now covers, and `unknown` the rest of the time from its first covered tick to its last. Those two are in
    dates, if the model has any.
    """

    added: int
    already_known: int
    load: int
    coverage: Mapping[str, Sequence[Span]]
    covered: SpelledSpans
    unknown: SpelledSpans
    repeated: int = 0
    skipped: int = 0

    def __str__(self) -> str:
        known = f", {self.already_known:,} already known" * bool(self.already_known)
        repeated = f", {counted(self.repeated, 'repeated row')} skipped" * bool(self.repeated)
        skipped = f", {counted(self.skipped, 'row')} skipped for not matching" * bool(self.skipped)
        added = f"Load {self.load}: {counted(self.added, 'fact')} added{known}{repeated}{skipped}."
        return harmless("\n".join([added, *coverage_sentences(self.covered, self.unknown)]))


def add_facts(
    add: Add,
    model: CausalLogicModel,
    *sources: Any,
    first: Time | None = None,
    last: Time | None = None,
    progress: Progress | None = None,
    **layout: Unpack[ReaderOptions],
) -> FactsAdded:
    """Read the sources for `add`."""
    from kb.store.facts.staging import LoadSource

    reader = formats.loader("facts")
    if not sources:
        raise InputError("name at least one file of facts.")
    if (predicate := layout.get("predicate")) is not None:
        predicate = layout["predicate"] = checked(predicate)
        if predicate not in model.predicates:
            raise formats.loader("facts.rows").undeclared(predicate, model)
    options = reader.Options(**layout, tick=None)
    start, end = stated_ends(first, last, model.clock, options)
    reading = reader.Reader(model, options)
    read = [LoadSource(reader.name_of(source), reading.read(source), predicate) for source in sources]
    load, repeated, total = add(model, read, start, end, progress or (lambda *_: None))
    logged = [
        name for name, declared in model.predicates.items() if declared.kind == "logged" and not declared.is_change
    ]
    covered, unknown = (
        in_times(spans, logged, model.clock) for spans in (total.coverage, uncovered(total.coverage, logged))
    )
    counts = load.added, load.already_known
    return FactsAdded(*counts, load.number, load.coverage, covered, unknown, repeated, reading.skipped)


def stated_ends(first: Time | None, last: Time | None, clock: Clock, options: Any) -> tuple[int | None, int | None]:
    """The ticks at which the user says that a log starts and ends, read as the reader's `options` read its times."""
    reader = formats.loader("facts")
    start = None if first is None else reader.bound(first, clock, options, Place(option("first")))
    end = None if last is None else reader.bound(last, clock, options, Place(option("last")), upper=True)
    if start is not None and end is not None and start > end:
        raise InputError(f"{option('first')} is later than {option('last')}")
    return start, end


def warn_of_contradictions(model: CausalLogicModel, facts: StoredFacts | FrameFacts) -> None:
    """Warn where the model's priors make the number of logged events absurd."""
    for sentence in list(contradictions(model, cast("FactSource", facts), facts.summary.events))[:3]:
        warnings.warn(sentence, KbWarning, stacklevel=4)


def export_facts(model: CausalLogicModel, facts: StoredFacts | FrameFacts, path: File) -> int:
    """Write every fact as .csv, .tsv, .jsonl, .parquet or .facts, perhaps with .gz, and return their number."""
    writer = formats.loader("facts.export")
    span = writer.write_facts(facts.frames(), model, Path(path))
    named = [model.predicates[name] for name in facts.summary.extents]
    if facts.stated_coverage != {one.state or one.name: [span] for one in named if one.kind == "logged"}:
        warnings.warn(
            "a fact file does not record coverage. Loaded again, this one covers each logged predicate in it from its "
            "first time to its last, which is not what the model covers now. To keep a gap or a stated span, load "
            f"each part with {option('first')} and {option('last')}.",
            KbWarning,
            stacklevel=3,
        )
    return sum(extent.facts for extent in facts.summary.extents.values())
