import itertools
import math
import random

import pytest
from pytest import approx

from kb.budget import Budget
from kb.errors import ImpossibleEvidence, InputError
from kb.inference.engine import Engine
from kb.loaders.scm import from_text
from kb.logic.coins import with_coins
from kb.logic.model import TableVariable, causal_model
from kb.logic.syntax import parse_question
from kb.logic.twin import forcings

PILL = "pill = {yes, no}: [0.5, 0.5]\ncure = {yes, no} given pill: [0.7, 0.3] [0.7, 0.3]"


def random_network(chance, coupling=None):
    variables = {}
    for name in "ABCD":
        parents = tuple(chance.sample(list(variables), min(len(variables), chance.randint(0, 2))))
        values = tuple("xyz"[: chance.randint(2, 3)])
        rows = [
            [chance.choice([0, 1, 2, 5]) + (at == 0) for at in range(len(values))]
            for _ in range(math.prod(len(variables[parent].values) for parent in parents))
        ]
        variables[name] = TableVariable(values, parents, tuple(number / sum(row) for row in rows for number in row))
    return causal_model({}, variables=variables, coupling=coupling)


def joint(model, forced):
    for values in itertools.product(*(variable.values for variable in model.variables.values())):
        state, weight = dict(zip(model.variables, values, strict=True)), 1
        for name, variable in model.variables.items():
            at = 0
            for other in (*variable.parents, name):
                at = at * len(model.variables[other].values) + model.variables[other].values.index(state[other])
            weight *= state[name] == forced[name] if name in forced else variable.table[at]
        yield state, weight


def test_marginals_equal_the_truncated_product_of_the_tables():
    chance = random.Random(1)
    for _ in range(150):
        model = random_network(chance)
        forced, seen, unseen = chance.sample("ABCD", 3)
        question = parse_question(f"* do {forced}=y given {seen}=x, not {unseen}=y")
        fitting = [(s, w) for s, w in joint(model, {forced: "y"}) if s[seen] == "x" and s[unseen] != "y"]
        total = sum(weight for _, weight in fitting)
        expected = {atom: sum(w for s, w in fitting if s[atom[0]] == atom[2]) / total for atom in model.atoms}
        assert Engine(model).marginals(question, model.atoms, Budget.start()) == approx(expected, abs=1e-12)


@pytest.mark.parametrize("coupling", ["independent", "monotone"])
def test_coupled_tables_agree_with_their_coins(coupling):
    chance = random.Random(coupling)
    for _ in range(80):
        model = random_network(chance, coupling)

        def atom(model=model):
            return chance.choice(model.atoms)

        first, second, observed = atom(), atom(), [atom(), atom()]
        query = f"{atom()} or {atom()} given {observed[0]}"
        question = parse_question(f"{query} had {first} then not {observed[1]} had {second}")
        had = [", ".join("not " * (not v) + a for a, v in world.items()) for world in forcings(model, question)[1:]]
        spelled_out = parse_question(f"{query} had {had[0]} then not {observed[1]} had {had[1]}")
        try:
            expected = Engine(with_coins(model)).probability(spelled_out, Budget.start())
        except ImpossibleEvidence:
            with pytest.raises(ImpossibleEvidence):
                Engine(model).probability(question, Budget.start())
        else:
            assert Engine(model).probability(question, Budget.start()) == approx(expected, abs=1e-12)


@pytest.mark.parametrize(("coupling", "expected"), [("independent", 0.7), ("monotone", 0)])
def test_the_same_tables_give_different_counterfactuals(coupling, expected):
    question = parse_question("cure=yes given pill=no, cure=no had pill=yes")
    assert Engine(from_text(PILL, coupling=coupling)).probability(question, Budget.start()) == approx(expected)


def test_a_counterfactual_needs_a_coupling():
    with pytest.raises(InputError, match="coupling="):
        Engine(from_text(PILL)).probability(parse_question("cure=yes had pill=yes"), Budget.start())
