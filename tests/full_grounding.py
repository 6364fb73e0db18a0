"""Small random causal logic models, and every answer on them straight from the definitions.

Nothing here uses the product's grounder. All formulas are grounded for all constants and ticks, and every history is
listed with its probability. A key is an event with a world.
"""

import itertools
import math
import random
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import networkx
import numpy as np

from kb.api.causal_logic import CausalLogic
from kb.clm.model import Event, Variable
from kb.loaders import clm

CONSTANTS = ("a", "b")
TICKS = range(4)
_MOST_HISTORIES = 600
_UNFORCIBLE = {("S", False), ("ends S", True), ("ends S", False)}


def random_text(chance, quiet=False, hidden=True, state=None):
    """A model with open, logged and static predicates, inhibitors, negated causes, windows and T+0.

    With a `state`, which is how to declare it, S is a state, a signal or context.
    """

    def atom(name, time, is_effect=False):
        if state and chance.random() < 0.4 and not (is_effect and "context" in state):
            forms = ["starts S", "ends S"][: 1 if is_effect and state == "signal" else 2]
            name = chance.choice(forms if is_effect else ["S", "S", *forms])
        return f"{name}({time})" if name == "G" else f"""{name}({chance.choice(["X", "X", "X", "Y", '"a"'])}, {time})"""

    kind = "" if hidden else "logged "
    lines = ["start 0", f"{kind}H(Thing, Time)", f"{kind}G(Time)", "logged L(Thing, Time)"]
    lines += ["Near(Thing, Thing)", "Known(Thing)"]
    priors = [0.001, 0.01, 0.03] if quiet else [0, 0.01, 0.1, 0.1, 0.3, 0.6]
    lines += [f"{chance.choice(priors)}: {prior}" for prior in ("H(X, T)", "G(T)", "L(X, T)")]
    if state:
        lines += [f"{state} S(Thing, Time)"]
        changes = ["starts", "ends"][: 0 if "context" in state else 1 if state == "signal" else 2]
        lines += [f"{chance.choice([0.01, 0.2])}: {change} S(X, T)" for change in changes]
    for _ in range(chance.randint(2, 4)):
        negated = "" if quiet else "not "
        causes = [negated * (chance.random() < 0.2) + atom(chance.choice("HHGL"), "T")]
        if chance.random() < 0.25:
            causes.append(negated * (chance.random() < 0.3) + atom(chance.choice("HGL"), chance.choice(["T", "T-1"])))
        if chance.random() < 0.3:
            causes += chance.choice([["Near(X, Y)"], ["not Near(X, Y)"], ["Known(X)", "Known(Y)", "X != Y"]])
        when = chance.choice(["T+1", "T+1", "T+1", "T+1..2", "T+0", "T+0..1"])
        effect = negated * (chance.random() < 0.2) + atom(chance.choice("HHGLL"), when, is_effect=True)
        probability = (
            1 if not quiet and chance.random() < 0.08 else round(chance.uniform(0.1, 0.75 if quiet else 0.95), 2)
        )
        lines.append(f"{probability}: {' and '.join(causes)} -> {effect}")
    return "\n".join(lines)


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


