"""The units of time that an Open-PSA model declares, on a parameter's definition or on any reference to it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from kb.errors import quoted

from .elements import Element
from .scopes import Definition, Namespace, Scope

HOURS_IN_A_YEAR = 8760.0
MISSION_TIME_TAGS = ("system-mission-time", "mission-time")
# No parameter has an empty name.
_MISSION_TIME = ""


class Unit(NamedTuple):
    """A span of so many `hours` if `power` is 1, and one occurrence in such a span if it is -1."""

    hours: float
    power: int

    def factor(self, hours: float) -> float:
        """What converts a value in this unit to an expression whose unit of time lasts so many hours.

        >>> Unit(8760, 1).factor(1), Unit(1e9, -1).factor(1)
        (8760.0, 1e-09)
        """
        return (self.hours / hours) ** self.power


_TIMED = {
    "hours": Unit(1, 1),
    "hours-1": Unit(1, -1),
    "years": Unit(HOURS_IN_A_YEAR, 1),
    "years-1": Unit(HOURS_IN_A_YEAR, -1),
    "fit": Unit(1e9, -1),
}
_UNITS = (*_TIMED, "bool", "int", "float", "demands")


class Units:
    """Each parameter's unit, and the model's own unit of time, which is that of its mission time."""

    def __init__(self, parameters: Namespace, users: Iterable[Definition]) -> None:
        self._parameters = parameters
        self._declared: dict[str, Element] = {}
        for parameter in parameters.definitions.values():
            if "unit" in parameter.element.attributes:
                self._declare(parameter.name, parameter.element)
        for user in (*parameters.definitions.values(), *users):
            for part in user.element.descendants():
                if "unit" in part.attributes and (name := self._named(part, user.scope)) is not None:
                    self._declare(name, part)
        self.hours = (self.of(_MISSION_TIME) or _TIMED["hours"]).hours
        self.spans = {self.hours, *(unit.hours for name in self._declared if (unit := self.of(name)))}

    def _named(self, expression: Element, scope: Scope) -> str | None:
        if expression.tag == "parameter":
            return self._parameters.find(expression, scope).name
        return _MISSION_TIME if expression.tag in MISSION_TIME_TAGS else None

    def _declare(self, name: str, element: Element) -> None:
        unit, known = element.attribute("unit"), _UNITS if name else ("hours", "years")
        if unit not in known:
            raise element.error(f"has the unit {quoted(unit)}, which is none of {', '.join(known)}")
        first = self._declared.setdefault(name, element)
        if first.attribute("unit") != unit:
            raise element.error(f"asks for another unit than the {quoted(first.attribute('unit'))} at {first.place}")

    def of(self, parameter: str) -> Unit | None:
        """The parameter's unit, if it has one that involves time."""
        return _TIMED.get(self._declared[parameter].attribute("unit")) if parameter in self._declared else None

    def of_reference(self, expression: Element, scope: Scope) -> Unit | None:
        """The unit of an expression that is just a parameter or the mission time."""
        name = self._named(expression, scope)
        return None if name is None else self.of(name) if name else Unit(self.hours, 1)
