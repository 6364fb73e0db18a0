"""The private Neo4j: one for each `KB_HOME`, started on demand and left running.

Every command that uses the database passes through here, so what only a start needs is imported only then.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from kb.errors import DatabaseUnavailable
from kb.server import ports, process
from kb.server.home import Home, create, locate


@dataclass(frozen=True, slots=True)
class Address:
    """How to reach a Neo4j and sign in to it."""

    uri: str
    username: str
    password: str = field(repr=False)
    browser_url: str


@dataclass(frozen=True, slots=True)
class Status:
    """A server that is still starting is `running`. `address` is None if there is none, or its folder is gone."""

    running: bool
    pid: int | None
    home: Path
    address: Address | None


def _to_stderr(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def ensure_running(
    home: Path | None = None,
    *,
    pages: Callable[[], Mapping[str, str]] = dict,
    notify: Callable[[str], None] = _to_stderr,
) -> Address:
    """The address of the home's server, which is first fetched and started if need be.

    `pages` gives the text of each file to serve under /browser/kb/, in which `{{BASE}}` stands for that folder's URL.
    It is called only when the server starts.
    """
    layout = locate(home)
    with _explaining_file_errors(layout):
        if not process.ready(layout):
            from kb.server.startup import start

            start(layout, pages, notify)
        return _address(layout)


def stop(home: Path | None = None) -> bool:
    """Stop the home's server, and say whether there was one. Its data stay."""
    from filelock import FileLock

    layout = locate(home)
    with _explaining_file_errors(layout):
        if not process.search(layout):
            return False
        # The folder may have been deleted under a running server.
        create(layout)
        with FileLock(layout.lock):
            layout.pid.unlink(missing_ok=True)
            for server in process.search(layout):
                process.end(server, layout)
    return True


def status(home: Path | None = None) -> Status:
    """Whether the home's server runs, and where. This changes nothing."""
    layout = locate(home)
    server = process.ready(layout) or next(iter(process.search(layout)), None)
    if server is None:
        return Status(running=False, pid=None, home=layout.root, address=None)
    with _explaining_file_errors(layout):
        address = None if process.was_deleted(layout) else _address(layout)
    return Status(running=True, pid=server.pid, home=layout.root, address=address)


def _address(home: Home) -> Address:
    kept = ports.kept(home)
    return Address(
        # Not "localhost", which may mean ::1 first, where another program could be listening.
        uri=f"bolt://{ports.LOOPBACK}:{kept.bolt}",
        username="neo4j",
        password=home.password.read_text(encoding="utf-8").strip(),
        browser_url=f"http://localhost:{kept.http}/browser/",
    )


@contextmanager
def _explaining_file_errors(home: Home) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DatabaseUnavailable(
            f"Cannot use {error.filename or home.root} ({error.strerror}): "
            "set KB_HOME to a folder of your own that is writable and has room."
        ) from error
