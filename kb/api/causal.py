"""The verbs on a causal model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from kb.api import formats
from kb.api.collector import unhurried_collector
from kb.api.model import Model, Options
from kb.api.questions import atom_name, require_query
from kb.budget import Budget
from kb.errors import InputError
from kb.inference.engine import Engine
from kb.logic.formula import Literal
from kb.logic.model import CausalModel
from kb.logic.question import Question
from kb.views.answer import Answer
from kb.views.probabilities import Causes, Probabilities, Probability
from kb.views.text import reading

if TYPE_CHECKING:
    from kb.views.arguments import Argued, Entailed, Explained, Verdict

Result = TypeVar("Result", bound=Answer)
WithArguments = TypeVar("WithArguments", bound="Argued")


class Causal(Model):
    """In memory. A stored model overrides where its slices and premises come from, and where its answers go."""

    kind = "causal model"

    def __init__(self, name: str, model: CausalModel, since: str | None = None) -> None:
        """`since` is the time at which a ground network was cut, which makes its answers approximate."""
        super().__init__(name)
        self._since = since
        self._engine = Engine(model)

    def _engine_for(self, question: Question, also: Sequence[str] = ()) -> Engine:
        return self._engine

    def _candidates(self, question: Question, *, assumed_only: bool) -> list[Literal] | None:
        return None

    def _keep(self, answer: Result, question: Question, options: Mapping[str, Any]) -> Result:
        return answer

    def _keep_arguments(
        self, answer: WithArguments, question: Question, top: int | None, budget: Budget
    ) -> WithArguments:
        from kb.api.judging import judged
        from kb.argumentation.argument import framework_of

        return judged(answer, framework_of(answer.arguments), budget)

    def _asked(self, opening: str, question: Question) -> dict[str, Any]:
        notes = (
            (f"This network was grounded with --since {self._since}, so this is approximate.",) if self._since else ()
        )
        return {"model": self.name, "question": str(question), "reading": reading(opening, question), "notes": notes}

    @unhurried_collector()
    def ask(self, question: str, **options: Unpack[Options]) -> Probability | Probabilities:
        asked, budget = self._prepare(question, options)
        require_query(asked, or_everything=True)
        engine = self._engine_for(asked)
        if not asked.everything:
            value = engine.probability(asked, budget)
            return self._keep(
                Probability(**self._asked(f"How likely is {asked.query}", asked), value=value, exact=not self._since),
                asked,
                {},
            )
        found = engine.marginals(asked, engine.model.atoms, budget)
        ranked = dict(sorted(found.items(), key=lambda item: item[1], reverse=True))
        answer = Probabilities(**self._asked("How likely is each atom", asked), values=ranked, world=asked.last)
        return self._keep(answer, asked, {})

    @unhurried_collector()
    def argue(self, question: str, *, top: int | None = None, **options: Unpack[Options]) -> Verdict | Entailed:
        from kb.argumentation import defeasible
        from kb.views.arguments import Entailed, Verdict

        asked, budget = self._prepare(question, options, top)
        require_query(asked, or_everything=True)
        model = self._engine_for(asked).model
        if asked.everything:
            entailed = tuple(defeasible.entailed(model, asked, budget))
            about = self._asked("What do the assumptions entail", asked)
            return self._keep(Entailed(**about, entailed=entailed, world=asked.last), asked, {})
        debate = defeasible.argue(model, asked, budget, top, self._candidates(asked, assumed_only=True))
        answer = Verdict(**self._asked(f"Do the assumptions entail {asked.query}", asked), **vars(debate))
        return self._keep_arguments(answer, asked, top, budget)

    @unhurried_collector()
    def explain(
        self, question: str = "", *, top: int | None = None, method: str = "exact", **options: Unpack[Options]
    ) -> Explained:
        from kb.argumentation import probabilistic
        from kb.views.arguments import Explained

        if method != "exact":
            self._lacks(f"--method {method}", "a causal logic model")
        asked, budget = self._prepare(question, options, top)
        require_query(asked, or_everything=False)
        engine = self._engine_for(asked)
        reasons = probabilistic.explain(engine, asked, budget, top, self._candidates(asked, assumed_only=False))
        answer = Explained(**self._asked(f"What speaks for and against {asked.query}", asked), **vars(reasons))
        return self._keep_arguments(answer, asked, top, budget)

    @unhurried_collector()
    def causes(self, effect: str, *, among: list[str] | None = None, **options: Unpack[Options]) -> Causes:
        from kb.inference.causes import candidates, causes

        asked, budget = self._prepare(effect, options)
        require_query(asked, or_everything=False)
        assert asked.query is not None
        chosen = sorted({atom_name(atom) for atom in among or ()})
        engine = self._engine_for(asked, chosen)
        atoms, is_all = (chosen, True) if chosen else candidates(engine.model, asked.query)
        about = self._asked(f"How necessary and how sufficient is each cause of {asked.query}", asked)
        answer = Causes(**about, causes=tuple(causes(engine, asked, atoms, budget)))
        if not is_all:
            answer = replace(
                answer,
                notes=(
                    *answer.notes,
                    "This model is large, so only background atoms are listed; --among names others.",
                ),
            )
        return self._keep(answer, asked, {"among": chosen or None})

    def _text(self, suffix: str | None) -> str:
        if suffix not in (None, ".scm"):
            raise InputError("a causal model is exported as .scm")
        text: str = formats.loader("scm").to_text(self._engine_for(Question(everything=True)).model)
        return text
