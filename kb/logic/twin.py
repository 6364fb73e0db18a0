"""Fitting a question to a causal model: what each of its worlds forces (Bengel et al., Defs. 10 and 11)."""

from __future__ import annotations

from kb.errors import InputError, option, quoted, unknown
from kb.logic.formula import Literal
from kb.logic.model import CausalModel, value_atom
from kb.logic.question import Question


def check_atoms(model: CausalModel, question: Question) -> None:
    for atom in question.mentions():
        if atom.name in model.variables and atom.name not in model:
            values = ", ".join(model.variables[atom.name].values)
            cause = f"{quoted(atom.name)} is a variable: write {atom.name}=VALUE, with one of {values}"
            raise InputError(cause, atom.place)
        if atom.name not in model:
            raise unknown("atom", atom.name, model.atoms, atom.place)


def forcings(model: CausalModel, question: Question) -> list[dict[str, bool]]:
    """For each world, every atom that is forced there. A world keeps what the one before it forced, or overrides it."""
    own: list[dict[str, bool]] = [{} for _ in question.worlds]
    for literal in question.interventions:
        for atom, value in _settings(model, literal):
            if not literal.world and model.observed.get(atom, value) != value:
                raise InputError(f'{quoted(atom)} is observed in this model, so ask "had {literal}" instead of "do".')
            if own[literal.world].setdefault(atom, value) != value:
                raise InputError(f"{quoted(atom)} is forced both ways in one world")
    for world in range(1, len(own)):
        own[world] = own[world - 1] | own[world]
    return own


def _settings(model: CausalModel, literal: Literal) -> list[tuple[str, bool]]:
    """What forcing a literal sets: one value of a variable sets them all, and an atom sets its stages."""
    if literal.atom not in model.value_atoms:
        return [(atom, literal.positive) for atom in (literal.atom, *model.stages.get(literal.atom, ()))]
    name, position = model.value_atoms[literal.atom]
    values = model.variables[name].values
    if not literal.positive and len(values) != 2:
        raise InputError(f"{quoted(name)} has {len(values)} values, so force it to one of them: {', '.join(values)}")
    chosen = position if literal.positive else 1 - position
    return [(value_atom(name, value), other == chosen) for other, value in enumerate(values)]


def require_coupling(model: CausalModel, purpose: str) -> None:
    if model.variables and model.coupling is None:
        raise InputError(
            f"probability tables do not settle {purpose}. Load the model with {option('coupling', 'independent')} "
            f"(a coin for each table row) or {option('coupling', 'monotone')} (one threshold for each variable)."
        )
