"""Faint links that run against a strong one.

Where A causes B, whatever makes A come in bursts also lets B foretell the next A a little. Such an *echo* passes any
test of likelihood, and would make effects the root causes of their own causes. Real feedback differs in being about as
strong as the link that it answers, or in having a sizeable chance within a short window.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence

from kb.clm.learning.event_types import EventType
from kb.clm.learning.selection import Finding
from kb.clm.model import Condition

_WEAKER = 5
_FAINT_IN_A_TICK = 0.005
_FAINT_IN_ALL = 0.05


def without_echoes(findings: Sequence[Finding], fitting: Callable[[Condition], Sequence[EventType]]) -> list[Finding]:
    """`fitting` gives the types of event that a condition stands for."""

    def pairs(finding: Finding) -> set[tuple[EventType, EventType]]:
        causes = {own for cause in finding.formula.causes for own in fitting(cause)}
        return {(cause, effect) for cause in causes for effect in fitting(finding.formula.effect)}

    strength: defaultdict[tuple[EventType, EventType], float] = defaultdict(float)
    for finding in findings:
        for pair in pairs(finding):
            strength[pair] += finding.gain if finding.gain < math.inf else 0
    return [
        finding
        for finding in findings
        if finding.gain == math.inf
        or (finding.rate >= _FAINT_IN_A_TICK and finding.rate * finding.formula.width >= _FAINT_IN_ALL)
        or not any(_WEAKER * max(strength[a, b], 0) < strength[b, a] for a, b in pairs(finding))
    ]
