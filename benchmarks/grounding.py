"""The full grounding of a causal logic model, from the definitions and with none of kb's grounder, and its samples."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from random import Random
from typing import NamedTuple

from suite import EXAMPLES

from kb.api import formats
from kb.clm.model import CausalLogicModel, Event, Variable
from kb.logic.formula import Atom, Literal, all_of, any_of, negation
from kb.logic.model import Background, CausalModel, causal_model


class GroundFormula(NamedTuple):
    coin: float
    positive: bool
    causes: tuple[tuple[Event, bool], ...]


# Each event, in order of time, with the formulas for and against it.
Grounding = dict[Event, list[GroundFormula]]


def example_text(name: str) -> str:
    """An example in plain ticks from 0. The brawl gains a static predicate, with which to declare people."""
    lines = [line for line in (EXAMPLES / f"{name}.clm").read_text().splitlines() if not line.startswith("tick ")]
    return "\n".join(["start 0", *["Employee(Person)"] * (name == "brawl"), *lines, ""])


def example(name: str) -> CausalLogicModel:
    return formats.loader("clm").from_text(example_text(name))


def ground(
    model: CausalLogicModel, constants: Mapping[str, Sequence[str]], ticks: int, statics: Collection[Event] = ()
) -> Grounding:
    found: Grounding = {
        Event(predicate.name, args, tick): []
        for tick in range(ticks)
        for predicate in model.predicates.values()
        if predicate.kind != "static"
        for args in product(*(constants[kind] for kind in predicate.types))
    }
    for formula in model.formulas:
        types = {
            term: kind
            for condition in (*formula.causes, formula.effect)
            for term, kind in zip(condition.terms, model.predicates[condition.predicate].types, strict=True)
            if isinstance(term, Variable)
        }
        spread = formula.effect.positive and formula.width > 1
        coin = 1 - (1 - formula.probability) ** (1 / formula.width) if spread else formula.probability
        for values in product(*(constants[kind] for kind in types.values())):
            bound = dict(zip(types, values, strict=True))
            args = {c: tuple(bound.get(term, term) for term in c.terms) for c in (*formula.causes, formula.effect)}
            if any(bound.get(a, a) == bound.get(b, b) for a, b in formula.distinct) or any(
                (Event(c.predicate, args[c]) in statics) != c.positive for c in formula.causes if c.lag is None
            ):
                continue
            timed = [cause for cause in formula.causes if cause.lag is not None]
            for tick, late in product(range(ticks), range(formula.width)):
                causes = tuple((Event(c.predicate, args[c], tick - late - c.lag), c.positive) for c in timed)
                if all(cause.tick >= 0 for cause, _ in causes):
                    effect = Event(formula.effect.predicate, args[formula.effect], tick)
                    found[effect].append(GroundFormula(coin, formula.effect.positive, causes))
    return found


def chance(formulas: Iterable[GroundFormula], values: Mapping[Event, bool]) -> float:
    """The probability that some formula for the event fires, and none against it."""
    active = [one for one in formulas if all(values[cause] == holds for cause, holds in one.causes)]
    caused = 1 - math.prod(1 - one.coin for one in active if one.positive)
    return caused * math.prod(1 - one.coin for one in active if not one.positive)


def sample(grounding: Grounding, random: Random, planted: Collection[Event] = ()) -> dict[Event, bool]:
    values: dict[Event, bool] = {}
    for event, formulas in grounding.items():
        values[event] = event in planted or random.random() < chance(formulas, values)
    return values


def ancestral(grounding: Grounding, events: Iterable[Event]) -> Grounding:
    """The events and their ancestors."""
    kept = set(events)
    for event in reversed(grounding):
        if event in kept:
            kept.update(cause for formula in grounding[event] for cause, _ in formula.causes)
    return {event: formulas for event, formulas in grounding.items() if event in kept}


def atom_of(event: Event) -> str:
    return "_".join([event.predicate, *event.args, str(event.tick)])


def as_causal_model(grounding: Grounding) -> CausalModel:
    equations, coins = {}, {}
    for event, formulas in grounding.items():
        fired: dict[bool, list] = {True: [], False: []}
        for formula in formulas:
            coin = f"coin{len(coins)}"
            coins[coin] = Background(formula.coin)
            causes = (Literal(atom_of(cause), holds).formula for cause, holds in formula.causes)
            fired[formula.positive].append(all_of([Atom(coin), *causes]))
        equations[atom_of(event)] = all_of([any_of(fired[True]), *map(negation, fired[False])])
    return causal_model(equations, coins)
