"""A causal logic model in the database, with its facts."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Unpack

from kb.api import facts, formats
from kb.api.causal import Result
from kb.api.collector import unhurried_collector
from kb.api.home import Home
from kb.api.logical import Logical
from kb.api.model import Model, Options, Time
from kb.budget import DEFAULT_MEGABYTES, LONG_SECONDS, Budget
from kb.clm.model import CausalLogicModel
from kb.clm.plausibility import contradictions
from kb.clm.rules import Rules
from kb.errors import InputError, KbWarning, Place
from kb.files import File
from kb.logic.model import CausalModel
from kb.logic.question import Question
from kb.store import answers, clms, equations, traces
from kb.store.facts.loads import Load
from kb.store.facts.source import StoredFacts
from kb.store.lease import leased
from kb.views.histories import Root, Traced

if TYPE_CHECKING:
    from kb.clm.learning.backtest import Backtest
    from kb.clm.learning.learned import Learned

ROOTS = 1000


@lru_cache(maxsize=4)
def _rules(text: str, name: str) -> Rules:
    return Rules(formats.loader("clm").from_text(text, f"the stored model {name}"))


class StoredLogical(Logical):
    def __init__(self, home: Home) -> None:
        Model.__init__(self, home.name)
        self._home = home

    def _current(self) -> Rules:
        text = self._home.database.reading(lambda transaction: clms.text(transaction, self._home.refresh(transaction)))
        self._rules = _rules(text, self.name)
        return self._rules

    def _facts(self, until: int | None) -> StoredFacts:
        return StoredFacts(self._home.database, self._home.record, self._rules.model, until)

    def contents(self) -> tuple[CausalLogicModel, StoredFacts]:
        """The model and its facts, as they are now."""
        return self._current().model, self._facts(None)

    def _keep(self, answer: Result, question: Question, options: Mapping[str, Any]) -> Result:
        return self._home.keep(answer, question, options)

    def _keep_network(self, network: CausalModel, name: str, source: str, since: str | None, replace: bool) -> Model:
        content = equations.content(name, network).with_properties(since=since)
        return self._home.base.store(name, content, source, replace=replace, grounded_from=self.name)

    def warn_of_contradictions(self) -> None:
        model, stored = self.contents()
        counts = {name: extent.facts - extent.false for name, extent in stored.summary.extents.items()}
        for sentence in list(contradictions(model, stored, counts))[:3]:
            warnings.warn(sentence, KbWarning, stacklevel=3)

    def add_facts(self, *sources: Any, **options: Any) -> facts.FactsAdded:
        added = facts.add_facts(self._home.database, self.name, self._current().model, *sources, **options)
        self.warn_of_contradictions()
        return added

    def loads(self) -> list[Load]:
        return facts.loads(self._home.database, self.name)

    def take_back(self) -> Load:
        return facts.take_back(self._home.database, self.name)

    def export_facts(self, path: File) -> int:
        model = self._current().model
        return facts.export_facts(self._home.database, self._home.record, model, path)

    def learn(
        self, *, out: File | None = None, discover: bool = False, until: Time | None = None, **options: Any
    ) -> Learned:
        from kb.api.learning import learned

        model = self._current().model
        stored = self._facts(None if until is None else model.clock.tick(until, Place("--until")))
        return learned(model, stored.frame(), stored.coverage, out=out, discover=discover, **options)

    def backtest(self, first: Time, *, timeout: float = LONG_SECONDS, memory: float = DEFAULT_MEGABYTES) -> Backtest:
        from kb.clm.learning.backtest import backtest

        model, stored = self.contents()
        tick = model.clock.tick(first, Place("--from"))
        return backtest(model, stored.frame(), stored.coverage, tick, Budget.start(timeout, memory))

    @unhurried_collector()
    def trace(self, *, top: int | None = None, **options: Unpack[Options]) -> Traced:
        from kb.clm.trace import trace

        options.setdefault("timeout", LONG_SECONDS)
        with leased(self._home.database, self.name) as lease:
            inquiry = self._inquiry("", options, top)
            if inquiry.question != Question():
                raise InputError("trace explains the stored facts alone, so it takes no clauses")
            model, table = inquiry.rules.model, self._facts(inquiry.window.until).table()
            inquiry = replace(inquiry, facts=table)
            found = trace(inquiry)
            ranked = (-found.impact).argsort(kind="stable")[: top or ROOTS].tolist()
            roots = tuple(
                Root(model.spell(found.events[at]), float(found.impact[at]), found.events[at] in found.hypothesised)
                for at in ranked
            )
            answer = Traced(
                **self._about("What are the root causes of all the events", inquiry.setting()),
                events=len(found.events),
                hypothesised=len(found.hypothesised),
                roots=roots,
                optimal=found.optimal,
                share_error=found.roots.error,
                most_causes=found.most_causes,
            )
            identifier = answers.identifier(self.name, "trace")
            traces.write(lease, self._home.record, identifier, model, found, self._home.properties(answer))
        return self._home.stamped(answer, identifier)
