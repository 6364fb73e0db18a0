"""What a load stores and covers, taking it back, and exporting."""

import csv
import json

import polars as pl
import pytest
from storing import MODEL, add_facts, cypher, view

from kb.api.facts import export_facts
from kb.clm.model import Event
from kb.errors import InputError, KbWarning
from kb.loaders.clm import from_text
from kb.loaders.facts.export import write_rows
from kb.store import clms, dropping, models
from kb.store.dropping import drop
from kb.store.facts import staging
from kb.store.facts.loads import of_model as loads
from kb.store.facts.loads import take_back

TIMED = from_text("tick 5 minutes\n" + str(MODEL))
AWKWARD = ["=1+1", "'=x", "-5", "@a", " padded ", "a,b", 'say "hi"', "two\r\nlines", "007", "not", "é", "x\\y", "NULL"]


def test_facts_are_stored_once(database, stored):
    first = add_facts(
        database, stored, MODEL, ["Deploy(db, 1)", "Deploy(db, 1)", "Calls(a, db)"], [("Deploy", "db", 1)]
    )
    assert (first.added, first.already_known, first.repeated) == (2, 0, 2)
    second = add_facts(database, stored, MODEL, ["Deploy(db, 1)", "Calls(a, db)", "Deploy(db, 2)"])
    assert (second.added, second.already_known, second.load) == (1, 2, 2)
    assert view(database, stored).frame().height == 3


def test_the_graph_has_the_documented_shape(database, name):
    models.save(database, name, clms.content(name, TIMED), "test", replace=False)
    add_facts(
        database, name, TIMED, [("Alert", 11, "11", "2026-03-01 14:07"), "not Calls(11, 11)", ("Calls", "a b", 11)]
    )
    rows = cypher(
        database,
        """
        MATCH (fact {model: $name})-[arg:ARG]->(entity:Entity)
        RETURN labels(fact)[0], fact.text, toString(fact.time), arg.position, entity.type, entity.name
        """,
        name=name,
    )
    assert sorted(rows) == [
        ["Event", "Alert(11, 11, 2026-03-01T14:05)", "2026-03-01T14:05:00Z", 0, "Service", "11"],
        ["Event", "Alert(11, 11, 2026-03-01T14:05)", "2026-03-01T14:05:00Z", 1, "Kind", "11"],
        ["StaticFact", 'Calls("a b", 11)', None, 0, "Service", "a b"],
        ["StaticFact", 'Calls("a b", 11)', None, 1, "Service", "11"],
        ["StaticNonFact", "Calls(11, 11)", None, 0, "Service", "11"],
        ["StaticNonFact", "Calls(11, 11)", None, 1, "Service", "11"],
    ]
    with pytest.raises(InputError, match=r"facts:1: .*time_unit="):
        add_facts(database, name, TIMED, [("Quiet", 1772374020000)])
    drop(database, name)


def test_a_load_without_a_new_fact_still_adds_its_coverage(database, stored):
    add_facts(database, stored, MODEL, ["Deploy(a, 1)", "Fault(a, 31)"])
    assert view(database, stored).coverage == {"Deploy": [(1, 31)]}
    assert add_facts(database, stored, MODEL, ["Deploy(a, 1)"], last=40).added == 0
    add_facts(database, stored, MODEL, [], predicate="Alert", first=91, last=99)
    assert view(database, stored).coverage == {"Deploy": [(1, 40)], "Alert": [(91, 99)]}
    with pytest.raises(InputError, match="end before it starts"):
        add_facts(database, stored, MODEL, ["Deploy(a, 1)"], first=5)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["Quiet(1)", "not Deploy(db, 1)"], r"facts:2: not Deploy\(db, 1\) is a contradiction: the opposite is stored"),
        (["Quiet(1)", "Calls(a, b)"], "facts:2: .* the opposite is stored"),
        (["Quiet(1)", "Quiet(2)", "not Quiet(1)"], "facts:3: .* the opposite stands at facts:1"),
        (["Quiet(1)", "Qiet(2)"], 'facts:2:1: unknown predicate "Qiet"'),
        (["Quiet(1)", ("Calls", "\U0001f600" * 1000, "\U0001f601" * 1000)], "facts:2: .* bytes"),
    ],
)
def test_a_bad_row_changes_nothing(database, stored, rows, message):
    add_facts(database, stored, MODEL, ["Deploy(db, 1)", "not Calls(a, b)"])
    with pytest.raises(InputError, match=message):
        add_facts(database, stored, MODEL, rows)
    assert (len(loads(database, stored)), view(database, stored).frame().height) == (1, 2)


