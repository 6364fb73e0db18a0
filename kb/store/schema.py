"""The format version of the stored graph, and its constraints and indexes."""

from __future__ import annotations

import time

from kb.errors import DatabaseUnavailable
from kb.store.database import Database, SchemaConflict, query_text

VERSION = 1

_PAUSES = (0.05, 0.2, 0.75)


def prepare(database: Database) -> None:
    """Set up a database that we have not used before, and refuse one that a later release wrote.

    The version is written last, so the next run finishes a setup that was cut short.
    """
    found = database.read("schema/version")[0]["version"]
    if found is None:
        for statement in query_text("schema/indexes").removeprefix("CYPHER 5\n").split(";\n"):
            if statement.strip():
                _define(database, "CYPHER 5\n" + statement)
        database.read("schema/await_indexes")
        database.write("schema/set_version", version=VERSION)
    elif found > VERSION:
        raise DatabaseUnavailable(
            f"this database has format {found}, and this release reads up to format {VERSION}; upgrade causal-kb."
        )


def _define(database: Database, statement: str) -> None:
    """`IF NOT EXISTS` is checked before the lock is taken, so it fails if another run is defining the same thing."""
    for pause in (*_PAUSES, None):
        try:
            with database.session() as session:
                session.execute_write(lambda transaction: transaction.run(statement).consume())
        except SchemaConflict:
            if pause is None:
                raise
            time.sleep(pause)
        else:
            return
