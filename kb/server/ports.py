"""The server's two ports: chosen once and then kept, so that links stay valid."""

from __future__ import annotations

import json
import os
import socket
import time
from dataclasses import asdict, dataclass

from kb.errors import DatabaseUnavailable
from kb.server.home import Home

LOOPBACK = "127.0.0.1"

# Above the ports that browsers refuse, and below those that systems lend to outgoing connections.
_CANDIDATES = range(17_000, 32_000)
_RELEASE_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Ports:
    bolt: int
    http: int


def kept(home: Home) -> Ports:
    """The ports that were chosen for this home."""
    try:
        ports = Ports(**json.loads(home.ports.read_bytes()))
        if all(type(port) is int and 0 < port < 2**16 for port in (ports.bolt, ports.http)):
            return ports
    except (FileNotFoundError, TypeError, ValueError):
        pass
    raise DatabaseUnavailable(
        f"{home.ports} does not hold two port numbers: run `kb server stop` and delete it, and new ones will be chosen."
    )


def claim(home: Home) -> Ports:
    """The ports for a server that is about to start, both of them free."""
    if not home.ports.exists():
        draft = home.ports.with_suffix(".part")
        draft.write_text(json.dumps(asdict(_choose())) + "\n")
        draft.replace(home.ports)
    ports = kept(home)
    # A server that was killed a moment ago may not have let go yet.
    deadline = time.monotonic() + _RELEASE_SECONDS
    while taken := [port for port in (ports.bolt, ports.http) if not _is_free(port)]:
        if time.monotonic() > deadline:
            raise DatabaseUnavailable(
                f"Neo4j's port {taken[0]} is taken by another program: "
                f"stop that program, or delete {home.ports} to have new ports chosen."
            )
        time.sleep(0.05)
    return ports


def _choose() -> Ports:
    from random import SystemRandom

    # At random, because two homes that start at once would both find the same first port free.
    for port in SystemRandom().sample(_CANDIDATES, 100):
        if _is_free(port) and _is_free(port + 1):
            return Ports(bolt=port, http=port + 1)
    raise DatabaseUnavailable(f"No port on {LOOPBACK} can be opened: allow that, or set NEO4J_URI to another server.")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        # This ignores closed connections that linger, as Neo4j will. On Windows it would ignore listeners too.
        if os.name == "posix":
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, port))
        except OSError:
            return False
    return True
