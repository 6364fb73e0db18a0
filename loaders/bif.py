"""Bayesian networks in the Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and pyAgrum write it."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

from kb.errors import InputError, Place, quoted, unknown
from kb.logic.model import ROW_TOLERANCE, CausalModel, TableVariable, causal_model, probability, value_atom
from kb.logic.names import checked

from .text import read_text

# A `default` row lets a short file describe an enormous table.
MOST_TABLE_ENTRIES = 20_000_000
_MOST_BARS = 20

_COMMENT = r"//[^\n]*+|/\*(?s:.*?)\*/"
_GAP = rf"(?:\s++|{_COMMENT})*+"
_STRING = r'"[^"\n]*+"'
_LIST = rf'((?:[^;|(){{}}"/]++|{_STRING}|{_COMMENT}|/(?!\*))*+)'

# pgmpy and pyAgrum write names bare whatever they hold, as in `age (years)`, `(0, 10]` and `[0;1.5[`.
_BARE = rf"((?:(?<![^\s,(|{{]){_STRING}|[^{{}}/]|{_COMMENT}|/(?!\*))*+)"
_NUMBERS_FOLLOW = r"(?=[\s\d.,eE+-]++;)"

_SKIP = re.compile(_GAP)
_NETWORK = re.compile(rf"network\b{_BARE}\{{")
_VARIABLE = re.compile(rf"variable\b{_BARE}\{{")
_PROBABILITY = re.compile(rf"probability{_GAP}\({_BARE}\{{")
_FAMILY_END = re.compile(rf"\){_GAP}\Z")
_TYPE = re.compile(rf"type\b{_GAP}discrete{_GAP}\[\s*(\d{{1,9}})\s*\]{_GAP}\{{{_BARE}\}}{_GAP};?")
_PROPERTY = re.compile(rf"property\b(?:{_STRING}|[^;])*+;")
_ENTRY = re.compile(rf"(?:\({_LIST}\)|\(([^\n]*?)\){_NUMBERS_FOLLOW}|(table|default)\b){_LIST};")
_CLOSE = re.compile(r"\};?")
_ITEM = re.compile(rf"{_COMMENT}|({_STRING}|(?:[^\s,/]|/(?![/*]))++)")
_WORD = re.compile(rf"{_COMMENT}|({_STRING}|(?:[^\s/]|/(?![/*]))++)")
_BAR = re.compile(rf"{_COMMENT}|{_STRING}|(\|)")
# A name that ends at a comma and a space outside brackets.
_BRACKETED = re.compile(r"(?:[\[(][^\[\]()]*+[\])]|[^,]|,(?!\s))++")

_Numbers = tuple[float, ...]


class _TableLine(NamedTuple):
    """A row for the parents' values in `setting`, or else what `keyword` says: the whole table or the default row."""

    setting: str | None
    keyword: str | None
    numbers: str
    line: int


class _Block(NamedTuple):
    """A `probability` block, kept as text until every variable is known."""

    family: str
    entries: list[_TableLine]
    place: Place


class _Scanner:
    """Takes one statement at a time, which is much faster than one token at a time."""

    def __init__(self, text: str, source: str) -> None:
        self.text = text
        self.source = source
        self.position = 0
        self.line = self.taken_line = 1
        self._pass(0)

    def _pass(self, end: int) -> None:
        gap = _SKIP.match(self.text, end)
        assert gap is not None
        self.line += self.text.count("\n", self.position, gap.end())
        self.position = gap.end()

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.taken_line = self.line
            self._pass(match.end())
        return match

    @property
    def place(self) -> Place:
        """Where the statement last taken starts."""
        return Place(self.source, self.taken_line)

    def block(self, pattern: re.Pattern[str], expected: str) -> Iterator[re.Match[str]]:
        """The statements up to the closing brace, without the properties."""
        while True:
            if match := self.take(pattern):
                yield match
            elif self.take(_CLOSE):
                return
            elif not self.take(_PROPERTY):
                raise self.unexpected(f'{expected}, or "}}"')

    def unexpected(self, expected: str) -> InputError:
        found = self.text[self.position : self.position + 200].partition("\n")[0]
        cause = f"expected {expected}, but found {quoted(found) if found else 'the end'}"
        return InputError(cause, Place(self.source, self.line))


