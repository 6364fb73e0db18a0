"""The full grounding of a causal logic model, straight from the definitions: what the grounder is tested against."""

import itertools
import math

from kb.budget import Budget
from kb.clm.facts.source import FactTable
from kb.clm.model import Event, Variable
from kb.clm.probability import Inquiry
from kb.clm.rules import Rules
from kb.clm.setting import Window
from kb.loaders import clm
from kb.logic.syntax import parse_question


def random_clm(chance, quiet=False):
    def atom(name, time):
        return f"{name}({time})" if name == "G" else f"""{name}({chance.choice(["X", "X", "X", "Y", '"a"'])}, {time})"""

    lines = ["start 0", "H(Thing, Time)", "G(Time)", "logged L(Thing, Time)", "Near(Thing, Thing)", "Known(Thing)"]
    priors = [0.001, 0.01, 0.03] if quiet else [0, 0.01, 0.1, 0.3, 0.6]
    lines += [f"{chance.choice(priors)}: {prior}" for prior in ("H(X, T)", "G(T)", "L(X, T)")]
    for _ in range(chance.randint(2, 4)):
        negated = "" if quiet else "not "
        causes = [negated * (chance.random() < 0.2) + atom(chance.choice("HHGL"), "T")]
        if chance.random() < 0.25:
            causes.append(negated * (chance.random() < 0.3) + atom(chance.choice("HGL"), chance.choice(["T", "T-1"])))
        if chance.random() < 0.3:
            causes += chance.choice([["Near(X, Y)"], ["not Near(X, Y)"], ["Known(X)", "Known(Y)", "X != Y"]])
        effect = negated * (chance.random() < 0.25) + atom(
            chance.choice("HHGLL"), chance.choice(["T+1", "T+1", "T+1..2"])
        )
        lines.append(f"{round(chance.uniform(0.1, 0.75 if quiet else 0.95), 2)}: {' and '.join(causes)} -> {effect}")
    return clm.from_text("\n".join(lines))


def inquiry(model, question, facts=None, **window):
    return Inquiry(Rules(model), facts or FactTable(model), parse_question(question), Window(**window), Budget.start())


def ground_formulas(model, constants, statics, ticks):
    """For each event, its ground formulas as (coin, whether it is for the event, [(cause, value)]). One type only."""
    timed = [predicate for predicate in model.predicates.values() if predicate.kind != "static"]
    found = {
        Event(predicate.name, args, tick): []
        for tick in ticks
        for predicate in timed
        for args in itertools.product(constants, repeat=len(predicate.types))
    }
    for formula in model.formulas:
        variables = list({t: 0 for c in (*formula.causes, formula.effect) for t in c.terms if isinstance(t, Variable)})
        for values in itertools.product(constants, repeat=len(variables)):
            binding = dict(zip(variables, values, strict=True))

            def event(condition, tick, binding=binding):
                return Event(condition.predicate, tuple(binding.get(term, term) for term in condition.terms), tick)

            if any(binding.get(a, a) == binding.get(b, b) for a, b in formula.distinct) or any(
                (event(cause, 0) in statics) != cause.positive for cause in formula.causes if cause.lag is None
            ):
                continue
            for tick, late in itertools.product(ticks, range(formula.width)):
                causes = [(event(c, tick - late - c.lag), c.positive) for c in formula.causes if c.lag is not None]
                if all(cause.tick in ticks for cause, _ in causes):
                    found[event(formula.effect, tick)].append((formula.coin, formula.effect.positive, causes))
    return found


def joint_entry(formulas, values, event, worlds):
    """The probability of the event's values in these worlds, summed over its coins."""
    active = [(c, s, [all(values[e, w] == v for e, v in causes) for w in worlds]) for c, s, causes in formulas]
    active = [one for one in active if any(one[2])]
    total = 0
    for coins in itertools.product((True, False), repeat=len(active)):
        fired = [one for one, coin in zip(active, coins, strict=True) if coin]
        if all(
            values[event, world]
            == (any(s and a[at] for _, s, a in fired) and not any(a[at] and not s for _, s, a in fired))
            for at, world in enumerate(worlds)
        ):
            total += math.prod(one[0] if coin else 1 - one[0] for one, coin in zip(active, coins, strict=True))
    return total


def all_histories(formulas, forced, observed, also=()):
    """Each history with its probability. `forced` has a dictionary for each world, and a key is (event, world).

    Where no intervention reaches an event, its values in two worlds are one and the same.
    """

    def node(event, world):
        if (
            world
            and event not in forced[world]
            and all(node(c, world) == node(c, world - 1) for f in formulas[event] for c, _ in f[2])
        ):
            return node(event, world - 1)
        earlier = [w for w in range(world + 1) if event in forced[w]]
        return event, earlier[-1] if earlier else world

    fixed = {(event, world): value for world, some in enumerate(forced) for event, value in some.items()}
    nodes = list(dict.fromkeys(node(*key) for key in (*observed, *also)))
    for event, world in nodes:
        causes = () if (event, world) in fixed else (cause for one in formulas[event] for cause, _ in one[2])
        copies = (node(event, other) for other in range(1 + max(w for _, w in observed)))
        nodes += [one for one in dict.fromkeys([*(node(c, world) for c in causes), *copies]) if one not in nodes]
    known = dict(fixed)
    if any(known.setdefault(node(*key), value) != value for key, value in observed.items()):
        return []
    free = [one for one in nodes if one not in known]
    if len(free) > 9:
        return None
    names = {(event, world): node(event, world) for event in formulas for world in range(len(forced))}
    copies = {event: [w for e, w in nodes if e == event and (e, w) not in fixed] for event, _ in nodes}
    found = []
    for choice in itertools.product((True, False), repeat=len(free)):
        chosen = known | dict(zip(free, choice, strict=True))
        values = {key: chosen.get(name) for key, name in names.items()}
        weight = math.prod(
            joint_entry(formulas[event], values, event, worlds) for event, worlds in copies.items() if worlds
        )
        if weight:
            found.append((weight, values))
    return found
