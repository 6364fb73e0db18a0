"""Histories sampled from the brawl and the outage, against ProbLog and toulbar2, and then crowds.py and root_causes.py.

In a brawl, a third of the punches and falls are observed, true or false. An outage is a tree of services with a fault
planted at the root, and its whole log. The facts are in memory.

- `ask` is for a hidden event that happened. Our time includes grounding. ProbLog (peers.py) gets the ground program,
  pruned and with the evidence folded in (twins.py). The mean is over the cases in which it needs more than a second.
- The best history is scored here, on the full grounding, and must be as likely as toulbar2's optimum (with VAC,
  and its tables built untimed). Where we give only the part connected to the observations, toulbar2 completes it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from random import Random
from typing import NamedTuple

import crowds
import grounding
import peers
import root_causes
import suite
from grounding import Grounding, atom_of
from report import Table, close
from timing import Work, measure
from twins import Query, circuit_of

from kb.budget import Budget
from kb.clm.facts.evidence import UNKNOWN, Evidence
from kb.clm.facts.source import Columns, FactTable
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits
from kb.clm.model import Event
from kb.clm.queries.ask import ask
from kb.clm.solving.search import Search
from kb.logic.syntax import parse_question

BRAWLS = ((2, 4), (2, 8), (2, 30), (3, 6), (4, 8))
OUTAGES = ((2, 10), (3, 30), (8, 60), (20, 120))
FORBIDDEN = 1e6

Values = Mapping[Event, bool]


class Case(NamedTuple):
    name: str
    example: str
    ticks: int
    statics: list[Event]
    ground: Grounding
    observed: Values
    hidden: Event


def brawl(people: int, ticks: int) -> Case:
    random, names = Random(100 * people + ticks), [f"p{number}" for number in range(people)]
    ground = grounding.ground(grounding.example("brawl"), {"Person": names}, ticks)
    while True:
        values = grounding.sample(ground, random)
        observed = {event: values[event] for event in ground if event.predicate != "Angry" and random.random() < 1 / 3}
        causes = grounding.ancestral(ground, (event for event in observed if values[event]))
        if hidden := [event for event in causes if values[event] and event.predicate == "Angry"]:
            staff, label = [Event("Employee", (name,)) for name in names], f"brawl, {people} people, {ticks} ticks"
            return Case(label, "brawl", ticks, staff, ground, observed, random.choice(hidden))


def outage(services: int, ticks: int) -> Case:
    random, names = Random(100 * services + ticks), [f"s{number}" for number in range(services)]
    calls = [Event("Calls", (names[at], random.choice(names[:at]))) for at in range(1, services)]
    ground = grounding.ground(grounding.example("outage"), {"Service": names, "Kind": ["errors"]}, ticks, calls)
    fault = Event("Fault", ("s0",), ticks // 3)
    values = grounding.sample(ground, random, [fault])
    observed = {event: value for event, value in values.items() if event.predicate != "Fault"}
    return Case(f"outage, {services} services, {ticks} ticks", "outage", ticks, calls, ground, observed, fault)


def cases(options: suite.Options) -> Iterator[Case]:
    most = 2 if options.quick else None
    yield from (brawl(*size) for size in BRAWLS[:most])
    yield from (outage(*size) for size in OUTAGES[:most])


def inquiry(case: Case, query: Event | None) -> tuple[CompiledModel, Evidence, Limits]:
    model = grounding.example(case.example)
    logs = {name: [(0, case.ticks - 1)] for name, predicate in model.predicates.items() if predicate.kind == "logged"}
    stated = [(event, value) for event, value in case.observed.items() if value or event.predicate not in logs]
    facts = FactTable(model, Columns.of_facts([*((static, True) for static in case.statics), *stated]), logs)
    question = parse_question(model.spell(query) if query else "")
    return CompiledModel(model), Evidence(model, facts, question), Limits(Budget.start())


def asked(case: Case) -> Work:
    question = inquiry(case, case.hidden)
    return lambda: float(ask(*question)[0])


def explained(case: Case) -> Work:
    compiled, evidence, limits = inquiry(case, None)

    def work() -> tuple[Values, bool]:
        found = Search(compiled, evidence, limits).search(evidence.stated_events(evidence.since), is_all=True)
        unknown, true = (found.network.values[0] == UNKNOWN).nonzero()[0].tolist(), found.ranked[0][0].true
        return dict(
            zip(found.network.events_of(unknown), (node in true for node in unknown), strict=True)
        ), found.quality.proven

    return work


def cost(ground: Grounding, event: Event, values: Values) -> float:
    chance = grounding.chance(ground[event], values)
    entry = chance if values[event] else 1 - chance
    return -math.log(entry) if entry else FORBIDDEN


def total_cost(ground: Grounding, values: Values) -> float:
    """The negative logarithm of a history's probability."""
    return math.fsum(cost(ground, event, values) for event in ground)


