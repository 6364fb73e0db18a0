"""The laws that tie a state or a signal to its changes, written as certain formulas.

    S(T) <-> S(T-1) and not ends S(T), or not S(T-1) and starts S(T)

Nothing starts while it holds, or ends unless it does. A signal's value ends when another starts, and of two values
that would start in one tick the first by name wins. With these laws a state grounds to ordinary events.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from kb.clm.model import CausalFormula, CausalLogicModel, Condition, Variable


@dataclass(frozen=True)
class Law(CausalFormula):
    """Unlike a model's own formulas, a law holds at the start of time too. If `ordered`, its `!=` means "before"."""

    ordered: bool = False


def laws_of(model: CausalLogicModel) -> Iterator[Law]:
    for state in model.states.values():
        starts, ends = (change.name for change in state.changes)
        own = tuple(Variable(f"X{number + 1}") for number in range(len(state.types)))
        held, did_not_hold = (Condition(state.name, own, positive, 1) for positive in (True, False))
        yield Law(1, (held, Condition(ends, own, False)), Condition(state.name, own))
        yield Law(1, (did_not_hold, Condition(starts, own)), Condition(state.name, own))
        yield Law(1, (held,), Condition(starts, own, False))
        if state.form == "signal":
            other = (*own[:-1], Variable("Other"))
            rival, differ = Condition(starts, other), ((other[-1], own[-1]),)
            yield Law(1, (held, rival), Condition(ends, own), distinct=differ)
            yield Law(1, (rival,), Condition(starts, own, False), distinct=differ, ordered=True)
        else:
            yield Law(1, (did_not_hold,), Condition(ends, own, False))
