"""How often the interval of `ask --estimate` holds the truth, and two questions that nobody can answer exactly.

The questions with known answers go straight to the samplers, since `ask` would answer them exactly, and get a tenth of
the usual work. They are drawn with a fixed seed: on fault trees, the top event, an event given the top, and the top had
that event not happened; on Bayesian networks, a variable given up to 12 others, of which half take their rarest value;
on brawls of three, an event given eight others, half of the time with a `had`.

The two large ones are checked against long runs of other methods, written here from the definitions: plain sampling
for nus9601, and for the brawl each pair of people sampled apart and weighted by the falls. Those have errors too.
"""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from random import Random

import crowds
import grounding
import numpy as np
import suite
import trees
from report import Table

import kb
from kb.api.questions import question_of
from kb.budget import Budget
from kb.clm.limits import Limits
from kb.clm.queries import ask
from kb.inference import importance
from kb.inference.circuit import Circuit
from kb.inference.compiler import Twin
from kb.inference.estimate import Estimate, NotMixed
from kb.inference.limits import SAMPLING
from kb.logic.model import CausalModel
from kb.logic.names import spell_atom

TREES = "baobab1 baobab2 chinese das9201 das9203 das9204 das9205 das9208 das9209 edf9206 ftr10 isp9603".split()  # noqa: SIM905
NETWORKS = ("alarm", "andes", "child", "insurance", "pathfinder", "win95pts")
WORK = SAMPLING / 10
PEOPLE = 50

# A model, a question, and what estimates it from a seed.
Case = tuple[kb.Model, str, Callable[[int], Estimate]]


def causal(model: kb.Causal, question: str) -> Case:
    sample = partial(importance.estimate, model._engine.model, question_of(question))
    return model, question, lambda seed: sample(Budget.start(), seed, WORK)


def on_trees(options: suite.Options, random: Random) -> Iterator[Case]:
    for tree in (one for one in trees.industrial(options) if one.name in TREES):
        model = kb.read(tree.path)
        yield causal(model, tree.top)
        for event in map(spell_atom, random.sample(sorted(model._engine.model.background), 3)):
            yield causal(model, random.choice([f"{event} given", f"{tree.top} had not {event} given"]) + f" {tree.top}")


def on_networks(options: suite.Options, random: Random) -> Iterator[Case]:
    for name in NETWORKS[: 1 if options.quick else None]:
        model = kb.read(options.data / "bayesian-networks" / f"{name}.bif.gz")
        variables = model._engine.model.variables
        for _ in range(15):
            query, *others = random.sample(sorted(variables), 1 + random.randint(1, 12))
            seen: list[str] = []
            for variable in [*others, query]:
                chances = model.ask("*", given=seen).probabilities
                atoms = {f"{variable}={value}": chances[f"{variable}={value}"] for value in variables[variable].values}
                possible = sorted((atom for atom in atoms if atoms[atom]), key=atoms.__getitem__)
                seen.append(spell_atom(possible[0] if random.random() < 0.5 else random.choice(possible)))
            yield causal(model, f"{seen[-1]} given {', '.join(seen[:-1])}")


def on_brawls(sampler: Callable[..., Estimate], options: suite.Options, random: Random) -> Iterator[Case]:
    model = kb.CausalLogic("brawl", grounding.example("brawl"))
    model.add_facts([f"Employee({one})" for one in "abc"])
    ground, spell = grounding.ground(model._compiled.model, {"Person": "abc"}, 6), model._compiled.model.spell

    def sample(question: str, seed: int) -> Estimate:
        limits = Limits(Budget.start())
        compiled, evidence = model._evidence(question_of(question), None, None, limits)
        return sampler(ask.grounded(compiled, evidence, limits, limits.required).network, limits, seed, WORK)

    for _ in range(4 if options.quick else 45):
        seen = random.sample([one for one in ground if one.predicate != "Angry"], 8)
        near = [one for one in ground if one.tick > 1 and one not in seen and {*one.args} <= {*seen[0].args}]
        question = f"{spell(random.choice(near))} given {', '.join(map(spell, seen))}"
        question += f" had not {spell(seen[0])}" * (random.random() < 0.5)
        yield model, question, partial(sample, question)


def coverage(options: suite.Options) -> int:
    table, total = Table("Questions with known answers", ["held", "missed", "refused", "certain"]), Counter[str]()
    for name, cases in (
        ("fault trees", on_trees),
        ("Bayesian networks", on_networks),
        ("brawls, by Gibbs sampling", partial(on_brawls, ask.by_gibbs)),
        ("brawls, by importance sampling", partial(on_brawls, ask.by_importance)),
    ):
        counts = Counter[str]()
        for seed, (model, question, sample) in enumerate(cases(options, Random(name))):
            truth = model.ask(question).probability
            try:
                value, interval = sample(seed)
            except NotMixed:
                counts["refused"] += 1
                continue
            table.check(question, bool(interval) or math.isclose(value, truth), f"{value} is not {truth}")
            counts["certain" if not interval else "held" if interval[0] <= truth <= interval[1] else "missed"] += 1
        table.line(name, [str(counts[column]) for column in ("held", "missed", "refused", "certain")])
        total += counts
    table.check("coverage", total["held"] >= 9 * total["missed"], f"{total['missed']} intervals missed the truth")
    return table.finish()


