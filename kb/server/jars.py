"""Neo4j's jars: the list of them, and a cache that holds only those that match it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from kb.errors import DatabaseUnavailable
from kb.server.download import Download, download
from kb.server.home import APPLICATION


@dataclass(frozen=True, slots=True)
class Jar:
    sha256: str
    size: int
    path: str
    """Its place in a Maven repository."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass(frozen=True, slots=True)
class Release:
    """A list of jars, and the folder that keeps them for all of a user's homes."""

    jars: Sequence[Jar]
    folder: Path

    @property
    def lib(self) -> Path:
        return self.folder / "lib"

    @property
    def browser(self) -> Path:
        return next(self.file(jar) for jar in self.jars if _is_browser(jar))

    def file(self, jar: Jar) -> Path:
        # Neo4j serves only the first `browser` folder on its class path, and that must be the one with our pages.
        return (self.folder if _is_browser(jar) else self.lib) / jar.name


def pinned() -> Release:
    """The release in jars.txt."""
    rows = [line.split() for line in (files("kb.server") / "jars.txt").read_text().splitlines() if line[0] != "#"]
    jars = tuple(Jar(sha256, int(size), path) for sha256, size, path in rows)
    # Every jar in the folder goes on the class path, so another list needs another folder.
    digest = hashlib.sha256("".join(jar.sha256 for jar in jars).encode()).hexdigest()
    return Release(jars, user_cache_path(APPLICATION, appauthor=False) / f"neo4j-{digest[:12]}")


def fetch(release: Release, notify: Callable[[str], None]) -> None:
    """Download whichever jars are missing or damaged."""
    try:
        if not _wanted(release):
            return
        release.lib.mkdir(parents=True, exist_ok=True)
        with FileLock(release.folder / "lock"):
            # Another first run may have fetched them while this one waited.
            if wanted := _wanted(release):
                megabytes = sum(jar.size for jar in wanted) / 1e6
                notify(f"Fetching Neo4j Community ({megabytes:.0f} MB, once) into {release.folder}")
                base = _repository()
                download([Download(f"{base}/{jar.path}", jar.sha256, jar.size, release.file(jar)) for jar in wanted])
    except OSError as error:
        raise DatabaseUnavailable(
            f"Cannot keep Neo4j's files in {release.folder} ({error.strerror}): make it writable, with 300 MB free."
        ) from error


def _repository() -> str:
    from jgo.constants import MAVEN_CENTRAL_URL

    return str(os.environ.get("KB_MAVEN_URL") or MAVEN_CENTRAL_URL).rstrip("/")


def _is_browser(jar: Jar) -> bool:
    return jar.name.startswith("neo4j-browser-")


def _wanted(release: Release) -> list[Jar]:
    with ThreadPoolExecutor() as pool:
        found = pool.map(_sha256, map(release.file, release.jars))
        return [jar for jar, sha256 in zip(release.jars, found, strict=True) if sha256 != jar.sha256]


def _sha256(file: Path) -> str | None:
    try:
        with file.open("rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()
    except FileNotFoundError:
        return None
