"""Small pieces of English that sentences about answers share."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal


def listing(items: Sequence[str], most: int = 8) -> str:
    """
    >>> listing(["a", "b", "c"]), listing(["a", "b", "c", "d", "e"], 3)
    ('a, b and c', 'a, b, c and 2 more')
    """
    shown = list(items) if len(items) <= most + 1 else [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def percent(probability: float) -> str:
    """A rounded percentage that never passes for a certainty or an impossibility.

    >>> [percent(p) for p in (2 / 3, 0.99996, 0.00012, 1.0)]
    ['67%', '99.996%', '0.012%', '100%']
    """
    if probability < 0.1:
        return f"{100 * probability:.2g}%"
    digits = next((n for n in range(7) if round(100 * probability, n) < 100), 0)
    return f"{100 * probability:.{digits}f}%"


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "argument"), counted(46188, "argument")
    ('1 argument', '46,188 arguments')
    """
    return f"{whole(count, ',')} {noun}{'s' * (count != 1)}"


def whole(count: int, grouping: str = "") -> str:
    """A count of any size in digits. Python itself refuses past 4,300 of them."""
    return format(Decimal(count), f"{grouping}f")
