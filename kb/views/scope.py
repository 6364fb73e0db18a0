"""What an answer on a causal logic model rests on: the start of time, the logs' coverage, the types' sizes."""

from __future__ import annotations

from typing import Any

from kb.clm.facts.evidence import Evidence
from kb.logic.words import listing


def scope(evidence: Evidence, window: tuple[int, int] | None = None) -> dict[str, Any]:
    model = evidence.model

    def time(tick: int | None) -> int | str | None:
        return model.clock.spell(tick) if tick is not None and model.clock.milliseconds else tick

    types = dict.fromkeys(name for predicate in model.predicates.values() for name in predicate.types)
    logged = [
        name for name, predicate in model.predicates.items() if predicate.kind == "logged" and not predicate.is_change
    ]
    coverage = evidence.facts.stated_coverage
    return {
        "start": time(evidence.start),
        "since": time(evidence.since if evidence.since > evidence.start else None),
        "until": time(evidence.until),
        "window": window and [*map(time, window)],
        "coverage": {name: [[*map(time, span)] for span in coverage.get(name, ())] for name in logged},
        "types": {name: evidence.size(name) for name in types},
    }


def scope_notes(found: dict[str, Any]) -> tuple[str, ...]:
    sentences = [f"Time starts at {found['start']}."]
    if found["since"] is not None:
        sentences.append(f"What is hidden before {found['since']} is left out, so this is approximate.")
    if found["until"] is not None:
        sentences.append(f"Facts after {found['until']} are hidden.")
    if found["window"]:
        sentences.append("Worked out in the window from {} to {}.".format(*found["window"]))
    by_spans: dict[str, list[str]] = {}
    for name, spans in found["coverage"].items():
        by_spans.setdefault(listing([f"{first} to {last}" for first, last in spans], 4) or "nothing", []).append(name)
    sentences += [f"The log of {listing(names, 4)} covers {spans}." for spans, names in list(by_spans.items())[:4]]
    if found["types"]:
        sentences.append(
            f"Constants: {listing([f'{size:,} of type {name}' for name, size in found['types'].items()])}."
        )
    return (" ".join(sentences),)
