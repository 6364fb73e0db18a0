"""What learning gives: a model, and what the log says for each of its formulas."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass, replace

from kb.clm.model import CausalLogicModel, Formula


@dataclass(frozen=True, slots=True)
class LearnedFormula:
    """`support` counts the true events at which the formula was active; for an inhibitor, the false ones.

    `explains` is how many of those are put down to it. A formula that was not fitted says why in `kept`.
    """

    formula: Formula
    support: int = 0
    explains: float = 0.0
    kept: str = ""
    discovered: bool = False
    tentative: bool = False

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
        marks = ", discovered" * self.discovered + ", tentative" * self.tentative
        return f"support {self.support}, explains {self.explains:.1f}{marks}"

    def __str__(self) -> str:
        return f"{self.formula}  # {self.remark}"


@dataclass(frozen=True, slots=True)
class Learned:
    """`log_likelihood` is that of the `events` true events that were used, and of the absences beside them."""

    model: CausalLogicModel
    formulas: tuple[LearnedFormula, ...]
    events: int
    log_likelihood: float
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
