import csv
import json
import runpy
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from zipfile import ZipFile

import pytest

import kb
from kb import cli
from kb.api import browser
from kb.views.dashboards import saved

ROOT = Path(__file__).parents[2]
EXPECTED = {
    "models": "4 predicates",
    "recent-answers": "argue submersion",
    "loads": "outage.facts",
    "latest-facts": "Alert(search, errors, 2026-03-01T14:08)",
    "holding": "[]",
    "coverage": "2026-03-01T13:50",
    "explanation": "Fault(db, 2026-03-01T14:03)",
    "stories": "presumably",
    "hypothesised": "0.9998",
    "before-and-after": "0.5848",
    "predictions": "Angry(Tom, Bob, 3)",
    "root-causes": "9.98",
    "consequences": "Alert(checkout",
    "shared-hidden-causes": "Fault(db, 2026-03-01T14:03)",
    "unexplained": "Deploy(search",
    "timeline": "Alert(api, errors, 2026-03-01T14:05)",
    "static-facts": "Calls(checkout, api)",
    "why": "Deploy(db",
    "entity-roots": "Deploy(db",
    "formula-graph": "CONDITION_OF",
    "formulas": "A != B",
    "formula-shares": "Fault(S, T) -> Alert",
    "causal-graph": "broken-board",
    "equations": "cramp or submersion",
    "upstream": "jellyfish",
    "downstream": "drowning",
    "undercuts": "UNDERCUTS",
    "arguments": "against",
    "derivation": "LEADS_TO",
    "extensions": "extension 2",
    "most-undercut": "strong-current",
    "framework-states": "0.1666",
}


def parameters(stored, query):
    if "model" not in query.parameters:
        return {}
    example = "brawl" if query.name in ("before-and-after", "predictions") else query.examples["model"]
    return query.examples | {"model": getattr(stored, example).name}


def operators(plan):
    return [plan["operatorType"], *(one for child in plan.get("children", ()) for one in operators(child))]


def run(capsys, *arguments, status=0):
    assert cli.run(list(map(str, arguments))) == status
    return capsys.readouterr()[bool(status)]


@pytest.mark.parametrize("query", saved.queries().values(), ids=lambda query: query.name)
def test_a_saved_query_answers_its_question_from_an_index_within_a_limit(stored, query):
    values = parameters(stored, query)
    assert EXPECTED[query.name] in json.dumps(stored.base.cypher(saved=query.name, parameters=values))
    with stored.base.database.session() as session:
        plan = " ".join(operators(session.run(f"EXPLAIN {query.body}", values).consume().plan))
    assert "Index" in plan
    assert "Limit" in plan or "Top" in plan
    for scan in ("AllNodesScan", "LabelScan", "LabelsScan", "RelationshipTypeScan", "AllRelationshipsScan"):
        assert scan not in plan


def test_saved_queries_skip_an_unpublished_load(stored):
    publish = "MATCH (model:CausalModel {model: $model}) SET model.published_load = $load"
    stored.base.cypher(publish, {"model": stored.outage.name, "load": 0}, write=True)
    try:
        for name in ("latest-facts", "coverage", "timeline", "static-facts", "why", "root-causes", "unexplained"):
            assert not stored.base.cypher(saved=name, parameters=parameters(stored, saved.query(name)))
    finally:
        stored.base.cypher(publish, {"model": stored.outage.name, "load": 1}, write=True)


def test_an_answers_id_chooses_it_and_its_model(stored):
    assert len(stored.base.cypher(saved="arguments", parameters={"answer": stored.argued.id})) == 4
    assert len(stored.base.cypher(saved="arguments", parameters={"model": stored.surfer.name})) == 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--saved", "root-cause"], 'Did you mean "root-causes"'),
        (["--saved", "root-causes"], "needs --param model="),
        (["--saved", "root-causes", "--param", "model=no such model"], "no such model"),
        (["--saved", "models", "--param", "x=1"], 'no parameter "x"'),
        (["RETURN 1", "--param", "x"], "is not like"),
        (["RETURN 1", "--param", "x:=a"], "not JSON"),
        (["RETURN 1", "--saved", "models"], "one of"),
    ],
)
def test_a_bad_query_or_parameter_is_explained(address, capsys, arguments, message):
    assert message in run(capsys, "cypher", *arguments, status=2)


