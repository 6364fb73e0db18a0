import gzip

import pytest

from kb.argumentation.framework import Framework, FrameworkState
from kb.errors import InputError
from kb.loaders import frameworks

ATTACKS = (("b", "a"), ("b", "c"), ("c", "b"))
EXAMPLE = Framework(("a", "b", "c"), ATTACKS)
STATES = (FrameworkState(0.4, frozenset("ab")), FrameworkState(0.6, frozenset("abc")))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.apx", "arg(a).\narg(b).\narg(c).\natt(b,a).\natt(b,c).\natt(c,b).\n"),
        ("X.APX", 'att( b , "a" ). att(b,c). % arg(d).\r\n%* arg(e).\n*% att(c,b).att(b,a). arg(a). arg(b). arg("c").'),
        ("x.tgf", "a\nb\nc\n#\nb a\nb c\nc b\n"),
        ("x.tgf.gz", "1 a\n2 b\n\n3\tc\n#\n2 1 attacks\n2 3\n3 2\n3 2"),
        ("x.i23", 'p af 3\n# name 1 "a"\n# name 2 "b"\n# name 3 "c"\n2 1\n2 3\n3 2\n'),
        ("x.af", '# Example 1\np af 3\n# name 1 "a"\n# name 2 "b"\n# name 3 "c"\n2 1\n2 3 # mutual\n\n3 2\n'),
    ],
)
def test_each_format_gives_the_same_framework(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    assert frameworks.read(path) == EXAMPLE


def test_numbers_are_names_where_a_file_gives_no_better_ones():
    numbered = Framework(("1", "2"), (("1", "2"),))
    assert frameworks.from_text("p af 2\n1 2\n", ".af") == numbered
    assert frameworks.from_text("1 same\n2 same\n#\n1 2\n", ".tgf") == numbered
    assert frameworks.to_text(numbered, ".af") == "p af 2\n1 2\n"


@pytest.mark.parametrize("suffix", frameworks.SUFFIXES)
@pytest.mark.parametrize(
    "names", [(), ("a", "b"), ("2", "1"), ("#", "a b", 'say "no"', "a\\", "x).\narg(y", "%", "not", "Ä", " ", "1..5")]
)
def test_any_name_survives_any_format(suffix, names):
    framework = Framework(names, tuple(zip(names, reversed(names), strict=True)))
    assert frameworks.from_text(frameworks.to_text(framework, suffix), suffix) == framework


def test_states_survive_in_apx_and_are_refused_elsewhere():
    framework = Framework(EXAMPLE.arguments, ATTACKS, (*STATES, FrameworkState(0.0, frozenset())))
    text = frameworks.to_text(framework, ".apx")
    assert "state(0.4, a, b).\n" in text
    assert frameworks.from_text(text, ".apx") == framework
    for suffix in (".af", ".tgf"):
        with pytest.raises(InputError, match="cannot hold the states"):
            frameworks.to_text(framework, suffix)


@pytest.mark.parametrize(
    ("suffix", "text", "line", "cause"),
    [
        (".apx", " \n", 1, "empty"),
        (".apx", "arg(a).\natt(a,b).", 2, 'unknown argument "b"'),
        (".apx", "arg(a).\narg(b)", 2, "expected"),
        (".apx", "arg(a).\nsupport(a,a).", 2, "support"),
        (".apx", "arg(1..5).", 1, "expected"),
        (".apx", '#include "more.apx".', 1, "expected"),
        (".apx", "arg(a).\n%* arg(b).", 2, "comment"),
        (".apx", "arg(a).\nstate(0.4, a).\nstate(0.5).", 3, "sum to 0.9"),
        (".apx", "arg(a).\nstate(1, b).", 2, 'unknown argument "b"'),
        (".apx", "arg(a).\nstate(a).", 2, "not a number"),
        (".af", "1 2", 1, "p af"),
        (".af", "p af 999999999999", 1, "may have"),
        (".af", "p af 2\n1 3", 2, "from 1 to 2"),
        (".af", "p af 2\n1 2 1", 2, "two numbers"),
        (".af", 'p af 2\n# name 1 "2"', 2, "two arguments are named"),
        (".tgf", "a\nb\na b", 3, "#"),
        (".tgf", "a\n#\na b", 3, 'unknown argument "b"'),
        (".tgf", "a\n#\na", 3, "two arguments"),
        (".tgf", "1 a\n1 b\n#", 2, "listed already"),
    ],
)
def test_a_bad_framework_is_refused_with_its_line(suffix, text, line, cause):
    with pytest.raises(InputError, match=f"framework:{line}: .*{cause}"):
        frameworks.from_text(text, suffix)


def test_an_unknown_suffix_is_refused():
    with pytest.raises(InputError, match=r"\.af, \.i23, \.apx, \.tgf"):
        frameworks.to_text(EXAMPLE, ".dot")
