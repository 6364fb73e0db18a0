"""A model's formulas made ready to match.

A *template* stands for all the formulas that differ only in their predicates, constants, lags and probabilities, so
that thousands of learned formulas are a few joins. A match is a row of *slots*. It starts as its formula's blank row,
which holds the predicates and constants, and joins fill in the variables.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from kb.clm.facts.joins import Floats, Ints, Mask
from kb.clm.facts.numbering import Numbering
from kb.clm.facts.relation import Relation
from kb.clm.grounding.laws import Law, laws_of
from kb.clm.model import CausalFormula, CausalLogicModel, Kind, Term, Variable
from kb.clm.time import ALWAYS

# The slots that every match has: which seed and which formula it came from, the first and last tick at which its window
# may open, and a zero to pad keys with.
SEED, MEMBER, FIRST, LAST, ZERO = range(5)
# The value of a slot that nothing has bound.
ANY = -1

# The number of a constant of some type, or with the type None that of a predicate.
Encoder = Callable[[str | None, str], int]


class Slots(NamedTuple):
    """A condition of a template. `key` has the slot of its predicate and of each argument.

    `fact` is the slot for the row of the relation that the condition matched.
    """

    key: tuple[int, ...]
    fact: int
    positive: bool
    kind: Kind


class Outline(NamedTuple):
    """What the formulas of a template share. The effect is condition 0, and `types` has each variable's slot."""

    conditions: tuple[Slots, ...]
    distinct: tuple[tuple[int, int], ...]
    types: tuple[tuple[int, str], ...]
    is_law: bool
    is_ordered: bool


@dataclass(frozen=True, eq=False)
class Template:
    """`formulas`, `blank`, `lags` and `widths` have a row for each member. The effect and static causes have lag 0."""

    outline: Outline
    formulas: Ints
    blank: Ints
    lags: Ints
    widths: Ints

    @cached_property
    def types(self) -> dict[int, str]:
        return dict(self.outline.types)

    @cached_property
    def timed(self) -> list[int]:
        """The positions of the causes that have a time."""
        return [at for at, one in enumerate(self.outline.conditions) if at and one.kind != "static"]

    @cached_property
    def predicates(self) -> list[set[int]]:
        """For each condition, the predicates that the members have there."""
        return [set(self.blank[:, one.key[0]].tolist()) for one in self.outline.conditions]

    @cached_property
    def members(self) -> list[Relation]:
        """For each condition, the members by their keys there."""
        always = [np.full(len(self.blank), end) for end in ALWAYS]
        return [Relation(self.blank[:, one.key], *always) for one in self.outline.conditions]

    def only(self, which: Mask) -> Template:
        blank = self.blank[which]
        blank[:, MEMBER] = np.arange(len(blank))
        return Template(self.outline, self.formulas[which], blank, self.lags[which], self.widths[which])


def templates_of(
    formulas: Iterable[CausalFormula], model: CausalLogicModel, encode: Encoder, first: int = 0
) -> list[Template]:
    """The templates of some formulas, which are numbered from `first`."""
    members: dict[Outline, list[tuple[int, list[int], list[int], int]]] = defaultdict(list)
    for number, formula in enumerate(formulas, first):
        outline, blank = _compiled(formula, model, encode)
        blank[MEMBER] = len(members[outline])
        members[outline].append((number, blank, [0, *(cause.lag or 0 for cause in formula.causes)], formula.width))
    return [
        Template(outline, *(np.array(column, np.int64) for column in zip(*rows, strict=True)))
        for outline, rows in members.items()
    ]


