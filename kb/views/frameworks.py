"""The results of questions on a framework itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from kb.argumentation.framework import Framework
from kb.errors import option
from kb.graph import Graph
from kb.logic.names import spell
from kb.logic.words import counted
from kb.views.answer import Answer
from kb.views.argument_graph import framework_graph, with_sets
from kb.views.text import number

Extension = tuple[str, ...]


def _braced(extension: Extension) -> str:
    return f"{{{', '.join(map(spell, extension))}}}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Extensions(Answer):
    """`complete` is false if there are more. `probability` is Equation 2, if the framework has states and a query."""

    command = "extensions"

    framework: Framework
    extensions: tuple[Extension, ...]
    complete: bool
    probability: float | None = None
    texts: Mapping[str, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Extension]:
        return iter(self.extensions)

    def __len__(self) -> int:
        return len(self.extensions)

    def lines(self) -> list[str]:
        lines = [*map(_braced, self.extensions)]
        lines += [f"  {name}  {text}" for name, text in self.texts.items() if text != name and self.extensions]
        if self.complete:
            lines.append(
                f"{counted(len(self), 'stable extension')}." if self.extensions else "There is no stable extension."
            )
        elif self.extensions:
            lines.append(f"These are the first {len(self):,}; {option('top')} and {option('effort')} allow more.")
        if self.probability is not None:
            lines.append(
                f"Over the framework states, the query has probability {number(self.probability)} (Equation 2)."
            )
        return lines

    def fields(self) -> dict[str, Any]:
        return {"complete": self.complete, "extensions": [*map(list, self.extensions)], "probability": self.probability}

    def rows(self) -> list[dict[str, Any]]:
        return [{"extension": n, "argument": name} for n, members in enumerate(self.extensions, 1) for name in members]

    def to_graph(self) -> Graph:
        return with_sets(framework_graph(self.framework), self.extensions)


@dataclass(frozen=True, kw_only=True, repr=False)
class Acceptance(Answer):
    """An extension that holds the argument, and one that does not, where there are such."""

    command = "argue"

    witness_for: Extension | None
    witness_against: Extension | None

    @property
    def credulous(self) -> bool:
        return self.witness_for is not None

    @property
    def sceptical(self) -> bool:
        """Whether no stable extension lacks the argument, which is so when there is none at all."""
        return self.witness_against is None

    @property
    def verdict(self) -> str:
        if self.credulous:
            return "entailed" if self.sceptical else "possible"
        return "no stable extension" if self.sceptical else "refuted"

    def _witnesses(self) -> dict[str, Extension | None]:
        return {"for": self.witness_for, "against": self.witness_against}

    def lines(self) -> list[str]:
        found = [
            f"One extension {side} it: {_braced(one)}" for side, one in self._witnesses().items() if one is not None
        ]
        return [self.verdict, *found]

    def rows(self) -> list[dict[str, Any]]:
        return [{"verdict": self.verdict, "credulous": self.credulous, "sceptical": self.sceptical}]

    def fields(self) -> dict[str, Any]:
        return {
            **self.rows()[0],
            "witnesses": {side: None if one is None else list(one) for side, one in self._witnesses().items()},
        }
