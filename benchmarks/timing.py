"""Time one side of a comparison in a process of its own, under a limit on time and memory.

A *side* is a function that loads a model afresh, which is not timed, and returns the work to time, which gives the
answer. It must be picklable. The best of a few repeats counts, and slow work is not repeated.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import psutil

Work = Callable[[], Any]
Side = Callable[[], Work]

MEMORY = 4e9
LOADING_SECONDS = 120
REPEATING_SECONDS = 1.5

# Forked from a process that has imported these and run nothing, a side starts at once and inherits no cache.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    ["numpy", "psutil", "pyagrum", "kb.api.base", "kb.api.slices", "kb.api.causal_logic", "kb.api.judging"]
)


class Clocked(NamedTuple):
    """What work returns if it has a timer of its own."""

    seconds: float
    answer: Any


@dataclass(frozen=True)
class Timing:
    """With a `failure` there is no answer, and `seconds` is the limit. `memory` is the process's peak, in bytes."""

    seconds: float
    answer: Any = None
    failure: str | None = None
    memory: int = 0


def _forget() -> None:
    for name, module in list(sys.modules.items()):
        if name.startswith(("kb.inference", "kb.clm", "kb.argumentation")):
            for value in vars(module).values():
                if hasattr(value, "cache_clear"):
                    value.cache_clear()
    gc.collect()


def _serve(pipe: Connection, side: Side, warm: Side | None, repeats: int, environment: dict) -> None:
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    warnings.simplefilter("ignore")
    try:
        if warm:
            warm()()
        spent = 0.0
        for repeat in range(repeats):
            work = side()
            _forget()
            pipe.send(("started", None))
            start = time.perf_counter()
            answer = work()
            seconds = time.perf_counter() - start
            pipe.send(("answered", answer if isinstance(answer, Clocked) else Clocked(seconds, answer)))
            # A first run may pay for the server's planning of a query, so it gets a second chance.
            if (spent := spent + seconds) > (REPEATING_SECONDS / 3 if repeat else REPEATING_SECONDS):
                break
        pipe.send(("ended", None))
    except Exception as error:
        pipe.send(("ended", "no memory" if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"))


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
    return 0


def measure(side: Side, *, limit: float, warm: Side | None = None, repeats: int = 3) -> Timing:
    """`warm` runs first, and is not timed."""
    pipe, far_end = _PROCESSES.Pipe(duplex=False)
    child = _PROCESSES.Process(target=_serve, args=(far_end, side, warm, repeats, dict(os.environ)))
    child.start()
    far_end.close()
    best, failure, peak = None, None, 0
    deadline, lateness = time.monotonic() + LOADING_SECONDS, "not loaded in time"
    try:
        process = psutil.Process(child.pid)
        while not failure:
            if not pipe.poll(0.05):
                peak = max(peak, _resident(process))
                failure = "no memory" if peak > MEMORY else lateness if time.monotonic() > deadline else None
                continue
            kind, content = pipe.recv()
            if kind == "ended":
                failure = content
                break
            if kind == "started":
                deadline, lateness = time.monotonic() + limit, "time-out"
            else:
                deadline, lateness = time.monotonic() + LOADING_SECONDS, "not loaded in time"
                if best is None or content.seconds < best.seconds:
                    best = Timing(*content)
    except (EOFError, psutil.NoSuchProcess):
        failure = "crashed"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.kill()
        child.join()
    if best and failure in (None, "time-out", "no memory"):
        return replace(best, memory=peak)
    return Timing(limit, None, failure, peak)


def fastest(first: Side, *others: Side, limit: float, warm: Side | None = None) -> Timing:
    """The best of a peer's settings. The first must be the one that gets furthest: if it fails, no other is tried."""
    best = measure(first, limit=limit, warm=warm)
    for side in () if best.failure else others:
        timing = measure(side, limit=best.seconds + 0.1, warm=warm)
        if not timing.failure and timing.seconds < best.seconds:
            best = timing
    return best
