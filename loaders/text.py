"""Getting at a file's content, plain or gzipped."""

from __future__ import annotations

import gzip
from pathlib import Path

from kb.errors import InputError, Place
from kb.files import is_gzipped, read_errors

LARGEST_MODEL_FILE = 256 * 2**20


def read_bytes(path: Path) -> bytes:
    """The content of a model file, unpacked if its name ends in .gz."""
    with read_errors(path), gzip.open(path) if is_gzipped(path) else path.open("rb") as file:
        content = file.read(LARGEST_MODEL_FILE + 1)
    if len(content) > LARGEST_MODEL_FILE:
        raise InputError(f"a model file may hold {LARGEST_MODEL_FILE >> 20} MB", Place(str(path)))
    return content


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with every line ending as a line feed."""
    content = read_bytes(path)
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        place = Place(str(path), content.count(b"\n", 0, error.start) + 1)
        raise InputError("this is not UTF-8 text; save the file as UTF-8", place) from None
