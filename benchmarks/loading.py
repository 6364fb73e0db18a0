"""Time a file of facts into Neo4j, against `UNWIND` with `MERGE` and against `py2neo.bulk`.

    python benchmarks/loading.py                             # a million facts, all three ways
    python benchmarks/loading.py --facts 10000000 --alone    # our rate and memory alone

Each way gets a fresh private server with the same settings and indexes, warms it up with a smaller file, and builds
the same graph: an event with two edges for each fact, over entities of which a few are hubs. The time runs from
opening the file until the facts can be queried. The peers neither check the file nor load all or nothing.
"""

from __future__ import annotations

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

import psutil

from kb.api.facts import add_facts
from kb.server import private
from kb.server.private import Address
from kb.store import clms, models, schema
from kb.store.database import Database
from kb.store.facts import loading

MODEL = "tick 1 second\nlogged Calls(Service, Service, Time)\n1e-6: Calls(A, B, T)\n"
START = 1_767_225_600
FACTS_A_TICK = 10
# The server's compiler needs about this many facts to reach its pace.
WARM_UP = 300_000
BATCH = 10_000

MERGE = """
UNWIND $rows AS row
MERGE (caller:Entity {model: $model, type: 'Service', name: row.caller}) ON CREATE SET caller.load = 1
MERGE (callee:Entity {model: $model, type: 'Service', name: row.callee}) ON CREATE SET callee.load = 1
MERGE (event:Event {model: $model, predicate: row.predicate, args: [row.caller, row.callee], tick: row.tick})
ON CREATE SET event.load = 1, event.text = row.text, event.time = datetime({epochSeconds: row.tick})
MERGE (event)-[:ARG {position: 0}]->(caller)
MERGE (event)-[:ARG {position: 1}]->(callee)
"""
# py2neo is slow to send dates, so it is spared them.
SET_TIMES = """
MATCH (event:Event {model: $model, predicate: 'Calls'}) WHERE $first <= event.tick <= $last
SET event.time = datetime({epochSeconds: event.tick})
"""
COUNT = """
MATCH (event:Event {model: $model}) WHERE event.predicate IS NOT NULL AND event.tick IS NOT NULL
RETURN count(*) AS events, sum(COUNT { (event)-[:ARG]->() }) AS edges
"""


