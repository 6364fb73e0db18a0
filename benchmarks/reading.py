"""Time the reading of a text log by a pattern, against the same rows in CSV. No database is needed.

    python benchmarks/reading.py                       # a million lines
    python benchmarks/reading.py --against OTHER/.venv/bin/python

Reading ends with checked facts and their ticks, before anything is stored. `--against` also times the CSV, JSON Lines
and Parquet files with another installation, from version 0.1.0 on. Each figure is the best of three runs.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl

MODEL = "tick 1 second\nlogged Alarm(Host, Kind, Time)\n1e-6: Alarm(H, K, T)\n"
PATTERN = r"(?P<time>\S+) (?P<host>\S+) monitor\S+ alarm (?P<kind>\w+)"
START = 1_767_225_600
TABLES = ("log.csv", "log.jsonl", "log.parquet")


def write_files(folder: Path, lines: int) -> None:
    random = np.random.default_rng(0)
    rows = pl.select(
        host="web" + pl.Series(random.integers(500, size=lines)).cast(pl.String),
        kind="kind" + pl.Series(random.integers(40, size=lines)).cast(pl.String),
        time=pl.from_epoch(pl.Series(START + np.arange(lines) // 2)).dt.to_string("%Y-%m-%dT%H:%M:%SZ"),
    )
    rows.write_csv(folder / "log.csv")
    rows.write_ndjson(folder / "log.jsonl")
    rows.write_parquet(folder / "log.parquet")
    text = rows.select(pl.format("{} {} monitor[71]: alarm {}", "time", "host", "kind"))
    text.write_csv(folder / "log.txt", include_header=False, quote_style="never")


def measure(path: Path) -> dict[str, float]:
    facts, model = import_module("kb.loaders.facts"), import_module("kb.loaders.clm").from_text(MODEL)
    options = facts.Options("Alarm", **({"pattern": PATTERN} if path.suffix == ".txt" else {}))
    runs = []
    for _ in range(3):
        start, processor = time.perf_counter(), time.process_time()
        chunks = list(
            facts.Reader(model, options).read(path) if hasattr(facts, "Reader") else facts.read(path, model, options)
        )
        runs.append((time.perf_counter() - start, time.process_time() - processor))
    digest = int((pl.concat(chunks).select("args", "tick").hash_rows() % 2**32).sum())
    return {"seconds": min(run[0] for run in runs), "processor": min(run[1] for run in runs), "digest": digest}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--lines", type=int, default=1_000_000)
    parser.add_argument("--against", metavar="PYTHON", help="the interpreter of another installation")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.measure)))
        return
    sides = [("this", sys.executable, name) for name in ("log.txt", *TABLES)]
    sides += [("other", options.against, name) for name in TABLES if options.against]
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), options.lines)
        print(f"{options.lines:,} lines\n{'':20}{'seconds':>9}{'processor':>11}")
        for side, python, name in sides:
            command = [python, __file__, "--measure", Path(folder, name)]
            one = found[side, name] = json.loads(subprocess.check_output(command))
            print(f"{side:7}{name:13}{one['seconds']:9.2f}{one['processor']:11.2f}", flush=True)
    if len({one["digest"] for (side, _), one in found.items() if side == "this"}) > 1:
        sys.exit("the files gave different facts")
    ratio = found["this", "log.csv"]["seconds"] / found["this", "log.txt"]["seconds"]
    print(f"the text log is read {ratio:.2f}x as fast as the CSV")


if __name__ == "__main__":
    main()
