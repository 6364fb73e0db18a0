"""Where the ground instances of a formula are active in a log, without listing them.

A formula over 7,000 people has 49 million ground effects in each tick, and nearly all are false. The likelihood
needs only two things from it: how many of its coins were tossed for each true event, and how many in all. Both come
from *blocks*: "for these values of some of the effect's arguments, whatever the others, from this tick to that one,
so many coins". A negated cause or a `!=` that the facts do not bind is counted as all cases less the contrary ones,
so a block's weight may be negative.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from kb.budget import Budget
from kb.clm.counting.joins import Floats, Ints, among, codes, distinct, matches, ranges
from kb.clm.counting.log import ALWAYS, Log, ticks_within
from kb.clm.model import Condition, Formula, Term, Variable
from kb.clm.time import Span

# The tick that a cause's lag counts to. No variable of a formula has this name.
ANCHOR = Variable("")
# Nor does any begin like this, and these stand for the rows of the facts that the causes matched.
_ROW = " "


@dataclass(frozen=True, slots=True)
class Bindings:
    """One row for each way in which some conditions hold."""

    variables: tuple[Variable, ...]
    rows: Ints

    def of(self, variables: Iterable[Variable]) -> Ints:
        return self.rows[:, [self.variables.index(variable) for variable in variables]]

    def joined(self, other: Bindings, budget: Budget) -> Bindings:
        if not self.variables and len(self.rows) == 1:
            return other
        shared = [variable for variable in other.variables if variable in self.variables]
        new = [variable for variable in other.variables if variable not in self.variables]
        left, right = matches(self.of(shared), other.of(shared), budget)
        return Bindings((*self.variables, *new), np.hstack([self.rows[left], other.of(new)[right]]))


@dataclass(frozen=True, slots=True)
class Blocks:
    """`keys` holds the effect's arguments in `columns`, which count as in the log's tables: from 1.

    If they were asked for, `rows` has the row in its table of each positive cause that has a time.
    """

    columns: tuple[int, ...]
    keys: Ints
    first: Ints
    last: Ints
    weight: Floats
    rows: Ints


def bindings(conditions: Iterable[Condition], log: Log, budget: Budget, *, with_rows: bool = False) -> Bindings:
    """The ways in which facts fit all of the conditions, read as positive."""
    found = Bindings((), np.zeros((1, 0), np.int64))
    waiting = [
        _fitting(condition, log, Variable(f"{_ROW}{at:09}") if with_rows and condition.lag is not None else None)
        for at, condition in enumerate(conditions)
    ]
    while waiting:
        # Sharing only the tick is nearly a cross product, so shared arguments go first.
        shared = [len({*found.variables} & {*other.variables} - {ANCHOR}) for other in waiting]
        found = found.joined(waiting.pop(shared.index(max(shared))), budget)
    return found


def fitting_rows(condition: Condition, log: Log) -> Ints:
    """The rows of the facts that have the condition's constants, and agree wherever it repeats a variable."""
    table = log.facts[condition.predicate]
    fits = np.ones(len(table), np.bool_)
    for column, (term, type_name) in enumerate(_typed(condition, log), 1):
        if not isinstance(term, Variable):
            fits &= table[:, column] == log.constants[type_name].get(term, -1)
        elif (first := condition.terms.index(term) + 1) != column:
            fits &= table[:, column] == table[:, first]
    return np.flatnonzero(fits)


def _fitting(condition: Condition, log: Log, row: Variable | None = None) -> Bindings:
    columns: dict[Variable, int] = {} if condition.lag is None else {ANCHOR: 0}
    columns |= {term: column for column, term in enumerate(condition.terms, 1) if isinstance(term, Variable)}
    rows = fitting_rows(condition, log)
    values = log.facts[condition.predicate].take(rows, axis=0)[:, list(columns.values())]
    if condition.lag is not None:
        values[:, 0] += condition.lag
    return Bindings((*columns, row), np.column_stack([values, rows])) if row else Bindings((*columns,), values)


def _typed(condition: Condition, log: Log) -> Iterator[tuple[Term, str]]:
    return zip(condition.terms, log.model.predicates[condition.predicate].types, strict=True)


def variable_types(formula: Formula, log: Log) -> dict[Variable, str]:
    conditions = (*formula.causes, formula.effect)
    return {term: type_name for c in conditions for term, type_name in _typed(c, log) if isinstance(term, Variable)}


def substituted(formula: Formula, values: Mapping[Variable, Term]) -> Formula:
    def value(term: Term) -> Term:
        return values.get(term, term) if isinstance(term, Variable) else term

    effect, *causes = (replace(c, terms=tuple(map(value, c.terms))) for c in (formula.effect, *formula.causes))
    pairs = tuple((value(left), value(right)) for left, right in formula.distinct)
    return replace(formula, causes=tuple(causes), effect=effect, distinct=pairs)


