"""Arguments, and the undercuts between them (Bengel et al., Defs. 7 and 9)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal as OneOf

from kb.argumentation.framework import Framework, FrameworkState
from kb.inference.part import Number
from kb.logic.formula import Literal
from kb.logic.question import Statement

Role = OneOf["for", "against", "other"]


@dataclass(frozen=True, slots=True)
class Inference:
    """One step of an argument: by this equation, these lead to that."""

    grounds: tuple[Statement, ...]
    result: Statement
    equation: str


@dataclass(frozen=True, slots=True)
class Argument:
    """A minimal set of background literals that forces a conclusion. `role` says how it bears on the query."""

    id: str
    premises: tuple[Literal, ...]
    conclusion: Statement
    role: Role
    probability: Number | None = None
    path: tuple[Inference, ...] = ()

    def __str__(self) -> str:
        return f"{{{', '.join(map(str, self.premises))}}} ⊢ {self.conclusion}"


def framework_of(arguments: Sequence[Argument], states: Sequence[FrameworkState] = ()) -> Framework:
    """An argument undercuts each one that has the negation of its conclusion as a premise.

    For a stored answer Cypher draws the undercuts instead, in `arguments/undercut.cypher`.
    """
    assuming = defaultdict(list)
    for argument in arguments:
        for premise in argument.premises:
            assuming[~premise].append(argument.id)
    attacks = [(one.id, target) for one in arguments for target in assuming.get(one.conclusion.literal, ())]  # type: ignore[arg-type]
    return Framework(tuple(argument.id for argument in arguments), tuple(attacks), tuple(states))
