"""Every command and Python verb, from a file and from the database, at three sizes, and then one_event.py.

The inputs are seeded: a fault tree in which a tenth of the gates share a basic event from under their grandparent, a
log of outages.py, and a sparse framework.
The largest is ten times the large. A command is timed as a whole process, once; given a file, all but `ask`
on a propositional one check it against the stored model first. A verb is timed once in a warm process, from the name or
the path to the answer, so a file's parsing counts. Rows run in order, and later ones use what earlier ones stored.
Each command is first run on another small input, so that Neo4j has planned its queries.

Last comes `kb ask examples/surfer.scm drowning` against `problog -k sdd` on the same model, as whole processes.
"""

from __future__ import annotations

import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import database
import one_event
import outages
import suite
from report import Table, cell, close
from timing import Side, Work, measure

import kb

# Basic events, facts and arguments.
SIZES = {"small": (10, 100, 10), "large": (300, 2000, 1000), "10 x large": (3000, 20_000, 10_000)}
Inputs = dict[str, str]

# A name in braces is a stored model, with `_file` its file. Those with `2` are second copies, for the Python verbs.
COMMANDS = (
    "load {tree_file}",
    *(
        f"{verb} {model} {question}"
        for verb, question in (("ask", "g1"), ("argue", "'g2 given g1'"), ("explain", "g1"), ("causes", "g1"))
        for model in ("{tree_file}", "{tree}")
    ),
    "ask {tree} '* given g1'",
    "show {answer}",
    "browse {answer} --json",
    "export {tree}",
    "load {af_file}",
    "extensions {af_file} --top 10",
    "extensions {af} --top 10",
    "load {log_file}",
    "facts {log} {facts} --from 0",
    "ask {log} {fault}",
    "explain {log_file} {alert}",
    "explain {log} {alert}",
    "predict {log} --steps 3",
    "ground {log} {fault} --since {since} --until {until} --name {log}-ground",
    "trace {log}",
    "learn {log} --discover --out {out}.clm",
    "backtest {log} --from 10",
    "export {log} --out {out}.csv",
    "cypher {count}",
    "list",
    "drop {log}",
    "drop {tree}",
)
# These do not depend on an input.
PLAIN_COMMANDS = ("--version", "server status", "server start", "server env", "demo")

VERBS: dict[str, Callable[[kb.Base, Inputs], Any]] = {
    "read, tree": lambda base, it: kb.read(it["tree_file"]),
    "load, tree": lambda base, it: base.load(it["tree_file"], name=it["tree2"]),
    "ask, tree file": lambda base, it: kb.read(it["tree_file"]).ask("g1"),
    "ask, tree": lambda base, it: base[it["tree2"]].ask("g1"),
    "argue, tree file": lambda base, it: kb.read(it["tree_file"]).argue("g2 given g1"),
    "argue, tree": lambda base, it: base[it["tree2"]].argue("g2 given g1"),
    "explain, tree file": lambda base, it: kb.read(it["tree_file"]).explain("g1"),
    "explain, tree": lambda base, it: base[it["tree2"]].explain("g1"),
    "causes, tree file": lambda base, it: kb.read(it["tree_file"]).causes("g1"),
    "causes, tree": lambda base, it: base[it["tree2"]].causes("g1"),
    "show, tree": lambda base, it: str(base.show(it["tree2"])),
    "browse": lambda base, it: base.browse(open=False),
    "export, tree": lambda base, it: base[it["tree2"]].export(),
    "load, edited tree": lambda base, it: base.load(it["edited_file"], name=it["tree2"], replace=True),
    "load, af": lambda base, it: base.load(it["af_file"], name=it["af2"]),
    "extensions, af file": lambda base, it: kb.read(it["af_file"]).extensions(top=10),
    "extensions, af": lambda base, it: base[it["af2"]].extensions(top=10),
    "load, log": lambda base, it: base.load(it["log_file"], name=it["log2"]),
    "add_facts, log": lambda base, it: base[it["log2"]].add_facts(*shlex.split(it["facts"]), first=0),
    "ask, log": lambda base, it: base[it["log2"]].ask(*shlex.split(it["fault"])),
    "explain, log": lambda base, it: base[it["log2"]].explain(*shlex.split(it["alert"])),
    "predict, log": lambda base, it: base[it["log2"]].predict(steps=3),
    "ground, log": lambda base, it: base[it["log2"]].ground(
        *shlex.split(it["fault"]), since=it["since"], until=it["until"]
    ),
    "trace, log": lambda base, it: base[it["log2"]].trace(),
    "learn, log": lambda base, it: base[it["log2"]].learn(discover=True),
    "backtest, log": lambda base, it: base[it["log2"]].backtest(10),
    "export_facts, log": lambda base, it: base[it["log2"]].export_facts(it["out"] + "2.csv"),
    "loads, log": lambda base, it: base[it["log2"]].loads(),
    "cypher": lambda base, it: base.cypher(*shlex.split(it["count"])),
    "list": lambda base, it: base.list(),
    "take_back, log": lambda base, it: base[it["log2"]].take_back(),
    "drop, tree": lambda base, it: base.drop(it["tree2"]),
}

