"""Dropping removes all that is ours, and nothing else."""

import pytest
from storing import MODEL, add_facts, cypher

from kb.store import clms, dropping, models
from kb.store.database import Transaction
from kb.store.dropping import drop, finish_drop
from kb.store.facts.loads import of_model as loads
from kb.store.facts.loads import take_back


def fill(database, name):
    models.save(database, name, clms.content(name, MODEL), "test", replace=False)
    add_facts(database, name, MODEL, [("Deploy", f"s{tick}", tick) for tick in range(20)])
    add_facts(database, name, MODEL, ["Calls(s1, s2)", "not Calls(s2, s1)", "not Fault(s9, 0)"])
    cypher(
        database,
        """
        MATCH (model:CausalModel {model: $name}), (event:Event {model: $name, predicate: 'Deploy', tick: 3})
        CREATE (model)<-[:ABOUT]-(answer:Answer {model: $name, id: $name})
        FOREACH (_ IN range(1, 9) | CREATE (answer)-[:HAS]->(:Step {model: $name})-[:IS]->(event))
        """,
        name=name,
    )


def nodes(database, name):
    return cypher(database, "MATCH (n {model: $name}) RETURN count(n)", name=name)[0][0]


def test_a_drop_leaves_nothing_of_the_model_and_all_of_another(database, name, monkeypatch):
    monkeypatch.setattr(dropping, "BATCH", 7)
    other = f"{name}_other"
    fill(database, name)
    fill(database, other)
    before = nodes(database, other)
    drop(database, name)
    finish_drop(database, other)
    assert (nodes(database, name), nodes(database, other)) == (0, before)
    drop(database, other)


def test_a_drop_that_was_cut_short_hides_the_model_and_can_be_finished(database, name, monkeypatch):
    fill(database, name)
    run = Transaction.run

    def interrupted(transaction, query, /, **parameters):
        if query == "loads/drop_nodes":
            raise KeyboardInterrupt
        return run(transaction, query, **parameters)

    with monkeypatch.context() as patch:
        patch.setattr(Transaction, "run", interrupted)
        with pytest.raises(KeyboardInterrupt):
            drop(database, name)
    assert database.reading(lambda transaction: models.find(transaction, name)) is None
    assert nodes(database, name)
    finish_drop(database, name)
    assert nodes(database, name) == 0
    finish_drop(database, name)


def test_a_foreign_graph_with_our_labels_is_left_untouched(database, name):
    foreign = "MATCH (n {owner: $name}) RETURN labels(n), properties(n), COUNT { (n)--() } ORDER BY labels(n)"
    cypher(
        database,
        """
        CREATE (:Event {owner: $name, predicate: 'Deploy', args: ['s1'], tick: 1, load: 1})
          -[:ARG {position: 0}]->(:Entity {owner: $name, type: 'Service', name: 's1', load: 1}),
          (:Answer {owner: $name})-[:HAS]->(:Step {owner: $name}),
          (:Load {owner: $name, model: $name, number: 1, state: 'loading'}),
          (:Formula {owner: $name, model: $name}), (:Event:Recall {owner: $name, model: $name, load: 1})
        """,
        name=name,
    )
    before = cypher(database, foreign, name=name)
    fill(database, name)
    assert [load.added for load in loads(database, name)] == [20, 3]
    take_back(database, name)
    take_back(database, name)
    drop(database, name)
    assert cypher(database, foreign, name=name) == before
    cypher(database, "MATCH (n {owner: $name}) DETACH DELETE n", name=name)
