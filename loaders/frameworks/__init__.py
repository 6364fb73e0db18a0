"""Argumentation frameworks as files, in the format that the suffix names."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from kb import files
from kb.argumentation.framework import Framework
from kb.errors import InputError, Place, quoted

from ..text import read_text
from . import af, apx, tgf

_FORMATS: dict[str, tuple[Callable[[str, str], Framework], Callable[[Framework], str]]] = {
    ".af": (af.from_text, af.to_text),
    ".i23": (af.from_text, af.to_text),
    ".apx": (apx.from_text, apx.to_text),
    ".tgf": (tgf.from_text, tgf.to_text),
}
SUFFIXES = tuple(_FORMATS)


def read(path: Path) -> Framework:
    return from_text(read_text(path), files.suffix(path), str(path))


def from_text(text: str, suffix: str, name: str = "framework") -> Framework:
    reader, _ = _FORMATS[_known(suffix, Place(name))]
    if not text.strip():
        raise InputError("this file is empty", Place(name, 1))
    return reader(text, name)


def to_text(framework: Framework, suffix: str) -> str:
    """The framework as a file that reads back the same."""
    suffix = _known(suffix)
    if framework.states and suffix != ".apx":
        raise InputError(f"a {suffix} file cannot hold the states of a probabilistic framework; use .apx")
    _, writer = _FORMATS[suffix]
    return writer(framework)


def _known(suffix: str, place: Place | None = None) -> str:
    dotted = "." + suffix.lower().removeprefix(".")
    if dotted not in _FORMATS:
        raise InputError(f"a framework's file ends in one of {', '.join(SUFFIXES)}, not {quoted(suffix)}", place)
    return dotted
