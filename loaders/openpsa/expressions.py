"""The values of Open-PSA's numerical expressions. A random deviate stands for its mean."""

from __future__ import annotations

import math
import operator
import warnings
from collections.abc import Callable, Iterator
from functools import cached_property, reduce

from kb.errors import InputError, KbWarning, option
from kb.logic.model import probability
from kb.logic.order import Cycle, ancestry

from . import laws
from .elements import Element
from .scopes import Namespace, Scope
from .units import HOURS_IN_A_YEAR, MISSION_TIME_TAGS, Units

DEFAULT_MISSION_TIME = HOURS_IN_A_YEAR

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
    "mod": (operator.mod, (2,)),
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
    """Works out expressions, and each parameter once, when it is first needed.

    An expression is worked out in one unit of time, which lasts `hours`: that of the parameter which it defines, or
    else the model's. Bare numbers are in that unit, and whatever is declared in another is converted to it.
    """

    def __init__(self, parameters: Namespace, units: Units, mission_time: float | None) -> None:
        if mission_time is not None and not 0 <= mission_time < math.inf:
            raise InputError(f"the mission time is a number of hours, 0 or more, and {mission_time} is not")
        self._parameters = parameters
        self._units = units
        self._given_time = mission_time
        self._values: dict[str, float] = {}

    def probability(self, expression: Element, scope: Scope) -> float:
        # A frequency that stands for a probability, as an initiator's does, stays in its own unit.
        unit = self._units.of_reference(expression, scope)
        value = self._value(expression, scope, unit.hours if unit else self._units.hours)
        return probability(
            expression.attribute("value") if expression.tag == "float" else repr(value), expression.place
        )

    def _value(self, expression: Element, scope: Scope, hours: float) -> float:
        try:
            value = float(self._compute(expression, scope, hours))
        except ZeroDivisionError:
            raise expression.error("divides by zero") from None
        except OverflowError:
            value = math.inf
        except ValueError as error:
            raise expression.error(f"has no value here: {error}") from None
        if not math.isfinite(value):
            raise expression.error("gives a number that is too large")
        return value

    def _compute(self, expression: Element, scope: Scope, hours: float) -> float:
        def value(part: Element) -> float:
            return self._value(part, scope, hours)

        match expression.tag:
            case "float" | "int":
                return expression.number("value")
            case "bool":
                return expression.truth()
            case "parameter":
                return self._parameter(self._parameters.find(expression, scope).name, hours)
            case tag if tag in MISSION_TIME_TAGS:
                return self._mission_time / hours
            case "mul" | "div":
                self._refuse_conversion(expression, scope, hours)
            case "ite":
                condition, then, otherwise = expression.operands(3)
                return value(then if value(condition) else otherwise)
            case "switch":
                *cases, otherwise = expression.operands()
                chosen = (then for condition, then in _pairs(cases, "case") if value(condition))
                return value(next(chosen, otherwise))
            case "histogram":
                lower, *bins = expression.operands()
                valued = [(value(upper), value(drawn)) for upper, drawn in _pairs(bins, "bin")]
                return laws.histogram_mean(value(lower), valued)
        if expression.tag not in _FUNCTIONS:
            raise expression.error("is not supported in an expression")
        function, counts = _FUNCTIONS[expression.tag]
        return function(*[value(operand) for operand in expression.operands(*counts)])

    @cached_property
    def _mission_time(self) -> float:
        if self._given_time is not None:
            return self._given_time
        message = f"this model needs a mission time, so {DEFAULT_MISSION_TIME:g} hours (a year) was taken"
        warnings.warn(f"{message}; set another with {option('mission_time')}", KbWarning, stacklevel=1)
        return DEFAULT_MISSION_TIME

    def _refuse_conversion(self, product: Element, scope: Scope, hours: float) -> None:
        """A model that is written for a tool which ignores units converts by hand, and would be converted twice."""
        if len(self._units.spans) == 1:
            return
        parts = [(part, -1 if at and product.tag == "div" else 1) for at, part in enumerate(product.content)]
        numbers = [(part.number("value"), power) for part, power in parts if part.tag in ("float", "int")]
        for part, power in parts:
            unit = self._units.of_reference(part, scope)
            if unit is None or (unit.hours == hours and unit.power < 0):
                continue
            for span in self._units.spans - {unit.hours}:
                if any(math.isclose(n, unit.factor(span) ** (power * own), rel_tol=1e-3) for n, own in numbers):
                    raise product.error("converts a unit by hand, but declared units are converted; remove the factor")

    def _parameter(self, wanted: str, hours: float) -> float:
        try:
            needed = ancestry([wanted], self._mentioned, self._values)
        except Cycle as cycle:
            place = self._parameters.definitions[str(cycle.path[0])].element.place
            raise InputError(f"these parameters depend on each other in a cycle: {cycle}", place) from None
        for name in needed:
            definition, unit = self._parameters.definitions[name], self._units.of(name)
            [expression] = definition.element.operands(1)
            self._values[name] = self._value(expression, definition.scope, unit.hours if unit else self._units.hours)
        unit = self._units.of(wanted)
        return self._values[wanted] * (unit.factor(hours) if unit else 1)

    def _mentioned(self, parameter: str) -> Iterator[str]:
        definition = self._parameters.definitions[parameter]
        for part in definition.element.descendants():
            if part.tag == "parameter":
                yield self._parameters.find(part, definition.scope).name


def _pairs(elements: list[Element], tag: str) -> list[list[Element]]:
    for element in elements:
        if element.tag != tag:
            raise element.error(f"stands where a <{tag}> belongs")
    return [element.operands(2) for element in elements]
