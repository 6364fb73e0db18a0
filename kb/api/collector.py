"""Keeping Python's cycle collector out of the way of reasoning.

Models and groundings are millions of objects without cycles. At its usual pace the collector searches them again and
again, which takes as long as the work itself.
"""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_UNHURRIED = (500_000, 20, 20)


@contextmanager
def unhurried_collector() -> Iterator[None]:
    """Of overlapping calls, the first restores the program's own pace."""
    usual = gc.get_threshold()
    if usual == _UNHURRIED or not usual[0]:
        yield
        return
    gc.set_threshold(*_UNHURRIED)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
