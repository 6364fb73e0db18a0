"""`predict`: the formulas run forward from the true events of the explanation (Dash and Voortman, section 4.2)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kb.clm.facts.evidence import Evidence
from kb.clm.facts.relation import Patterns
from kb.clm.grounding.relevance import Grounder
from kb.clm.grounding.templates import CompiledModel
from kb.clm.grounding.worlds import changes
from kb.clm.limits import Limits
from kb.clm.model import CausalLogicModel, Event, declared
from kb.clm.queries.ask import suggesting_since
from kb.clm.queries.forward import Forward, Reach
from kb.clm.queries.steps import Edge, Step
from kb.clm.solving.figures import best_chances
from kb.clm.solving.search import Search
from kb.errors import InputError
from kb.inference.estimate import Estimate
from kb.logic.formula import Atom, Formula, atoms

THRESHOLD = 0.01
_LONGEST_MEMORY = 2000


@dataclass(frozen=True, slots=True)
class Target:
    """A query such as `Alert(?s, errors)`. Arguments that share a name in `variables` must be equal."""

    predicate: str
    args: tuple[str | None, ...]
    variables: tuple[str, ...]
    tick: int | None

    @staticmethod
    def of(model: CausalLogicModel, query: Formula) -> Target:
        if not isinstance(query, Atom):
            raise InputError(
                "the query of predict is one event, in which ?x stands for any constant and the time is optional"
            )
        predicate = model.predicates.get(query.call.predicate) if query.call else None
        has_time = not (predicate and query.call and len(query.call.terms) == len(predicate.types))
        predicate, call = declared(model.predicates, query, timed=has_time)
        if predicate.kind == "static":
            raise InputError("this has no time, so it cannot be predicted", query.place)
        terms = call.terms[: len(predicate.types)]
        args = tuple(None if term.text.startswith("?") and not term.quoted else term.text for term in terms)
        time = call.terms[-1] if has_time and not call.terms[-1].text.startswith("?") else None
        tick = model.clock.tick(time.text, time.place) if time else None
        return Target(predicate.name, args, tuple(term.text for term in terms), tick)

    def fits(self, event: Event) -> bool:
        if event.predicate != self.predicate or self.tick not in (None, event.tick):
            return False
        seen: dict[str, str] = {}
        pairs = zip(event.args, self.args, self.variables, strict=True)
        return all(arg == (seen.setdefault(name, arg) if wanted is None else wanted) for arg, wanted, name in pairs)

    def at(self, tick: int, evidence: Evidence) -> Patterns:
        bound = {column: name for column, name in enumerate((self.predicate, *self.args)) if name is not None}
        values = evidence.numbering.numbers(list(bound.values()))[None]
        return Patterns(tuple(bound), values, np.array([tick]), np.array([tick]))


@dataclass(frozen=True, slots=True)
class Prediction:
    """`chain` leads from a true event to this one. `formulas` has the formula into each of its events that has one.

    An estimate has an `interval`. If even that was past the limits, the figure takes causes as independent.
    """

    event: Event
    probability: float
    interval: tuple[float, float] | None
    exact: bool
    chain: tuple[Event, ...]
    formulas: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Predicting:
    """`complete` is false if a likely event may be missing from the list."""

    predictions: list[Prediction]
    complete: bool


def predict(
    compiled: CompiledModel,
    evidence: Evidence,
    limits: Limits,
    steps: int,
    threshold: float = THRESHOLD,
    top: int = 50,
    target: Target | None = None,
) -> Predicting:
    """What may follow within so many ticks of the last thing known, likeliest first. The evidence has no query."""
    named = [event.tick for event in evidence.events.values()]
    now = max([evidence.last_observed, *named])
    horizon = target.tick if target and target.tick is not None else now + steps
    recent = max(evidence.since, min([now, horizon, *named]) - max(16, 4 * compiled.model.longest_lag))
    with suggesting_since(evidence):
        hypothesised: list[tuple[Event, int]] = []
        if not all(evidence.is_covered(one, recent, now) for one in range(len(compiled.cyclic))):
            stated = evidence.stated_events(recent)
            observed = [
                (evidence.events[a.name], one.world)
                for one in evidence.question.observations
                for a in atoms(one.formula)
            ]
            roots = np.concatenate([stated, evidence.numbering.rows(event for event, _ in observed)])
            worlds = np.array([0] * len(stated) + [world for _, world in observed], np.int64)
            found = Search(compiled, evidence, limits, (roots, worlds)).search(stated, is_all=False)
            nodes = found.ranked[0][1].hypothesised
            hypothesised = list(
                zip(found.network.events_of(nodes), (node // len(found.network) for node in nodes), strict=True)
            )
        return run_forward(compiled, evidence, limits, hypothesised, now, horizon, threshold, top, target)


def run_forward(
    compiled: CompiledModel,
    evidence: Evidence,
    limits: Limits,
    hypothesised: Sequence[tuple[Event, int]],
    now: int,
    horizon: int,
    threshold: float,
    top: int,
    target: Target | None = None,
    *,
    only_changed: bool = False,
) -> Predicting:
    """The predictions from some hypothesised events, each with its world. How many are wanted changes no figure."""
    model, numbering, changed = compiled.model, evidence.numbering, changes(compiled, evidence, limits, horizon)
    last_change = {event: world for world, rows in enumerate(changed, 1) for event in numbering.events(rows)}
    sources = [event for event, world in hypothesised if last_change.get(event, 0) <= world]
    forward = Forward(
        Grounder(compiled, evidence, limits.budget, limits.required, changed), numbering.rows(sources), limits
    )
    timed = [number for number, one in enumerate(numbering.predicates) if one.kind != "static"]
    # A state's changes say all that there is to say of it, unless the query asks for more.
    is_implied = numbering.is_implied | numbering.forms("state", "signal")
    is_known = all(evidence.is_covered(one, horizon - model.longest_lag, horizon - 1) for one in timed)
    # With every cause known and nothing observed since, an event's chance is its probability.
    is_exact = is_known and horizon > now and not (changed or compiled.same_tick)
    is_exact &= compiled.allows_anything or not evidence.question.observations
    keep, is_short = limits.scaled(limits.candidates), False
    first = min(
        [
            min(now + 1, horizon) - _memory(model, threshold),
            *(event.tick for event in [*sources, *evidence.events.values()]),
        ]
    )
    for tick in range(max(first, evidence.since), horizon + 1):
        forward.forget(tick - max(1, model.longest_lag))
        unsettled = [one for one in timed if changed or not evidence.is_covered(one, tick, tick)]
        aims = [(Patterns.of_predicates(unsettled, (tick, tick)), threshold)] * (
            not target or tick < horizon or bool(compiled.same_tick)
        )
        aims += [(target.at(tick, evidence), 0.0)] if target and (tick > now or tick == horizon) else []
        count = -1
        while unsettled and count < (count := len(forward.reached)):
            passed = [forward.follow(seeds, least, keep) for seeds, least in aims]
            is_short |= max(passed) > keep and not (is_exact and top <= keep)
            if not compiled.same_tick:
                break
    events = [
        event
        for event in forward.reached
        if event in last_change or (event.tick >= min(now, horizon) and not only_changed)
    ]
    events = sorted(
        (e for e in events if (target.fits(e) if target else not is_implied[numbering[e.predicate]])),
        key=lambda e: _rank(e, forward.reached[e].chance),
    )
    complete, events = not (forward.is_cut or is_short or len(events) > keep), events[:keep]
    if forward.is_cut and events:
        # The figures come from all formulas, however weak.
        forward.is_cut = False
        forward.follow(Patterns.of_events(numbering.rows(e for e in events if e.tick == horizon)), 0.0, keep)
    is_exact &= not forward.is_cut
    figures = {event: Estimate(forward.reached[event].chance) for event in events if is_exact}
    # Later events are tied together by their common causes, and may be too wide where the nearest are not.
    for some in dict.fromkeys([tuple(events), tuple(event for event in events if event.tick <= now + 1)]):
        if any(event not in figures or figures[event].interval for event in some):
            rows, worlds = numbering.rows(some), np.full(len(some), evidence.question.last)
            found = best_chances(compiled, evidence, limits, rows, worlds, sample=len(some) == len(events))
            figures.update((event, figure) for event, figure in zip(some, found, strict=True) if figure)
    shown = {event: figures.get(event) or Estimate(forward.reached[event].chance) for event in events}
    ranked = sorted(events, key=lambda event: _rank(event, shown[event].probability))

    def prediction(event: Event) -> Prediction:
        probability, interval = shown[event]
        exact = event in figures and not interval and evidence.quality.proven
        return Prediction(event, probability, interval, exact, *_chain(event, forward.reached, len(model.formulas)))

    return Predicting([*map(prediction, ranked[:top])], complete)


def _rank(event: Event, chance: float) -> tuple[float, int, Event]:
    """Figures that differ only by rounding are a tie, which time and name decide."""
    return -float(f"{chance:.11g}"), event.tick, event


def _memory(model: CausalLogicModel, threshold: float) -> int:
    """For how many ticks a chain of hidden events can stay above the threshold."""
    hidden = (
        one for one in model.formulas if one.effect.positive and model.predicates[one.effect.predicate].kind == "open"
    )
    links = ((one.longest_lag, math.log(min(one.probability, 1 - 1e-9))) for one in hidden if one.coin)
    return int(min(sum(lag * (1 + math.log(max(threshold, 1e-9)) / step) for lag, step in links), _LONGEST_MEMORY))


def _chain(event: Event, reached: Mapping[Event, Reach], own: int) -> tuple[tuple[Event, ...], tuple[int, ...]]:
    """The likeliest chain to an event, and its formulas. Those from number `own` on are laws."""
    chain, formulas = [event], []
    while chain[-1] in reached:
        _, formula, cause = reached[chain[-1]]
        # A state that merely goes on holding is one link, however long.
        while cause and cause in reached and formula >= own and cause[:2] == chain[-1][:2]:
            _, formula, cause = reached[cause]
        if formula >= own and cause and cause[:2] == chain[-1][:2] and len(chain) > 1:
            break
        formulas.append(formula)
        if cause is None or cause in chain:
            break
        chain.append(cause)
    return tuple(chain[::-1]), tuple(formulas[::-1])


def chain_edges(
    compiled: CompiledModel, predictions: Sequence[Prediction], position: Mapping[Event, int]
) -> list[Edge]:
    links = (zip(one.chain[-2::-1], one.chain[::-1], one.formulas[::-1], strict=False) for one in predictions)
    return [
        Edge.of(compiled.formulas[number], position[cause], position[effect])
        for some in links
        for cause, effect, number in some
    ]


def chains(compiled: CompiledModel, evidence: Evidence, found: Predicting) -> tuple[tuple[Step, ...], tuple[Edge, ...]]:
    """The predictions' chains as one graph, in the question's last world."""
    figures = {one.event: one for one in found.predictions}
    sources = {one.chain[0] for one in found.predictions if len(one.chain) > len(one.formulas)}
    events = sorted({event for one in found.predictions for event in one.chain}, key=lambda event: (event.tick, event))
    forced = {event for event, _ in evidence.forced}

    def step(event: Event, value: int) -> Step:
        place = event, evidence.model.spell(event), evidence.question.last, True
        if event in figures or event not in sources:
            return Step(
                *place,
                "predicted",
                figures[event].probability if event in figures else None,
                event not in figures or figures[event].exact,
                interval=figures[event].interval if event in figures else None,
            )
        return Step(*place, "forced" if event in forced else "observed" if value > 0 else "hypothesised")

    steps = tuple(map(step, events, evidence.values(evidence.numbering.rows(events)).tolist()))
    edges = chain_edges(compiled, found.predictions, {event: at for at, event in enumerate(events)})
    return steps, tuple(dict.fromkeys(edges))
