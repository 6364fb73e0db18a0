"""The results of `argue` and `explain` on a causal model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kb.argumentation.argument import Argument
from kb.argumentation.defeasible import Witness
from kb.argumentation.framework import FrameworkState
from kb.argumentation.probabilistic import Scenario
from kb.errors import option
from kb.graph import Graph
from kb.logic.formula import Literal
from kb.logic.question import Statement
from kb.logic.words import counted, listing, whole
from kb.views.answer import Answer
from kb.views.argument_graph import argument_graph, with_sets
from kb.views.sentences import step_sentence, summary
from kb.views.text import as_float, in_json, number, table

_MOST_LINES = 30
_MOST_STEPS = 8


def _set(literals: tuple[Literal, ...], most: int = 12) -> str:
    shown = [*map(str, literals[:most]), *([f"and {len(literals) - most:,} more"] if len(literals) > most else [])]
    return f"{{{', '.join(shown)}}}"


def _some(lines: list[str], noun: str) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return lines if rest <= 0 else [*lines[:_MOST_LINES], f"  ... and {counted(rest, f'more {noun}')}; {in_json()}"]


def _why(argument: Argument | None) -> list[str]:
    if argument is None or not argument.path:
        return []
    steps = [f"  {step_sentence(step)}" for step in argument.path]
    if len(steps) > _MOST_STEPS:
        steps[_MOST_STEPS - 3 : -2] = [f"  ... {len(steps) - _MOST_STEPS + 1:,} more steps ..."]
    return [f"Why {argument.id} holds:", *(step if len(step) < 240 else step[:235] + " ..." for step in steps)]


@dataclass(frozen=True, kw_only=True, repr=False)
class Argued(Answer):
    """`complete` is false if arguments were left out. A count is None if it was past the budget."""

    query: Statement
    arguments: tuple[Argument, ...]
    complete: bool
    count_for: int | None
    count_against: int | None
    undercuts: tuple[tuple[str, str], ...] = ()
    statuses: Mapping[str, str] = field(default_factory=dict)

    @property
    def arguments_for(self) -> list[Argument]:
        return [one for one in self.arguments if one.role == "for"]

    @property
    def arguments_against(self) -> list[Argument]:
        return [one for one in self.arguments if one.role == "against"]

    def _heading(self, side: str, listed: int, count: int | None) -> str:
        if count == listed:
            return f"{side} ({counted(listed, 'argument')}):" if listed else f"{side}: no argument."
        total = "an uncounted number of arguments" if count is None else counted(count, "argument")
        return f"{side} ({listed:,} of {total}):"

    def _described(self, one: Argument) -> dict[str, Any]:
        path = [
            {
                "from": [str(g.formula) for g in step.grounds],
                "to": str(step.result.formula),
                "world": step.result.world,
                "equation": step.equation,
                "sentence": step_sentence(step),
            }
            for step in one.path
        ]
        return self._row(one) | {"path": path}

    def _row(self, one: Argument) -> dict[str, Any]:
        claim = {
            "premises": [*map(str, one.premises)],
            "conclusion": str(one.conclusion.formula),
            "world": one.conclusion.world,
        }
        return {
            "id": one.id,
            **claim,
            "role": one.role,
            "probability": as_float(one.probability),
            "status": self.statuses.get(one.id),
        }

    def rows(self) -> list[dict[str, Any]]:
        return [self._row(one) for one in self.arguments]

    def fields(self) -> dict[str, Any]:
        return {
            "complete": self.complete,
            "count_for": self.count_for,
            "count_against": self.count_against,
            "arguments": [self._described(one) for one in self.arguments],
            "undercuts": [list(pair) for pair in self.undercuts],
        }

    def properties(self) -> dict[str, Any]:
        counts = {"count_for": self.count_for, "count_against": self.count_against}
        return {
            "complete": self.complete,
            **{name: whole(count) for name, count in counts.items() if count is not None},
        }

    def to_graph(self) -> Graph:
        return argument_graph(self.arguments, self.query, self.statuses, self.undercuts)


@dataclass(frozen=True, kw_only=True, repr=False)
class Verdict(Argued):
    """`extensions` are the relevant framework's, unless that is cut. `all_extensions` is false if there are more."""

    command = "argue"

    verdict: str
    witness_for: Witness | None
    witness_against: Witness | None
    extensions: tuple[tuple[str, ...], ...] = ()
    all_extensions: bool = False

    def lines(self) -> list[str]:
        meaning = {
            "entailed": "every stable extension concludes",
            "possible": "some stable extensions, but not all, conclude",
            "refuted": "no stable extension concludes",
        }
        lines = [f"{self.verdict}: {meaning[self.verdict]} {self.query.formula}"]
        for side, listed, count in (
            ("For", self.arguments_for, self.count_for),
            ("Against", self.arguments_against, self.count_against),
        ):
            lines += [self._heading(side, len(listed), count), *_some([*map(self._line, listed)], "argument")]
        if others := [self._line(one) for one in self.arguments if one.role == "other"]:
            lines += ["Undercutting these:", *_some(others, "argument")]
        lines += _why(next(iter(self.arguments_for or self.arguments_against), None))
        if self.complete:
            lines.append(f"Stable extensions ({'' if self.all_extensions else 'the first '}{len(self.extensions):,}):")
            lines += _some([f"  {{{', '.join(members)}}}" for members in self.extensions], "extension")
        else:
            lines.append("The framework is cut, so its extensions are not shown. The verdict is that of the whole one.")
        for side, witness in (("for", self.witness_for), ("against", self.witness_against)):
            if witness:
                lost = listing([*map(str, witness.given_up)]) or "nothing"
                lines.append(f"One extension {side} it gives up: {lost}")
        return lines

    def _line(self, one: Argument) -> str:
        return f"  {one.id}  {_set(one.premises)} ⊢ {one.conclusion}  ({self.statuses.get(one.id, 'not judged')})"

    def fields(self) -> dict[str, Any]:
        witnesses = {
            side: witness and {"given_up": [*map(str, witness.given_up)], "arguments": list(witness.arguments)}
            for side, witness in (("for", self.witness_for), ("against", self.witness_against))
        }
        found = {"extensions": [list(members) for members in self.extensions], "witnesses": witnesses}
        whole_framework = {"complete": self.complete and self.all_extensions, "all_arguments": self.complete}
        return {"verdict": self.verdict, **super().fields(), **whole_framework, **found}

    def properties(self) -> dict[str, Any]:
        proven = None not in (self.count_for, self.count_against)
        return {**super().properties(), "summary": self.verdict, "verdict": self.verdict, "proven": proven}

    def to_graph(self) -> Graph:
        return with_sets(super().to_graph(), self.extensions)


