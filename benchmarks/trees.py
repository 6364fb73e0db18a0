"""The fault trees of a data folder with their published values, and SCRAM."""

from __future__ import annotations

import csv
import gzip
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from suite import Options
from timing import Clocked, Work

QUICK = ("chinese", "das9201")
# The published probabilities have six digits, and one of the small models' has five.
ROUNDING = 1e-5


class Tree(NamedTuple):
    """`cut_sets` is the count as published, which is rounded if it has an exponent."""

    name: str
    path: Path
    top: str
    probability: float | None
    cut_sets: str


def industrial(options: Options) -> list[Tree]:
    folder = options.data / "fault-trees"
    with (folder / "expected.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if not options.quick or row["tree"] in QUICK]
    return [
        Tree(
            row["tree"],
            folder / f"{row['tree']}.xml.gz",
            row["top"],
            float(row["probability"]) if row["probability"] else None,
            row["minimal_cut_sets"],
        )
        for row in rows
    ]


def small(options: Options) -> list[Tree]:
    """The values are those of SCRAM's tests, for its default mission time of a year."""
    return [
        Tree(name, options.data / "fault-trees" / f"{name}.xml", *rest)
        for name, *rest in (
            ("theatre", "Theatre", 0.00207, "2"),
            ("two_train", "TopEvent", 0.7225, "4"),
            ("three_motor", "E1", 0.0211538, "12"),
            ("BSCU", "LossOfBrakingCommands", 0.1124087, "10"),
            ("HIPPS", "top", 0.0016209, "9"),
            ("common_cause", "TopEvent", None, ""),
        )
    ]


def _unpacked(tree: Tree) -> bytes:
    return gzip.decompress(tree.path.read_bytes()) if tree.path.suffix == ".gz" else tree.path.read_bytes()


def _scram(tree: Tree, *arguments: str) -> Work:
    plain = tempfile.TemporaryFile()  # noqa: SIM115  (a killed process leaves no such file behind)
    plain.write(_unpacked(tree))
    plain.seek(0)
    command = ["scram", "--bdd", *arguments, "/dev/stdin"]
    return lambda: subprocess.run(command, stdin=plain, capture_output=True, check=True).stdout


def scram_probability(tree: Tree) -> Work:
    """By SCRAM's own timer, which leaves out its start, the parsing and the report."""
    run = _scram(tree, "--probability", "true", "--ccf", "true", "-l", "1")

    def work() -> Clocked:
        report = ElementTree.fromstring(run())
        seconds = sum(float(step.text) for step in report.iterfind(".//calculation-time/*"))
        return Clocked(seconds, float(report.find(f".//sum-of-products[@name='{tree.top}']").get("probability")))

    return work


def scram_cut_sets(tree: Tree) -> Work:
    """Its default would stop at cut sets of 20 events."""
    return _scram(tree, "-l", "1000", "--no-indent", "-o", os.devnull)
