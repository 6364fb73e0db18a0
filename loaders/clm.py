"""The .clm language: predicates, bands, formulas and the clock. A formula that cannot mean anything is refused here."""

from __future__ import annotations

import math
import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from kb.clm.model import (
    LONGEST_LAG,
    TIME,
    Band,
    CausalFormula,
    CausalLogicModel,
    Condition,
    Kind,
    Predicate,
    Term,
    Variable,
    declared,
    spell_signal,
)
from kb.clm.time import UNITS, Clock, zone_named
from kb.errors import InputError, KbWarning, Place, quoted, unknown
from kb.logic import formula as written
from kb.logic.model import probability
from kb.logic.names import WORD, spell_predicate
from kb.logic.syntax import Source, parse
from kb.logic.words import counted

from .text import read_text

MOST_CONDITIONS = 32

_SLOT = re.compile(r"([^\W\d_][^\W\d]*?)(\d{0,6})(?:([-+]\d{1,9})(?:\.\.(?:\1\2)?([-+]?\d{1,9}))?)?")
_NOTE = re.compile(r'# *(in normal runs [^"]*)$')
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_BAND = re.compile(rf"({_NUMBER})? *\.\. *({_NUMBER})?")


class _Slot(NamedTuple):
    """A time slot such as `T+1..3`. `explicit` says that it has an offset, even of 0."""

    name: str
    first: int
    last: int
    explicit: bool
    place: Place | None


def read(path: Path) -> CausalLogicModel:
    return from_text(read_text(path), str(path))


def from_text(text: str, name: str = "model") -> CausalLogicModel:
    source = Source(text, name)
    lines: list[Any] = parse(source, "clm").children
    predicates: dict[str, Predicate] = {}
    places: dict[str, Place | None] = {}
    settings: dict[str, tuple[str, Place]] = {}
    for line in lines:
        if line.data == "declaration":
            role, form, atom = line.children
            first = _predicate(atom, role, form)
            for predicate in (first, *first.changes):
                if predicates.setdefault(predicate.name, predicate) != predicate:
                    cause = f"{quoted(predicate.name)} is declared already. Facts go in a fact file, not in the model"
                    raise InputError(cause, atom.place)
                places[predicate.name] = atom.place
        elif line.data == "clock":
            keyword, value = line.children
            if keyword in settings:
                raise InputError(f'a model has one "{keyword}" line', source.place(keyword))
            settings[str(keyword)] = (str(value), source.place(value))
    rules = (_formula(source, predicates, *line.children) for line in lines if line.data == "rule")
    formulas = tuple(formula for formula in rules if _has_effect(formula, predicates))
    if not predicates:
        raise InputError("this file declares no predicate", Place(name, 1))
    with_prior = {formula.effect.predicate for formula in formulas if not formula.causes}
    for predicate in predicates.values():
        if predicate.name not in with_prior and _why_no_effect(predicate, predicates) is None:
            variables = tuple(Variable(f"X{number + 1}") for number in range(len(predicate.types)))
            example = CausalFormula(0.01, (), Condition(predicate.name, variables))
            raise InputError(f"{quoted(predicate.name)} needs a prior, such as {example}", places[predicate.name])
    clock = Clock.of(*settings["tick"]) if "tick" in settings else Clock()
    if "zone" in settings:
        if clock.milliseconds is None:
            raise InputError('a zone needs a line such as "tick 1 minute" in the model', settings["zone"][1])
        clock = replace(clock, zone=zone_named(*settings["zone"]))
    start = clock.tick(*settings["start"]) if "start" in settings else None
    bands = _bands(source, predicates, clock, [line.children for line in lines if line.data == "band"])
    return CausalLogicModel(predicates, formulas, clock, start, bands)


