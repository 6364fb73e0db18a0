"""Adding facts to a causal logic model and exporting them, wherever they are kept."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from kb.api import formats
from kb.api.questions import Time
from kb.clm.model import CausalLogicModel
from kb.clm.plausibility import contradictions
from kb.clm.time import Span
from kb.errors import InputError, KbWarning, Place, option
from kb.files import File, suffix
from kb.logic.names import checked
from kb.logic.words import counted
from kb.store.facts.summary import Load

if TYPE_CHECKING:
    from kb.clm.facts.source import Facts
    from kb.store.facts.memory import FrameFacts
    from kb.store.facts.source import StoredFacts
    from kb.store.facts.staging import Progress, Source

    # It keeps the sources' facts, and gives their load and the number of rows that only repeated another.
    Add = Callable[[CausalLogicModel, Sequence[Source], int | None, int | None, Progress], tuple[Load, int]]


@dataclass(frozen=True, slots=True)
class FactsAdded:
    """`added` and `already_known` count distinct facts, and `repeated` the rows that said one of them again.

    `coverage` is what this load covers: for each logged predicate, its spans in ticks. `skipped` counts the rows
    that `where` left out, and the lines that `pattern` did not match.
    """

    added: int
    already_known: int
    load: int
    coverage: Mapping[str, Sequence[Span]]
    repeated: int = 0
    skipped: int = 0

    def __str__(self) -> str:
        known = f", {self.already_known:,} already known" * bool(self.already_known)
        repeated = f", {counted(self.repeated, 'repeated row')} skipped" * bool(self.repeated)
        skipped = f", {counted(self.skipped, 'row')} skipped for not matching" * bool(self.skipped)
        return f"Load {self.load}: {counted(self.added, 'fact')} added{known}{repeated}{skipped}."


def add_facts(
    add: Add,
    model: CausalLogicModel,
    *sources: Any,
    first: Time | None = None,
    last: Time | None = None,
    progress: Progress | None = None,
    **layout: Any,
) -> FactsAdded:
    """Read the sources for `add`. The keywords of `layout` are the fields of the reader's `Options`."""
    from kb.store.facts.staging import Source

    reader = formats.loader("facts")
    if not sources:
        raise InputError("name at least one file of facts.")
    if (predicate := layout.get("predicate")) is not None:
        predicate = layout["predicate"] = checked(predicate)
        if predicate not in model.predicates:
            raise formats.loader("facts.rows").undeclared(predicate, model)
    options = reader.Options(**layout)
    start = None if first is None else reader.bound(first, model.clock, options, Place(option("first")))
    end = None if last is None else reader.bound(last, model.clock, options, Place(option("last")), upper=True)
    if start is not None and end is not None and start > end:
        raise InputError(f"{option('first')} is later than {option('last')}")
    reading = reader.Reader(model, options)
    read = [Source(reader.name_of(source), reading.read(source), predicate) for source in sources]
    load, repeated = add(model, read, start, end, progress or (lambda *_: None))
    return FactsAdded(load.added, load.already_known, load.number, load.coverage, repeated, reading.skipped)


def warn_of_contradictions(model: CausalLogicModel, facts: StoredFacts | FrameFacts) -> None:
    """Warn where the model's priors make the number of logged events absurd."""
    counts = {name: extent.facts - extent.false for name, extent in facts.summary.extents.items()}
    for sentence in list(contradictions(model, cast("Facts", facts), counts))[:3]:
        warnings.warn(sentence, KbWarning, stacklevel=4)


def export_facts(model: CausalLogicModel, facts: StoredFacts | FrameFacts, path: File) -> int:
    """Write every fact as .csv, .tsv, .jsonl, .parquet or .facts, perhaps with .gz, and return their number."""
    writer = formats.loader("facts.export")
    if suffix(path) == ".facts":
        writer.write_literals((fact for page in facts.pages() for fact in page.facts()), model, Path(path))
    else:
        writer.write_facts((page.frame() for page in facts.pages()), model, Path(path))
    in_one_file = {name: [facts.span] for name in facts.summary.extents if model.predicates[name].kind == "logged"}
    if facts.coverage != in_one_file:
        warnings.warn(
            "a fact file does not record coverage: loaded again, this one covers each of its logs from its first time "
            "to its last, which the stored loads do not.",
            KbWarning,
            stacklevel=3,
        )
    return sum(extent.facts for extent in facts.summary.extents.values())
