"""The types of event that formulas are discovered between.

In `Alarm(Device, Code, Time)` the device is a *subject*: a formula holds for any device. The code is a *label*: it
says what happened, each code has causes of its own, and formulas name it as a constant. An event type is a predicate
with its label, if it has one. A type of few constants is taken for a label when the last event about a subject
tells which constant comes next, other than by repeating it, or when one constant tends to come before another. Two
constants are too few to show the first, and cheap to tell apart, so such a type needs no evidence. Where two types
qualify, the label is the one with more evidence for each of its constants.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kb.clm.facts.joins import Ints, codes, distinct, totals
from kb.clm.learning.counting import substituted
from kb.clm.learning.likelihood import VERY_STRONG
from kb.clm.learning.log import Log
from kb.clm.model import CausalFormula, Condition, Term, Variable
from kb.errors import InputError, quoted, unknown
from kb.logic.names import spell, spell_call

MOST_LABELS = 256

_GAPS = [4**n for n in range(17)]


@dataclass(frozen=True, slots=True)
class EventType:
    """`subjects` are the types of all arguments but the one at `position`, which is `label`."""

    predicate: str
    subjects: tuple[str, ...]
    position: int | None = None
    label: str = ""

    def __str__(self) -> str:
        return spell(self.predicate) if self.position is None else spell_call(self.predicate, [spell(self.label)])

    def condition(self, subjects: Sequence[Term]) -> Condition:
        terms = list(subjects)
        if self.position is not None:
            terms.insert(self.position, self.label)
        return Condition(self.predicate, tuple(terms))

    def fits(self, condition: Condition) -> bool:
        if condition.predicate != self.predicate or self.position is None:
            return condition.predicate == self.predicate
        term = condition.terms[self.position]
        return term == self.label or not isinstance(term, str)

    def narrowed(self, formula: CausalFormula) -> CausalFormula:
        """The part of a formula whose effect is of this type."""
        term = None if self.position is None else formula.effect.terms[self.position]
        return substituted(formula, {term: self.label}) if isinstance(term, Variable) else formula

    def among(self, events: Ints, log: Log) -> Ints:
        """Those of its predicate's events that are of this type."""
        if self.position is None:
            return events
        type_name = log.model.predicates[self.predicate].types[self.position]
        return events.compress(events[:, self.position + 1] == log.constants[type_name][self.label], axis=0)

    def subjects_of(self, events: Ints) -> Ints:
        return np.delete(events, [0] if self.position is None else [0, self.position + 1], axis=1)


def event_types(predicates: Sequence[str], labels: Collection[str], log: Log) -> list[EventType]:
    """The event types that occur, given the argument types that are labels."""
    for name in labels:
        if name not in log.constants:
            raise unknown("type", name, log.constants)
    found = []
    for name in predicates:
        types = log.model.predicates[name].types
        positions = [position for position, type_name in enumerate(types) if type_name in labels]
        if len(positions) > 1:
            raise InputError(f"one argument of a predicate can be its label, and {quoted(name)} would have more")
        if not positions:
            found.append(EventType(name, types))
        for position in positions:
            constants, subjects = list(log.constants[types[position]]), types[:position] + types[position + 1 :]
            used = np.unique(log.facts[name][:, position + 1])
            found += [EventType(name, subjects, position, constants[number]) for number in used]
    return found


def find_labels(predicates: Sequence[str], log: Log) -> list[str]:
    """The argument types that the log shows to be labels, at most one for a predicate."""
    signatures = [log.model.predicates[name].types for name in predicates]
    # Events pass between the things that a relation ties, so the event before may be about another of them.
    related = frozenset(name for one in log.model.predicates.values() if one.kind == "static" for name in one.types)
    evidence = {
        name: found / log.size(name)
        for name in sorted({name for types in signatures for name in types})
        if 1 < log.size(name) <= MOST_LABELS
        # A type that is related to itself, or that is all that several predicates speak of, is a subject.
        and all(predicate.types.count(name) < 2 for predicate in log.model.predicates.values())
        and signatures.count((name,)) < 2
        and (
            (found := max(_evidence(name, ignored, predicates, log) for ignored in {related, frozenset[str]()}))
            > VERY_STRONG
            or log.size(name) == 2
        )
    }
    labels: list[str] = []
    for name in sorted(evidence, key=lambda name: -evidence[name]):
        if not any(name in types and {*types} & {*labels} for types in signatures):
            labels.append(name)
    return labels


