"""Causal models: Boolean structural equations over independent background atoms (Bengel et al., Defs. 5, 6 and 8).

A Bayesian network is a causal model too. Its variables keep their tables, and each value is an atom `X=value`.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any

from kb.errors import InputError, Place, quoted, unknown
from kb.logic.formula import Formula, Literal, atoms
from kb.logic.names import checked
from kb.logic.order import Cycle, ancestry

COUPLINGS = ("independent", "monotone")
SMALLEST_PROBABILITY = 1e-300
# Published tables are rounded, some to two digits.
ROW_TOLERANCE = 0.0101
_STAGE = " after round "


@dataclass(frozen=True, slots=True)
class Background:
    """An atom with no equation. `assumed` is None when it is assumed both ways."""

    probability: float | None = None
    assumed: bool | None = None


@dataclass(frozen=True, slots=True)
class TableVariable:
    """A many-valued variable. `table` holds a row for each setting of the parents, the last parent changing fastest."""

    values: tuple[str, ...]
    parents: tuple[str, ...]
    table: tuple[float, ...]


def value_atom(variable: str, value: str) -> str:
    return f"{variable}={value}"


def stage_atom(atom: str, round_: int) -> str:
    """The atom that says whether an atom on a cycle is true after so many rounds towards the least fixed point."""
    return f"{atom}{_STAGE}{round_}"


@dataclass(frozen=True)
class CausalModel:
    """Build one with `causal_model`, which checks it.

    `observed` joins every question's `given`. `attributes` are stored on an atom's node and mean nothing to inference.
    """

    equations: Mapping[str, Formula]
    background: Mapping[str, Background]
    variables: Mapping[str, TableVariable] = field(default_factory=dict)
    coupling: str | None = None
    observed: Mapping[str, bool] = field(default_factory=dict)
    attributes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    @cached_property
    def value_atoms(self) -> dict[str, tuple[str, int]]:
        """For each atom `X=value`, its variable and the value's position."""
        return {
            value_atom(name, value): (name, position)
            for name, variable in self.variables.items()
            for position, value in enumerate(variable.values)
        }

    @cached_property
    def stages(self) -> dict[str, list[str]]:
        """For each atom of a cycle that grounding has unrolled, its stages."""
        found = defaultdict(list)
        for name in self.equations:
            if _STAGE in name:
                found[name.rpartition(_STAGE)[0]].append(name)
        return dict(found)

    @property
    def atoms(self) -> list[str]:
        return [*self.equations, *self.background, *self.value_atoms]

    def __contains__(self, atom: str) -> bool:
        return atom in self.equations or atom in self.background or atom in self.value_atoms

    @cached_property
    def parents(self) -> Callable[[str], Sequence[str]]:
        """A function from an atom to those that its equation mentions."""
        found = {atom: tuple([one.name for one in atoms(equation)]) for atom, equation in self.equations.items()}
        return defaultdict(tuple, found).__getitem__

    def assumptions(self, among: Iterable[str]) -> list[Literal]:
        """What is assumed about those of the atoms that are background atoms (Def. 6)."""
        return [
            Literal(atom, positive)
            for atom in among
            if atom in self.background
            for positive in (True, False)
            if self.background[atom].assumed in (positive, None)
        ]


