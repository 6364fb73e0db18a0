"""CLadder's marginal, correlation, ATE, ETT and deterministic counterfactual questions (Jin et al. 2023).

They are checked against recomputed.csv, since a quarter of the published values treat a node's parents as independent.
Each table row becomes a coin. None of these questions depends on how the rows are coupled.
"""

from __future__ import annotations

import csv
import gzip
import json
import re
import tempfile
from collections import Counter
from collections.abc import Mapping
from functools import partial, reduce
from itertools import product
from operator import getitem
from pathlib import Path
from typing import Any

import suite
from report import Table
from timing import Work, measure

import kb

KINDS = ("marginal", "correlation", "ate", "ett", "det-counterfactual")
DIFFERENCES = {
    "correlation": ("Y given X", "Y given not X"),
    "ate": ("Y do X", "Y do not X"),
    "ett": ("Y given X had X", "Y given X had not X"),
}


def model_text(tables: Mapping[str, Any]) -> str:
    lines = []
    for head, table in tables.items():
        child, *parents = re.findall(r"\w+", head)[1:]
        rows = []
        for values in product((0, 1), repeat=len(parents)):
            coin, chance = f"{child}-coin{len(rows)}", reduce(getitem, values, table)
            lines.append(f"{chance[0] if isinstance(chance, list) else chance!r}: {coin}")
            rows.append(" and ".join([coin, *("not " * (1 - v) + p for p, v in zip(parents, values, strict=True))]))
        lines.append(f"{child} <-> {' or '.join(rows)}")
    return "\n".join(lines)


def answer(model: kb.Model, about: Mapping[str, Any]) -> float:
    if about["query_type"] == "marginal":
        return model.ask("Y").probability
    if about["query_type"] in DIFFERENCES:
        treated, untreated = (model.ask(question).probability for question in DIFFERENCES[about["query_type"]])
        return treated - untreated
    given = {atom: bool(value) for atom, value in about["given_info"].items()}
    return model.ask("Y" if about["polarity"] else "not Y", given=given, had={"X": bool(about["action"])}).probability


def with_kb(folder: Path, rows: list[dict[str, str]]) -> Work:
    def read(name: str) -> Any:
        return json.loads(gzip.decompress((folder / f"{name}.gz").read_bytes()))

    questions = {
        (file, str(one["question_id"])): one["meta"] for file in {row["file"] for row in rows} for one in read(file)
    }
    tables = {str(one["model_id"]): one["params"] for one in read("test-model-meta.json")}
    models = {}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "cladder.scm")
        for number in {row["model_id"] for row in rows}:
            path.write_text(model_text(tables[number]))
            models[number] = kb.read(path)
    return lambda: [answer(models[row["model_id"]], questions[row["file"], row["question_id"]]) for row in rows]


def run(options: suite.Options) -> int:
    folder = options.data / "cladder"
    with (folder / "recomputed.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["query_type"] in KINDS][:: 7 if options.quick else 1]
    table = Table("CLadder, against recomputed.csv", ["questions", "agree"])
    ours = measure(partial(with_kb, folder, rows), limit=suite.our_limit(options), repeats=1)
    table.check("CLadder", not ours.failure, f"kb failed: {ours.failure}")
    agreed: Counter[str] = Counter()
    for row, found in zip(rows, ours.answer or (), strict=False):
        agrees = abs(found - float(row["recomputed"])) <= 1e-9
        agreed[row["query_type"]] += agrees
        table.check(f"{row['file']} {row['question_id']}", agrees, f"recomputed {row['recomputed']}, and kb {found}")
    for kind, count in Counter(row["query_type"] for row in rows).items():
        table.line(kind, [str(count), str(agreed[kind])])
    return table.finish()


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__))
