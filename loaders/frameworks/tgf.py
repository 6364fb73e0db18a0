"""The Trivial Graph Format: one argument a line, then `#`, then one attack a line. Any line may end in a label."""

from __future__ import annotations

import re

from kb.argumentation.framework import Framework
from kb.errors import InputError, Place, quoted, unknown
from kb.logic.names import checked, quote

from .quoting import unquoted

_BARE = re.compile(r"[\w.-]+")


def from_text(text: str, name: str = "framework") -> Framework:
    lines = text.split("\n")
    divider = next((at for at, line in enumerate(lines) if line.strip() == "#"), None)
    if divider is None:
        raise InputError('a line with only "#" must follow the arguments', Place(name, text.rstrip().count("\n") + 1))
    names = _names(lines[:divider], name)
    attacks = []
    for number, line in enumerate(lines[divider + 1 :], divider + 2):
        ends = line.split(None, 2)
        if len(ends) == 1:
            raise InputError("an attack is two arguments with a space between them", Place(name, number))
        if ends:
            try:
                attacks.append((names[ends[0]], names[ends[1]]))
            except KeyError as error:
                raise unknown("argument", error.args[0], names, Place(name, number)) from None
    return Framework(tuple(dict.fromkeys(names.values())), tuple(dict.fromkeys(attacks)))


def _names(lines: list[str], source: str) -> dict[str, str]:
    """Each argument's name by its identifier. The labels are the names if every argument has one of its own."""
    identifiers: dict[str, str] = {}
    labels: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if parts := line.strip().split(None, 1):
            key, place = parts[0], Place(source, number)
            if key.startswith("#"):
                raise InputError('a .tgf file has no comments, and "#" stands alone on its line', place)
            label = unquoted(parts[1], place) if len(parts) > 1 else ""
            if labels.setdefault(key, label) != label:
                raise InputError(f"argument {quoted(key)} is listed already, with another label", place)
            identifiers[key] = checked(key, place)
    return labels if len(set(labels.values()) - {""}) == len(labels) else identifiers


def to_text(framework: Framework) -> str:
    if all(map(_BARE.fullmatch, framework.arguments)):
        keys = {name: name for name in framework.arguments}
        arguments = list(framework.arguments)
    else:
        keys = {name: str(number) for number, name in enumerate(framework.arguments, 1)}
        arguments = [f"{key} {quote(name)}" for name, key in keys.items()]
    attacks = [f"{keys[attacker]} {keys[target]}" for attacker, target in framework.attacks]
    return "\n".join([*arguments, "#", *attacks, ""])
