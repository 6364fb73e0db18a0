r"""How names are spelled: bare where the grammar allows it, otherwise in double quotes.

>>> print(spell("giant-wave"), spell("not"), spell('a "b"'))
giant-wave "not" "a \"b\""
"""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence

from kb.errors import InputError, Place

# An index key of Neo4j holds about 8 kB, and a character takes up to four bytes.
LONGEST_NAME = 1000

KEYWORDS = frozenset(
    {"not", "and", "or", "xor", "atleast", "true", "false", "assume", "given", "do", "had", "then"},
)

# `\w` lacks the combining marks that many scripts need, so every non-ASCII character counts
# but for controls, spaces, punctuation, arrows and mathematical operators.
_LETTER = r"[^\x00-/:-@\[-^`{-\xa9\xab-\xb1\xb4\xb6\xb8\xbb\xbf\u1680\u2000-\u200b\u200e-\u206f\u2190-\u22ff\u27f0-\u27ff\u3000\ufeff\ufffd]"  # noqa: E501
WORD = rf"{_LETTER}+(?:[-.]{_LETTER}+)*"
STRING = r'"(?:[^"\\\n]|\\.)*"'

_WORD = re.compile(WORD)
_TIME = r"-\d+|\d{4}-\d\d-\d\dT[\d:.]+"
_TERM = rf"{_TIME}|{WORD}|{STRING}"
_COMPOUND = rf"({WORD})(?:={WORD}|\(((?:{_TERM})(?:, (?:{_TERM}))*)\))"


def quote(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)


def spell(name: str) -> str:
    """A name or a constant as a user would type it."""
    return name if _WORD.fullmatch(name) and name not in KEYWORDS else quote(name)


def spell_terms(texts: Sequence[str]) -> list[str]:
    """What stands between a predicate's brackets. The last may be a time, which needs no quotes."""
    return [*map(spell, texts[:-1]), texts[-1] if re.fullmatch(_TIME, texts[-1]) else spell(texts[-1])]


def spell_atom(name: str) -> str:
    """An atom as a user would type it: `lung=yes` and `Fall(Tom, 2)` need no quotes."""
    compound = re.fullmatch(_COMPOUND, name) if "=" in name or "(" in name else None
    if compound and compound[1] not in KEYWORDS and (not compound[2] or _reads_back(re.findall(_TERM, compound[2]))):
        return name
    return spell(name)


def _reads_back(terms: list[str]) -> bool:
    try:
        texts = [json.loads(term) if term.startswith('"') else term for term in terms]
    except ValueError:
        return False
    return all(texts) and spell_terms(texts) == terms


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


def unescaped(string: str, place: Place) -> str:
    """The text between double quotes, as `quote` writes it."""
    try:
        return str(json.loads(string, strict=False))
    except ValueError:
        raise InputError(r"inside quotes, write a backslash as \\", place) from None