def test_a_load_in_many_parts_meets_its_repeats_and_the_stored_facts(database, stored, monkeypatch):
    rows = [("Calls", at % 50, at // 50) for at in range(1200)] + [("Deploy", at % 7, at // 3) for at in range(1200)]
    assert add_facts(database, stored, MODEL, rows[50:-50]).added == 2300
    monkeypatch.setattr(staging, "PART", 300)
    again = add_facts(database, stored, MODEL, rows, rows[::-1])
    assert (again.added, again.already_known, again.repeated) == (100, 2300, 2400)
    few = add_facts(database, stored, MODEL, [rows[0], rows[1200], rows[-1], ("Deploy", "new", 200)])
    assert (few.added, few.already_known) == (1, 3)


def test_answers_go_stale_only_when_something_changes(database, stored):
    def is_stale_after(change):
        answer = "MATCH (m:CausalModel {model: $name}) MERGE (m)<-[:ABOUT]-(a:Answer {model: $name, id: $name})"
        cypher(database, f"{answer} SET a.stale = false", name=stored)
        change()
        return cypher(database, f"{answer} RETURN a.stale", name=stored)[0][0]

    assert is_stale_after(lambda: add_facts(database, stored, MODEL, "Deploy(db, 1)"))
    assert not is_stale_after(lambda: add_facts(database, stored, MODEL, "Deploy(db, 1)"))
    assert is_stale_after(lambda: add_facts(database, stored, MODEL, "Deploy(db, 1)", last=5))
    assert is_stale_after(lambda: take_back(database, stored))


def test_taking_back_restores_the_graph_and_never_reuses_a_number(database, stored, monkeypatch):
    monkeypatch.setattr(dropping, "BATCH", 4)
    graph = "MATCH (n {model: $name}) WHERE NOT n:CausalModel RETURN properties(n), COUNT { (n)--() } ORDER BY id(n)"
    add_facts(database, stored, MODEL, [("Deploy", "db", tick) for tick in range(10, 20)])
    before = cypher(database, graph, name=stored)
    later = [("Deploy", service, tick) for tick in range(25) for service in ("db", "api")]
    add_facts(database, stored, MODEL, later, ["Calls(a, db)", "not Calls(db, a)", "not Quiet(3)"])
    traced = "MATCH (a:Event {model: $name, load: 1}), (b:Event {model: $name, load: 2}) CREATE (a)-[:CAUSES]->(b)"
    cypher(database, traced, name=stored)
    assert take_back(database, stored).added == 43
    assert cypher(database, graph, name=stored) == before
    assert add_facts(database, stored, MODEL, "Quiet(1)").load == 3
    assert view(database, stored, until=5).count("Service") == 0
    assert [take_back(database, stored).number for _ in range(2)] == [3, 1]
    with pytest.raises(InputError, match="no load"):
        take_back(database, stored)


def test_facts_read_under_another_model_are_refused(database, stored):
    with pytest.raises(InputError, match="has been changed"):
        add_facts(database, stored, TIMED, "Quiet(1)")


@pytest.mark.parametrize("model", [MODEL, TIMED], ids=["ticks", "dates"])
def test_exported_facts_load_back_the_same(database, name, tmp_path, model):
    models.save(database, name, clms.content(name, model), "test", replace=False)
    rows = [("Alert", text, text, at - 2, at % 2 == 0) for at, text in enumerate(AWKWARD)]
    add_facts(database, name, model, [*rows, ("Quiet", 0), ("Calls", "a", "-b", False)])
    texts = cypher(database, "MATCH (n:Event {model: $name}) RETURN n.text, n.predicate, n.args, n.tick", name=name)
    assert [text for text, *_ in texts] == [model.spell(Event(*event)) for _, *event in texts]
    for suffix in ("csv", "tsv.gz", "jsonl", "parquet", "parquet.gz", "facts"):
        assert export_facts(model, view(database, name, model), tmp_path / f"out.{suffix}") == len(rows) + 2
        again = add_facts(database, name, model, tmp_path / f"out.{suffix}")
        assert (again.added, again.already_known) == (0, len(rows) + 2), suffix
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "@", "-b"))]
    drop(database, name)


def test_an_export_says_that_it_loses_a_gap(database, stored, tmp_path):
    add_facts(database, stored, MODEL, "Deploy(a, 1)", last=5)
    add_facts(database, stored, MODEL, "Deploy(a, 60)")
    with pytest.warns(KbWarning, match="coverage"):
        export_facts(MODEL, view(database, stored), tmp_path / "out.csv")


def test_results_keep_their_types_and_their_text(tmp_path):
    rows = [{"event": "=A1", "impact": -1, "chain": ["a", "b"]}, {"event": "x", "impact": 0.5, "=count": 2**70}]
    for suffix in ("csv", "jsonl", "parquet"):
        write_rows(rows, tmp_path / f"out.{suffix}")
        write_rows([], tmp_path / f"none.{suffix}")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "event,impact,chain,'=count",
        '\'=A1,-1.0,"[""a"", ""b""]",',
        f"x,0.5,,{2**70}",
    ]
    assert [*map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())] == rows
    assert pl.read_parquet(tmp_path / "out.parquet").row(0) == ("=A1", -1.0, ["a", "b"], None)
    with pytest.raises(InputError, match="must end in"):
        write_rows(rows, tmp_path / "out.xlsx")
    with pytest.raises(InputError, match="cannot be written"):
        write_rows(rows, tmp_path / "missing" / "out.csv")
