"""The likelihood of a log whose hidden events are summed out, as a function of the formulas' rates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from kb.budget import Budget
from kb.clm.facts.evidence import UNKNOWN, Evidence
from kb.clm.facts.joins import Floats, Ints, Mask
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.grounding.cycles import cycles_of
from kb.clm.grounding.network import NO_CAUSE, GroundNetwork
from kb.clm.grounding.noisy_or import log_chance
from kb.clm.grounding.relevance import Grounder
from kb.clm.grounding.templates import CompiledModel
from kb.clm.learning.hidden.contraction import WIDEST, Contraction, Placed
from kb.clm.time import ALWAYS, Span
from kb.inference.part import TooLarge

# Stands for both a rate of 0 and a chance of 0, so that no logarithm is infinite.
_NEARLY_NOTHING = 1e-30
# An event's value, or -1 if it is unknown, and each ground formula into it with the literals that it needs.
_Entry = tuple[int, tuple[tuple[int, ...], ...]]


class ClosedLog(Evidence):
    """Evidence in which no logged event is unknown. Fitting uses only the ticks at which that changes nothing."""

    @cached_property
    def known_spans(self) -> list[list[Span]]:
        kinds = self.numbering.predicates
        return [[(ALWAYS[0], self.since - 1)] if one.kind == "open" else [ALWAYS] for one in kinds]


def network_of(
    compiled: CompiledModel,
    evidence: Evidence,
    usable: dict[int, list[Span]],
    whole: set[int],
    budget: Budget,
    most: float,
) -> GroundNetwork:
    """Some predicates' events at their usable ticks. Unless it is `whole`, only if true or with a hidden cause."""
    grounder = Grounder(compiled, evidence, budget, most)
    events = grounder.number(np.concatenate([evidence.every_event(one, usable[one], most) for one in sorted(whole)]))
    spans = Relation.of_spans((one, span) for one in usable.keys() - whole for span in usable[one])
    effects = grounder.out_of(
        events[grounder.values[events] == UNKNOWN], ALWAYS[1], grounder.reading, usable.keys() - whole
    )[1]
    asked = Patterns((0,), spans.keys, spans.first, spans.last)
    facts = evidence.facts.fetch(asked).true
    true = grounder.number(facts.starts(facts.overlapping(asked).row))
    grounder.open(np.concatenate([events, true, effects[spans.rows_of(grounder.events[effects][:, [0, -1]]) >= 0]]))
    return grounder.network()


class Marginal:
    """The likelihood of some networks, which are independent. `tossed` counts each formula's coins in them.

    Raises TooLarge if the hidden events are too entangled to sum out, or form a cycle within a tick.
    """

    def __init__(self, compiled: CompiledModel, networks: Sequence[GroundNetwork], most: float, budget: Budget) -> None:
        self._produces, self._entries = compiled.produces, dict[_Entry, int]()
        self.tossed = sum(
            (np.bincount(one.formulas, minlength=len(compiled.formulas)) for one in networks), 0 * compiled.coins
        )
        starts = np.cumsum([0, *map(len, networks)]).tolist()
        factors = [
            factor for network, start in zip(networks, starts, strict=False) for factor in self._factors(network, start)
        ]
        tables = [_table(entry) for entry in self._entries]
        sizes = [len(holds) for holds, _, _ in tables]
        self._contraction = Contraction(sizes, factors, most, budget)
        self._holds = np.concatenate([np.zeros(0, np.bool_), *(holds for holds, _, _ in tables)])
        cells = np.concatenate(
            [starts[:0], *(start + own for start, (_, own, _) in zip(np.cumsum([0, *sizes]), tables, strict=False))]
        )
        formulas = np.concatenate([starts[:0], *(own for _, _, own in tables)])
        shape = len(self._holds), len(compiled.formulas)
        self._active: Any = csr_array(
            (np.ones(len(cells)), (cells.astype(np.int64), formulas.astype(np.int64))), shape=shape
        )

    def _factors(self, network: GroundNetwork, start: int) -> Iterator[Placed]:
        if any(network.is_loose[members].any() for members in cycles_of(network)):
            raise TooLarge
        unknown = network.needs(0)[0]
        literals = np.where(unknown == NO_CAUSE, NO_CAUSE, 2 * unknown + network.signs).tolist()
        formulas, starts, values = network.formulas.tolist(), network.starts.tolist(), network.values[0].tolist()
        for event in network.opened.nonzero()[0].tolist():
            local = {event: 0} if values[event] == UNKNOWN else {}
            rows = [
                (
                    formulas[row],
                    *[
                        2 * local.setdefault(one >> 1, len(local)) + (one & 1)
                        for one in literals[row]
                        if one != NO_CAUSE
                    ],
                )
                for row in range(starts[event], starts[event + 1])
            ]
            yield (
                self._entries.setdefault((values[event], tuple(rows)), len(self._entries)),
                tuple([start + one for one in local]),
            )

    def __call__(self, rates: Floats) -> tuple[float, Floats, Floats, Floats]:
        """The log-likelihood and its gradient, and for each formula the expected events that it supports and explains.

        The gradient is that of the complete history's log-likelihood, averaged over the posterior, as in EM.
        """
        pro, contra = (
            np.maximum(self._active @ (rates * side), _NEARLY_NOTHING) for side in (self._produces, ~self._produces)
        )
        caused = log_chance(pro)
        logs = np.where(self._holds, caused - contra, np.logaddexp(-pro, caused + log_chance(contra)))
        value, counts = self._contraction.run(logs)
        by_pro = np.where(self._holds, np.exp(-pro - caused), -np.exp(-pro - contra - logs))
        by_contra = np.where(self._holds, -1.0, np.exp(caused - contra - logs))
        gradient = np.where(self._produces, (counts * by_pro) @ self._active, (counts * by_contra) @ self._active)
        true, false = counts * self._holds, counts * ~self._holds
        blocked = false * np.exp(caused + log_chance(contra) - logs)
        support = np.where(self._produces, true @ (self._active > 0), false @ (self._active > 0))
        return (
            value,
            gradient,
            support,
            rates * np.where(self._produces, (true / pro) @ self._active, (blocked / contra) @ self._active),
        )


def _table(entry: _Entry) -> tuple[Mask, Ints, Ints]:
    """Whether the event holds in each cell of its table, and each cell with each formula that is active there."""
    value, rows = entry
    axes = max([int(value == UNKNOWN), *(1 + (literal >> 1) for row in rows for literal in row[1:])])
    if axes > WIDEST:
        raise TooLarge
    bits = np.indices((2,) * axes).reshape(axes, 1 << axes)
    active = [np.all([np.ones(1 << axes), *(bits[one >> 1] == one & 1 for one in row[1:])], axis=0) for row in rows]
    at, cells = np.reshape(active, (len(rows), 1 << axes)).nonzero()
    return (
        bits[0] > 0 if value == UNKNOWN else np.full(1 << axes, bool(value)),
        cells,
        np.array([row[0] for row in rows], int)[at],
    )
