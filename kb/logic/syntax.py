"""Reading text by `grammar.lark`: formulas come back built, and a file's lines as nodes for its loader to interpret."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, reduce
from pathlib import Path
from typing import Any

import platformdirs
from lark import Lark, Token, Transformer, Tree
from lark.exceptions import UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from kb.errors import InputError, Place, quoted
from kb.logic import names
from kb.logic.formula import (
    DEEPEST_NESTING,
    And,
    AtLeast,
    Atom,
    Call,
    Constant,
    Formula,
    Iff,
    Implies,
    Literal,
    Not,
    Or,
    WrittenTerm,
    Xor,
    as_literal,
    conjuncts,
    depth,
)
from kb.logic.formula import atoms as atoms_of
from kb.logic.model import value_atom
from kb.logic.question import Question, World

MOST_WORLDS = 100

Parsed = Tree[Any]

_EXPECTED = {
    "WORD": "a name",
    "TERM": "an argument",
    "NUMBER": "a number",
    "IFF": '"<->"',
    "_AND": "a connective",
    "_COLON": '":"',
    "_CLOSE": '")"',
    "_OPEN_ROW": '"["',
    "_CLOSE_ROW": '"]"',
    "_CLOSE_SET": '"}"',
    "GIVEN": "given, do, had or then",
    "_NL": "the end of the line",
}


class Source:
    """A text being read, which can say where its tokens stand."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self.name = name
        self.lines = text.split("\n")

    def place(self, token: Token) -> Place:
        return self.at(token.line or 1, token.column or 1, len(token))

    def at(self, line: int, column: int, width: int = 1) -> Place:
        return Place(self.name, line, column, self.lines[min(line, len(self.lines)) - 1], width)

    def unquoted(self, token: Token) -> str:
        """The name that a bare or quoted token spells."""
        text = str(token)
        if token.type == "STRING":
            text = names.unescaped(text, self.place(token))
        elif token.type == "WORD" and text in names.KEYWORDS:
            raise InputError(f'"{text}" is a keyword; as a name it needs double quotes', self.place(token))
        return (
            text if text.isascii() and 0 < len(text) <= names.LONGEST_NAME else names.checked(text, self.place(token))
        )


_reading = threading.local()


def _connective(kind: Callable[[tuple[Formula, ...]], Formula]) -> Callable[[Any, list[Formula]], Formula]:
    return lambda _, operands: kind(tuple(operands))


class _Formulas(Transformer[Token, Any]):
    conjunction = product = _connective(And)
    disjunction = _connective(Or)
    parity = _connective(Xor)

    def implication(self, parts: list[Formula]) -> Formula:
        return reduce(lambda right, left: Implies((left, right)), reversed(parts))

    def iff(self, parts: list[Any]) -> Formula:
        result: Formula = reduce(lambda left, right: Iff((left, right)), parts[::2])
        return result

    def negated(self, parts: list[Any]) -> Formula:
        return Not(parts[1])

    def constant(self, parts: list[Token]) -> Formula:
        return Constant(parts[0].type == "TRUE")

    def at_least(self, parts: list[Any]) -> Formula:
        if not re.fullmatch(r"\d{1,9}", parts[0]):
            raise InputError("atleast takes a whole number first", _reading.source.place(parts[0]))
        return AtLeast(int(parts[0]), tuple(parts[1:]))

    def plain(self, parts: list[Token]) -> Atom:
        source: Source = _reading.source
        return Atom(source.unquoted(parts[0]), source.place(parts[0]))

    def valued(self, parts: list[Token]) -> Atom:
        source: Source = _reading.source
        place = source.place(parts[0])
        variable, value = (source.unquoted(part) if part.type == "STRING" else str(part) for part in parts)
        return Atom(names.checked(value_atom(variable, value), place), place)

    def call(self, parts: list[Token]) -> Atom:
        source: Source = _reading.source
        change, name, *arguments = parts
        predicate, place = source.unquoted(name), source.place(name)
        if change:
            predicate = f"{change} {predicate}"
            place = replace(source.place(change), width=place.column + place.width - (change.column or 1))
        terms = tuple(
            WrittenTerm(source.unquoted(part), part.type == "STRING", source.place(part)) for part in arguments
        )
        spelled = names.spell_terms([term.text for term in terms])
        spelled = [
            t.text if t.text.startswith("?") and not t.quoted else text for t, text in zip(terms, spelled, strict=True)
        ]
        return Atom(names.spell_call(predicate, spelled), place, Call(predicate, terms))


