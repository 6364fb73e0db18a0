"""An explanation as a hypothetical world leaves it: the second graph of a question with `had`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from kb.clm.facts.evidence import UNKNOWN, Evidence
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits
from kb.clm.queries.ask import suggesting_since
from kb.clm.queries.explain import Explaining
from kb.clm.queries.predict import THRESHOLD, chain_edges, run_forward
from kb.clm.queries.steps import Edge, Step, StepStatus
from kb.clm.solving.figures import best_chances
from kb.clm.solving.posteriors import grounder_for

_MOST_AFTER = 50


def afterwards(
    compiled: CompiledModel, evidence: Evidence, limits: Limits, before: Explaining
) -> tuple[tuple[Step, ...], tuple[Edge, ...]]:
    """Each earlier event with its probability in the last world, and what prediction adds there.

    An event holds there if it is likelier than not, and an earlier edge stays only if its formula is still active.
    """
    evidence = evidence.asking(replace(evidence.written, query=None))
    model, last, shown = compiled.model, evidence.question.last, before.explanations[0].steps
    earlier, now = {step.event: step for step in shown}, max(step.event.tick for step in shown)
    horizon = max(now, *(event.tick + model.longest_lag for event, _ in evidence.forced))
    hypothesised = [(step.event, step.world) for step in shown if step.status == "hypothesised" and step.holds]
    with suggesting_since(evidence):
        ahead = run_forward(
            compiled, evidence, limits, hypothesised, now, horizon, 10 * THRESHOLD, _MOST_AFTER, only_changed=True
        )
        forced = (event for event, _ in evidence.forced)
        events = sorted(
            {*earlier, *forced, *(e for one in ahead.predictions for e in one.chain)}, key=lambda e: (e.tick, e)
        )
        rows, size = evidence.numbering.rows(events), len(events)
        figures = best_chances(compiled, evidence, limits, np.vstack([rows, rows]), np.repeat([last, last - 1], size))
        grounder = grounder_for(compiled, evidence, rows, limits, limits.required)
        network = grounder.network(grounder.number(rows))
    steps = []
    for at, (event, own) in enumerate(zip(events, network.find(rows), strict=True)):
        value = None if network.values[last, own] == UNKNOWN else bool(network.values[last, own])
        after, interval = figures[at] or (None if value is None else float(value), None)
        # An estimate is not shown without its interval, and a step has room for only one.
        previous = earlier_figure.probability if (earlier_figure := figures[size + at]) else None
        previous = None if earlier_figure and earlier_figure.interval else previous
        exact = value is not None or (after is not None and not interval and evidence.quality.proven)
        is_kept = event in earlier and earlier[event].world == network.worlds[last, own]
        status: StepStatus = (
            "forced" if network.forced[last, own] else earlier[event].status if is_kept else "predicted"
        )
        holds = value if value is not None else earlier[event].holds if is_kept else after is not None and after >= 0.5
        steps.append(Step(event, model.spell(event), last, holds, status, after, exact, previous, interval=interval))
    position, graph = {event: at for at, event in enumerate(events)}, before.found.ranked[0][1]
    moved = {node: position[step.event] for node, step in zip(graph.values, shown, strict=True)}
    edges = [
        Edge.of(compiled.formulas[one.formula], moved[cause], moved[node])
        for node, formulas in graph.into.items()
        for one in formulas
        if steps[moved[node]].status != "forced"
        and all(steps[moved[c]].holds == needed for c, needed in one.causes if c in moved)
        for cause, _ in one.causes
        if cause in moved
    ]
    return tuple(steps), tuple(dict.fromkeys([*edges, *chain_edges(compiled, ahead.predictions, position)]))
