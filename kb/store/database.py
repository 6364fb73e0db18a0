"""The connection: managed transactions that run the queries of `cypher/`, with the driver's errors translated."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any, LiteralString, TypeVar
from urllib.parse import urlsplit

import neo4j
from neo4j import exceptions

from kb.errors import DatabaseUnavailable, InputError, OverBudget, option

Row = dict[str, Any]
Outcome = TypeVar("Outcome")

# The first release with dynamic labels and relationship types, `CREATE (:$(label))`.
OLDEST_RELEASE = (5, 26)

# The driver pauses for about 1, 2, 4 and 8 s, and gives up at the first failure after this long.
_RETRY_SECONDS = 8

# With no handler at all, Python would print each of the driver's retries.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@cache
def query_text(name: LiteralString) -> str:
    """The query in `cypher/NAME.cypher`, pinned to the language version that it was written in."""
    return "CYPHER 5\n" + files("kb.cypher").joinpath(f"{name}.cypher").read_text(encoding="utf-8")


class SchemaConflict(DatabaseUnavailable):
    """An index or constraint is in the way, or data are in the way of one."""

    def __init__(self, uri: str, reason: str) -> None:
        super().__init__(
            f"Neo4j at {uri} holds an index, a constraint or data that causal-kb cannot work beside ({reason}); "
            "remove that, or give causal-kb a database of its own with NEO4J_DATABASE or NEO4J_URI."
        )


class Transaction:
    """Runs queries by name, so that users' text can only ever be a parameter."""

    def __init__(self, managed: neo4j.ManagedTransaction) -> None:
        self._managed = managed
        self.discarded: list[str] = []

    def run(self, query: LiteralString, /, **parameters: Any) -> list[Row]:
        result = self._managed.run(query_text(query), parameters)
        keys = result.keys()
        return [dict(zip(keys, record, strict=True)) for record in result]

    def discard(self, query: LiteralString, /, **parameters: Any) -> None:
        """Run a query that gives the `elements` of nodes, which are deleted as the transaction's last step.

        Each index seek in Neo4j takes time for every node that its transaction has deleted so far.
        """
        self.discarded += [element for row in self.run(query, **parameters) for element in row["elements"]]


class Database:
    def __init__(self, uri: str, auth: tuple[str, str] | None, name: str | None = None) -> None:
        self.uri = uri
        self.name = name
        with self.translating("and that NEO4J_URI has its Bolt port, with +s only if it uses TLS"):
            self._driver = _driver(uri, auth)
            try:
                self._check_release(self._driver.get_server_info().agent)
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

        def whole(managed: neo4j.ManagedTransaction) -> Outcome:
            outcome = work(transaction := Transaction(managed))
            if transaction.discarded:
                transaction.run("models/delete_discarded", elements=transaction.discarded)
            return outcome

        with self.session() as session:
            return session.execute_write(whole)

    @contextmanager
    def session(self, **settings: Any) -> Iterator[neo4j.Session]:
        """A session that sees every earlier write of this connection, on a cluster too."""
        bookmarks = self._driver.execute_query_bookmark_manager
        with self.translating(), self._driver.session(database=self.name, bookmark_manager=bookmarks, **settings) as it:
            yield it

    @contextmanager
    def translating(self, advice: str = "then run the command again") -> Iterator[None]:
        try:
            yield
        except exceptions.AuthError:
            raise DatabaseUnavailable(
                f"Neo4j at {self.uri} refused the user name or password; check NEO4J_USERNAME and NEO4J_PASSWORD, "
                "or for the private server the file neo4j/password in KB_HOME."
            ) from None
        except exceptions.ConfigurationError as error:
            # Raised once connected: the server is another product, or its protocol predates one of our settings.
            raise self._unsupported("is too old, or is not Neo4j") from error
        except exceptions.IncompleteCommit as error:
            raise DatabaseUnavailable(
                f"Neo4j at {self.uri} went away during a commit, so the change is stored whole or not at all; "
                "check that it is running, then run the command again."
            ) from error
        except exceptions.Neo4jError as error:
            raise self._refusal(error) from error
        except (exceptions.DriverError, OSError) as error:
            raise DatabaseUnavailable(
                f"Neo4j at {self.uri} does not answer; check that it is running, {advice}."
            ) from error

    def _check_release(self, agent: str) -> None:
        """The agent is like Neo4j/5.26.30, Neo4j/2026.10.2 or Neo4j/5.27-aura. One that we cannot read may do."""
        found = re.match(r"Neo4j/((\d+)\.(\d+)\S*)", agent)
        if found and (int(found[2]), int(found[3])) < OLDEST_RELEASE:
            raise self._unsupported(f"is release {found[1]}")

    def _unsupported(self, fault: str) -> DatabaseUnavailable:
        return DatabaseUnavailable(
            f"the server at {self.uri} {fault}, and causal-kb needs Neo4j {'.'.join(map(str, OLDEST_RELEASE))} or "
            "later; upgrade it, or unset NEO4J_URI to use the private server."
        )

    def _refusal(self, error: exceptions.Neo4jError) -> Exception:
        code = error.code or ""
        if "OutOfMemory" in code or "MemoryLimit" in code:
            return OverBudget("this needs more memory than Neo4j has; ask for less, or give the server a larger heap.")
        if "TransactionTimedOut" in code:
            return OverBudget(f"the query ran out of time. Allow more with {option('timeout')}, or narrow the query.")
        if code.endswith("DatabaseNotFound"):
            return DatabaseUnavailable(f"Neo4j at {self.uri} has no database {self.name}; check NEO4J_DATABASE.")
        reason = " ".join((error.message or code).split()).rstrip(".")
        if ".Schema." in code:
            return SchemaConflict(self.uri, reason)
        return DatabaseUnavailable(f"Neo4j at {self.uri} refused the work: {reason}.")


def _driver(uri: str, auth: tuple[str, str] | None) -> neo4j.Driver:
    """A driver that has not connected yet, so that only the address can be at fault."""
    try:
        # The driver would not object to a malformed port until it connects, and would take Browser's address for
        # that of the HTTP API.
        parts = urlsplit(uri)
        if parts.scheme in ("http", "https") or parts.port == 0:
            raise ValueError("this is not the address of a Bolt port")
        return neo4j.GraphDatabase.driver(
            uri,
            auth=auth,
            connection_timeout=10,
            max_transaction_retry_time=_RETRY_SECONDS,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
    except (exceptions.ConfigurationError, ValueError) as error:
        raise InputError(f"NEO4J_URI must look like neo4j+s://HOST or bolt://HOST:7687 ({error})") from None
