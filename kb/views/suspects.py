"""The result of `causes` on a causal logic model: what departed from it, each with a sentence."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from kb.clm.model import CausalLogicModel, Event
from kb.clm.quality import Quality
from kb.clm.queries.causes.course import Influence, variable_of
from kb.clm.queries.causes.departures import Departure
from kb.clm.queries.causes.ranking import Bearing, Suspect
from kb.graph import Graph
from kb.logic.words import counted, percent
from kb.views.answer import Answer
from kb.views.text import in_json

_MOST_ROWS = 10
_REMARKS = {
    Bearing.FOLLOWED: "",
    Bearing.BROKEN: "; no unbroken trouble leads from it to a target",
    Bearing.ECHO: "; only a cause that was itself stuck called for it",
    Bearing.BACKGROUND: "; it was amiss well before the trouble began",
    Bearing.EXPLAINED: "; the model explains it",
}


@dataclass(frozen=True, slots=True)
class RankedCause:
    """`event` is what happened or, if `missing`, what did not. `path` has the variables from this one to a target.

    `surprise` is in nats. `bearing` is "followed", "broken", "echo", "background" or "explained".
    """

    variable: str
    event: str
    missing: bool
    surprise: float
    path: tuple[str, ...]
    bearing: str
    sentence: str


@dataclass(frozen=True, kw_only=True, repr=False)
class RankedCauses(Answer):
    """`causes` has the likeliest first. It is cut short unless `complete`."""

    command = "causes"

    causes: tuple[RankedCause, ...]
    complete: bool
    quality: Quality
    parts: Mapping[str, Mapping[str, Any]]
    scope: Mapping[str, Any]
    graph: Graph = field(compare=False)

    def lines(self) -> list[str]:
        if not self.causes:
            return ["Nothing upstream changed, and nothing that was due failed to come."]
        lines = []
        for rank, one in enumerate(self.causes[:_MOST_ROWS], 1):
            surprise = f"surprise {one.surprise:.1f}" if one.surprise < math.inf else "impossible in the model"
            lines += [f"{rank}. {one.variable} ({surprise}{_REMARKS[Bearing[one.bearing.upper()]]})"]
            lines += [f"   {one.sentence}", *[f"   {' -> '.join(one.path)}"] * (len(one.path) > 1)]
        if (rest := len(self.causes) - _MOST_ROWS) > 0:
            lines.append(f"... and {rest:,} more; {in_json()}")
        lines += ["Only the first are listed."] * (not self.complete)
        return lines + [f"The ranking is not proven: {self.quality.reason}."] * (not self.quality.proven)

    def rows(self) -> list[dict[str, Any]]:
        return [
            {
                "variable": one.variable,
                "event": one.event,
                "missing": one.missing,
                "surprise": _finite(one.surprise),
                "path": list(one.path),
                "bearing": one.bearing,
                "sentence": one.sentence,
            }
            for one in self.causes
        ]

    def fields(self) -> dict[str, Any]:
        trust = {"complete": self.complete, "optimal": self.quality.proven}
        return {"causes": self.rows(), **trust, "parts": dict(self.parts), **self.scope}

    def properties(self) -> dict[str, Any]:
        summary = f"{counted(len(self.causes), 'candidate')} ranked"
        story = " ".join(one.sentence for one in self.causes[:3])
        return {"summary": summary, "story": story, "complete": self.complete, "proven": self.quality.proven}

    def to_graph(self) -> Graph:
        return self.graph


def _finite(surprise: float) -> float:
    """JSON has no infinity, so what the model rules out gets the surprise of the least probability in a float."""
    return min(surprise, -math.log(math.ulp(0)))


def _is_missing(one: Departure) -> bool:
    return one.change is None


def _event(one: Departure) -> Event:
    event = one.change or (one.absence and one.absence.event)
    assert event
    return event


def ranked_causes(model: CausalLogicModel, suspects: Sequence[Suspect]) -> dict[str, Any]:
    """The `causes`, `parts` and `graph` of a result."""
    causes, parts = [], {}
    for one in suspects:
        departure, event = one.departure, _event(one.departure)
        text, path = model.spell(event), tuple(map(str, one.path))
        surprise, told = max(0.0, departure.surprise), sentence(model, departure)
        causes.append(
            RankedCause(path[0], text, _is_missing(departure), surprise, path, one.bearing.name.lower(), told)
        )
        time = model.clock.spell(event.tick) if model.clock.milliseconds else event.tick
        parts[text] = {"predicate": event.predicate, "args": list(event.args), "time": time}
    return {"causes": tuple(causes), "parts": parts, "graph": _graph(model, suspects, causes)}


def _graph(model: CausalLogicModel, suspects: Sequence[Suspect], causes: Sequence[RankedCause]) -> Graph:
    """A step for each suspect and for each departure on its way to a target, joined as the trouble passed."""
    graph, position = Graph(), dict[Departure, int]()
    ranked = {one.departure: (rank, cause) for rank, (one, cause) in enumerate(zip(suspects, causes, strict=True), 1)}
    for one in dict.fromkeys([*ranked, *(step for suspect in suspects for step in suspect.trail)]):
        event, (rank, cause) = _event(one), ranked.get(one, (None, None))
        text = model.spell(event)
        position[one] = graph.add(
            "Step",
            "Hypothesised" if one.is_hypothesised else "Observed",
            *["Suspect"] * bool(cause),
            text="not " * _is_missing(one) + text,
            event=text,
            predicate=event.predicate,
            args=list(event.args),
            tick=event.tick,
            world=0,
            holds=not _is_missing(one),
            variable=str(one.variable),
            surprise=_finite(max(0.0, one.surprise)),
            rank=rank,
            bearing=cause and cause.bearing,
            path=cause and list(cause.path),
            sentence=cause and cause.sentence,
        )
    for cause_step, effect in dict.fromkeys(pair for suspect in suspects for pair in pairwise(suspect.trail)):
        graph.join(position[cause_step], "CAUSES", position[effect])
    return graph


def sentence(model: CausalLogicModel, one: Departure) -> str:
    """What happened or failed to, and what normal runs would have had."""
    told = []
    if one.change:
        supposed = " (hypothesised)" * one.is_hypothesised
        told.append(f"{_clause(model, one.change)}{supposed} at {model.clock.spell(one.tick)}")
        if one.reason:
            told.append(f", {_because(model, one.reason, one.tick)}{_note(model, one.reason.formula)}.")
        else:
            usual = _note(model, one.prior) if one.prior is not None else ""
            told.append(f", with no cause to explain it{usual or f'; its chance was {percent(math.exp(-one.own))}'}.")
    if absence := one.absence:
        due, length = absence.event, model.clock.duration(absence.last - absence.event.tick + 1)
        pressing = [cause for cause in absence.influences if model.formulas[cause.formula].effect.positive]
        if one.change:
            told.append(f" It stayed so for {length}")
        elif model.band(*one.variable):
            told.append(f"{one.variable} stayed outside its band for {length} from {model.clock.spell(due.tick)}")
        else:
            told.append(f"{_clause(model, due, failed=True)} for {length} from {model.clock.spell(due.tick)}")
        strongest = max(pressing, key=lambda cause: cause.rate, default=None)
        if strongest and not model.band(*one.variable):
            formula = model.formulas[strongest.formula]
            usual = _note(model, strongest.formula) or f"; the model gives that {percent(formula.probability)}"
            told.append(f", although {_fact(model, strongest)}{usual}")
        told.append(".")
    return "".join(told)


def _note(model: CausalLogicModel, formula: int) -> str:
    note = model.formulas[formula].note
    return f"; {note}" if note else ""


def _because(model: CausalLogicModel, reason: Influence, tick: int) -> str:
    is_lasting = model.predicates[reason.cause.predicate].lasts or not reason.holds
    return f"{'while' if is_lasting else 'as' if reason.cause.tick == tick else 'after'} {_fact(model, reason)}"


def _fact(model: CausalLogicModel, cause: Influence) -> str:
    return _clause(model, cause.cause, failed=not cause.holds)


def _clause(model: CausalLogicModel, event: Event, *, failed: bool = False) -> str:
    """An event, or its failing to be, in words and without its time."""
    predicate, variable = model.predicates[event.predicate], variable_of(model, event)
    value = f" {event.args[-1]}" if model.predicates[variable.name].form == "signal" else ""
    verbs = {
        "event": ("happened", "did not happen"),
        "state": ("held", "did not hold"),
        "signal": ("was", "was not"),
        "starts": ("became", "did not become") if value else ("started", "did not start"),
        "ends": ("stopped being", "stayed") if value else ("ended", "did not end"),
    }
    return f"{variable} {verbs[predicate.form][failed]}{value}"