def _predicate(atom: written.Atom, role: str | None, form: str | None) -> Predicate:
    """`role` is the word `logged` or `context`, and `form` the word `state` or `signal`, where they are written."""
    assert atom.call is not None
    name, terms = atom.call
    for position, term in enumerate(terms):
        if not term.quoted and (not re.fullmatch(WORD, term.text) or term.text[0].isdigit()):
            cause = (
                f"{quoted(term.text)} is no type. A formula starts with its probability, and facts go in a fact file"
            )
            raise InputError(cause, term.place)
        if term.text == TIME and position < len(terms) - 1:
            raise InputError(f"{TIME} must be the last argument, and the only one of its type", term.place)
        if term.text != TIME and term.text.casefold() == TIME.casefold():
            raise InputError(f'write the time as "{TIME}", with that capital', term.place)
    types = tuple(term.text for term in terms if term.text != TIME)
    kind: Kind = "static" if terms[-1].text != TIME else "logged" if role or form == "signal" else "open"
    if (role or form) and kind == "static":
        raise InputError(f"a {form or f'{role} predicate'} needs {TIME} as its last argument", atom.place)
    if form == "signal" and not types:
        example = Predicate(name, ("Level",), kind, "signal")
        raise InputError(f"a signal has its value before its time, as in {example}", atom.place)
    return Predicate(
        name, types, kind, "signal" if form == "signal" else "state" if form else "event", role == "context"
    )


def _bands(
    source: Source, predicates: dict[str, Predicate], clock: Clock, lines: list[Any]
) -> dict[tuple[str, tuple[str, ...]], Band]:
    bands: dict[tuple[str, tuple[str, ...]], Band] = {}
    for subject, numbers in lines:
        if isinstance(subject, written.Atom) and subject.call:
            name, args, place = subject.call.predicate, tuple(term.text for term in subject.call.terms), subject.place
        else:
            name, args, place = source.unquoted(subject), (), source.place(subject)
        if name not in predicates:
            raise unknown("signal", name, (p.name for p in predicates.values() if p.form == "signal"), place)
        if predicates[name].form != "signal":
            raise InputError(f"only a signal has a band, and {quoted(name)} is not declared as one", place)
        if args and len(args) != (needed := len(predicates[name].types) - 1):
            cause = f"a band leaves out the value and the time, so {quoted(name)} takes {counted(needed, 'argument')}"
            raise InputError(f"{cause} here", place)
        if (name, args) in bands:
            raise InputError(f"{spell_signal(name, args)} has a band already", place)
        bands[name, args] = _band(str(numbers), clock, source.place(numbers))
    return bands


def _band(text: str, clock: Clock, place: Place) -> Band:
    text, _, per = text.partition(" per ")
    if per and per not in ("tick", *(UNITS if clock.milliseconds else ())):
        raise InputError("a counter's band is per tick or, in a model with a tick line, per second or the like", place)
    ends = _BAND.fullmatch(text.strip())
    if not ends or not any(ends.groups()) or any(math.isinf(float(end)) for end in ends.groups() if end):
        raise InputError("a band looks like 0.1..0.8, or like ..0.8 or 0.1.. if it has one end", place)
    band = Band(float(ends[1] or "-inf"), float(ends[2] or "inf"), per or None)
    if band.high < band.low:
        raise InputError("this band ends before it starts", place)
    return band


def _why_no_effect(predicate: Predicate, predicates: dict[str, Predicate]) -> str | None:
    """Why no formula can make a predicate true. Any other predicate needs a prior."""
    name = predicate.state or predicate.name
    starts, ends = (spell_predicate(f"{change} {name}") for change in ("starts", "ends"))
    if predicate.kind == "static":
        return f"{quoted(name)} has no time, so only a fact can make it true"
    if predicate.context:
        return f"{quoted(name)} is context, which is only ever a condition"
    if predicate.form == "state":
        return f"a state changes by starting and ending, so write {starts} or {ends} as the effect"
    if predicate.state and predicates[name].form == "signal" and predicate.form != "starts":
        return f"a signal's value ends when another starts, so only {starts} is an effect"
    return None


def _has_effect(formula: CausalFormula, predicates: dict[str, Predicate]) -> bool:
    """Refuses a formula whose effect can be none. A prior that is merely needless is left out, with a warning."""
    effect = predicates[formula.effect.predicate]
    if (reason := _why_no_effect(effect, predicates)) is None:
        return True
    if formula.causes or not (effect.context or effect.is_change):
        raise InputError(reason, formula.place)
    warnings.warn(f"{formula.place}: this prior does nothing: {reason}.", KbWarning, stacklevel=2)
    return False


def _term(term: written.WrittenTerm) -> Term:
    if term.quoted or re.fullmatch(r"-?\d+(\.\d+)?", term.text):
        return term.text
    if term.text[0].isalpha() and not term.text[0].islower() and re.fullmatch(WORD, term.text):
        return Variable(term.text)
    cause = f"in a formula a variable is capitalised and a constant is quoted: write {quoted(term.text)} in quotes"
    raise InputError(cause, term.place)


