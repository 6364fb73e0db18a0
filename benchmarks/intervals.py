"""Load, fit and trace 100,000 outages in a year of one-second ticks, in memory and in the database.

The same outages are also packed into a hundredth of the ticks, and a tenth of them are taken alone. Time and memory
should follow the number of intervals, and not that of the ticks. Each case runs in a process of its own.
"""

from __future__ import annotations

import random
import resource
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import database
import polars as pl
import suite

import kb

MODEL = """tick 1 second
logged state Down(Service, Time)
context state Calls(Service, Service, Time)
0.5:  starts Down(B, T) and Calls(A, B, T) -> starts Down(A, T+1..5)
1e-6: starts Down(S, T)
0.01: ends Down(S, T)
"""
SERVICES, YEAR, NEW_YEAR = 200, 365 * 86_400, 1_767_225_600


def outages(count: int, seconds: int) -> pl.DataFrame:
    """Each service has slots of time with one outage, which is passed on to its caller half of the time."""
    chance, rows = random.Random(0), []
    slot = seconds * SERVICES // count * 3 // 4
    for first in range(NEW_YEAR, NEW_YEAR + seconds, slot):
        for callee in range(0, SERVICES, 2):
            start = first + chance.randrange(slot // 2 - 5)
            for service in range(callee, callee + chance.choice((1, 2))):
                start += chance.randint(1, 5) * (service > callee)
                rows.append((f"s{service}", start, start + chance.randint(1, slot // 2)))
    return pl.DataFrame(rows[:count], ["service", "start", "end"], orient="row")


def measured(count: int, seconds: int, is_stored: bool) -> tuple[str, bool]:
    warnings.simplefilter("ignore", kb.KbWarning)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"intervals_{count}_{seconds}.clm")
        path.write_text(MODEL)
        model = database.connection().load(path) if is_stored else kb.read(path)
    rows, marks = outages(count, seconds), [time.perf_counter()]
    calls = [("starts Calls", f"s{callee + 1}", f"s{callee}", NEW_YEAR) for callee in range(0, SERVICES, 2)]
    model.add_facts(calls, time_unit="s")
    model.add_facts(rows, predicate="Down", time_unit="s")
    marks.append(time.perf_counter())
    model.learn()
    marks.append(time.perf_counter())
    traced = model.trace()
    marks.append(time.perf_counter())
    stages = "".join(f"{marks[at + 1] - marks[at]:9.1f}" for at in range(3))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    line = f"{'stored' if is_stored else 'in memory':10}{rows.height:10,}{seconds:12,}{stages}{megabytes:8,}"
    return line, traced.events >= rows.height


def run(options: suite.Options) -> int:
    count = 2000 if options.quick else 100_000
    database.use()
    print(f"\n{'':10}{'intervals':>10}{'ticks':>12}{'load, s':>9}{'fit, s':>9}{'trace, s':>9}{'MB':>8}")
    wrong = 0
    for is_stored in (False, True):
        for case in ((count // 10, YEAR), (count, YEAR // 100), (count, YEAR)):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                line, has_every_start = pool.submit(measured, *case, is_stored).result()
            print(line, flush=True)
            wrong += not has_every_start
    return wrong


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__, needs_data=False))
