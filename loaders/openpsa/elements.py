"""XML elements that remember where they stand. Entities are never expanded."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.parsers import expat

from kb.errors import InputError, Place, quoted
from kb.logic import names
from kb.logic.formula import DEEPEST_NESTING

from ..text import read_bytes

# The root, a fault tree, a gate and an event stand around the connectives of a formula.
_DEEPEST_ELEMENT = DEEPEST_NESTING + 4


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    source: str
    line: int
    children: list[Element]
    text: str = ""

    @property
    def place(self) -> Place:
        return Place(self.source, self.line)

    @property
    def name(self) -> str:
        return names.checked(self.attribute("name"), self.place)

    @property
    def content(self) -> list[Element]:
        """The children, but for those that only describe the element."""
        return [child for child in self.children if child.tag not in ("label", "attributes")]

    @property
    def label(self) -> str:
        return " ".join(word for child in self.children if child.tag == "label" for word in child.text.split())

    def descendants(self) -> Iterator[Element]:
        """The content, its content, and so on."""
        pending = self.content
        for part in pending:
            pending += part.content
            yield part

    def attribute(self, key: str) -> str:
        if key not in self.attributes:
            raise self.error(f'needs the attribute "{key}"')
        return self.attributes[key]

    def number(self, key: str) -> float:
        try:
            value = float(self.attribute(key))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f'needs a number as its "{key}", not {quoted(self.attribute(key))}')
        return value

    def count(self, key: str) -> int:
        text = self.attribute(key)
        if not (text.isdecimal() and len(text) < 10):
            raise self.error(f'needs a whole number as its "{key}", not {quoted(text)}')
        return int(text)

    def truth(self) -> bool:
        text = self.attribute("value")
        if text.lower() not in ("true", "false", "1", "0"):
            raise self.error(f"is true or false, not {quoted(text)}")
        return text.lower() in ("true", "1")

    def operands(self, *counts: int) -> list[Element]:
        """The content, which must have one of these lengths or, if none is given, must not be empty."""
        found = self.content
        if len(found) in counts or (found and not counts):
            return found
        wanted = " or ".join(map(str, counts)) or "1 or more"
        raise self.error(f"takes {wanted} element{'s' * (wanted != '1')} inside it, and has {len(found)}")

    def error(self, cause: str) -> InputError:
        return InputError(f"<{self.tag[:100]}> {cause}", self.place)


def read_root(path: Path) -> Element:
    source = str(path)
    parser = expat.ParserCreate()
    open_elements = [Element("", {}, source, 1, [])]
    pieces: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        # The schema's attributes are tokens, so spaces around a value mean nothing.
        attributes = {key: value.strip() for key, value in attributes.items()}
        element = Element(tag, attributes, source, parser.CurrentLineNumber, [])
        if len(open_elements) > _DEEPEST_ELEMENT:
            raise element.error(f"nests more than {DEEPEST_NESTING} levels deep; give the parts names of their own")
        open_elements[-1].children.append(element)
        open_elements.append(element)
        pieces.clear()

    def end(tag: str) -> None:
        open_elements.pop().text = "".join(pieces).strip()
        pieces.clear()

    def refuse_entity(name: str, *_: object) -> None:
        cause = f"XML entities are not expanded; write out the text of {quoted(name)}"
        raise InputError(cause, Place(source, parser.CurrentLineNumber))

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = pieces.append
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(read_bytes(path), True)
    except expat.ExpatError as error:
        place = Place(source, error.lineno, error.offset + 1)
        raise InputError(f"this is not well-formed XML: {expat.ErrorString(error.code)}", place) from None
    except (LookupError, ValueError):
        raise InputError("this encoding cannot be read; save the file as UTF-8", Place(source, 1)) from None
    return open_elements[0].children[0]
