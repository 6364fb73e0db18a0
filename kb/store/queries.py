"""Running a user's own Cypher."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import neo4j
from neo4j import exceptions, graph

from kb.errors import DatabaseUnavailable, InputError
from kb.store.database import Database, Row


def run(database: Database, query: str, parameters: Mapping[str, Any], *, write: bool, seconds: float) -> list[Row]:
    """The rows, as plain values. A query that writes is never retried, since it may not be safe to run twice."""
    timed = neo4j.Query(query, timeout=min(seconds, 1e6))
    with database.session(default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS) as session:
        try:
            return [
                {key: _plain(value) for key, value in zip(record.keys(), record, strict=True)}
                for record in session.run(timed, dict(parameters))
            ]
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
            if write:
                raise DatabaseUnavailable(
                    "the connection was lost; see whether the query took effect before you run it again."
                ) from error
            raise
        except exceptions.ClientError as error:
            code = error.code or ""
            if code.endswith("AccessMode"):
                raise InputError("this query would change the database; pass --write if you mean it to.") from None
            if any(part in code for part in (".Statement.", ".Schema.", ".Procedure.", ".Request.")):
                raise InputError(f"query: {error.message}") from None
            raise


def _plain(value: Any) -> Any:
    if isinstance(value, graph.Path):
        links = ([link.type, node] for link, node in zip(value.relationships, value.nodes[1:], strict=True))
        return _plain([value.start_node, *(part for link in links for part in link)])
    if isinstance(value, graph.Node):
        return {"labels": sorted(value.labels), **_plain(dict(value))}
    if isinstance(value, graph.Relationship):
        return {"type": value.type, **_plain(dict(value))}
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return value if value is None or isinstance(value, str | int) else str(value)
