"""Questions as Python gives them: text, with clauses that may also come as keywords."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date

from kb.errors import InputError, Place, option, quoted
from kb.logic.formula import Atom, Literal
from kb.logic.model import value_atom
from kb.logic.names import checked
from kb.logic.question import Question, World
from kb.logic.syntax import parse_formula, parse_question

Clause = str | Mapping[str, bool | str] | Iterable[str] | None
Time = str | int | date


def question_of(
    text: str, given: Clause = None, do: Clause = None, had: Clause = None, then: Clause = None
) -> Question:
    """
    >>> print(question_of("drowning", given={"drowning": True}, had={"cramp": False}))
    drowning given drowning had not cramp
    """
    clauses = {"do": do, "given": given, "had": had, "then": then}
    spelled = (f"\n{word} {written}" for word, clause in clauses.items() if (written := _spelled(word, clause)))
    return parse_question(text + "".join(spelled))


def _spelled(word: str, clause: Clause) -> str:
    if isinstance(clause, Mapping):
        return ", ".join(str(_literal(word, atom, value)) for atom, value in clause.items())
    return ", ".join(f"({parse_formula(part, word)})" for part in texts(clause) if part.strip())


def _literal(word: str, atom: str, value: object) -> Literal:
    """An atom with its truth value, or a variable with the name of its value."""
    if isinstance(value, str):
        return Literal(checked(value_atom(atom, value)))
    if value not in (True, False):
        raise InputError(f"{word} takes True or False for {quoted(atom)}, or the name of a value, and not {value!r}")
    return Literal(atom_name(atom), bool(value))


def atom_name(text: str) -> str:
    """The atom that a text names, whether it is spelled as in a question or is the bare name itself."""
    try:
        formula = parse_formula(text)
    except InputError:
        return checked(text)
    return formula.name if isinstance(formula, Atom) else checked(text)


def require_query(question: Question, *, or_everything: bool) -> None:
    if question.query is None and not (question.everything and or_everything):
        cause = (
            "this command cannot take * here"
            if question.everything
            else "this question has no query: say first what to ask about"
        )
        raise InputError(cause, Place("question"))


def normalised(question: Question) -> str:
    """The same text for questions that differ only in the order within their clauses."""
    worlds = (World(tuple(sorted(w.forced, key=str)), tuple(sorted(w.observed, key=str))) for w in question.worlds)
    return str(replace(question, worlds=tuple(worlds)))


def check_count(keyword: str, value: int | None, least: int = 1) -> None:
    if value is not None and value < least:
        raise InputError(f"{option(keyword)} must be at least {least}")


def sampling_seed(question: Question, estimate: bool, seed: int | None) -> int | None:
    """The seed to sample with, or None if the answer must be exact."""
    check_count("seed", seed, least=0)
    if seed is not None and not estimate:
        raise InputError(f"{option('seed')} is for an estimate: add {option('estimate', True)}")
    if estimate and question.everything:
        raise InputError(f"{option('estimate', True)} is for one query, and cannot take *", Place("question"))
    return (seed or 0) if estimate else None


def texts(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """The values of an option that takes one text or several.

    >>> texts("A -> B"), texts(["A -> B", "B -> C"]), texts(None)
    (('A -> B',), ('A -> B', 'B -> C'), ())
    """
    return (given,) if isinstance(given, str) else () if given is None else tuple(given)