@dataclass
class Case:
    """A model, its facts and coverage, and the clauses of a question: what each world forces and observes."""

    text: str
    statics: set
    stated: dict
    covered: dict
    forced: list
    observed: dict
    # The ground states that hold before time starts, and the events that are given and never explained.
    initial: frozenset = frozenset()
    given: frozenset = frozenset()

    @cached_property
    def model(self):
        return clm.from_text(self.text)

    @cached_property
    def formulas(self):
        found = ground_formulas(self.model, CONSTANTS, self.statics, TICKS)
        state = self.model.states.get("S")
        for (name, args, tick), own in found.items() if state else ():
            others = [(other,) for other in CONSTANTS if (other,) != args]
            starts, ends = Event("starts S", args, tick), Event("ends S", args, tick)
            # Each law as whether the state held a tick before, whether it is for the event, and its other causes.
            laws = {
                "S": [(True, True, [(ends, False)]), (False, True, [(starts, True)])],
                "starts S": [(True, False, [])],
            }
            if state.form == "signal":
                laws["ends S"] = [(True, True, [(starts._replace(args=other), True)]) for other in others]
                laws["starts S"] += [(None, False, [(starts._replace(args=one), True)]) for one in others if one < args]
            else:
                laws["ends S"] = [(False, False, [])]
            for held, produces, causes in laws.get(name, ()):
                if tick and held is not None:
                    own.append((1, produces, [(Event("S", args, tick - 1), held), *causes]))
                elif held in (None, args in self.initial):
                    own.append((1, produces, causes))
        return {event: [] if event in self.given else own for event, own in found.items()}

    @cached_property
    def graph(self):
        graph = networkx.DiGraph((c, e) for e, own in self.formulas.items() for _, _, causes in own for c, _ in causes)
        graph.add_nodes_from(self.formulas)
        return graph

    @cached_property
    def blocks(self):
        """For each event, those on a cycle with it."""
        return {e: tuple(sorted(some)) for some in networkx.strongly_connected_components(self.graph) for e in some}

    @property
    def has_negative_cycle(self):
        links = (
            (e, c, produces and value)
            for e, own in self.formulas.items()
            for _, produces, causes in own
            for c, value in causes
        )
        return any(cause in self.blocks[event] and not positive for event, cause, positive in links)

    @cached_property
    def facts(self):
        """What the stored facts settle, absences included."""
        absent = (
            e
            for e in self.formulas
            if any(first <= e.tick <= last for first, last in self.covered.get(e.predicate, ()))
        )
        return dict.fromkeys(absent, False) | self.stated

    def spelled(self, values):
        return ["not " * (not value) + self.model.spell(event) for event, value in values.items()]

    @property
    def clauses(self):
        parts = []
        for world, forced in enumerate(self.forced):
            seen = {event: value for (event, own), value in self.observed.items() if own == world}
            words = zip(("had", "then") if world else ("do", "given"), (forced, seen), strict=True)
            parts += [f"{word} {', '.join(self.spelled(values))}" for word, values in words if values]
        return " ".join(parts)

    def loaded(self, model=None):
        """The product's model with the case's facts: this one, or else a new one in memory."""
        model = model or CausalLogic("case", self.model)
        if "S" in self.covered:
            # The first tick of each run and of each gap says all that there is to say of a state.
            read = {
                e: v
                for e, v in self.facts.items()
                if e.predicate == "S" and v != self.facts.get(e._replace(tick=e.tick - 1), False)
            }
            read = {e: v for e, v in read.items() if v or self.model.states["S"].form != "signal"}
            model.add_facts(
                self.spelled(read),
                predicate=None if read else "S",
                first=0,
                last=self.covered["S"][0][1] if "context" not in self.text else 3,
            )
        for name, spans in self.covered.items():
            for first, last in spans if name in "HGL" else ():
                own = {e: value for e, value in self.stated.items() if e.predicate == name and first <= e.tick <= last}
                model.add_facts(self.spelled(own), predicate=None if own else name, first=first, last=last)
        others = {e: value for e, value in self.stated.items() if e.predicate not in self.covered}
        model.add_facts(self.spelled(dict.fromkeys(sorted(self.statics), True) | others))
        return model

    def node(self, event, world):
        """Where no intervention reaches an event, its values in two worlds are one and the same."""
        return event, max(own for own in range(world + 1) if not own or event in self._reached[own])

    @cached_property
    def forcings(self):
        """Forcing a value of a signal, or its start, rules out the other value."""
        is_signal = "signal" in self.text
        return [
            {
                e._replace(args=(other,)): False
                for e, v in some.items()
                for other in CONSTANTS
                if v and is_signal and "S" in e.predicate
            }
            | some
            for some in self.forced
        ]

    @cached_property
    def _reached(self):
        found = []
        for world, forced in enumerate(self.forcings):
            held = {event for earlier in self.forcings[: world + 1] for event in earlier}
            graph = networkx.subgraph_view(self.graph, filter_edge=lambda _, effect, held=held: effect not in held)
            found.append({*forced, *(other for event in forced for other in networkx.descendants(graph, event))})
        return found

    def histories(self, also=()):
        """Each history that has a value for these keys too, as (probability, values by key), or None if too many."""
        observed = {(event, 0): value for event, value in self.facts.items()} | self.observed
        fixed = {(event, 0): self.facts[event] for event in self.given}
        fixed |= {(event, world): value for world, some in enumerate(self.forcings) for event, value in some.items()}
        worlds = 1 + max([0, *(world for _, world in self.observed)])
        nodes = list(dict.fromkeys(self.node(*key) for key in (*observed, *also)))
        for event, world in nodes:
            causes = () if (event, world) in fixed else self.graph.predecessors(event)
            copies = (self.node(event, other) for other in range(worlds))
            nodes += [
                one for one in dict.fromkeys([*(self.node(c, world) for c in causes), *copies]) if one not in nodes
            ]
        known = dict(fixed)
        if any(known.setdefault(self.node(*key), value) != value for key, value in observed.items()):
            return []
        names = {
            (event, world): self.node(event, world) for event in self.formulas for world in range(len(self.forced))
        }
        blocks = {}
        for node in (one for one in nodes if one not in fixed):
            blocks.setdefault(self.blocks[node[0]], []).append(node)
        scopes = {
            b: [*own, *{names[c, w] for e, w in own for c in self.graph.predecessors(e)}] for b, own in blocks.items()
        }
        found, entries = [(1.0, known)], {}
        order = networkx.condensation(self.graph)
        for number in networkx.topological_sort(order):
            block = tuple(sorted(order.nodes[number]["members"]))
            free, grown = [node for node in blocks.get(block, ()) if node not in known], []
            if len(free) > 6:
                return None
            for (weight, values), choice in itertools.product(
                found, itertools.product((True, False), repeat=len(free))
            ):
                chosen = values | dict(zip(free, choice, strict=True)) if free else values
                if block in blocks and (key := (block, *(chosen[node] for node in scopes[block]))) not in entries:
                    entries[key] = self._entry(blocks[block], chosen, names)
                if entry := entries[key] if block in blocks else 1:
                    grown.append((weight * entry, chosen))
            if len(found := grown) > _MOST_HISTORIES:
                return None
        return [(weight, {key: values.get(name) for key, name in names.items()}) for weight, values in found]

    def _entry(self, nodes, values, names):
        """The probability that these nodes, of one event or one cycle, take their values as the least fixed point."""

        def is_active(causes, world, now):
            return all(now.get(names[cause, world], values[names[cause, world]]) == value for cause, value in causes)

        # Formulas with the same causes are one coin, and those that are active in no world are none.
        misses = Counter()
        for event in {event for event, _ in nodes}:
            for coin, produces, causes in self.formulas[event]:
                worlds = tuple(w for e, w in nodes if e == event and is_active(causes, w, {}))
                if worlds and coin:
                    inner = tuple(cause for cause in causes if cause[0] in self.blocks[event])
                    misses[event, produces, worlds, inner] += math.log1p(-coin) if coin < 1 else -math.inf
        total = 0.0
        for coins in itertools.product((True, False), repeat=len(misses)):
            fired, now = [one for one, coin in zip(misses, coins, strict=True) if coin], dict.fromkeys(nodes, False)
            for _ in nodes:
                sides = {
                    (e, w, produces) for e, produces, worlds, inner in fired for w in worlds if is_active(inner, w, now)
                }
                now = {(e, w): (e, w, True) in sides and (e, w, False) not in sides for e, w in nodes}
            if all(values[node] == value for node, value in now.items()):
                pairs = zip(misses.values(), coins, strict=True)
                total += math.prod(-math.expm1(miss) if coin else math.exp(miss) for miss, coin in pairs)
        return total

    def posterior(self, event, world):
        """None if the histories are too many to list."""
        histories = self.histories([(event, world)])
        return histories and sum(w for w, values in histories if values[event, world]) / sum(w for w, _ in histories)

    def passed(self, true):
        """For each of these events, the share that it passes to each cause, and under None the share that it keeps."""
        found = {event: Counter() for event in true if self.owner(event, true) == event}
        for event, own in found.items():
            active = [f for f in self.formulas[event] if f[0] and f[1] and all((c in true) == v for c, v in f[2])]
            active = [f for f in active if not any(v and self.owner(c, true) == event for c, v in f[2])]
            for coin, _, causes in active:
                sources = [owner for cause, v in causes if v and (owner := self.owner(cause, true))] or [None]
                for source in sources:
                    own[source] += coin / sum(one[0] for one in active) / len(sources)
            own[None] += not active
        return found

    def owner(self, event, true):
        """The event that answers for a true one in a trace, if any does."""
        name, args, tick = event
        if self.model.predicates[name].context:
            return None
        if name == "S":
            first = max(at for at in range(tick + 1) if Event("S", args, at - 1) not in true)
            return start if (start := Event("starts S", args, first)) in true else None
        if name == "ends S" and "signal" in self.text:
            return next(e for e in true if (e.predicate, e.tick) == ("starts S", tick))
        return event

    def ends(self, true):
        """For each of these events, how much of its unit ends at each of them."""
        passed = self.passed(true)
        events = sorted(passed)
        step = np.array([[passed[event][cause] for cause in events] for event in events]).reshape(
            len(events), len(events)
        )
        kept = np.diag([passed[event][None] for event in events])
        for cycle in map(list, networkx.strongly_connected_components(networkx.DiGraph(step))):
            if step[np.ix_(cycle, cycle)].any() and not np.delete(step[cycle], cycle, axis=1).any():
                step[cycle], kept[np.ix_(cycle, cycle)] = 0, 1 / len(cycle)
        ends = np.linalg.solve(np.eye(len(events)) - step, kept)
        return {event: dict(zip(events, row, strict=True)) for event, row in zip(events, ends.tolist(), strict=True)}


