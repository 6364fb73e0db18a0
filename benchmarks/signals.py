"""How well `kb learn --signals --episodes` and `kb causes` find faults that normal operation never showed.

The data sets are the folders of DATA/root-causes, and the sampled systems are those of systems.py. Every run has the
defaults. A data set's `never_a_cause` are dropped from each ranking before it is scored. The methods:

- kb: with the graph; no graph: with one that it discovers.
- most anomalous: by a variable's most unusual reading. A number scores its distance from the normal median, in
  standard deviations, and any other value as many as its rarity among the normal readings amounts to.
- earliest: by the time of a variable's first reading that scores 3 or more.

Both baselines rank only the targets and their ancestors in the graph. Each cell has the share of cases that are right
at rank 1, the share with a cause within rank 3, and the mean average precision at 3.
"""

from __future__ import annotations

import json
import math
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import polars as pl
import suite
import systems
from systems import Case, System

import kb
from kb.logic.order import reachable

Method = Callable[[Case], list[str]]

UNUSUAL = 3


def data_set(folder: Path) -> System:
    listed = json.loads((folder / "cases.json").read_text())
    cases = [Case(str(folder / one["file"]), one["targets"], one["causes"], one["group"]) for one in listed["cases"]]
    normal = sorted(map(str, (folder / "normal").iterdir()))
    return System(normal, pl.read_csv(folder / "graph.csv").rows(), cases, frozenset(listed["never_a_cause"]))


def ours(system: System, *, has_graph: bool) -> Method:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "normal.clm")
        kb.learn(*system.normal, signals=True, episodes=True, graph=system.graph if has_graph else None, out=path)
        model = kb.read(path)
    return lambda case: [one.variable for one in model.causes(*case.targets, facts=case.facts).causes]


def readings(source: pl.DataFrame | str) -> pl.DataFrame:
    rows = pl.read_csv(source, infer_schema=False) if isinstance(source, str) else source
    return rows.with_columns(number=pl.col("value").cast(pl.Float64, strict=False))


def baseline(system: System, *, by_time: bool) -> Method:
    normal, number = pl.concat(map(readings, system.normal)), pl.col("number")
    usual = normal.group_by("variable").agg(median=number.median(), spread=number.std(), total=pl.len())
    counts = normal.group_by("variable", "value").len("count")
    parents = defaultdict(list)
    for cause, effect in system.graph:
        parents[effect].append(cause)
    distance = ((number - pl.col("median")).abs() / pl.col("spread")).fill_nan(0)
    share = (pl.col("count").fill_null(0) + 0.5) / (pl.col("total").fill_null(0) + 1)
    score = pl.coalesce(distance, (-2 * share.log()).sqrt())

    def ranking(case: Case) -> list[str]:
        rows = readings(case.facts).filter(pl.col("variable").is_in(reachable(case.targets, parents)))
        rows = (
            rows.join(usual, "variable", "left").join(counts, ["variable", "value"], "left").with_columns(score=score)
        )
        if by_time:
            rows = rows.filter(pl.col("score") >= UNUSUAL).sort("time", -pl.col("score"), "variable")
        else:
            rows = rows.sort(-pl.col("score"), "variable")
        return rows["variable"].unique(maintain_order=True).to_list()

    return ranking


def scores(ranking: list[str], causes: list[str]) -> tuple[float, float, float]:
    hits = [variable in causes for variable in ranking[:3]]
    precisions = [sum(hits[: at + 1]) / (at + 1) for at, hit in enumerate(hits) if hit]
    return any(hits[:1]), any(hits), math.fsum(precisions) / min(len(causes), 3)


def report(title: str, sampled: Iterable[System], *, has_total: bool) -> None:
    found: dict[str, dict[str, list[tuple[float, float, float]]]] = defaultdict(lambda: defaultdict(list))
    for system in sampled:
        methods = {
            "kb": ours(system, has_graph=True),
            "no graph": ours(system, has_graph=False),
            "most anomalous": baseline(system, by_time=False),
            "earliest": baseline(system, by_time=True),
        }
        for case in system.cases:
            for name, method in methods.items():
                scored = scores([one for one in method(case) if one not in system.never_a_cause], case.causes)
                for group in (case.group, *["all"] * has_total):
                    found[group][name].append(scored)
    print(f"\n{title:20}{'cases':>6}{''.join(f'{name:>18}' for name in methods)}")
    for group, by_method in sorted(found.items(), key=lambda pair: pair[0] == "all"):
        cells = (" ".join(f"{mean:.2f}" for mean in np.mean(own, axis=0)) for own in by_method.values())
        print(f"{group:20}{len(by_method['kb']):6}{''.join(f'{cell:>18}' for cell in cells)}", flush=True)


def run(options: suite.Options) -> int:
    seeds, incidents = (range(1), 2) if options.quick else (range(100, 105), 10)
    sampled = [systems.services(seed, condition, incidents) for condition in systems.CONDITIONS for seed in seeds]
    report("sampled systems", [*sampled, *(systems.machine(seed, incidents) for seed in seeds)], has_total=False)
    for listed in sorted(options.data.glob("root-causes/*/cases.json")) if options.data and not options.quick else ():
        report(listed.parent.name, [data_set(listed.parent)], has_total=True)
    return 0


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__, needs_data=False))
