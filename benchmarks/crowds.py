"""A stored brawl of 1,000 people over 100 ticks with 200 observed events, and again with ten times the uninvolved.

Twenty-five groups of four are sampled apart, and eight of each group's punches and falls are observed, at random. The
rest of the people are only declared. The memory is the peak of our process, without the server.
"""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path
from random import Random

import database
import grounding
import suite
from report import Table, cell
from timing import Work, measure

GROUP = 4
SEEN = 8


def observed(groups: int, ticks: int) -> list[str]:
    random, facts = Random(0), []
    ground = grounding.ground(grounding.example("brawl"), {"Person": list(map(str, range(GROUP)))}, ticks)
    for group in range(groups):
        values = grounding.sample(ground, random)
        for event in random.sample([one for one in ground if values[one] and one.predicate != "Angry"], SEEN):
            people = ", ".join(f"p{group * GROUP + int(member)}" for member in event.args)
            facts.append(f"{event.predicate}({people}, {event.tick})")
    return facts


def explained(name: str, seconds: float) -> Work:
    model = database.fresh(name)

    def work() -> str:
        answer = model.explain(timeout=seconds)
        return f"{len(answer.explanations[0].hypothesised)} hypothesised, {'' if answer.optimal else 'not '}proven best"

    return work


def run(options: suite.Options) -> int:
    database.use()
    groups, ticks, people = (2, 20, 50) if options.quick else (25, 100, 1000)
    facts, involved = observed(groups, ticks), groups * GROUP
    punches = sum(fact.startswith("Punch") for fact in facts)
    table = Table(
        f"A stored brawl: {punches} punches and {len(facts) - punches} falls", ["seconds", "peak MB", "growth"]
    )
    crowds = {"warm-up": (2, ["Punch(p0, p1, 2)"]), "crowd": (people, facts)}
    crowds["larger-crowd"] = involved + 10 * (people - involved), facts
    with tempfile.TemporaryDirectory() as folder:
        for name, (size, events) in crowds.items():
            model, stated = Path(folder, f"{name}.clm"), Path(folder, f"{name}.facts")
            model.write_text(grounding.example_text("brawl"))
            stated.write_text("\n".join([*(f"Employee(p{number})" for number in range(size)), *events]))
            database.connection().load(model, replace=True).add_facts(stated)
    first = None
    for name in ("crowd", "larger-crowd"):
        ours = measure(partial(explained, name, 60), limit=65, warm=partial(explained, "warm-up", 60))
        first, label = first or ours, f"{crowds[name][0]:,} people, {ticks} ticks"
        growth = "" if ours.failure or first.failure else f"{ours.seconds / first.seconds:.2f}x"
        table.note_failures(label, {"kb": ours})
        table.line(label, [cell(ours), f"{ours.memory / 1e6:.0f}", growth], ours.answer or "")
    return table.finish()


if __name__ == "__main__":
    suite.main(run, suite.parser(__doc__, needs_data=False))
