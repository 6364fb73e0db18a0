"""`ground`: a ground network as a causal model to keep, so that the verbs of causal models work on its coins."""

from __future__ import annotations

import numpy as np

from kb.clm.facts.evidence import Evidence
from kb.clm.grounding.equations import Equations
from kb.clm.grounding.relevance import Grounder
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits
from kb.clm.queries.ask import suggesting_since
from kb.errors import InputError
from kb.logic.formula import atoms
from kb.logic.model import CausalModel


def ground(compiled: CompiledModel, evidence: Evidence, limits: Limits) -> CausalModel:
    """The network around the question's events, or without a query around all the facts.

    Known events stay in it as observed atoms, and so do formulas that the facts rule out: a later `had` needs both.
    """
    question = evidence.question
    if question.last:
        raise InputError('a ground network holds the actual world: ground it first, and ask "had" of the result')
    if any(one.literal is None and atoms(one.formula) for one in question.observations):
        raise InputError("a ground network stores only observed events; give other formulas when you ask it")
    events = evidence.numbering.rows(evidence.events.values())
    if question.query is None:
        events = np.concatenate([events, evidence.stated_events(evidence.since)])
    if not len(events):
        raise InputError("there is nothing to ground: add facts, or name some events in a question")
    with suggesting_since(evidence):
        grounder = Grounder(compiled, evidence, limits.budget, limits.required, everything=True)
        grounder.seek(seeds := grounder.number(events))
        grounder.grow(seeds)
        return Equations(grounder.network(), limits.required, described=True).model
