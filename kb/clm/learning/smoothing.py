"""Formulas for sparse logs, in which most links are too rare to fit.

Among thousands of people, two who have met in any way are far likelier to meet in every other way. Maximum likelihood
gives most such links no chance, for want of a single example. So each event is shared out among the links about its
own subjects that held within the longest window, and a few imagined events are added (additive smoothing). The links
of one shape form a *kind*, which is kept if its rates from the earlier events make the later ones likelier.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from kb.clm.facts.joins import Floats
from kb.clm.learning.likelihood import VERY_STRONG, log_chance
from kb.clm.learning.search import FormulaSearch
from kb.clm.learning.selection import Finding

# The imagined events: one repeats its own type, and these follow any link by how often it held.
_IMAGINED = 3.0
# The share of the events that smoothing may explain, beside the formulas that are fitted.
_WEIGHT = 0.5
# A link must stand for this many events, times a power of its type's number: a frequent type has other formulas.
_LEAST_EVENTS = 0.04
_POWER = 0.7


@dataclass
class Smoothing:
    """`gains` has what each kind adds to the log-likelihood of the later events."""

    gains: defaultdict[Hashable, float] = field(default_factory=lambda: defaultdict(float))
    proposed: list[tuple[Hashable, Finding]] = field(default_factory=list)

    def extend(self, search: FormulaSearch) -> None:
        """Add the links that a search leaves without a long window. It must still hold the later events out."""
        selection, window = search.selection, search.space.windows[-1]
        shapes = [counted for counted in search.counted if len(counted.shape.bound) == len(search.variables)]
        if not shapes:
            return
        links = [(counted.shape, link) for counted in shapes for link in counted.shape.links]
        coins = np.vstack([counted.coins[-1] for counted in shapes])
        tossed = np.hstack([counted.tossed[:, -1] for counted in shapes])
        taken = {candidate.link for candidate in selection.kept if 4 * candidate.formula.width > window[1]}
        is_free = np.hstack([one.allowed[-1] for one in shapes]) & [link not in taken for _, link in links]
        repeats = np.array([link == search.repetition for _, link in links])
        kinds = [(shape, repeat) for (shape, _), repeat in zip(links, repeats, strict=True)]

        def rates(periods: int, count: int) -> Floats:
            own, chances = coins[:, :count], tossed[:periods].sum(axis=0) + 1
            events = own @ (1 / np.maximum(own.sum(axis=0), 1)) + _IMAGINED * chances / chances.sum() + repeats
            total = count + _IMAGINED + 1
            rate = _WEIGHT * events * count / total / chances
            # In a dense log a long window is nearly always open, and tells less than the type's own frequency.
            tells = rate * sum(selection.kept[0].tossed[:periods]) > count
            return np.where(is_free & tells & (events * count / total > _LEAST_EVENTS * total**_POWER), rate, 0.0)

        earlier, without = rates(1, selection.earlier), selection.trials(later=True).rate(selection.rates)
        for kind in dict.fromkeys(kinds[number] for number in np.flatnonzero(earlier)):
            own = earlier * [other == kind for other in kinds]
            added = own @ coins[:, selection.earlier :]
            self.gains[kind] += np.sum(log_chance(without + added) - log_chance(without) + added) - own @ tossed[1]
        for number in np.flatnonzero(final := rates(2, len(search.events))):
            formula = search.formula(links[number][1], window)
            probability = float(f"{-math.expm1(-final[number] * formula.width):.4g}")
            held = replace(formula, probability=probability, is_held=True)
            # Having no gain of their own, they rank last, by the events that they stand for.
            rank = -1 / (final[number] * (tossed[:, number].sum() + 1))
            self.proposed.append((kinds[number], Finding(held, final[number], rank, tentative=True)))

    def borne_out(self) -> Iterator[Finding]:
        return (finding for kind, finding in self.proposed if self.gains[kind] > VERY_STRONG)
