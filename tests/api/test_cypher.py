"""A user's own queries."""

import pytest

import kb

BATCHES = "UNWIND {} AS n CALL {{ WITH n CREATE (:Batch {{name: $model, n: 1 / n}}) }} IN TRANSACTIONS OF 1 ROW {}"
STORED = "MATCH (batch:Batch {name: $model}) RETURN count(batch)"


@pytest.fixture(autouse=True)
def tidy(column):
    yield
    column("MATCH (batch:Batch {name: $model}) DETACH DELETE batch", write=True)


def test_the_arrows_of_a_path_point_as_its_relationships_do(column):
    nodes = [f"(:Batch {{name: $model, n: {n}}})" for n in range(3)]
    column("CREATE {}-[:CAUSES]->{}<-[:CAUSES]-{}".format(*nodes), write=True)
    for start in (0, 2):
        [path] = column("MATCH p = (:Batch {name: $model, n: $n})-[*2]-() RETURN p", n=start)
        assert [node["n"] for node in path[::2]] == [start, 1, 2 - start]
        assert path[1::2] == ["-[:CAUSES]->", "<-[:CAUSES]-"]


@pytest.mark.parametrize("query", [BATCHES.format("[1, 2, 0]", ""), BATCHES.format("[1, 2]", "RETURN 1 / (n - 2)")])
def test_a_failure_after_some_batches_does_not_claim_that_nothing_changed(column, query):
    with pytest.raises(kb.KbError, match=r"by zero.* stay in the database") as caught:
        column(query, write=True)
    assert caught.value.exit_status == 1
    assert column(STORED) == [2]


def test_a_timeout_says_that_batches_stay(base, name):
    with pytest.raises(kb.OverBudget, match="stay in the database"):
        base.cypher(BATCHES.format("range(1, 10000000)", ""), {"model": name}, write=True, timeout=0.3)


@pytest.mark.parametrize(
    "query", [BATCHES.format("[1]", "RETRUN"), "UNWIND [1, 0] AS n CREATE (:Batch {name: $model, n: 1 / n})"]
)
def test_a_query_that_changed_nothing_is_bad_input(column, query):
    with pytest.raises(kb.InputError):
        column(query, write=True)
    assert column(STORED) == [0]
