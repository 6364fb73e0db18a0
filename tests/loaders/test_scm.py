import gzip

import pytest

from kb.errors import InputError
from kb.loaders import scm
from kb.logic.model import Background

SURFER = """
drowning     <-> cramp or submersion
cramp        <-> strong-current or jellyfish
submersion   <-> giant-wave and strong-current   # both at once
broken-board <-> giant-wave

0.8: giant-wave
0.5: strong-current
0.2: jellyfish
assume jellyfish, giant-wave, strong-current, not strong-current
"""


def test_the_surfer_has_its_equations_probabilities_and_assumptions():
    model = scm.from_text(SURFER)
    assert str(model.equations["submersion"]) == "giant-wave and strong-current"
    assert model.background == {
        "giant-wave": Background(0.8, True),
        "strong-current": Background(0.5, None),
        "jellyfish": Background(0.2, True),
    }
    assert scm.from_text(scm.to_text(model)) == model


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("x <=> !a && b || ~c & d | e", "x <-> ((not a) and b) or ((not c) and d) or e"),
        ("x ↔ ¬a ∧ b ∨ c → d ⟶ e", "x <-> (((not a) and b) or c) -> (d -> e)"),
        ("x <-> a or b xor c -> d <-> e, f", "x <-> ((((a or b) xor c) -> d) <-> e) and f"),
        ("x <-> a->b", "x <-> a -> b"),
        ("x <-> a or\n  b\n  or c", "x <-> a or b or c"),
        ('"x" <-> "cafe\u0301"', "x <-> caf\u00e9"),
    ],
)
def test_spellings_and_binding(text, same):
    assert scm.from_text(text) == scm.from_text(same)


@pytest.mark.parametrize("name", ["notable", "or-else", "波", "बारिश", "7up", '"not"', '"a b"', '"#"', "coupling"])
def test_a_name_may_be_in_any_script_or_in_quotes(name):
    model = scm.from_text(f"{name} <-> atleast(1, a, b)\nx <-> {name}")
    assert list(model.parents("x")) == [name.strip('"')]
    assert scm.from_text(scm.to_text(model)) == model


def test_a_file_from_windows_reads_the_same(tmp_path):
    (path := tmp_path / "surfer.scm.gz").write_bytes(gzip.compress(SURFER.replace("\n", "\r\n").encode("utf-8-sig")))
    assert scm.read(path) == scm.from_text(SURFER)


@pytest.mark.parametrize(("content", "cause"), [(None, "cannot be read"), (b"a <-> b\nc <-> \xe9", ":2: .*UTF-8")])
def test_an_unreadable_file_is_bad_input(tmp_path, content, cause):
    path = tmp_path / "model.scm"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        scm.read(path)


def test_a_long_chain_does_not_recurse():
    assert len(scm.from_text("\n".join(f"a{n} <-> a{n + 1}" for n in range(3000))).equations) == 3000


REFUSED = {
    "another equation, on line 1": "a <-> c",
    "cycle": "c <-> c",
    "between 0 and 1": "1.5: b",
    "too close to 1": "0.99999999999999999999: b",
    "can have no probability": "0.5: a",
    "atoms and negated atoms": "assume b or c",
    "expected a name": "c <-> d and | e",
    "straight double quotes": "c <-> “d”",
    "keyword": "c <-> given",
    "unfinished": "c <->\nd <-> e",
    "nest 100 levels": "c <-> " + "not " * 5000 + "d",
    "1,000 characters": "c <-> " + "d" * 5000,
    "sum to 1": "X = {yes, no}: [0.5, 0.2]",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_line_is_refused_with_its_place(cause):
    with pytest.raises(InputError, match=rf"model:2:\d+: .*{cause}"):
        scm.from_text(f"a <-> b\n{REFUSED[cause]}")
