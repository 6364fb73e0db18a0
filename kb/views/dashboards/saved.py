"""The saved queries of `cypher/saved`, from which the dashboards, the favourites and the cookbook are all made.

A query is the file `DASHBOARD/N-NAME.cypher`. Its first comment line is the question that it answers.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from kb.errors import InputError, quoted, unknown, worded


class Dashboard(NamedTuple):
    """`examples` are parameters that suit what `kb demo` stores."""

    title: str
    about: str
    examples: Mapping[str, str]


DASHBOARDS = {
    "overview": Dashboard("Overview", "Models, facts, loads and recent answers.", {"model": "outage"}),
    "explanations": Dashboard(
        "Explanations", "What kb explain and kb predict found in a causal logic model.", {"model": "outage"}
    ),
    "roots": Dashboard("Root causes", "What kb trace found.", {"model": "outage"}),
    "timeline": Dashboard("Timeline", "One entity's events, and their causes.", {"model": "outage", "entity": "api"}),
    "formulas": Dashboard("Formulas", "A causal logic model's formulas, and what they explain.", {"model": "outage"}),
    "causes": Dashboard("Causal graph", "A causal model's atoms and equations.", {"model": "surfer", "atom": "cramp"}),
    "arguments": Dashboard("Arguments", "Arguments, undercuts and extensions.", {"model": "surfer"}),
}
PARAMETERS = {
    "model": "a stored model's name",
    "answer": "an answer's id; blank for the model's latest that fits",
    "atom": "an atom's name",
    "entity": "a constant, without quotes",
    "event": "an event's text; blank for the entity's latest",
    "time": "a tick, or a time such as 2026-03-01T14:07 in the model's zone; blank for the latest",
}
OPTIONAL = ("answer", "event", "time")
PARAMETER = re.compile(r"\$(\w+)")


@dataclass(frozen=True, slots=True)
class SavedQuery:
    name: str
    dashboard: str
    question: str
    note: str
    body: str

    @property
    def parameters(self) -> list[str]:
        used = set(PARAMETER.findall(self.body))
        return [name for name in PARAMETERS if name in used]

    @property
    def examples(self) -> dict[str, str]:
        return {name: DASHBOARDS[self.dashboard].examples.get(name, "") for name in self.parameters}

    @property
    def text(self) -> str:
        """The query under its question, which Browser takes for its title."""
        return f"// {self.question}\nCYPHER 5\n{self.body}"

    def arguments(self, given: Mapping[str, Any]) -> dict[str, str]:
        """A value for each parameter. All are text, since a number would silently match no name."""
        for name in given:
            if name not in self.parameters:
                takes = ", ".join(self.parameters) or "none"
                raise InputError(f"{self.name} has no parameter {quoted(name)}; it takes {takes}.")
        for name in self.parameters:
            if name not in given and name not in OPTIONAL:
                needed = worded(python=f'parameters={{"{name}": ...}}', command=f"--param {name}=...")
                raise InputError(f"{self.name} needs {needed}, which is {PARAMETERS[name]}.")
        return {name: str(given.get(name, "")) for name in self.parameters}


@cache
def queries() -> dict[str, SavedQuery]:
    """Every saved query by its name, in the order of the dashboards."""
    found = {}
    for dashboard in DASHBOARDS:
        for file in sorted(files("kb.cypher").joinpath("saved", dashboard).iterdir(), key=lambda one: one.name):
            if named := re.fullmatch(r"\d+-(.+)\.cypher", file.name):
                lines = file.read_text(encoding="utf-8").splitlines()
                question, *notes = (line.removeprefix("// ") for line in lines if line.startswith("//"))
                body = "\n".join(line for line in lines if not line.startswith("//"))
                found[named[1]] = SavedQuery(named[1], dashboard, question, " ".join(notes), body)
    return found


def query(name: str) -> SavedQuery:
    if name not in queries():
        listing = worded(python="saved_queries()", command="kb cypher --list")
        raise InputError(f"{unknown('saved query', name, queries())} {listing} names them all.")
    return queries()[name]


def on(dashboard: str) -> list[SavedQuery]:
    return [one for one in queries().values() if one.dashboard == dashboard]
