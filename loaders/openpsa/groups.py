"""Common-cause groups: each member fails when any of several independent causes that include it occurs.

The causes in a group `Pumps` are named `Pumps(A)` for A alone, `Pumps(A, B)`, and `Pumps(all)` for every member.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import accumulate, combinations
from operator import mul
from typing import NamedTuple

from kb.errors import quoted
from kb.logic import names
from kb.logic.model import probability

from .elements import Element
from .expressions import Calculator
from .scopes import Definition, Namespace, Scope

MOST_COMMON_CAUSES = 100_000

_MODELS = ("beta-factor", "MGL", "alpha-factor", "phi-factor")


class CommonCauseGroup(NamedTuple):
    definition: Definition
    members: list[Definition]


class CommonCause(NamedTuple):
    name: str
    probability: float
    members: tuple[Definition, ...]


def define_group(definition: Definition, events: Namespace) -> CommonCauseGroup:
    """A group defines its members, which are as private as itself."""
    listed = definition.element.operands(3)[0]
    if listed.tag != "members" or len(listed.content) < 2 or any(m.tag != "basic-event" for m in listed.content):
        raise definition.element.error("starts with <members>, which lists two or more of <basic-event>")
    scope = Scope(definition.scope.path, definition.scope.hides(definition.element))
    return CommonCauseGroup(definition, [events.define(member, scope) for member in listed.content])


def common_causes(group: CommonCauseGroup, calculator: Calculator, room: int) -> Iterator[CommonCause]:
    """The group's causes, of which there is `room` for only so many."""
    element, scope, size = group.definition.element, group.definition.scope, len(group.members)
    _, distribution, listed = element.operands(3)
    if distribution.tag != "distribution" or listed.tag not in ("factor", "factors"):
        raise element.error("holds <members>, <distribution> and <factors>, in that order")
    model = element.attribute("model")
    if model not in _MODELS:
        raise element.error(f"has the model {quoted(model)}, which is none of {', '.join(_MODELS)}")
    total = calculator.probability(distribution.operands(1)[0], scope)
    factors = {
        level: calculator.probability(factor.operands(1)[0], scope)
        for level, factor in _levels(listed, model, size).items()
    }
    counts = accumulate(math.comb(size, level) for level in {1, *factors})
    if any(count > room for count in counts):
        raise element.error(f"takes the model past {MOST_COMMON_CAUSES:,} common causes; give factors for fewer levels")
    for level, share in _shares(listed, model, size, factors).items():
        chance = probability(repr(share * total), element.place)
        for members in combinations(group.members, level):
            struck = ["all"] if level == size else [names.spell(member.element.name) for member in members]
            yield CommonCause(
                names.checked(names.spell_call(group.definition.name, struck), element.place), chance, members
            )


def _levels(listed: Element, model: str, size: int) -> dict[int, Element]:
    """The factors by the number of members that each is about."""
    first = {"beta-factor": size, "MGL": 2}.get(model, 1)
    found: dict[int, Element] = {}
    level = first - 1
    for factor in [listed] if listed.tag == "factor" else listed.operands():
        if factor.tag != "factor":
            raise factor.error("stands where a <factor> belongs")
        level = factor.count("level") if "level" in factor.attributes else level + 1
        if not first <= level <= size or level in found:
            raise factor.error(f"has level {level}; this {model} group takes each level from {first} to {size} once")
        found[level] = factor
    for level in range(first, max(found)):
        if level not in found:
            raise listed.error(f"lacks the factor of level {level}")
    return dict(sorted(found.items()))


def _shares(listed: Element, model: str, size: int, factors: dict[int, float]) -> dict[int, float]:
    """For each level, the probability of one cause that strikes so many members, over a member's total probability."""
    if model == "beta-factor":
        return {1: 1 - factors[size], size: factors[size]}
    if model == "phi-factor":
        if abs(sum(factors.values()) - 1) > 1e-4:
            raise listed.error("of a phi-factor group must sum to 1")
        return factors
    if model == "MGL":
        reaching = enumerate(accumulate(factors.values(), mul, initial=1.0), 1)
        by_level = {level: share * (1 - factors.get(level + 1, 0)) for level, share in reaching}
    elif weight := sum(level * alpha for level, alpha in factors.items()):
        by_level = {level: level * alpha / weight for level, alpha in factors.items()}
    else:
        raise listed.error("of an alpha-factor group cannot all be 0")
    return {level: share / math.comb(size - 1, level - 1) for level, share in by_level.items()}
