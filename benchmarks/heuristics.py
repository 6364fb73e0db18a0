"""What each heuristic of discovery is worth: switch it off, and score what is then learned.

Sampled alarm logs (`alarms.py`, and `plant`) are scored by F1 against their own graphs. Every log is learned on
its first three quarters, and scored by the log-likelihood of each event of the last, in nats. No expert's graph is
read. A heuristic is switched off by patching the function that holds it, so the product has no switches.
"""

from __future__ import annotations

import math
from contextlib import nullcontext
from typing import Any
from unittest.mock import patch

import alarms
import numpy as np
import polars as pl
import suite

from kb.budget import Budget
from kb.clm.learning import discovery, search, selection, smoothing, tentative
from kb.clm.learning.counting import activity, coins_at, coins_within
from kb.clm.learning.likelihood import log_chance
from kb.clm.learning.log import Log
from kb.clm.model import CausalLogicModel
from kb.loaders.clm import from_text

ALARMS = from_text("logged Alarm(Device, Code, Time)\nLink(Device, Device)\nOld(Device)\n1e-6: Alarm(D, C, T)\n")
SCHEMA = {"predicate": pl.String, "args": pl.List(pl.String), "tick": pl.Int64, "holds": pl.Boolean}


def nothing(*_: object) -> list[Any]:
    return []


WITHOUT = {
    "nothing": nullcontext(),
    "dropping echoes": patch.object(discovery, "without_echoes", lambda findings, _: findings),
    "relations both ways": patch.object(discovery, "with_converses", lambda log: log),
    "causes in the same tick": patch.object(discovery, "_MOST_IN_A_TICK", 0),
    "tentative formulas": patch.object(discovery, "tentative_findings", nothing),
    "smoothing": patch.object(smoothing.Smoothing, "extend", nothing),
    "the test for one storm": patch.object(tentative, "_STORM", math.inf),
    "the test for recurring": patch.object(tentative, "_FEWEST_OCCASIONS", 0),
    "sharper windows": patch.object(search.FormulaSearch, "_sharpened", nothing),
    "second causes": patch.object(search, "conjunctions", nothing),
    "static conditions": patch.object(search, "restrictions", nothing),
    "priors for constants": patch.object(search.FormulaSearch, "_constant_priors", nothing),
    "the margin among few": patch.object(selection, "_CROWD", 1),
}


def facts(log: pl.DataFrame, links: pl.DataFrame | None) -> pl.DataFrame:
    rows = [("Alarm", [str(device), str(code)], tick, True) for device, code, tick in log.unique().iter_rows()]
    rows += [("Link", [str(a), str(b)], 0, True) for a, b in ([] if links is None else links.iter_rows())]
    return pl.DataFrame(rows, SCHEMA, orient="row")


def plant(seed: int) -> tuple[pl.DataFrame, set[tuple[str, str]]]:
    """What `alarms.sample` lacks: a joint cause, one that acts on old devices only, quick effects, and one storm."""
    draw, ticks = np.random.default_rng(seed), 4000

    def scattered(count: int) -> list[tuple[int, float]]:
        return list(zip(draw.integers(10, size=count).tolist(), draw.uniform(0, ticks, count).tolist(), strict=True))

    events = [scattered(count) for count in (2000, 2000, 100, 300, 100, 300, 0, 300, 0, 100, 100)]
    both = {(device, int(time)) for device, time in events[0]} & {(device, int(time)) for device, time in events[1]}
    events[2] += [(device, tick + 1) for device, tick in sorted(both) if draw.random() < 0.8]
    events[4] += [(device, time + 2) for device, time in events[3] if device < 5 and draw.random() < 0.8]
    events[6], events[7], events[8] = (
        [(d, time + 0.1) for d, time in events[5]],
        *([(d, time + late) for d, time in events[7]] for late in (0.1, 0)),
    )
    for code in (9, 10):
        events[code] += [(0, 0.6 * ticks + 3 * n + code) for n in range(25)]
    rows = [(device, code, int(time)) for code, some in enumerate(events) for device, time in some]
    old = pl.DataFrame([("Old", [str(device)], 0, True) for device in range(5)], SCHEMA, orient="row")
    frame = pl.concat([facts(pl.DataFrame(rows, orient="row"), None), old])
    return frame, {("0", "2"), ("1", "2"), ("3", "4"), ("5", "6"), ("8", "7")}


def log_likelihood(model: CausalLogicModel, frame: pl.DataFrame, first: int, last: int) -> float:
    """That of the ticks from `first` to `last`, for each alarm in them."""
    log, spans, budget = Log.of(model, frame, {"Alarm": [(0, last)]}), [(first, last)], Budget.start(math.inf)
    events = log.events("Alarm", spans)
    rates, expected = np.zeros(len(events)), 0.0
    for formula in model.formulas:
        active, rate = activity(formula, log, budget), -math.log1p(-formula.coin)
        rates += rate * coins_at(active, events)
        expected += rate * coins_within(active, "Alarm", spans, log)
    return float(log_chance(rates).sum() + rates.sum() - expected) / len(events)


def scores(frame: pl.DataFrame, edges: set[tuple[str, str]]) -> tuple[float, float, int]:
    """F1, the held-out log-likelihood, and the number of formulas."""
    ticks = frame.filter(predicate="Alarm")["tick"].to_numpy()
    cut = int(np.quantile(ticks, 0.75))
    model = discovery.discover(ALARMS, frame.filter(pl.col("tick") <= cut), {"Alarm": [(int(ticks.min()), cut)]}).model
    found = alarms.edges_of(model)
    f1 = 2 * len(found & edges) / (len(found) + len(edges))
    return f1, log_likelihood(model, frame, cut + 1, int(ticks.max())), len(model.formulas)


def run(options: suite.Options) -> int:
    seeds = range(1, 2 if options.quick else 3)
    samples = [[alarms.sample(seed, stormy=stormy, types=10) for seed in seeds] for stormy in (False, True)]
    groups = [[(facts(one.alarms, one.links), one.edges) for one in some] for some in samples]
    groups.append([plant(seed) for seed in seeds])
    columns = ["device_id", "alarm_id", "start_timestamp"]
    wireless = facts(pl.read_csv(options.data / "alarms" / "wireless" / "alarms.csv.gz").select(columns), None)
    headings = (f"{name}: F1 | likelihood" for name in ("Calm", "Stormy", "Plant"))
    print(f"| Without | {' | '.join(headings)} | Wireless: likelihood | formulas |")
    print("|---" * 9 + "|")
    for name, switched_off in WITHOUT.items():
        with switched_off:
            means = [np.mean([scores(*one) for one in group], axis=0) for group in groups]
            _, likelihood, count = scores(wireless, set())
        cells = [f"{value:.3f}" for mean in means for value in mean[:2]]
        print(f"| {name} | {' | '.join(cells)} | {likelihood:.3f} | {count} |", flush=True)
    return 0


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__))
