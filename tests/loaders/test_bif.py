import gzip
from itertools import combinations, product

import pytest

from kb.errors import InputError
from kb.loaders import bif, scm
from kb.logic.model import TableVariable

LAWN = """network lawn { }
variable rain { type discrete [ 2 ] { yes, no }; }
variable hose { type discrete [ 2 ] { on, off }; }
variable wet { type discrete [ 2 ] { yes, no }; }
probability ( rain ) { table 0.2, 0.8; }
probability ( hose ) { table 0.4, 0.6; }
probability ( wet | rain, hose ) {
  (yes, on) 0.99, 0.01;
  (no, on) 0.9, 0.1;
  (yes, off) 0.8, 0.2;
  (no, off) 0.0, 1.0;
}
"""

JAVABAYES = """// Bayesian network
network "The lawn" { //3 variables
    property "source = a;b {c} http://example.org" ;
}
variable "rain" { //2 values
    type discrete[2] { "yes" "no" };
    property "position = (218, 195)" ;
}
variable "hose" { property weight = None ; type discrete[2] { "on" /* or, so } */ "off" }; }
probability ( "wet" "rain" "hose" ) { //3 variable(s) and 8 values
    table
        0.99 // p(yes | yes, on);
        0.8 0.9 0 1E-2 .2 0.1 1 ;
}
variable "wet" { type discrete[2] { "yes" "no" }; }
probability ( "rain" ) { table 0.2 0.8 ; }
probability ( "hose" ) { default 0.4 0.6 ; }
"""


def test_rows_are_put_in_order_with_the_last_parent_changing_fastest():
    table = (0.99, 0.01, 0.8, 0.2, 0.9, 0.1, 0, 1)
    assert bif.from_text(LAWN).variables["wet"] == TableVariable(("yes", "no"), ("rain", "hose"), table)


@pytest.mark.parametrize(
    "text",
    [JAVABAYES, LAWN.replace("(no, on)", "default"), LAWN.replace(",", ""), LAWN.replace("\n", " ")],
    ids=["JavaBayes", "default row", "no commas", "one line"],
)
def test_other_spellings_give_the_same_network(text):
    assert bif.from_text(text) == bif.from_text(LAWN)


@pytest.mark.parametrize("value", ["<7.5", ">=7.5", "a/b", "12+", "very low", "table", "property", "düşük"])
def test_a_value_may_be_almost_any_text(value):
    model = bif.from_text(LAWN.replace("off", value))
    assert f"hose={value}" in model
    assert scm.from_text(scm.to_text(model)) == model


def test_a_packed_file_takes_a_coupling(tmp_path):
    (path := tmp_path / "lawn.bif.gz").write_bytes(gzip.compress(LAWN.replace("\n", "\r\n").encode()))
    assert bif.read(path).coupling is None
    assert bif.read(path, coupling="monotone").coupling == "monotone"


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        (LAWN, "", 1, "no variable"),
        ("(no, on) 0.9, 0.1;", "", 7, r"lacks the row \(no, on\)"),
        ("(no, on)", "(yes, on)", 9, "repeats a row"),
        ("(no, on) 0.9, 0.1", "table 1 1 1 1 0 0 0 0", 9, "repeats a row"),
        ("(no, on)", "(no, onn)", 9, 'Did you mean "on"'),
        ("(no, on)", "(no)", 9, "each of 2 parents"),
        ("0.9, 0.1", "0,9 0,1", 9, "between 0 and 1"),
        ("0.9, 0.1", "0.9", 9, "needs 2 numbers"),
        ("0.9, 0.1", "0.9, nan", 9, "between 0 and 1"),
        ("0.9, 0.1", "0.9, 0.5", 9, "sum to 1"),
        ("0.9, 0.1;", "0.9, 0.1", 9, "expected a row"),
        ("rain, hose", "rain, house", 7, 'unknown variable "house"'),
        ("rain, hose", "rain, rain", 7, "twice"),
        ("wet | rain,", "wet, rain |", 7, "joint tables"),
        ("( hose )", "( rain )", 6, "already has a table"),
        ("probability ( hose ) { table 0.4, 0.6; }", "", 3, 'no "probability" block'),
        ("( rain ) { table", "( rain | wet ) { default", 5, "cycle"),
        ("variable wet", "variable rain", 4, "declared already"),
        ("on, off", "on, off, broken", 3, "lists 3"),
        ("on, off", "on, on", 3, "twice"),
        ("discrete [ 2 ] { on, off }", "continuous", 3, "discrete"),
        ("1.0;\n}\n", "1.0;", 11, "found the end"),
    ],
)
def test_a_bad_network_is_refused_with_its_line(old, new, line, cause):
    with pytest.raises(InputError, match=f"lawn.bif:{line}: .*{cause}"):
        bif.from_text(LAWN.replace(old, new), "lawn.bif")


def test_a_default_row_cannot_stand_for_an_enormous_table():
    names = [f"v{number}" for number in range(60)]
    text = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in names)
    with pytest.raises(InputError, match="tables may hold"):
        bif.from_text(f"{text} probability ({' '.join(names)}) {{ default 0.5 0.5; }}")


PUNCTUATED = [
    ("age (years)", ("(0, 10]", "(10, 20.5]", "(20.5, inf)")),
    ("level", ("[0;1.5[", "[1.5;10[", "[10;20]")),
    ("a|b", ("x|y", "p;q", "1) first")),
    ("f(x, y)", ("[0, 1)", "[1, 2)", "1,000 or more")),
    ("km/h", ("<5", ">=5", "n/a")),
    ("height", ("5'10\"", "6'1\"", "tall (very)")),
    ("cut", ("(0,10]", "(10,20]", "-1")),
]


@pytest.mark.parametrize("parents", list(combinations(PUNCTUATED, 2)), ids=lambda pair: f"{pair[0][0]} {pair[1][0]}")
def test_bare_names_keep_their_punctuation(parents):
    child, (names, domains) = "risk (a|b)", zip(*parents, strict=True)
    lines = ["network my net (v1.2) {", "}"]
    for name, values in (*parents, (child, ("low (ok)", "high"))):
        lines += [f"variable {name} {{", f"    type discrete [ {len(values)} ] {{ {', '.join(values)} }};", "}"]
    lines += [f"probability ( {name} ) {{\n    table 0.2, 0.3, 0.5 ;\n}}" for name in names]
    rows = [f"    ( {', '.join(row)} ) 0.{at}, 0.{10 - at};" for at, row in enumerate(product(*domains), 1)]
    model = bif.from_text("\n".join([*lines, f"probability ( {child} | {', '.join(names)} ) {{", *rows[::-1], "}"]))
    assert [model.variables[name].values for name in names] == list(domains)
    assert model.variables[child].parents == names
    assert model.variables[child].table[::2] == pytest.approx([at / 10 for at in range(1, 10)])
    assert scm.from_text(scm.to_text(model)).variables == model.variables
