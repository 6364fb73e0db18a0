"""Formulas that the later facts can neither confirm nor refute one by one.

A rare type of event has only a handful of held-out events, so nearly every formula for it fails for want of evidence.
Yet the formulas of one shape and window, over all types of event, may clearly improve the held-out likelihood together.
Then that *kind* is trusted, and its members are chosen from all events. On a log that a few formulas explain, no kind
passes. A formula also stands alone if it is significant on all events, and shows on several occasions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from kb.clm.facts.joins import Floats
from kb.clm.learning.likelihood import VERY_STRONG
from kb.clm.learning.links import Antecedent
from kb.clm.learning.search import FormulaSearch
from kb.clm.learning.selection import Candidate, Finding

# One storm can make any link look strong, so a formula must recur, and no part of the log may hold most of its case.
_PARTS = 32
_FEWEST_OCCASIONS = 3
_STORM = 10
# Only for a rare type of event is a link that was seen once or twice more than a coincidence.
_LEAST_SHARE = 0.01
# Standing alone has no held-out check, so the evidence must be this much stronger.
_MARGIN = 2.0
# What a few formulas gain together may be the luck of one.
_SMALLEST_KIND = 5


@dataclass
class Tentative:
    """`evidence` has the held-out gains of each kind's members. A proposal that stands alone has the kind None."""

    evidence: defaultdict[Hashable, list[float]] = field(default_factory=lambda: defaultdict(list))
    proposed: list[tuple[Hashable, Finding]] = field(default_factory=list)

    def extend(self, search: FormulaSearch) -> None:
        """Go on from a finished search, whose formulas all stay."""
        search.selection.kept = [replace(candidate, fixed=True) for candidate in search.selection.kept]
        confirmed = {candidate.link for candidate in search.selection.kept}
        refuted: set[Antecedent] = set()

        def kind(candidate: Candidate) -> Hashable:
            # A further window for a confirmed link is nearly always of use, and says nothing for new links.
            return candidate.family, candidate.window, candidate.link in confirmed

        def eligible(candidate: Candidate) -> bool:
            return search.is_tied(candidate.link) and candidate.link not in refuted

        search.grow(tentative=eligible)
        selection = search.selection
        weak = selection.gains <= selection.prices()
        for candidate, gain, is_weak in zip(selection.kept, selection.forecast_gains(), weak, strict=True):
            # One strong formula must not vouch for the weak ones of its kind.
            if candidate.tentative and is_weak:
                self.evidence[kind(candidate)].append(max(gain, -VERY_STRONG))
            if gain < -VERY_STRONG and candidate.link not in confirmed:
                refuted.add(candidate.link)
        selection.keep([candidate.link not in refuted for candidate in selection.kept])
        search.hold_nothing_out()
        search.grow(tentative=eligible)
        selection = search.selection
        explained, surprise = _by_part(search)
        is_storm = (2 * surprise.max(axis=0) > surprise.sum(axis=0)) & (explained.max(axis=0) >= _STORM)
        recurs = np.count_nonzero(explained > 0.5, axis=0) >= _FEWEST_OCCASIONS
        matters = explained.sum(axis=0) >= _LEAST_SHARE * len(search.events)
        alone = recurs & (selection.gains > selection.prices() + _MARGIN)
        for at, (candidate, finding) in enumerate(zip(selection.kept, selection.findings(), strict=True)):
            if candidate.tentative and (recurs[at] or matters[at]) and not is_storm[at]:
                self.proposed.append((None if alone[at] else kind(candidate), finding))

    def borne_out(self) -> Iterator[Finding]:
        trusted = {k for k, gains in self.evidence.items() if len(gains) >= _SMALLEST_KIND and sum(gains) > VERY_STRONG}
        return (finding for kind, finding in self.proposed if kind is None or kind in trusted)


def _by_part(search: FormulaSearch) -> tuple[Floats, Floats]:
    """In each equal part of the log, how many events each formula explains, and how much less likely they are without.

    The second counts only what lies beyond the first order, which is what background events cannot supply.
    """
    trials, rates = search.selection.trials(), search.selection.rates
    earlier, later = search.space.periods
    starts = np.searchsorted(search.events[:, 0], np.linspace(earlier[0][0], later[-1][1] + 1, _PARTS + 1))
    shares = np.vstack([0 * rates, trials.coins * rates / trials.rate(rates)[:, None]])
    surprises = -np.log1p(-np.minimum(shares, 1 - 1e-12)) - shares
    explained, surprise = (np.diff(np.cumsum(values, axis=0)[starts], axis=0) for values in (shares, surprises))
    return explained, surprise
