"""The search for the likeliest histories, which grounds outwards from the observations and no further than it must.

A history is proven the likeliest if its network is whole, or if one of the proofs in `bounds` closes the boundary:

- `in_window` grounds all that is connected to a few events, within a window of time that the rest must not reach into.
- `search` starts from any number of observations. What is not quiet it grounds whole. Among quiet events it grows the
  network only where the best history touches the boundary. If that passes its limit, it does the same with only the
  likelier causes, and at last with none that is unknown. The result is then the best found.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import count, islice

import numpy as np

from kb.clm.facts.evidence import FALSE, TRUE, UNKNOWN, Evidence
from kb.clm.facts.joins import Floats, Ints, Mask
from kb.clm.facts.relation import Patterns
from kb.clm.grounding.catalogue import NOTHING
from kb.clm.grounding.network import GroundNetwork
from kb.clm.grounding.relevance import Grounder, Narrowing
from kb.clm.grounding.templates import CompiledModel
from kb.clm.grounding.worlds import changes
from kb.clm.limits import Limits
from kb.clm.quality import Gap, Quality
from kb.clm.solving.bounds import Quiet, by_maxima, forgets, quiet, radii, window
from kb.clm.solving.explanation_graph import Explainer, ExplanationGraph
from kb.clm.solving.factor_graph import Demand, FactorGraph
from kb.clm.solving.likeliest import History, PartSolver, histories
from kb.clm.solving.posteriors import impossible
from kb.inference.part import TooLarge

# A narrowed search weighs all the causes of an event that has no more than these, and fewer where the solver failed.
_WIDEST, _WIDEST_IF_HARD = 16, 2
# So many uninvolved constants stand for all the others.
_BYSTANDERS = 8
# How many times over a growing search may solve the ground formulas that its limit allows.
_SOLVINGS = 8


@dataclass(frozen=True, slots=True)
class Found:
    """Histories of a network, best first, each with its graph."""

    grounder: Grounder
    network: GroundNetwork
    ranked: list[tuple[History, ExplanationGraph]]
    quality: Quality

    @property
    def true_events(self) -> Ints:
        """The unknown events that the best history makes true in the actual world."""
        return self.network.events[sorted(node for node in self.ranked[0][0].true if node < len(self.network))]


class Search:
    """The graphs must show the `roots`, which are events with their worlds. `top` histories are wanted."""

    def __init__(
        self,
        compiled: CompiledModel,
        evidence: Evidence,
        limits: Limits,
        roots: tuple[Ints, Ints] | None = None,
        top: int = 1,
    ) -> None:
        self.compiled, self.evidence, self.limits, self.top = compiled, evidence, limits, top
        self.roots = roots or (evidence.numbering.rows([]), NOTHING)
        self._solver = PartSolver(limits.budget)
        # A history gives each of its events a value in every world up to the last that is observed.
        observed = max((one.world for one in evidence.question.observations), default=0)
        changed = changes(compiled, evidence, limits, evidence.last_observed)[:observed] if observed else []
        self._changed = [*changed, *[evidence.numbering.rows([])] * (evidence.question.last - observed)]

    def grounder(self, most: float, narrowing: Narrowing | None = None) -> Grounder:
        return Grounder(
            self.compiled,
            self.evidence,
            self.limits.budget,
            self.limits.scaled(most),
            self._changed,
            narrowing=narrowing,
        )

    def seeds(self, grounder: Grounder, events: Ints) -> Ints:
        """These events, the question's observations, and what those depend on in a hypothetical world."""
        changed = np.concatenate([NOTHING, *grounder.changed])
        observed = grounder.atoms_of(self.evidence.question.observations)
        return np.unique(np.concatenate([grounder.number(events), observed, changed[grounder.informs(changed)]]))

    def ranked(
        self, graph: FactorGraph, top: int, prices: Floats | None = None
    ) -> tuple[list[tuple[History, ExplanationGraph]], Demand]:
        """The best histories, and the ways to hypothesise something. An unopened event costs its predicate's price."""
        network = graph.network
        free = (network.is_boundary & ~network.opened).nonzero()[0]
        costs = np.zeros(len(free)) if prices is None else prices[network.events[free, 0]]
        factors = [
            *graph.factors,
            *(((event,), _priced(cost)) for event, cost in zip(free.tolist(), costs.tolist(), strict=True)),
        ]
        explainer = self._explainer(network)
        something = explainer.ways_to_hypothesise() if top > 1 else frozenset()
        ranked: list[tuple[History, ExplanationGraph]] = []

        def next_demand() -> Demand:
            return frozenset(frozenset({(node, False)}) for node in ranked[-1][1].hypothesised) or something

        try:
            for history in islice(histories(graph, factors, self._solver, next_demand, something), top):
                # A rival that is not proven may not be the next likeliest, and must not cost the best its proof.
                if ranked and (not history.quality.proven or history.true == ranked[-1][0].true):
                    break
                ranked.append((history, explainer.graph(history.true)))
        except TooLarge:
            if not ranked:
                raise
        if not ranked:
            raise TooLarge if network.gaps & Gap.LEFT_OUT else impossible(network, self.limits)
        return ranked, something

    def in_window(self, grounder: Grounder, events: Ints) -> Found:
        """The histories around some observed events, proven whatever lies outside. Raises TooLarge if that fails."""
        frontier = seeds = self.seeds(grounder, events)
        for radius in radii():
            grounder.grow(frontier, window(grounder.events[seeds, -1], radius), radius)
            network = grounder.network()
            graph = FactorGraph(network, self.limits)
            ranked, something = self.ranked(graph, self.top)
            if not ranked[0][0].quality.proven:
                raise TooLarge
            shown = np.array([node for _, one in ranked for node in one.values], np.int64) % len(network)
            # What is shown depends on every unknown cause of a shown event, whether or not it is shown itself.
            causes = network.causes[np.isin(network.effects, shown)]
            nodes = np.concatenate([shown, causes[causes >= 0], [node for one in something for node, _ in one]]).astype(
                np.int64
            )
            nodes = nodes[
                (network.values.ravel()[nodes] == UNKNOWN) | network.worlds[-1, nodes % len(network)].astype(bool)
            ]
            if not network.is_boundary.any() or forgets(graph, nodes, radius, by_maxima, self.limits):
                return Found(
                    grounder, network, ranked, self.evidence.quality & Quality(network.gaps, Gap.CAUSES | Gap.EFFECTS)
                )
            frontier = grounder.number(network.events[network.is_boundary])
        raise TooLarge

    def search(self, events: Ints, *, is_all: bool, every_event: bool = False) -> Found:
        """The histories around these stated events. The quiet proof holds only if they are all that there are.

        With `every_event`, the history also covers unknown events that are connected to none of them.
        """
        limits, calm = self.limits, quiet(self.compiled, self.evidence)
        if any(map(len, self._changed)):
            calm = Quiet(*np.zeros((2, len(calm.predicates)), np.bool_))
        most, unproven = limits.proof + limits.search * len(events) * bool(calm.predicates.all()), None
        with suppress(TooLarge):
            grounder = self.grounder(most)
            seeds = self.seeds(grounder, events)
            if every_event:
                seeds = np.union1d(seeds, self._unknown(grounder, ~calm.predicates))
            seeds = np.union1d(seeds, self._stirred(grounder, seeds, calm))
            grounder.grow(seeds[~calm.predicates[grounder.events[seeds, 0]]])
            found = self._grown(grounder, seeds, None, Gap.CAUSES | Gap.EFFECTS if is_all else Gap.NONE)
            if not found.quality.open & Gap.SOLVER:
                return found
            unproven = found
        domain, most = (
            cache(lambda type_name: self._involved(type_name, events)),
            limits.proof + limits.search * len(events),
        )
        with suppress(TooLarge):
            grounder = self.grounder(most, Narrowing(domain, _WIDEST_IF_HARD if unproven else _WIDEST))
            seeds = self.seeds(grounder, events)
            return self._grown(
                grounder, np.union1d(seeds, self._stirred(grounder, seeds, calm)), self._guesses(), Gap.NONE
            )
        if unproven:
            return unproven
        grounder = self.grounder(math.inf, Narrowing(domain, 0))
        return self._grown(grounder, self.seeds(grounder, events), self._guesses(), Gap.NONE)

    def _grown(self, grounder: Grounder, seeds: Ints, prices: Floats | None, closed: Gap) -> Found:
        """Grow the network wherever the best histories make an event at its boundary true, until they make none."""
        grounder.grow(seeds, stride=0, rounds=2)
        true: set[tuple[int, int]] = set()
        quality = self.evidence.quality
        for whole, network, ranked, is_open in self._rounds(grounder, 1, prices):
            # Only the parts that grew were solved again, and the others keep their best history.
            numbers = grounder.number(network.events)
            solved = set(numbers[network.opened | network.is_boundary].tolist())
            true = {one for one in true if one[0] not in solved}
            true |= {(int(numbers[node % len(network)]), node // len(network)) for node in ranked[0][0].true}
            quality &= ranked[0][0].quality
            found = Found(grounder, whole, ranked, quality & Quality(whole.gaps, Gap.NONE if is_open else closed))
        if network is not whole:
            events, worlds = np.array(sorted(true), np.int64).reshape(-1, 2).T
            nodes = frozenset((worlds * len(whole) + whole.find(grounder.events[events])).tolist())
            found = replace(found, ranked=[(History(nodes, 0.0, quality), self._explainer(whole).graph(nodes))])
        if self.top > 1 and not (is_open or quality.open & Gap.SOLVER):
            # Rivals that pass a limit are left out, and cost the best history nothing.
            with suppress(TooLarge):
                *_, (whole, _, ranked, is_open) = self._rounds(grounder, self.top, prices)
                if not is_open:
                    return Found(grounder, whole, ranked, quality & ranked[0][0].quality & Quality(whole.gaps, closed))
        return found

    def _rounds(
        self, grounder: Grounder, top: int, prices: Floats | None
    ) -> Iterator[tuple[GroundNetwork, GroundNetwork, list[tuple[History, ExplanationGraph]], bool]]:
        """Each network in turn, the part of it that was solved, the histories, and whether they touch the boundary."""
        work, touched = _SOLVINGS * grounder.most, None
        for doublings in count():
            whole = grounder.network()
            network = whole if touched is None or top > 1 else whole.around(whole.find(grounder.events[touched]))
            ranked = self.ranked(FactorGraph(network, self.limits), top, prices)[0]
            events = np.array([node % len(network) for history, _ in ranked for node in history.true], np.int64)
            touched = grounder.number(network.events[events[network.is_boundary[events]]])
            yield whole, network, ranked, bool(len(touched))
            if not len(touched) or (work := work - len(network.formulas)) < 0:
                return
            try:
                grounder.grow(touched, stride=2**doublings, rounds=1 if prices is None else 2)
            except TooLarge:
                return

    def _explainer(self, network: GroundNetwork) -> Explainer:
        events, worlds = network.find(self.roots[0]), self.roots[1]
        return Explainer(network, network.nodes[worlds[events >= 0], events[events >= 0]].tolist())

    def _stirred(self, grounder: Grounder, seeds: Ints, calm: Quiet) -> Ints:
        """The unknown effects that true events may make likelier true than false, with nothing more to explain."""
        true = seeds[grounder.values[seeds] == TRUE]
        is_open = np.array([one.kind == "open" for one in self.evidence.numbering.predicates])[grounder.events[true, 0]]
        effects = np.concatenate(
            [grounder.effects(true[is_open])[1], grounder.effects(true[~is_open], ~calm.despite_log)[1]]
        )
        return effects[grounder.values[effects] == UNKNOWN]

    def _unknown(self, grounder: Grounder, predicates: Mask) -> Ints:
        """Every unknown event of these predicates that a history gives a value."""
        evidence, found = self.evidence, [NOTHING]
        for predicate in predicates.nonzero()[0].tolist():
            gaps = evidence.covered.gaps(Patterns.of_predicates([predicate], (evidence.since, evidence.last_observed)))
            spans = list(zip(gaps.first.tolist(), gaps.last.tolist(), strict=True))
            found.append(grounder.number(evidence.every_event(predicate, spans, grounder.most)))
        events = np.concatenate(found)
        return events[grounder.informs(events)]

    def _involved(self, type_name: str, events: Ints) -> Ints:
        """The constants of a type that some true event names, and a few bystanders to stand for the rest."""
        domain = self.evidence.domain(type_name)
        is_named = np.isin(domain, events[self.evidence.values(events) != FALSE, 1:-1])
        return domain[is_named | ((~is_named).cumsum() <= _BYSTANDERS)]

    def _guesses(self) -> Floats:
        """By predicate, what it might cost to make an event true whose causes are not grounded: half of its prior's."""
        priors = np.full(len(self.compiled.cyclic), 1e-6)
        for formula in (one for one in self.compiled.model.formulas if not one.causes):
            at = self.evidence.numbering[formula.effect.predicate]
            priors[at] = min(max(priors[at], formula.coin), 1 - 1e-6)
        return np.log((1 - priors) / priors) / 2


@cache
def _priced(price: float) -> Floats:
    """One table for each price, since the solver tells problems apart by their tables' identities."""
    return np.array([0.0, price])
