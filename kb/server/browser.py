"""Neo4j Browser, with our pages beside its own.

Anyone on the machine can read these without a password, so nothing from a user's data may go in them.
"""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from pathlib import Path
from zipfile import ZipFile

from kb.server.home import Home
from kb.server.ports import Ports

_ON_CONNECT = {"style.grass": "style", "index.html": "guide"}


def install(jar: Path, home: Home, ports: Ports, pages: Mapping[str, str]) -> Path:
    """Unpack Browser, replace our pages, and give the folder for the class path."""
    web = home.neo4j / jar.stem
    if not web.exists():
        draft = home.neo4j / "browser.part"
        shutil.rmtree(draft, ignore_errors=True)
        with ZipFile(jar) as packed:
            packed.extractall(draft)
        draft.rename(web)
    ours = web / "browser" / "kb"
    shutil.rmtree(ours, ignore_errors=True)
    for name, text in pages.items():
        (ours / name).parent.mkdir(parents=True, exist_ok=True)
        (ours / name).write_text(text.replace("{{BASE}}", _base(ports)), encoding="utf-8")
    return web


def on_connect(ports: Ports, pages: Mapping[str, str]) -> str:
    """The commands that Browser runs after signing in."""
    return "; ".join(f"{command} {_base(ports)}/{name}" for name, command in _ON_CONNECT.items() if name in pages)


def _base(ports: Ports) -> str:
    return f"http://localhost:{ports.http}/browser/kb"
