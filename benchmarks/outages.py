"""Sampled weeks of examples/outage.clm, in plain ticks, quickly enough for ten million facts.

Each of 200 services calls one or two earlier ones. The model has no inhibitor, so a week is sampled forwards from the
events whose priors fire, one generation at a time. Weeks are independent: what would spill past the end of one is lost.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import grounding
import numpy as np
import polars as pl

import kb

SERVICES = 200
WEEK = 7 * 24 * 60


class Week(NamedTuple):
    """An event is the number `tick * SERVICES + service`. Each alert has a `source`: a fault that led to it, or -1."""

    deploys: np.ndarray
    faults: np.ndarray
    alerts: np.ndarray
    sources: np.ndarray


def topology() -> np.ndarray:
    """Whether the row's service calls the column's."""
    random, calls = np.random.default_rng(0), np.zeros((SERVICES, SERVICES), bool)
    for caller in range(1, SERVICES):
        calls[caller, random.integers(caller, size=random.integers(1, 3))] = True
    return calls


def weeks(calls: np.ndarray) -> Iterator[Week]:
    random, size = np.random.default_rng(1), WEEK * SERVICES
    start, last, show, spread, fault, deploy, alert = (one.coin for one in grounding.example("outage").formulas)

    def priors(chance: float) -> np.ndarray:
        return random.choice(size, random.binomial(size, chance), replace=False)

    def fired(events: np.ndarray, coin: float, width: int) -> tuple[np.ndarray, np.ndarray]:
        """The effects within the week, and the position of each one's cause."""
        causes, late = np.nonzero(random.random((len(events), width)) < coin)
        effects = events[causes] + (late + 1) * SERVICES
        return effects[effects < size], causes[effects < size]

    while True:
        deploys = priors(deploy)
        faults = new = np.union1d(priors(fault), fired(deploys, start, 10)[0])
        while len(new := np.setdiff1d(fired(new, last, 1)[0], faults)):
            faults = np.concatenate([faults, new])
        shown, causes = fired(faults, show, 1)
        noise = priors(alert)
        new, sources = np.concatenate([shown, noise]), np.concatenate([faults[causes], np.full(len(noise), -1)])
        seen, generations = np.zeros(size, bool), []
        while len(new):
            new, first = np.unique(new, return_index=True)
            new, sources = new[~seen[new]], sources[first][~seen[new]]
            seen[new] = True
            generations.append((new, sources))
            callees, callers = np.nonzero(calls.T[new % SERVICES])
            new, causes = fired(new[callees] // SERVICES * SERVICES + callers, spread, 3)
            sources = sources[callees[causes]]
        yield Week(deploys, np.sort(faults), *map(np.concatenate, zip(*generations, strict=True)))


def alert_text(event: int) -> str:
    return f"Alert(s{event % SERVICES}, errors, {event // SERVICES})"


def write(folder: Path, name: str, facts: int) -> tuple[Path, list[Path]]:
    """The model's file, and the files of the topology and of the first so many deploys and alerts."""
    calls = topology()
    model, *paths = (folder / f"{name}{end}" for end in (".clm", "-calls.csv", "-deploys.csv", "-alerts.csv"))
    model.write_text(grounding.example_text("outage"))
    paths[0].write_text("predicate,caller,callee\n" + "".join(f"Calls,s{a},s{b}\n" for a, b in np.argwhere(calls)))
    with paths[1].open("wb") as deploys, paths[2].open("wb") as alerts:
        for number, week in zip(count(), weeks(calls)):
            events = np.sort(np.concatenate([week.deploys, week.alerts]))[:facts]
            for file, predicate, logged in ((deploys, "Deploy", week.deploys), (alerts, "Alert", week.alerts)):
                kept = pl.Series(np.sort(logged[logged <= events[-1]]))
                pl.DataFrame({"event": kept}).select(
                    predicate=pl.lit(predicate),
                    service="s" + (pl.col("event") % SERVICES).cast(pl.String),
                    **({"kind": pl.lit("errors")} if predicate == "Alert" else {}),
                    time=pl.col("event") // SERVICES + number * WEEK,
                ).write_csv(file, include_header=not number)
            if (facts := facts - len(events)) <= 0:
                break
    return model, paths


def store(base: kb.Base, folder: Path, name: str, facts: int) -> None:
    model, files = write(folder, name, facts)
    base.load(model, replace=True).add_facts(*files, first=0)
