"""Learning a model of normal operation from recordings of named variables."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from kb.api import formats
from kb.budget import Budget
from kb.clm.learning.learned import Learned
from kb.clm.time import Clock
from kb.errors import InputError, KbWarning, Place, option, quoted
from kb.files import File
from kb.logic.names import checked
from kb.logic.words import counted

if TYPE_CHECKING:
    import polars as pl

Pairs = File | Iterable[tuple[str, str]]


def learned_signals(
    sources: Sequence[Any], options: Any, episodes: bool, graph: Pairs | None, budget: Budget
) -> Learned:
    """A model of the normal operation in some recordings. `options` are the reader's."""
    from kb.clm.learning.signals.learner import learn_signals
    from kb.clm.learning.signals.recordings import histories, tick_for

    pairs = None if graph is None else _pairs(graph)
    readings, finest = _readings(sources, options, episodes)
    clock = options.tick or tick_for(readings, finest)
    per_tick = (clock.milliseconds or 1) // (finest.milliseconds or 1)
    variables = histories(readings, per_tick, clock)
    if pairs and variables.keys().isdisjoint(name for pair in pairs for name in pair):
        example = f"it has {quoted(pairs[0][0])}, and they have {quoted(next(iter(variables)))}"
        raise InputError(f"the graph names no variable of the recordings: {example}", Place(option("graph")))
    return learn_signals(variables, pairs, clock, budget)


def _readings(sources: Sequence[Any], options: Any, episodes: bool) -> tuple[pl.DataFrame, Clock]:
    """Rows of `source`, `variable`, `value` and `tick` in order, and the clock of those ticks."""
    import polars as pl

    predicates, clock, frame, skipped = formats.loader("facts").survey(sources, options, readings=True)
    if skipped:
        warnings.warn(
            f"{counted(skipped, 'row')} skipped for not matching, or having no value.", KbWarning, stacklevel=4
        )
    for predicate in predicates.values():
        if predicate.kind == "static" or len(predicate.types) != 1:
            cause = f"a reading has a variable, a value and a time, and those of {quoted(predicate.name)} do not"
            raise InputError(f"{cause}; choose them as in {option('columns', 'predicate=name,value,time')}")
    readings = frame.select(
        "tick", source=pl.col("source") * int(episodes), variable="predicate", value=pl.col("args").list.first()
    )
    return readings.sort("source", "tick", maintain_order=True), clock


def _pairs(graph: Pairs) -> list[tuple[str, str]]:
    """The pairs of cause and effect in a file, an iterable, or a networkx graph."""
    if not isinstance(graph, str | os.PathLike):
        return [(checked(str(cause)), checked(str(effect))) for cause, effect, *_ in getattr(graph, "edges", graph)]
    from kb.clm.model import CausalLogicModel, Predicate

    reader = formats.loader("facts")
    model = CausalLogicModel({"Pair": Predicate("Pair", ("Cause", "Effect"), "static")}, ())
    chunks = reader.Reader(model, reader.Options(predicate="Pair", columns="cause,effect")).read(graph)
    return [(cause, effect) for chunk in chunks for cause, effect in chunk["args"].to_list()]
