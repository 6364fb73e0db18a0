"""Models straight from their files, with no database."""

from __future__ import annotations

from kb.api import formats
from kb.api.collector import unhurried_collector
from kb.api.model import Model
from kb.argumentation.framework import Framework
from kb.files import File, stem
from kb.logic.model import CausalModel


@unhurried_collector()
def read(*files: File, coupling: str | None = None, mission_time: float | None = None) -> Model:
    """The model in a file. Its answers are returned, and stored nowhere.

    `coupling` is for probability tables, and `mission_time`, in hours, for failure rates.
    """
    parsed = formats.parse(files, coupling=coupling, mission_time=mission_time)
    name = stem(files[0])
    if isinstance(parsed, CausalModel):
        from kb.api.causal import Causal

        return Causal(name, parsed)
    if isinstance(parsed, Framework):
        from kb.api.frameworks import Abstract

        return Abstract(name, parsed)
    from kb.api.logical import Logical

    return Logical(name, parsed)
