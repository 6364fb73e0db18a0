"""The values of Open-PSA's numerical expressions. A random deviate stands for its mean."""

from __future__ import annotations

import math
import operator
import warnings
from collections.abc import Callable, Iterator
from functools import cached_property, reduce

from kb.errors import InputError, KbWarning, quoted
from kb.logic.model import probability
from kb.logic.order import Cycle, ancestry

from . import openpsa_laws as laws
from .openpsa_scopes import Namespace, Scope
from .openpsa_xml import Element

DEFAULT_MISSION_TIME = 8760.0

_UNARY = ("acos", "asin", "atan", "cos", "cosh", "exp", "log", "log10", "sin", "sinh", "tan", "tanh", "sqrt")

# Each function with the numbers of arguments that it can take; none listed means one or more.
_FUNCTIONS: dict[str, tuple[Callable[..., float], tuple[int, ...]]] = {
    **{name: (getattr(math, name), (1,)) for name in (*_UNARY, "ceil", "floor")},
    "pi": (lambda: math.pi, (0,)),
    "neg": (operator.neg, (1,)),
    "abs": (abs, (1,)),
    "add": (lambda *terms: math.fsum(terms), ()),
    "sub": (lambda *terms: reduce(operator.sub, terms), ()),
    "mul": (lambda *terms: math.prod(terms), ()),
    "div": (lambda *terms: reduce(operator.truediv, terms), ()),
    "mod": (lambda left, right: math.fmod(int(left), int(right)), (2,)),
    "pow": (math.pow, (2,)),
    "min": (lambda *terms: min(terms), ()),
    "max": (lambda *terms: max(terms), ()),
    "mean": (lambda *terms: math.fsum(terms) / len(terms), ()),
    "not": (operator.not_, (1,)),
    "and": (lambda *terms: all(terms), ()),
    "or": (lambda *terms: any(terms), ()),
    "eq": (operator.eq, (2,)),
    "df": (operator.ne, (2,)),
    "lt": (operator.lt, (2,)),
    "gt": (operator.gt, (2,)),
    "leq": (operator.le, (2,)),
    "geq": (operator.ge, (2,)),
    "exponential": (laws.exponential, (2,)),
    "GLM": (laws.glm, (4,)),
    "Weibull": (laws.weibull, (4,)),
    "periodic-test": (laws.periodic_test, (4, 5, 11)),
    "uniform-deviate": (lambda lowest, highest: (lowest + highest) / 2, (2,)),
    "normal-deviate": (lambda mean, _: mean, (2,)),
    "lognormal-deviate": (laws.lognormal_mean, (2, 3)),
    "gamma-deviate": (operator.mul, (2,)),
    "beta-deviate": (lambda alpha, beta: alpha / (alpha + beta), (2,)),
}


class Calculator:
    """Works out expressions, and each parameter once, when it is first needed."""

    def __init__(self, parameters: Namespace, mission_time: float | None) -> None:
        if mission_time is not None and not 0 <= mission_time < math.inf:
            raise InputError(f"the mission time is a number of hours, 0 or more, and {mission_time} is not")
        self._parameters = parameters
        self._given_time = mission_time
        self._values: dict[str, float] = {}

    def probability(self, expression: Element, scope: Scope) -> float:
        value = self.value(expression, scope)
        return probability(
            expression.attribute("value") if expression.tag == "float" else repr(value), expression.place
        )

    def value(self, expression: Element, scope: Scope) -> float:
        try:
            value = float(self._compute(expression, scope))
        except ZeroDivisionError:
            raise expression.error("divides by zero") from None
        except OverflowError:
            value = math.inf
        except ValueError as error:
            raise expression.error(f"has no value here: {error}") from None
        if not math.isfinite(value):
            raise expression.error("gives a number that is too large")
        return value

    def _compute(self, expression: Element, scope: Scope) -> float:
        match expression.tag:
            case "float" | "int":
                return expression.number("value")
            case "bool":
                return expression.truth()
            case "parameter":
                return self._parameter(expression, scope)
            case "system-mission-time" | "mission-time":
                if expression.attributes.get("unit", "hours") != "hours":
                    raise expression.error(f"is in hours, not {quoted(expression.attribute('unit'))}")
                return self._mission_time
            case "ite":
                condition, then, otherwise = expression.operands(3)
                return self.value(then if self.value(condition, scope) else otherwise, scope)
            case "switch":
                *cases, otherwise = expression.operands()
                chosen = (then for condition, then in _pairs(cases, "case") if self.value(condition, scope))
                return self.value(next(chosen, otherwise), scope)
            case "histogram":
                lower, *bins = expression.operands()
                weighted = [(self.value(upper, scope), self.value(mass, scope)) for upper, mass in _pairs(bins, "bin")]
                return laws.histogram_mean(self.value(lower, scope), weighted)
        if expression.tag not in _FUNCTIONS:
            raise expression.error("is not supported in an expression")
        function, counts = _FUNCTIONS[expression.tag]
        return function(*[self.value(operand, scope) for operand in expression.operands(*counts)])

    @cached_property
    def _mission_time(self) -> float:
        if self._given_time is not None:
            return self._given_time
        message = f"this model needs a mission time, so {DEFAULT_MISSION_TIME:g} hours (a year) was taken"
        warnings.warn(f"{message}; set another with --mission-time", KbWarning, stacklevel=1)
        return DEFAULT_MISSION_TIME

    def _parameter(self, reference: Element, scope: Scope) -> float:
        wanted = self._parameters.find(reference, scope)
        unit = wanted.element.attributes.get("unit")
        if unit and reference.attributes.get("unit", unit) != unit:
            raise reference.error(f"asks for another unit than the {quoted(unit)} of {quoted(wanted.name)}")
        try:
            needed = ancestry([wanted.name], self._mentioned, self._values)
        except Cycle as cycle:
            place = self._parameters.definitions[str(cycle.path[0])].element.place
            raise InputError(f"these parameters depend on each other in a cycle: {cycle}", place) from None
        for name in needed:
            definition = self._parameters.definitions[name]
            element = definition.element
            if (unit := element.attributes.get("unit")) in ("years", "years-1", "fit"):
                message = f"{element.place}: {quoted(name)} is in {unit}, and is not converted to the mission's hours"
                warnings.warn(message, KbWarning, stacklevel=1)
            self._values[name] = self.value(element.operands(1)[0], definition.scope)
        return self._values[wanted.name]

    def _mentioned(self, parameter: str) -> Iterator[str]:
        definition = self._parameters.definitions[parameter]
        pending = definition.element.content
        while pending:
            part = pending.pop()
            pending += part.content
            if part.tag == "parameter":
                yield self._parameters.find(part, definition.scope).name


def _pairs(elements: list[Element], tag: str) -> list[list[Element]]:
    for element in elements:
        if element.tag != tag:
            raise element.error(f"stands where a <{tag}> belongs")
    return [element.operands(2) for element in elements]
