"""What the search for the cheapest assignment claims of its result."""

from itertools import combinations, product

import numpy as np
import pytest
from pytest import approx

from kb.budget import Budget
from kb.errors import OverBudget
from kb.inference.part import TooLarge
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


def test_a_search_that_runs_out_of_backtracks_is_not_proven_and_finds_the_same_under_any_timeout():
    found, again = (likeliest.likeliest(tangle(60), Budget.start(timeout, effort=0.15)) for timeout in (60, 6000))
    assert (len(found.values), found.proven) == (60, False)
    assert found == again


def test_a_network_that_is_too_large_to_search_is_not_tried():
    with pytest.raises(TooLarge):
        likeliest.likeliest(tangle(60), Budget.start(effort=0.1))


def test_the_deadline_aborts_a_search():
    with pytest.raises(OverBudget):
        likeliest.likeliest(tangle(60), Budget.start(0.5, effort=1e6))
