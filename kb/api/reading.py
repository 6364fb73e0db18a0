"""Models straight from their files, with no database."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kb.api import formats
from kb.api.collector import unhurried_collector
from kb.argumentation.framework import Framework
from kb.files import File, stem
from kb.logic.model import CausalModel

if TYPE_CHECKING:
    from kb.api.causal import Causal
    from kb.api.causal_logic import CausalLogic
    from kb.api.frameworks import AbstractFramework


@unhurried_collector()
def read(
    *files: File, coupling: str | None = None, mission_time: float | None = None
) -> Causal | CausalLogic | AbstractFramework:
    """The model in a file. It keeps its facts in memory, and its answers are stored nowhere.

    Args:
        files: A model's file, or the several files of one Open-PSA model. The suffix says which kind of model it is.
        coupling: How the rows of a probability table relate in a counterfactual: "independent" or "monotone".
        mission_time: The hours over which failure rates act.

    >>> round(kb.read("examples/surfer.scm").ask("drowning").probability, 3)
    0.6
    """
    parsed = formats.parse(files, coupling=coupling, mission_time=mission_time)
    name = stem(files[0])
    if isinstance(parsed, CausalModel):
        from kb.api.causal import Causal

        return Causal(name, parsed)
    if isinstance(parsed, Framework):
        from kb.api.frameworks import AbstractFramework

        return AbstractFramework(name, parsed)
    from kb.api.causal_logic import CausalLogic

    return CausalLogic(name, parsed)
