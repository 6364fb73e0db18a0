"""Walks of a graph: causes before their effects, and the parts that it falls into."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Cycle(Exception):
    """`path` leads from a node, through each one's effect, back to that node."""

    def __init__(self, path: list[Any]) -> None:
        self.path = path

    def __str__(self) -> str:
        names = [str(node) for node in self.path]
        return " -> ".join(names if len(names) <= 12 else [*names[:8], "...", *names[-3:]])


def ancestry(
    roots: Iterable[Node], parents: Callable[[Node], Iterable[Node]], known: Container[Node] = ()
) -> list[Node]:
    """The roots and their ancestors, each after its parents. The search stops at the `known`.

    >>> ancestry("c", {"c": "ab", "b": "a", "a": ""}.__getitem__)
    ['a', 'b', 'c']
    """
    done: dict[Node, None] = {}
    for root in roots:
        if root in done or root in known:
            continue
        path = {root: None}
        pending = [iter(parents(root))]
        while pending:
            for parent in pending[-1]:
                if parent in done or parent in known:
                    continue
                if parent in path:
                    trail = list(path)
                    raise Cycle([parent, *trail[trail.index(parent) :][::-1]])
                if above := parents(parent):
                    path[parent] = None
                    pending.append(iter(above))
                    break
                done[parent] = None
            else:
                pending.pop()
                done[path.popitem()[0]] = None
    return list(done)


def reachable(starts: Iterable[Node], steps: Mapping[Node, Iterable[Node]]) -> set[Node]:
    """The starts, and all that any number of steps lead to. The graph may have cycles.

    >>> sorted(reachable("a", {"a": "b", "b": "ca", "d": "a"}))
    ['a', 'b', 'c']
    """
    found = set(starts)
    pending = list(found)
    while pending:
        for node in steps.get(pending.pop(), ()):
            if node not in found:
                found.add(node)
                pending.append(node)
    return found


def connected(scopes: Sequence[Iterable[Hashable]]) -> Iterator[list[int]]:
    """The positions of the scopes, in groups that have no member in common.

    >>> list(connected(["ab", "cd", "be"]))
    [[0, 2], [1]]
    """
    touching: dict[Hashable, list[int]] = {}
    for at, scope in enumerate(scopes):
        for member in scope:
            touching.setdefault(member, []).append(at)
    is_placed = [False] * len(scopes)
    for first in range(len(scopes)):
        if not is_placed[first]:
            group, is_placed[first] = [first], True
            for at in group:
                for member in scopes[at]:
                    for other in touching.pop(member, ()):
                        if not is_placed[other]:
                            is_placed[other] = True
                            group.append(other)
            yield sorted(group)
