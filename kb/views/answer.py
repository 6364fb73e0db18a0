"""What every result can do: print itself, and turn into JSON, a graph or a picture."""

from __future__ import annotations

import os
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

from kb.graph import Graph
from kb.views.text import harmless

if TYPE_CHECKING:
    import networkx


@dataclass(frozen=True, kw_only=True, repr=False)
class Answer:
    """`reading` is the question in words. A stored answer has an `id`, and a `url` that opens it in Neo4j Browser."""

    command: ClassVar[str]

    model: str
    question: str
    reading: str
    notes: tuple[str, ...] = ()
    id: str | None = None
    url: str | None = None

    def lines(self) -> list[str]:
        """The result itself, as text."""
        raise NotImplementedError

    def fields(self) -> dict[str, Any]:
        """The result itself, as JSON values."""
        raise NotImplementedError

    def properties(self) -> dict[str, Any]:
        """What the stored `Answer` node says of the result: at least a `summary`."""
        raise NotImplementedError

    def rows(self) -> list[dict[str, Any]]:
        """The result as a table."""
        raise NotImplementedError

    def to_graph(self) -> Graph:
        """The nodes that the stored answer owns."""
        return Graph()

    def to_json(self) -> dict[str, Any]:
        stored = {"id": self.id, "url": self.url} if self.id else {}
        asked = {"model": self.model, "question": self.question, "reading": self.reading}
        return {**asked, **self.fields(), "notes": list(self.notes), **stored}

    def to_networkx(self) -> networkx.MultiDiGraph[int]:
        graph: networkx.MultiDiGraph[int] = import_module("kb.views.exports").to_networkx(self.to_graph())
        return graph

    def to_py2neo(self) -> Any:
        """A py2neo Subgraph. It needs the extra `causal-kb[py2neo]`."""
        return import_module("kb.views.exports").to_py2neo(self.to_graph())

    def draw(self, path: str | os.PathLike[str]) -> list[str]:
        """Write a picture as .svg, .html, .dot or .graphml, and give sentences that say what it leaves out."""
        from kb.views.pictures import drawing

        return drawing.write(path, self.to_graph(), self.reading, self._summary(), str(self))

    def _repr_html_(self) -> str | None:
        from kb.views.pictures import drawing

        return drawing.html(self.to_graph(), self.reading, self._summary(), str(self))

    def _summary(self) -> str:
        try:
            found = self.properties()
        except NotImplementedError:
            return ""
        word = "Probability " * ("probability" in found)
        return f"{word}{found.get('summary', '')}{' (out of date)' * bool(found.get('stale'))}"

    def __str__(self) -> str:
        stored = [f"Stored as {self.id}" + (f": {self.url}" if self.url else "")] if self.id else []
        return harmless("\n".join([self.reading, *self.lines(), *self.notes, *stored]))

    def __repr__(self) -> str:
        return str(self)
