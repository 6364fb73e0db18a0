"""How many coins a formula tosses in a log, without listing its ground instances.

A formula over 7,000 people has 49 million ground effects in each tick, and nearly all are false. A likelihood needs
only two things from it: how many of its coins were tossed for each true event, and how many in all. Both come from
*blocks*: "for these values of some of the effect's arguments, whatever the others, from this tick to that one, so many
coins". A negated cause or a `!=` that the facts do not bind is counted as all cases less the contrary ones, so a
block's weight may be negative.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from kb.budget import Budget
from kb.clm.facts.joins import Floats, Ints, codes, distinct, ranges
from kb.clm.facts.relation import Patterns, Relation
from kb.clm.grounding.match import Matches, match
from kb.clm.grounding.templates import FIRST, LAST, templates_of
from kb.clm.learning.log import Blocks, Log, ticks_within
from kb.clm.limits import most_rows
from kb.clm.model import CausalFormula, Term, Variable
from kb.clm.time import ALWAYS, Span


def matched(formula: CausalFormula, log: Log, start: int, budget: Budget) -> Matches:
    """The ways in which a formula's causes hold, if all that the log does not state is false."""
    budget.check()
    [template] = templates_of([formula], log.model, log.number)
    return match(template, log.reading(start, most_rows(budget)))


def variable_types(formula: CausalFormula, log: Log) -> dict[Variable, str]:
    typed = (
        zip(c.terms, log.model.predicates[c.predicate].types, strict=True) for c in (*formula.causes, formula.effect)
    )
    return {term: type_name for pairs in typed for term, type_name in pairs if isinstance(term, Variable)}


def substituted(formula: CausalFormula, values: Mapping[Variable, Term]) -> CausalFormula:
    def value(term: Term) -> Term:
        return values.get(term, term) if isinstance(term, Variable) else term

    effect, *causes = (replace(c, terms=tuple(map(value, c.terms))) for c in (formula.effect, *formula.causes))
    pairs = tuple((value(left), value(right)) for left, right in formula.distinct)
    return replace(formula, causes=tuple(causes), effect=effect, distinct=pairs)


def activity(formula: CausalFormula, log: Log, budget: Budget) -> list[Blocks]:
    """The coins that a formula tosses."""
    lags = [cause.lag for cause in formula.causes if cause.lag is not None]
    circular = [log.circular[formula]] if formula in log.circular else []
    return [*_blocks(formula, 1.0, log.start + max(lags, default=0), log, budget), *circular]


def _blocks(formula: CausalFormula, weight: float, earliest: int, log: Log, budget: Budget) -> Iterator[Blocks]:
    types = variable_types(formula, log)
    bound = {term for cause in formula.causes if cause.positive for term in cause.terms}

    def is_loose(terms: Iterable[Term]) -> bool:
        return any(term in types and term not in bound for term in terms)

    def less(rest: CausalFormula, contrary: CausalFormula) -> Iterator[Blocks]:
        unused = math.prod(log.size(types[one]) for one in types.keys() - variable_types(rest, log).keys())
        yield from _blocks(rest, weight * unused, earliest, log, budget)
        yield from _blocks(contrary, -weight, earliest, log, budget)

    for at, (left, right) in enumerate(formula.distinct):
        if is_loose((left, right)):
            rest = replace(formula, distinct=formula.distinct[:at] + formula.distinct[at + 1 :])
            variable, value = (left, right) if isinstance(left, Variable) else (right, left)
            assert isinstance(variable, Variable)
            is_real = isinstance(value, Variable) or value in log.constants[types[variable]]
            yield from (
                less(rest, substituted(rest, {variable: value}))
                if is_real
                else _blocks(rest, weight, earliest, log, budget)
            )
            return
    for at, cause in enumerate(formula.causes):
        if not cause.positive and is_loose(cause.terms):
            rest = replace(formula, causes=formula.causes[:at] + formula.causes[at + 1 :])
            yield from less(rest, replace(rest, causes=(*rest.causes, replace(cause, positive=True))))
            return
    if any(left == right for left, right in formula.distinct):
        return
    formula = replace(formula, distinct=tuple(pair for pair in formula.distinct if types.keys() & pair))
    found, reading = matched(formula, log, ALWAYS[0], budget), log.reading(ALWAYS[0], most_rows(budget))
    key = found.template.outline.conditions[0].key
    found = found.filled([slot for slot in key if key.count(slot) > 1], reading)
    first, last = np.maximum(found.rows[:, FIRST], earliest), found.rows[:, LAST]
    row = (first <= last).nonzero()[0]
    if (first[row] == last[row]).all():
        first, last = first[row], first[row] + formula.width - 1
    else:
        # Every tick of a run opens a window, so each place in the window gives one block.
        owner, late = ranges(0 * row, np.full(len(row), formula.width), most_rows(budget))
        row = row[owner]
        first, last = first[row] + late, last[row] + late
    columns = tuple(column for column, slot in enumerate(key) if column and slot not in found.free)
    yield Blocks(
        columns, found.rows[:, [key[column] for column in columns]][row], first, last, np.full(len(row), weight)
    )


