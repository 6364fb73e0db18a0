import pytest

from kb.errors import InputError
from kb.loaders import scm, tweety


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("a <=> b && !c\n{ b, !c }", "a <-> b and not c\nassume b, not c"),
        ("{ !b }\n\na<=>b||c&&d ^^ e => f\n{c,!c}\n{}", "a <-> ((b or (c and d)) xor e) -> f\nassume not b"),
        ("a <=> +\nb <=> !- && c", "a <-> true\nb <-> not false and c"),
        ("(a <=> (b || c))", "a <-> b or c"),
        ("given <=> true || x' || #1 || giant-wave", '"given" <-> "true" or "x\'" or "#1" or giant-wave'),
    ],
)
def test_tweety_s_text_means_what_the_same_scm_does(tmp_path, text, same):
    (path := tmp_path / "model.txt").write_text(text)
    assert tweety.read(path) == scm.from_text(same)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("c", "a line is an equation"),
        ("c <=> d &&", "unfinished"),
        ("c <=> d & e", "none of Tweety's connectives"),
        ("c <=> d = e", "none of Tweety's connectives"),
        ("c <=> d, e", "none of Tweety's connectives"),
        ("c <=> d(e)", "expected a connective"),
        ("c <=> d e", "expected a connective"),
        ("c <=> (d", "expected"),
        ("c && d <=> e", '"<=>"'),
        ("c <=> c", "cycle"),
        ("a <=> c", "another equation"),
        ("{ + }", "not a constant"),
        ("{ b || c }", "atoms and negated atoms"),
    ],
)
def test_a_bad_line_is_refused_with_its_number(line, cause):
    with pytest.raises(InputError, match=f"model:2.*{cause}"):
        tweety.from_text(f"a <=> b\n{line}")
