"""What a user can say about a table of facts that the table does not."""

from __future__ import annotations

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kb.clm.time import Clock, zone_named
from kb.errors import InputError, Place, option, quoted

DATE_ORDERS = ("dmy", "mdy", "ymd")
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


@dataclass(frozen=True, slots=True)
class Options:
    """The reader's options, which mean the same wherever facts are read. docs/facts.md describes each.

    `tick` is for `survey` alone, since a model has its own.
    """

    predicate: str | None = None
    columns: str | Sequence[str] | None = None
    date_order: str | None = None
    time_unit: str | None = None
    separator: str | None = None
    header: bool = True
    encoding: str = "utf-8-sig"
    time_format: str | None = None
    time_zone: str | None = None
    year: int | str | None = None
    where: str | Sequence[str] | Mapping[str, Any] | None = None
    pattern: str | None = None
    sheet: str | None = None
    tick: Clock | None = None

    def __post_init__(self) -> None:
        for name, choices in (("date_order", DATE_ORDERS), ("time_unit", (*NANOSECONDS, "tick"))):
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{option(name)} is one of {', '.join(choices)}")
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n'):
            raise InputError(rf"{option('separator')} is one ASCII character, or \t for a tab")
        try:
            "".encode(codecs.lookup(self.encoding).name)
        except LookupError:
            raise InputError(f"unknown encoding {quoted(self.encoding)}") from None
        if self.time_format and self.time_unit:
            raise InputError(f"give {option('time_format')} or {option('time_unit')}, and not both")
        if self.year is not None and not re.fullmatch(r"[1-9]\d{3}(-(0[1-9]|1[0-2]))?", str(self.year)):
            raise InputError(f"{option('year')} is a year, or the log's first month, as in 2025-12")
        self.zone(Clock())
        self.conditions()

    @property
    def delimiter(self) -> str | None:
        return "\t" if self.separator in (r"\t", "tab") else self.separator

    @property
    def listed(self) -> list[str]:
        """The entries of `columns`."""
        entries = self.columns.split(",") if isinstance(self.columns, str) else self.columns or ()
        return [str(entry).strip() for entry in entries]

    def zone(self, clock: Clock) -> str | None:
        """The zone of times that carry none."""
        return clock.zone if self.time_zone is None else zone_named(self.time_zone, Place(option("time_zone")))

    def conditions(self) -> dict[tuple[str, bool], list[Any]]:
        """The values that `where` gives for each column, which a row must have one of (True) or none of (False)."""
        if isinstance(self.where, Mapping):
            return {(name, True): [*v] if isinstance(v, list | tuple | set) else [v] for name, v in self.where.items()}
        found: dict[tuple[str, bool], list[Any]] = {}
        for entry in [self.where] if isinstance(self.where, str) else self.where or ():
            if not (match := re.fullmatch(r"(?s)(.+?)(!?)=(.*)", str(entry))):
                raise InputError(f"{option('where')} takes COLUMN=VALUE or COLUMN!=VALUE, and not {quoted(str(entry))}")
            found.setdefault((match[1].strip(), not match[2]), []).append(match[3].strip())
        return found