@cache
def _parser(start: str) -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    patterns = {
        "{WORD}": names.WORD,
        "{STRING}": names.STRING,
        "{KEYWORD}": "|".join(sorted(names.KEYWORDS)),
        "{END}": r"(?!\w|[-.]\w)",
    }
    for key, pattern in patterns.items():
        grammar = grammar.replace(key, pattern.replace("/", r"\/"))
    # Building the tables takes longer than a small question does. Without a cache folder, lark builds them each time.
    folder = Path(platformdirs.user_cache_dir("causal-kb", appauthor=False))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    tables = folder / f"{start}.{sys.implementation.cache_tag}.parser"
    return Lark(grammar, start=start, parser="lalr", transformer=_Formulas(), cache=str(tables))


def parse(source: Source, start: str) -> Parsed:
    """The source read from one of the grammar's start rules: scm, clm, facts, question or formula."""
    _reading.source = source
    is_file = start in ("scm", "clm", "facts")
    try:
        return _parser(start).parse(source.text + "\n" if is_file else source.text)
    except UnexpectedInput as error:
        raise _explained(error, source) from None
    finally:
        del _reading.source


def _explained(error: UnexpectedInput, source: Source) -> InputError:
    line, column = max(error.line, 1), max(error.column, 1)
    expected: Iterable[str] = ()
    found, width = "the end", 1
    if isinstance(error, UnexpectedToken):
        expected = error.accepts or error.expected
        if error.token.type == "$END":
            line, column = error.token.end_line or line, error.token.end_column or column
        elif error.token.type == "_NL":
            found = "the end of the line"
        else:
            word = re.match(rf"{names.WORD}|\S+|.", error.token, re.DOTALL)
            found, width = quoted(word[0] if word else ""), len(word[0]) if word else 1
    elif isinstance(error, UnexpectedCharacters):
        expected, found = error.allowed or (), quoted(error.char)
    place = source.at(line, column, width)
    before = re.search(r"(\w+)\s*$", place.text[max(0, column - 40) : column - 1])
    if before and before[1] in names.KEYWORDS and "WORD" not in expected:
        place = source.at(line, column - len(before[0]), len(before[1]))
        return InputError(f'"{before[1]}" cannot stand here; as a name it needs double quotes', place)
    hints = {"“": "use straight double quotes", "”": "use straight double quotes", '"': "is a quote left open?"}
    if "_CLOSE" in expected and "_COMMA" in expected:
        hints["("] = "a constant with brackets needs double quotes"
    hint = hints.get(place.text[column - 1 : column])
    wanted = " or ".join(text for name, text in _EXPECTED.items() if name in expected) or '"("'
    return InputError(f"expected {wanted}, but found {found}" + (f" ({hint})" if hint else ""), place)


def shallow(formula: Formula, place: Place | None = None) -> Formula:
    """The formula, unless it nests so deeply that recursion over it is unsafe."""
    if depth(formula) > DEEPEST_NESTING:
        cause = f"a formula may nest {DEEPEST_NESTING} levels deep; give its parts equations of their own"
        raise InputError(cause, place or _place_of(formula))
    return formula


def _place_of(formula: Formula) -> Place | None:
    return next((atom.place for atom in atoms_of(formula)), None)


def literals(formula: Formula, keyword: str, place: Place | None = None) -> list[Literal]:
    """The literals of a list that may hold nothing else."""
    found = []
    for part in conjuncts(shallow(formula, place)):
        if (literal := as_literal(part)) is None:
            raise InputError(f'"{keyword}" takes atoms and negated atoms, and nothing else', _place_of(part) or place)
        found.append(literal)
    return found


def parse_formula(text: str, source: str = "formula") -> Formula:
    """
    >>> print(parse_formula("!a && b → c, d"))
    (not a and b -> c) and d
    """
    return shallow(parse(Source(text, source), "formula").children[0], Place(source))  # type: ignore[arg-type]


def parse_question(text: str) -> Question:
    """
    >>> print(parse_question("drowning had ¬cramp given drowning"))
    drowning given drowning had not cramp
    """
    source = Source(text, "question")
    children: list[Any] = parse(source, "question").children
    query, *clauses = children
    forced: list[list[Formula]] = [[]]
    observed: list[list[Formula]] = [[]]
    for clause in clauses:
        keyword, formula = clause.children
        place = source.place(keyword)
        if keyword == "had":
            forced.append([])
            observed.append([])
            if len(forced) > MOST_WORLDS:
                raise InputError(f"a question may open {MOST_WORLDS - 1} hypothetical worlds", place)
        elif keyword == "then" and len(forced) == 1:
            raise InputError('"then" observes a hypothetical world, so it needs a "had" before it', place)
        if keyword in ("do", "had"):
            literals(formula, keyword, place)
        lists = forced if keyword in ("do", "had") else observed
        lists[0 if keyword in ("do", "given") else -1].extend(conjuncts(shallow(formula, place)))
    worlds = tuple(
        World(tuple(dict.fromkeys(f)), tuple(dict.fromkeys(o))) for f, o in zip(forced, observed, strict=True)
    )
    if isinstance(query, Token):
        return Question(None, worlds, everything=True)
    return Question(None if query is None else shallow(query, Place("question")), worlds)
