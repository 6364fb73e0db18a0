"""A private Neo4j for the benchmarks, and stored models with no answers to reuse."""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

import kb
from kb.server import private


@cache
def _temporary_home() -> Path:
    home = Path(tempfile.mkdtemp(prefix="kb-benchmarks-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    atexit.register(private.stop, home)
    return home


def use(home: Path | None = None) -> None:
    """Point this process and its children at a home, by default a temporary one. A server started here ends here."""
    if home and not private.status(home).running:
        atexit.register(private.stop, home)
    os.environ.pop("NEO4J_URI", None)
    os.environ["KB_HOME"] = str((home or _temporary_home()).resolve())
    connection.cache_clear()
    connection()


@cache
def connection() -> kb.Base:
    base = kb.connect()
    atexit.register(base.close)
    return base


def fresh(name: str) -> kb.Model:
    """A new handle on a stored model, after dropping its answers."""
    base = connection()
    for answer in base.list(name, top=1000).answers:
        if answer["command"] != "load":
            base.drop(answer["id"])
    return base.model(name)
