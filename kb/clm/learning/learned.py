"""What learning gives: a model, and what the log says for each of its formulas."""

from __future__ import annotations

import math
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from kb.clm.model import CausalFormula, CausalLogicModel

# Why a formula keeps its number.
HELD = "it was held fixed"
UNIDENTIFIED = "the facts cannot identify it"

_DIGITS = 4
# Past this rate over a whole window, a float cannot tell the formula's probability from 1.
_MOST_RATE = 30.0


@dataclass(frozen=True, slots=True)
class LearnedFormula:
    """`support` counts the true events at which the formula was active; for an inhibitor, the false ones.

    `explains` is how many of those are put down to it. `interval` holds its probability with 95% confidence. A formula
    that was not fitted has none, and says why in `kept`.
    """

    formula: CausalFormula
    support: int = 0
    explains: float = 0.0
    kept: str = ""
    discovered: bool = False
    tentative: bool = False
    interval: tuple[float, float] | None = None

    @staticmethod
    def of(
        formula: CausalFormula, rate: float, low: float, high: float, support: int, explains: float
    ) -> LearnedFormula:
        """The formula with the probability that gives each of its coins this rate, between those of its interval."""

        def probability(own: float) -> float:
            own = min(own * (formula.width if formula.effect.positive else 1), _MOST_RATE)
            return float(f"{-math.expm1(-own):.{min(_DIGITS + int(own / math.log(10)), 17)}g}")

        interval = probability(min(low, rate)), 1.0 if math.isinf(high) else probability(max(high, rate))
        fitted = replace(formula, probability=probability(rate))
        return LearnedFormula(fitted, support, round(float(explains), 2), interval=interval)

    @property
    def text(self) -> str:
        return self.formula.body

    @property
    def probability(self) -> float:
        return self.formula.probability

    @property
    def remark(self) -> str:
        if self.kept:
            return f"not fitted: {self.kept}"
        if self.formula.note:
            return self.formula.note
        marks = ", discovered" * self.discovered + ", tentative" * self.tentative
        interval = "{:.4g} to {:.4g}, ".format(*self.interval) if self.interval else ""
        return f"{interval}support {self.support}, explains {self.explains:.1f}{marks}"

    def __str__(self) -> str:
        return f"{self.formula}  # {self.remark}"


def reasons_for_keeping(formulas: Sequence[LearnedFormula]) -> tuple[str, ...]:
    """A note for each reason why some formulas were not fitted."""
    reasons = Counter(one.kept for one in formulas if one.kept).items()
    return tuple(f"{count} of {len(formulas)} formulas: each keeps its number, as {why}." for why, count in reasons)


@dataclass(frozen=True, slots=True)
class Learned:
    """`log_likelihood` is that of the `events` true events that were used, and of the absences beside them.

    A model of signals has none, since some of its formulas are assumed.
    """

    model: CausalLogicModel
    formulas: tuple[LearnedFormula, ...]
    events: int
    log_likelihood: float | None
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        """The model as a .clm file."""
        notes = [f"Learned from {self.events:,} events.", *self.notes]
        header = [f"# {line}" for note in notes for line in textwrap.wrap(note, 110)]
        return "\n".join([*header, "", str(replace(self.model, formulas=())), *map(str, self.formulas), ""])

    def __repr__(self) -> str:
        return f"<{len(self.formulas):,} formulas learned from {self.events:,} events>"

    def to_json(self) -> dict[str, object]:
        formulas = [
            {
                "text": learned.text,
                "probability": learned.probability,
                "interval": learned.interval and list(learned.interval),
                "kept": learned.kept or None,
                "support": learned.support,
                "explains": learned.explains,
                "fitted": not learned.kept,
                "discovered": learned.discovered,
                "tentative": learned.tentative,
            }
            for learned in self.formulas
        ]
        totals = {"events": self.events, "log_likelihood": self.log_likelihood}
        return {"formulas": formulas, **totals, "notes": list(self.notes)}
