"""The probability of a fault tree's top event, from the loaded model to the answer.

The peers are pyAgrum and ProbLog, with the settings in peers.py, and SCRAM by its own timer, with
`--bdd --probability true --ccf true -l 1`, which spares it the cut sets. Answers are checked against the peers' and
the published ones. The six small models are checked alone, and are in no mean.
"""

from __future__ import annotations

from functools import partial

import peers
import suite
import trees
from report import Table, close
from timing import measure
from twins import Query


def run(options: suite.Options) -> int:
    ratios = peers.FASTER_PEER | {"vs SCRAM": ("SCRAM",)}
    table = Table("Fault trees: seconds for the top event", ["kb", "pyAgrum", "ProbLog", "SCRAM"], ratios)
    for tree in trees.industrial(options):
        ours, others = peers.race(tree.path, Query(tree.top), options)
        table.compare(tree.name, ours, {name: timing.answer for name, timing in others.items()}, close(1e-8))
        others["SCRAM"] = measure(partial(trees.scram_probability, tree), limit=options.limit)
        rounded = {"SCRAM": others["SCRAM"].answer, "expected.csv": tree.probability}
        table.compare(tree.name, ours, rounded, close(trees.ROUNDING))
        table.row(tree.name, ours, others, "" if ours.failure else f"{ours.answer:.6g}")

    for tree in trees.small(options):
        ours = measure(partial(peers.with_kb, tree.path, tree.top), limit=options.limit, repeats=1)
        scram = measure(partial(trees.scram_probability, tree), limit=options.limit, repeats=1)
        table.note_failures(tree.name, {"kb": ours, "SCRAM": scram})
        table.compare(tree.name, ours, {"SCRAM": scram.answer, "its test": tree.probability}, close(trees.ROUNDING))
        table.line(tree.name, [], "FAILED" if ours.failure else f"{ours.answer:.7g}")
    return table.finish()


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__))
