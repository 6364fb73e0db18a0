"""One writer at a time: whatever changes a model, its facts or its trace holds the model's lease.

The lease is a token on the `CausalModel` node. It expires by the server's clock, so a killed holder delays the next
one by seconds. A holder that was only slow can do no harm either, since each of its transactions checks the token
under a write lock before it commits.
"""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from kb.errors import DatabaseUnavailable, InputError, KbError, quoted
from kb.store.database import Database, Outcome, Transaction

LIFE_SECONDS = 4.0
_POLL_SECONDS = 0.1


class NoSuchModel(InputError):
    """There is nothing to lease: the model was never stored, or has been dropped meanwhile."""


class Lease:
    def __init__(self, database: Database, model: str) -> None:
        self.database = database
        self.model = model
        self._claim = {"model": model, "token": uuid.uuid4().hex, "life": round(LIFE_SECONDS * 1000)}

    def writing(self, work: Callable[[Transaction], Outcome]) -> Outcome:
        """Do the work in one write transaction, which commits only if the lease is still ours. It may be retried."""

        def checked(transaction: Transaction) -> Outcome:
            outcome = work(transaction)
            self.check(transaction)
            return outcome

        return self.database.writing(checked)

    def check(self, transaction: Transaction) -> None:
        """Renew the lease, and keep anyone from taking it until the transaction ends."""
        if not transaction.run("loads/lease_renew", **self._claim):
            raise DatabaseUnavailable(
                f"another command took over {quoted(self.model)} while this one was paused; run this one again."
            )

    def _take(self) -> bool:
        rows = self.database.write("loads/lease_take", **self._claim)
        if not rows:
            raise NoSuchModel(f"unknown model {quoted(self.model)}.")
        return bool(rows[0]["taken"])

    def _keep(self, ended: threading.Event) -> None:
        while not ended.wait(LIFE_SECONDS / 4):
            # The holder learns of any failure from its own next transaction.
            with suppress(KbError):
                self.database.writing(self.check)

    def _release(self) -> None:
        with suppress(KbError):
            self.database.write("loads/lease_release", **self._claim)


@contextmanager
def leased(database: Database, model_name: str, on_wait: Callable[[], None] | None = None) -> Iterator[Lease]:
    """Hold a model's lease, after waiting for any other holder, in which case `on_wait` is called once.

    It is not re-entrant: pass the lease to whatever needs it.
    """
    lease = Lease(database, model_name)
    if not lease._take():
        if on_wait:
            on_wait()
        while not lease._take():
            time.sleep(_POLL_SECONDS)
    ended = threading.Event()
    keeper = threading.Thread(target=lease._keep, args=(ended,), name="kb-lease", daemon=True)
    keeper.start()
    reachable = True
    try:
        yield lease
    except DatabaseUnavailable:
        # Trying to release it would delay the error by more than the lease has left.
        reachable = False
        raise
    finally:
        ended.set()
        if reachable:
            keeper.join()
            lease._release()
