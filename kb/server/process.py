"""The server as a process: launching it, knowing it again, and ending it.

Process ids are reused, so an id alone proves nothing. A home's server is the process of this user whose command line
names that home.
"""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from kb.server.home import Home

POLL_SECONDS = 0.03

_MAIN_CLASS = "org.neo4j.server.CommunityEntryPoint"
_STOP_SECONDS = 60


def ready(home: Home) -> psutil.Process | None:
    """The home's server, if it has finished starting and still runs."""
    try:
        recorded = psutil.Process(int(home.pid.read_bytes()))
    except (OSError, OverflowError, ValueError, psutil.Error):
        return None
    return recorded if _serves(recorded, home) else None


def search(home: Home) -> list[psutil.Process]:
    """The home's server, ready or not. A wrapper around `java` makes it more than one process."""
    return [candidate for candidate in psutil.process_iter() if _serves(candidate, home)]


def environment(home: Home) -> dict[str, str]:
    """Ours, without the settings that the user keeps for another Neo4j."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    # In the C locale Java cannot open a path with an accent in it, though Python can.
    if sys.platform == "linux" and sys.getfilesystemencoding() == "utf-8":
        inherited["LC_ALL"] = "C.UTF-8"
    return inherited | {"NEO4J_HOME": str(home.neo4j), "NEO4J_CONF": str(home.conf)}


def launch(java: Sequence[str], home: Home) -> psutil.Process:
    """Run the server so that it shares neither pipes nor a terminal's signals with this process."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with home.output.open("wb") as output:
        child = subprocess.Popen(
            [*java, *_signature(home), f"--config-dir={home.conf}", "--console-mode"],
            cwd=home.neo4j,
            env=environment(home),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=flags,
        )
    server = psutil.Process(child.pid)
    # A long-lived caller, such as a notebook, would otherwise keep a zombie for each server that ends.
    threading.Thread(target=child.wait, daemon=True).start()
    return server


def was_deleted(home: Home) -> bool:
    """Whether the folder of a server that still runs has been deleted under it."""
    return not (home.password.exists() or home.conf.exists())


def is_alive(server: psutil.Process) -> bool:
    try:
        return server.is_running() and server.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def end(server: psutil.Process, home: Home) -> None:
    """Ask the server to stop, and kill it if it will not. Before each signal psutil checks for a reused id."""
    # An orderly stop would write scraps of a deleted database into the folder that has replaced it.
    signals = (server.kill,) if was_deleted(home) else (server.terminate, server.kill)
    with suppress(psutil.NoSuchProcess):
        for signal in signals:
            signal()
            deadline = time.monotonic() + _STOP_SECONDS
            while time.monotonic() < deadline:
                if not is_alive(server):
                    return
                time.sleep(POLL_SECONDS)


def _signature(home: Home) -> list[str]:
    return [_MAIN_CLASS, f"--home-dir={home.neo4j}"]


def _serves(candidate: psutil.Process, home: Home) -> bool:
    try:
        return set(_signature(home)) <= set(candidate.cmdline()) and candidate.username() == psutil.Process().username()
    except (OSError, psutil.Error):
        return False
