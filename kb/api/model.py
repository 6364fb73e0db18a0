"""What the three kinds of model share: a name, a store or none, and a text to export."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from kb.api import formats
from kb.errors import InputError, quoted
from kb.files import File, suffix

if TYPE_CHECKING:
    from kb.api.store import Store


class Model(ABC):
    """A `Causal`, a `CausalLogic` or an `AbstractFramework`, each of which has its own verbs.

    One from `kb.read` lives in memory. One from `Base.load` has a store, where it is read afresh for each question
    and where its answers go.
    """

    kind: ClassVar[str]

    def __init__(self, name: str, store: Store | None) -> None:
        self.name = name
        self._store = store

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name!r}>"

    def export(self, path: File | None = None) -> str:
        """The model as the text of a file.

        Args:
            path: A file to write the text to as well. For a framework, its suffix chooses the format.

        >>> "0.8: giant-wave" in kb.read("examples/surfer.scm").export()
        True
        """
        text = self._text(None if path is None else suffix(path))
        if path is not None:
            if str(path).lower().endswith(".gz"):
                raise InputError("a model is exported as plain text, so its name cannot end in .gz")
            formats.write_text(path, text)
        return text

    @abstractmethod
    def _text(self, suffix: str | None) -> str:
        """The text of a file with this suffix, or of the model's usual one."""


def unsuited(model: Model, wanted: str, needed: str) -> InputError:
    """The error for a verb or an option that is wanted of a model, and needs another kind."""
    return InputError(f"{wanted} needs {needed}, and {quoted(model.name)} is a {model.kind}.")