def _slot(term: written.WrittenTerm) -> _Slot:
    match = None if term.quoted else _SLOT.fullmatch(term.text.replace(" ", ""))
    if match is None or match[1][0].islower():
        raise InputError("a formula's time looks like T, T-1, T+1 or T+1..5", term.place)
    base, first = int(match[2] or 0), int(match[3] or 0)
    last = first if match[4] is None else int(match[4])
    if last < first:
        raise InputError("this window ends before it starts", term.place)
    return _Slot(match[1] + "1" * bool(match[2]), base + first, base + last, match[3] is not None, term.place)


def _formula(source: Source, predicates: dict[str, Predicate], number: Any, left: Any, right: Any) -> CausalFormula:
    place = source.place(number)
    parts = [*left.children, *([right] if right else [])]
    if parts[-1].data != "literal" or (right is None and len(parts) > 1):
        raise InputError('a formula ends in "->" and one effect, or is the prior of one predicate', place)
    if len(parts) > MOST_CONDITIONS:
        raise InputError(f"a formula may have {MOST_CONDITIONS} conditions", place)
    types: dict[Variable, str] = {}
    conditions = [_condition(predicates, types, *part.children) for part in parts if part.data == "literal"]
    distinct = tuple(_distinct(source, types, part.children) for part in parts if part.data == "distinct")
    *causes, (effect, when) = conditions
    if when is None:
        raise InputError(str(_why_no_effect(predicates[effect.predicate], predicates)), place)
    if not (causes or effect.positive):
        raise InputError("a prior cannot be negated; give the probability that it holds", place)
    timed = [slot for _, slot in causes if slot]
    if not timed and when.last > when.first:
        raise InputError("a window needs a cause with a time to count from", when.place)
    for slot in timed:
        _check_order(slot, when)
    lagged = tuple(replace(cause, lag=when.first - slot.first if slot else None) for cause, slot in causes)
    note = found[1].strip() if (found := _NOTE.search((when.place or place).text)) else ""
    return CausalFormula(
        probability(number, place), lagged, effect, when.last - when.first + 1, distinct, place, note=note
    )


def _condition(
    predicates: dict[str, Predicate], types: dict[Variable, str], negated: Any, atom: written.Atom
) -> tuple[Condition, _Slot | None]:
    predicate, call = declared(predicates, atom)
    terms = tuple(map(_term, call.terms[: len(predicate.types)]))
    slot = None if predicate.kind == "static" else _slot(call.terms[-1])
    uses = list(zip(terms, predicate.types, call.terms, strict=False))
    if slot and not slot.name.endswith("1"):
        uses.append((Variable(slot.name), TIME, call.terms[-1]))
    for term, type_name, mention in uses:
        if isinstance(term, Variable) and types.setdefault(term, type_name) != type_name:
            cause = f"variable {term.name} has two types: {types[term]} before, and {type_name} here"
            raise InputError(cause, mention.place)
    return Condition(predicate.name, terms, negated is None), slot


def _distinct(source: Source, types: dict[Variable, str], sides: list[Any]) -> tuple[Term, Term]:
    tokens = [side.children[0] for side in sides]
    left, right = (_term(written.WrittenTerm(source.unquoted(t), t.type == "STRING", source.place(t))) for t in tokens)
    kinds = {types.get(term, TIME) for term in (left, right) if isinstance(term, Variable)}
    if len(kinds) != 1 or TIME in kinds or left == right:
        cause = '"!=" compares a variable of this formula with a constant, or with another variable of the same type'
        raise InputError(cause, source.place(tokens[0]))
    return left, right


def _check_order(cause: _Slot, effect: _Slot) -> None:
    if cause.name != effect.name:
        raise InputError("all times in a formula count from one variable, as in T and T+1, or T1 and T2", cause.place)
    if cause.last > cause.first:
        raise InputError("only the effect can have a window", cause.place)
    if cause.first > effect.first:
        raise InputError("this effect comes before its cause", effect.place)
    if cause.first == effect.first and not any(slot.explicit and slot.first == 0 for slot in (cause, effect)):
        raise InputError("an effect follows its cause: write T+1, or T+0 if you mean the same tick", effect.place)
    if effect.last - cause.first > LONGEST_LAG:
        raise InputError(f"an effect may follow its cause by {LONGEST_LAG:,} ticks; use a longer tick", effect.place)
