"""Learning formulas from a stored model's facts, or from fact files that have no model yet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from kb.api import formats
from kb.api.model import Time
from kb.budget import DEFAULT_MEGABYTES, LONG_SECONDS, Budget
from kb.clm.counting.log import Coverage
from kb.clm.learning import discovery
from kb.clm.learning.fitting import fit
from kb.clm.learning.learned import Learned
from kb.clm.learning.links import subject_variables
from kb.clm.model import CausalLogicModel, Condition, Formula
from kb.clm.time import Clock
from kb.errors import InputError, Place
from kb.files import File

if TYPE_CHECKING:
    import polars as pl

_LAYOUT = ("predicate", "columns", "date_order", "time_unit", "separator", "header", "encoding")


def learned(
    model: CausalLogicModel,
    frame: pl.DataFrame,
    coverage: Coverage,
    *,
    out: File | None = None,
    discover: bool = False,
    timeout: float = LONG_SECONDS,
    memory: float = DEFAULT_MEGABYTES,
    **search: Any,
) -> Learned:
    if out is not None and not str(out).lower().endswith(".clm"):
        raise InputError("a learned model is written to a .clm file", Place(str(out)))
    if search and not discover:
        raise InputError(f"--{next(iter(search)).replace('_', '-')} goes with --discover")
    budget = Budget.start(timeout, memory)
    if discover:
        result = discovery.discover(model, frame, coverage, discovery.Options(**search), budget)
    else:
        result = fit(model, frame, coverage, budget)
    if out is not None:
        formats.write_text(out, str(result))
    return result


def learn(*sources: Any, tick: str | None = None, until: Time | None = None, **options: Any) -> Learned:
    """Declare predicates from the columns of fact files or DataFrames, and learn their formulas. Nothing is stored.

    It takes the options of `Model.add_facts` for the files' layout, and those of `Model.learn`. Facts after
    `until` only declare their predicates.
    """
    reader = formats.loader("facts")
    layout = {name: options.pop(name) for name in _LAYOUT if name in options}
    clock = None if tick is None else Clock.of(tick, Place("--tick"))
    predicates, clock, frame = reader.survey(sources, reader.Options(**layout, tick=clock))
    logged: Sequence[str] = [name for name, predicate in predicates.items() if predicate.kind == "logged"]
    priors = tuple(Formula(0.5, (), Condition(name, subject_variables(len(predicates[name].types)))) for name in logged)
    if until is not None:
        frame = frame.filter(~frame["predicate"].is_in(logged) | (frame["tick"] <= clock.tick(until, Place("--until"))))
    ticks = frame.filter(frame["predicate"].is_in(logged))["tick"]
    if until is not None and ticks.is_empty():
        raise InputError("there is no event up to this time", Place("--until"))
    coverage = {name: [(ticks.min(), ticks.max())] for name in logged}
    return learned(CausalLogicModel(predicates, priors, clock), frame, coverage, **options)
