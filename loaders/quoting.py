"""Names in double quotes, in the framework formats that cannot hold them bare."""

from __future__ import annotations

import json
import re

from kb.errors import InputError, Place
from kb.logic.names import STRING, checked

_STRING = re.compile(STRING)


def unquoted(text: str, place: Place) -> str:
    """The name that a text spells, bare or as `kb.logic.names.quote` writes it."""
    try:
        return checked(json.loads(text, strict=False) if _STRING.fullmatch(text) else text, place)
    except ValueError:
        raise InputError(r"inside quotes, write a backslash as \\", place) from None
