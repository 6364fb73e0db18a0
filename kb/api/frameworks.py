"""The verbs on an argumentation framework that is given directly."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Unpack

from kb.api import formats
from kb.api.collector import unhurried_collector
from kb.api.judging import listed
from kb.api.model import Model, Options
from kb.api.questions import check_count
from kb.argumentation.framework import Framework
from kb.argumentation.stable import Stable, probability_of
from kb.budget import DEFAULT_SECONDS, Budget
from kb.errors import InputError, Place, unknown
from kb.logic.formula import Atom
from kb.logic.question import World
from kb.views.frameworks import Acceptance, Extensions
from kb.views.probabilities import Probability

MOST_LISTED = 1000


def extensions_of(
    name: str,
    framework: Framework,
    top: int | None,
    timeout: float,
    concluding: Sequence[str] | None = None,
    texts: Mapping[str, str] | None = None,
) -> Extensions:
    """With `concluding`, the arguments for a query, it also works out Equation 2."""
    check_count("top", top)
    budget = Budget.start(timeout)
    probability = probability_of(framework, concluding, budget) if framework.states and concluding is not None else None
    found, complete = listed(Stable(framework, budget), top or MOST_LISTED)
    if not (found or complete):
        raise budget.out_of_time()
    asked: dict[str, Any] = {"model": name, "question": "", "reading": f"What are the stable extensions of {name}?"}
    return Extensions(
        **asked, framework=framework, extensions=found, complete=complete, probability=probability, texts=texts or {}
    )


class Abstract(Model):
    kind = "framework"

    def __init__(self, name: str, framework: Framework) -> None:
        super().__init__(name)
        self._given = framework

    def _framework(self) -> Framework:
        return self._given

    def _argument(self, text: str, options: Options) -> tuple[Framework, str, Budget]:
        framework = self._framework()
        question, budget = self._prepare("true" if text in framework.arguments else text, options)
        if question.worlds != (World(),) or not (text in framework.arguments or isinstance(question.query, Atom)):
            raise InputError("a question on a framework is the name of one argument", Place("question"))
        name = question.query.name if isinstance(question.query, Atom) else text
        if name not in framework.arguments:
            raise unknown("argument", name, framework.arguments)
        return framework, name, budget

    @unhurried_collector()
    def ask(self, question: str, **options: Unpack[Options]) -> Probability:
        framework, name, budget = self._argument(question, options)
        if not framework.states:
            raise InputError("this framework has no states, so it has no probabilities; argue needs none")
        empty = sum(
            s.probability for s in framework.states if Stable(framework.within(s.arguments), budget).lacking(()) is None
        )
        notes = (
            (f"States of probability {empty:g} have no stable extension, and count for every argument.",)
            if empty
            else ()
        )
        reading = f"How likely is {name} to be in every stable extension?"
        return Probability(
            model=self.name,
            question=name,
            reading=reading,
            value=probability_of(framework, [name], budget),
            notes=notes,
        )

    @unhurried_collector()
    def argue(self, question: str, *, top: int | None = None, **options: Unpack[Options]) -> Acceptance:
        framework, name, budget = self._argument(question, options)
        solver = Stable(framework, budget)
        witnesses = {"witness_for": solver.containing([name]), "witness_against": solver.lacking([name])}
        return Acceptance(model=self.name, question=name, reading=f"Is {name} in every stable extension?", **witnesses)  # type: ignore[arg-type]

    @unhurried_collector()
    def extensions(self, *, top: int | None = None, timeout: float = DEFAULT_SECONDS) -> Extensions:
        return extensions_of(self.name, self._framework(), top, timeout)

    def each_extension(self, *, timeout: float = DEFAULT_SECONDS) -> Iterator[tuple[str, ...]]:
        """The stable extensions without limit, each found only when it is asked for."""
        return Stable(self._framework(), Budget.start(timeout)).extensions()

    def _text(self, suffix: str | None) -> str:
        files = formats.loader("frameworks")
        if suffix not in (None, *files.SUFFIXES):
            raise InputError(f"a framework is exported as one of {', '.join(files.SUFFIXES)}")
        text: str = files.to_text(self._framework(), suffix or ".apx")
        return text
