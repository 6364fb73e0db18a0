"""Tables kept on disk between the passes of a load, so that memory holds only one at a time."""

from __future__ import annotations

import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

import polars as pl

from kb.errors import KbError


class Spool:
    """Tables filed under numbers."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._end = 0
        self._pieces: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def add(self, key: int, table: pl.DataFrame) -> None:
        content = io.BytesIO()
        table.write_ipc(content, compression="lz4")
        with _explaining():
            self._file.seek(self._end)
            size = self._file.write(content.getbuffer())
            self._file.flush()
        self._pieces[key].append((self._end, size))
        self._end += size

    def __iter__(self) -> Iterator[pl.DataFrame]:
        """For each number in order, its tables as one."""
        for key in sorted(self._pieces):
            yield pl.concat(self._read(*piece) for piece in self._pieces[key])

    def _read(self, start: int, size: int) -> pl.DataFrame:
        self._file.seek(start)
        return pl.read_ipc(self._file.read(size))


@contextmanager
def spool() -> Iterator[Spool]:
    """Its file has no name, so not even a killed process leaves it behind."""
    with _explaining():
        file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        yield Spool(file)
    finally:
        # Closing repeats a write that has failed already.
        with suppress(OSError):
            file.close()


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise KbError(
            f"cannot write a temporary file ({error.strerror}); make room, or set TMPDIR to a folder that has some."
        ) from error