def read(path: Path, *, coupling: str | None = None) -> CausalModel:
    return from_text(read_text(path), str(path), coupling=coupling)


def from_text(text: str, name: str = "network", *, coupling: str | None = None) -> CausalModel:
    values, places, blocks = _statements(_Scanner(text, name))
    if not values:
        raise InputError("this file declares no variable", Place(name, 1))
    variables: dict[str, TableVariable] = {}
    room = MOST_TABLE_ENTRIES
    for block in blocks:
        child, *parents = _family(block, values)
        if child in variables:
            raise InputError(f"{quoted(child)} already has a table, on line {places[child].line}", block.place)
        room -= math.prod(len(values[member]) for member in (child, *parents))
        if room < 0:
            raise InputError(f"a network's tables may hold {MOST_TABLE_ENTRIES:,} numbers", block.place)
        variables[child] = TableVariable(values[child], tuple(parents), _table(block, child, parents, values))
        places[child] = block.place
    for variable in values:
        if variable not in variables:
            raise InputError(f'{quoted(variable)} has no "probability" block', places[variable])
    return causal_model({}, variables={key: variables[key] for key in values}, coupling=coupling, places=places)


def _statements(scanner: _Scanner) -> tuple[dict[str, tuple[str, ...]], dict[str, Place], list[_Block]]:
    values: dict[str, tuple[str, ...]] = {}
    places: dict[str, Place] = {}
    blocks = []
    while scanner.position < len(scanner.text):
        if match := scanner.take(_VARIABLE):
            place = scanner.place
            name = checked(_name(match[1]), place)
            if name in values:
                raise InputError(f"{quoted(name)} is declared already, on line {places[name].line}", place)
            values[name], places[name] = _values(scanner, name), place
        elif match := scanner.take(_PROBABILITY):
            place = scanner.place
            if not (end := _FAMILY_END.search(match[1])):
                raise InputError('expected "probability (NAME | PARENTS) {", but found no closing ")"', place)
            rows = scanner.block(_ENTRY, 'a row such as "(yes, no) 0.2, 0.8;", a "table" or a "default"')
            entries = [_TableLine(row[1] or row[2], row[3], row[4], scanner.taken_line) for row in rows]
            blocks.append(_Block(match[1][: end.start()], entries, place))
        elif scanner.take(_NETWORK):
            list(scanner.block(_PROPERTY, "a property"))
        else:
            raise scanner.unexpected('"network NAME {", "variable NAME {" or "probability (NAME | PARENTS) {"')
    return values, places, blocks


def _values(scanner: _Scanner, variable: str) -> tuple[str, ...]:
    place = scanner.place
    types = list(scanner.block(_TYPE, 'a discrete type such as "type discrete [2] {yes, no};"'))
    if len(types) != 1:
        raise InputError(f'{quoted(variable)} needs one "type", and has {len(types)}', place)
    count = int(types[0][1])
    values = _names(types[0][2], lambda found: len(found) == count, place)
    if len(values) != count or not values:
        raise InputError(f"{quoted(variable)} is said to have {count} values, and lists {len(values)}", place)
    if len(set(values)) < count:
        raise InputError(f"{quoted(variable)} lists a value twice", place)
    for value in values:
        checked(value_atom(variable, value), place)
    return values


def _items(text: str) -> list[str]:
    if '"' not in text and "/" not in text:
        return text.replace(",", " ").split()
    return [_unquoted(item) for item in _ITEM.findall(text) if item]


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] == '"' else word


def _name(text: str) -> str:
    """The text as one name, without its comments and quotes."""
    return " ".join([_unquoted(word) for word in _WORD.findall(text) if word])


