"""What a user can say about a table of facts that the table does not."""

from __future__ import annotations

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from kb.clm.time import Clock
from kb.errors import InputError, quoted

DATE_ORDERS = ("dmy", "mdy", "ymd")
NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


@dataclass(frozen=True, slots=True)
class Options:
    """`time_unit` says that numbers in the time column count from the Unix epoch in that unit, and not in ticks.

    `tick` is for `survey` alone, since a model has its own.
    """

    predicate: str | None = None
    columns: str | Sequence[str] | None = None
    date_order: str | None = None
    time_unit: str | None = None
    separator: str | None = None
    header: bool = True
    encoding: str = "utf-8-sig"
    tick: Clock | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"--date-order is one of {', '.join(DATE_ORDERS)}")
        if self.time_unit not in (None, *NANOSECONDS):
            raise InputError(f"--time-unit is one of {', '.join(NANOSECONDS)}")
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n'):
            raise InputError(r"--separator is one ASCII character, or \t for a tab")
        try:
            "".encode(codecs.lookup(self.encoding).name)
        except LookupError:
            raise InputError(f"unknown encoding {quoted(self.encoding)}") from None

    @property
    def delimiter(self) -> str | None:
        return "\t" if self.separator in (r"\t", "tab") else self.separator

    @property
    def listed(self) -> list[str]:
        """The entries of `columns`."""
        entries = self.columns.split(",") if isinstance(self.columns, str) else self.columns or ()
        return [str(entry).strip() for entry in entries]
