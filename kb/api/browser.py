"""Links into Neo4j Browser, and the pages that the private server gives it."""

from __future__ import annotations

from urllib.parse import quote, urlencode


def pages() -> dict[str, str]:
    return {}


def url(uri: str, browser_url: str | None, answer: str | None) -> str | None:
    if browser_url is None:
        return None
    query = {"dbms": uri.replace("//127.0.0.1", "//neo4j@localhost")}
    if answer:
        query |= {"cmd": "edit", "arg": f"MATCH (:Answer {{id: '{answer}'}})-[:HAS]->(n) RETURN n"}
    return f"{browser_url}?{urlencode(query, quote_via=quote)}"
