"""What a file's name says of it, and what to tell the user when it cannot be read or written."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kb.errors import InputError, Place

File = str | os.PathLike[str]


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if is_gzipped(path) else path


def suffix(path: File) -> str:
    """The end of the name, in lower case and without any .gz."""
    return _unpacked(Path(path)).suffix.lower()


def stem(path: File) -> str:
    return _unpacked(Path(path)).stem


@contextmanager
def read_errors(path: File) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}", Place(str(path))) from None


@contextmanager
def write_errors(path: File) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror or error}", Place(str(path))) from None
