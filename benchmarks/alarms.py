"""Alarm logs sampled from a known graph, in continuous time, to choose learning's settings without any expert's graph.

Each alarm sets off alarms of later types on its own device and on its neighbours (a topological Hawkes process, after
Cai et al.). A *stormy* log adds what real ones have and no formula can say: devices that are far busier than others,
hidden incidents that raise several types at once, and a delay in reporting.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from kb.clm.model import CausalLogicModel

_SECONDS = 1_000_000


@dataclass(frozen=True)
class Sample:
    alarms: pl.DataFrame
    links: pl.DataFrame
    edges: set[tuple[str, str]]


def sample(seed: int, *, stormy: bool, types: int = 20, density: float = 0.3) -> Sample:
    """A log with four devices, and 600 alarms that nothing set off, for each type."""
    devices = 4 * types
    draw = np.random.default_rng(seed)
    links = [(int(draw.integers(device)), device) for device in range(1, devices)]
    near = [[a + b - device for a, b in links if device in (a, b)] for device in range(devices)]
    strength = np.triu(draw.random((types, types)) < density, 1) * 10 ** draw.uniform(-2, -0.4, (types, types))
    delay = 10 ** draw.uniform(-0.7, 1.7, (types, types))
    busy = draw.lognormal(0, 1.5 * stormy, (types, devices)) * draw.lognormal(0, 1, (types, 1))
    cells = draw.choice(busy.size, 600 * types, p=busy.ravel() / busy.sum())
    alarms = [(*divmod(int(cell), devices), draw.uniform(0, _SECONDS)) for cell in cells]
    for _ in range(15 * types // 2 * stormy):
        device, start, raised = int(draw.integers(devices)), draw.uniform(0, _SECONDS), draw.integers(types, size=2)
        alarms += [(int(draw.choice(raised)), device, start + draw.exponential(600)) for _ in range(draw.poisson(20))]
    for kind, device, time in alarms:
        for effect in np.flatnonzero(draw.random(types) < strength[kind]):
            place = device if draw.random() < 0.7 else int(draw.choice(near[device]))
            alarms.append((int(effect), place, time + draw.exponential(delay[kind, effect])))
    rows = {(str(device), str(kind), int(time + stormy * draw.exponential(0.5))) for kind, device, time in alarms}
    return Sample(
        pl.DataFrame(sorted(rows), ["device_id", "alarm_id", "start_timestamp"], orient="row"),
        pl.DataFrame(links, ["device_a", "device_b"], orient="row"),
        {(str(cause), str(effect)) for cause, effect in np.argwhere(strength)},
    )


def edges_of(model: CausalLogicModel) -> set[tuple[str, str]]:
    """The pairs of different codes that some formula links."""
    pairs = ((c.terms[1], f.effect.terms[1]) for f in model.formulas for c in f.causes if c.predicate == "Alarm")
    return {(a, b) for a, b in pairs if a != b and isinstance(a, str) and isinstance(b, str)}