SURFER = """
0.8::giant_wave. 0.5::strong_current. 0.2::jellyfish.
drowning :- cramp ; submersion.
cramp :- strong_current ; jellyfish.
submersion :- giant_wave, strong_current.
broken_board :- giant_wave.
query(drowning).
"""


def tree_text(events: int) -> str:
    """Gate n has the inputs 2n and 2n + 1, and the inputs past the last gate are basic events."""
    random = Random(events)
    lines = [f"{random.uniform(0.001, 0.1):.4f}: e{n}\nassume not e{n}" for n in range(events, 2 * events)]
    for gate in range(1, events):
        inputs = [f"{'g' if n < events else 'e'}{n}" for n in (2 * gate, 2 * gate + 1)]
        near = max(1, gate // 4)
        while near < events:
            near = 2 * near + random.randrange(2)
        inputs += [f"e{near}"] * (random.random() < 0.1)
        lines.append(f"g{gate} <-> {random.choice([' or ', ' or ', ' and ']).join(inputs)}")
    return "\n".join(lines)


def framework_text(arguments: int) -> str:
    """Attacks run between odd and even arguments, so there is a stable extension."""
    random = Random(arguments)
    attacks = {(a, random.randrange(1 - a % 2, arguments, 2)) for a in range(arguments) for _ in range(3)}
    return "\n".join([*(f"arg(a{a})." for a in range(arguments)), *(f"att(a{a},a{b})." for a, b in sorted(attacks))])


def generated(folder: Path, events: int, facts: int, arguments: int) -> Inputs:
    names = {"tree": f"tree{events}", "log": f"log{facts}", "af": f"af{arguments}"}
    tree, framework = folder / f"{names['tree']}.scm", folder / f"{names['af']}.apx"
    tree.write_text(tree_text(events))
    edited = folder / f"{names['tree']}-edited.scm"
    edited.write_text(tree_text(events) + "\n0.5: spare")
    framework.write_text(framework_text(arguments))
    log, files = outages.write(folder, names["log"], facts)
    alerts = [line.split(",") for line in files[-1].read_text().splitlines()[1:]]
    _, service, _, tick = alerts[len(alerts) // 2]
    return {
        **names,
        **{f"{kind}2": f"{name}-python" for kind, name in names.items()},
        "tree_file": str(tree),
        "edited_file": str(edited),
        "af_file": str(framework),
        "log_file": str(log),
        "facts": shlex.join(map(str, files)),
        "alert": f"'Alert({service}, errors, {tick})'",
        "fault": f"'Fault({service}, {int(tick) - 1})'",
        "since": str(int(tick) - 10),
        "until": str(int(tick) + 10),
        "out": str(folder / f"out{facts}"),
        "count": shlex.quote("MATCH (event:Event) RETURN count(event)"),
    }


def process(program: str, arguments: str) -> Work:
    def work() -> str:
        command = [Path(sys.executable).with_name(program), *shlex.split(arguments)]
        ended = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if ended.returncode:
            raise RuntimeError(f"status {ended.returncode}: {ended.stderr.strip()}")
        return ended.stdout[-1000:]

    return work


def command(template: str, inputs: Inputs) -> Work:
    answers = database.connection().list(inputs["tree"]).answers if "{answer}" in template else []
    explained = next((answer["id"] for answer in answers if answer["command"] == "explain"), "")
    return process("kb", template.format(**inputs, answer=explained))


def verb(name: str, inputs: Inputs) -> Work:
    base = database.connection()
    return lambda: bool(VERBS[name](base, inputs) is not None)


def warm_verbs() -> Work:
    import polars  # noqa: F401

    surfer = kb.read(suite.EXAMPLES / "surfer.scm")
    return lambda: (surfer.explain("drowning"), surfer.argue("drowning"), surfer.causes("drowning"))


def _rows(table: Table, sides: dict[str, list[Side]], options: suite.Options, warm: Side | None = None) -> None:
    for name, row in sides.items():
        timings = [measure(side, limit=options.limit, warm=warm, repeats=1) for side in row]
        for size, timing in zip(SIZES, timings, strict=False):
            table.note_failures(f"{name} ({size})", {"kb": timing})
        grows = len(timings) == len(SIZES) and not any(timing.failure for timing in timings[1:])
        table.line(name[:36], [*map(cell, timings), f"{timings[2].seconds / timings[1].seconds:.1f}x" if grows else ""])


def _against_problog(folder: Path, options: suite.Options) -> int:
    table = Table("The surfer: seconds for a whole process", ["kb", "ProbLog"], {"vs ProbLog": ("ProbLog",)})
    (folder / "surfer.pl").write_text(SURFER)
    calls = {
        "kb": ["ask", str(suite.EXAMPLES / "surfer.scm"), "drowning"],
        "problog": ["-k", "sdd", str(folder / "surfer.pl")],
    }
    rounds = [
        [measure(partial(process, name, shlex.join(call)), limit=options.limit) for name, call in calls.items()]
        for _ in range(1 if options.quick else 3)
    ]
    ours, theirs = (min(side, key=lambda timing: timing.seconds) for side in zip(*rounds, strict=True))
    table.compare("drowning", ours, {"ProbLog": theirs.answer}, _end_alike)
    table.row("ask drowning", ours, {"ProbLog": theirs})
    return table.finish()


def _end_alike(ours: str, theirs: str) -> bool:
    return close(1e-5)(float(ours.split()[-1]), float(theirs.split()[-1]))


def run(options: suite.Options) -> int:
    database.use()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = [generated(folder, *size) for size in list(SIZES.values())[: 1 if options.quick else None]]
        sizes = "; ".join(f"{label}: {size}" for label, size in SIZES.items())
        table = Table(f"Commands: seconds. Basic events, facts and arguments are {sizes}", [*SIZES, "growth"])
        _rows(table, {line: [partial(process, "kb", line)] for line in PLAIN_COMMANDS}, options)
        rehearsal = generated(folder, *(size + 1 for size in SIZES["small"]))
        for line in COMMANDS:
            command(line, rehearsal)()
        _rows(table, {line: [partial(command, line, it) for it in inputs] for line in COMMANDS}, options)
        table.finish()
        table = Table("Python verbs: seconds", [*SIZES, "growth"])
        _rows(table, {name: [partial(verb, name, it) for it in inputs] for name in VERBS}, options, warm_verbs)
        table.finish()
        return _against_problog(folder, options) + one_event.run(options)


if __name__ == "__main__":
    parser = suite.parser(__doc__, needs_data=False)
    suite.add_database_options(parser)
    suite.main(run, parser)
