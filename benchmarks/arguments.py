"""`argue` on large stored models, and the stable extensions of an ICCMA instance.

- The fault trees nearest to 500 atoms, with every failure assumed absent and the top event observed. The queries are a
  basic event, a gate and the top event. No peer answers these, so only an observed query's verdict is checked.
- A model with 100 pairs of assumptions, each broken by an observation, and so with 2^100 extensions.
- The ICCMA instance, from the stored graph, against its published extensions.
- The solver's part, from a list of attacks to every extension, against clingo. It gets the better of ASPARTIX's
  encoding with the facts parsed beforehand, and the same rules already ground, through its backend.
"""

from __future__ import annotations

import re
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import database
import suite
import trees
from report import Table, cell
from timing import Work, fastest, measure

from kb.api import formats
from kb.argumentation.framework import Framework
from kb.argumentation.stable import Stable
from kb.budget import Budget

ATOMS = 500
PAIRS = 100
INSTANCE = "Medium-result-b1"
SMALL = Framework(("a", "b", "c"), (("b", "a"), ("b", "c"), ("c", "b")))
ENCODING = """
in(X) :- arg(X), not defeated(X).
defeated(X) :- in(Y), att(Y, X).
#show in/1.
"""


def argued(name: str, question: str, seconds: float = 60) -> Work:
    model = database.fresh(name)
    return lambda: model.argue(question, timeout=seconds).verdict


def from_graph(name: str) -> Work:
    model = database.fresh(name)
    return lambda: list(model.extensions())


def with_kb(framework: Framework) -> Work:
    return lambda: list(Stable(framework, Budget.start()).extensions())


def with_clingo(framework: Framework) -> Work:
    import clingo

    names = framework.arguments
    numbers = {name: number for number, name in enumerate(names)}
    facts = [f"arg({number})." for number in numbers.values()]
    facts += [f"att({numbers[attacker]}, {numbers[target]})." for attacker, target in framework.attacks]
    control = clingo.Control(["0"])
    control.add(ENCODING + "\n".join(facts))

    def work() -> list[list[str]]:
        control.ground()
        with control.solve(yield_=True) as models:
            return [[names[atom.arguments[0].number] for atom in model.symbols(shown=True)] for model in models]

    return work


def with_clingo_backend(framework: Framework) -> Work:
    import clingo

    def work() -> list[list[str]]:
        control = clingo.Control(["0"])
        with control.backend() as backend:
            atoms = {name: backend.add_atom() for name in framework.arguments}
            bodies: dict[str, list[int]] = {name: [] for name in atoms}
            for attacker, target in framework.attacks:
                bodies[target].append(-atoms[attacker])
            for name, body in bodies.items():
                backend.add_rule([atoms[name]], body)
        with control.solve(yield_=True) as models:
            return [[name for name, atom in atoms.items() if model.is_true(atom)] for model in models]

    return work


def _questions(options: suite.Options) -> list[tuple[str, str, str, str, str | None]]:
    """Each question's label, model name, model text and question, and its verdict if that is known."""
    models = {tree.name: (tree.top, formats.parse([tree.path])) for tree in trees.industrial(options)}
    found = []
    for name in sorted(models, key=lambda name: abs(len(models[name][1].atoms) - ATOMS))[: 1 if options.quick else 3]:
        top, model = models[name]
        absent = {atom: replace(one, assumed=False) for atom, one in model.background.items()}
        text, random = formats.loader("scm").to_text(replace(model, background=absent)), Random(name)
        for query in (random.choice(sorted(absent)), random.choice(sorted(model.equations.keys() - {top})), top):
            label = f"{name}, {len(model.atoms)} atoms: {query}"
            found.append((label, f"{name}-sound", text, f"{query} given {top}", "entailed" if query == top else None))
    text = "\n".join(f"broken{n} <-> a{n} or b{n}\nassume not a{n}, not b{n}" for n in range(PAIRS))
    given = ", ".join(f"broken{n}" for n in range(PAIRS))
    for query, verdict in (("a0", "possible"), ("a0 xor b0", "entailed"), ("a0 and b0", "refuted")):
        found.append((f"2^{PAIRS} extensions: {query}", "pairs", text, f"{query} given {given}", verdict))
    return found


def _verdicts(options: suite.Options) -> int:
    table, limit = Table("Verdicts: seconds for argue, database included", ["kb"]), suite.our_limit(options)
    database.connection().load(suite.EXAMPLES / "surfer.scm")
    warm = partial(argued, "surfer", "submersion given drowning")
    with tempfile.TemporaryDirectory() as folder:
        for label, name, text, question, verdict in _questions(options):
            if not (path := Path(folder, f"{name}.scm")).exists():
                path.write_text(text)
                database.connection().load(path, replace=True)
            ours = measure(partial(argued, name, question, limit), limit=limit, warm=warm, repeats=2)
            table.compare(label, ours, {"the definition": verdict}, str.__eq__)
            table.row(label, ours, {}, (ours.answer or "") + " OVER 1 s" * (ours.seconds > 1))
    return table.finish()


def _extensions(options: suite.Options) -> int:
    def same(ours: list, theirs: list) -> bool:
        return sorted(map(sorted, ours)) == sorted(map(sorted, theirs))

    table = Table(f"Stable extensions of {INSTANCE}: seconds", ["kb", "clingo"], {"vs clingo": ("clingo",)})
    folder, limit = options.data / "frameworks", suite.our_limit(options)
    listed = re.findall(r"\[([^\[\]]*)\]", (folder / f"{INSTANCE}.EE-ST.out").read_text())
    published = [extension.split(",") for extension in listed]
    framework = formats.parse([folder / f"{INSTANCE}.apx.gz"])
    ours = measure(partial(with_kb, framework), limit=limit, warm=partial(with_kb, SMALL))
    settings = partial(with_clingo_backend, framework), partial(with_clingo, framework)
    theirs = fastest(*settings, limit=options.limit, warm=partial(with_clingo, SMALL))
    table.compare("the solver", ours, {"clingo": theirs.answer, "ICCMA": published}, same)
    table.row("the solver", ours, {"clingo": theirs}, f"{len(ours.answer or ())} extensions")
    database.connection().load(folder / f"{INSTANCE}.apx.gz")
    stored = measure(partial(from_graph, INSTANCE), limit=limit)
    table.compare("the stored graph", stored, {"ICCMA": published}, same)
    table.note_failures("the stored graph", {"kb": stored})
    table.line("from the stored graph", [cell(stored), "", ""], f"{len(stored.answer or ())} extensions")
    return table.finish()


def run(options: suite.Options) -> int:
    database.use()
    return _verdicts(options) + _extensions(options)


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__))
