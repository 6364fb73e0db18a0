"""Names in double quotes, in the framework formats that cannot hold them bare."""

from __future__ import annotations

import re

from kb.errors import Place
from kb.logic.names import STRING, checked, unescaped

_STRING = re.compile(STRING)


def unquoted(text: str, place: Place) -> str:
    """The name that a text spells, bare or as `kb.logic.names.quote` writes it."""
    return checked(unescaped(text, place) if _STRING.fullmatch(text) else text, place)
