"""Any input gives a result or an error with a place, and whatever is read prints as text that reads back the same.

Inputs are valid samples with a few tokens changed, since random text seldom gets past a parser's first line.
"""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kb.errors import InputError
from kb.loaders import bif, clm, frameworks, openpsa, scm, tweety
from kb.logic.syntax import parse_question

SCM = """a <-> (b or not c) and atleast(2, b, "d e", X=yes) xor F(g, 1) -> true
0.5: b
assume b, not c
given a
coupling monotone
X = {yes, no}: [0.5, 0.5]
Y = {1, "n/a"} given X: [1, 0] [0.2, 0.8]
"""
CLM = """tick 5 minutes
start 2026-03-01T14:05
F(S, Time)
logged A(S, K, Time)
C(S, S)
0.6: A(B, "e", T-1) and not F(B, T) and C(D, B) and D != B -> not A(D, 7, T+1..3)
0.9: F(X, T1) -> F(X, T2)
1e-5: F(X, T)
0: A(X, Y, T)
"""
QUESTION = 'a or X=1 do not b given P(Bob, "x y", 2026-03-01T14:07), c -> d had e, not "f" then atleast(1, g, true)'
TWEETY = "a <=> (b || !c) && + ^^ d => -\n(e <=> a)\n{ b, !c }\n"
BIF = """network n { property "p" ; } // note
variable a { type discrete [2] { x, "y z" }; }
variable b { type discrete [2] { 0, 1 }; }
probability (a) { table 0.5, 0.5; }
probability (b | a) { (x) 0.1, 0.9; default 1 0; }
"""
OPENPSA = """<opsa-mef><define-fault-tree name="t">
<define-gate name="g"><atleast min="1"><event name="a"/><not><basic-event name="e"/></not></atleast></define-gate>
<define-parameter name="p" role="private"><div><float value="1"/><int value="1000"/></div></define-parameter>
<define-basic-event name="e"><periodic-test><parameter name="p"/><float value="0.1"/><float value="720"/>
<float value="0"/><system-mission-time/></periodic-test></define-basic-event>
<define-CCF-group name="c" model="MGL"><members><basic-event name="a"/><basic-event name="b"/></members>
<distribution><float value="0.1"/></distribution><factor level="2"><float value="0.2"/></factor></define-CCF-group>
</define-fault-tree></opsa-mef>"""
FRAMEWORKS = {
    ".af": 'p af 3\n# name 1 "a b"\n1 2\n3 3\n',
    ".apx": 'arg(a). arg("b c"). % note\natt(a, "b c").\nstate(1, a). state(0).\n',
    ".tgf": '1 a\n2 "b c"\n#\n1 2 label\n',
}
ODD = ["", " ", "\n", '"', '""', "\\", "#", "-", "0", "-1", "1e999", "1e-999", "nan", "٣", "²", "e\u0301", '"\\ud800"']
TOKEN = r'"[^"\n]*"|<[-=]>|[-=]>|\w+(?:[-.]\w+)*|\s+|.'


class Language(NamedTuple):
    sample: str
    read: Callable
    write: Callable = scm.to_text
    read_back: Callable = scm.from_text
    token: str = TOKEN


def read_openpsa(text):
    with TemporaryDirectory() as folder:
        (path := Path(folder, "model.xml")).write_text(text, encoding="utf-8")
        return openpsa.read(path, mission_time=1000)


def framework_language(suffix):
    read = partial(frameworks.from_text, suffix=suffix)
    return Language(FRAMEWORKS[suffix], read, partial(frameworks.to_text, suffix=suffix), read)


LANGUAGES = {
    "scm": Language(SCM, scm.from_text),
    "clm": Language(CLM, clm.from_text, str, clm.from_text),
    "question": Language(QUESTION, parse_question, str, parse_question),
    "tweety": Language(TWEETY, tweety.from_text),
    "bif": Language(BIF, bif.from_text),
    "openpsa elements": Language(OPENPSA, read_openpsa, token=r"<[^>]*>|\s+"),
    "openpsa values": Language(OPENPSA, read_openpsa, token=r'[\w.-]+(?=")|="|"?[^"=]+(?==)|"[^"=]+\Z'),
    **{suffix: framework_language(suffix) for suffix in FRAMEWORKS},
}


@st.composite
def mutations(draw, language):
    tokens = re.findall(language.token, language.sample)
    pieces = st.sampled_from(tokens) | st.sampled_from(ODD) | st.text(max_size=3)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(tokens)))
        tokens[at : at + draw(st.integers(0, 2))] = draw(st.lists(pieces, max_size=2))
    return "".join(tokens)


def check(language, text):
    try:
        result = language.read(text)
    except InputError as error:
        place = error.place
    else:
        assert language.read_back(language.write(result)) == result
        return
    assert place is not None
    assert place.line


@pytest.mark.parametrize("name", LANGUAGES)
def test_each_sample_is_valid(name):
    language = LANGUAGES[name]
    assert "".join(re.findall(language.token, language.sample)) == language.sample
    assert language.read_back(language.write(result := language.read(language.sample))) == result


@pytest.mark.parametrize("name", LANGUAGES)
@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(data=st.data())
def test_any_input_reads_back_the_same_or_is_refused_with_a_place(name, data):
    check(LANGUAGES[name], data.draw(mutations(LANGUAGES[name])))