def _compiled(formula: CausalFormula, model: CausalLogicModel, encode: Encoder) -> tuple[Outline, list[int]]:
    blank = [0, 0, *ALWAYS, 0]
    slots: dict[Term, int] = {}
    types: dict[int, str] = {}

    def slot(term: Term, type_name: str | None) -> int:
        if term not in slots:
            blank.append(ANY if isinstance(term, Variable) else encode(type_name, term))
            if isinstance(term, Variable):
                slots[term], types[len(blank) - 1] = len(blank) - 1, type_name or ""
        return slots.get(term, len(blank) - 1)

    conditions = []
    for condition in (formula.effect, *formula.causes):
        predicate = model.predicates[condition.predicate]
        key = (slot(predicate.name, None), *map(slot, condition.terms, predicate.types))
        blank.append(ANY)
        conditions.append(Slots(key, len(blank) - 1, condition.positive, predicate.kind))
    distinct = []
    for left, right in formula.distinct:
        type_name = types[slots.get(left) or slots[right]] if left in slots or right in slots else ""
        distinct.append((slot(left, type_name), slot(right, type_name)))
    is_law, is_ordered = isinstance(formula, Law), isinstance(formula, Law) and formula.ordered
    return Outline(tuple(conditions), tuple(distinct), tuple(types.items()), is_law, is_ordered), blank


class CompiledModel:
    """A model's templates, each formula's figures as arrays, and which predicates lead to which. All go by number.

    `formulas` are the model's own, and after them the laws of its states. `templates` has only the model's own.
    """

    def __init__(self, model: CausalLogicModel) -> None:
        self.model, self._numbering = model, Numbering(model)
        self.formulas = formulas = [*model.formulas, *laws_of(model)]
        self.templates = templates_of(model.formulas, model, self._encode)
        # A signal's value ends only as another starts, whatever prior its end was given.
        is_idle = [
            not one.causes and self._numbering.is_implied[self._numbering[one.effect.predicate]] for one in formulas
        ]
        self.coins: Floats = np.where(is_idle, 0.0, [formula.coin for formula in formulas])
        self.produces: Mask = np.array([formula.effect.positive for formula in formulas], np.bool_)
        # Whether each cause is positive, padded to the greatest number of causes.
        self.signs = np.ones((len(formulas), max([1, *(len(formula.causes) for formula in formulas)])), np.bool_)
        self.causes: dict[int, set[int]] = defaultdict(set)
        self.same_tick: dict[int, set[int]] = defaultdict(set)
        self._starting: dict[int, set[int]] = defaultdict(set)
        for number, formula in enumerate(formulas):
            for at, cause in enumerate(formula.causes):
                self.signs[number, at] = cause.positive
                graphs = [self.causes] * (cause.lag is not None) + [self.same_tick] * (cause.lag == 0)
                for graph in graphs + [self._starting] * (
                    cause.lag == 0 and cause.positive and formula.effect.positive
                ):
                    graph[self._numbering[formula.effect.predicate]].add(self._numbering[cause.predicate])

    def _encode(self, _: str | None, name: str) -> int:
        return int(self._numbering.numbers([name])[0])

    @cached_property
    def with_laws(self) -> list[Template]:
        """The templates of all the formulas."""
        own = len(self.model.formulas)
        return [*self.templates, *templates_of(self.formulas[own:], self.model, self._encode, own)]

    @cached_property
    def recurring(self) -> Mask:
        """The predicates whose events can lead to others of their own, as a fault that persists does."""
        return self._on_cycles(self.causes)

    @cached_property
    def cyclic(self) -> Mask:
        """Those that can cause others of their own within one tick."""
        return self._on_cycles(self._starting)

    def _on_cycles(self, causes: Mapping[int, set[int]]) -> Mask:
        # Strip the predicates that no other leads to or from. What is left lies on a cycle, or between two.
        left = {one for one in causes if causes[one]}
        while left != (
            kept := {one for one in left.intersection(chain(*map(causes.__getitem__, left))) if causes[one] & left}
        ):
            left = kept
        return np.isin(np.arange(len(self.model.predicates)), list(left))

    @cached_property
    def allows_anything(self) -> bool:
        """Whether any values of any events are possible: nothing is certain, and everything has a prior."""
        priors = (formula for formula in self.model.formulas if not formula.causes and formula.coin)
        primed = {prior.effect.predicate for prior in priors if _is_general(prior.effect.terms)}
        timed = {name for name, predicate in self.model.predicates.items() if predicate.kind != "static"}
        return timed <= primed and bool((self.coins < 1).all())


def _is_general(terms: Sequence[Term]) -> bool:
    return len({term for term in terms if isinstance(term, Variable)}) == len(terms)