def causal_model(
    equations: Mapping[str, Formula],
    background: Mapping[str, Background] | None = None,
    *,
    variables: Mapping[str, TableVariable] | None = None,
    coupling: str | None = None,
    observed: Mapping[str, bool] | None = None,
    attributes: Mapping[str, Mapping[str, Any]] | None = None,
    places: Mapping[str, Place] | None = None,
) -> CausalModel:
    """A checked model, in which every atom that is mentioned but not defined is a background atom.

    `places` says where each atom or variable was defined, for errors.
    """
    places = places or {}
    complete = dict(background or {})
    if coupling not in (None, *COUPLINGS):
        raise InputError(f"the coupling must be {' or '.join(COUPLINGS)}, not {quoted(str(coupling))}")
    tables = {name: _checked(name, variables or {}, places.get(name)) for name in variables or {}}
    model = CausalModel(equations, complete, tables, coupling if tables else None, observed or {}, attributes or {})
    for atom in complete:
        if atom in equations or atom in model.value_atoms:
            cause = f"{quoted(atom)} is defined by the model, so it can have no probability or assumption"
            raise InputError(cause, places.get(atom))
    for atom in equations.keys() & model.value_atoms.keys():
        raise InputError(f"{quoted(atom)} has both an equation and a table", places.get(atom))
    try:
        complete.update({atom: Background() for atom in ancestry(equations, model.parents) if atom not in model})
        ancestry(tables, lambda name: tables[name].parents)
    except Cycle as cycle:
        raise InputError(f"these depend on each other in a cycle: {cycle}", places.get(str(cycle.path[0]))) from None
    _check_values(model, places)
    for atom in model.observed:
        if atom not in model:
            raise unknown("atom", atom, model.atoms, places.get(atom))
    return model


def _check_values(model: CausalModel, places: Mapping[str, Place]) -> None:
    """Each value of a variable is an atom of its own, and nothing else looks like one."""
    if not model.variables:
        return
    for name, variable in model.variables.items():
        for value in variable.values:
            atom = checked(value_atom(name, value), places.get(name))
            if model.value_atoms[atom][0] != name:
                raise InputError(f"two variables have the atom {quoted(atom)}", places.get(name))
    for equation in model.equations.values():
        for mention in atoms(equation):
            if mention.name in model.background and mention.name.partition("=")[0] in model.variables:
                raise unknown("value", mention.name, model.value_atoms, mention.place)


def _checked(name: str, variables: Mapping[str, TableVariable], place: Place | None) -> TableVariable:
    """The variable with each row scaled to sum to 1, since published tables are rounded."""
    variable = variables[name]
    for parent in variable.parents:
        if parent not in variables:
            raise unknown("variable", parent, variables, place)
    for kind, listed in (("value", variable.values), ("parent", variable.parents)):
        if len(set(listed)) < len(listed):
            raise InputError(f"{quoted(name)} lists a {kind} twice", place)
    width = len(variable.values)
    size = width * math.prod(len(variables[parent].values) for parent in variable.parents)
    if len(variable.table) != size or not size:
        raise InputError(f"the table of {quoted(name)} needs {size} numbers, and has {len(variable.table)}", place)
    table: list[float] = []
    for first in range(0, size, width):
        row = variable.table[first : first + width]
        total = math.fsum(row) if all(0 <= number <= 1 for number in row) else math.nan
        if not abs(total - 1) <= ROW_TOLERANCE:
            cause = f"row {first // width + 1} of the table of {quoted(name)} must be probabilities that sum to 1"
            raise InputError(cause, place)
        table.extend(row if abs(total - 1) < 1e-14 else (number / total for number in row))
    return TableVariable(variable.values, variable.parents, tuple(table))


def probability(text: str, place: Place | None = None) -> float:
    """The probability that a text spells. One that a float would turn into a certainty is refused."""
    try:
        exact = Decimal(text)
    except InvalidOperation:
        raise InputError(f"{quoted(text)} is not a number", place) from None
    if not (exact.is_finite() and 0 <= exact <= 1):
        raise InputError(f"a probability is between 0 and 1, and {text[:30]} is not", place)
    value = abs(float(exact))
    if exact and value < SMALLEST_PROBABILITY:
        raise InputError(f"a single probability must be 0 or at least {SMALLEST_PROBABILITY:g}", place)
    if value == 1 and exact != 1:
        raise InputError("this is too close to 1 to tell from it; give the probability of the opposite", place)
    return value


def complement(probability: float) -> float:
    """One minus a probability as it was written, which subtraction of floats would blur near 1.

    >>> complement(0.999999999999)
    1e-12
    """
    return 1 - probability if probability <= 0.5 else float(1 - Decimal(repr(probability)))
