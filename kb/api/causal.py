"""The verbs on a causal model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from kb.api import formats
from kb.api.collector import unhurried_collector
from kb.api.formats import written
from kb.api.model import Model
from kb.api.questions import Clause, atom_name, check_count, question_of, require_query, sampling_seed, texts
from kb.budget import DEFAULT_MEGABYTES, DEFAULT_SECONDS, Budget
from kb.errors import InputError, option, quoted
from kb.files import File
from kb.inference.engine import Engine
from kb.inference.estimate import Estimate, suggesting_estimate
from kb.inference.limits import BEFORE_SAMPLING
from kb.inference.part import TooLarge
from kb.logic.formula import Literal
from kb.logic.model import CausalModel
from kb.logic.question import Question
from kb.views.answer import Answer
from kb.views.probabilities import Causes, Probabilities, Probability
from kb.views.text import reading

if TYPE_CHECKING:
    from kb.api.store import Store
    from kb.views.arguments import Argued, Entailed, Explained, Verdict
    from kb.views.frameworks import Extensions

Result = TypeVar("Result", bound=Answer)
WithArguments = TypeVar("WithArguments", bound="Argued")


def _probability(engine: Engine, question: Question, budget: Budget, seed: int | None) -> Estimate:
    """The exact probability. With a seed, an estimate takes its place unless it is cheap."""
    if seed is None:
        with suggesting_estimate():
            return Estimate(engine.probability(question, budget))
    with suppress(TooLarge):
        return Estimate(engine.probability(question, budget.allowing(BEFORE_SAMPLING)))
    from kb.inference.importance import estimate

    return estimate(engine.model, question, budget, seed)


class Causal(Model):
    """A causal model: equations over independent background atoms, such as a fault tree or a Bayesian network.

    `kb.read` and `Base.load` give one for a .scm, .xml, .bif or .tweety file, and so does `CausalLogic.ground`.

    >>> kb.read("examples/surfer.scm")
    <causal model 'surfer'>
    """

    kind = "causal model"

    def __init__(self, name: str, source: CausalModel | Store, since: str | None = None) -> None:
        """`since` is the time at which a ground network was cut, which makes its answers approximate."""
        super().__init__(name, None if isinstance(source, CausalModel) else source)
        self._since = since
        if isinstance(source, CausalModel):
            self._engine = Engine(source)
        else:
            from kb.api.slices import Slices

            self._slices = Slices(source)

    @unhurried_collector()
    def ask(
        self,
        question: str,
        *,
        given: Clause = None,
        do: Clause = None,
        had: Clause = None,
        then: Clause = None,
        estimate: bool = False,
        seed: int | None = None,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        effort: float = 1.0,
        out: File | None = None,
    ) -> Probability | Probabilities:
        """The probability of the query, which is exact unless an estimate is asked for.

        Args:
            question: A query, and any clauses. The query `*` asks for the probability of every atom.
            given, do, had, then: More clauses, each as text, a list of texts, or a dictionary of truth values.
            estimate: Whether to sample where the exact answer is costly. The result then has a 95% `interval`.
            seed: Which random numbers to sample with, 0 by default. The same seed gives the same estimate.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            effort: How many times the usual work to do for an estimate.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> surfer = kb.read("examples/surfer.scm")
        >>> round(surfer.ask("drowning", given={"drowning": True}, had="not cramp").probability, 3)
        0.667
        """
        budget, asked = Budget.start(timeout, memory, effort), question_of(question, given, do, had, then)
        require_query(asked, or_everything=True)
        seed = sampling_seed(asked, estimate, seed)
        engine = self._engine_for(asked)
        answer: Probability | Probabilities
        if asked.everything:
            found = engine.marginals(asked, engine.model.atoms, budget)
            ranked = dict(sorted(found.items(), key=lambda item: item[1], reverse=True))
            answer = Probabilities(**self._asked("How likely is each atom", asked), values=ranked, world=asked.last)
        else:
            about = self._asked(f"How likely is {asked.query}", asked)
            value, interval = _probability(engine, asked, budget, seed)
            answer = Probability(
                **about, value=value, exact=not (self._since or interval), interval=interval, seed=seed
            )
        return written(self._keep(answer, asked, {}), out)

    @unhurried_collector()
    def argue(
        self,
        question: str,
        *,
        top: int | None = None,
        given: Clause = None,
        do: Clause = None,
        had: Clause = None,
        then: Clause = None,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        effort: float = 1.0,
        out: File | None = None,
    ) -> Verdict | Entailed:
        """Whether the assumptions entail the query, with the arguments that bear on it.

        Args:
            question: A query, and any clauses. The query `*` asks for all that the assumptions entail.
            top: The most arguments to list for each conclusion.
            given, do, had, then: More clauses, each as text, a list of texts, or a dictionary of truth values.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            effort: How many times the usual work to do before settling for a shorter or less exact answer.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> kb.read("examples/surfer.scm").argue("cramp given drowning").verdict
        'entailed'
        """
        from kb.argumentation import defeasible
        from kb.views.arguments import Entailed, Verdict

        check_count("top", top)
        budget, asked = Budget.start(timeout, memory, effort), question_of(question, given, do, had, then)
        require_query(asked, or_everything=True)
        model = self._engine_for(asked).model
        if asked.everything:
            entailed = tuple(defeasible.entailed(model, asked, budget))
            about = self._asked("What do the assumptions entail", asked)
            return written(self._keep(Entailed(**about, entailed=entailed, world=asked.last), asked, {}), out)
        debate = defeasible.argue(model, asked, budget, top, self._candidates(asked, assumed_only=True))
        answer = Verdict(**self._asked(f"Do the assumptions entail {asked.query}", asked), **vars(debate))
        return written(self._keep_arguments(answer, asked, top, budget), out)

    @unhurried_collector()
    def explain(
        self,
        question: str,
        *,
        top: int | None = None,
        given: Clause = None,
        do: Clause = None,
        had: Clause = None,
        then: Clause = None,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        effort: float = 1.0,
        out: File | None = None,
    ) -> Explained:
        """The query's probability, and the likeliest arguments for and against it.

        Args:
            question: A query, and any clauses.
            top: How many arguments to list on each side.
            given, do, had, then: More clauses, each as text, a list of texts, or a dictionary of truth values.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            effort: How many times the usual work to do before settling for a shorter or less exact answer.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> print(kb.read("examples/surfer.scm").explain("submersion given drowning").arguments_for[0])
        {giant-wave, strong-current} ⊢ submersion
        """
        from kb.argumentation import probabilistic
        from kb.views.arguments import Explained

        check_count("top", top)
        budget, asked = Budget.start(timeout, memory, effort), question_of(question, given, do, had, then)
        require_query(asked, or_everything=False)
        engine = self._engine_for(asked)
        reasons = probabilistic.explain(engine, asked, budget, top, self._candidates(asked, assumed_only=False))
        answer = Explained(**self._asked(f"What speaks for and against {asked.query}", asked), **vars(reasons))
        return written(self._keep_arguments(answer, asked, top, budget), out)

    @unhurried_collector()
    def causes(
        self,
        effect: str,
        *,
        among: str | Iterable[str] | None = None,
        given: Clause = None,
        do: Clause = None,
        had: Clause = None,
        then: Clause = None,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        out: File | None = None,
    ) -> Causes:
        """Each candidate cause's probability of necessity and of sufficiency.

        Args:
            effect: A query, and any clauses.
            among: The candidate atom, or several. By default they are the effect's ancestors.
            given, do, had, then: More clauses, each as text, a list of texts, or a dictionary of truth values.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> [cause.atom for cause in kb.read("examples/surfer.scm").causes("drowning", among="cramp").causes]
        ['cramp']
        """
        from kb.inference.causes import candidates, causes

        budget, asked = Budget.start(timeout, memory), question_of(effect, given, do, had, then)
        require_query(asked, or_everything=False)
        assert asked.query is not None
        chosen = sorted({atom_name(atom) for atom in texts(among)})
        engine = self._engine_for(asked, chosen)
        atoms, is_all = (chosen, True) if chosen else candidates(engine.model, asked.query)
        about = self._asked(f"How necessary and how sufficient is each cause of {asked.query}", asked)
        answer = Causes(**about, causes=tuple(causes(engine, asked, atoms, budget)))
        if not is_all:
            note = f"This model is large, so only background atoms are listed; {option('among')} names others."
            answer = replace(answer, notes=(*answer.notes, note))
        return written(self._keep(answer, asked, {"among": chosen or None}), out)

    def extensions(
        self,
        *,
        top: int | None = None,
        timeout: float = DEFAULT_SECONDS,
        effort: float = 1.0,
        out: File | None = None,
    ) -> Extensions:
        """The stable extensions of the latest framework that `argue` stored for this model.

        Args:
            top: The most extensions to list, 1,000 by default.
            timeout: The seconds that reasoning may take.
            effort: How many times the usual work to do before settling for a shorter or less exact answer.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> with kb.connect() as base:
        ...     surfer = base.load("examples/surfer.scm")
        ...     verdict = surfer.argue("submersion given drowning")
        ...     len(surfer.extensions().extensions)
        2
        """
        if self._store is None:
            raise InputError(f"{quoted(self.name)} stores no framework; the answer of argue() has its extensions.")
        from kb.api.extensions import extensions_in, latest_argued

        database = self._store.database
        return written(
            extensions_in(database, latest_argued(database, self.name), top, Budget.start(timeout, effort=effort)), out
        )

    def _engine_for(self, question: Question, also: Sequence[str] = ()) -> Engine:
        if self._store is None:
            return self._engine
        engine = self._slices.engine_for(question, also)
        self._engine, self._since = engine, self._store.record.properties.get("since")
        return engine

    def _candidates(self, question: Question, *, assumed_only: bool) -> list[Literal] | None:
        return self._slices.premises(self._engine.model, question, assumed_only=assumed_only) if self._store else None

    def _asked(self, opening: str, question: Question) -> dict[str, Any]:
        cut = f"This network was grounded with {option('since', self._since)}, so this is approximate."
        notes = (cut,) if self._since else ()
        return {"model": self.name, "question": str(question), "reading": reading(opening, question), "notes": notes}

    def _keep(self, answer: Result, question: Question, options: Mapping[str, Any]) -> Result:
        return self._store.keep(answer, question, options) if self._store else answer

    def _keep_arguments(
        self, answer: WithArguments, question: Question, top: int | None, budget: Budget
    ) -> WithArguments:
        from kb.api.judging import judged_in_graph, judged_in_memory

        if self._store:
            return judged_in_graph(self._store, answer, question, top, budget)
        return judged_in_memory(answer, budget)

    def _text(self, suffix: str | None) -> str:
        if suffix not in (None, ".scm"):
            raise InputError("a causal model is exported as .scm")
        text: str = formats.loader("scm").to_text(self._engine_for(Question(everything=True)).model)
        return text
