"""Formulas that the later facts can neither confirm nor refute.

A link that begins late, or whose type of event is rare, fails the held-out check for want of evidence. It is kept as
*tentative* if it is significant on all events, and shows on several occasions.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from kb.clm.learning.likelihood import VERY_STRONG
from kb.clm.learning.links import Antecedent
from kb.clm.learning.search import FormulaSearch
from kb.clm.learning.selection import Candidate, Finding

# One storm can make any link look strong, so a formula must recur, and no part of the log may hold most of its case.
_PARTS = 32
_FEWEST_OCCASIONS = 3
_STORM = 10
# There is no held-out check, so the evidence must be this much stronger.
_MARGIN = 2.0


def tentative_findings(search: FormulaSearch) -> list[Finding]:
    """Go on from a finished search, whose formulas all stay."""
    search.selection.kept = [replace(candidate, fixed=True) for candidate in search.selection.kept]
    confirmed = {candidate.link for candidate in search.selection.kept}
    refuted: set[Antecedent] = set()

    def eligible(candidate: Candidate) -> bool:
        return search.is_tied(candidate.link) and candidate.link not in refuted

    search.grow(tentative=eligible)
    selection = search.selection
    forecasts = zip(selection.kept, selection.forecast_gains(), strict=True)
    refuted.update({candidate.link for candidate, gain in forecasts if gain < -VERY_STRONG} - confirmed)
    selection.keep([candidate.link not in refuted for candidate in selection.kept])
    search.hold_nothing_out()
    search.grow(tentative=eligible)
    selection, (earlier, later) = search.selection, search.space.periods
    trials, rates = selection.trials(), selection.rates
    starts = np.searchsorted(search.events[:, 0], np.linspace(earlier[0][0], later[-1][1] + 1, _PARTS + 1))
    shares = np.vstack([0 * rates, trials.coins * rates / trials.rate(rates)[:, None]])
    # What an event loses without a formula, beyond the first order, is what background events cannot supply.
    surprises = -np.log1p(-np.minimum(shares, 1 - 1e-12)) - shares
    explained, surprise = (np.diff(np.cumsum(values, axis=0)[starts], axis=0) for values in (shares, surprises))
    # A storm does show that its own type repeats.
    repeats = np.array([candidate.link == search.repetition for candidate in selection.kept])
    is_storm = (2 * surprise.max(axis=0) > surprise.sum(axis=0)) & (explained.max(axis=0) >= _STORM) & ~repeats
    recurs = np.count_nonzero(explained > 0.5, axis=0) >= _FEWEST_OCCASIONS
    stands = recurs & ~is_storm & (selection.gains > selection.prices() + _MARGIN)
    return [one for one, stays in zip(selection.findings(), stands, strict=True) if stays and one.tentative]
