"""Running native code so that a deadline and Ctrl-C still hold.

A decision diagram's operation cannot be interrupted, and recurses once for each variable. Small work runs on a thread
with a deep stack while the caller watches the clock. Large work runs in a process, which can be killed.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from kb.budget import Budget

Outcome = TypeVar("Outcome")

_STACK_PER_LEVEL = 600
_LONGEST_WAIT = 86_400
_starting = threading.Lock()


def _outcome(work: Callable[[], Any]) -> tuple[bool, Any]:
    try:
        return True, work()
    except Exception as error:
        return False, error.with_traceback(None)


def _unwrap(outcome: tuple[bool, Any]) -> Any:
    if outcome[0]:
        return outcome[1]
    raise outcome[1]


def on_thread(work: Callable[[], Outcome], depth: int, budget: Budget) -> Outcome:
    outcomes: list[tuple[bool, Any]] = []
    thread = threading.Thread(target=lambda: outcomes.append(_outcome(work)), daemon=True)
    with _starting:
        usual = threading.stack_size(((depth * _STACK_PER_LEVEL >> 20) + 8) << 20)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    while not outcomes:
        budget.check()
        thread.join(0.1)
    result: Outcome = _unwrap(outcomes[0])
    return result


def in_process(work: Callable[[], Outcome], depth: int, budget: Budget) -> Outcome:
    """The work and its outcome are pickled."""
    command = [sys.executable, "-P", "-m", __name__]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path[1:])}
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=environment, **pipes) as child:
        try:
            wait = min(max(budget.remaining, 0), _LONGEST_WAIT)
            reply, _ = child.communicate(pickle.dumps((work, depth, budget)), timeout=wait)
        except subprocess.TimeoutExpired:
            raise budget.out_of_time() from None
        finally:
            child.kill()
    if not reply:
        # Native code aborts when the system refuses it memory.
        raise budget.out_of_memory()
    result: Outcome = _unwrap(pickle.loads(reply))
    return result


def _serve() -> None:
    work, depth, budget = pickle.load(sys.stdin.buffer)
    # Native libraries print, and the reply needs the pipe to itself.
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)
        pickle.dump(_outcome(lambda: on_thread(work, depth, budget)), reply)
    os._exit(0)


if __name__ == "__main__":
    _serve()
