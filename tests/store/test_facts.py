"""Stored facts answer as the same facts in memory do."""

import random
import subprocess
import sys

import numpy as np
import pytest
from storing import MODEL, add_facts, view

from kb.clm.facts.relation import Patterns
from kb.clm.facts.source import Columns, FactTable
from kb.clm.model import Event
from kb.errors import DatabaseUnavailable
from kb.store import clms, models
from kb.store.dropping import drop
from kb.store.facts import columns
from kb.store.facts import source as facts
from kb.store.facts.loads import take_back
from kb.store.facts.source import StoredFacts


def random_event(rng, ticks):
    predicate = rng.choice(list(MODEL.predicates.values()))
    args = tuple(str(int(rng.random() ** 2 * 25)) for _ in predicate.types)
    return Event(predicate.name, args, 0 if predicate.kind == "static" else rng.randrange(*ticks))


def fitting(source, predicate, args, first, last):
    """The facts that a source gives for a pattern, in which an argument of None is any constant."""
    bound = {column: name for column, name in enumerate((predicate, *args)) if name is not None}
    values = source.numbering.numbers(list(bound.values()))[None]
    asked = Patterns(tuple(bound), values, np.array([first]), np.array([last]))
    return [sorted(source.numbering.events(one.starts(one.overlapping(asked).row))) for one in source.fetch(asked)]


def random_pattern(rng):
    predicate, args, tick = random_event(rng, (-60, 700))
    args = tuple(arg if rng.random() < 0.6 else None for arg in args)
    return predicate, args, tick, tick + rng.choice([0, 0, 3, 40, 10**15])


@pytest.fixture(scope="module")
def history(database):
    """Three loads, the later ones reaching further back, with the record and the facts after each."""
    name, rng, known, steps = f"test_{random.getrandbits(48):x}", random.Random(1), {}, []
    models.save(database, name, clms.content(name, MODEL), "test", replace=False)
    for ticks in ((400, 600), (100, 450), (-50, 120)):
        events = [random_event(rng, ticks) for _ in range(500)]
        truths = [known.setdefault(event, rng.random() < 0.85) for event in events]
        rows = [
            (predicate, *args, *[tick] * (predicate != "Calls"), holds)
            for (predicate, args, tick), holds in zip(events, truths, strict=True)
        ]
        add_facts(database, name, MODEL, rows)
        steps.append((database.reading(lambda transaction: models.require(transaction, name)), dict(known)))
    yield steps
    drop(database, name)


@pytest.mark.parametrize("crowded", [False, True])
@pytest.mark.parametrize(("load", "until"), [(0, None), (1, 130), (2, None), (2, -40), (2, -99)])
def test_stored_facts_agree_with_a_table(database, history, monkeypatch, load, until, crowded):
    if crowded:
        monkeypatch.setattr(facts, "_FEW_FACTS", 0)
        monkeypatch.setattr(facts, "_BLOCK_FACTS", 2)
        monkeypatch.setattr(columns, "PAGE", 20)
    record, known = history[load]
    visible = [fact for fact in known.items() if until is None or fact[0].predicate == "Calls" or fact[0].tick <= until]
    expected, found = (
        FactTable(MODEL, Columns.of_facts(known.items()), until=until),
        StoredFacts(database, record, MODEL, until),
    )
    assert found.span == expected.span
    for kind in ("Service", "Kind", "Nothing"):
        assert found.count(kind) == expected.count(kind)
        assert found.named(kind, [*map(str, range(30))]) == expected.named(kind, [*map(str, range(30))])
        assert set(found.constants(kind)) == set(expected.constants(kind))
    rng = random.Random(load)
    for pattern in (random_pattern(rng) for _ in range(100)):
        assert fitting(found, *pattern) == fitting(expected, *pattern)
    assert fitting(found.table(), *pattern) == fitting(expected, *pattern)
    events = [random_event(rng, (-60, 700)) for _ in range(200)] + list(known)[::3]
    found = StoredFacts(database, record, MODEL, until)
    held = (
        one.fetch(Patterns.of_events(rows := one.numbering.rows(events))).true.rows_of(rows)
        for one in (found, expected)
    )
    assert (next(held) >= 0).tolist() == (next(held) >= 0).tolist()
    rows = [(Event(name, tuple(args), tick), holds) for name, args, tick, holds in found.frame().rows()]
    assert sorted(rows) == sorted(visible)


def test_walking_a_chain_costs_few_round_trips(database, history, monkeypatch):
    found, trips, read = StoredFacts(database, history[2][0], MODEL), [], database.read
    monkeypatch.setattr(database, "read", lambda query, **given: trips.append(query) or read(query, **given))
    for tick in range(500, 0, -1):
        fitting(found, "Fault", ("1",), tick, tick)
        fitting(found, "Alert", (None, "0"), tick - 3, tick)
    assert len(trips) <= 6


def test_a_model_without_facts_has_none(database, stored):
    found = view(database, stored)
    assert (found.span, found.coverage, found.count("Service"), found.frame().height) == (None, {}, 0, 0)
    assert fitting(found, "Fault", (None,), 0, 9) == [[], []]


def test_until_cuts_coverage(database, stored):
    add_facts(database, stored, MODEL, ["Deploy(db, 10)", "Deploy(db, 20)"])
    assert view(database, stored, until=15).coverage == {"Deploy": [(10, 15)]}
    assert view(database, stored, until=5).coverage == {}


def test_a_question_never_sees_half_of_a_load_that_is_taken_back(database, stored):
    add_facts(database, stored, MODEL, ["Deploy(db, 10)"])
    found = view(database, stored)
    assert found.span == (10, 10)
    take_back(database, stored)
    with pytest.raises(DatabaseUnavailable, match="taken back"):
        fitting(found, "Deploy", ("db",), 10, 10)


def test_asking_does_not_import_polars():
    code = "import sys, kb.api.causal_logic, kb.api.base, kb.store.facts.source; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
