"""The likeliest 20 arguments on stored fault trees, database included, and then the suite in arguments.py.

The questions are the top event, alone and given itself. Their counts are checked against the published ones. The peer
is SCRAM listing the minimal cut sets (`--bdd -l 1000 --no-indent`, to the null device), by wall time. A tree without a
published count is left out, by name, unless `ask` solves it in a second.
"""

from __future__ import annotations

import math
from functools import partial

import arguments
import database
import peers
import suite
import trees
from report import Table, cell
from timing import Work, measure


def with_kb(name: str, question: str, seconds: float = 60) -> Work:
    model = database.fresh(name)

    def work() -> tuple[int | None, bool]:
        answer = model.explain(question, top=20, timeout=seconds)
        return answer.count_for, answer.proven

    return work


def is_published(count: int | None, published: str) -> bool:
    if count is None or published.isdecimal():
        return count == int(float(published))
    return math.isclose(count, float(published), rel_tol=0.01)


def run(options: suite.Options) -> int:
    database.use()
    base, limit = database.connection(), suite.our_limit(options)
    base.load(suite.EXAMPLES / "surfer.scm")
    warm = partial(with_kb, "surfer", "submersion given drowning")
    # The server's compiler needs some questions to reach its pace.
    for _ in range(2 if options.quick else 20):
        warm()()
    table = Table("Cut sets: seconds for explain(top=20)", ["kb", "SCRAM"], {"vs SCRAM": ("SCRAM",)})
    small = [tree for tree in trees.small(options) if tree.cut_sets]
    for tree in [*small[: 1 if options.quick else None], *trees.industrial(options)]:
        if not tree.cut_sets:
            asked = measure(partial(peers.with_kb, tree.path, tree.top), limit=1, warm=peers.warm_kb, repeats=1)
            if asked.failure:
                table.line(tree.name, [], f"left out: ask gives {cell(asked)}")
                continue
        base.load(tree.path)
        scram = measure(partial(trees.scram_cut_sets, tree), limit=options.limit)
        for question in [tree.top] if tree in small else [tree.top, f"{tree.top} given {tree.top}"]:
            name = f"{tree.name}: {question}"
            ours = measure(partial(with_kb, tree.name, question, limit), limit=limit, warm=warm, repeats=2)
            count, proven = ours.answer or (None, True)
            if tree.cut_sets and not ours.failure:
                table.check(name, is_published(count, tree.cut_sets), f"published {tree.cut_sets}, and kb {count}")
            remarks = ["uncounted" if count is None else f"{count:,}", *["(published)"] * bool(tree.cut_sets)]
            remarks += ["order unproven"] * (not proven) + ["OVER 2 s"] * (ours.seconds > 2)
            table.row(name, ours, {"SCRAM": scram}, " ".join(remarks), counts=tree not in small)
    return table.finish() + arguments.run(options)


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__))
