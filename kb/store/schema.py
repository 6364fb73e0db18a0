"""The format version of the stored graph, and its constraints and indexes."""

from __future__ import annotations

from neo4j import ManagedTransaction

from kb.errors import DatabaseUnavailable
from kb.store.database import Database, query_text

VERSION = 1


def prepare(database: Database) -> None:
    """Set up a database that we have not used before, and refuse one that a later release wrote."""
    found = database.read("schema/version")[0]["version"]
    if found is None:
        for statement in query_text("schema/indexes").removeprefix("CYPHER 5\n").split(";\n"):
            if statement.strip():
                with database.session() as session:
                    session.execute_write(_define, statement)
        database.read("schema/await_indexes")
        database.write("schema/set_version", version=VERSION)
    elif found > VERSION:
        raise DatabaseUnavailable(
            f"this database has format {found}, and this release reads up to format {VERSION}; upgrade causal-kb."
        )


def _define(transaction: ManagedTransaction, statement: str) -> None:
    transaction.run("CYPHER 5\n" + statement).consume()
