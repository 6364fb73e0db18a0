"""The verbs. Each kind of model overrides those that it has, and the rest say why they do not apply."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypedDict, Unpack

from kb.api import formats
from kb.api.questions import Clause, check_count, question_of
from kb.budget import DEFAULT_MEGABYTES, DEFAULT_SECONDS, LONG_SECONDS, Budget
from kb.errors import InputError, quoted
from kb.files import File, suffix
from kb.logic.question import Question

if TYPE_CHECKING:
    from kb.api.facts import FactsAdded
    from kb.clm.learning.backtest import Backtest
    from kb.clm.learning.learned import Learned
    from kb.store.facts.loads import Load
    from kb.views.arguments import Entailed, Explained, Verdict
    from kb.views.frameworks import Acceptance, Extensions
    from kb.views.histories import Explanations, Predictions, Traced
    from kb.views.probabilities import Causes, Probabilities, Probability

Time = str | int | date


class Options(TypedDict, total=False):
    """What any question may carry.

    `given`, `do`, `had` and `then` add clauses, as text or as a dictionary of truth values. `timeout` is in seconds and
    `memory` in megabytes. `since` and `until` narrow the history of a causal logic model.
    """

    given: Clause
    do: Clause
    had: Clause
    then: Clause
    timeout: float
    memory: float
    since: Time | None
    until: Time | None


class Model:
    """A causal model, a causal logic model or a framework: in memory from `kb.read`, or stored from `Base.load`."""

    kind: ClassVar[str]
    has_time: ClassVar[bool] = False

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name!r}>"

    def _prepare(self, text: str, options: Options, top: int | None = None) -> tuple[Question, Budget]:
        for option in options.keys() - Options.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {option!r}")
        check_count("top", top)
        if not self.has_time and (options.get("since"), options.get("until")) != (None, None):
            self._lacks("--since or --until", "a causal logic model")
        budget = Budget.start(options.get("timeout", DEFAULT_SECONDS), options.get("memory", DEFAULT_MEGABYTES))
        return question_of(text, *(options.get(word) for word in ("given", "do", "had", "then"))), budget  # type: ignore[arg-type]

    def _lacks(self, verb: str, needed: str) -> NoReturn:
        raise InputError(f"{verb} needs {needed}, and {quoted(self.name)} is a {self.kind}.")

    def ask(self, question: str, **options: Unpack[Options]) -> Probability | Probabilities:
        """The exact probability of the query, or with the query `*` that of every atom."""
        raise NotImplementedError

    def argue(
        self, question: str, *, top: int | None = None, **options: Unpack[Options]
    ) -> Verdict | Entailed | Acceptance:
        """Whether the assumptions entail the query, with the arguments. The query `*` gives all that they entail."""
        self._lacks("argue", "a causal model, which kb ground can make")

    def explain(
        self, question: str = "", *, top: int | None = None, method: str = "exact", **options: Unpack[Options]
    ) -> Explained | Explanations:
        """The likeliest arguments for and against the query, or the likeliest histories of a causal logic model."""
        self._lacks("explain", "a causal model or a causal logic model")

    def causes(self, effect: str, *, among: list[str] | None = None, **options: Unpack[Options]) -> Causes:
        """Each candidate's probability of necessity and of sufficiency."""
        self._lacks("causes", "a causal model, which kb ground can make")

    def predict(
        self,
        question: str = "",
        *,
        steps: int = 1,
        top: int | None = None,
        threshold: float | None = None,
        **options: Unpack[Options],
    ) -> Predictions:
        """What follows within so many ticks. A query such as `Alert(?s, errors)` ranks the constants."""
        self._lacks("predict", "a causal logic model")

    def ground(
        self, question: str = "", *, name: str | None = None, replace: bool = False, **options: Unpack[Options]
    ) -> Model:
        """The ground network around the question's events, or around all the facts, as a causal model."""
        self._lacks("ground", "a causal logic model")

    def trace(self, *, top: int | None = None, **options: Unpack[Options]) -> Traced:
        """Store the causes of every event, and rank the root causes."""
        self._lacks("trace", "a stored causal logic model")

    def learn(
        self, *, out: File | None = None, discover: bool = False, until: Time | None = None, **options: Any
    ) -> Learned:
        """Fit the probabilities to the facts, and with `discover` find new formulas. See docs/learning.md."""
        self._lacks("learn", "a stored causal logic model")

    def backtest(self, first: Time, *, timeout: float = LONG_SECONDS, memory: float = DEFAULT_MEGABYTES) -> Backtest:
        """Forecast each fact from a time on from the earlier ones alone, and score the forecasts."""
        self._lacks("backtest", "a stored causal logic model")

    def extensions(self, *, top: int | None = None, timeout: float = DEFAULT_SECONDS) -> Extensions:
        """The stable extensions of a framework, or of the latest one that `argue` stored for this model."""
        self._lacks("extensions", "a framework, or the id of an answer from argue")

    def add_facts(self, *sources: Any, **options: Any) -> FactsAdded:
        """Add the facts of files, DataFrames or iterables: all of them, or none. docs/facts.md has the options."""
        self._lacks("adding facts", "a stored causal logic model")

    def loads(self) -> list[Load]:
        """Each addition of facts, oldest first."""
        self._lacks("listing loads", "a stored causal logic model")

    def take_back(self) -> Load:
        """Remove the facts of the latest load."""
        self._lacks("taking back a load", "a stored causal logic model")

    def export_facts(self, path: File) -> int:
        """Write every fact to a file, and give their number."""
        self._lacks("exporting facts", "a stored causal logic model")

    def _text(self, suffix: str | None) -> str:
        raise NotImplementedError

    def export(self, path: File | None = None) -> str:
        """The model as the text of a file, which is also written to `path` if there is one."""
        text = self._text(None if path is None else suffix(path))
        if path is not None:
            if str(path).lower().endswith(".gz"):
                raise InputError("a model is exported as plain text, so its name cannot end in .gz")
            formats.write_text(path, text)
        return text
