"""Which definition a name means in an Open-PSA model, where fault trees and components can keep names private."""

from __future__ import annotations

from dataclasses import dataclass

from kb.errors import InputError, quoted, unknown
from kb.logic import names

from .elements import Element


@dataclass(frozen=True, slots=True)
class Scope:
    """`path` names the containers, as in `plant.pumps.`. What they hold is `private` unless it says otherwise."""

    path: str = ""
    private: bool = False

    def hides(self, element: Element) -> bool:
        role = element.attributes.get("role")
        if role not in (None, "private", "public"):
            raise element.error(f"is public or private, not {quoted(str(role))}")
        return self.private if role is None else role == "private"

    def enter(self, container: Element) -> Scope:
        return Scope(names.checked(f"{self.path}{container.name}.", container.place), self.hides(container))

    def name_of(self, element: Element) -> str:
        """The name in the whole model, which for a private element is its path."""
        return names.checked(self.path + element.name, element.place) if self.hides(element) else element.name


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    element: Element
    scope: Scope

    @property
    def kind(self) -> str:
        """The tag that refers to such a definition."""
        return self.element.tag.removeprefix("define-")


class Namespace:
    """Definitions whose names must differ. Events share one namespace, and parameters another."""

    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self._by_path: dict[str, Definition] = {}

    def define(self, element: Element, scope: Scope) -> Definition:
        definition = Definition(scope.name_of(element), element, scope)
        path = scope.path + element.name
        if earlier := self.definitions.get(definition.name) or self._by_path.get(path):
            cause = f"{quoted(definition.name)} is defined twice; the first time is at {earlier.element.place}"
            raise InputError(cause, element.place)
        self.definitions[definition.name] = self._by_path[path] = definition
        return definition

    def find(self, reference: Element, scope: Scope) -> Definition:
        """The definition in the reference's own container, or else the public one, or else the one at that path."""
        name = reference.name
        kind = reference.attributes.get("type", "event") if reference.tag == "event" else reference.tag
        found = self._by_path.get(scope.path + name) or self.definitions.get(name) or self._by_path.get(name)
        if found is None:
            for other in self.definitions.values():
                if other.element.name == name:
                    raise InputError(f"{quoted(name)} is private; here it is {quoted(other.name)}", reference.place)
            raise unknown(kind.replace("-", " "), name, self.definitions, reference.place)
        if kind not in ("event", found.kind):
            raise reference.error(f"names {quoted(name)}, which is a <{found.kind}>, at {found.element.place}")
        return found