@dataclass(frozen=True, kw_only=True, repr=False)
class Explained(Argued):
    """`proven` is false if the budget ended before the arguments kept were shown to be the likeliest."""

    command = "explain"

    value: Any
    proven: bool
    likeliest_for: Scenario | None
    likeliest_against: Scenario | None
    framework_states: tuple[FrameworkState, ...]

    @property
    def probability(self) -> float:
        return float(self.value)

    @property
    def story(self) -> str:
        return summary(next(iter(self.arguments_for), None), next(iter(self.arguments_against), None), self.query)

    def _scenarios(self) -> dict[str, Scenario | None]:
        return {"for": self.likeliest_for, "against": self.likeliest_against}

    def lines(self) -> list[str]:
        lines = [f"Probability {number(self.value)}. {self.story}"]
        for side, listed, count in (
            ("For", self.arguments_for, self.count_for),
            ("Against", self.arguments_against, self.count_against),
        ):
            lines.append(self._heading(side, len(listed), count))
            rows = [(one.id, number(one.probability), _set(one.premises)) for one in listed]
            lines += _some(table(("", "", ""), rows, "  ").split("\n")[1:], "argument")
        if not self.proven:
            lines.append(
                "This order is not proven: a likelier argument may be missing. "
                f"A larger {option('effort')} searches further."
            )
        lines += _why(next(iter(self.arguments_for or self.arguments_against), None))
        for side, scenario in self._scenarios().items():
            if scenario and scenario.state:
                true = [str(literal) for literal in scenario.state if literal.positive]
                rest = (
                    ""
                    if len(true) == len(scenario.state)
                    else ", and nothing else"
                    if true
                    else "no background atom holds"
                )
                lines.append(f"Likeliest scenario {side} ({number(scenario.probability)}): {listing(true, 12)}{rest}")
        if len(self.framework_states) > 1:
            order = [one.id for one in self.arguments]
            rows = [
                ("", number(s.probability), " ".join(filter(s.arguments.__contains__, order)))
                for s in self.framework_states
            ]
            lines += ["Framework states:", *_some(table(("", "", ""), rows).split("\n")[1:], "state")]
        return lines

    def fields(self) -> dict[str, Any]:
        shared = super().fields()
        sides = {side: [one for one in shared["arguments"] if one["role"] == side] for side in ("for", "against")}
        scenarios = {
            f"likeliest_{side}": found and {"state": [*map(str, found.state)], "probability": float(found.probability)}
            for side, found in self._scenarios().items()
        }
        order = [one.id for one in self.arguments]
        states = [
            {"probability": float(s.probability), "arguments": [*filter(s.arguments.__contains__, order)]}
            for s in self.framework_states
        ]
        told = {"probability": self.probability, "story": self.story, "proven": self.proven}
        return {**told, **sides, **shared, **scenarios, "framework_states": states}

    def properties(self) -> dict[str, Any]:
        told = {
            "summary": number(self.value),
            "probability": self.probability,
            "story": self.story,
            "proven": self.proven,
        }
        return {**super().properties(), **told}

    def to_graph(self) -> Graph:
        graph = with_sets(super().to_graph(), states=self.framework_states)
        for side, found in self._scenarios().items():
            if found:
                graph.add(
                    "Scenario",
                    text=f"likeliest {side}",
                    role=side,
                    state=[*map(str, found.state)],
                    probability=float(found.probability),
                )
        return graph


@dataclass(frozen=True, kw_only=True, repr=False)
class Entailed(Answer):
    """Every literal that all stable extensions conclude."""

    command = "argue"

    entailed: tuple[Literal, ...]
    world: int = 0

    def lines(self) -> list[str]:
        return [*map(str, self.entailed)] or ["No literal is entailed."]

    def fields(self) -> dict[str, Any]:
        return {"entailed": [*map(str, self.entailed)], "complete": True}

    def rows(self) -> list[dict[str, Any]]:
        return [{"entailed": str(literal)} for literal in self.entailed]

    def properties(self) -> dict[str, Any]:
        return {"summary": f"{counted(len(self.entailed), 'literal')} entailed"}

    def to_graph(self) -> Graph:
        graph = Graph()
        for literal in self.entailed:
            graph.add("Literal", text=str(literal), atom=literal.atom, positive=literal.positive, world=self.world)
        return graph
