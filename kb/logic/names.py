r"""How names are spelled: bare where the grammar allows it, otherwise in double quotes.

>>> print(spell("giant-wave"), spell("not"), spell('a "b"'))
giant-wave "not" "a \"b\""
"""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable

from kb.errors import InputError, Place

# An index key of Neo4j holds about 8 kB, and a character takes up to four bytes.
LONGEST_NAME = 1000

KEYWORDS = frozenset(
    {"not", "and", "or", "xor", "atleast", "true", "false", "assume", "given", "do", "had", "then"},
)

# `\w` lacks the combining marks that many scripts need, so every non-ASCII character counts
# but for controls, spaces, punctuation, arrows and mathematical operators.
_LETTER = r"[^\x00-/:-@\[-^`{-\xa9\xab-\xb1\xb4\xb6\xb8\xbb\xbf\u2000-\u200b\u200e-\u206f\u2190-\u22ff\u27f0-\u27ff\u3000\ufeff\ufffd]"  # noqa: E501
WORD = rf"{_LETTER}+(?:[-.]{_LETTER}+)*"
STRING = r'"(?:[^"\\\n]|\\.)*"'

_WORD = re.compile(WORD)
_CONSTANT = rf"(?:{WORD}|{STRING}|-?\d[-\d:T.]*)"
_COMPOUND = re.compile(rf"({WORD})(?:={WORD}|\({_CONSTANT}(?:, {_CONSTANT})*\))")


def quote(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)


def spell(name: str) -> str:
    """A name or a constant as a user would type it."""
    return name if _WORD.fullmatch(name) and name not in KEYWORDS else quote(name)


def spell_atom(name: str) -> str:
    """An atom as a user would type it: `lung=yes` and `Fall(Tom, 2)` need no quotes."""
    compound = _COMPOUND.fullmatch(name)
    return name if compound and compound[1] not in KEYWORDS else spell(name)


def spell_call(predicate: str, spelled_terms: Iterable[str]) -> str:
    return f"{spell(predicate)}({', '.join(spelled_terms)})"


def checked(name: str, place: Place | None = None) -> str:
    """The name in Unicode's composed form, so that it matches however it was typed."""
    if not name:
        raise InputError("a name cannot be empty", place)
    if len(name) > LONGEST_NAME:
        raise InputError(f"a name may have {LONGEST_NAME:,} characters, and this has {len(name):,}", place)
    if name.isascii():
        return name
    if re.search(r"[\ud800-\udfff]", name):
        raise InputError("this name is not valid Unicode text", place)
    return unicodedata.normalize("NFC", name)