def _add_log_of_state(case, chance, last):
    """Let S be logged up to a tick, with runs at random."""
    state = case.model.states["S"]
    case.covered |= {one.name: [(0, last)] for one in (state, *state.changes)}
    if state.form == "signal":
        first = chance.choice([0, 0, 1])
        true = {((chance.choice(CONSTANTS),), tick) for tick in range(first, last + 1)}
        case.given = {Event("starts S", (one,), tick) for one in CONSTANTS for tick in range(first + 1)}
        case.given |= {Event("S", args, tick) for args, tick in true if tick == first}
        changing = range(first + 1, last + 1)
    else:
        true = {((one,), tick) for one in CONSTANTS for tick in range(last + 1) if chance.random() < 0.5}
        case.initial, changing = {args for args, tick in true if not tick}, range(1, last + 1)
    case.stated |= {Event("S", *pair): True for pair in true}
    for args, tick in itertools.product([(one,) for one in CONSTANTS], changing):
        if ((args, tick) in true) != ((args, tick - 1) in true):
            case.stated[Event("starts S" if (args, tick) in true else "ends S", args, tick)] = True
    if state.context:
        case.given = {Event(one.name, (c,), tick) for one in state.changes for c in CONSTANTS for tick in TICKS}


def random_case(seed, *, worlds=True, clauses=True, hidden=True):
    """A case whose histories are few enough to list. It may have none, or a cycle that is an error."""
    chance = random.Random(seed)
    state = chance.choice([None, None, None, "logged state", "signal", "context state", "state" if hidden else None])
    while True:
        statics = {Event("Known", (one,)) for one in CONSTANTS} | {Event("Near", ("a", "b"))}
        statics |= {Event("Near", ("b", "a"))} if chance.random() < 0.5 else set()
        case = Case(random_text(chance, chance.random() < 0.35, hidden, state), statics, {}, {}, [{}], {})
        spans = chance.choice([[], [(0, 3)], [(0, 3)], [(1, 2)], [(0, 2)], [(2, 3)], [(0, 0), (2, 3)]])
        case.covered = ({"L": spans} if spans else {}) if hidden else {name: [(0, 3)] for name in "HGL"}
        logged = [
            Event(name, args, tick)
            for name, spans in case.covered.items()
            for first, last in spans
            for tick in range(first, last + 1)
            for args in ([()] if name == "G" else zip(CONSTANTS))
        ]
        case.stated = {event: True for event in logged if chance.random() < (0.3 if hidden else 0.5)}
        if state and state != "state":
            _add_log_of_state(case, chance, chance.choice([2, 3]) if hidden and "context" not in state else 3)
        events = list(case.formulas)
        # What a signal does not have, or ends, cannot be forced.
        forcible = [
            (e, v) for e in events for v in (True, False) if state != "signal" or (e.predicate, v) not in _UNFORCIBLE
        ]
        if hidden:
            stored = chance.choice([event for event in events if case.model.predicates[event.predicate].kind == "open"])
            case.stated[stored] = chance.random() < 0.75
        if clauses and hidden:
            case.observed[chance.choice([e for e in events if e not in case.facts]), 0] = chance.random() < 0.75
            free = [
                pair
                for pair in forcible
                if pair[0] not in case.facts
                and (pair[0].predicate, pair[0].tick) not in {(e.predicate, e.tick) for e, _ in case.observed}
            ]
            case.forced[0] = dict([chance.choice(free)]) if chance.random() < 0.2 else {}
        for world in range(1, 1 + (clauses and worlds) * chance.choice([0, 0, 1, 1, 2])):
            case.forced.append(
                dict([chance.choice([pair for pair in forcible if pair[0].tick < 2 and pair[0] not in case.given])])
            )
            if chance.random() < 0.5:
                case.observed[chance.choice([event for event in events if event.tick >= 2]), world] = (
                    chance.random() < 0.7
                )
        if case.has_negative_cycle:
            if not state and chance.random() < 0.1:
                return case
        elif (histories := case.histories()) is not None and (histories or chance.random() < 0.15):
            return case
