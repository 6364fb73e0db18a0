"""What can go wrong, sorted by whose move it is next."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

_EXCERPT = 100
# The keywords whose flag is another word.
_FLAGS = {"first": "from", "last": "to", "parameters": "param"}
# An entry for each command that is running. It is not a context variable, which a solver's threads would not see.
_commands: list[None] = []


@dataclass(frozen=True, slots=True)
class Place:
    """A position in something the user wrote. Lines and columns count from 1, and 0 is unknown."""

    source: str
    line: int = 0
    column: int = 0
    text: str = ""
    width: int = 1

    def __str__(self) -> str:
        return ":".join([self.source, *(str(number) for number in (self.line, self.column) if number)])

    def excerpt(self) -> str:
        """The line with the place underlined, cut to fit a terminal."""
        if not (self.text and self.column):
            return ""
        skipped = max(0, self.column - _EXCERPT + 20)
        shown = self.text[skipped : skipped + _EXCERPT].replace("\t", " ")
        indent = self.column - 1 - skipped
        return f"\n    {shown}\n    {' ' * indent}{'^' * max(1, min(self.width, len(shown) - indent))}"


class KbError(Exception):
    """Any failure that causal-kb can explain in a sentence."""

    exit_status = 1


class InputError(KbError):
    """A file, question or option is wrong. Nothing was changed."""

    exit_status = 2

    def __init__(self, cause: str, place: Place | None = None) -> None:
        super().__init__(f"{place}: {cause}{place.excerpt()}" if place else cause)
        self.cause = cause
        self.place = place


class ImpossibleEvidence(InputError):
    """The observations cannot all hold. `conflict` is a minimal set of them that cannot."""

    def __init__(self, conflict: Sequence[str]) -> None:
        verb = "cannot hold" if len(conflict) == 1 else "cannot hold together"
        super().__init__(f"impossible evidence: {'; '.join(conflict)} {verb} in this model")
        self.conflict = tuple(conflict)


class OverBudget(KbError):
    """An exact answer needs more time or memory than was allowed."""

    exit_status = 3


class DatabaseUnavailable(KbError):
    """Neo4j cannot be fetched, started, reached or signed in to. Trying again may help."""

    exit_status = 4


class KbWarning(UserWarning):
    """The answer stands, but probably not for the reason that the user expects."""


@contextmanager
def command_line() -> Iterator[None]:
    """Messages that are made within this block are for a user of the command line, and not of Python."""
    _commands.append(None)
    try:
        yield
    finally:
        _commands.pop()


def worded(*, python: str, command: str) -> str:
    """Whichever of two wordings suits the user. Call it where the message is made, never on import."""
    return command if _commands else python


def option(keyword: str, value: object = None) -> str:
    """An option for a message, perhaps with a value: its keyword in Python, and its flag on the command line.

    >>> option("first"), option("time_unit", "s"), option("header", False)
    ('first=', 'time_unit="s"', 'header=False')
    >>> with command_line():
    ...     option("first"), option("time_unit", "s"), option("header", False)
    ('--from', '--time-unit s', '--no-header')
    """
    flag = _FLAGS.get(keyword, keyword).replace("_", "-")
    if value is None:
        return worded(python=f"{keyword}=", command=f"--{flag}")
    if isinstance(value, bool):
        return worded(python=f"{keyword}={value}", command=f"--{flag}" if value else f"--no-{flag}")
    return worded(python=f"{keyword}={quoted(value) if isinstance(value, str) else value}", command=f"--{flag} {value}")


def quoted(name: str) -> str:
    """A user's name for a message, cut if it is very long."""
    return f'"{name}"' if len(name) <= _EXCERPT else f'"{name[:_EXCERPT]}..."'


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing if none is near.

    >>> suggestion("Falt", ["Fault", "Alert"])
    ' Did you mean "Fault"?'
    """
    from difflib import get_close_matches

    folded = {other[:_EXCERPT].casefold(): other for other in known}
    nearest = get_close_matches(name[:_EXCERPT].casefold(), folded, n=1)
    return f" Did you mean {quoted(folded[nearest[0]])}?" if nearest else ""


def unknown(kind: str, name: str, known: Iterable[str], place: Place | None = None) -> InputError:
    """The error for a name that is not among the known ones."""
    return InputError(f"unknown {kind} {quoted(name)}.{suggestion(name, known)}", place)
