"""How far a result can be trusted: what its ground network left open, and whether that was shown not to matter."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntFlag
from typing import Literal


class Gap(IntFlag):
    """Why grounding stopped at an event. The last three concern a whole result."""

    NONE = 0
    CAUSES = 1
    EFFECTS = 2
    LEFT_OUT = 4
    SINCE = 8
    SOLVER = 16
    GREEDY = 32


_REASONS = {
    Gap.CAUSES: "earlier hidden events could change it",
    Gap.EFFECTS: "later facts could change it",
    Gap.LEFT_OUT: "there were too many possible causes to weigh them all",
    Gap.SINCE: "what is hidden before the chosen start is left out",
    Gap.SOLVER: "the solver reached its limit",
    Gap.GREEDY: "the greedy search proves nothing",
}


@dataclass(frozen=True, slots=True)
class Quality:
    """`gaps` are all that a result's network has, and `closed` those that a bound has shown to change nothing.

    >>> Quality().kind, Quality(Gap.CAUSES, Gap.CAUSES).kind
    ('exact', 'bounded')
    >>> (Quality(Gap.CAUSES, Gap.CAUSES) & Quality(Gap.SOLVER)).reason
    'the solver reached its limit'
    """

    gaps: Gap = Gap.NONE
    closed: Gap = Gap.NONE

    def __and__(self, other: Quality) -> Quality:
        """The quality of a result that rests on both."""
        gaps = self.gaps | other.gaps
        return Quality(gaps, gaps & ~self.open & ~other.open)

    @property
    def open(self) -> Gap:
        return self.gaps & ~self.closed

    @property
    def proven(self) -> bool:
        """Whether the result is that of the full grounding."""
        return not self.open

    @property
    def kind(self) -> Literal["exact", "bounded", "best found"]:
        return "best found" if self.open else "bounded" if self.gaps else "exact"

    @property
    def reason(self) -> str:
        """Why the result is not proven, or nothing if it is."""
        return "; ".join(_REASONS[gap] for gap in self.open)
