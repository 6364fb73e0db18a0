"""Streaming a fact file, plain or gzipped, with whatever goes wrong told as an input error."""

from __future__ import annotations

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from kb.errors import InputError, Place, option
from kb.files import is_gzipped, read_errors

from .options import Options

LONGEST_LINE = 4 * 2**20
_BLOCK = 4 * 2**20


@contextmanager
def opened(path: Path, options: Options, newline: str | None = None) -> Iterator[IO[str]]:
    """The file as text. `newline` is as for `open`."""
    opener = gzip.open if is_gzipped(path) else open
    try:
        with read_errors(path), opener(path, "rt", encoding=options.encoding, newline=newline) as file:
            yield file
    except UnicodeError:
        advice = f"save it as UTF-8, or name its encoding with {option('encoding')}"
        raise InputError(f"this text is not in the expected encoding; {advice}", Place(str(path))) from None


def blocks(path: Path, options: Options, newline: str | None = None) -> Iterator[tuple[int, str]]:
    """The text in blocks of whole lines, each with the number of its first line."""
    with opened(path, options, newline) as file:
        line = 1
        while text := file.read(_BLOCK):
            rest = file.readline(LONGEST_LINE)
            if len(rest) == LONGEST_LINE:
                raise InputError(f"a line may hold {LONGEST_LINE >> 20} MB", Place(str(path), line + text.count("\n")))
            text += rest
            yield line, text
            line += text.count("\n") or text.count("\r")
