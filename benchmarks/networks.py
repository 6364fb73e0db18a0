"""Every marginal of a Bayesian network, with no evidence and with sampled evidence, against pyAgrum.

The evidence is a tenth of the variables, at random, with their values in one sample of the network. pyAgrum's time is
the best of LazyPropagation and ShaferShenoyInference, on one thread and on every core. Its network is built from our
tables, untimed, since it reads BIF in single precision and cannot parse `child`. Marginals must agree to 1e-9.
"""

from __future__ import annotations

import os
import random
from collections.abc import Mapping
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path

import suite
from report import Table
from timing import Work, fastest, measure

import kb
from kb.api import formats
from kb.files import stem
from kb.logic.model import TableVariable, value_atom

ENGINES = [(name, threads) for threads in (os.cpu_count(), 1) for name in ("LazyPropagation", "ShaferShenoyInference")]
QUICK = ("asia", "child", "alarm")
TOLERANCE = 1e-9

Variables = Mapping[str, TableVariable]


def sampled_evidence(variables: Variables) -> dict[str, int]:
    chance, state = random.Random(0), {}
    for name in TopologicalSorter({name: one.parents for name, one in variables.items()}).static_order():
        row, width = 0, len(variables[name].values)
        for parent in variables[name].parents:
            row = row * len(variables[parent].values) + state[parent]
        (state[name],) = chance.choices(range(width), variables[name].table[row * width : (row + 1) * width])
    return {name: state[name] for name in chance.sample(list(variables), max(1, len(variables) // 10))}


def with_kb(path: Path, given: Mapping[str, bool], seconds: float = 60) -> Work:
    model = kb.read(path)
    return lambda: model.ask("*", given=given, timeout=seconds).probabilities


def with_pyagrum(variables: Variables, evidence: Mapping[str, int], engine: str, threads: int) -> Work:
    import pyagrum

    pyagrum.setNumberOfThreads(threads)
    network = pyagrum.BayesNet()
    for name, variable in variables.items():
        network.add(pyagrum.RangeVariable(name, "", 0, len(variable.values) - 1))
    for name, variable in variables.items():
        for parent in reversed(variable.parents):
            network.addArc(parent, name)
        network.cpt(name).fillWith(list(variable.table))
    atoms = {name: [value_atom(name, value) for value in one.values] for name, one in variables.items()}

    def work() -> dict[str, float]:
        inference = getattr(pyagrum, engine)(network)
        inference.setEvidence(dict(evidence))
        inference.makeInference()
        return {
            atom: chance
            for name in variables
            for atom, chance in zip(atoms[name], inference.posterior(name).tolist(), strict=True)
        }

    return work


def run(options: suite.Options) -> int:
    table = Table("Bayesian networks: seconds for all marginals", ["kb", "pyAgrum"], {"vs pyAgrum": ("pyAgrum",)})
    folder, limit = options.data / "bayesian-networks", suite.our_limit(options)
    for path in sorted(folder.glob("*.bif*")):
        if options.quick and stem(path) not in QUICK:
            continue
        variables = formats.parse([path]).variables
        other = folder / ("cancer.bif.gz" if stem(path) == "asia" else "asia.bif.gz")
        warm_pyagrum = partial(with_pyagrum, formats.parse([other]).variables, {}, *ENGINES[0])
        for evidence in ({}, sampled_evidence(variables)):
            name = f"{stem(path)}, {len(evidence)} observed"
            given = {value_atom(key, variables[key].values[at]): True for key, at in evidence.items()}
            ours = measure(partial(with_kb, path, given, limit), limit=limit, warm=partial(with_kb, other, {}))
            engines = (partial(with_pyagrum, variables, evidence, *engine) for engine in ENGINES)
            theirs = fastest(*engines, limit=options.limit, warm=warm_pyagrum)
            remark = "unchecked"
            if not (ours.failure or theirs.failure):
                gaps = [abs(ours.answer[atom] - chance) for atom, chance in theirs.answer.items()]
                remark = f"largest difference {max(gaps):.0e}"
                table.check(name, all(gap <= TOLERANCE for gap in gaps), remark)
            table.row(name, ours, {"pyAgrum": theirs}, remark)
    return table.finish()


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__))
