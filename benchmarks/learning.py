"""Learn from real logs with the default settings, and score the result.

ICEWS14 is learned on its training part, and forecast on its test part (or with --quick on its validation part) from
all earlier facts. The alarm logs are scored by which pairs of different alarm types some formula links, against the
graph that a log was sampled from, or the experts' graph, which --quick never reads. The baseline predicts every pair.
"""

from __future__ import annotations

import csv
import tempfile
import time
from itertools import product
from pathlib import Path

import alarms
import database
import suite

import kb
from kb.logic.names import spell

ALARMS = "tick 1 second\nlogged Alarm(Device, Code, Time)\nLink(Device, Device)\n1e-6: Alarm(D, C, T)\n"


def forecasts(options: suite.Options, scratch: Path) -> None:
    parts = {"train": "", "valid": "2014-11-01", **({} if options.quick else {"test": "2014-12-01"})}
    files = [options.data / "events" / f"icews14-{part}.csv.gz" for part in parts]
    start = time.perf_counter()
    learned = kb.learn(*files, discover=True, until="2014-10-31", out=scratch / "icews14.clm")
    learning = time.perf_counter() - start
    model = database.connection().load(scratch / "icews14.clm")
    model.add_facts(*files, first="2014-01-01", last="2014-11-30" if options.quick else "2014-12-31")
    scores = model.backtest(list(parts.values())[-1])
    print(f"\nICEWS14, {list(parts)[-1]}: {len(learned.formulas):,} formulas learned in {learning:.0f} s")
    print(f"{scores}\nLearning, loading and scoring took {time.perf_counter() - start:.0f} s")
    events = database.connection().cypher(
        "MATCH (e:Event {model: 'icews14'}) RETURN e ORDER BY e.tick DESC, e.text LIMIT 1"
    )
    last = events[0]["e"]
    pattern = last["text"].replace(spell(last["args"][1]), "?whom").rpartition(", ")[0] + ")"
    _use(model, last["text"], pattern)


def _use(model: kb.Model, event: str, pattern: str) -> None:
    for label, work in (
        ("explain one event", lambda: model.explain(event)),
        ("predict a pattern", lambda: model.predict(pattern)),
        ("predict everything", model.predict),
        ("trace", lambda: model.trace(timeout=60)),
    ):
        start = time.perf_counter()
        try:
            work()
            print(f"  {label}: {time.perf_counter() - start:.2f} s", flush=True)
        except kb.OverBudget:
            print(f"  {label}: over budget after {time.perf_counter() - start:.0f} s", flush=True)


def alarm_graph(name: str, log: object, links: object, true: set[tuple[str, str]], scratch: Path) -> None:
    (scratch / f"{name}.clm").write_text(ALARMS)
    model = database.connection().load(scratch / f"{name}.clm")
    model.add_facts(log, predicate="Alarm", columns="device_id,alarm_id,start_timestamp")
    if links is not None:
        model.add_facts(links, predicate="Link")
    start = time.perf_counter()
    learned = model.learn(discover=True)
    seconds = time.perf_counter() - start
    formulas = learned.model.formulas
    found = alarms.edges_of(learned.model)
    codes = len({formula.effect.terms[1] for formula in formulas if isinstance(formula.effect.terms[1], str)})
    right, baseline = len(found & true), 2 * len(true) / (codes * (codes - 1) + len(true))
    print(
        f"{name}: precision {right / len(found):.3f}, recall {right / len(true):.3f}, "
        f"F1 {2 * right / (len(found) + len(true)):.3f} (every pair: {baseline:.3f}), "
        f"{len(formulas):,} formulas in {seconds:.1f} s",
        flush=True,
    )


def alarm_graphs(options: suite.Options, scratch: Path) -> None:
    for seed, stormy in product(range(11, 12 if options.quick else 16), (False, True)):
        sample = alarms.sample(seed, stormy=stormy)
        alarm_graph(f"{'stormy' if stormy else 'calm'}-{seed}", sample.alarms, sample.links, sample.edges, scratch)
    for name in () if options.quick else ("wireless", "microwave"):
        folder = options.data / "alarms" / name
        with (folder / "true_edges.csv").open() as edges:
            true = {(edge["cause"], edge["effect"]) for edge in csv.DictReader(edges)}
        alarm_graph(name, folder / "alarms.csv.gz", next(folder.glob("links.csv"), None), true, scratch)


def run(options: suite.Options) -> int:
    database.use()
    with tempfile.TemporaryDirectory() as scratch:
        alarm_graphs(options, Path(scratch))
        forecasts(options, Path(scratch))
    return 0


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__))
