"""The results of `ask` and `causes`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from kb.graph import Graph
from kb.inference.part import Number, logarithm
from kb.logic.names import spell_atom
from kb.logic.words import counted
from kb.views.answer import Answer
from kb.views.text import as_float, estimated, number, table

if TYPE_CHECKING:
    from kb.inference.causes import Cause


@dataclass(frozen=True, kw_only=True, repr=False)
class Probability(Answer):
    """`value` is a Decimal where a float would underflow. `scope` says which history and constants were assumed.

    An estimate has a 95% `interval`, and the `seed` that it was sampled with.
    """

    command = "ask"

    value: Number
    exact: bool = True
    interval: tuple[float, float] | None = None
    seed: int | None = None
    scope: Mapping[str, Any] = field(default_factory=dict)

    @property
    def probability(self) -> float:
        return float(self.value)

    @property
    def log10_probability(self) -> float | None:
        """Right even below the smallest float. None for a probability of 0."""
        return logarithm(self.value) / math.log(10) if self.value else None

    def __float__(self) -> float:
        return self.probability

    def lines(self) -> list[str]:
        if self.interval:
            figure = estimated(self.probability, self.interval)
            return [f"{figure} (an estimate with its 95% interval, from seed {self.seed})"]
        return [number(self.value) + " (approximate)" * (not self.exact)]

    def fields(self) -> dict[str, Any]:
        return {"interval": None, **self._figures(), **self.scope}

    def rows(self) -> list[dict[str, Any]]:
        row = self._figures()
        if self.interval:
            row["low"], row["high"] = row.pop("interval")
        return [row]

    def properties(self) -> dict[str, Any]:
        return {"summary": self.lines()[0], "proven": not self.interval, **self._figures()}

    def _figures(self) -> dict[str, Any]:
        sampled = {"interval": list(self.interval), "seed": self.seed} if self.interval else {}
        figures = {"probability": self.probability, "log10_probability": self.log10_probability, "exact": self.exact}
        return figures | sampled

    def to_graph(self) -> Graph:
        graph = Graph()
        sampled: dict[str, Any] = {"exact": False, "interval": list(self.interval)} if self.interval else {}
        graph.add("Claim", text=self.question, probability=self.probability, query=True, **sampled)
        return graph


@dataclass(frozen=True, kw_only=True, repr=False)
class Probabilities(Answer):
    """Every atom's probability, the likeliest first."""

    command = "ask"

    values: Mapping[str, Number]
    world: int = 0

    @property
    def probabilities(self) -> dict[str, float]:
        return {atom: float(value) for atom, value in self.values.items()}

    def lines(self) -> list[str]:
        return [table(("probability", "atom"), ((number(p), spell_atom(atom)) for atom, p in self.values.items()))]

    def fields(self) -> dict[str, Any]:
        return {"probabilities": self.probabilities}

    def rows(self) -> list[dict[str, Any]]:
        return [{"atom": atom, "probability": value} for atom, value in self.probabilities.items()]

    def properties(self) -> dict[str, Any]:
        return {"summary": counted(len(self.values), "atom")}

    def to_graph(self) -> Graph:
        graph = Graph()
        for row in self.rows():
            graph.add("Literal", text=spell_atom(row["atom"]), positive=True, world=self.world, **row)
        return graph


@dataclass(frozen=True, kw_only=True, repr=False)
class Causes(Answer):
    """Each candidate's probability of necessity and of sufficiency, the most necessary first."""

    command = "causes"

    causes: tuple[Cause, ...]

    def lines(self) -> list[str]:
        rows = ((number(one.necessity), number(one.sufficiency), spell_atom(one.atom)) for one in self.causes)
        return [
            table(("necessity", "sufficiency", "cause"), rows),
            "Necessity: both happened, and without the cause the effect would not have.",
            "Sufficiency: neither happened, and with the cause the effect would have.",
            *["A dash: that cannot be so, or the cause is one of several values and has no single opposite."]
            * any(None in (one.necessity, one.sufficiency) for one in self.causes),
        ]

    def fields(self) -> dict[str, Any]:
        return {"causes": self.rows()}

    def rows(self) -> list[dict[str, Any]]:
        return [{"cause": spell_atom(one.atom), **_cause_row(one)} for one in self.causes]

    def properties(self) -> dict[str, Any]:
        return {"summary": counted(len(self.causes), "candidate")}

    def to_graph(self) -> Graph:
        graph = Graph()
        for one in self.causes:
            graph.add("Literal", text=spell_atom(one.atom), positive=True, world=0, **_cause_row(one))
        return graph


def _cause_row(cause: Cause) -> dict[str, Any]:
    return {"atom": cause.atom, "necessity": as_float(cause.necessity), "sufficiency": as_float(cause.sufficiency)}
