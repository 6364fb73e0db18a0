"""A causal model as `Atom` and `Variable` nodes, and the slice of it that a question depends on."""

from __future__ import annotations

import hashlib
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from kb.errors import Place
from kb.graph import Graph, Relationship
from kb.logic.formula import Formula, Literal, signs
from kb.logic.model import Background, CausalModel, TableVariable, causal_model, probability
from kb.logic.syntax import parse_formula
from kb.store import graphs
from kb.store.database import Row, Transaction
from kb.store.models import Content, ModelRecord
from kb.store.replacing import clear

_ASSUMED = {True: "true", False: "false", None: "both"}
# Each named atom starts a search of its own, so past this many it is quicker to read everything.
MOST_SEARCHES = 50


def content(name: str, model: CausalModel) -> Content:
    numbers = {atom: number for number, atom in enumerate(model.atoms)}
    atoms = Graph()
    for atom in numbers:
        shared = {**model.attributes.get(atom, {}), "name": atom, "observed": model.observed.get(atom)}
        if background := model.background.get(atom):
            atoms.add(
                "Atom", "Background", **shared, probability=background.probability, assumed=_ASSUMED[background.assumed]
            )
        else:
            atoms.add("Atom", **shared, equation=str(model.equations[atom]) if atom in model.equations else None)
    variables = [
        {"name": name, "number": number, "values": one.values, "parents": one.parents, "table": one.table}
        for number, (name, one) in enumerate(model.variables.items())
    ]

    def write(transaction: Transaction, earlier: ModelRecord | None) -> None:
        clear(transaction, earlier)
        edges = [
            Relationship(numbers[cause], "CAUSES", numbers[atom], {"sign": sign})
            for atom, equation in model.equations.items()
            for cause, sign in signs(equation).items()
        ]
        graphs.write(transaction, name, None, Graph(atoms.nodes, edges))
        if variables:
            transaction.run("models/write_variables", model=name, variables=variables)

    size = (
        f"{len(variables):,} variables"
        if variables
        else f"{len(model.equations):,} equations, {len(model.background):,} background atoms"
    )
    properties = {"coupling": model.coupling, "has_observed": bool(model.observed), "size": size}
    return Content(
        "causal", hashlib.sha256(repr((atoms.nodes, variables, model.coupling)).encode()).hexdigest(), properties, write
    )


def rows(transaction: Transaction, record: ModelRecord, atoms: Collection[str] | None) -> Row:
    """What these atoms depend on, or with None everything. So too if one is unknown, to suggest the nearest name."""
    if atoms is not None and len(atoms) <= MOST_SEARCHES and not record.properties.get("has_observed"):
        [found] = transaction.run("models/slice", model=record.name, atoms=list(atoms))
        if {row[0] for row in found["atoms"]}.issuperset(atoms):
            return found
    return transaction.run("models/whole", model=record.name)[0]


@lru_cache(maxsize=1 << 16)
def _equation(atom: str, text: str) -> Formula:
    return parse_formula(text, f"the stored equation of {atom}")


def model_of(found: Row, record: ModelRecord) -> CausalModel:
    ways = {text: way for way, text in _ASSUMED.items()}
    atoms = found["atoms"]
    return causal_model(
        {atom: _equation(atom, equation) for atom, equation, _, _, _ in atoms if equation is not None},
        {
            atom: Background(_chance(atom, p), ways.get(str(assumed).lower()))
            for atom, _, p, assumed, _ in atoms
            if assumed is not None
        },
        variables={name: TableVariable(*map(tuple, rest)) for name, *rest in found["variables"]},
        coupling=record.properties.get("coupling"),
        observed={atom: observed for atom, _, _, _, observed in atoms if observed is not None},
    )


def _chance(atom: str, stored: Any) -> float | None:
    """The probability, checked again because Cypher can change it."""
    return (
        stored
        if stored is None or (type(stored) is float and 0 <= stored <= 1)
        else probability(str(stored), Place(f"the stored atom {atom}"))
    )


def candidates(
    transaction: Transaction, record: ModelRecord, atoms: Collection[str], *, assumed_only: bool
) -> list[Literal]:
    """The literals upstream of these atoms that could be premises."""
    [found] = transaction.run("arguments/candidates", model=record.name, atoms=list(atoms), assumed_only=assumed_only)
    return [Literal(atom, positive) for atom, positive in found["literals"]]
