"""The connection: managed transactions that run the queries of `cypher/`, with the driver's errors translated."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any, LiteralString, TypeVar

import neo4j
from neo4j import exceptions

from kb.errors import DatabaseUnavailable, InputError, OverBudget

Row = dict[str, Any]
Outcome = TypeVar("Outcome")

_RETRY_SECONDS = 8

# With no handler at all, Python would print each of the driver's retries.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@cache
def query_text(name: LiteralString) -> str:
    """The query in `cypher/NAME.cypher`, pinned to the language version that it was written in."""
    return "CYPHER 5\n" + files("kb.cypher").joinpath(f"{name}.cypher").read_text(encoding="utf-8")


class Transaction:
    """Runs queries by name, so that users' text can only ever be a parameter."""

    def __init__(self, managed: neo4j.ManagedTransaction) -> None:
        self._managed = managed

    def run(self, query: LiteralString, /, **parameters: Any) -> list[Row]:
        result = self._managed.run(query_text(query), parameters)
        keys = result.keys()
        return [dict(zip(keys, record, strict=True)) for record in result]


class Database:
    def __init__(self, uri: str, auth: tuple[str, str] | None, name: str | None = None) -> None:
        self.uri = uri
        self.name = name
        with self.translating():
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=auth,
                connection_timeout=10,
                max_transaction_retry_time=_RETRY_SECONDS,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
            try:
                self._driver.verify_connectivity()
            except BaseException:
                self._driver.close()
                raise

    def close(self) -> None:
        self._driver.close()

    def read(self, query: LiteralString, /, **parameters: Any) -> list[Row]:
        return self.reading(lambda transaction: transaction.run(query, **parameters))

    def write(self, query: LiteralString, /, **parameters: Any) -> list[Row]:
        return self.writing(lambda transaction: transaction.run(query, **parameters))

    def reading(self, work: Callable[[Transaction], Outcome]) -> Outcome:
        """Do the work in one read transaction. It may be retried."""
        with self.session() as session:
            return session.execute_read(lambda managed: work(Transaction(managed)))

    def writing(self, work: Callable[[Transaction], Outcome]) -> Outcome:
        """Do the work in one write transaction. It may be retried, and an exception undoes it."""
        with self.session() as session:
            return session.execute_write(lambda managed: work(Transaction(managed)))

    @contextmanager
    def session(self, **settings: Any) -> Iterator[neo4j.Session]:
        """A session that sees every earlier write of this connection, on a cluster too."""
        bookmarks = self._driver.execute_query_bookmark_manager
        with self.translating(), self._driver.session(database=self.name, bookmark_manager=bookmarks, **settings) as it:
            yield it

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            yield
        except exceptions.AuthError:
            raise DatabaseUnavailable(
                f"Neo4j at {self.uri} refused the user name or password; check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from None
        except exceptions.ConfigurationError as error:
            raise InputError(f"NEO4J_URI must look like neo4j+s://HOST or bolt://HOST:7687 ({error})") from None
        except exceptions.Neo4jError as error:
            raise self._refusal(error) from error
        except (exceptions.DriverError, OSError) as error:
            raise DatabaseUnavailable(
                f"Neo4j at {self.uri} does not answer; check that it is running, then run the command again."
            ) from error

    def _refusal(self, error: exceptions.Neo4jError) -> Exception:
        code = error.code or ""
        if "OutOfMemory" in code or "MemoryLimit" in code:
            return OverBudget("this needs more memory than Neo4j has; ask for less, or give the server a larger heap.")
        if "TransactionTimedOut" in code:
            return OverBudget("the query ran out of time. Allow more with --timeout, or narrow the query.")
        if code.endswith("DatabaseNotFound"):
            return DatabaseUnavailable(f"Neo4j at {self.uri} has no database {self.name}; check NEO4J_DATABASE.")
        return DatabaseUnavailable(f"Neo4j at {self.uri} refused the work: {error.message}")
