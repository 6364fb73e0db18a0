"""Trace the microwave alarms, with formulas made from the experts' graph, from stored facts to the stored trace.

Each edge of true_edges.csv becomes three formulas of probability 0.3, in which the effect follows within a minute:
on the same device, and across a link in either direction.
"""

from __future__ import annotations

import csv
import tempfile
import time
from pathlib import Path

import database
import suite

HEADER = "tick 1 second\nlogged Alarm(Device, Kind, Time)\nLink(Device, Device)\n1e-6: Alarm(D, K, T)\n"
PLACES = (("", "D"), (" and Link(D, E)", "E"), (" and Link(E, D)", "E"))


def run(options: suite.Options) -> int:
    folder = options.data / "alarms" / "microwave"
    with (folder / "true_edges.csv").open() as edges:
        formulas = [
            f'0.3: Alarm(D, "{edge["cause"]}", T){link} -> Alarm({device}, "{edge["effect"]}", T+0..60)\n'
            for edge in csv.DictReader(edges)
            for link, device in PLACES
        ]
    database.use()
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "microwave.clm")
        path.write_text(HEADER + "".join(formulas))
        model = database.connection().load(path)
    model.add_facts(folder / "links.csv", predicate="Link")
    model.add_facts(folder / "alarms.csv.gz", predicate="Alarm", columns="device_id,alarm_id,start_timestamp")
    start = time.perf_counter()
    traced = model.trace(top=10**9)
    seconds = time.perf_counter() - start
    [row] = database.connection().cypher("MATCH (:Event {model: 'microwave'})<-[c:CAUSES]-() RETURN count(c) AS edges")
    print(f"\nTrace of {traced.events:,} alarms by {len(formulas)} formulas: {row['edges']:,} edges in {seconds:.1f} s")
    print(f"A ROOTED_IN share is short by at most {traced.share_error:.2g}")
    return int(abs(sum(root.impact for root in traced.roots) - traced.events) > 1e-6 * traced.events)


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__))
