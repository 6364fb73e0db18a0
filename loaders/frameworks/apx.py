"""The ASPARTIX format: `arg(a).` and `att(a, b).`, with `state(0.4, a, b).` for a probabilistic framework."""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from kb.argumentation.framework import Framework, FrameworkState
from kb.errors import InputError, Place, quoted, unknown
from kb.logic.model import probability
from kb.logic.names import STRING, quote

from .quoting import unquoted

# In answer-set programs `a;b` and `1..5` stand for several terms, so they are not taken as one name.
_TERM = rf'(?:(?:[^\s,;()"%.]++|\.(?!\.))++|{STRING})'
_TERMS = re.compile(_TERM)

# Whatever is neither a statement nor a comment is caught by the last group.
_STATEMENT = re.compile(
    rf"att\s*\(\s*({_TERM})\s*,\s*({_TERM})\s*\)\s*\."
    rf"|arg\s*\(\s*(?P<argument>{_TERM})\s*\)\s*\."
    rf"|state\s*\(\s*(?P<state>{_TERM}(?:\s*,\s*{_TERM})*+)\s*\)\s*\."
    r"|%\*(?s:.*?)(?:\*%|(?P<unclosed>\Z))|%.*|#(?!include|const).*"
    r"|(?P<other>\S.*)"
)
_ASP_CONSTANT = re.compile(r"(?!not\Z)[a-z][A-Za-z0-9_]*|0|[1-9][0-9]{0,8}")


def from_text(text: str, name: str = "framework") -> Framework:
    names: dict[str, str] = {}
    attacks: list[tuple[str, str]] = []
    states: list[tuple[list[str], Place]] = []
    line, counted = 1, 0
    for match in _STATEMENT.finditer(text):
        if match.lastindex == 2:
            attacks.append((match[1], match[2]))
            continue
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        place = Place(name, line)
        if match.lastgroup == "argument":
            names[match["argument"]] = unquoted(match["argument"], place)
        elif match.lastgroup == "state":
            states.append((_TERMS.findall(match["state"]), place))
        elif match.lastgroup == "unclosed":
            raise InputError('this comment starts with "%*", and no "*%" ends it', place)
        elif match.lastgroup == "other":
            cause = f'expected "arg(a).", "att(a, b)." or "state(0.4, a, b).", but found {quoted(match[0])}'
            raise InputError(cause, place)
    arguments = dict.fromkeys(names.values())

    def named(term: str, place: Place) -> str:
        if (found := unquoted(term, place)) not in arguments:
            raise unknown("argument", found, arguments, place)
        return found

    # An attack may come before its arguments, or spell them another way.
    for term in dict.fromkeys(term for attack in attacks for term in attack if term not in names):
        try:
            names[term] = named(term, Place(name))
        except InputError as error:
            start = next(match.start() for match in _STATEMENT.finditer(text) if term in match.group(1, 2))
            raise InputError(error.cause, Place(name, text.count("\n", 0, start) + 1)) from None
    distinct = dict.fromkeys((names[attacker], names[target]) for attacker, target in attacks)
    return Framework(tuple(arguments), tuple(distinct), _states(states, named))


def _states(written: list[tuple[list[str], Place]], named: Callable[[str, Place], str]) -> tuple[FrameworkState, ...]:
    states = tuple(
        FrameworkState(probability(number.strip('"'), place), frozenset(named(term, place) for term in terms))
        for (number, *terms), place in written
    )
    total = math.fsum(state.probability for state in states)
    if states and abs(total - 1) > 1e-6:
        raise InputError(f"the probabilities of the states must sum to 1, and sum to {total:.10g}", written[-1][1])
    return states


def to_text(framework: Framework) -> str:
    terms = {name: name if _ASP_CONSTANT.fullmatch(name) else quote(name) for name in framework.arguments}
    lines = [f"arg({term})." for term in terms.values()] or ["% no arguments"]
    lines += [f"att({terms[attacker]},{terms[target]})." for attacker, target in framework.attacks]
    for state in framework.states:
        parts = [repr(state.probability), *(terms[name] for name in sorted(state.arguments))]
        lines.append(f"state({', '.join(parts)}).")
    return "\n".join([*lines, ""])
