"""The verbs on a causal logic model."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from kb.api import facts, formats
from kb.api.causal import Causal, Result
from kb.api.collector import unhurried_collector
from kb.api.facts import add_facts
from kb.api.formats import ReaderOptions, written
from kb.api.model import Model
from kb.api.questions import Clause, Time, check_count, normalised, question_of, require_query, sampling_seed, texts
from kb.budget import DEFAULT_MEGABYTES, DEFAULT_SECONDS, LONG_SECONDS, Budget
from kb.clm.facts.evidence import Evidence
from kb.clm.facts.runs import unread
from kb.clm.grounding.cycles import refuse_negative_cycles
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits, refusing
from kb.clm.model import CausalLogicModel, Event
from kb.clm.queries.afterwards import afterwards
from kb.clm.queries.ask import ask
from kb.clm.queries.explain import explain
from kb.clm.queries.ground import ground
from kb.clm.queries.predict import THRESHOLD, Target, chains, predict
from kb.errors import InputError, KbWarning, Place, option, quoted, suggestion
from kb.files import File
from kb.logic.model import CausalModel
from kb.logic.question import Question
from kb.logic.words import counted
from kb.store.facts.memory import FactsInMemory, FrameFacts
from kb.store.facts.summary import Load
from kb.views.histories import Explanations, Forecast, Predictions, Root, Traced
from kb.views.probabilities import Probability
from kb.views.scope import scope, scope_notes
from kb.views.text import reading

if TYPE_CHECKING:
    from kb.api.store import Store
    from kb.clm.learning.backtest import Backtest
    from kb.clm.learning.learned import Learned
    from kb.store.facts.source import StoredFacts
    from kb.views.suspects import RankedCauses

RIVALS = 3
PREDICTIONS = 50
ROOTS = 1000


@lru_cache(maxsize=4)
def _stored_model(text: str, name: str) -> CompiledModel:
    return CompiledModel(formats.loader("clm").from_text(text, f"the stored model {name}"))


def _warn_of_strangers(evidence: Evidence, events: Iterable[Event | Target], depth: int) -> None:
    """Warn of each constant that no fact knows. The warning points `depth` calls up, at the user's own line."""
    facts = evidence.facts
    for one in events:
        for constant, kind in zip(one.args, evidence.model.predicates[one.predicate].types, strict=True):
            if constant and facts.count(kind) and not facts.named(kind, [constant]):
                nearest = suggestion(constant, facts.constants(kind))
                warnings.warn(
                    f"no stored fact names the {kind} {quoted(constant)}.{nearest}", KbWarning, stacklevel=depth
                )


