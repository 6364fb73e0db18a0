"""One probability from kb, pyAgrum and ProbLog.

- pyAgrum gets each gate as a chain of binary ones, and only the query as a target. Its time is the best of
  LazyPropagation and ShaferShenoyInference on one thread, which suits their many small tables, and VariableElimination
  on every core. Building the network is not timed.
- ProbLog compiles to SDD, with evidence propagation and without minimisation, which slows it. Parsing is not timed.

Only the faster peer decides a ratio, so once pyAgrum has answered, ProbLog is cut off at twice its time (or a second).
"""

from __future__ import annotations

import os
import sys
from functools import partial
from itertools import product
from pathlib import Path

from suite import EXAMPLES, Options, our_limit
from timing import Timing, Work, fastest, measure
from twins import Circuit, Query, circuit_of

import kb
from kb.api import formats

# Each is an engine and its number of threads.
ENGINES = (("LazyPropagation", 1), ("ShaferShenoyInference", 1), ("VariableElimination", os.cpu_count()))
FASTER_PEER = {"vs faster": ("pyAgrum", "ProbLog")}
SMALL = Circuit({2: 0.3, 3: 0.4, 4: 0.5}, {5: (2, 3), 6: (-5, 4, 2)}, 5, (-6,))


def with_kb(path: Path, question: str, seconds: float = 60) -> Work:
    model = kb.read(path)
    return lambda: model.ask(question, timeout=seconds).probability


def warm_kb() -> Work:
    return with_kb(EXAMPLES / "surfer.scm", "drowning given drowning had not cramp")


def with_pyagrum(circuit: Circuit, engine: str, threads: int) -> Work:
    import pyagrum

    pyagrum.setNumberOfThreads(threads)
    network = pyagrum.BayesNet()

    def add(name: str, parents: list[str], table: list[float]) -> None:
        network.add(pyagrum.RangeVariable(name, "", 0, 1))
        for parent in parents:
            network.addArc(parent, name)
        network.cpt(name).fillWith(table)

    for node, chance in circuit.chances.items():
        add(f"n{node}", [], [1 - chance, chance])
    for node, (first, *rest) in circuit.gates.items():
        left = f"n{abs(first)}", first > 0
        for at, wire in enumerate(rest, 1):
            name = f"n{node}" if at == len(rest) else f"n{node}_{at}"
            inputs = [left, (f"n{abs(wire)}", wire > 0)]
            parents = list(dict(inputs))
            rows = (dict(zip(parents[::-1], row, strict=True)) for row in product((False, True), repeat=len(parents)))
            holds = [all(row[parent] == sign for parent, sign in inputs) for row in rows]
            add(name, parents, [float(entry) for one in holds for entry in (not one, one)])
            left = name, True
    target = f"n{abs(circuit.query)}"

    def work() -> float:
        inference = getattr(pyagrum, engine)(network)
        inference.setEvidence({f"n{abs(wire)}": int(wire > 0) for wire in circuit.evidence})
        inference.addTarget(target)
        return inference.posterior(target).tolist()[circuit.query > 0]

    return work


def with_problog(circuit: Circuit) -> Work:
    from problog import get_evaluatable
    from problog.engine import DefaultEngine
    from problog.program import PrologString

    def literal(wire: int) -> str:
        return f"n{wire}" if wire > 0 else rf"\+n{-wire}"

    sys.setrecursionlimit(100_000)
    lines = [f"{chance!r}::n{node}." for node, chance in circuit.chances.items()]
    lines += [f"n{node} :- {', '.join(map(literal, wires))}." for node, wires in circuit.gates.items()]
    lines += [f"evidence(n{abs(wire)}, {str(wire > 0).lower()})." for wire in circuit.evidence]
    lines += [f"asked :- {literal(circuit.query)}.", "query(asked)."]
    engine = DefaultEngine()
    program = engine.prepare(PrologString("\n".join(lines)))

    def work() -> float:
        ground = engine.ground_all(program, propagate_evidence=True)
        (probability,) = get_evaluatable("sdd").create_from(ground).evaluate().values()
        return probability

    return work


def time_problog(circuit: Circuit, limit: float) -> Timing:
    return measure(partial(with_problog, circuit), limit=limit, warm=partial(with_problog, SMALL))


def race(path: Path, query: Query, options: Options) -> tuple[Timing, dict[str, Timing]]:
    """Our timing and the peers', for a question on the causal model in a file."""
    limit = our_limit(options)
    ours = measure(partial(with_kb, path, str(query), limit), limit=limit, warm=warm_kb)
    circuit = circuit_of(formats.parse([path]), query)
    engines = (partial(with_pyagrum, circuit, *engine) for engine in ENGINES)
    pyagrum = fastest(*engines, limit=options.limit, warm=partial(with_pyagrum, SMALL, *ENGINES[0]))
    problog = time_problog(circuit, min(options.limit, max(1, 2 * pyagrum.seconds)))
    return ours, {"pyAgrum": pyagrum, "ProbLog": problog}
