"""The format version of the stored graph, and its constraints and indexes."""

from __future__ import annotations

import re
import time
from contextlib import suppress

from kb.errors import DatabaseUnavailable
from kb.store.database import Database, SchemaConflict, query_text

VERSION = 2

_PAUSES = (0.05, 0.2, 0.75)


def prepare(database: Database) -> None:
    """Set up a database that we have not used before, migrate one of an earlier format, and refuse a later one.

    The version is written last, so the next run finishes whatever was cut short.
    """
    found = database.read("schema/version")[0]["version"]
    if found is None or found < VERSION:
        for statement in query_text("schema/indexes").removeprefix("CYPHER 5\n").split(";\n"):
            if statement.strip():
                _define(database, statement)
        while database.read("schema/await_indexes")[0]["building"]:
            time.sleep(_PAUSES[0])
        if found is not None:
            from kb.store.migration import migrate

            migrate(database, found)
        database.write("schema/set_version", version=VERSION)
    elif found > VERSION:
        raise DatabaseUnavailable(
            f"this database has format {found}, and this release reads up to format {VERSION}; upgrade causal-kb."
        )


def _define(database: Database, statement: str) -> None:
    """`IF NOT EXISTS` is not enough: it fails if another run is defining the same thing, or was killed doing so."""
    for pause in _PAUSES:
        with suppress(SchemaConflict):
            _run(database, statement)
            return
        time.sleep(pause)
    # A constraint's index is committed first, and keeps the name if the server dies before the constraint is.
    if constraint := re.search(r"CREATE CONSTRAINT (causal_kb_\w+)", statement):
        # Neo4j refuses to drop an index that a constraint owns.
        with suppress(SchemaConflict):
            _run(database, f"DROP INDEX {constraint[1]} IF EXISTS")
    _run(database, statement)


def _run(database: Database, statement: str) -> None:
    with database.session() as session:
        session.execute_write(lambda transaction: transaction.run("CYPHER 5\n" + statement).consume())
