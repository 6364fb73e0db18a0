"""Which loader reads which file. Loaders are imported only when a file needs one."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, TypeVar

from kb.errors import InputError, Place, option
from kb.files import File, suffix, write_errors

if TYPE_CHECKING:
    from kb.clm.time import Clock

LOADERS = {
    ".scm": "scm",
    ".clm": "clm",
    ".xml": "openpsa",
    ".bif": "bif",
    ".tweety": "tweety",
    ".txt": "tweety",
    ".af": "frameworks",
    ".i23": "frameworks",
    ".apx": "frameworks",
    ".tgf": "frameworks",
}
FACT_FILES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".facts")
_OPTIONS = {"coupling": ("scm", "bif"), "mission_time": ("openpsa",)}


class ReaderOptions(TypedDict, total=False):
    """The keywords that say how to read a source of facts, for editors to complete. docs/facts.md describes each.

    They go unchanged to the reader's `Options`, which has their defaults and checks, but is slow to import.
    """

    predicate: str | None
    columns: str | Sequence[str] | None
    where: str | Sequence[str] | Mapping[str, Any] | None
    pattern: str | None
    sheet: str | None
    date_order: str | None
    time_unit: str | None
    time_format: str | None
    time_zone: str | None
    year: int | str | None
    separator: str | None
    header: bool
    encoding: str


class Tabular(Protocol):
    def rows(self) -> Sequence[Mapping[str, Any]]: ...


Table = TypeVar("Table", bound=Tabular)


def loader(name: str) -> Any:
    return import_module(f"kb.loaders.{name}")


def is_model_file(text: str) -> bool:
    """Whether a MODEL argument names a file rather than a stored model."""
    return suffix(text) in LOADERS or (os.sep in text and os.path.isfile(text))


def is_fact_file(text: str, has_layout: bool) -> bool:
    """Whether an argument that may name a model names a file of facts. A log's name may end in anything, or nothing."""
    if suffix(text) in LOADERS and suffix(text) != ".txt":
        return False
    return suffix(text) in FACT_FILES or sum(map(bool, (suffix(text), has_layout, os.path.isfile(text)))) > 1


def bound(time: str | int | date, clock: Clock, place: Place, *, upper: bool = False) -> int:
    """`Clock.bound`, for a time in any spelling that a fact file may have. The reader is slow to import."""
    with suppress(InputError):
        return clock.bound(time, place, upper=upper)
    reader = loader("facts")
    return int(reader.bound(time, clock, reader.Options(), place, upper=upper))


def parse(files: Sequence[File], **options: Any) -> Any:
    """The causal model, causal logic model or framework in the files."""
    paths = [Path(file).expanduser() for file in files]
    if not paths:
        raise InputError("name a model file")
    for path in paths:
        if suffix(path) not in LOADERS:
            raise InputError(f"a model file's name ends in one of {', '.join(LOADERS)}", Place(str(path)))
        if len(paths) > 1 and suffix(path) != ".xml":
            raise InputError(
                "only an Open-PSA model can span several files; load these one at a time", Place(str(path))
            )
    name = LOADERS[suffix(paths[0])]
    chosen = {keyword: value for keyword, value in options.items() if value is not None}
    for keyword in chosen:
        if name not in _OPTIONS[keyword]:
            raise InputError(f"{option(keyword)} means nothing for this kind of file", Place(str(paths[0])))
    return loader(name).read(*paths, **chosen)


def write_text(path: File, text: str) -> None:
    with write_errors(path):
        Path(path).write_text(text, encoding="utf-8")


def written(result: Table, out: File | None) -> Table:
    """The result, after writing its rows to `out`, if there is one, as .csv, .tsv, .jsonl or .parquet."""
    if out:
        loader("facts.export").write_rows(result.rows(), Path(out))
    return result
