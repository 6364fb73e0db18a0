"""ICCMA's format, in .af and .i23 files: `p af 3`, then one attack a line, between arguments numbered from 1.

The format has no names, so they are kept in comments such as `# name 1 "rain"`, which solvers skip.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from kb.argumentation.framework import Framework
from kb.errors import InputError, Place, quoted
from kb.logic.names import STRING, quote

from .quoting import unquoted

# The header alone decides how many arguments there are.
MOST_ARGUMENTS = 5_000_000

_HEADER = re.compile(r"\s*p\s+af\s+([0-9]{1,18})\s*(?:#.*)?")
_NAME = re.compile(rf"\s*# name ([0-9]{{1,9}}) ({STRING})\s*")


def from_text(text: str, name: str = "framework") -> Framework:
    lines = text.split("\n")
    first = next((at for at, line in enumerate(lines) if line.partition("#")[0].strip()), 0)
    if not (header := _HEADER.fullmatch(lines[first])):
        raise InputError('an ICCMA file starts with "p af" and the number of arguments', Place(name, first + 1))
    if int(header[1]) > MOST_ARGUMENTS:
        raise InputError(f"a framework may have {MOST_ARGUMENTS:,} arguments", Place(name, first + 1))
    names = _names(lines, int(header[1]), name)
    attacks = []
    for number, line in enumerate(lines[first + 1 :], first + 2):
        if ends := line.partition("#")[0].split():
            try:
                attacker, target = ends
                attacks.append((names[attacker], names[target]))
            except (KeyError, ValueError):
                cause = f"an attack is two numbers from 1 to {len(names)}, and {quoted(line.strip())} is not"
                raise InputError(cause, Place(name, number)) from None
    return Framework(tuple(names.values()), tuple(dict.fromkeys(attacks)))


def _names(lines: list[str], count: int, source: str) -> Mapping[str, str]:
    """Each argument's name by its number, which is its name unless a comment gives another."""
    names = {number: number for number in map(str, range(1, count + 1))}
    places: dict[str, Place] = {}
    for number, line in enumerate(lines, 1):
        if "#" in line and (comment := _NAME.fullmatch(line)):
            place = Place(source, number)
            if comment[1] not in names or comment[1] in places:
                raise InputError(f"argument {comment[1]} does not exist, or has a name already", place)
            names[comment[1]], places[comment[1]] = unquoted(comment[2], place), place
    taken = {name for key, name in names.items() if key not in places} if places else set()
    for key, place in places.items():
        if names[key] in taken:
            raise InputError(f"two arguments are named {quoted(names[key])}", place)
        taken.add(names[key])
    return names


def to_text(framework: Framework) -> str:
    numbers = {name: str(number) for number, name in enumerate(framework.arguments, 1)}
    names = [f"# name {number} {quote(name)}" for name, number in numbers.items() if name != number]
    attacks = [f"{numbers[attacker]} {numbers[target]}" for attacker, target in framework.attacks]
    return "\n".join([f"p af {len(numbers)}", *names, *attacks, ""])
