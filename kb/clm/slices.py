"""The likeliest history of a whole database, a slice of time after another, so that memory stays bounded.

In a quiet model (see `quiet`) the search grounds only around the observations, and its region falls into parts that
share no unknown event. Parts that have no opened event in common are independent problems, so their best histories
together are the best of the whole. A part is put aside once it lies well before the end of its slice. Should a later
one reach into it after all, the two are searched again together.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from kb.clm.explanation import reach, search_all
from kb.clm.model import Event
from kb.clm.probability import Inquiry
from kb.clm.quiet import quiet_predicates
from kb.clm.search import Found
from kb.clm.worlds import Node
from kb.logic.order import connected

_FACTS_AT_ONCE = 4000


@dataclass(frozen=True, eq=False, slots=True)
class _Part:
    seeds: list[Node]
    true: list[Event]
    last: int


def hypothesised_in_all(inquiry: Inquiry) -> tuple[set[Event], bool]:
    """The unobserved true events of the likeliest history, and whether it is proven the likeliest."""
    whole = replace(search_all(inquiry, 1), roots=())
    if not whole.seeds:
        return set(), True
    if quiet_predicates(inquiry.rules, whole.worlds.setting) is None:
        found = whole.run()
        return {event for event, _ in found.ranked[0][0].true}, found.optimal
    waiting = sorted(whole.seeds, key=lambda node: -node[0].tick)
    seeds: list[Node] = []
    aside: dict[int, _Part] = {}
    finished: set[_Part] = set()
    is_proven = True
    while waiting or seeds:
        # Taking as many new facts as are carried over keeps an incident that never ends from costing quadratic time.
        seeds += [waiting.pop() for _ in range(min(len(waiting), max(_FACTS_AT_ONCE, len(seeds))))]
        found = replace(whole, worlds=inquiry.worlds(), seeds=seeds).run()
        is_proven &= found.optimal
        if met := {aside[key] for node in found.region.opened if (key := _key(node)) in aside}:
            finished -= met
            aside = {key: part for key, part in aside.items() if part not in met}
            seeds = list(dict.fromkeys([*seeds, *(seed for part in met for seed in part.seeds)]))
            continue
        parts, seeds = list(_parts(found, set(seeds))), []
        for part, opened in parts:
            if waiting and part.last + reach(inquiry) >= waiting[-1][0].tick:
                seeds += part.seeds
            else:
                aside.update(dict.fromkeys(map(_key, opened), part))
                finished.add(part)
    return {event for part in finished for event in part.true}, is_proven


def _key(node: Node) -> int:
    """A hash stands for an event, to save memory. The tick is doubled, as Python hashes -1 like -2."""
    predicate, args, tick = node[0]
    return hash((predicate, args, 2 * tick))


def _parts(found: Found, seeds: Collection[Node]) -> Iterator[tuple[_Part, Sequence[Node]]]:
    """The parts that have an unknown event, each with its opened events."""
    region, true = found.region, found.ranked[0][0].true
    scopes = [
        [node, *((c, 0) for link in region.links[node[0]] for c, _ in link.timed if (c, 0) in region.variables)]
        for node in region.opened
    ]

    def is_seed(node: Node) -> bool:
        """An unknown effect of a fact may be all that its part grew from."""
        causes = (cause for link in region.links[node[0]] for cause, _ in link.timed)
        return node in seeds or (node in region.variables and any((cause, 0) in seeds for cause in causes))

    for members in connected(scopes):
        opened = [scopes[at][0] for at in members]
        if any(len(scopes[at]) > 1 or scopes[at][0] in region.variables for at in members):
            own, last = [node for node in opened if is_seed(node)], max(event.tick for event, _ in opened)
            yield _Part(own, [node[0] for node in opened if node in true], last), opened
