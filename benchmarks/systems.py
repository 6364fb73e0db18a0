"""Sampled systems with known faults, as `variable,value,time` rows.

- Services call each other, and each one's latency is its own plus a part of its callees'. It is sampled every minute.
  A fault slows one service down. *Drift* moves a third of the services for good, some time before the fault. *Noisy*
  services have bursts, in normal runs too. *Heavier traffic* slows every service by a tenth.
- A machine has lines of switches, in each of which one follows another after a delay. Only changes are logged. A
  fault makes one switch stick, and its line's alarm rings when the last switch is late.
"""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

CONDITIONS = ("plain", "drift", "noisy bystanders", "two faults", "heavier traffic")
_START = datetime(2026, 1, 1)


@dataclass(frozen=True)
class Case:
    facts: pl.DataFrame | str
    targets: list[str]
    causes: list[str]
    group: str


@dataclass(frozen=True)
class System:
    normal: list[pl.DataFrame] | list[str]
    graph: list[tuple[str, str]]
    cases: list[Case]
    never_a_cause: frozenset[str] = frozenset()


def _frame(rows: list[tuple[str, str, float]]) -> pl.DataFrame:
    timed = [(name, value, _START + timedelta(seconds=round(second, 3))) for name, value, second in rows]
    return pl.DataFrame(timed, ["variable", "value", "time"], orient="row").sort("time", maintain_order=True)


def services(seed: int, condition: str, incidents: int, count: int = 20) -> System:
    """Service 0 is the front end, and the target."""
    random, calls = np.random.default_rng(seed), np.zeros((count, count))
    for callee in range(1, count):
        callers = random.choice(callee, min(callee, random.integers(1, 3)), replace=False)
        calls[callers, callee] = random.uniform(0.3, 1, len(callers))
    spread = np.linalg.inv(np.eye(count) - calls)
    base, jitter = random.uniform(5, 30, count), random.uniform(0.03, 0.15, count)
    is_noisy = (random.random(count) < 1 / 3) & (condition == "noisy bystanders")

    def own(minutes: int) -> np.ndarray:
        bursts = (random.random((minutes, count)) < 0.04) & is_noisy
        bursts[1:] |= bursts[:-1] & (random.random((minutes - 1, count)) < 0.5)
        return base * (np.exp(jitter * random.standard_normal((minutes, count))) + bursts * 8 * jitter)

    def frame(latencies: np.ndarray) -> pl.DataFrame:
        total = latencies @ spread.T
        return _frame([(f"s{at}", f"{total[minute, at]:.3f}", 60 * minute) for minute, at in np.ndindex(total.shape)])

    normal = own(800)
    usual, cases = (normal @ spread.T)[:, 0].std(), []
    for _ in range(incidents):
        minutes = int(random.choice([6, 30]))
        latencies, begins = own(minutes), minutes - int(random.integers(3, 5 if minutes == 6 else 9))
        faulty = random.choice(np.arange(1, count), 2 if condition == "two faults" else 1, replace=False)
        for one in faulty:
            latencies[begins:, one] += random.uniform(3, 10) * usual / spread[0, one]
        if condition == "drift":
            for one in np.flatnonzero(random.random(count) < 1 / 3):
                since = random.integers(-minutes, max(begins - 10, 1))
                latencies[max(since, 0) :, one] += random.choice([-4, 4]) * base[one] * jitter[one]
        latencies *= 1.1 if condition == "heavier traffic" else 1
        cases.append(Case(frame(latencies), ["s0"], [f"s{one}" for one in faulty], condition))
    graph = [(f"s{callee}", f"s{caller}") for caller, callee in zip(*calls.nonzero(), strict=True)]
    return System([frame(normal)], graph, cases)


def machine(seed: int, incidents: int, lines: int = 3, length: int = 5) -> System:
    random = np.random.default_rng(seed)
    delays = random.choice([0.2, 0.5, 1.5, 4], (lines, length))

    def run(seconds: float, stuck: tuple[int, int] | None = None) -> pl.DataFrame:
        rows = [("spindle", f"{random.normal(900, 20):.0f}", second) for second in range(int(seconds))]
        for line in range(lines):
            rows += [(f"{name}{line}", "False", 0) for name in ["alarm", *(f"switch{at}_" for at in range(length))]]
            now, value = random.uniform(5, 40), True
            while now < seconds:
                times = now + np.cumsum(delays[line] * random.uniform(0.7, 1.3, length))
                moving = stuck[1] if stuck and stuck[0] == line and now > seconds - 90 else length
                rows += [(f"switch{at}_{line}", str(value), times[at]) for at in range(moving)]
                if moving < length:
                    rows.append((f"alarm{line}", "True", times[-1] + 5))
                    seconds = times[-1] + 8
                    break
                now, value = now + random.uniform(30, 60), not value
        return _frame([row for row in rows if row[2] <= seconds])

    graph = [
        (f"switch{at}_{line}", f"switch{at + 1}_{line}" if at + 1 < length else f"alarm{line}")
        for line in range(lines)
        for at in range(length)
    ]
    faults = [(int(random.integers(lines)), int(random.integers(1, length))) for _ in range(incidents)]
    cases = [
        Case(run(300, (line, at)), [f"alarm{line}"], [f"switch{at}_{line}"], "stuck switch") for line, at in faults
    ]
    return System([run(600) for _ in range(10)], graph, cases, frozenset(f"alarm{line}" for line in range(lines)))