def _evidence(label: str, ignored: Collection[str], predicates: Sequence[str], log: Log) -> float:
    """The log Bayes factor for "the event before tells the label", against "labels repeat or come at their rates".

    The event before has the same subjects, but for those of the `ignored` types. Distant events dilute the factor,
    so it is that of the gap within which it is strongest.
    """
    families: dict[tuple[str, ...], list[Ints]] = {}
    for number, name in enumerate(predicates):
        types, events = log.model.predicates[name].types, log.facts[name]
        subjects = [column for column, other in enumerate(types, 1) if other != label and other not in ignored]
        value = events[:, types.index(label) + 1] if label in types else np.full(len(events), -1)
        table = np.column_stack([events[:, [*subjects, 0]], np.full(len(events), number), value])
        families.setdefault(tuple(types[column - 1] for column in subjects), []).append(table)
    pairs = []
    for tables in families.values():
        # Within a tick the order is drawn at random, or else the constants' own order would pass for a pattern.
        table = np.random.default_rng(0).permutation(np.vstack(tables))
        table = table[np.argsort(codes(table[:, :-2])[0], kind="stable")]
        before, after = table[:-1], table[1:]
        same_subject = (before[:, :-3] == after[:, :-3]).all(axis=1)
        kept = same_subject & (after[:, -1] >= 0) & (after[:, -1] != before[:, -1])
        gap = after[kept, -3] - before[kept, -3]
        pairs.append(np.column_stack([gap, after[kept, -2], before[kept, -2:], after[kept, -1]]))
    successions = np.vstack(pairs)
    successions = successions[np.argsort(successions[:, 0])]
    closest = [successions[:count, 1:] for count in np.unique(np.searchsorted(successions[:, 0], _GAPS, "right"))]
    return max(max(_succession(some, log.size(label)), _precedence(some, log.size(label))) for some in closest)


def _precedence(successions: Ints, size: int) -> float:
    """The log Bayes factor for "of two labels one tends to come first", against "either order is as likely"."""
    before, after = successions[successions[:, 0] == successions[:, 1], 2:].T
    counts = np.bincount(before * size + after, minlength=size**2).reshape(size, size)
    pairs = np.column_stack([counts[np.triu_indices(size, 1)], counts.T[np.triu_indices(size, 1)]])
    return math.fsum(
        math.lgamma(a + 1) + math.lgamma(b + 1) - math.lgamma(a + b + 2) + (a + b) * math.log(2)
        for a, b in pairs[pairs.any(axis=1)].tolist()
    )


def _succession(successions: Ints, size: int) -> float:
    """The log Bayes factor from rows of a predicate, the predicate and label before it, and its own label."""
    cells, where = distinct(successions)
    counts = np.bincount(where).astype(np.float64)
    total = 0.0
    for predicate in np.unique(cells[:, 0]):
        own = cells[:, 0] == predicate
        contexts, context = distinct(cells[own, 1:3])
        table = totals(context * size + cells[own, 3], counts[own], len(contexts) * size).reshape(-1, size)
        total += _dependence(table, np.arange(size) != contexts[:, 1:])
    return total


def _dependence(counts: np.typing.NDArray[np.float64], possible: np.typing.NDArray[np.bool_]) -> float:
    """How much better a Dirichlet for each row explains a table than one set of rates for all rows does."""
    rates = counts.sum(axis=0) + 0.5
    for _ in range(20):
        rates = (counts.sum(axis=0) + 0.5) / (counts.sum(axis=1) / (possible @ rates) @ possible + 1e-9)
    shared = (rates / (possible @ rates)[:, None])[counts > 0]
    seen, weight = counts[counts > 0], float(counts.shape[1])
    apart = sum(math.lgamma(n + weight * p) - math.lgamma(weight * p) for n, p in zip(seen, shared, strict=True))
    apart += sum(math.lgamma(weight) - math.lgamma(weight + n) for n in counts.sum(axis=1))
    return float(apart - seen @ np.log(shared))


def named(text: str, types: Sequence[EventType]) -> frozenset[EventType]:
    """The event types that a user means by `*`, a predicate, `Predicate(label)` or a bare label."""
    names: Mapping[EventType, set[str]] = {
        own: {"*", own.predicate, spell(own.predicate), str(own)}
        | ({own.label, spell(own.label), f'"{own.label}"', f'{own.predicate}("{own.label}")'} if own.label else set())
        for own in types
    }
    if found := frozenset(own for own in types if text in names[own]):
        return found
    raise unknown("type of logged event", text, {name for own in types for name in names[own]})
