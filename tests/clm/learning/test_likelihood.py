"""The optimiser finds the maximum of a noisy-or's likelihood, whatever the sizes of the rates."""

import numpy as np
from pytest import approx

from kb.budget import Budget
from kb.clm.learning.likelihood import Trials, likeliest_rates, slope


def by_expectation_maximisation(trials):
    tossed = trials.coins.sum(axis=0) + trials.misses
    rates = 1 / tossed
    for _ in range(500):
        rates = rates * ((1 + slope(trials.rate(rates))) @ trials.coins) / tossed
    return rates


def test_no_other_rates_are_likelier_from_any_guess():
    draw = np.random.default_rng(0)
    for _ in range(60):
        events, formulas = draw.integers(1, 200), draw.integers(1, 12)
        coins = draw.poisson(10 ** draw.uniform(-2, 1, formulas), (events, formulas)).astype(float)
        coins[:, 0] = 1
        trials = Trials(coins, 10 ** draw.uniform(0, 10, formulas), rest=draw.choice([0, 1e-10]))
        best = trials.log_likelihood(by_expectation_maximisation(trials))
        for guess in (None, 10 ** draw.uniform(-12, 0, formulas) * draw.integers(0, 2, formulas)):
            assert trials.log_likelihood(likeliest_rates(trials, Budget.start(), guess)) > best - 1e-6


def test_a_formula_that_explains_nothing_new_has_a_rate_of_exactly_0():
    trials = Trials(np.ones((30, 2)), np.array([70.0, 1e6]))
    useful, useless = likeliest_rates(trials, Budget.start())
    assert (1 - np.exp(-useful), useless) == (approx(0.3), 0)


def test_a_rate_rises_from_a_guess_of_0_to_make_up_the_rest():
    trials = Trials(np.ones((1, 1)), np.array([1e10]), rest=4e-11)
    assert likeliest_rates(trials, Budget.start(), np.zeros(1)) == approx([6e-11], rel=1e-4, abs=0)


def test_of_two_formulas_with_the_same_coins_the_one_with_fewer_misses_takes_all():
    trials = Trials(np.ones((30, 2)), np.array([1e6 + 1, 1e6]))
    assert likeliest_rates(trials, Budget.start(), tolerance=0.05) == approx([0, 3e-5], rel=1e-3, abs=0)
