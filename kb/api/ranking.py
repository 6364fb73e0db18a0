"""`causes` on a causal logic model: from the targets as a user names them to the ranked result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from kb.clm.facts.evidence import Evidence
from kb.clm.facts.joins import Ints
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits, most_rows, refusing
from kb.clm.model import CausalFormula, CausalLogicModel, Condition, Event, Predicate, Variable
from kb.clm.quality import Quality
from kb.clm.queries.causes.course import Course, GroundVariable
from kb.clm.queries.causes.ranking import rank
from kb.clm.queries.causes.targets import Trouble, trouble
from kb.errors import InputError, Place, option, quoted, unknown
from kb.logic.formula import Atom
from kb.logic.names import checked
from kb.logic.question import Question
from kb.logic.syntax import parse_formula
from kb.logic.words import listing
from kb.views.scope import scope
from kb.views.suspects import RankedCauses, ranked_causes

# The type of the values of a target that the model does not declare.
_UNKNOWN = "unknown text"
# Such a target changes by itself with this probability, and as likely within so many ticks of any other change.
_CHANCE, _WINDOW = 0.01, 60


def ranked(
    name: str, compiled: CompiledModel, evidence: Evidence, targets: Sequence[str], top: int | None, limits: Limits
) -> RankedCauses:
    if not targets:
        raise InputError("name at least one target: an event, or a variable")
    if evidence.facts.span is None:
        raise InputError(f"there are no facts: add some, or name a file of them with {option('facts')}")
    model, most = compiled.model, most_rows(limits.budget)
    strangers = [one for one in targets if one in model.predicates and model.predicates[one].types == (_UNKNOWN,)]
    for stranger in strangers:
        if stranger not in evidence.facts.sizes:
            raise unknown("variable", stranger, set(_variables(model)) - set(strangers), Place("target"))
    with refusing(f"A later {option('since')} needs fewer."):
        course = Course(evidence, evidence.numbering.rows([]), most)
        troubles = [trouble(course, _target(model, text)) for text in dict.fromkeys(targets)]
        hidden, quality = _hypothesised(compiled, evidence, troubles, limits)
        suspects = rank(Course(evidence, hidden, most) if len(hidden) else course, troubles, limits)
    notes = [f"The model does not know {listing(strangers)}, so any variable may be a cause."] * bool(strangers)
    onsets = listing([model.spell(one.event) for one in troubles])
    return RankedCauses(
        model=name,
        question=", ".join(targets),
        reading=f"What departed from the model, upstream of {onsets}?",
        notes=tuple(notes),
        complete=top is None or len(suspects) <= top,
        quality=quality,
        scope=scope(evidence),
        **ranked_causes(model, suspects[:top]),
    )


def _variables(model: CausalLogicModel) -> list[str]:
    return [name for name, one in model.predicates.items() if one.kind != "static" and not one.is_change]


def _call(model: CausalLogicModel, text: str) -> Atom | None:
    """The text as a declared predicate with arguments, unless it is a bare name, whatever characters that holds."""
    if text in model.predicates:
        return None
    try:
        atom = parse_formula(text, "target")
    except InputError:
        return None
    return atom if isinstance(atom, Atom) and atom.call and atom.call.predicate in model.predicates else None


def _target(model: CausalLogicModel, text: str) -> Event | GroundVariable:
    atom = _call(model, text)
    name, terms = atom.call if atom and atom.call else (checked(text, Place("target")), ())
    if name not in model.predicates:
        raise unknown("variable", name, _variables(model), Place("target"))
    predicate = model.predicates[name]
    if predicate.kind == "static" or predicate.context:
        raise InputError(f"{quoted(name)} is only ever a condition, so it has no causes", Place("target"))
    if not predicate.is_change and len(terms) == len(predicate.types) - (predicate.form == "signal"):
        return GroundVariable(name, tuple(term.text for term in terms))
    if atom is None:
        raise InputError(f"{quoted(name)} needs its arguments, as in {predicate}", Place("target"))
    return model.event(atom)


def _hypothesised(
    compiled: CompiledModel, evidence: Evidence, troubles: Sequence[Trouble], limits: Limits
) -> tuple[Ints, Quality]:
    """The hidden events of the likeliest history behind each target, and how far those are proven."""
    events, quality, model = list[Event](), evidence.quality, compiled.model
    if any(one.kind == "open" for one in model.predicates.values()):
        from kb.clm.queries.explain import explain

        for one in troubles:
            query = parse_formula(model.spell(one.event))
            found = explain(compiled, evidence.asking(Question(query=query)), limits, 1).found
            events += evidence.numbering.events(found.true_events)
            quality &= found.quality
    return evidence.numbering.rows(dict.fromkeys(events)), quality


def with_unknown_targets(model: CausalLogicModel, targets: Sequence[str]) -> CausalLogicModel:
    """The model with a signal for each target that it lacks, which a change of any other signal may have caused.

    An alarm that never rang in normal runs is in no recording of them, and so in no model that was learned from those.
    """
    signals = [one for one in model.predicates.values() if one.form == "signal" and not one.context]
    predicates, formulas = dict(model.predicates), list(model.formulas)
    for name in targets if signals else ():
        if name not in predicates and _call(model, name) is None:
            stranger = Predicate(checked(name, Place("target")), (_UNKNOWN,), "logged", "signal")
            predicates |= {one.name: one for one in (stranger, *stranger.changes)}
            effect = Condition(stranger.changes[0].name, (Variable("W"),))
            formulas.append(CausalFormula(_CHANCE, (), effect))
            for signal in signals:
                cause = Condition(signal.changes[0].name, tuple(Variable(f"V{at}") for at in range(len(signal.types))))
                formulas.append(CausalFormula(_CHANCE / len(signals), (cause,), effect, _WINDOW + 1))
    return replace(model, predicates=predicates, formulas=tuple(formulas))
