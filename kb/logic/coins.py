"""Probability tables rewritten as equations over coins, which is what arguments need as premises.

A choice among several outcomes is a row of coins, and the first coin that is true picks its outcome.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise, product

from kb.logic.formula import Atom, Formula, Not, all_of, any_of
from kb.logic.model import Background, CausalModel, value_atom
from kb.logic.twin import require_coupling


def thresholds(row: Sequence[float]) -> list[float]:
    """Where each value's share of the unit interval starts, and 1. Rounded, so that 0.1 + 0.2 meets 0.3."""
    return [0.0, *(min(1.0, float(f"{total:.15g}")) for total in accumulate(row[:-1])), 1.0]


def with_coins(model: CausalModel) -> CausalModel:
    """The same model with no tables, under its coupling."""
    if not model.variables:
        return model
    require_coupling(model, "what the premises of an argument are")
    equations, background = dict(model.equations), dict(model.background)

    def choice(names: Sequence[str], weights: Sequence[float]) -> list[Formula]:
        outcomes: list[Formula] = []
        passed: list[Formula] = []
        for position, (name, weight) in enumerate(zip(names, weights, strict=True)):
            rest = math.fsum(weights[position + 1 :])
            if weight and rest:
                background[name] = Background(weight / (weight + rest))
                outcomes.append(all_of([*passed, Atom(name)]))
                passed.append(Not(Atom(name)))
            else:
                outcomes.append(all_of(passed) if weight else any_of(()))
        return outcomes

    for name, variable in model.variables.items():
        atoms = [value_atom(name, value) for value in variable.values]
        rows = [variable.table[at : at + len(atoms)] for at in range(0, len(variable.table), len(atoms))]
        settings = list(product(*([value_atom(p, v) for v in model.variables[p].values] for p in variable.parents)))
        if model.coupling == "independent":
            whens = [f" when {', '.join(setting)}" if setting else " by chance" for setting in settings]
            picks = [choice([atom + when for atom in atoms], row) for when, row in zip(whens, rows, strict=True)]
        else:
            spans = list(pairwise(sorted({cut for row in rows for cut in thresholds(row)})))
            drawn = choice([f"{name} draws {low!r} to {high!r}" for low, high in spans], [b - a for a, b in spans])
            picks = [
                [
                    any_of(draw for draw, span in zip(drawn, spans, strict=True) if low <= span[0] < high)
                    for low, high in pairwise(thresholds(row))
                ]
                for row in rows
            ]
        for position, atom in enumerate(atoms):
            cases = zip(settings, picks, strict=True)
            equations[atom] = any_of(all_of([*map(Atom, setting), pick[position]]) for setting, pick in cases)
    return CausalModel(equations, background, observed=model.observed, attributes=model.attributes)
