"""The definitions, evaluated over every state: what the engines are tested against."""

import itertools
import math

from kb.logic.formula import FALSE, TRUE, And, AtLeast, Atom, Iff, Implies, Literal, Not, Or, Xor, holds
from kb.logic.model import Background, causal_model
from kb.logic.order import ancestry
from kb.logic.question import Question, World


def random_formula(chance, names, depth=2):
    if depth == 0 or chance.random() < 0.25:
        atom = chance.choice([TRUE, FALSE]) if chance.random() < 0.02 else Atom(chance.choice(names))
        return Not(atom) if chance.random() < 0.3 else atom
    kind = chance.choice([And, And, And, Or, Or, Or, Xor, Implies, Iff, AtLeast])
    size = 2 if kind in (Implies, Iff) else chance.randint(2, 4)
    operands = tuple(random_formula(chance, names, depth - 1) for _ in range(size))
    return AtLeast(chance.randint(1, size), operands) if kind is AtLeast else kind(operands)


def random_model(chance, most_background=6):
    background = {
        f"u{number}": Background(
            chance.choice([0.0, 1.0]) if chance.random() < 0.05 else round(chance.uniform(0.05, 0.95), 2),
            chance.choice([True, False, False, None]),
        )
        for number in range(chance.randint(1, most_background))
    }
    equations = {}
    for number in range(chance.randint(1, 6)):
        names = [*background, *equations]
        equations[f"v{number}"] = random_formula(chance, chance.sample(names, min(len(names), 4)), chance.randint(1, 2))
    return causal_model(equations, background)


def random_question(chance, model):
    names = model.atoms

    def world(forcing):
        forced = [Literal(atom, chance.random() < 0.5).formula for atom in chance.sample(names, forcing)]
        observed = [random_formula(chance, names, chance.choice([0, 0, 1])) for _ in range(chance.choice([0, 1, 1, 2]))]
        return World(tuple(forced), tuple(observed))

    worlds = [
        world(chance.choice([0, 0, 1])),
        *(world(chance.randint(1, 2)) for _ in range(chance.choice([0, 0, 1, 2]))),
    ]
    query = Atom(names[len(model.equations) - 1]) if chance.random() < 0.5 else random_formula(chance, names, 1)
    return Question(query, tuple(worlds))


def states(model):
    for values in itertools.product([True, False], repeat=len(model.background)):
        yield dict(zip(model.background, values, strict=True))


def weight(model, state):
    return math.prod(b.probability if state[atom] else 1 - b.probability for atom, b in model.background.items())


def solve(model, state, forced):
    values = state | forced
    for atom in ancestry(model.equations, model.parents):
        if atom not in values:
            values[atom] = holds(model.equations[atom], values)
    return values


def outcomes(model, question):
    """For each state: the state, whether the observations hold, and the values of the last world."""
    found = []
    for state in states(model):
        forced, seen = {}, True
        for number, world in enumerate(question.worlds):
            forced |= {literal.atom: literal.positive for literal in question.interventions if literal.world == number}
            values = solve(model, state, forced)
            seen = seen and all(holds(formula, values) for formula in world.observed)
        found.append((state, seen, values))
    return found


def probability(model, question, formula=None):
    """None if the observations are impossible."""
    fitting = [(weight(model, state), values) for state, seen, values in outcomes(model, question) if seen]
    total = sum(mass for mass, _ in fitting)
    return sum(mass for mass, values in fitting if holds(formula or question.query, values)) / total if total else None


def subsets(items):
    return (set(some) for size in range(len(items) + 1) for some in itertools.combinations(items, size))


def fits(literals, state):
    return all(state[literal.atom] == literal.positive for literal in literals)


def minimal_arguments(literals, forcing, possible):
    """The minimal sets of literals that only states marked true in `forcing` fit, and some `possible` state does."""
    found = []
    for choice in itertools.product(
        *([None, *group] for _, group in itertools.groupby(sorted(literals), lambda x: x.atom))
    ):
        premises = frozenset(filter(None, choice))
        if all(value for state, value in forcing if fits(premises, state)):
            found.append(premises)
    minimal = {one for one in found if not any(other < one for other in found)}
    return {one for one in minimal if any(fits(one, state) for state in possible)}


def stable_extensions(framework):
    return {
        frozenset(chosen)
        for chosen in subsets(framework.arguments)
        if {target for attacker, target in framework.attacks if attacker in chosen} == set(framework.arguments) - chosen
    }