def by_plain_sampling(model: CausalModel, top: str, batches: int) -> tuple[float, float]:
    """The share of samples in which the top event happens, and its standard error. Each bit of a word is a sample."""
    circuit, random, size, hits = Circuit(), np.random.default_rng(0), 1 << 18, 0
    wire = Twin(circuit, model, [{}], Budget.start()).atoms([top], 0)[top]
    for _ in range(batches):
        words = {}
        for node in circuit.cone([wire]):
            if inputs := circuit.inputs[node]:
                words[node] = np.bitwise_and.reduce(
                    [~words[one >> 1] if one & 1 else words[one >> 1] for one in inputs]
                )
            else:
                chance, bits = model.background[circuit.names[node]].probability, np.zeros(size, np.bool_)
                places = random.geometric(chance, int(size * chance * 1.2) + 100).cumsum() - 1
                bits[places[places < size]] = True
                words[node] = np.packbits(bits).view(np.uint64)
        hits += int(np.unpackbits((~words[wire >> 1] if wire & 1 else words[wire >> 1]).view(np.uint8)).sum())
    return hits / (batches * size), math.sqrt(hits) / (batches * size)


def pair_histories(
    ways: int, punches: set[tuple[int, int]], ticks: int, size: int, random: np.random.Generator
) -> np.ndarray:
    """Anger and punches, by tick, direction and sample, given these (tick, direction) punches: a particle filter."""
    found = np.zeros((2, ticks + 1, ways, size), np.bool_)
    for tick in range(ticks):
        angry, punch = found[:, tick - 1]
        anger = (1 - 0.9 * (1 - 0.8 * angry) * (1 - 0.9 * punch[::-1])) * (1 - 0.9 * punch)
        chances = np.array([anger, 1 - 0.99 * (1 - 0.25 * angry)])
        found[:, tick] = random.random(chances.shape) < chances
        if seen := [way for way in range(ways) if (tick, way) in punches]:
            found[1, tick, seen], weights = True, chances[1, seen].prod(axis=0)
            found = found[..., random.choice(size, size, p=weights / weights.sum())]
    return found


def by_pairs(facts: list[str], ticks: int, query: tuple[int, int, int], batches: int) -> tuple[float, float]:
    """The posterior that one person is angry with another at a tick, and its standard error."""
    rows = [(fact[0], *(int(one.strip(" p")) for one in fact[fact.index("(") + 1 : -1].split(","))) for fact in facts]
    falls, random, size, found = [row[1:] for row in rows if row[0] == "F"], np.random.default_rng(0), 20_000, []
    for _ in range(batches):
        upright = {fall: np.full(size, 0.99) for fall in falls}
        for pair in product(range(PEOPLE), repeat=2):
            if pair[0] <= pair[1] and any(who in pair for who, _ in falls):
                ways = [pair, pair[::-1]]
                seen = {(row[3], ways.index(row[1:3])) for row in rows if row[0] == "P" and row[1:3] in ways}
                angry, punch = pair_histories(len({*pair}), seen, ticks, size, random)
                for who, tick in (fall for fall in falls if fall[0] in pair):
                    upright[who, tick] *= 1 - 0.4 * punch[tick - 1, int(who != pair[1])]
                if query[:2] in ways:
                    holds = angry[query[2], ways.index(query[:2])]
        weights = np.prod([1 - one for one in upright.values()], axis=0)
        found.append(weights @ holds / weights.sum())
    return float(np.mean(found)), float(np.std(found, ddof=1) / math.sqrt(batches))


def large(options: suite.Options) -> int:
    table = Table("Questions without a known answer", ["CPU time", "estimate", "low", "high", "reference", "its error"])
    tree = kb.read(options.data / "fault-trees" / "nus9601.xml.gz")
    brawl, ticks = kb.CausalLogic("brawl", grounding.example("brawl")), 20
    facts = crowds.observed(12, ticks)
    brawl.add_facts([*(f"Employee(p{number})" for number in range(PEOPLE)), *facts])
    who, tick = (int(one.strip(" p")) for one in next(one for one in facts if one[0] == "F")[5:-1].split(","))
    query = PEOPLE - 1, who, tick - 2
    for name, model, question, reference in (
        ("nus9601", tree, "r1", partial(by_plain_sampling, tree._engine.model, "r1", 400)),
        ("a brawl of 50", brawl, "Angry(p{}, p{}, {})".format(*query), partial(by_pairs, facts, ticks, query, 4)),
    ):
        start = time.process_time()
        answer = model.ask(question, estimate=True, timeout=600)
        seconds, value, (truth, error) = time.process_time() - start, answer.probability, reference()
        table.line(name, [f"{one:.4g}" for one in (seconds, value, *answer.interval, truth, error)])
        table.check(name, abs(value - truth) <= 0.1 * truth, f"{value} is not within 10% of {truth}")
    return table.finish()


def run(options: suite.Options) -> int:
    return coverage(options) + (0 if options.quick else large(options))


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__))
