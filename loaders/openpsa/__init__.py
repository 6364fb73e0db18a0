"""The Open-PSA Model Exchange Format. Start at `trees`."""

from .trees import read

__all__ = ["read"]
