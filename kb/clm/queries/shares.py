"""How each true event shares one unit among its active formulas and its prior, in proportion to their coins."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from kb.clm.facts.joins import Floats, Ints, Mask, distinct, totals
from kb.clm.facts.relation import Patterns
from kb.clm.grounding.match import Reading, match
from kb.clm.grounding.templates import FIRST, LAST, SEED, CompiledModel


class Shares(NamedTuple):
    """Shares that events pass to their causes. Events go by their order in time, and formulas count from 0."""

    effect: Ints
    cause: Ints
    formula: Ints
    share: Floats

    def only(self, which: Ints | Mask) -> Shares:
        return Shares(self.effect[which], self.cause[which], self.formula[which], self.share[which])

    def merged(self) -> Shares:
        """One edge for each effect, cause and formula."""
        rows, where = distinct(np.column_stack(self[:3]))
        return Shares(rows[:, 0], rows[:, 1], rows[:, 2], totals(where, self.share, len(rows)))

    def largest(self, most: int) -> Shares:
        """Each effect's largest, in the order of the effects. Of equals, the one listed later comes first."""
        # The bits of a positive float rise with it, so one whole number can rank by effect and then by share.
        keys = (self.effect << 31) - self.share.astype(np.float32).view(np.int32)
        order = len(keys) - 1 - keys[::-1].argsort(kind="stable")
        counts = np.bincount(self.effect)
        return self.only(order[np.arange(len(order)) - (counts.cumsum() - counts).repeat(counts) < most])

    @staticmethod
    def joined(pieces: list[Shares]) -> Shares:
        none = np.zeros(0, np.int64)
        return Shares(*map(np.concatenate, zip(Shares(none, none, none, np.zeros(0)), *pieces, strict=True)))


def shares_of(
    compiled: CompiledModel, reading: Reading, events: Ints, first: int, owners: Ints
) -> tuple[Shares, Floats]:
    """The shares that these events pass on, with each effect as its position among them, and what each keeps.

    The first of them is event number `first`. A formula that needs its own effect takes no share. `owners` has the
    event that answers for each of the reading's facts, or -1.
    """
    seeds, pieces = Patterns.of_events(events), []
    total, kept = np.zeros((2, len(events)))
    for template in compiled.templates:
        conditions = template.outline.conditions
        if conditions[0].positive:
            found = match(template, reading, seeds)
            effects, formulas = found.rows[:, SEED], found.formulas
            weights = compiled.coins[formulas] * (found.rows[:, LAST] - found.rows[:, FIRST] + 1)
            causes = [owners[found.rows[:, conditions[at].fact]] for at in template.timed if conditions[at].positive]
            for cause in causes:
                weights[cause == first + effects] = 0
            total += totals(effects, weights, len(events))
            takers = sum((cause >= 0 for cause in causes), np.zeros(len(effects)))
            kept += totals(effects[takers == 0], weights[takers == 0], len(events))
            own = [Shares(effects, cause, formulas, weights * (cause >= 0) / np.maximum(takers, 1)) for cause in causes]
            pieces += [Shares.joined(own).merged()] if own and len(conditions) > 2 else own
    shares = Shares.joined(pieces)
    shares = shares if shares.share.all() else shares.only(shares.share > 0)
    shares.share[:] /= total[shares.effect]
    return shares, np.divide(kept, total, out=np.ones(len(total)), where=total > 0)
