"""Numbers, tables and questions as text for a terminal."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from kb.errors import worded
from kb.logic.formula import Formula, as_literal
from kb.logic.names import spell_atom
from kb.logic.question import Question
from kb.logic.words import listing

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    r"""The text with every character that a terminal would obey written out instead.

    >>> print(harmless("a\x1b[2J"))
    a\u001b[2J
    """
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def number(value: Any) -> str:
    """Six digits of a float, or of a Decimal that no float can hold.

    >>> number(2 / 3), number(0.000101708), number(1 - 1e-9), number(None)
    ('0.666667', '1.01708e-4', '0.999999999', '-')
    """
    if value is None:
        return "-"
    if 0 < value < 1e-3:
        digits, _, exponent = f"{value:.5e}".partition("e")
        return f"{digits.rstrip('0').rstrip('.')}e{int(exponent)}"
    return f"{float(value):.{15 if 1 - 1e-6 < value < 1 else 6}g}"


def estimated(value: float, interval: Sequence[float]) -> str:
    """An estimate and its 95% interval, with the digits that the interval leaves any meaning.

    >>> estimated(0.123456, (0.11987, 0.12711)), estimated(1.0123e-5, (8.71e-6, 1.2e-5))
    ('~0.1235 [0.1199, 0.1271]', '~1.01e-5 [8.7e-6, 1.2e-5]')
    """
    low, high = interval
    digits = 1 - math.floor(math.log10(high - low)) if high > low else 300
    return "~{} [{}, {}]".format(*(number(round(one, digits)) for one in (value, low, high)))


def figure(value: float | None, exact: bool, interval: Sequence[float] | None) -> str:
    """A probability beside an event, marked if it is not exact.

    >>> figure(0.5, True, None), figure(0.5, False, (0.4, 0.6)), figure(None, False, None)
    ('0.5', '~0.5 [0.4, 0.6]', '-')
    """
    if value is not None and interval:
        return estimated(value, interval)
    return "~" * (not exact and value is not None) + number(value)


def as_float(value: Any) -> float | None:
    """A probability for JSON or the graph, where one below the range of floats is 0."""
    return None if value is None else float(value)


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]], indent: str = "") -> str:
    cells = [list(headings), *([str(cell).replace("\n", "\\n") for cell in row] for row in rows)]
    widths = [min(60, max(len(row[at]) for row in cells)) for at in range(len(headings))]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def reading(opening: str, question: Question) -> str:
    """The question in words, so that nobody takes an intervention for a counterfactual."""

    def settings(formulas: Sequence[Formula]) -> str:
        literals = filter(None, map(as_literal, formulas))
        return listing([f"{spell_atom(one.atom)} {'true' if one.positive else 'false'}" for one in literals])

    clauses = []
    for position, world in enumerate(question.worlds):
        seen = listing([str(one) if as_literal(one) else f"({one})" for one in world.observed])
        if position:
            made = f"{'further ' * (position > 1)}made {settings(world.forced)}"
            clauses.append(f"had we {made} in that same situation (a counterfactual)")
        elif world.forced:
            clauses.append(f"when we make {settings(world.forced)} (an intervention)")
        if seen:
            clauses.append(f"and then observed {seen}" if position else f"given that we observe {seen}")
    return ", ".join([opening, *clauses]) + "?"


def in_json() -> str:
    """Where the rest of a list that is cut for printing can be found."""
    return f"{worded(python='to_json()', command='--json')} lists them"
