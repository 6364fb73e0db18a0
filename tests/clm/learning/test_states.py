"""Learning on models with states, signals and context, from logs that were sampled tick by tick."""

import math
import random
from collections import Counter
from itertools import product

import polars as pl
import pytest
from pytest import approx

import kb

HOSTS, LEVELS = "abcd", ("high", "low", "ok")
PLANT = """
start 0
logged state Down(Host, Time)
context state Frozen(Host, Time)
signal Load(Host, Level, Time)
logged Page(Host, Time)
band Load: 0..1
{}: starts Down(H, T)
{}: ends Down(H, T)
{}: starts Load(H, L, T)
{}: Page(H, T)
{}: Load(H, "high", T) -> starts Down(H, T+1)
{}: Frozen(H, T) -> not starts Down(H, T+1)
{}: starts Down(H, T) -> Page(H, T+1..2)
{}: Down(H, T) -> starts Load(H, "low", T+1)
{}: Page(H, T) -> ends Down(H, T+1)
"""
TRUTH = (0.05, 0.1, 0.15, 0.02, 0.3, 0.7, 0.75, 0.4, 0.5)


def chances(rates, true, host, tick):
    """The probability of each change and event of one host, straight from the definitions."""
    start, end, change, page, heat, freeze, alarm, shed, repair = rates

    def was(name, *args, ago=1):
        return (name, host, *args, tick - ago) in true

    def any_of(*coins):
        return 1 - math.prod(1 - coin for coin in coins)

    coin = 1 - math.sqrt(1 - alarm)
    found = {
        ("starts Down", host): any_of(start, heat * was("Load", "high"))
        * (1 - freeze * was("Frozen"))
        * (not was("Down")),
        ("ends Down", host): any_of(end, repair * was("Page")) * was("Down"),
        ("Page", host): any_of(page, coin * was("starts Down"), coin * was("starts Down", ago=2)),
    }
    left = float(tick > 0)
    for level in LEVELS:
        own = any_of(change, shed * (level == "low" and was("Down"))) * (not was("Load", level))
        found["starts Load", host, level], left = left * own, left * (1 - own)
    return found


def sampled(ticks, seed):
    chance, true = random.Random(seed), set()
    for host, tick in product(HOSTS, range(ticks)):
        odds = chances(TRUTH, true, host, tick)
        true |= {(*key, tick) for key, odd in odds.items() if len(key) == 2 and chance.random() < odd}
        down = ("Down", host, tick - 1) in true
        if ("starts Down", host, tick) in true or (down and ("ends Down", host, tick) not in true):
            true.add(("Down", host, tick))
        if (tick + 17 * HOSTS.index(host)) % 90 < 30:
            true.add(("Frozen", host, tick))
        weights = [odds["starts Load", host, level] for level in LEVELS]
        [level] = chance.choices([*LEVELS, None], [*weights, 1 - sum(weights)])
        true |= {("starts Load", host, level, tick)} if level else set()
        kept = next((old for old in LEVELS if ("Load", host, old, tick - 1) in true), "ok")
        true.add(("Load", host, level or kept, tick))
    return true


def loaded(tmp_path, rates, true, ticks):
    """Down as changes, Frozen as a reading at every tick, and Load as readings."""
    (tmp_path / "plant.clm").write_text(PLANT.format(*rates))
    model = kb.read(tmp_path / "plant.clm")
    rows = [(name, args, tick, True) for name, *args, tick in true if name not in ("Down", "starts Load", "Frozen")]
    rows += [("Frozen", [host], tick, ("Frozen", host, tick) in true) for host, tick in product(HOSTS, range(ticks))]
    model.add_facts(pl.DataFrame(rows, ["predicate", "args", "time", "holds"], orient="row"))
    return model


def test_the_rates_of_changes_are_recovered(tmp_path):
    learned = loaded(tmp_path, [0.2] * len(TRUTH), sampled(5000, 1), 5000).learn()
    assert [formula.probability for formula in learned.formulas] == approx(TRUTH, rel=0.15)
    assert "band Load: 0..1" in str(learned)