def coins_at(active: Iterable[Blocks], events: Ints) -> Floats:
    """How many coins are tossed for each of these ground events."""
    count = np.zeros(len(events))
    for blocks in active:
        steps = np.column_stack([np.vstack([blocks.keys] * 2), np.concatenate([blocks.first, blocks.last + 1])])
        # An endless block would stretch the codes, and no event lies that far out.
        steps[:, -1] = np.minimum(steps[:, -1], events[:, 0].max(initial=0) + 1)
        when, asked = codes(steps, events[:, [*blocks.columns, 0]])
        order = np.argsort(when, kind="stable")
        level = np.concatenate([[0.0], np.cumsum(np.concatenate([blocks.weight, -blocks.weight])[order])])
        count += level[np.searchsorted(when[order], asked, "right")]
    return count


def breadth(predicate: str, columns: Sequence[int], log: Log) -> float:
    """How many ground events in a tick agree on the arguments in these columns."""
    types = log.model.predicates[predicate].types
    return math.prod(float(log.size(name)) for column, name in enumerate(types, 1) if column not in columns)


def coins_within(
    active: Iterable[Blocks], predicate: str, spans: Sequence[Span], log: Log, trials: Sequence[Blocks] | None = None
) -> float:
    """How many coins are tossed for all ground events in these spans, or only for those in the `trials`."""
    if trials is not None:
        parts = product(active, [_within(blocks, spans) for blocks in trials])
        return sum(_shared(a, b) * breadth(predicate, (*a.columns, *b.columns), log) for a, b in parts)
    return sum(
        float(b.weight @ ticks_within(spans, b.first, b.last)) * breadth(predicate, b.columns, log) for b in active
    )


def _within(blocks: Blocks, spans: Sequence[Span]) -> Blocks:
    asked = Patterns((0,), np.zeros((len(blocks.first), 1), np.int64), blocks.first, blocks.last)
    row, _, first, last = Relation.of_spans((0, span) for span in spans).overlapping(asked)
    return Blocks(blocks.columns, blocks.keys[row], first, last, blocks.weight[row])


def _shared(these: Blocks, those: Blocks) -> float:
    """Over every two blocks that agree on their common columns, the sum of their weights times their common ticks.

    The pairs are not listed. Those blocks add up to a step function for each key, and each of these takes an area.
    """
    if not (len(these.first) and len(those.first)):
        return 0.0
    common = [column for column in these.columns if column in those.columns]
    low, high = those.first.min(), those.last.max() + 1
    asked, steps = (
        np.column_stack(
            [
                np.tile(one.keys[:, [one.columns.index(column) for column in common]], (2, 1)),
                np.concatenate([one.first, one.last + 1]).clip(low, high),
            ]
        )
        for one in (these, those)
    )
    when, wanted = codes(steps, asked)
    order = when.argsort(kind="stable")
    ticks, level = steps[order, -1], np.concatenate([those.weight, -those.weight])[order].cumsum()
    # The level is back at 0 after each key's last step, so one running area serves all keys.
    area = np.append(0.0, (level[:-1] * np.diff(ticks)).cumsum())
    at = when[order].searchsorted(wanted, "right") - 1
    before, after = np.where(at < 0, 0.0, area[at] + level[at] * (asked[:, -1] - ticks[at])).reshape(2, -1)
    return float(these.weight @ (after - before))


def reached(
    active: Iterable[Blocks], cuts: Iterable[Blocks], predicate: str, spans: Sequence[Span], log: Log, budget: Budget
) -> tuple[Ints, Ints]:
    """The ground events in these spans that lie in some block, as runs over which no block of `cuts` begins or ends.

    It gives each run's first event, in a table like the log's, and its number of ticks.
    """
    types, most = log.model.predicates[predicate].types, most_rows(budget)
    tables = [np.zeros((0, 2 + len(types)), np.int64)]
    for blocks in (_within(blocks, spans) for blocks in active):
        table = np.zeros((len(blocks.first), 2 + len(types)), np.int64)
        table[:, [0, *blocks.columns, -1]] = np.column_stack([blocks.first, blocks.keys, blocks.last])
        for column in sorted({*range(1, 1 + len(types))} - {*blocks.columns}):
            row, constants = ranges(0 * table[:, 0], np.full(len(table), log.size(types[column - 1])), most)
            table = table[row]
            table[:, column] = constants
        tables.append(table)
    table = np.vstack(tables)
    runs = Patterns((), table[:, 1:-1], table[:, 0], table[:, -1]).merged()
    openings = [np.column_stack([np.arange(len(runs.first)), runs.first])]
    for blocks in cuts if len(table) else ():
        keys = np.tile(blocks.keys, (2, 1))
        edges = Relation.of_events(distinct(np.column_stack([keys, np.append(blocks.first, blocks.last + 1)]))[0])
        own = runs.values[:, [column - 1 for column in blocks.columns]]
        found = edges.overlapping(Patterns(tuple(range(own.shape[1])), own, runs.first, runs.last), most)
        openings.append(np.column_stack([found.pattern, found.first]))
    run, first = distinct(np.vstack(openings))[0].T
    stop = np.where(np.append(np.diff(run), 1)[: len(run)] == 0, np.roll(first, -1), runs.last[run] + 1)
    return np.column_stack([first, runs.values[run]]), stop - first
