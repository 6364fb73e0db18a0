"""New formulas from a log: a search for each type of event, and one last fit.

What is found are associations in time. A hidden common cause looks just like a link between its effects.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product

import numpy as np
import polars as pl

from kb.budget import Budget
from kb.clm.facts.coverage import Coverage
from kb.clm.facts.joins import Floats
from kb.clm.learning.counting import breadth
from kb.clm.learning.echoes import without_echoes
from kb.clm.learning.either_way import each_way, with_converses
from kb.clm.learning.eligibility import is_signal
from kb.clm.learning.event_types import EventType, event_types, find_labels, named
from kb.clm.learning.fitting import fit_log
from kb.clm.learning.learned import Learned, reasons_for_keeping
from kb.clm.learning.links import Antecedent, LagRange, Shape, canonical, shapes
from kb.clm.learning.log import Log
from kb.clm.learning.periods import covered_together, ladder, resolution, split, started, usual_gap, within_reach
from kb.clm.learning.same_tick import directions
from kb.clm.learning.search import SAME_TICK, FormulaSearch, SearchSpace
from kb.clm.learning.selection import Finding
from kb.clm.learning.smoothing import Smoothing
from kb.clm.learning.tentative import tentative_findings
from kb.clm.model import LONGEST_LAG, CausalLogicModel, Condition
from kb.errors import InputError, option, quoted

CAVEAT = (
    "Discovered formulas are associations in time. They are not causes until someone who knows the field confirms them."
)

_SMOOTHED = "it is tentative, and too rare to fit"

# A forecast must sum over the same-tick causes of an event, which is out of reach when a tick has more ground events.
_MOST_IN_A_TICK = 1e6

Pair = tuple[EventType, EventType]


@dataclass(frozen=True, slots=True)
class SearchOptions:
    """None leaves a setting to the log. A link in `require` or `forbid` reads "CAUSE -> EFFECT"."""

    require: Sequence[str] = ()
    forbid: Sequence[str] = ()
    labels: Sequence[str] | None = None
    longest_lag: int | None = None
    same_tick: bool | None = None
    tentative: bool = True
    held_out: float = 1 / 3
    most_formulas: int = 8000

    def __post_init__(self) -> None:
        if not 0 < self.held_out < 1:
            raise InputError(f"the held-out share must lie between 0 and 1, and {self.held_out:g} does not")
        if self.longest_lag is not None and not 1 <= self.longest_lag <= LONGEST_LAG:
            raise InputError(f"the longest lag must be from 1 to {LONGEST_LAG:,} ticks, and not {self.longest_lag}")
        if self.most_formulas < 1:
            raise InputError(f"the number of formulas must be positive, and not {self.most_formulas}")


def discover(
    model: CausalLogicModel,
    frame: pl.DataFrame,
    coverage: Coverage,
    options: SearchOptions | None = None,
    budget: Budget | None = None,
) -> Learned:
    """The model with the formulas that later facts bear out added to its own, and all of them fitted."""
    options, budget = options or SearchOptions(), budget or Budget.start(math.inf)
    log = started(Log.of(model, frame, coverage))
    predicates, left_out = covered_together(log)
    labels = find_labels(predicates, log) if options.labels is None else options.labels
    types = event_types(predicates, labels, log)
    small = sum(breadth(name, (), log) for name in predicates) <= _MOST_IN_A_TICK
    same_tick = small if options.same_tick is None else options.same_tick
    step = resolution(predicates, log)
    reach, usable = within_reach(options.longest_lag or usual_gap(types, step, log), predicates, log)
    windows = [*([SAME_TICK] if same_tick else []), *ladder(reach, step)]
    space = SearchSpace(with_converses(log), split(usable, predicates, options.held_out, log), windows, step, budget)

    found = _Discovery(types, options, space).run()
    # The formulas for both ways of a relation have one gain, and so stay or go together.
    least = min(sorted((finding.gain for finding in found), reverse=True)[: options.most_formulas], default=0.0)
    found = [finding for finding in found if finding.gain >= least]
    found.sort(key=lambda finding: finding.tentative)
    formulas = (*model.formulas, *(finding.formula for finding in found))
    learned = fit_log(replace(log, model=replace(log.model, formulas=formulas)), budget)
    own = len(model.formulas)
    new = [
        replace(
            result,
            discovered=True,
            tentative=finding.tentative,
            kept=_SMOOTHED if finding.formula.is_held else result.kept,
        )
        for finding, result in zip(found, learned.formulas[own:], strict=True)
        if result.probability or finding.gain == math.inf
    ]
    results = (*learned.formulas[:own], *new)
    notes = [
        CAVEAT,
        f"Lags up to {reach:,} ticks were tried, {'with' if same_tick else 'without'} causes in the same tick, and "
        f"checked on the facts from {model.clock.spell(space.periods[1][0][0])} on.",
        *(
            [
                f"The constants of {', '.join(map(quoted, labels))} count as types of event; "
                f"{option('label')} chooses others."
            ]
            if labels
            else []
        ),
        *([f"Left out, as the log covers too little of them: {', '.join(map(quoted, left_out))}."] if left_out else []),
    ]
    if model.states:
        notes.append(
            "The starts of states were searched like other events, and those of signals only as causes. Their ends, "
            "and conditions that hold while a state does, were left out of the search; those written here are fitted."
        )
    if doubtful := sum(result.tentative for result in new):
        notes.append(
            f"Formulas that the later facts are too few to confirm singly are marked tentative ({doubtful:,}). "
            f"{option('tentative', False)} leaves them out."
        )
    model = replace(learned.model, formulas=tuple(result.formula for result in results))
    return replace(learned, model=model, formulas=results, notes=(*notes, *reasons_for_keeping(results)))


class _Discovery:
    """The searches of all types of event, under the links that the user and the same-tick order rule out."""

    def __init__(self, types: Sequence[EventType], options: SearchOptions, space: SearchSpace) -> None:
        self.types, self.options, self.space = types, options, space
        log = space.log
        self.effects = [
            own for own in types if not (log.model.predicates[own.predicate].context or is_signal(own.predicate, log))
        ]
        self.forbidden = {pair for text in options.forbid for pair in product(*self._sides(text))}
        self.required = {text: self._sides(text) for text in options.require}
        for text, sides in self.required.items():
            if self.forbidden.issuperset(product(*sides)):
                raise InputError(f"the link {quoted(text)} is both required and forbidden")
            if sides[1].isdisjoint(self.effects):
                raise InputError(
                    f"the link {quoted(text)} leads to context or a signal, which discovery takes as given"
                )
        self.at_once: set[Pair] = set()
        self.fitting = cache(self._fitting)
        self.totals = cache(self._totals)

    def run(self) -> list[Finding]:
        """The formulas that the model does not have yet."""
        if SAME_TICK in self.space.windows:
            self.at_once = self._same_tick_pairs()
        found: list[Finding] = []
        smoothing = Smoothing()
        for effect in self.effects:
            search = self._search(effect)
            search.grow()
            if self._may_propagate(effect):
                search.propagate()
            search.refine()
            for causes, effects in self.required.values():
                if effect in effects:
                    search.require(partial(self._has_cause, causes))
            search.selection.weed(held_out=True)
            prior, *others = zip(search.selection.kept, search.selection.findings(), strict=True)
            found += [prior[1], *(finding for candidate, finding in others if candidate.link or not candidate.fixed)]
            if self.options.tentative:
                smoothing.extend(search)
                found += tentative_findings(search)
        seen = {canonical(formula) for formula in self.space.log.model.formulas}
        new = []
        for finding in (*without_echoes(found, self.fitting), *smoothing.borne_out()):
            for formula in each_way(finding.formula):
                if canonical(formula) not in seen:
                    seen.add(canonical(formula))
                    new.append(replace(finding, formula=formula))
        return new

    def _may_propagate(self, effect: EventType) -> bool:
        """Whether a type may cause itself within a tick. A cycle through an inhibitor or a negation has no meaning."""
        instant = ((*f.causes, f.effect) for f in self.space.log.model.formulas if f.is_instant)
        is_negative = any(any(map(effect.fits, own)) and not all(c.positive for c in own) for own in instant)
        return SAME_TICK in self.space.windows and (effect, effect) not in self.forbidden and not is_negative

    def _sides(self, text: str) -> tuple[frozenset[EventType], frozenset[EventType]]:
        cause, arrow, effect = text.partition("->")
        if not arrow:
            raise InputError(f'a link reads "CAUSE -> EFFECT", as in "Deploy -> Alert", and {quoted(text)} does not')
        return named(cause.strip(), self.types), named(effect.strip(), self.types)

    def _fitting(self, condition: Condition) -> list[EventType]:
        return [own for own in self.types if own.fits(condition)]

    def _has_cause(self, causes: frozenset[EventType], link: Antecedent) -> bool:
        return any(causes.intersection(self.fitting(cause)) for cause in link)

    def _totals(self, subjects: tuple[str, ...]) -> dict[Shape, Floats]:
        space = self.space
        return {
            shape: np.array([shape.tossed(space.windows, spans, space.step) for spans in space.periods])
            for shape in shapes(subjects, self.types, space.log, space.budget)
        }

    def _allows(self, effect: EventType, link: Antecedent, window: LagRange) -> bool:
        if window[0] > 0 and not self.forbidden:
            return True
        return all(
            (own, effect) not in self.forbidden and (cause.lag + window[0] > 0 or (own, effect) in self.at_once)
            for cause in link
            if cause.lag is not None
            for own in self.fitting(cause)
        )

    def _search(self, effect: EventType) -> FormulaSearch:
        search = FormulaSearch(effect, self.totals(effect.subjects), partial(self._allows, effect), self.space)
        model = self.space.log.model
        own = [f for f in model.formulas if f.effect.positive and effect.fits(f.effect) and self.space.log.observes(f)]
        prior = canonical(search.selection.kept[0].formula)
        narrowed = [formula for formula in map(effect.narrowed, own) if canonical(formula) != prior]
        search.selection.add(replace(search.measure(formula), fixed=True) for formula in narrowed)
        return search

    def _same_tick_pairs(self) -> set[Pair]:
        gains: defaultdict[Pair, float] = defaultdict(float)
        for effect in self.effects:
            search = self._search(effect)
            search.hold_nothing_out()
            search.grow(rounds=2)
            for link, gain in search.same_tick_gains():
                pair = (self.fitting(link[0])[0], effect)
                if pair not in self.forbidden:
                    gains[pair] = max(gains[pair], gain)
        for cause, effect in gains:
            if any(cause in causes and effect in effects for causes, effects in self.required.values()):
                gains[cause, effect] += 1e12
        return directions(gains, self._own_same_tick_pairs())

    def _own_same_tick_pairs(self) -> Iterator[tuple[EventType | str, EventType | str]]:
        """The model's own. A predicate's name stands for its events that are of no searched type."""
        for formula in self.space.log.model.formulas:
            for cause in formula.causes:
                if cause.lag == 0:
                    yield from product(self._nodes(cause), self._nodes(formula.effect))

    def _nodes(self, condition: Condition) -> Sequence[EventType | str]:
        exact = any(
            own.position is None or condition.terms[own.position] == own.label for own in self.fitting(condition)
        )
        return [*self.fitting(condition), *([] if exact else [condition.predicate])]
