import pytest

from kb.api.causal_logic import CausalLogic
from kb.loaders import clm


@pytest.fixture
def model():
    """Makes a model in memory from its text, with these facts as one load."""

    def made(text, facts=(), **span):
        found = CausalLogic("model", clm.from_text(text))
        if facts:
            found.add_facts(facts, **span)
        return found

    return made