def with_toulbar2(ground: Grounding, known: Values) -> Work:
    import pytoulbar2

    problem = pytoulbar2.CFN(FORBIDDEN, resolution=8, vac=1)
    numbers = {event: problem.AddVariable(atom_of(event), range(2)) for event in ground if event not in known}
    for event, formulas in ground.items():
        family = dict.fromkeys([event, *(cause for formula in formulas for cause, _ in formula.causes)])
        fixed = {member: known[member] for member in family if member in known}
        if scope := [member for member in family if member not in known]:
            rows = (dict(zip(scope, row, strict=True)) for row in product((False, True), repeat=len(scope)))
            problem.AddFunction(
                [numbers[member] for member in scope], [cost(ground, event, fixed | row) for row in rows]
            )
    return lambda: {**known, **dict(zip(numbers, map(bool, problem.Solve()[0]), strict=True))}


def _probabilities(sampled: list[Case], options: suite.Options) -> int:
    table = Table("Histories: seconds for ask", ["kb", "ProbLog"], {"vs ProbLog": ("ProbLog",)})
    for case in sampled:
        ours = measure(partial(asked, case), limit=suite.our_limit(options), warm=partial(asked, brawl(2, 3)))
        query = Query(atom_of(case.hidden), {atom_of(event): value for event, value in case.observed.items()})
        theirs = peers.time_problog(circuit_of(grounding.as_causal_model(case.ground), query), options.limit)
        table.compare(case.name, ours, {"ProbLog": theirs.answer}, close(1e-8))
        remark = "" if ours.failure else f"{ours.answer:.6g}" + " unchecked" * bool(theirs.failure)
        table.row(case.name, ours, {"ProbLog": theirs}, remark, counts=theirs.seconds > 1 or bool(ours.failure))
    return table.finish()


def _explanations(sampled: list[Case], options: suite.Options) -> int:
    table = Table("Histories: seconds for the best, and its -log probability", ["kb", "toulbar2"])
    for case in sampled:
        ground = grounding.ancestral(case.ground, case.observed)
        ours = measure(partial(explained, case), limit=suite.our_limit(options), warm=partial(explained, brawl(2, 3)))
        theirs = measure(partial(with_toulbar2, ground, case.observed), limit=options.limit, repeats=1)
        remark = "unchecked"
        if not (ours.failure or theirs.failure):
            part, proven = ours.answer
            best, known = total_cost(ground, theirs.answer), {**part, **case.observed}
            found, remark = total_cost(ground, dict.fromkeys(ground, False) | known), ""
            if found > best + 1e-5 and ground.keys() - known.keys():
                completed = measure(partial(with_toulbar2, ground, known), limit=options.limit, repeats=1)
                found, remark = total_cost(ground, completed.answer) if completed.answer else found, " (completed)"
            remark = f"{found:.6f}{remark} against {best:.6f}" + ", not proven" * (not proven)
            table.check(case.name, abs(found - best) <= 1e-5, remark)
        table.row(case.name, ours, {"toulbar2": theirs}, remark)
    return table.finish()


def run(options: suite.Options) -> int:
    sampled = list(cases(options))
    exact = _probabilities(sampled, options) + _explanations(sampled, options)
    return exact + crowds.run(options) + root_causes.run(options)


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__, needs_data=False))
