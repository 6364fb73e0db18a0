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
_VALUED = rf"({WORD})={WORD}"
_CALL = rf"(starts |ends )?({WORD}|{STRING})\(((?:{_TERM})(?:, (?:{_TERM}))*)\)"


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
    if "=" in name and (valued := re.fullmatch(_VALUED, name)) and valued[1] not in KEYWORDS:
        return name
    return name if "(" in name and _is_call(name) else spell(name)


def _is_call(name: str) -> bool:
    """Whether a name, typed as it stands, reads back as itself."""
    if not (call := re.fullmatch(_CALL, name)):
        return False
    try:
        texts = [json.loads(part) if part.startswith('"') else part for part in (call[2], *re.findall(_TERM, call[3]))]
    except ValueError:
        return False
    return all(texts) and spell_call((call[1] or "") + texts[0], spell_terms(texts[1:])) == name


def spell_predicate(name: str) -> str:
    """A predicate as a user would type it. The start and the end of a state are predicates of two words.

    >>> print(spell_predicate("starts Down"), spell_predicate("ends oil low"), spell_predicate("starts"))
    starts Down ends "oil low" starts
    """
    change, _, state = name.partition(" ")
    return f"{change} {spell(state)}" if state and change in ("starts", "ends") else spell(name)


def spell_call(predicate: str, spelled_terms: Iterable[str]) -> str:
    return f"{spell_predicate(predicate)}({', '.join(spelled_terms)})"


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
