"""How often the best explanation of an alert blames the fault that was sampled, on a stored week of outages.py.

An *incident* is a run of consecutive sampled faults of one service that led to an alert. Its *symptom* is one of the
alerts that it led to, at random, on another service if there is one. Each method sees the log, and names a service:

- kb: that of the earliest hypothesised fault in the best explanation of the symptom, or if there is no such fault, that
  of the explanation's earliest event.
- earliest alert: that of the first alert in the 30 minutes up to the symptom.
- earliest upstream: the same, among the symptom's service and those that it calls, directly or not.

Ties go to the lower-numbered service, which is never the caller. A method is right if it names the incident's service.
A failure of ours counts as wrong.
"""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

import database
import numpy as np
import outages
import suite
from outages import SERVICES
from report import Table
from timing import Work, measure

from kb.logic.order import ancestry

NAME = "week"
LOOK_BACK = 30
INCIDENTS = 30


def blamed(symptom: str, seconds: float) -> Work:
    model = database.connection().model(NAME)

    def work() -> int:
        steps = model.explain(symptom, top=1, timeout=seconds).explanations[0].steps
        true = [step.event for step in steps if step.holds]
        faults = [event for event in true if event.predicate == "Fault"]
        return min((event.tick, int(event.args[0][1:])) for event in faults or true)[1]

    return work


def symptoms(week: outages.Week) -> dict[int, int]:
    """For each incident's first fault, its symptom."""
    random, first = Random(0), {}
    for fault in week.faults.tolist():
        first[fault] = first.get(fault - SERVICES, fault)
    led_to: dict[int, list[int]] = {}
    for alert, source in sorted(zip(week.alerts.tolist(), week.sources.tolist(), strict=True)):
        if source >= 0:
            led_to.setdefault(first[source], []).append(alert)
    return {
        fault: random.choice([alert for alert in alerts if (alert - fault) % SERVICES] or alerts)
        for fault, alerts in led_to.items()
    }


def run(options: suite.Options) -> int:
    database.use()
    calls, limit = outages.topology(), suite.our_limit(options)
    week = next(outages.weeks(calls))
    with tempfile.TemporaryDirectory() as folder:
        outages.store(database.connection(), Path(folder), NAME, len(week.deploys) + len(week.alerts))
    incidents, alerts = symptoms(week), np.sort(week.alerts)
    title = f"Root causes: {SERVICES} services, a week, {len(alerts):,} alerts, {len(incidents)} incidents"
    table = Table(title, ["incidents", "kb", "earliest", "upstream"])
    outcomes, seconds = [], []
    for fault, symptom in Random(0).sample(sorted(incidents.items()), 3 if options.quick else INCIDENTS):
        text, service = outages.alert_text(symptom), symptom % SERVICES
        ours = measure(partial(blamed, text, limit), limit=limit, repeats=1)
        table.note_failures(text, {"kb": ours})
        seconds.append(ours.seconds)
        age = symptom // SERVICES - alerts // SERVICES
        recent = (alerts[(age >= 0) & (age <= LOOK_BACK)] % SERVICES).tolist()
        upstream = set(ancestry([service], lambda caller: np.flatnonzero(calls[caller]).tolist()))
        named = ours.answer, recent[0], next(one for one in recent if one in upstream)
        outcomes.append((service != fault % SERVICES, [one == fault % SERVICES for one in named]))
    for label, kinds in (("all", (True, False)), ("symptom on another service", (True,))):
        rights = [right for spread, right in outcomes if spread in kinds]
        table.line(label, [str(len(rights)), *(f"{np.mean(column):.0%}" for column in zip(*rights, strict=True))])
    print(f"kb took {median(seconds):.2f} s at the median and {max(seconds):.2f} s at most, each in a new process")
    return table.finish()


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__, needs_data=False))
