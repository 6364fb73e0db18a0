"""Exact causal and counterfactual answers, stored as graphs in Neo4j.

`read` gives a model that needs no database, and `connect` a knowledge base that stores models, facts and answers.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kb.errors import DatabaseUnavailable, ImpossibleEvidence, InputError, KbError, KbWarning, OverBudget

if TYPE_CHECKING:
    from kb.api.base import Base, connect
    from kb.api.causal import Causal
    from kb.api.causal_logic import CausalLogic
    from kb.api.frameworks import AbstractFramework
    from kb.api.learning import learn
    from kb.api.model import Model
    from kb.api.reading import read
    from kb.argumentation.knowledge import KnowledgeBase

__all__ = [
    "AbstractFramework",
    "Base",
    "Causal",
    "CausalLogic",
    "DatabaseUnavailable",
    "ImpossibleEvidence",
    "InputError",
    "KbError",
    "KbWarning",
    "KnowledgeBase",
    "Model",
    "OverBudget",
    "connect",
    "learn",
    "read",
]

# The driver and the solvers take longer to import than a small question takes to answer.
_HOMES = {
    "Base": "kb.api.base",
    "connect": "kb.api.base",
    "learn": "kb.api.learning",
    "AbstractFramework": "kb.api.frameworks",
    "Causal": "kb.api.causal",
    "CausalLogic": "kb.api.causal_logic",
    "Model": "kb.api.model",
    "read": "kb.api.reading",
    "KnowledgeBase": "kb.argumentation.knowledge",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kb' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
