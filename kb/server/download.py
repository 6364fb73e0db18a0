"""Downloading files in parallel. A file gets its name only once its hash is right."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from threading import Event

import requests
from requests.adapters import HTTPAdapter, Retry
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

from kb.errors import DatabaseUnavailable

_THREADS = 8
_CHUNK = 1 << 16
_TIMEOUT_SECONDS = (10, 30)
_RETRY = Retry(total=2, backoff_factor=0.2, status_forcelist=(429, 500, 502, 503, 504), raise_on_status=False)


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    sha256: str
    size: int
    file: Path


def download(wanted: Sequence[Download]) -> None:
    """Fetch them all, with a progress bar on stderr. After a failure, those that arrived whole are kept."""
    console = Console(stderr=True)
    columns = BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn()
    progress = Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
    bar = progress.add_task("", total=sum(item.size for item in wanted))
    abandoned = Event()

    def fetch(item: Download) -> None:
        draft = item.file.with_suffix(".part")
        digest = hashlib.sha256()
        try:
            with draft.open("wb") as file:
                for chunk in _chunks(session, item):
                    if abandoned.is_set():
                        return
                    file.write(chunk)
                    digest.update(chunk)
                    progress.advance(bar, len(chunk))
                    if file.tell() > item.size:
                        break
            if digest.hexdigest() != item.sha256:
                raise _failure(item, "it does not match its SHA-256, so it was discarded", "try again")
            draft.replace(item.file)
        finally:
            draft.unlink(missing_ok=True)

    with requests.Session() as session, progress, ThreadPoolExecutor(_THREADS) as pool:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
        try:
            for finished in as_completed([pool.submit(fetch, item) for item in wanted]):
                finished.result()
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


def _chunks(session: requests.Session, item: Download) -> Iterator[bytes]:
    try:
        with session.get(item.url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if not response.ok:
                raise _failure(item, f"HTTP status {response.status_code}", "try again later")
            yield from response.iter_content(_CHUNK)
    except requests.exceptions.SSLError as error:
        raise _failure(item, "no trusted connection", "name your proxy's certificate in REQUESTS_CA_BUNDLE") from error
    except requests.RequestException as error:
        raise _failure(item, "the connection failed", "check the network, which only the first use needs") from error


def _failure(item: Download, cause: str, remedy: str) -> DatabaseUnavailable:
    # A mirror's address may hold a password, and may be too malformed to parse.
    host = item.url.rpartition("@")[2].split("://")[-1].partition("/")[0]
    return DatabaseUnavailable(
        f"Cannot fetch Neo4j's {item.file.name} from {host} ({cause}): {remedy}, or set KB_MAVEN_URL to a Maven mirror."
    )
