"""What Neo4j must be told before it starts: its settings and its password."""

from __future__ import annotations

import secrets
import subprocess
from importlib.resources import files
from pathlib import Path

import psutil

from kb.errors import DatabaseUnavailable
from kb.server import process
from kb.server.home import Home
from kb.server.ports import Ports

_MIB = 1 << 20


def page_cache(memory: int) -> str:
    """An eighth of the machine's memory, within reason. Neo4j takes it only as the store grows.

    >>> page_cache(16 << 30)
    '2048m'
    """
    return f"{min(max(memory // 8 // _MIB, 128), 16_384)}m"


def write_settings(home: Home, ports: Ports, on_connect: str) -> None:
    template = (files("kb.server") / "neo4j.conf").read_text()
    settings = template.format(bolt=ports.bolt, http=ports.http, page_cache=page_cache(psutil.virtual_memory().total))
    if on_connect:
        settings += f"browser.post_connect_cmd={on_connect}\n"
    home.conf.mkdir(exist_ok=True)
    (home.conf / "neo4j.conf").write_text(settings)
    (home.neo4j / "import").mkdir(exist_ok=True)


def set_password(home: Home, java: Path, lib: Path) -> None:
    """Give a new database its password. The file gets its name only once Neo4j has taken it."""
    if home.password.exists():
        return
    if (home.neo4j / "data" / "databases" / "system").exists():
        raise DatabaseUnavailable(
            f"The database's password is missing: write it into {home.password}, or set KB_HOME to a new folder."
        )
    draft = home.password.with_suffix(".part")
    draft.touch(mode=0o600)
    draft.write_text(secrets.token_hex(16))
    with home.output.open("wb") as output:
        # @FILE keeps the password off the command line, which other users can see.
        tool = ["org.neo4j.cli.AdminTool", "dbms", "set-initial-password", f"@{draft.name}"]
        failed = subprocess.call(
            [java, "-cp", lib / "*", *tool],
            cwd=home.neo4j,
            env=process.environment(home),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    if failed:
        raise DatabaseUnavailable(f"Neo4j could not be set up with {java}: see {home.output} for the cause.")
    draft.replace(home.password)