def activity(formula: Formula, log: Log, budget: Budget, *, with_rows: bool = False) -> list[Blocks]:
    """The coins that a formula tosses, if all that the log does not state is false."""
    budget.check()
    types = variable_types(formula, log)
    found = bindings((cause for cause in formula.causes if cause.positive), log, budget, with_rows=with_rows)
    repeated = [term for term in formula.effect.terms if formula.effect.terms.count(term) > 1]
    for term in dict.fromkeys([*repeated, *(right for _, right in formula.distinct)]):
        if isinstance(term, Variable) and term not in found.variables:
            found = found.joined(Bindings((term,), np.arange(log.size(types[term]))[:, None]), budget)
    exceptions = [_fitting(cause, log) for cause in formula.causes if not cause.positive]
    exceptions += [_equal(left, right, types, log) for left, right in formula.distinct]
    return [_blocks(formula, part, sign, types, log, budget) for part, sign in _without(found, exceptions, budget)]


def _equal(left: Term, right: Term, types: Mapping[Variable, str], log: Log) -> Bindings:
    variables = tuple(term for term in (left, right) if isinstance(term, Variable))
    if not variables:
        return Bindings((), np.zeros((int(left == right), 0), np.int64))
    numbers = log.constants[types[variables[0]]]
    constants = [numbers.get(term, -1) for term in (left, right) if not isinstance(term, Variable)]
    values = np.array([n for n in constants if n >= 0] if constants else range(len(numbers)), np.int64)
    return Bindings(variables, np.column_stack([values] * len(variables)))


def _without(found: Bindings, exceptions: Sequence[Bindings], budget: Budget) -> Iterator[tuple[Bindings, int]]:
    """Signed parts that add up to the bindings which fit none of the exceptions."""
    budget.check()
    if not exceptions or not len(found.rows):
        yield found, 1
        return
    exception, *rest = exceptions
    if {*exception.variables} <= {*found.variables}:
        kept = found.rows[~among(found.of(exception.variables), exception.rows)]
        yield from _without(replace(found, rows=kept), rest, budget)
    else:
        yield from _without(found, rest, budget)
        yield from ((part, -sign) for part, sign in _without(found.joined(exception, budget), rest, budget))


def _blocks(
    formula: Formula, found: Bindings, sign: int, types: Mapping[Variable, str], log: Log, budget: Budget
) -> Blocks:
    lags = [cause.lag for cause in formula.causes if cause.lag is not None]
    earliest = log.start + max(lags, default=0)
    if ANCHOR in found.variables:
        row = np.flatnonzero(found.of([ANCHOR])[:, 0] >= earliest)
        first = found.of([ANCHOR])[row, 0]
        last = first + formula.width - 1
    else:
        # Every tick anchors a window, so each place in the window gives one endless block.
        begin = np.full(len(found.rows), earliest)
        row, first = ranges(begin, begin + formula.width, budget)
        last = np.full(len(row), ALWAYS[1])
    keys = {}
    for column, (term, type_name) in enumerate(_typed(formula.effect, log), 1):
        if not isinstance(term, Variable):
            keys[column] = np.full(len(row), log.constants[type_name][term])
        elif term in found.variables:
            keys[column] = found.of([term])[row, 0]
    unbound = types.keys() - {*found.variables, *formula.effect.terms}
    weight = sign * math.prod(float(log.size(types[variable])) for variable in unbound)
    table = np.array(list(keys.values()), np.int64).reshape(len(keys), len(row)).T
    rows = found.of(Variable(name) for name in sorted(v.name for v in found.variables if v.name.startswith(_ROW)))[row]
    return Blocks(tuple(keys), table, first, last, np.full(len(row), weight), rows)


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


def coins_within(active: Iterable[Blocks], predicate: str, spans: Sequence[Span], log: Log) -> float:
    """How many coins are tossed for all ground events in these spans."""
    return sum(
        float(b.weight @ ticks_within(spans, b.first, b.last)) * breadth(predicate, b.columns, log) for b in active
    )


def reached(active: Iterable[Blocks], predicate: str, spans: Sequence[Span], log: Log, budget: Budget) -> Ints:
    """The ground events in these spans that lie in some block, as a table like the log's."""
    types = log.model.predicates[predicate].types
    names = [ANCHOR, *(Variable(str(column)) for column in range(1, len(types) + 1))]
    tables = [np.zeros((0, len(names)), np.int64)]
    for blocks in active:
        for low, high in spans:
            row, ticks = ranges(np.maximum(blocks.first, low), np.minimum(blocks.last, high) + 1, budget)
            found = Bindings(tuple(names[c] for c in (0, *blocks.columns)), np.column_stack([ticks, blocks.keys[row]]))
            for name, type_name in zip(names[1:], types, strict=True):
                if name not in found.variables:
                    found = found.joined(Bindings((name,), np.arange(log.size(type_name))[:, None]), budget)
            tables.append(found.of(names))
    return distinct(np.vstack(tables))[0]
