"""Run the benchmark suites in turn, and exit with status 1 if any answer disagrees with a peer's or a published one.

    python benchmarks/run.py DATA                         # every suite
    python benchmarks/run.py DATA networks --quick

Each suite's own --help gives its method and its peers' settings. They need the `benchmarks` extra, and SCRAM.
"""

from __future__ import annotations

import time
from importlib import import_module

import suite

SUITES = (
    "fault_trees",
    "networks",
    "counterfactuals",
    "cut_sets",
    "histories",
    "tracing",
    "intervals",
    "estimates",
    "learning",
    "heuristics",
    "hidden",
    "estimates",
    "signals",
    "commands",
)


def run(options: suite.Options) -> int:
    disagreements = 0
    for name in options.suites or SUITES:
        start = time.perf_counter()
        found = import_module(name).run(options)
        print(f"\n[{name}: {time.perf_counter() - start:.0f} s, {found} disagreements]", flush=True)
        disagreements += found
    return disagreements


if __name__ == "__main__":
    parser = suite.parser(__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    suite.add_database_options(parser)
    if unknown := set(parser.parse_intermixed_args().suites) - set(SUITES):
        parser.error(f"there is no suite {min(unknown)}; choose from {', '.join(SUITES)}")
    suite.main(run, parser)
