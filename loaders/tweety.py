"""Tweety's causal knowledge bases: lines such as `a <=> b && !c`, and assumptions such as `{ b, !c }`.

The .scm grammar has the same connectives, which bind in the same order. So each line is respelled for it: Tweety
writes the constants as `+` and `-`, and has no keywords and few characters that a name cannot hold.
"""

from __future__ import annotations

import re
from itertools import accumulate
from pathlib import Path

from kb.errors import InputError, Place, quoted
from kb.logic.model import CausalModel
from kb.logic.names import quote

from . import scm
from .text import read_text

_TOKEN = re.compile(r"(?P<sign><=>|=>|&&|\|\||\^\^|[!(){},])|(?P<name>[^\s|&!()<>=^{},]+)|\S")
_CONSTANTS = {"+": "true", "-": "false"}


def read(path: Path) -> CausalModel:
    return from_text(read_text(path), str(path))


def from_text(text: str, name: str = "model") -> CausalModel:
    lines = text.split("\n")
    respelled = "\n".join(_respelled(line, name, number) for number, line in enumerate(lines, 1))
    try:
        return scm.from_text(respelled, name)
    except InputError as error:
        # The user never saw the respelled line, so only its number means anything.
        cause = error.cause.replace('"<->"', '"<=>"').replace('"assume"', "a set of assumptions")
        raise InputError(cause, Place(name, min(error.place.line, len(lines)) if error.place else 0)) from None


def _respelled(line: str, source: str, number: int) -> str:
    is_set = line.lstrip().startswith("{")
    words: list[str] = []
    after_operand = False
    for token in _TOKEN.finditer(line):
        word = token[0]
        cause = None
        if token.lastgroup is None or (word in "{,}" and not is_set):
            cause = f"{quoted(word)} is none of Tweety's connectives, which are !, &&, ||, ^^, => and <=>"
        elif after_operand and (token["name"] or word in "(!"):
            cause = f"expected a connective, but found {quoted(word)}"
        elif is_set and word in _CONSTANTS:
            cause = "an assumption is an atom or a negated atom, and not a constant"
        if cause:
            raise InputError(cause, Place(source, number, token.start() + 1, line, len(word)))
        after_operand = bool(token["name"]) or word == ")"
        words.append(_CONSTANTS.get(word, quote(word)) if token["name"] else word)
    if words and not is_set and "<=>" not in words:
        cause = 'a line is an equation such as "a <=> b && !c", or assumptions such as "{ b, !c }"'
        raise InputError(cause, Place(source, number))
    if words and not (after_operand or words[-1] == "}"):
        raise InputError("this line is unfinished", Place(source, number, len(line.rstrip()), line))
    return " ".join(words[1:-1] if _is_bracketed(words) else words)


def _is_bracketed(words: list[str]) -> bool:
    """Whether one pair of brackets holds the whole line, as in `(a <=> b)`."""
    depths = list(accumulate((word == "(") - (word == ")") for word in words))
    return len(words) > 2 and all(depth > 0 for depth in depths[:-1]) and depths[-1] == 0
