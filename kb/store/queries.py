"""Running a user's own Cypher."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

import neo4j
from neo4j import exceptions, graph

from kb.errors import DatabaseUnavailable, InputError, KbError, option
from kb.store.database import Database, Row

_GAP = r"(?:\s|//[^\n]*+|/\*.*?\*/)++"
# As in `CALL { ... } IN TRANSACTIONS` and `CALL { ... } IN 4 CONCURRENT TRANSACTIONS`.
_IN_BATCHES = re.compile(rf"\b(?:IN|CONCURRENT){_GAP}TRANSACTIONS\b", re.IGNORECASE | re.DOTALL)
_BEFORE_RUNNING = (".SyntaxError", ".ParameterMissing")
_PARTLY_WRITTEN = (
    "The query commits in batches, and those that were committed before it failed stay in the database; "
    "see what it changed before you run it again."
)


def run(database: Database, query: str, parameters: Mapping[str, Any], *, write: bool, seconds: float) -> list[Row]:
    """The rows, as plain values. A query that writes is never retried, since it may not be safe to run twice."""
    try:
        return _rows(database, query, parameters, write=write, seconds=seconds)
    except KbError as error:
        if not (write and _IN_BATCHES.search(query)) or _code(error.__cause__).endswith(_BEFORE_RUNNING):
            raise
        # An InputError promises that nothing was changed, so that one becomes a plain failure.
        kind = KbError if isinstance(error, InputError) else type(error)
        raise kind(f"{str(error).rstrip('.')}. {_PARTLY_WRITTEN}") from error


def _code(error: BaseException | None) -> str:
    return (error.code or "") if isinstance(error, exceptions.Neo4jError) else ""


def _rows(database: Database, query: str, parameters: Mapping[str, Any], *, write: bool, seconds: float) -> list[Row]:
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
            code = _code(error)
            if code.endswith("AccessMode"):
                advice = f"pass {option('write', True)} if you mean it to"
                raise InputError(f"this query would change the database; {advice}.") from None
            if any(part in code for part in (".Statement.", ".Schema.", ".Procedure.", ".Request.")):
                raise InputError(f"query: {error.message}") from error
            raise


def _plain(value: Any) -> Any:
    if isinstance(value, graph.Path):
        walk: list[Any] = [value.start_node]
        for link, node in zip(value.relationships, value.nodes[1:], strict=True):
            walk += [f"-[:{link.type}]->" if link.start_node == walk[-1] else f"<-[:{link.type}]-", node]
        return _plain(walk)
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
