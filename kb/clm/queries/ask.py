"""`ask`: the probability of a query, either exact or estimated with an interval."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

import numpy as np

from kb.clm.facts.evidence import Evidence
from kb.clm.facts.joins import Ints, Mask
from kb.clm.grounding.equations import Equations
from kb.clm.grounding.network import GroundNetwork
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits, refusing
from kb.clm.quality import Gap, Quality
from kb.clm.solving.posteriors import Relevant, by_engine, chances, grounder_for, impossible, relevant
from kb.errors import ImpossibleEvidence, option
from kb.inference.estimate import Estimate, NotMixed, suggesting_estimate
from kb.inference.limits import BEFORE_SAMPLING, SAMPLING
from kb.inference.part import Number, TooLarge
from kb.logic.formula import Atom, Formula, atoms
from kb.logic.question import Statement


def suggesting_since(evidence: Evidence) -> AbstractContextManager[None]:
    """Refuse a question that passes a limit, and say how to ask for less."""
    advice = f"{option('since')} leaves out the earlier history, for an approximate answer."
    if evidence.since > evidence.start:
        advice = f"A later {option('since')}, or a question about fewer ticks, needs less."
    if evidence.model.clock.milliseconds and evidence.model.start is None and evidence.facts.earliest is None:
        advice += ' With no facts and no "start" line, time starts in 1970.'
    return refusing(advice)


def ask(
    compiled: CompiledModel, evidence: Evidence, limits: Limits, seed: int | None = None
) -> tuple[Estimate, Quality]:
    """The exact probability. With a seed, an estimate on the same network takes its place unless it is cheap."""
    if seed is None:
        with suggesting_estimate(), suggesting_since(evidence):
            found = grounded(compiled, evidence, limits, limits.required)
            return Estimate(_exactly(found, limits)), found.quality
    cheap = replace(limits, budget=limits.budget.allowing(BEFORE_SAMPLING))
    with suggesting_since(evidence):
        found = grounded(compiled, evidence, cheap, limits.required)
        with suppress(TooLarge):
            if len(found.network.effects) <= limits.scaled(limits.posteriors):
                return Estimate(_exactly(found, cheap)), found.quality
        with suppress(NotMixed):
            return by_gibbs(found.network, limits, seed), found.quality
        if len(found.network.effects) > limits.scaled(limits.posteriors):
            raise NotMixed("Gibbs sampling does not mix here, and the network is too large to sample in any other way")
        return by_importance(found.network, limits, seed), found.quality


def _query(evidence: Evidence) -> tuple[Formula, Ints]:
    """The query, and the event of each of its atoms."""
    query = evidence.question.query
    assert query is not None
    return query, evidence.numbering.rows(evidence.events[atom.name] for atom in atoms(query))


def grounded(compiled: CompiledModel, evidence: Evidence, limits: Limits, most: float) -> Relevant:
    """The query's network. One that was cut where it may matter would give a wrong answer, so that is TooLarge."""
    events = _query(evidence)[1]
    found = relevant(grounder_for(compiled, evidence, events, limits, most), events, limits)
    if found.quality.open & ~Gap.SINCE:
        raise TooLarge
    return found


def _exactly(found: Relevant, limits: Limits) -> Number:
    (query, events), world = _query(found.network.evidence), found.network.evidence.question.last
    if isinstance(query, Atom):
        return chances(found, events, np.array([world]), limits)[0]
    equations = Equations(found.network, limits.required)
    return by_engine(found.network, equations, [equations.formula(Statement(query, world))], limits)[0]


def by_gibbs(network: GroundNetwork, limits: Limits, seed: int, work: float = SAMPLING) -> Estimate:
    """Estimate the query by Gibbs sampling, which copes with many observations but not with rare or certain events."""
    from kb.clm.solving.estimates import by_chains, truths

    query, events = _query(network.evidence)
    places, known = network.find(events), network.evidence.values(events)

    def read(worlds: Sequence[Mask]) -> Mask:
        values = np.where(places[:, None] < 0, known[:, None] > 0, worlds[-1][places])
        return truths(query, dict(zip([atom.name for atom in atoms(query)], values, strict=True)), values.shape[1])[
            None
        ]

    [found] = by_chains(network, places[places >= 0], read, limits.budget, seed, work)
    if found is None:
        raise NotMixed("the chains have not mixed")
    return found


def by_importance(network: GroundNetwork, limits: Limits, seed: int, work: float = SAMPLING) -> Estimate:
    """Estimate the query by importance sampling, which copes with any formulas but only with a smaller network."""
    from kb.inference.importance import estimate

    equations, last = Equations(network, limits.required), network.evidence.question.last
    question = replace(equations.question, query=equations.formula(Statement(_query(network.evidence)[0], last)))
    try:
        return estimate(equations.model, question, limits.budget, seed, work)
    except ImpossibleEvidence:
        raise impossible(network, limits) from None
