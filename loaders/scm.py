"""The .scm language: equations, probabilities, assumptions and tables."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from kb.errors import InputError, Place, quoted
from kb.logic.formula import Formula, Iff, atoms
from kb.logic.model import COUPLINGS, Background, CausalModel, TableVariable, causal_model, probability
from kb.logic.names import spell, spell_atom
from kb.logic.syntax import Source, literals, parse, shallow

from .text import read_text


def read(path: Path, *, coupling: str | None = None) -> CausalModel:
    return from_text(read_text(path), str(path), coupling=coupling)


def from_text(text: str, name: str = "model", *, coupling: str | None = None) -> CausalModel:
    source = Source(text, name)
    equations: dict[str, Formula] = {}
    chances: dict[str, float] = {}
    assumed: dict[str, set[bool]] = {}
    observed: dict[str, bool] = {}
    variables: dict[str, TableVariable] = {}
    places: dict[str, Place] = {}

    def define(table: dict[str, Any], key: str, value: Any, kind: str, place: Place) -> None:
        if table.setdefault(key, value) != value:
            raise InputError(f"{quoted(key)} already has another {kind}, on line {places[key].line}", place)
        places[key] = place

    lines: list[Any] = parse(source, "scm").children
    for line in lines:
        match line.data, line.children:
            case "equation", [head, _, body]:
                define(equations, head.name, _body(body, head.place), "equation", head.place)
            case "chance", [number, atom]:
                define(chances, atom.name, probability(number, source.place(number)), "probability", atom.place)
            case "assumption" | "observation", [keyword, formula]:
                listed = literals(formula, "given" if keyword == "given" else "assume", source.place(keyword))
                for literal, mention in zip(listed, atoms(formula), strict=True):
                    place = mention.place or source.place(keyword)
                    if line.data == "observation":
                        define(observed, literal.atom, literal.positive, "observed value", place)
                    else:
                        assumed.setdefault(literal.atom, set()).add(literal.positive)
                        places.setdefault(literal.atom, place)
            case "table", [head, _, values, _, parents, *rows]:
                variable = _variable(source, values.children, parents.children if parents else [], rows)
                define(variables, source.unquoted(head), variable, "table", source.place(head))
            case "setting", [word]:
                if word not in COUPLINGS:
                    raise InputError(f"the coupling must be {' or '.join(COUPLINGS)}", source.place(word))
                coupling = coupling or str(word)
    if not (equations or chances or assumed or variables):
        raise InputError("this file defines no atom", Place(name, 1))
    one_way = {atom: next(iter(ways)) for atom, ways in assumed.items() if len(ways) == 1}
    background = {atom: Background(chances.get(atom), one_way.get(atom)) for atom in (*chances, *assumed)}
    return causal_model(equations, background, variables=variables, coupling=coupling, observed=observed, places=places)


def _body(body: Formula, head: Place) -> Formula:
    """An equation's right side, unless it stopped short and swallowed the next equation."""
    if isinstance(shallow(body, head), Iff):
        for mention in atoms(body.operands[0])[-1:]:  # type: ignore[union-attr]
            place = mention.place
            if place and place.line > head.line and not place.text[: place.column - 1].strip():
                raise InputError("this equation is unfinished", head)
    return body


def _variable(source: Source, values: list[Any], parents: list[Any], rows: list[Any]) -> TableVariable:
    for row in rows:
        if len(row.children) != len(values):
            raise InputError(f"a row needs {len(values)} numbers, one for each value", source.place(row.children[0]))
    table = tuple(probability(number, source.place(number)) for row in rows for number in row.children)
    return TableVariable(tuple(map(source.unquoted, values)), tuple(map(source.unquoted, parents)), table)


def to_text(model: CausalModel) -> str:
    """The model as a .scm file that reads back the same."""
    tables = []
    for name, variable in model.variables.items():
        parents = f" given {', '.join(map(spell, variable.parents))}" if variable.parents else ""
        tables.append(f"{spell(name)} = {{{', '.join(map(spell, variable.values))}}}{parents}:")
        width = len(variable.values)
        tables += [f"    {list(variable.table[at : at + width])}" for at in range(0, len(variable.table), width)]
    mentioned = {parent for atom in model.equations for parent in model.parents(atom)}
    assumed = [
        atom
        for atom, background in model.background.items()
        if background.assumed is not None or (background.probability is None and atom not in mentioned)
    ]
    sections = [
        [f"coupling {model.coupling}"] if model.coupling else [],
        tables,
        [f"{spell_atom(atom)} <-> {formula}" for atom, formula in model.equations.items()],
        [f"{b.probability!r}: {spell_atom(atom)}" for atom, b in model.background.items() if b.probability is not None],
        [f"assume {literal}" for literal in model.assumptions(assumed)],
        [f"given {'' if value else 'not '}{spell_atom(atom)}" for atom, value in model.observed.items()],
    ]
    return "\n".join("\n".join(section) + "\n" for section in sections if section)
