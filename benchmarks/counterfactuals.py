"""Seeded counterfactuals, against pyAgrum and ProbLog on twin networks (twins.py and peers.py), and then CLadder.

- Reachability: each node of a random acyclic graph has links, which may fail, from two of the eight before it. The last
  node was reached: would it have been, had one of its ancestors in the middle not been?
- The ground brawl: some sampled punches and falls were seen. Would the last punch have happened without the first?
- Fault trees: the top event happened. Would it have, had a random gate below it not failed?
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random

import cladder
import grounding
import peers
import suite
import trees
from report import Table, close
from twins import Query

from kb.api import formats
from kb.logic.order import ancestry

NODES = (15, 30, 60, 120)
BRAWLS = ((2, 10), (2, 50), (3, 10), (4, 8), (6, 10))
TREES = ("chinese", "baobab2", "das9201", "das9601", "edf9201", "isp9604")


def reachability(nodes: int) -> tuple[str, Query]:
    random = Random(nodes)
    sources = {node: random.sample(range(max(0, node - 8), node), min(node, 2)) for node in range(nodes)}
    lines = ["at0 <-> true"]
    for node in range(1, nodes):
        lines += [f"{random.uniform(0.5, 0.95):.3f}: link{source}-{node}" for source in sources[node]]
        lines.append(f"at{node} <-> " + " or ".join(f"at{source} and link{source}-{node}" for source in sources[node]))
    middle = min(ancestry([nodes - 1], sources.__getitem__), key=lambda node: abs(node - nodes // 2))
    return "\n".join(lines), Query(f"at{nodes - 1}", {f"at{nodes - 1}": True}, {f"at{middle}": False})


def brawl(people: int, ticks: int) -> tuple[str, Query]:
    random = Random(100 * people + ticks)
    ground = grounding.ground(grounding.example("brawl"), {"Person": [f"p{n}" for n in range(people)]}, ticks)
    while True:
        values = grounding.sample(ground, random)
        visible = [event for event in ground if event.predicate != "Angry"]
        punches = [event for event in visible if values[event] and event.predicate == "Punch"]
        earlier = grounding.ancestral(ground, punches[-1:])
        if causes := [punch for punch in punches[:-1] if punch in earlier]:
            break
    seen = [causes[0], punches[-1], *random.sample(visible, ticks)]
    given = {grounding.atom_of(event): values[event] for event in seen}
    query = Query(grounding.atom_of(punches[-1]), given, {grounding.atom_of(causes[0]): False})
    return formats.loader("scm").to_text(grounding.as_causal_model(ground)), query


def cases(options: suite.Options, folder: Path) -> Iterator[tuple[str, Path, Query]]:
    most = 1 if options.quick else None
    generated = {f"reachability, {nodes} nodes": reachability(nodes) for nodes in NODES[:most]}
    generated |= {f"brawl, {people} people, {ticks} ticks": brawl(people, ticks) for people, ticks in BRAWLS[:most]}
    for name, (text, query) in generated.items():
        path = folder / "generated.scm"
        path.write_text(text)
        yield name, path, query
    for tree in trees.industrial(options):
        if tree.name in TREES:
            gate = Random(tree.name).choice(sorted(formats.parse([tree.path]).equations.keys() - {tree.top}))
            yield tree.name, tree.path, Query(tree.top, {tree.top: True}, {gate: False})


def run(options: suite.Options) -> int:
    table = Table("Counterfactuals: seconds", ["kb", "pyAgrum", "ProbLog"], peers.FASTER_PEER)
    with tempfile.TemporaryDirectory() as folder:
        for name, path, query in cases(options, Path(folder)):
            ours, others = peers.race(path, query, options)
            table.compare(name, ours, {peer: timing.answer for peer, timing in others.items()}, close(1e-8))
            unchecked = " unchecked" * all(timing.failure for timing in others.values())
            table.row(name, ours, others, "" if ours.failure else f"{ours.answer:.6g}{unchecked}")
    return table.finish() + cladder.run(options)


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__))
