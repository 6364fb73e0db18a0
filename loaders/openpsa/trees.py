"""Fault trees in the Open-PSA Model Exchange Format.

A gate or a house event is an equation. A basic event is a background atom that is assumed absent.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from kb.errors import InputError, quoted
from kb.logic.formula import (
    DEEPEST_NESTING,
    FALSE,
    AtLeast,
    Atom,
    Constant,
    Formula,
    Iff,
    Implies,
    Not,
    Xor,
    all_of,
    any_of,
    depth,
)
from kb.logic.model import Background, CausalModel, causal_model

from .elements import Element, read_root
from .expressions import Calculator
from .groups import MOST_COMMON_CAUSES, CommonCauseGroup, common_causes, define_group
from .scopes import Definition, Namespace, Scope
from .units import Units

_UNSUPPORTED = {
    "define-event-tree": "event trees",
    "define-initiating-event": "event trees",
    "define-initiating-event-group": "event trees",
    "define-consequence": "event trees",
    "define-consequence-group": "event trees",
    "define-rule": "event trees",
    "define-substitution": "substitutions",
    "define-alignment": "alignments",
    "define-extern-library": "external libraries",
    "define-extern-function": "external functions",
}


@dataclass
class _Definitions:
    events: Namespace = field(default_factory=Namespace)
    parameters: Namespace = field(default_factory=Namespace)
    group_names: Namespace = field(default_factory=Namespace)
    groups: list[CommonCauseGroup] = field(default_factory=list)


def read(*paths: Path, mission_time: float | None = None) -> CausalModel:
    """The one model that the files make up together. The mission time is in hours."""
    found = _collect(paths)
    events = found.events.definitions
    users = [event for event in events.values() if event.kind == "basic-event"]
    units = Units(found.parameters, [*users, *(group.definition for group in found.groups)])
    calculator = Calculator(found.parameters, units, mission_time)
    equations: dict[str, Formula] = {}
    background: dict[str, Background] = {}
    for name, event in events.items():
        if event.element.tag == "define-gate":
            equations[name] = _gate(event, found.events)
        elif event.element.tag == "define-house-event":
            equations[name] = _house_event(event.element)
        elif event.element.tag == "define-basic-event":
            given = event.element.operands(0, 1)
            background[name] = Background(calculator.probability(given[0], event.scope) if given else None, False)
    labels = {name: event.element.label for name, event in events.items()}
    room = MOST_COMMON_CAUSES
    for group in found.groups:
        causes: dict[str, list[Formula]] = {member.name: [] for member in group.members}
        for cause in common_causes(group, calculator, room):
            if cause.name in events or cause.name in background:
                raise group.definition.element.error(f"needs the name {quoted(cause.name)}, which is taken")
            background[cause.name] = Background(cause.probability, False)
            labels[cause.name] = group.definition.element.label
            room -= 1
            for member in cause.members:
                causes[member.name].append(Atom(cause.name))
        equations.update({member: any_of(atoms) for member, atoms in causes.items()})
    return causal_model(
        equations,
        background,
        attributes={name: {"label": label} for name, label in labels.items() if label},
        places={name: event.element.place for name, event in events.items()},
    )


def _collect(paths: tuple[Path, ...]) -> _Definitions:
    found = _Definitions()
    roots = [read_root(path) for path in paths]
    for root in roots:
        if root.tag not in ("opsa-mef", "open-psa"):
            raise root.error("is not the root of an Open-PSA model, which is <opsa-mef>")
        _define(root, Scope(), found)
    if not found.events.definitions:
        raise InputError("this model defines no event", roots[0].place if roots else None)
    return found


def _define(container: Element, scope: Scope, found: _Definitions) -> None:
    for element in container.content:
        match element.tag:
            case "model-data":
                _define(element, scope, found)
            case "define-fault-tree" | "define-component":
                _define(element, scope.enter(element), found)
            case "define-gate" | "define-basic-event" | "define-house-event":
                if element.text:
                    raise element.error(f"holds the bare text {quoted(element.text)}, where an element belongs")
                found.events.define(element, scope)
            case "define-parameter":
                found.parameters.define(element, scope)
            case "define-CCF-group":
                found.groups.append(define_group(found.group_names.define(element, scope), found.events))
            case "include" | "xi:include":
                raise element.error("is not supported; load the model's files together instead")
            case tag if tag in _UNSUPPORTED:
                raise element.error(f"cannot be read: {_UNSUPPORTED[tag]} are not supported")
            case _:
                raise element.error(f"is not supported inside <{container.tag}>")


def _house_event(element: Element) -> Formula:
    for constant in element.operands(0, 1):
        if constant.tag not in ("constant", "bool"):
            raise constant.error("cannot be the value of a house event, which is a <constant>")
        return Constant(constant.truth())
    return FALSE


def _gate(gate: Definition, events: Namespace) -> Formula:
    formula = _formula(gate.element.operands(1)[0], gate.scope, events)
    if depth(formula) > DEEPEST_NESTING:
        raise gate.element.error(f"nests more than {DEEPEST_NESTING} levels deep; give the parts gates of their own")
    return formula


def _formula(element: Element, scope: Scope, events: Namespace) -> Formula:
    def operands(*counts: int) -> tuple[Formula, ...]:
        return tuple([_formula(operand, scope, events) for operand in element.operands(*counts)])

    match element.tag:
        case "basic-event" | "gate" | "house-event" | "event":
            return Atom(events.find(element, scope).name)
        case "constant":
            return Constant(element.truth())
        case "and":
            return all_of(operands())
        case "or":
            return any_of(operands())
        case "not":
            return Not(operands(1)[0])
        case "nand":
            return Not(all_of(operands()))
        case "nor":
            return Not(any_of(operands()))
        case "xor":
            inputs = operands()
            return Xor(inputs) if len(inputs) > 1 else inputs[0]
        case "imply":
            return Implies(operands(2))
        case "iff":
            return _equivalence(operands())
        case "atleast" | "cardinality":
            return _vote(element, operands())
    raise element.error("is not supported in a formula")


def _equivalence(inputs: tuple[Formula, ...]) -> Formula:
    """The chain `a <-> b <-> c`, which holds when an even number of its inputs are false."""
    if len(inputs) <= 2:
        return Iff(inputs) if len(inputs) == 2 else inputs[0]
    return Xor(inputs) if len(inputs) % 2 else Not(Xor(inputs))


def _vote(element: Element, inputs: tuple[Formula, ...]) -> Formula:
    least = element.count("min")
    most = element.count("max") if element.tag == "cardinality" else len(inputs)
    if least > min(most, len(inputs)):
        raise element.error(f"can never hold: it asks for {least} or more inputs, of at most {min(most, len(inputs))}")
    bounds: list[Formula] = [AtLeast(least, inputs)] if least else []
    if most < len(inputs):
        bounds.append(Not(AtLeast(most + 1, inputs)))
    return all_of(bounds)