def test_a_parameter_is_text_unless_marked_as_json(address, capsys):
    out = run(capsys, "cypher", "RETURN $a AS a, $b AS b", "--param", "a=007'`", "--param", "b:=[7]", "--json")
    assert json.loads(out) == [{"a": "007'`", "b": [7]}]


def test_the_cookbook_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "write_cookbook.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["cookbook"](), "run scripts/write_cookbook.py"


def test_the_favourites_hold_every_query(tmp_path, capsys):
    for name in ("kb.zip", "kb.csv"):
        run(capsys, "browse", "--favourites", tmp_path / name)
    texts = {query.text for query in saved.queries().values()}
    with ZipFile(tmp_path / "kb.zip") as packed, (tmp_path / "kb.csv").open(newline="") as file:
        assert texts <= {packed.read(name).decode() for name in packed.namelist()}
        assert texts <= {row["query"] for row in csv.DictReader(file)}
    assert len(json.loads(run(capsys, "cypher", "--list", "--json"))) == len(texts)


@pytest.mark.parametrize(
    ("answer", "nodes", "text"),
    [
        ("asked", 1, "0.6"),
        ("argued", 4, "a3 undercuts a1"),
        ("why", 5, "└─ Fault(db, 2026-03-01T14:03)  [hypothesised"),
        ("traced", 2, "Deploy(search"),
    ],
)
def test_an_answer_is_shown_and_its_link_finds_it(stored, capsys, monkeypatch, answer, nodes, text):
    monkeypatch.setattr("webbrowser.open", lambda url: pytest.fail("--json opens nothing"))
    found = getattr(stored, answer)
    assert text in run(capsys, "show", found.id)
    assert json.loads(run(capsys, "show", found.id, "--json"))["reading"] == found.reading
    url = json.loads(run(capsys, "browse", found.id, "--json"))["url"]
    assert len(stored.base.cypher(parse_qs(urlsplit(url).query)["arg"][0])) == nodes
    assert stored.base.cypher(parse_qs(urlsplit(found.url).query)["arg"][0])


def test_a_stored_answer_has_the_picture_that_it_had_when_asked(stored, tmp_path):
    stored.why.draw(tmp_path / "asked.svg")
    stored.base.show(stored.why.id).draw(tmp_path / "stored.svg")
    assert (tmp_path / "asked.svg").read_bytes() == (tmp_path / "stored.svg").read_bytes()


def test_each_kind_of_model_is_drawn(stored, capsys, tmp_path, name):
    (tmp_path / "x.apx").write_text("arg(left). arg(right). att(left,right). att(right,left). att(left,left).")
    stored.base.load(tmp_path / "x.apx", name=name)
    for model, text in ((stored.surfer.name, "jellyfish"), (stored.brawl.name, "inhibits"), (name, "right")):
        run(capsys, "show", model, "--out", tmp_path / "x.svg")
        assert f">{text}</text>" in (tmp_path / "x.svg").read_text(encoding="utf-8")
        assert run(capsys, "show", model).startswith(model)
    stored.base.drop(name)


def test_another_server_gets_its_own_browser():
    assert browser.url("neo4j+s://abc.databases.neo4j.io", None).startswith("https://browser.neo4j.io/?dbms=")
    assert browser.url("bolt+s://[::1]:7687", None, {"id": "ab12", "command": "ask"}).startswith(
        "https://[::1]:7473/browser/?dbms="
    )
    with pytest.raises(kb.InputError):
        browser.url("bolt://db.example", None, {"id": "'}) DELETE", "command": "ask"})


def test_a_py2neo_client_reads_our_graph(stored, address):
    py2neo = pytest.importorskip("py2neo")
    graph = py2neo.Graph(address.uri, auth=(address.username, address.password))
    cramp = graph.nodes.match("Atom", model=stored.surfer.name, name="cramp").first()
    assert {link.start_node["name"] for link in graph.match((None, cramp), "CAUSES")} == {"strong-current", "jellyfish"}
    graph.service.connector.close()


def test_a_ground_network_and_answers_without_edges_are_shown(stored, tmp_path, name):
    network = stored.brawl.ground("given Fall(Tom, 2)", name=name)
    surfer = stored.surfer
    for shown in (network.name, surfer.ask("*").id, surfer.argue("* given drowning").id, surfer.causes("cramp").id):
        found = stored.base.show(shown)
        found.draw(tmp_path / "x.svg")
        assert 'class="box"' in (tmp_path / "x.svg").read_text(encoding="utf-8")
        assert len(str(found).splitlines()) > 3
    stored.base.drop(name)