def write_file(path: Path, facts: int, entities: int) -> None:
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    with path.open("wb") as file:
        for start in range(0, facts, 500_000):
            rows = np.arange(start, min(facts, start + 500_000))
            callers, callees = (random.random((2, len(rows))) ** 3 * entities).astype(int)
            pl.select(
                predicate=pl.lit("Calls"),
                caller="service" + pl.Series(callers).cast(pl.String),
                callee="service" + pl.Series(callees).cast(pl.String),
                time=pl.from_epoch(pl.Series(START + rows // FACTS_A_TICK)),
            ).write_csv(file, include_header=not start, datetime_format="%Y-%m-%dT%H:%M:%S")


def batches(path: Path) -> Iterator[list[dict[str, Any]]]:
    with path.open(newline="") as file:
        rows = csv.DictReader(file)
        while batch := list(islice(rows, BATCH)):
            for row in batch:
                moment = row.pop("time")
                row["tick"] = int(datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp())
                row["text"] = f"{row['predicate']}({row['caller']}, {row['callee']}, {moment})"
            yield batch


def with_kb(database: Database, address: Address, name: str, path: Path) -> None:
    model = import_module("kb.loaders.clm").from_text(MODEL)
    models.save(database, name, clms.content(name, model), "benchmark", replace=True)
    add_facts(partial(loading.add, database, name), model, path)


def with_merge(database: Database, address: Address, name: str, path: Path) -> None:
    with database.session() as session:
        for batch in batches(path):
            session.execute_write(lambda it, rows: it.run(MERGE, model=name, rows=rows).consume(), batch)


def with_py2neo(database: Database, address: Address, name: str, path: Path) -> None:
    from py2neo import Graph
    from py2neo.bulk import merge_nodes, merge_relationships

    graph = Graph(address.uri, auth=(address.username, address.password), name="neo4j")
    entity, event = ("Entity", "model", "type", "name"), ("Event", "model", "predicate", "args", "tick")
    for batch in batches(path):
        keys = [(name, row["predicate"], [row["caller"], row["callee"]], row["tick"]) for row in batch]
        services = {service for key in keys for service in key[2]}
        merge_nodes(graph.auto(), [(name, "Service", s, 1) for s in services], entity, keys=[*entity[1:], "load"])
        events = [(*key, 1, row["text"]) for key, row in zip(keys, batch, strict=True)]
        merge_nodes(graph.auto(), events, event, keys=[*event[1:], "load", "text"])
        graph.update(SET_TIMES, {"model": name, "first": batch[0]["tick"], "last": batch[-1]["tick"]})
        for position in (0, 1):
            edges = [(key, [position], (name, "Service", key[2][position])) for key in keys]
            merge_relationships(graph.auto(), edges, ("ARG", "position"), event, entity, keys=["position"])


WAYS: dict[str, Callable[[Database, Address, str, Path], None]] = {
    "kb": with_kb,
    "merge": with_merge,
    "py2neo": with_py2neo,
}


def peak_memory(ended: threading.Event) -> int:
    process, peak = psutil.Process(), 0
    while not ended.wait(0.02):
        peak = max(peak, process.memory_info().rss)
    return peak


def measure(way: str, folder: Path) -> dict[str, float]:
    """Runs in a process of its own, so that the peak of memory is this way's alone."""
    with tempfile.TemporaryDirectory(dir=folder) as home:
        try:
            address = private.ensure_running(Path(home), notify=lambda _: None)
            database = Database(address.uri, (address.username, address.password))
            schema.prepare(database)
            WAYS[way](database, address, "warm-up", folder / "warm-up.csv")
            ended = threading.Event()
            with ThreadPoolExecutor(1) as pool:
                peak = pool.submit(peak_memory, ended)
                start = time.perf_counter()
                try:
                    WAYS[way](database, address, "timed", folder / "facts.csv")
                finally:
                    seconds = time.perf_counter() - start
                    ended.set()
            with database.session() as session:
                graph = session.run(COUNT, model="timed").data()[0]
            database.close()
            return {"seconds": seconds, "memory": peak.result(), **graph}
        finally:
            private.stop(Path(home))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--facts", type=int, default=1_000_000)
    parser.add_argument("--entities", type=int, default=20_000)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.measure[0], Path(options.measure[1]))))
        return
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        write_file(Path(folder, "warm-up.csv"), min(WARM_UP, options.facts), options.entities)
        write_file(Path(folder, "facts.csv"), options.facts, options.entities)
        print(f"{options.facts:,} facts over {options.entities:,} entities, on {psutil.cpu_count()} cores")
        print(f"{'way':8}{'seconds':>9}{'facts/s':>10}{'peak MB':>9}{'kb is':>8}")
        for way in ["kb"] if options.alone else WAYS:
            output = subprocess.check_output([sys.executable, __file__, "--measure", way, folder])
            found = results[way] = json.loads(output)
            if (found["events"], found["edges"]) != (results["kb"]["events"], 2 * results["kb"]["events"]):
                sys.exit(f"{way} built another graph: {results}")
            seconds, ratio = found["seconds"], found["seconds"] / results["kb"]["seconds"]
            row = f"{way:8}{seconds:9.1f}{options.facts / seconds:10,.0f}{found['memory'] / 1e6:9.0f}{ratio:7.2f}x"
            print(row, flush=True)
    if not options.alone:
        best = min(found["seconds"] for way, found in results.items() if way != "kb")
        print(f"kb is {best / results['kb']['seconds']:.2f}x as fast as the better peer")


if __name__ == "__main__":
    main()
