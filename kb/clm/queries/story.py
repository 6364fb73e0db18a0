"""An explanation graph in plain sentences, in order of time. A run of like events is one sentence."""

from __future__ import annotations

from collections.abc import Sequence

from kb.clm.model import CausalLogicModel
from kb.clm.queries.steps import Edge, Step
from kb.logic.names import spell, spell_call
from kb.logic.order import reachable
from kb.logic.words import listing, percent

_MOST_SENTENCES = 24


def story(model: CausalLogicModel, steps: Sequence[Step], edges: Sequence[Edge]) -> str:
    into: dict[int, list[Edge]] = {}
    for edge in edges:
        into.setdefault(edge.effect, []).append(edge)
    runs: list[list[int]] = []
    latest: dict[object, list[int]] = {}
    for at, step in enumerate(steps):
        predicate, args, tick = step.event
        kind = (predicate, args, step.world, step.holds, step.status)
        if kind in latest and steps[latest[kind][-1]].event.tick == tick - 1 and at in into:
            latest[kind].append(at)
        else:
            latest[kind] = [at]
            runs.append(latest[kind])
    runs = [run for run in runs if steps[run[0]].followed or steps[run[0]].status != "observed"]
    # In a long story, what nobody saw matters most, and after it the latest events.
    unseen = [run for run in runs if steps[run[0]].status != "observed"][: _MOST_SENTENCES * 2 // 3]
    told = sorted([*unseen, *[run for run in reversed(runs) if run not in unseen][: _MOST_SENTENCES - len(unseen)]])
    # Within a tick, a state follows from its start.
    told.sort(key=lambda run: (steps[run[0]].event.tick, model.predicates[steps[run[0]].event.predicate].lasts))
    sentences = [_sentence(model, steps, run, into.get(run[0], [])) for run in told]
    effects: dict[int, list[int]] = {}
    for edge in edges:
        effects.setdefault(edge.cause, []).append(edge.effect)
    if len(reachable((at for at in range(len(steps)) if at not in into), effects)) < len(steps):
        sentences.append("Events cannot start each other, so in each such cycle one came with nothing behind it.")
    if len(told) < len(runs):
        sentences.append(f"{len(steps) - sum(map(len, told)):,} more events are in the graph.")
    return " ".join(sentences)


def _sentence(model: CausalLogicModel, steps: Sequence[Step], run: list[int], edges: list[Edge]) -> str:
    step = steps[run[0]]
    where = f"In world {step.world}, " if step.world else ""
    if step.status == "forced":
        return f"{where}{step.text} was {'forced' if step.holds else 'prevented'}."
    words = ("held", "did not hold") if model.predicates[step.event.predicate].lasts else ("happened", "did not happen")
    verb = words[not step.holds]
    if step.status == "hypothesised":
        chance = step.posterior if step.holds or step.posterior is None else 1 - step.posterior
        within = "" if step.exact else " within this graph"
        if chance is not None:
            told = f"{percent(chance)}{within}"
            if step.interval:
                told = " to ".join(map(percent, sorted(end if step.holds else 1 - end for end in step.interval)))
            verb += f" ({told})"
        verb = f"presumably {verb}"
    strongest = sorted(edges, key=lambda edge: -edge.probability)
    causes = [steps[cause] for cause in dict.fromkeys(edge.cause for edge in strongest)]
    named = listing([cause.text if cause.holds else f"the absence of {cause.text}" for cause in causes], 3)
    if causes:
        reason = f" because of {named}" if step.holds else f", as {named} prevented it"
    else:
        reason = " with no earlier event behind it" if step.holds and verb != "held" else ""
    last = steps[run[-1]].event
    name = spell_call(last.predicate, map(spell, last.args)) if last.args else spell(last.predicate)
    lasted = f", and {name} stayed so until {model.clock.spell(last.tick)}" if len(run) > 1 else ""
    return f"{where}{step.text} {verb}{reason}{lasted}."
