"""Time every saved query on a traced database.

    python benchmarks/dashboards.py                          # a million generated facts, in a temporary home
    python benchmarks/dashboards.py --facts 50000
    python benchmarks/dashboards.py --home DIR --model NAME --entity NAME    # a model that is traced already

The generated log has deploys, and alerts that spread to the callers of a service, a few of which are hubs. The queries
about arguments and explanations run on small answers stored beside it. A query's first run includes planning it.
The exit status is 1 if a median is above a second.
"""

from __future__ import annotations

import argparse
import csv
import os
import random
import statistics
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

import kb
from kb.server import private
from kb.views.dashboards import saved

MODEL = """\
logged Deploy(Service, Time)
logged Alert(Service, Time)
Calls(Service, Service)
0.5: Deploy(S, T) -> Alert(S, T+1..2)
0.3: Alert(S, T) -> Alert(S, T+1)
0.2: Alert(B, T) and Calls(A, B) -> Alert(A, T+1..2)
1e-3: Deploy(S, T)
1e-4: Alert(S, T)
"""
SERVICES = 2000
HUBS = 5
DEPLOYS_A_TICK = 5
RUNS = 5
LIMIT = 1.0


def write_log(path: Path, facts: int) -> None:
    chance = random.Random(0)
    callers = {service: chance.sample(range(SERVICES), 2) for service in range(SERVICES)}
    events: set[tuple[str, int, int]] = set()
    tick = 0
    while len(events) < facts - 2 * SERVICES:
        tick += 1
        for _ in range(DEPLOYS_A_TICK):
            service = chance.randrange(HUBS if chance.random() < 0.2 else SERVICES)
            events.add(("Deploy", service, tick))
            alerts = [(service, tick + chance.randint(1, 2))] * (chance.random() < 0.5)
            for alerted, at in alerts:
                events.add(("Alert", alerted, at))
                alerts += [(alerted, at + 1)] * (chance.random() < 0.3)
                alerts += [(caller, at + chance.randint(1, 2)) for caller in callers[alerted] if chance.random() < 0.2]
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(("predicate", "a", "b", "time"))
        rows.writerows(("Calls", f"s{caller}", f"s{service}", "") for service in callers for caller in callers[service])
        rows.writerows((predicate, f"s{service}", "", at) for predicate, service, at in sorted(events))


def build(base: kb.Base, folder: Path, facts: int) -> None:
    (folder / "storm.clm").write_text(MODEL)
    write_log(folder / "storm.csv", facts)
    storm, start = base.load(folder / "storm.clm"), time.perf_counter()
    added = storm.add_facts(folder / "storm.csv").added
    loaded = time.perf_counter()
    events = storm.trace().events
    print(
        f"Loaded {added:,} facts in {loaded - start:.1f} s; traced {events:,} in {time.perf_counter() - loaded:.1f} s"
    )


def small_answers(base: kb.Base) -> dict[str, str]:
    """Store them, and give the model that each of their dashboards is timed on."""
    examples = Path(str(files("kb.examples")))
    surfer, brawl = base.load(examples / "surfer.scm"), base.load(examples / "brawl.clm")
    surfer.argue("submersion given drowning")
    surfer.explain("submersion given drowning")
    brawl.explain("given Punch(Bob, Tom, 2), Punch(Tom, Bob, 5) had not Punch(Bob, Tom, 2)")
    brawl.predict("given Punch(Bob, Tom, 2)", steps=2)
    return {"causes": "surfer", "arguments": "surfer", "explanations": "brawl"}


def time_queries(base: kb.Base, model: str, entity: str, others: dict[str, str]) -> float:
    """Print each query's times, and give the largest median."""
    print(f"{'query':24}{'rows':>6}{'first ms':>10}{'median ms':>11}")
    medians = []
    for query in saved.queries().values():
        chosen = {"model": others.get(query.dashboard, model), "entity": entity}
        parameters = {key: chosen.get(key, example) for key, example in query.examples.items()}
        seconds = []
        for _ in range(RUNS):
            start = time.perf_counter()
            rows = base.cypher(saved=query.name, parameters=parameters)
            seconds.append(time.perf_counter() - start)
        medians.append(statistics.median(seconds))
        print(f"{query.name:24}{len(rows):6}{1000 * seconds[0]:10.0f}{1000 * medians[-1]:11.0f}")
    return max(medians)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--facts", type=int, default=1_000_000)
    parser.add_argument("--home", help="an existing KB_HOME, in which nothing is written")
    parser.add_argument("--model", default="storm", help="the traced model in that home")
    parser.add_argument("--entity", default="s0", help="the entity of the timeline queries (default: a generated hub)")
    options = parser.parse_args()
    os.environ.pop("NEO4J_URI", None)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KB_HOME"] = options.home or str(Path(folder, "home"))
        try:
            with kb.connect() as base:
                if not options.home:
                    build(base, Path(folder), options.facts)
                slowest = time_queries(base, options.model, options.entity, {} if options.home else small_answers(base))
        finally:
            if not options.home:
                private.stop()
    return int(slowest > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