@pytest.mark.parametrize("seed", range(3))
def test_the_likelihood_is_that_of_every_tick_and_no_nearby_rates_beat_it(tmp_path, seed):
    true = sampled(200, seed)
    learned = loaded(tmp_path, TRUTH, true, 200).learn()

    def log_likelihood(rates):
        total = 0.0
        for host, tick in product(HOSTS, range(200)):
            # What holds as the log begins has held before it.
            odds = chances(rates, true, host, tick) if tick else chances([*rates[:4], 0, 0, 0, 0, 0], true, host, 0)
            plain = [odd if (*key, tick) in true else 1 - odd for key, odd in odds.items() if len(key) == 2]
            changes = {key: odd for key, odd in odds.items() if len(key) == 3}
            change = next((odd for key, odd in changes.items() if (*key, tick) in true), 1 - sum(changes.values()))
            total += sum(map(math.log, [*plain, change]))
        return total

    rates = [formula.probability for formula in learned.formulas]
    assert log_likelihood(rates) == approx(learned.log_likelihood, abs=1e-3)
    for at, factor in product(range(len(rates)), (0.97, 1.03)):
        assert log_likelihood([*rates[:at], rates[at] * factor, *rates[at + 1 :]]) < learned.log_likelihood


def test_a_backtest_ranks_by_the_probability_of_each_change(tmp_path):
    true, ranks = sampled(120, 5), []
    for name, *args, tick in true:
        if tick >= 60 and name in ("starts Down", "ends Down", "starts Load", "Page"):
            for at, constants in zip(range(len(args)), (HOSTS, LEVELS), strict=False):
                keys = [(name, *args[:at], constant, *args[at + 1 :]) for constant in constants]
                odds = {key: chances(TRUTH, true, key[1], tick)[key] for key in keys}
                own = odds[name, *args]
                rivals = Counter(
                    (odd > own + 1e-9) + (odd > own - 1e-9) for k, odd in odds.items() if (*k, tick) not in true
                )
                ranks.append(1 + rivals[2] + rivals[1] / 2)
    result = loaded(tmp_path, TRUTH, true, 120).backtest(60)
    assert (result.queries, result.notes) == (len(ranks), ())
    assert result.model.mrr == approx(sum(1 / rank for rank in ranks) / len(ranks))


def test_a_state_is_a_condition_over_its_runs_however_long_they_are(tmp_path):
    (tmp_path / "long.clm").write_text(
        "context state Frozen(Host, Time)\nlogged Page(Host, Time)\n"
        "1e-12: Page(H, T)\n0.5: Frozen(H, T) -> not Page(H, T+1)"
    )
    model, half = kb.read(tmp_path / "long.clm"), 10**12
    pages = [f"Page(a, {tick})" for tick in (*range(5, 45), *range(half + 5, half + 15))]
    model.add_facts([f"Frozen(a, {half} until {2 * half})", *pages], first=0)
    assert [formula.probability for formula in model.learn().formulas] == approx([40 / half, 0.75], rel=0.02)


def test_context_that_no_fact_states_is_false_and_hides_no_tick(tmp_path):
    (tmp_path / "m.clm").write_text(
        "context Release(Time)\nlogged Page(Time)\n0.5: Page(T)\n0.3: Release(T) -> Page(T+1)"
    )
    model = kb.read(tmp_path / "m.clm")
    model.add_facts(["Page(0)", "Page(19)"])
    assert [formula.probability for formula in model.learn().formulas] == approx([0.1, 0.3])


def test_discovery_finds_links_between_starts_and_says_what_it_leaves_out(tmp_path):
    chance, rows = random.Random(0), []
    for host in HOSTS:
        for start in range(0, 6000, 60):
            start += chance.randrange(40)
            rows.append(f"Hot({host}, {start} until {start + 9})")
            rows += [f"Slow({host}, {start + 1} until {start + 6})"] * (chance.random() < 0.7)
            rows += [f"Release({host}, {chance.randrange(6000)})"]
        is_up = True
        for tick in range(6000):
            if chance.random() < (0.03 if is_up else 0.4):
                rows.append(f"{'ends' if is_up else 'starts'} Up({host}, {tick})")
                is_up = not is_up
    lines = [
        f"logged state {s}(Host, Time)\n0.01: starts {s}(H, T)\n0.1: ends {s}(H, T)" for s in ("Hot", "Slow", "Up")
    ]
    (tmp_path / "alarms.clm").write_text("\n".join([*lines, "context Release(Host, Time)"]))
    model = kb.read(tmp_path / "alarms.clm")
    model.add_facts(rows)
    learned = model.learn(discover=True, longest_lag=16, out=tmp_path / "found.clm")
    found = {one.text: one.probability for one in learned.formulas if one.discovered}
    assert found == {"starts Hot(X, T) -> starts Slow(X, T+1)": approx(0.7, abs=0.05)}
    assert any("were left out of the search" in note for note in learned.notes)
    kb.read(tmp_path / "found.clm")