class CausalLogic(Model):
    """A causal logic model: probabilistic formulas over events in time, with the facts that are known of them.

    `kb.read` and `Base.load` give one for a .clm file. Its verbs are the same in memory as in the database.

    >>> kb.read("examples/brawl.clm")
    <causal logic model 'brawl'>
    """

    kind = "causal logic model"

    def __init__(self, name: str, source: CausalLogicModel | Store) -> None:
        super().__init__(name, None if isinstance(source, CausalLogicModel) else source)
        if isinstance(source, CausalLogicModel):
            self._compiled, self._memory = CompiledModel(source), FactsInMemory(name)

    @unhurried_collector()
    def ask(
        self,
        question: str,
        *,
        given: Clause = None,
        do: Clause = None,
        had: Clause = None,
        then: Clause = None,
        since: Time | None = None,
        until: Time | None = None,
        estimate: bool = False,
        seed: int | None = None,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        effort: float = 1.0,
        out: File | None = None,
    ) -> Probability:
        """The probability of the query given the facts, which is exact unless an estimate is asked for.

        Args:
            question: A query, and any clauses.
            given, do, had, then: More clauses, each as text, a list of texts, or a dictionary of truth values.
            since: Leave out the history before this time, which makes the answer approximate.
            until: Hide the facts after this time.
            estimate: Whether to sample where the exact answer is costly. The result then has a 95% `interval`.
            seed: Which random numbers to sample with, 0 by default. The same seed gives the same estimate.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            effort: How many times the usual work to do before settling for a shorter or less exact answer.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> round(kb.read("examples/brawl.clm").ask("Angry(Tom, Bob, 3) given Punch(Bob, Tom, 2)").probability, 3)
        0.886
        """
        asked, limits = question_of(question, given, do, had, then), Limits(Budget.start(timeout, memory, effort))
        require_query(asked, or_everything=False)
        seed = sampling_seed(asked, estimate, seed)
        compiled, evidence = self._evidence(asked, since, until, limits)
        (value, interval), quality = ask(compiled, evidence, limits, seed)
        exact = quality.proven and evidence.since == evidence.start and not interval
        about = self._about(f"How likely is {asked.query}", evidence)
        answer = Probability(**about, value=value, exact=exact, interval=interval, seed=seed)
        return written(self._keep(answer, evidence.question, self._window(since, until)), out)

    @unhurried_collector()
    def explain(
        self,
        question: str = "",
        *,
        top: int | None = None,
        method: str = "exact",
        given: Clause = None,
        do: Clause = None,
        had: Clause = None,
        then: Clause = None,
        since: Time | None = None,
        until: Time | None = None,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        effort: float = 1.0,
        out: File | None = None,
    ) -> Explanations:
        """The likeliest histories that account for what is observed.

        Args:
            question: An event to explain, and any clauses. Without an event it explains all that is observed.
            top: How many histories to give, 3 by default.
            method: "exact", or "greedy" for the search of Dash and Voortman.
            given, do, had, then: More clauses, each as text, a list of texts, or a dictionary of truth values.
            since: Leave out the history before this time, which makes the answer approximate.
            until: Hide the facts after this time.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            effort: How many times the usual work to do before settling for a shorter or less exact answer.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> brawl = kb.read("examples/brawl.clm")
        >>> brawl.explain(given=["Punch(Bob, Tom, 1)", "Fall(Tom, 2)", "Punch(Tom, Bob, 3)"]).best.hypothesised
        ['Angry(Bob, Tom, 0)', 'Angry(Tom, Bob, 2)']
        """
        check_count("top", top)
        if method not in ("exact", "greedy"):
            raise InputError(f"{option('method')} is exact or greedy")
        limits = Limits(Budget.start(timeout, memory, effort))
        compiled, evidence = self._evidence(question_of(question, given, do, had, then), since, until, limits)
        found = explain(compiled, evidence, limits, top or RIVALS, is_greedy=method == "greedy")
        after, edges = afterwards(compiled, evidence, limits, found) if evidence.question.last else ((), ())
        query = evidence.question.query
        about = self._about(
            f"Why {query}" if query else "What best explains all that is observed", evidence, found.window
        )
        if not found.complete:
            about["notes"] += ("Only its nearest causes are followed further back; trace finds its roots.",)
        answer = Explanations(
            **about,
            explanations=found.explanations,
            quality=found.quality,
            complete=found.complete,
            after=after,
            after_edges=edges,
            likelihood=None if found.likelihood is None else float(found.likelihood),
        )
        chosen = {**self._window(since, until), "top": top or RIVALS, "method": method}
        return written(self._keep(answer, evidence.question, chosen), out)

    @unhurried_collector()
    def predict(
        self,
        question: str = "",
        *,
        steps: int = 1,
        top: int | None = None,
        threshold: float | None = None,
        given: Clause = None,
        do: Clause = None,
        had: Clause = None,
        then: Clause = None,
        since: Time | None = None,
        until: Time | None = None,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        effort: float = 1.0,
        out: File | None = None,
    ) -> Predictions:
        """The events that follow from what is known, each with its probability and its likeliest chain.

        Args:
            question: Any clauses. A query such as `Alert(?s, errors)` keeps to the events that fit it.
            steps: How many ticks to look ahead.
            top: The most events to list, 50 by default.
            threshold: Follow the chains that are at least this likely, 0.01 by default.
            given, do, had, then: More clauses, each as text, a list of texts, or a dictionary of truth values.
            since: Leave out the history before this time, which makes the answer approximate.
            until: Hide the facts after this time.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            effort: How many times the usual work to do before settling for a shorter or less exact answer.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> kb.read("examples/brawl.clm").predict(given="Punch(Bob, Tom, 2)").predictions[0].event
        'Angry(Tom, Bob, 3)'
        """
        check_count("steps", steps)
        check_count("top", top)
        threshold = THRESHOLD if threshold is None else threshold
        if not 0 <= threshold <= 1:
            raise InputError(f"{option('threshold')} is a probability")
        asked, limits = question_of(question, given, do, had, then), Limits(Budget.start(timeout, memory, effort))
        compiled, evidence = self._evidence(replace(asked, query=None), since, until, limits)
        query, spell = asked.query, compiled.model.spell
        target = None if query is None else Target.of(compiled.model, query)
        if target:
            evidence.mention(target.predicate, target.args)
            _warn_of_strangers(evidence, [target], depth=4)
        found = predict(compiled, evidence, limits, steps, threshold, top or PREDICTIONS, target)
        is_whole = evidence.since == evidence.start
        forecasts = tuple(
            Forecast(spell(p.event), p.probability, p.exact and is_whole, tuple(map(spell, p.chain)), p.interval)
            for p in found.predictions
        )
        ahead = "" if target and target.tick is not None else f" within {counted(steps, 'tick')}"
        about = self._about(f"What follows{ahead}" + (f" that fits {query}" if query else ""), evidence)
        asked = replace(evidence.question, query=query)
        about["question"] = str(asked)
        nodes, edges = chains(compiled, evidence, found)
        answer = Predictions(**about, predictions=forecasts, complete=found.complete, steps=nodes, edges=edges)
        chosen = {**self._window(since, until), "steps": steps, "top": top, "threshold": threshold}
        return written(self._keep(answer, asked, chosen), out)

    @unhurried_collector()
    def ground(
        self,
        question: str = "",
        *,
        name: str | None = None,
        replace: bool = False,
        given: Clause = None,
        do: Clause = None,
        had: Clause = None,
        then: Clause = None,
        since: Time | None = None,
        until: Time | None = None,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
    ) -> Causal:
        """The ground network as a causal model, which is stored if this model is.

        Args:
            question: The events to ground around, and any clauses. Without any it grounds around all the facts.
            name: The network's name, by default this model's with "-ground".
            replace: Whether to take that name even if a different stored model has it.
            given, do, had, then: More clauses, each as text, a list of texts, or a dictionary of truth values.
            since: Leave out the history before this time, which makes the answer approximate.
            until: Hide the facts after this time.
            timeout, memory: The seconds and the megabytes that reasoning may take.

        >>> kb.read("examples/brawl.clm").ground("Fall(Tom, 2) given Punch(Bob, Tom, 1)")
        <causal model 'brawl-ground'>
        """
        limits = Limits(Budget.start(timeout, memory))
        compiled, evidence = self._evidence(question_of(question, given, do, had, then), since, until, limits)
        cut = compiled.model.clock.spell(evidence.since) if evidence.since > evidence.start else None
        source = f"the grounding of {self.name} for: {normalised(evidence.question) or 'all its facts'}"
        return self._keep_network(
            ground(compiled, evidence, limits), name or f"{self.name}-ground", source, cut, replace
        )

    @unhurried_collector()
    def trace(
        self,
        *,
        top: int | None = None,
        since: Time | None = None,
        until: Time | None = None,
        timeout: float = LONG_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        effort: float = 1.0,
        out: File | None = None,
    ) -> Traced:
        """Explain every event among the facts, and rank the root causes. A stored model stores each event's causes.

        Args:
            top: The most root causes to list, 1,000 by default.
            since: Leave out the history before this time, which makes the answer approximate.
            until: Hide the facts after this time.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            effort: How many times the usual work to do before settling for a shorter or less exact answer.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> outage = kb.read("examples/outage.clm")
        >>> added = outage.add_facts("examples/outage.facts")
        >>> outage.trace().roots[0].event
        'Deploy(db, 2026-03-01T14:00)'
        """
        from kb.clm.queries.trace import trace

        check_count("top", top)
        if store := self._store:
            from kb.store import answers, traces
            from kb.store.lease import leased
        with leased(store.database, self.name) if store else nullcontext() as lease:
            limits = Limits(Budget.start(timeout, memory, effort))
            compiled, evidence = self._evidence(Question(), since, until, limits, whole=True)
            found, model = trace(compiled, evidence, limits), compiled.model
            ranked = (-found.impact.round(10)).argsort(kind="stable")[: top or ROOTS].tolist()
            roots = tuple(
                Root(model.spell(found.events[at]), float(found.impact[at]), bool(found.is_hypothesised[at]))
                for at in ranked
            )
            answer = Traced(
                **self._about("What are the root causes of all the events", evidence),
                events=found.counted,
                hypothesised=int(found.is_hypothesised.sum()),
                roots=roots,
                quality=found.quality,
                share_error=found.roots.error,
                most_causes=found.most_causes,
            )
            if store and lease:
                identifier = answers.identifier(self.name, "trace")
                traces.write(lease, store.record, identifier, model, found, store.properties(answer))
                answer = store.stamped(answer, identifier)
        return written(answer, out)

    @unhurried_collector()
    def causes(
        self,
        *targets: str | Iterable[str],
        facts: Any = None,
        top: int | None = None,
        since: Time | None = None,
        until: Time | None = None,
        timeout: float = DEFAULT_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
        effort: float = 1.0,
        out: File | None = None,
        **layout: Unpack[ReaderOptions],
    ) -> RankedCauses:
        """What departed from the model upstream of the targets, likeliest cause first.

        Args:
            targets: Each is an event, or a variable's name for its latest value; or a list of those.
            facts: A source as for `add_facts`, or a list of files. Only these facts are read, and nothing is stored.
            top: The most causes to list. By default, all.
            since: Leave out the history before this time, which makes the answer approximate.
            until: Hide the facts after this time.
            timeout, memory: The seconds and the megabytes that reasoning may take.
            effort: How many times the usual work to do before settling for a shorter or less exact answer.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.
            layout: How to read `facts`, as for `add_facts`.

        >>> outage = kb.read("examples/outage.clm")
        >>> outage.causes("Alert(checkout, errors)", facts="examples/outage.facts").causes[0].variable
        'Deploy(db)'
        """
        from kb.api.ranking import ranked, with_unknown_targets

        check_count("top", top)
        named, source = [name for target in targets for name in texts(target)], self
        if facts is not None:
            source = CausalLogic(self.name, with_unknown_targets(self._current().model, named))
            are_files = isinstance(facts, list | tuple) and all(isinstance(one, str | PathLike) for one in facts)
            add_facts(source._memory.add, source._current().model, *(facts if are_files else [facts]), **layout)
        elif layout:
            raise InputError(f"{option(next(iter(layout)))} goes with {option('facts')}")
        limits = Limits(Budget.start(timeout, memory, effort))
        compiled, evidence = source._evidence(Question(), since, until, limits)
        answer = ranked(self.name, compiled, evidence, named, top, limits)
        chosen = {**source._window(since, until), "targets": sorted(set(named)), "top": top}
        return written(source._keep(answer, Question(), chosen), out)

    def learn(
        self,
        *,
        out: File | None = None,
        until: Time | None = None,
        keep: int | str | Iterable[int | str] = (),
        discover: bool = False,
        require: str | Iterable[str] = (),
        forbid: str | Iterable[str] = (),
        label: str | Iterable[str] | None = None,
        longest_lag: int | None = None,
        same_tick: bool | None = None,
        tentative: bool | None = None,
        timeout: float = LONG_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
    ) -> Learned:
        """Fit the probabilities to the facts, and perhaps find new formulas. This model stays as it is.

        Args:
            out: The .clm file to write the learned model to.
            until: Learn from the facts up to this time, and keep the rest for a back-test.
            keep: A formula whose probability stays as it is, by its number from 1 or by its text; or several.
            discover: Whether to propose new formulas as well. The next six go with it.
            require, forbid: A link such as "A -> B" that must be there, or must not; or several.
            label: A type whose constants say what happened, or several.
            longest_lag: The longest window to try, in ticks.
            same_tick: Whether a cause may share its effect's tick.
            tentative: Whether to keep formulas that are too rare to confirm singly.
            timeout, memory: The seconds and the megabytes that reasoning may take.

        >>> outage = kb.read("examples/outage.clm")
        >>> added = outage.add_facts("examples/outage.facts")
        >>> outage.learn(out="fitted.clm").events
        8
        """
        from kb.api.learning import learned, search_options
        from kb.clm.learning.learn import holding

        search = search_options(discover, require, forbid, label, longest_lag, same_tick, tentative)
        model = holding(self._current().model, [keep] if isinstance(keep, int | str) else keep)
        log = self._log(self._tick("until", until))
        return learned(model, log.frame(), log.stated_coverage, search, out, Budget.start(timeout, memory))

    def backtest(
        self,
        first: Time,
        *,
        timeout: float = LONG_SECONDS,
        memory: float = DEFAULT_MEGABYTES,
    ) -> Backtest:
        """Forecast each logged event from the earlier facts alone, and score the forecasts.

        Args:
            first: The first time to forecast.
            timeout, memory: The seconds and the megabytes that reasoning may take.

        >>> outage = kb.read("examples/outage.clm")
        >>> added = outage.add_facts("examples/outage.facts")
        >>> outage.backtest("2026-03-01T14:06").events
        3
        """
        from kb.clm.learning.backtest import backtest

        model, log = self._current().model, self._log(None)
        tick = formats.bound(first, model.clock, Place(option("first")))
        with refusing():
            return backtest(model, log.frame(), log.stated_coverage, tick, Budget.start(timeout, memory))

    def add_facts(
        self,
        *sources: Any,
        first: Time | None = None,
        last: Time | None = None,
        progress: Callable[[str, int, int | None], None] | None = None,
        **layout: Unpack[ReaderOptions],
    ) -> facts.FactsAdded:
        """Add all the facts of the sources as one load, or none of them.

        Args:
            sources: Each is a path, a DataFrame, a literal, or an iterable of literals, tuples or dictionaries.
            first, last: When each source's log starts and ends. What is not stated, its times show.
            progress: It is told each stage of the work, the facts done in it, and their total if that is known.
            layout: How to read the sources, as `kb facts` takes it: `predicate`, `columns` and so on.

        >>> kb.read("examples/brawl.clm").add_facts(["Punch(Bob, Tom, 1)", ("Fall", "Tom", 2)]).added
        2
        """
        if self._store:
            from kb.store.facts import loading

        add = partial(loading.add, self._store.database, self.name) if self._store else self._memory.add
        model = self._current().model
        added = facts.add_facts(add, model, *sources, first=first, last=last, progress=progress, **layout)
        self._warn_of_contradictions()
        return added

    def loads(self) -> list[Load]:
        """Each addition of facts, oldest first. Only the last can be unfinished.

        >>> brawl = kb.read("examples/brawl.clm")
        >>> added = brawl.add_facts("Fall(Tom, 2)")
        >>> [(load.number, load.added) for load in brawl.loads()]
        [(1, 1)]
        """
        if self._store is None:
            return list(self._memory.loads)
        from kb.store.facts import loads

        return loads.of_model(self._store.database, self.name)

    def take_back(self) -> Load:
        """Remove the latest load, with its facts and its coverage, and give it as it was.

        >>> brawl = kb.read("examples/brawl.clm")
        >>> added = brawl.add_facts("Fall(Tom, 2)")
        >>> brawl.take_back().added, brawl.loads()
        (1, [])
        """
        if self._store is None:
            return self._memory.take_back()
        from kb.store.facts import loads

        return loads.take_back(self._store.database, self.name)

    def export_facts(self, path: File) -> int:
        """Write every fact to a file that loads back with no options, and give their number.

        Args:
            path: A .csv, .tsv, .jsonl, .parquet or .facts file, perhaps with .gz.

        >>> brawl = kb.read("examples/brawl.clm")
        >>> added = brawl.add_facts("Fall(Tom, 2)")
        >>> brawl.export_facts("brawl.csv")
        1
        """
        return facts.export_facts(self._current().model, self._log(None), path)

    def _current(self) -> CompiledModel:
        """The model as it is now. `_log` then gives the facts of the same moment."""
        if store := self._store:
            from kb.store import clms

            text = store.database.reading(lambda transaction: clms.text(transaction, store.refresh(transaction)))
            self._compiled = _stored_model(text, self.name)
        return self._compiled

    def _log(self, until: int | None) -> StoredFacts | FrameFacts:
        """The facts up to a tick. Only here does it matter to reasoning where they come from."""
        if self._store is None:
            return self._memory.up_to(self._compiled.model, until)
        from kb.store.facts.source import StoredFacts

        return StoredFacts(self._store.database, self._store.record, self._compiled.model, until)

    def _tick(self, keyword: str, time: Time | None) -> int | None:
        clock, place = self._compiled.model.clock, Place(option(keyword))
        return None if time is None else formats.bound(time, clock, place, upper=keyword == "until")

    def _window(self, since: Time | None, until: Time | None) -> dict[str, int | None]:
        return {"since": self._tick("since", since), "until": self._tick("until", until)}

    def _evidence(
        self, question: Question, since: Time | None, until: Time | None, limits: Limits, *, whole: bool = False
    ) -> tuple[CompiledModel, Evidence]:
        """The model as it is now, and what a question knows. With `whole`, stored facts are all read at once."""
        if question.everything:
            raise InputError("* is for causal models; predict ranks the events of this one", Place("question"))
        compiled = self._current()
        model, (first, last) = compiled.model, self._window(since, until).values()
        if first is not None and last is not None and first > last:
            raise InputError(f"{option('since')} is later than {option('until')}")
        log = self._log(last)
        evidence = Evidence(
            compiled.model, log.table() if whole or isinstance(log, FrameFacts) else log, question, first, last
        )
        _warn_of_strangers(evidence, map(model.banded, map(model.event, question.mentions())), depth=5)
        for event in unread(evidence):
            sentence = f"{model.spell(event)} lies before that signal's first reading, where it has no value at all."
            warnings.warn(sentence, KbWarning, stacklevel=4)
        with refusing():
            refuse_negative_cycles(compiled, evidence, limits.budget)
        return compiled, evidence

    def _about(self, opening: str, evidence: Evidence, window: tuple[int, int] | None = None) -> dict[str, Any]:
        found = scope(evidence, window)
        question = evidence.question
        return {
            "model": self.name,
            "question": str(question),
            "reading": reading(opening, question),
            "scope": found,
            "notes": scope_notes(found),
        }

    def _keep(self, answer: Result, question: Question, options: Mapping[str, Any]) -> Result:
        return self._store.keep(answer, question, options) if self._store else answer

    def _keep_network(self, network: CausalModel, name: str, source: str, since: str | None, replace: bool) -> Causal:
        if self._store is None:
            return Causal(name, network, since)
        from kb.api.store import Store, model_name
        from kb.store import equations, models

        database, name = self._store.database, model_name(name)
        content = equations.content(name, network).with_properties(since=since)
        models.save(database, name, content, source, replace=replace, grounded_from=self.name)
        return Causal(name, Store(database, self._store.browser_url, name, "causal"))

    def _warn_of_contradictions(self) -> None:
        facts.warn_of_contradictions(self._current().model, self._log(None))

    def _text(self, suffix: str | None) -> str:
        if suffix not in (None, ".clm"):
            raise InputError("a causal logic model is exported as .clm, and its facts as .csv, .parquet or .facts")
        return str(self._current().model)
