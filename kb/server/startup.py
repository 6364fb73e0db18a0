"""From a folder, in whatever state an earlier run left it, to a server that answers."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable, Mapping

import psutil
from filelock import FileLock

from kb.errors import DatabaseUnavailable
from kb.server import browser, configuration, jars, java, ports, process
from kb.server.home import Home, create

_PATIENCE_SECONDS = 20
_STARTED = re.compile(r" INFO +Started\.\s*$", re.MULTILINE)
_CAUSE = re.compile(r"^(?:Caused by: |\S+ \S+ ERROR |(?=Unrecognized |Could not ))(.+)", re.MULTILINE)


def start(home: Home, pages: Callable[[], Mapping[str, str]], notify: Callable[[str], None]) -> None:
    """Launch the server unless another run has, and wait until it is ready."""
    create(home)
    with FileLock(home.lock):
        if process.was_deleted(home):
            for orphan in process.search(home):
                process.end(orphan, home)
        launched = process.search(home)
        server = launched[0] if launched else _launch(home, pages(), notify)
    # Outside the lock, so that a start that hangs can still be stopped.
    _wait(server, home, notify)
    home.pid.write_text(str(server.pid))


def _launch(home: Home, pages: Mapping[str, str], notify: Callable[[str], None]) -> psutil.Process:
    home.pid.unlink(missing_ok=True)
    executable = java.locate()
    release = jars.pinned()
    jars.fetch(release, notify)
    claimed = ports.claim(home)
    notify("Starting Neo4j. It keeps running in the background; stop it with `kb server stop`.")
    web = browser.install(release.browser, home, claimed, pages)
    configuration.write_settings(home, claimed, browser.on_connect(claimed, pages))
    configuration.set_password(home, executable, release.lib)
    archive = java.archive_options(executable, java.archive(executable, release.folder), release.lib)
    # A relative name, because the home's own path may contain the separator.
    class_path = os.pathsep.join([str(release.lib / "*"), web.name])
    return process.launch([str(executable), *java.OPTIONS, *archive, "-cp", class_path], home)


def _wait(server: psutil.Process, home: Home, notify: Callable[[str], None]) -> None:
    """There is no time limit, because recovery after a crash takes as long as the unsaved work needs."""
    reassure_at = time.monotonic() + _PATIENCE_SECONDS
    while process.is_alive(server):
        if _STARTED.search(_output(home)):
            return
        if time.monotonic() > reassure_at:
            notify(f"Neo4j is still starting, as it may be after a crash. Its log is {home.output}")
            reassure_at = float("inf")
        time.sleep(process.POLL_SECONDS)
    causes = _CAUSE.findall(_output(home))
    cause = f" ({causes[-1].strip()[:200]})" if causes else ""
    raise DatabaseUnavailable(f"Neo4j stopped while starting{cause}: see {home.output}, and then try again.")


def _output(home: Home) -> str:
    return home.output.read_text(encoding="utf-8", errors="replace")
