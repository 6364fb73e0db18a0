"""`learn`: discovery if it is asked for, and then the probabilities of all the formulas."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module

import polars as pl
from threadpoolctl import threadpool_limits

from kb.budget import Budget
from kb.clm.facts.coverage import Coverage
from kb.clm.learning.discovery import SearchOptions, discover
from kb.clm.learning.fitting import fit
from kb.clm.learning.learned import Learned, reasons_for_keeping
from kb.clm.limits import refusing
from kb.clm.model import CausalLogicModel
from kb.errors import InputError, Place, option, unknown


def learn_from(
    model: CausalLogicModel, frame: pl.DataFrame, coverage: Coverage, search: SearchOptions | None, budget: Budget
) -> Learned:
    # The optimiser's matrices are tiny, and on a busy machine its threads wait for each other a hundred times as long
    # as they work. Only a library that is loaded can be limited.
    import_module("scipy.optimize")
    with threadpool_limits(1, "blas"), refusing():
        if search is None:
            return fit(model, frame, coverage, budget)
        found = discover(model, frame, coverage, search, budget)
        if all(predicate.kind != "open" for predicate in model.predicates.values()):
            return found
        # The search sees only the log, so the numbers are fitted again with the hidden events in.
        formulas = (*model.formulas, *found.model.formulas[len(model.formulas) :])
        again = fit(replace(found.model, formulas=formulas), frame, coverage, budget)
    pairs = zip(again.formulas, found.formulas, strict=True)
    marked = tuple(replace(new, discovered=old.discovered, tentative=old.tentative) for new, old in pairs)
    stale = reasons_for_keeping(found.formulas)
    return replace(again, formulas=marked, notes=(*(note for note in found.notes if note not in stale), *again.notes))


def holding(model: CausalLogicModel, keep: Iterable[int | str]) -> CausalLogicModel:
    """The model with some formulas held fixed. Each is named by its number, counting from 1, or by its text."""
    bodies, held = [formula.body for formula in model.formulas], set()
    for one in map(str, keep):
        if one.strip().isdigit():
            if not 1 <= int(one) <= len(bodies):
                raise InputError(
                    f"the model's formulas are numbered 1 to {len(bodies)}, and not {one}", Place(option("keep"))
                )
            held.add(int(one) - 1)
            continue
        wanted = "".join(re.sub(r"^\s*[\d.][\d.eE+-]*\s*:", "", one).split())
        if not (found := {at for at, body in enumerate(bodies) if "".join(body.split()) == wanted}):
            raise unknown("formula", one, bodies, Place(option("keep")))
        held |= found
    return replace(model, formulas=tuple(replace(one, is_held=at in held) for at, one in enumerate(model.formulas)))
