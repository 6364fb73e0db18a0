"""Learning formulas from a model's facts, or from fact files that have no model yet."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

from kb.api import formats
from kb.api.facts import stated_ends
from kb.api.formats import ReaderOptions
from kb.api.questions import Time, texts
from kb.api.signals import Pairs, learned_signals
from kb.budget import DEFAULT_MEGABYTES, LONG_SECONDS, Budget
from kb.clm.facts.coverage import Coverage
from kb.clm.learning import discovery
from kb.clm.learning.learn import learn_from
from kb.clm.learning.learned import Learned
from kb.clm.learning.links import subject_variables
from kb.clm.model import CausalFormula, CausalLogicModel, Condition
from kb.clm.time import Clock
from kb.errors import InputError, KbWarning, Place, option
from kb.files import File
from kb.logic.words import counted
from kb.store.facts.memory import FactsInMemory
from kb.store.facts.staging import LoadSource

if TYPE_CHECKING:
    import polars as pl


def learn(
    *sources: Any,
    tick: str | None = None,
    first: Time | None = None,
    last: Time | None = None,
    out: File | None = None,
    until: Time | None = None,
    signals: bool = False,
    episodes: bool = False,
    graph: Pairs | None = None,
    discover: bool = False,
    require: str | Iterable[str] = (),
    forbid: str | Iterable[str] = (),
    label: str | Iterable[str] | None = None,
    longest_lag: int | None = None,
    same_tick: bool | None = None,
    tentative: bool | None = None,
    timeout: float = LONG_SECONDS,
    memory: float = DEFAULT_MEGABYTES,
    **layout: Unpack[ReaderOptions],
) -> Learned:
    """Declare predicates from the columns of fact files, and learn their formulas. Nothing is stored.

    Args:
        sources: As for `CausalLogic.add_facts`. Facts after `until` still declare their predicates.
        tick: The model's tick, such as "1 minute". By default it is the coarsest unit that every date fits.
        first, last: When each source's log starts and ends. What is not stated, its times show.
        out: The .clm file to write the learned model to.
        until: Learn from the facts up to this time, and keep the rest for a back-test.
        signals: Whether the sources are readings of normal operation: a `variable`, a `value` and a `time`.
        episodes: With `signals`, whether each source is a run of its own.
        graph: With `signals`, the pairs that may have formulas: a file with the columns `cause` and `effect`, a list
            of pairs, or a networkx graph. Without it they are discovered.
        discover: Whether to propose new formulas as well. The next six go with it.
        require, forbid: A link such as "A -> B" that must be there, or must not; or several.
        label: A type whose constants say what happened, or several.
        longest_lag: The longest window to try, in ticks.
        same_tick: Whether a cause may share its effect's tick.
        tentative: Whether to keep formulas that are too rare to confirm singly.
        timeout, memory: The seconds and the megabytes that reasoning may take.
        layout: How to read the sources, as for `CausalLogic.add_facts`.

    >>> import polars as pl
    >>> rings = pl.DataFrame({"bell": ["front"] * 5, "time": [0, 3, 4, 8, 19]})
    >>> round(kb.learn(rings, predicate="Ring").formulas[0].probability, 2)
    0.25
    """
    search = search_options(discover, require, forbid, label, longest_lag, same_tick, tentative)
    reader = formats.loader("facts")
    clock = None if tick is None else Clock.of(tick, Place(option("tick")))
    options = reader.Options(**layout, tick=clock)
    if signals:
        for keyword, value in {"first": first, "last": last, "until": until, "discover": search}.items():
            if value is not None:
                raise InputError(f"{option(keyword)} does not go with {option('signals', True)}")
        _check_out(out)
        return _saved(learned_signals(sources, options, episodes, graph, Budget.start(timeout, memory)), out)
    if episodes or graph is not None:
        raise InputError(f"{option('episodes' if episodes else 'graph')} goes with {option('signals', True)}")
    predicates, clock, frame, skipped = reader.survey(sources, options)
    if skipped:
        warnings.warn(f"{counted(skipped, 'row')} skipped for not matching.", KbWarning, stacklevel=2)
    # In the order of their names, since that of the rows must change nothing.
    predicates = dict(sorted(predicates.items()))
    logged = [name for name, predicate in predicates.items() if predicate.kind == "logged"]
    priors = tuple(
        CausalFormula(0.5, (), Condition(name, subject_variables(len(predicates[name].types)))) for name in logged
    )
    model, facts = CausalLogicModel(predicates, priors, clock), FactsInMemory("")
    parts = frame.partition_by("source", as_dict=True)
    read = [LoadSource(reader.name_of(sources[number]), [part]) for (number,), part in parts.items()]
    facts.add(model, read, *stated_ends(first, last, clock, options), lambda *_: None)
    place = Place(option("until"))
    log = facts.up_to(model, None if until is None else reader.bound(until, clock, options, place, upper=True))
    if until is not None and not log.stated_coverage:
        raise InputError("there is no event up to this time", place)
    return learned(model, log.frame(), log.stated_coverage, search, out, Budget.start(timeout, memory))


def search_options(
    discover: bool,
    require: str | Iterable[str],
    forbid: str | Iterable[str],
    label: str | Iterable[str] | None,
    longest_lag: int | None,
    same_tick: bool | None,
    tentative: bool | None,
) -> discovery.SearchOptions | None:
    """How to search for new formulas, or None if the model's own are only to be fitted."""
    given = texts(require), texts(forbid), None if label is None else texts(label), longest_lag, same_tick
    if discover:
        return discovery.SearchOptions(*given, tentative is None or tentative)
    keywords = "require", "forbid", "label", "longest_lag", "same_tick", "tentative"
    for keyword, value in zip(keywords, (*given, tentative), strict=True):
        if value not in (None, ()):
            raise InputError(f"{option(keyword)} goes with {option('discover', True)}")
    return None


def learned(
    model: CausalLogicModel,
    frame: pl.DataFrame,
    coverage: Coverage,
    search: discovery.SearchOptions | None,
    out: File | None,
    budget: Budget,
) -> Learned:
    _check_out(out)
    return _saved(learn_from(model, frame, coverage, search, budget), out)


def _check_out(out: File | None) -> None:
    if out is not None and not str(out).lower().endswith(".clm"):
        raise InputError("a learned model is written to a .clm file", Place(str(out)))


def _saved(result: Learned, out: File | None) -> Learned:
    if out is not None:
        formats.write_text(out, str(result))
    return result
