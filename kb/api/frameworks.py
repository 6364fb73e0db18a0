"""The verbs on an argumentation framework that is given directly."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kb.api import formats
from kb.api.collector import unhurried_collector
from kb.api.extensions import extensions_of
from kb.api.formats import written
from kb.api.model import Model
from kb.api.questions import check_count, question_of
from kb.argumentation.framework import Framework
from kb.argumentation.stable import Stable, probability_of
from kb.budget import DEFAULT_MEGABYTES, DEFAULT_SECONDS, Budget
from kb.errors import InputError, Place, unknown
from kb.files import File
from kb.logic.formula import Atom
from kb.logic.question import World
from kb.views.frameworks import Acceptance, Extensions
from kb.views.probabilities import Probability

if TYPE_CHECKING:
    from kb.api.store import Store
    from kb.store.database import Transaction


class AbstractFramework(Model):
    """An abstract argumentation framework: arguments, attacks, and perhaps states with their probabilities.

    `kb.read` and `Base.load` give one for a .af, .apx or .tgf file. The examples use Example 1 of Bengel et al.:

    >>> from pathlib import Path
    >>> _ = Path("rivals.apx").write_text(
    ...     "arg(a). arg(b). arg(c). att(b, a). att(b, c). att(c, b). state(0.4, a, b). state(0.6, a, b, c)."
    ... )
    >>> kb.read("rivals.apx")
    <framework 'rivals'>
    """

    kind = "framework"

    def __init__(self, name: str, source: Framework | Store) -> None:
        super().__init__(name, None if isinstance(source, Framework) else source)
        self._source = source

    @unhurried_collector()
    def ask(
        self,
        question: str,
        *,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        out: File | None = None,
    ) -> Probability:
        """How likely an argument is to be in every stable extension, over the framework's states.

        Args:
            question: The name of an argument.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> kb.read("rivals.apx").ask("b").probability
        0.4
        """
        framework = self._framework()
        budget, name = Budget.start(timeout, memory), _argument(framework, question)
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
        value = probability_of(framework, [name], budget)
        return written(Probability(model=self.name, question=name, reading=reading, value=value, notes=notes), out)

    @unhurried_collector()
    def argue(
        self,
        question: str,
        *,
        top: int | None = None,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        out: File | None = None,
    ) -> Acceptance:
        """Whether an argument is in every stable extension, in some or in none, with an extension for each outcome.

        Args:
            question: The name of an argument.
            top: As for a causal model. This answer lists no arguments, so it is never cut.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> kb.read("rivals.apx").argue("a").verdict
        'possible'
        """
        check_count("top", top)
        framework = self._framework()
        solver, name = Stable(framework, Budget.start(timeout, memory)), _argument(framework, question)
        answer = Acceptance(
            model=self.name,
            question=name,
            reading=f"Is {name} in every stable extension?",
            witness_for=solver.containing([name]),
            witness_against=solver.lacking([name]),
        )
        return written(answer, out)

    @unhurried_collector()
    def extensions(
        self,
        *,
        top: int | None = None,
        timeout: float = DEFAULT_SECONDS,
        effort: float = 1.0,
        out: File | None = None,
    ) -> Extensions:
        """The stable extensions.

        Args:
            top: The most extensions to list, 1,000 by default.
            timeout: The seconds that reasoning may take.
            effort: How many times the usual work to do before settling for a shorter or less exact answer.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> sorted(kb.read("rivals.apx").extensions().extensions)
        [('a', 'c'), ('b',)]
        """
        return written(extensions_of(self.name, self._framework(), top, Budget.start(timeout, effort=effort)), out)

    def each_extension(self, *, timeout: float = DEFAULT_SECONDS) -> Iterator[tuple[str, ...]]:
        """The stable extensions without limit, each found only when it is asked for.

        Args:
            timeout: The seconds from this call after which no more are sought.

        >>> sum(1 for extension in kb.read("rivals.apx").each_extension())
        2
        """
        return Stable(self._framework(), Budget.start(timeout)).extensions()

    def _framework(self) -> Framework:
        """A stored one is read for every question, so that it follows a user's edits."""
        source = self._source
        if isinstance(source, Framework):
            return source
        from kb.store import answers, frameworks

        def read(transaction: Transaction) -> Framework:
            source.refresh(transaction)
            return frameworks.read(transaction, self.name, answers.identifier(self.name, "load")).framework

        return source.database.reading(read)

    def _text(self, suffix: str | None) -> str:
        files = formats.loader("frameworks")
        if suffix not in (None, *files.SUFFIXES):
            raise InputError(f"a framework is exported as one of {', '.join(files.SUFFIXES)}")
        text: str = files.to_text(self._framework(), suffix or ".apx")
        return text


def _argument(framework: Framework, text: str) -> str:
    """The argument that a question names, whether bare or spelled as an atom."""
    if text in framework.arguments:
        return text
    question = question_of(text)
    if question.worlds != (World(),) or not isinstance(question.query, Atom):
        raise InputError("a question on a framework is the name of one argument", Place("question"))
    if question.query.name not in framework.arguments:
        raise unknown("argument", question.query.name, framework.arguments)
    return question.query.name
