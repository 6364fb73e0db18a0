"""Links into Neo4j Browser, and the pages that the private server gives it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, LiteralString
from urllib.parse import quote_plus, urlsplit

from kb.errors import InputError, Place
from kb.files import File, write_errors

_HOSTED = "https://browser.neo4j.io/"


def pages() -> dict[str, str]:
    from kb.views.dashboards import guides, style

    return {"style.grass": style.grass(), "index.html": guides.guide()}


def url(uri: str, browser_url: str | None, answer: Mapping[str, Any] | None = None) -> str:
    """The link to the dashboards, or to the answer whose node has these properties.

    >>> url("bolt://db.example:7687", None)
    'http://db.example:7474/browser/?dbms=bolt://db.example:7687'
    """
    if browser_url:
        fields = {"dbms": uri.replace("//127.0.0.1", "//neo4j@localhost")}
    else:
        browser_url, fields = _own_browser(uri), {"dbms": uri.partition("?")[0]}
    if answer:
        fields |= {"cmd": "edit", "arg": _query(answer["id"], answer)}
    return f"{browser_url}?" + "&".join(f"{key}={quote_plus(value, safe=':/@(),')}" for key, value in fields.items())


def _own_browser(uri: str) -> str:
    """Where Browser is for a server on the standard ports. Aura's is hosted apart from the database."""
    parts = urlsplit(uri)
    host = parts.hostname or "localhost"
    if host.endswith(".neo4j.io"):
        return _HOSTED
    host = f"[{host}]" if ":" in host else host
    return f"https://{host}:7473/browser/" if "+s" in parts.scheme else f"http://{host}:7474/browser/"


def _query(answer: str, properties: Mapping[str, Any]) -> str:
    from kb.store.database import query_text

    if not answer.isalnum():
        raise InputError("an answer's id has only letters and digits")
    lines = query_text(_view(properties)).splitlines()[1:]
    return " ".join(line for line in lines if not line.startswith("//")).replace("$answer", f"'{answer}'")


def _view(properties: Mapping[str, Any]) -> LiteralString:
    if properties["command"] == "trace":
        return "show/link_trace"
    if properties["command"] == "load" or properties.keys() & {"verdict", "count_for"}:
        return "show/link_arguments"
    if properties["command"] == "explain":
        return "show/link_arguments" if "probability" in properties else "show/link_explanation"
    return "show/link_nodes"


def write_favourites(path: File) -> None:
    """Write the saved queries as .zip for Browser or .csv for Aura, or the colours as .grass."""
    from kb.views.dashboards.favourites import WRITERS

    writer = WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise InputError("the name ends in .zip for Browser, .csv for Aura, or .grass for the style", Place(str(path)))
    with write_errors(path):
        Path(path).write_bytes(writer())
