"""Arguments told in plain sentences."""

from __future__ import annotations

from collections.abc import Sequence

from kb.argumentation.argument import Argument, Inference
from kb.logic.names import spell_atom
from kb.logic.question import Statement
from kb.logic.words import listing, percent


def _phrase(statement: Statement) -> str:
    literal = statement.literal
    if literal is None:
        return f"({statement.formula})"
    return spell_atom(literal.atom) if literal.positive else f"no {spell_atom(literal.atom)}"


def _brings_about(grounds: Sequence[Statement], result: Statement) -> str:
    literal = result.literal
    verb, what = (
        ("rule", f"out {spell_atom(literal.atom)}")
        if literal and not literal.positive
        else ("bring", f"about {_phrase(result)}")
    )
    return f"{listing([*map(_phrase, grounds)])} {verb}{'s' * (len(grounds) == 1)} {what}"


def step_sentence(step: Inference) -> str:
    if not step.grounds:
        return f"{step.result} holds ({step.equation})"
    literal = step.result.literal
    if literal and step.equation.startswith(f"{spell_atom(literal.atom)} <->"):
        return f"{_brings_about(step.grounds, step.result)} ({step.equation})"
    return f"from {listing([*map(_phrase, step.grounds)])} follows {_phrase(step.result)} ({step.equation})"


def summary(best_for: Argument | None, best_against: Argument | None, query: Statement) -> str:
    """The likeliest reason on each side."""

    def chance(argument: Argument) -> str:
        return "" if argument.probability is None else f" ({percent(argument.probability)})"

    if best_for is None:
        first = f"Nothing that fits the observations brings about {_phrase(query)}."
    elif not best_for.premises:
        first = f"The equations alone settle that {query.formula} holds."
    elif best_for.premises == (query.literal,):
        first = f"No equation brings about {_phrase(query)}: it is its own reason{chance(best_for)}."
    else:
        grounds = [Statement(premise.formula) for premise in best_for.premises]
        first = f"The likeliest reason: {_brings_about(grounds, query)}{chance(best_for)}."
    if best_against is None:
        return f"{first} No reason against fits the observations."
    if not best_against.premises:
        return f"{first} The equations alone rule it out."
    reasons = listing([_phrase(Statement(premise.formula)) for premise in best_against.premises])
    return f"{first} The likeliest reason against is that there was {reasons}{chance(best_against)}."
