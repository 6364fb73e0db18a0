"""A longer timeout may turn a refusal into an answer, and changes nothing else."""

import math
import random
from itertools import combinations, count
from types import SimpleNamespace

import pytest

from kb import budget
from kb.argumentation import defeasible, probabilistic
from kb.argumentation.framework import Framework
from kb.argumentation.stable import Stable
from kb.budget import Budget
from kb.errors import OverBudget
from kb.inference import causes
from kb.inference.engine import Engine
from kb.loaders.scm import from_text
from kb.logic.syntax import parse_question


def tree(leaves, terms):
    chance = random.Random(leaves)

    def gate():
        return " or ".join(" and ".join(f"u{n}" for n in chance.sample(range(leaves), 3)) for _ in range(terms))

    chances = "\n".join(f"{chance.uniform(0.05, 0.4):.2f}: u{n}" for n in range(leaves))
    return from_text(f"x <-> {gate()}\ny <-> {gate()}\n{chances}")


SMALL, LARGE = tree(5, 3), tree(16, 14)
QUESTION = parse_question("x given y")
VERBS = {
    "argue": lambda model, allowed: defeasible.argue(model, QUESTION, allowed),
    "explain": lambda model, allowed: probabilistic.explain(Engine(model), QUESTION, allowed),
    "causes": lambda model, allowed: causes.causes(Engine(model), QUESTION, ["u0", "u1", "u2"], allowed),
}


@pytest.fixture
def set_clock(monkeypatch):
    """Makes the clock a function of how often it was read. Returns the counter of readings."""

    def set_to(time_at):
        readings = count()
        monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=lambda: time_at(next(readings))))
        return readings

    return set_to


@pytest.mark.parametrize("verb", VERBS)
@pytest.mark.parametrize(("model", "effort"), [(SMALL, 1), (LARGE, 1e-3)], ids=["whole", "cut"])
def test_a_clock_that_jumps_gives_the_same_answer_or_none(set_clock, verb, model, effort):
    readings = set_clock(lambda _: 0)
    expected = VERBS[verb](model, Budget.start(math.inf, effort=effort))
    total, refusals = next(readings), 0
    for moment in sorted({1 + step * total // 5 for step in range(5)}):
        set_clock(lambda reading, moment=moment: 59.99 * (reading >= moment))
        assert VERBS[verb](model, Budget.start(60, effort=effort)) == expected
        set_clock(lambda reading, moment=moment: 61 * (reading >= moment))
        try:
            assert VERBS[verb](model, Budget.start(60, effort=effort)) == expected
        except OverBudget:
            refusals += 1
    assert refusals


def test_effort_completes_what_a_limit_of_work_left_out():
    little, usual = (VERBS["explain"](LARGE, Budget.start(effort=effort)) for effort in (1e-5, 1))
    assert (little.count_for, little.proven) == (None, False)
    assert usual.count_for
    assert usual.proven
    assert little.value == pytest.approx(usual.value)
    little, usual = (VERBS["argue"](LARGE, Budget.start(effort=effort)) for effort in (1e-5, 1))
    assert little.verdict == usual.verdict
    assert little.count_for is None
    assert usual.count_for is not None


def test_the_deadline_never_cuts_a_list_of_extensions(set_clock):
    rivals = [pair for a, b in combinations("abcdef", 2) for pair in ((a, b), (b, a))]
    framework = Framework(tuple("abcdef"), tuple(rivals))
    assert [len(Stable(framework, Budget.start()).listed(most)[0]) for most in (4, 10)] == [4, 6]
    set_clock(lambda reading: 61 * (reading > 3))
    with pytest.raises(OverBudget):
        Stable(framework, Budget.start(60)).listed(10)
