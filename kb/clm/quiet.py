"""A bound that shows most hidden events to be false in the likeliest history, without grounding them.

A model is *quiet* if no unknown event, however many of its causes are active, is likelier to be true than it is to be
false when none is; and if no unknown event can help by preventing another. Then making events true can only pay by
explaining an observation. A search may treat everything outside its region as free to be true, and if the best
history then leaves all of that false, it is the best of the full grounding.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict

from kb.clm.facts.source import Pattern
from kb.clm.rules import Rule, Rules
from kb.clm.setting import Setting


def quiet_predicates(rules: Rules, setting: Setting) -> set[str] | None:
    """None unless the model is quiet. Otherwise, the predicates that stay so even after logged causes."""
    last = setting.last_observed
    unknown = {
        name
        for name, predicate in setting.model.predicates.items()
        if predicate.kind != "static" and any(setting.unknown_spans(name, setting.since, last))
    }
    # For each predicate, the logarithm of the chance that nothing fires: of all formulas, of those that
    # facts alone can activate, and of those that need no event at all.
    misses: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
    for rule in rules.all:
        timed = [rule.causes[at] for at, _ in rule.timed]
        if any(cause.predicate in unknown and not (cause.positive and rule.produces) for cause in timed):
            return None
        if rule.produces and rule.effect.predicate in unknown:
            miss = _most_instances(rule, setting) * math.log1p(-rule.coin) if rule.coin < 1 else -math.inf
            needed = [cause for cause in timed if cause.positive]
            for at, counts in enumerate((True, all(cause.kind == "logged" for cause in needed), not needed)):
                misses[rule.effect.predicate][at] += miss if counts else 0
    if any(-math.expm1(every) > math.exp(unprompted) for every, _, unprompted in misses.values()):
        return None
    return {name for name, (every, logged, _) in misses.items() if -math.expm1(every) <= math.exp(logged)}


def _most_instances(rule: Rule, setting: Setting) -> float:
    """The most ground instances of a formula that one event can have."""
    binding = tuple("" if slot in rule.effect.slots else value for slot, value in enumerate(rule.blank))
    bound = {slot for slot, value in enumerate(binding) if value is not None}
    instances = float(rule.width)
    for cause in rule.order(binding):
        free = {
            slot: kind
            for slot, kind in zip(cause.slots, setting.model.predicates[cause.predicate].types, strict=True)
            if slot not in bound
        }
        if free and cause.kind == "static" and cause.positive:
            [stated] = setting.match([Pattern(cause.predicate, tuple(rule.blank[slot] for slot in cause.slots))])
            keys = (
                tuple(a for a, slot in zip(f.args, cause.slots, strict=True) if slot in bound)
                for f, true in stated
                if true
            )
            instances *= max(Counter(keys).values(), default=0)
        else:
            instances *= math.prod(map(setting.size, free.values()))
        bound.update(free)
    return instances
