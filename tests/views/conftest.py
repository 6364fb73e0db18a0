"""Small stored models with every kind of answer."""

import secrets
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import pytest

import kb

EXAMPLES = Path(str(files("kb.examples")))


@pytest.fixture(scope="module")
def stored(address):
    with kb.connect() as base:
        surfer, brawl, outage = models = [
            base.load(EXAMPLES / file, name=f"test_{secrets.token_hex(6)}")
            for file in ("surfer.scm", "brawl.clm", "outage.clm")
        ]
        outage.add_facts(EXAMPLES / "outage.facts")
        answers = {
            "asked": surfer.ask("drowning"),
            "argued": surfer.argue("submersion given drowning"),
            "explained": surfer.explain("submersion given drowning"),
            "changed": brawl.explain("given Punch(Bob, Tom, 2), Punch(Tom, Bob, 5) had not Punch(Bob, Tom, 2)"),
            "predicted": brawl.predict("given Punch(Bob, Tom, 2)"),
            "why": outage.explain("Alert(checkout, errors, 2026-03-01T14:07)"),
            "traced": outage.trace(),
        }
        yield SimpleNamespace(base=base, surfer=surfer, brawl=brawl, outage=outage, **answers)
        for model in models:
            base.drop(model.name)
