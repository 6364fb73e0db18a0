"""`ask`: the exact probability of a query."""

from __future__ import annotations

from contextlib import AbstractContextManager

import numpy as np

from kb.clm.facts.evidence import Evidence
from kb.clm.grounding.equations import Equations
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits, refusing
from kb.clm.quality import Gap, Quality
from kb.clm.solving.posteriors import by_engine, chances, grounder_for, relevant
from kb.errors import option
from kb.inference.part import Number, TooLarge
from kb.logic.formula import Atom, atoms
from kb.logic.question import Statement


def suggesting_since(evidence: Evidence) -> AbstractContextManager[None]:
    """Refuse a question that passes a limit, and say how to ask for less."""
    advice = f"{option('since')} leaves out the earlier history, for an approximate answer."
    if evidence.since > evidence.start:
        advice = f"A later {option('since')}, or a question about fewer ticks, needs less."
    if evidence.model.clock.milliseconds and evidence.model.start is None and evidence.facts.earliest is None:
        advice += ' With no facts and no "start" line, time starts in 1970.'
    return refusing(advice)


def ask(compiled: CompiledModel, evidence: Evidence, limits: Limits) -> tuple[Number, Quality]:
    query, world = evidence.question.query, evidence.question.last
    assert query is not None
    events = evidence.numbering.rows(evidence.events[atom.name] for atom in atoms(query))
    with suggesting_since(evidence):
        found = relevant(grounder_for(compiled, evidence, events, limits, limits.required), events, limits)
        if found.quality.open & ~Gap.SINCE:
            raise TooLarge
        if isinstance(query, Atom):
            return chances(found, events, np.array([world]), limits)[0], found.quality
        equations = Equations(found.network, limits.required)
        return by_engine(found.network, equations, [equations.formula(Statement(query, world))], limits)[
            0
        ], found.quality
