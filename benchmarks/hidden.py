"""Fit models with a persisting hidden fault to sampled logs, starting from wrong numbers.

Each log has 100,000 ticks of entities. It reports how often the intervals hold the true numbers, the time, and the
log-likelihood of a second log under the fitted model less that under the true one, when the fit starts from the truth.
"""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import suite

import kb

MODEL = """start 0
Fault(Host, Time)
logged Deploy(Host, Time)
logged Alert(Host, Time)
Watched(Host)
{}: Deploy(H, T) -> Fault(H, T+1..3)
{}: Fault(H, T) -> Fault(H, T+1)
{}: Fault(H, T) -> Alert(H, T+1)
{}: Fault(H, T)
{}: Alert(H, T)
{}: Deploy(H, T)
"""
_ENTITY_TICKS = 100_000
WRONG = (0.5, 0.5, 0.3, 0.02, 0.02, 0.1)


def sample(numbers: tuple[float, ...], hosts: int, ticks: int, random: np.random.Generator) -> pl.DataFrame:
    breaks, lasts, shows, fault, alert, deploy = numbers
    deploys, faults = random.random((ticks, hosts)) < deploy, np.zeros((ticks + 1, hosts), bool)
    for tick in range(ticks):
        spared = (1 - breaks) ** (deploys[max(tick - 3, 0) : tick].sum(axis=0) / 3) * (1 - lasts * faults[tick - 1])
        faults[tick] = random.random(hosts) > spared * (1 - fault)
    alerts = random.random((ticks, hosts)) > (1 - alert) * (1 - shows * np.roll(faults, 1, axis=0)[:ticks])
    found = ((name, *np.nonzero(table)) for name, table in (("Deploy", deploys), ("Alert", alerts)))
    return pl.concat(pl.DataFrame({"predicate": name, "host": host, "time": tick}) for name, tick, host in found)


def fitted(numbers: tuple[float, ...], log: pl.DataFrame, ticks: int, **options: object) -> object:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "hidden.clm").write_text(MODEL.format(*numbers))
        model = kb.read(Path(folder, "hidden.clm"))
    # A host without any event counts too.
    model.add_facts(log, [("Watched", host) for host in range(_ENTITY_TICKS // ticks)], first=0, last=ticks - 1)
    return model.learn(**options)


def run(options: suite.Options) -> int:
    random, held, seconds, gains = np.random.default_rng(0), [], [], []
    for number in range(3 if options.quick else 20):
        hosts = (1, 20, 100, 1000)[number % 4]
        ticks = _ENTITY_TICKS // hosts
        true = tuple(random.uniform([0.1, 0.7, 0.3, 5e-4, 1e-3, 2e-3], [0.6, 0.97, 0.9, 3e-3, 1e-2, 1e-2]).tolist())
        log, start = sample(true, hosts, ticks, random), time.perf_counter()
        found = fitted(WRONG, log, ticks).formulas
        seconds.append(time.perf_counter() - start)
        held += [
            bool(one.interval) and one.interval[0] <= value <= one.interval[1]
            for one, value in zip(found, true, strict=True)
        ]
        if number < 4:
            own, later = (
                tuple(one.probability for one in fitted(true, log, ticks).formulas),
                sample(true, hosts, ticks, random),
            )
            ours, theirs = (fitted(one, later, ticks, keep=range(1, 7)).log_likelihood for one in (own, true))
            gains.append(f"{ours - theirs:+.1f} of {theirs:,.0f}")
    print(f"The interval holds the true number {sum(held)} times of {len(held)}; slowest fit {max(seconds):.1f} s.")
    print("Held-out log-likelihood against the true model's:", "; ".join(gains))
    return 0


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__, needs_data=False))
