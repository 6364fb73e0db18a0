"""What the search for the cheapest assignment claims of its result."""

from itertools import combinations, product

import numpy as np
import pytest
from pytest import approx

from kb.budget import Budget
from kb.inference.solvers import likeliest

pytest.importorskip("pytoulbar2")


def tangle(variables):
    draw = np.random.default_rng(0)
    return [(pair, draw.random((4, 4))) for pair in combinations(range(variables), 2)]


def test_a_search_that_finishes_is_proven(monkeypatch):
    monkeypatch.setattr(likeliest, "plan", lambda *_: None)
    factors = tangle(5)
    least = min(sum(table[values[a], values[b]] for (a, b), table in factors) for values in product(range(4), repeat=5))
    found = likeliest.likeliest(factors, Budget.start())
    assert (found.cost, found.proven) == (approx(least), True)


def test_a_search_that_runs_out_of_time_is_not_proven():
    found = likeliest.likeliest(tangle(60), Budget.start(40))
    assert (len(found.values), found.proven) == (60, False)
