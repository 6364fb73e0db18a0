"""Connecting, and sharing a database with others."""

import socket

import pytest

import kb
from kb.store import schema


def test_a_wrong_password_says_what_to_check(address):
    with pytest.raises(kb.DatabaseUnavailable, match="NEO4J_PASSWORD"):
        kb.connect(address.uri, auth=(address.username, "not the password"))


def test_a_server_that_does_not_answer_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        uri = f"bolt://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(kb.DatabaseUnavailable, match=f"{uri} does not answer"):
            kb.connect(uri)


def test_the_same_code_runs_with_routing(address, load, name):
    load("surfer.scm")
    with kb.connect(address.uri.replace("bolt", "neo4j", 1), auth=(address.username, address.password)) as routed:
        assert routed[name].argue("cramp given drowning").verdict == "entailed"


def test_a_database_of_a_later_format_is_refused(base, monkeypatch):
    monkeypatch.setattr(schema, "VERSION", 0)
    with pytest.raises(kb.DatabaseUnavailable, match="upgrade causal-kb"):
        kb.connect()


def test_a_query_is_read_only_unless_told_otherwise(column):
    with pytest.raises(kb.InputError, match="write=True"):
        column("CREATE (:Atom {model: $model})")
    with pytest.raises(kb.InputError, match="line 1, column 1"):
        column("MATSH (n) RETURN n")


def test_another_graph_with_the_same_labels_is_left_alone(load, base, name, column):
    labels = ["CausalModel", "Atom", "Answer", "Argument", "Event", "Formula", "Predicate", "Root", "Step"]
    twice = "UNWIND $labels + $labels AS label CREATE (n:$(label) {name: $model, id: $model, owner: $model, impact: 1})"
    theirs = "MATCH (n {owner: $model}) RETURN [labels(n), properties(n), COUNT { (n)--() }] ORDER BY elementId(n)"
    column(twice, write=True, labels=labels)
    before = column(theirs)
    load("surfer.scm").explain("drowning")
    brawl = load("brawl.clm", replace=True)
    brawl.add_facts(["Fall(Tom, 1)"])
    brawl.trace()
    assert len(base.list(name).models) == 1
    base.drop(name)
    assert column(theirs) == before
    column("MATCH (n {owner: $model}) DELETE n", write=True)
