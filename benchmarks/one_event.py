"""Explain one alert through the Python API, in a warm stored log of sampled outages (outages.py).

    python benchmarks/one_event.py --facts 10000000 --home FOLDER

A log grows by more weeks of the same 200 services, so the alerts asked about, which are all in the first week, have
the same surroundings at every size. Other alerts warm the server up. Each is explained once, and its answer is stored.
"""

from __future__ import annotations

import tempfile
import time
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

import database
import outages
import suite
from report import Table
from timing import Work, measure

ALERTS = 20


def explained(name: str, alerts: list[str], seconds: float) -> Work:
    model = database.fresh(name)

    def timed(alert: str) -> float:
        start = time.perf_counter()
        model.explain(alert, timeout=seconds)
        return time.perf_counter() - start

    return lambda: [timed(alert) for alert in alerts]


def run(options: suite.Options) -> int:
    database.use(options.home)
    facts, count = (10_000, 3) if options.quick else (options.facts, ALERTS)
    base, name = database.connection(), f"outages-{facts}"
    if not any(model["name"] == name and model["facts"] for model in base.list().models):
        with tempfile.TemporaryDirectory() as folder:
            outages.store(base, Path(folder), name, facts)
    # At most half of the first facts are deploys.
    stored = sorted(next(outages.weeks(outages.topology())).alerts.tolist())[: facts // 2]
    alerts = list(map(outages.alert_text, Random(0).sample(stored, 2 * count)))
    table = Table("One event, warm: seconds for explain", ["alerts", "median", "fastest", "slowest"])
    asked, others = (partial(explained, name, some, 60) for some in (alerts[:count], alerts[count:]))
    ours, label = measure(asked, limit=count * options.limit, warm=others, repeats=1), f"{facts:,} facts"
    table.note_failures(label, {"kb": ours})
    cells = ["FAILED"] if ours.failure else [f"{pick(ours.answer):.4f}" for pick in (median, min, max)]
    table.line(label, [str(count), *cells])
    return table.finish()


if __name__ == "__main__":
    parser = suite.parser(__doc__, needs_data=False)
    suite.add_database_options(parser)
    suite.main(run, parser)