def _splits(text: str) -> Iterator[list[str]]:
    """The ways to read a list of names: parted by commas or spaces, by commas alone, or by commas outside brackets."""
    yield _items(text)
    yield [*map(_name, text.split(","))]
    yield [*map(_name, _BRACKETED.findall(text))]


def _names(text: str, fits: Callable[[list[str]], bool], place: Place) -> tuple[str, ...]:
    """The first reading of the list that fits, or else the plainest, for the caller to refuse."""
    found = next(filter(fits, _splits(text)), None) or _items(text)
    return tuple([checked(name, place) for name in found])


def _family(block: _Block, values: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    """The variable and then its parents, which JavaBayes lists without a bar between them."""

    def is_declared(name: str) -> bool:
        return unicodedata.normalize("NFC", name) in values

    def names(part: str) -> tuple[str, ...]:
        if is_declared(_name(part)):
            return (checked(_name(part)),)
        return _names(part, lambda found: all(map(is_declared, found)), block.place)

    text = block.family
    bars = [bar.start() for bar in _BAR.finditer(text) if bar[1]]
    # A name may hold a bar too, so the variable is the longest start that is declared.
    ends = [len(text), *reversed(bars[:_MOST_BARS])]
    end = next((at for at in ends if is_declared(_name(text[:at]))), ends[-1])
    head, given = names(text[:end]), names(text[end + 1 :])
    if not head or (end < len(text) and len(head) > 1):
        raise InputError("a table is for one variable; joint tables are not supported", block.place)
    for name in (*head, *given):
        if name not in values:
            raise unknown("variable", name, values, block.place)
    if len({*head, *given}) < len(head) + len(given):
        raise InputError(f"the table of {quoted(head[0])} names a variable twice", block.place)
    return (*head, *given)


def _table(block: _Block, child: str, parents: list[str], values: Mapping[str, tuple[str, ...]]) -> _Numbers:
    width = len(values[child])
    domains = [values[parent] for parent in parents]
    allowed = [set(domain) for domain in domains]
    height = math.prod(map(len, domains))
    rows: dict[tuple[str, ...] | str, _Numbers] = {}
    number = cache(probability)
    for entry in block.entries:
        place = Place(block.place.source, entry.line)
        try:
            numbers = tuple(map(number, _items(entry.numbers)))
        except InputError as error:
            raise InputError(error.cause, place) from None
        needed = width * height if entry.keyword == "table" else width
        if len(numbers) != needed:
            kind = "table" if entry.keyword == "table" else "row"
            raise InputError(f"this {kind} of {quoted(child)} needs {needed} numbers, and has {len(numbers)}", place)
        if entry.keyword != "table" and abs(sum(numbers) - 1) > ROW_TOLERANCE:
            raise InputError(f"this row of {quoted(child)} must sum to 1, and sums to {sum(numbers):g}", place)
        key = entry.keyword or _setting(entry.setting or "", parents, allowed, place)
        repeated = key in rows
        rows[key] = numbers
        if repeated or ("table" in rows and len(rows) > 1 + ("default" in rows)):
            raise InputError(f"this repeats a row of the table of {quoted(child)}", place)
    if "table" in rows:
        # In a `table` the variable's own value changes slowest.
        return tuple(chain.from_iterable(rows["table"][row::height] for row in range(height)))
    try:
        return tuple(chain.from_iterable(rows.get(setting) or rows["default"] for setting in product(*domains)))
    except KeyError:
        missing = next(setting for setting in product(*domains) if setting not in rows)
        raise InputError(f"the table of {quoted(child)} lacks the row ({', '.join(missing)})", block.place) from None


def _setting(text: str, parents: list[str], allowed: list[set[str]], place: Place) -> tuple[str, ...]:
    setting = _names(text, lambda found: len(found) == len(parents), place)
    if len(setting) != len(parents):
        raise InputError(f"a row names a value for each of {len(parents)} parents, and this has {len(setting)}", place)
    for parent, domain, value in zip(parents, allowed, setting, strict=True):
        if value not in domain:
            raise unknown(f"value of {quoted(parent)}:", value, sorted(domain), place)
    return setting
