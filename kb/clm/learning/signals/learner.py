"""`learn --signals`: a signal for each variable, with a band if it is a quantity, and formulas for its changes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from kb.budget import Budget
from kb.clm.learning.learned import Learned, LearnedFormula
from kb.clm.learning.signals.assumed import ANY, any_change, assumed, starts
from kb.clm.learning.signals.dependence import Candidates, Dependence, dependences, telling_values, triggers
from kb.clm.learning.signals.pairs import MOST_OPEN_PAIRS, companions, likely_causes
from kb.clm.learning.signals.recordings import History
from kb.clm.learning.signals.waiting import Waiting, estimate
from kb.clm.model import CausalFormula, CausalLogicModel, Condition, Predicate, Variable
from kb.clm.time import Clock
from kb.errors import option
from kb.logic.words import counted, listing

# The prior of a variable that no recording has, so that its changes are neither ignored nor taken for a sensation.
_UNRECORDED = 0.01
# In how soon a quantity comes back into its band, all quantities together count for so many ticks of its own.
_POOLED = 50


def learn_signals(
    variables: Mapping[str, History], graph: Sequence[tuple[str, str]] | None, clock: Clock, budget: Budget
) -> Learned:
    """A model of these histories. `graph` has the pairs of cause and effect, or is None if they are to be found."""
    unrecorded = sorted({name for pair in graph or () for name in pair} - variables.keys())
    variables = dict(sorted({**variables, **{name: History.unrecorded(name) for name in unrecorded}}.items()))
    notes = [f"No recording has {listing(unrecorded, 5)}, which the graph names."] * bool(unrecorded)
    causes = likely_causes(variables, budget) if graph is None else {name: [] for name in variables}
    for cause, name in sorted(set(graph or ())):
        causes[name] += [cause] * (cause != name)
    candidates = cache(lambda name: Candidates(list(triggers(variables[name]))))
    outside = [Waiting.of(one, "ok") for one in variables.values() if one.band]
    returning = estimate(sum(len(one.came) for one in outside), sum(len(one.ticks) for one in outside))
    formulas: dict[str, list[LearnedFormula]] = defaultdict(list)
    for name, effect in variables.items():
        budget.check()
        fitted = list(_fitted(effect, [candidates(cause) for cause in causes[name]], clock, returning))
        formulas[f"starts {name}"] = [
            replace(one, discovered=graph is None and bool(one.formula.causes)) for one in fitted
        ]
        if graph is None:
            used = {cause.predicate for one in fitted for cause in one.formula.causes}
            causes[name] = [cause for cause in causes[name] if used & {cause, f"starts {cause}"}]
    guesses = list(assumed(variables, causes))
    if graph is None:
        guesses += _open_pairs(variables, causes, notes, budget)
    for guess in guesses:
        own = formulas[guess.effect.predicate]
        if not any(one.text == guess.body and one.probability >= guess.probability for one in own):
            own.append(LearnedFormula(replace(guess, probability=_rounded(guess.probability)), kept="assumed"))
    signals = [
        Predicate(name, ("Level" if one.band else f"{name} text",), "logged", "signal")
        for name, one in variables.items()
    ]
    predicates = {one.name: one for signal in signals for one in (signal, *signal.changes)}
    bands = {(name, tuple[str, ...]()): one.band for name, one in variables.items() if one.band}
    learned = tuple(one for own in formulas.values() for one in own)
    model = CausalLogicModel(predicates, tuple(one.formula for one in learned), clock, bands=bands)
    return Learned(model, learned, sum(one.changes for one in variables.values()), None, tuple(notes))


def _open_pairs(
    variables: Mapping[str, History], causes: Mapping[str, Sequence[str]], notes: list[str], budget: Budget
) -> list[CausalFormula]:
    """Faint formulas for the pairs that the recordings leave open. They carry blame, and explain next to nothing."""
    pairs = companions(variables, budget)
    still = [one for one in variables.values() if not one.changes]
    if len(still) * len(variables) <= MOST_OPEN_PAIRS:
        pairs += [(cause, effect) for effect in still for cause in variables.values() if cause is not effect]
    else:
        notes.append(
            f"{counted(len(still), 'variable')} never changed, so only {option('graph')} can give them causes."
        )
    return [
        any_change(cause, effect, estimate(0, effect.ticks) / len(variables))
        for cause, effect in dict.fromkeys(pairs)
        if cause.name not in causes[effect.name]
    ]


def _rounded(probability: float) -> float:
    """Three digits of the probability or, if it is near 1, two of what it lacks."""
    if probability < 0.9:
        return float(f"{probability:.3g}")
    return round(1 - float(f"{max(1 - probability, 1e-6):.2g}"), 9)


def _fitted(effect: History, causes: Sequence[Candidates], clock: Clock, returning: float) -> Iterator[LearnedFormula]:
    """The formulas and the priors that the recordings give for one variable's changes.

    A quantity has left its band too seldom to show how soon it comes back, so that leans on the rate of `returning`
    of all quantities together.
    """

    def prior(value: str | Variable, probability: float, times: int, ticks: int) -> LearnedFormula:
        note = f"in normal runs that happened by itself {counted(times, 'time')} in {clock.duration(ticks)}"
        formula = CausalFormula(_rounded(probability), (), starts(effect, value), note=note * bool(ticks))
        return LearnedFormula(formula, times, times, kept="assumed" * (not ticks))

    if not effect.values:
        yield LearnedFormula(CausalFormula(_UNRECORDED, (), starts(effect, ANY)), kept="never recorded")
        return
    if effect.is_identifier:
        yield prior(ANY, estimate(effect.changes, effect.ticks), effect.changes, effect.ticks)
        return
    # A quantity has had only as many chances to leave its band as it has readings.
    yield prior(ANY, estimate(0, len(effect.read) if effect.band else effect.ticks), 0, effect.ticks)
    for value in effect.values:
        found, rest = dependences(Waiting.of(effect, value), causes if value in telling_values(effect) else ())
        times, ticks = len(rest.came), len(rest.ticks)
        if effect.band and value == "ok":
            yield prior(value, (times + _POOLED * returning) / (ticks + _POOLED), times, ticks)
        elif times or ticks < effect.ticks / 2:
            yield prior(value, estimate(times, ticks), times, ticks)
        yield from (LearnedFormula(_formula(one, effect, value, clock), one.times, one.times) for one in found)


def _formula(found: Dependence, effect: History, value: str, clock: Clock) -> CausalFormula:
    cause, own, delay, width = found.trigger
    condition = starts(cause, ANY if own is None else own, delay)
    if width is None:
        condition = Condition(cause.name, condition.terms, lag=delay)
    times = f"{counted(found.times, 'time')} of {found.chances:,}"
    note = f"in normal runs it followed within {clock.duration(found.longest + 1)}, {times}"
    return CausalFormula(_rounded(found.probability), (condition,), starts(effect, value), width or 1, note=note)
