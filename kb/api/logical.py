"""The verbs on a causal logic model."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from kb.api.causal import Causal, Result
from kb.api.collector import unhurried_collector
from kb.api.model import Model, Options
from kb.api.questions import check_count, normalised, require_query
from kb.clm import explanation, outlook, prediction, probability
from kb.clm.facts.source import Facts, FactTable
from kb.clm.forward import Target, target_of
from kb.clm.model import CausalLogicModel
from kb.clm.probability import Inquiry
from kb.clm.rules import Rules
from kb.clm.setting import Setting, Window
from kb.errors import InputError, KbWarning, Place, quoted, suggestion
from kb.logic.model import CausalModel
from kb.logic.question import Question
from kb.logic.words import counted
from kb.views.histories import Explanations, Forecast, Predictions
from kb.views.probabilities import Probability
from kb.views.scope import scope, scope_notes
from kb.views.text import reading

RIVALS = 3
PREDICTIONS = 50


class Logical(Model):
    """In memory, where the only facts are a question's own. A stored model overrides where facts and answers live."""

    kind = "causal logic model"
    has_time = True

    def __init__(self, name: str, model: CausalLogicModel) -> None:
        super().__init__(name)
        self._rules = Rules(model)

    def _current(self) -> Rules:
        return self._rules

    def _facts(self, until: int | None) -> Facts:
        return FactTable(self._rules.model)

    def _keep(self, answer: Result, question: Question, options: Mapping[str, Any]) -> Result:
        return answer

    def _keep_network(self, network: CausalModel, name: str, source: str, since: str | None, replace: bool) -> Model:
        return Causal(name, network, since)

    def _inquiry(self, text: str, options: Options, top: int | None = None) -> Inquiry:
        question, budget = self._prepare(text, options, top)
        if question.everything:
            raise InputError("* is for causal models; predict ranks the events of this one", Place("question"))
        rules = self._current()
        times = {"--since": options.get("since"), "--until": options.get("until")}
        since, until = (
            None if time is None else rules.model.clock.tick(time, Place(flag)) for flag, time in times.items()
        )
        if since is not None and until is not None and since > until:
            raise InputError("--since is later than --until")
        return Inquiry(rules, self._facts(until), question, Window(since, until), budget)

    def _setting(self, inquiry: Inquiry, target: Target | None = None) -> Setting:
        """The question's setting, after a warning for each constant in it that no fact knows."""
        model, facts = inquiry.rules.model, inquiry.facts
        setting = inquiry.setting()
        for one in (*map(model.event, inquiry.question.mentions()), *([target] if target else ())):
            for constant, kind in zip(one.args, model.predicates[one.predicate].types, strict=True):
                if constant and facts.count(kind) and not facts.named(kind, [constant]):
                    nearest = suggestion(constant, facts.constants(kind))
                    sentence = f"no stored fact names the {kind} {quoted(constant)}.{nearest}"
                    # Past the verb and its decorator, to the caller's own line.
                    warnings.warn(sentence, KbWarning, stacklevel=4)
        return setting

    def _about(self, opening: str, setting: Setting, window: tuple[int, int] | None = None) -> dict[str, Any]:
        found = scope(setting, window)
        question = setting.question
        return {
            "model": self.name,
            "question": str(question),
            "reading": reading(opening, question),
            "scope": found,
            "notes": scope_notes(found),
        }

    @unhurried_collector()
    def ask(self, question: str, **options: Unpack[Options]) -> Probability:
        inquiry = self._inquiry(question, options)
        require_query(inquiry.question, or_everything=False)
        setting = self._setting(inquiry)
        about = self._about(f"How likely is {inquiry.question.query}", setting)
        answer = Probability(**about, value=probability.ask(inquiry), exact=setting.since == setting.start)
        return self._keep(answer, setting.question, vars(inquiry.window))

    @unhurried_collector()
    def explain(
        self, question: str = "", *, top: int | None = None, method: str = "exact", **options: Unpack[Options]
    ) -> Explanations:
        if method not in ("exact", "greedy"):
            raise InputError("--method is exact or greedy")
        inquiry = self._inquiry(question, options, top)
        setting = self._setting(inquiry)
        account = explanation.explain(inquiry, top or RIVALS, "greedy" if method == "greedy" else "exact")
        after, edges = outlook.afterwards(inquiry, account.explanations[0]) if inquiry.question.last else ((), ())
        query = setting.question.query
        about = self._about(
            f"Why {query}" if query else "What best explains all that is observed", setting, account.window
        )
        if not account.complete:
            about["notes"] += ("Only its nearest causes are followed further back; kb trace finds its roots.",)
        answer = Explanations(
            **about,
            explanations=account.explanations,
            optimal=account.optimal,
            complete=account.complete,
            after=after,
            after_edges=edges,
            likelihood=None if account.likelihood is None else float(account.likelihood),
        )
        return self._keep(answer, setting.question, {**vars(inquiry.window), "top": top or RIVALS, "method": method})

    @unhurried_collector()
    def predict(
        self,
        question: str = "",
        *,
        steps: int = 1,
        top: int | None = None,
        threshold: float | None = None,
        **options: Unpack[Options],
    ) -> Predictions:
        check_count("steps", steps)
        threshold = prediction.THRESHOLD if threshold is None else threshold
        if not 0 <= threshold <= 1:
            raise InputError("--threshold is a probability")
        inquiry = self._inquiry(question, options, top)
        query, model = inquiry.question.query, inquiry.rules.model
        clauses = replace(inquiry, question=replace(inquiry.question, query=None))
        target = None if query is None else target_of(model, query)
        setting = self._setting(clauses, target)
        found, complete = prediction.predict(inquiry, steps, threshold, top or PREDICTIONS)
        forecasts = tuple(
            Forecast(model.spell(p.event), p.probability, p.exact, tuple(map(model.spell, p.chain))) for p in found
        )
        ahead = "" if target and target.tick is not None else f" within {counted(steps, 'tick')}"
        about = self._about(f"What follows{ahead}" + (f" that fits {query}" if query else ""), setting)
        asked = replace(setting.question, query=query)
        about["question"] = str(asked)
        nodes, edges = outlook.chains(setting, found)
        answer = Predictions(**about, predictions=forecasts, complete=complete, steps=nodes, edges=edges)
        return self._keep(answer, asked, {**vars(inquiry.window), "steps": steps, "top": top, "threshold": threshold})

    @unhurried_collector()
    def ground(
        self, question: str = "", *, name: str | None = None, replace: bool = False, **options: Unpack[Options]
    ) -> Model:
        inquiry = self._inquiry(question, options)
        setting = self._setting(inquiry)
        since = inquiry.rules.model.clock.spell(setting.since) if setting.since > setting.start else None
        source = f"the grounding of {self.name} for: {normalised(setting.question) or 'all its facts'}"
        return self._keep_network(probability.ground(inquiry), name or f"{self.name}-ground", source, since, replace)

    def _text(self, suffix: str | None) -> str:
        if suffix not in (None, ".clm"):
            raise InputError("a causal logic model is exported as .clm, and its facts as .csv, .parquet or .facts")
        return str(self._current().model)
