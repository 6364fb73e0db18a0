import gzip
import math
from itertools import product

import pytest

from kb.errors import InputError, KbWarning
from kb.loaders import openpsa, scm
from kb.logic.formula import holds
from kb.logic.model import Background
from kb.logic.order import ancestry

TIME = "<system-mission-time/>"


def tag(name, /, *content, **attributes):
    inside = "".join(part if isinstance(part, str) else f'<float value="{part}"/>' for part in content)
    listed = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{listed}>{inside}</{name}>"


def define(kind, name, *content, **attributes):
    return tag(f"define-{kind}", *content, name=name, **attributes)


def refer(names, kind="event"):
    return "".join(f'<{kind} name="{name}"/>' for name in names.split())


def events(names):
    return "".join(define("basic-event", name, 0.1) for name in names.split())


def group(model, members, *factors):
    listed = tag("factors", *(tag("factor", factor) for factor in factors))
    parts = (tag("members", refer(members, "basic-event")), tag("distribution", 0.1), listed)
    return define("CCF-group", "Pumps", *parts, model=model)


def chance(model, top):
    order, total = ancestry([top], model.parents), 0
    for state in product((True, False), repeat=len(model.background)):
        values = dict(zip(model.background, state, strict=True))
        weights = [b.probability if values[atom] else 1 - b.probability for atom, b in model.background.items()]
        for atom in order:
            if atom in model.equations:
                values[atom] = holds(model.equations[atom], values)
        total += values[top] * math.prod(weights)
    return total


@pytest.fixture
def read(tmp_path):
    """Reads a model whose given lines start at line 2."""

    def read(*lines, mission_time=None):
        path = tmp_path / "plant.xml"
        path.write_text("\n".join(["<opsa-mef>", *lines, "</opsa-mef>"]), encoding="utf-8")
        return openpsa.read(path, mission_time=mission_time)

    return read


def test_gates_are_equations_and_basic_events_are_assumed_absent(read):
    top = define("gate", "dark", "<label>No\n  light</label>", tag("or", refer("a"), tag("and", refer("b h off"))))
    houses = define("house-event", "h", '<constant value="true"/>') + define("house-event", "off")
    model = read(define("fault-tree", "t", top), tag("model-data", events("a"), define("basic-event", "b"), houses))
    assert {atom: str(formula) for atom, formula in model.equations.items()} == {
        "dark": "a or b and h and off",
        "h": "true",
        "off": "false",
    }
    assert model.background == {"a": Background(0.1, False), "b": Background(None, False)}
    assert model.attributes == {"dark": {"label": "No light"}}


@pytest.mark.parametrize(
    ("formula", "meaning"),
    [
        (tag("nand", refer("a b c")), lambda a, b, c: not (a and b and c)),
        (tag("nor", refer("a b c")), lambda a, b, c: not (a or b or c)),
        (tag("xor", refer("a b c")), lambda a, b, c: a ^ b ^ c),
        (tag("iff", refer("a b")), lambda a, b, c: a == b),
        (tag("iff", refer("a b c")), lambda a, b, c: (a == b) == c),
        (tag("iff", refer("a b c a")), lambda a, b, c: b == c),
        (tag("imply", refer("a"), tag("not", refer("b"))), lambda a, b, c: not (a and b)),
        (tag("atleast", refer("a b c"), min=2), lambda a, b, c: a + b + c >= 2),
        (tag("cardinality", refer("a b c"), min=1, max=2), lambda a, b, c: 1 <= a + b + c <= 2),
        (tag("and", refer("a"), '<constant value="true"/>'), lambda a, b, c: a),
    ],
)
def test_each_connective_has_its_truth_table(read, formula, meaning):
    equation = read(define("gate", "top", formula), events("a b c")).equations["top"]
    for state in product((True, False), repeat=3):
        assert holds(equation, dict(zip("abc", state, strict=True))) == meaning(*state)


def imperfect_tests(available):
    return tag("periodic-test", 1e-3, 2e-3, 1e-2, 720, 100, 0.01, 20, f'<bool value="{available}"/>', 0.9, 0.05, TIME)


# The values of the laws and deviates are those of SCRAM 0.16.2.
@pytest.mark.parametrize(
    ("expression", "hours", "expected"),
    [
        (tag("exponential", 1e-20, TIME), 10, 1e-19),
        (tag("GLM", 0.1, 1e-3, 1e-2, TIME), 100, 0.0939352),
        (tag("Weibull", 1000, 1.5, 10, TIME), 500, 0.290362),
        (tag("periodic-test", 1e-4, 720, 100, TIME), 50, 0.00498752),
        (tag("periodic-test", 1e-4, 720, 100, TIME), 820, 0.0694691),
        (tag("periodic-test", 1e-4, 720, 100, TIME), 830, 0.0009995),
        (tag("periodic-test", 1e-3, 1e-2, 720, 100, TIME), 8760, 0.410024),
        (tag("periodic-test", 1e-3, 1e-3, 720, 100, TIME), 8760, 0.590622),
        (imperfect_tests("true"), 1000, 0.272332),
        (imperfect_tests("true"), 8760, 0.540783),
        (imperfect_tests("false"), 8760, 0.999924),
        (tag("lognormal-deviate", 1e-3, 3, 0.95), None, 1e-3),
        (tag("lognormal-deviate", -7, 0.5), None, 0.0010333),
        (tag("gamma-deviate", 2, 0.001), None, 0.002),
        (tag("beta-deviate", 2, 80), None, 0.0243902),
        (tag("div", tag("sub", 9, 2, tag("pow", 2, 2)), 5, tag("max", 1, 2)), None, 0.3),
        (tag("ite", tag("gt", 1, 2), tag("div", 1, 0), 0.2), None, 0.2),
        (tag("switch", tag("case", tag("eq", 1, 2), 0.1), tag("case", tag("df", 1, 2), 0.2), 0.3), None, 0.2),
    ],
)
def test_an_expression_gives_the_probability(read, expression, hours, expected):
    model = read(define("basic-event", "e", expression), mission_time=hours)
    assert model.background["e"].probability == pytest.approx(expected, rel=1e-5, abs=0)


def test_a_missing_mission_time_is_a_year_and_draws_one_warning(read):
    with pytest.warns(KbWarning, match="8760 hours") as caught:
        model = read(*(define("basic-event", name, tag("exponential", 1e-4, TIME)) for name in "ab"))
    assert len(caught) == 1
    assert model.background["a"].probability == pytest.approx(1 - math.exp(-0.876))


def use(name, **unit):
    return tag("parameter", name=name, **unit)


def given(name, expression, **unit):
    return define("parameter", name, expression, **unit)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("arguments", "parameters"),
    [
        ((use("r", unit="years-1"), TIME), [given("r", 0.1)]),
        ((use("r"), TIME), [given("r", 0.1, unit=" years-1 ")]),
        ((use("r"), TIME), [given("r", 0.1), given("other", use("r", unit="years-1"))]),
        ((use("r"), TIME), [given("r", 0.1 / 8760 * 1e9, unit="fit")]),
        ((use("r"), 100), [given("r", 0.1, unit="years-1")]),
        ((0.1 / 8760, use("t")), [given("t", 100 / 8760, unit="years")]),
        ((0.1, tag("system-mission-time", unit="years")), []),
        ((use("r"), tag("system-mission-time", unit="years")), [given("r", 0.1 / 8760, unit="hours-1")]),
        ((use("r"), TIME), [given("r", tag("mul", 2, use("s")), unit="years-1"), given("s", 0.05, unit="years-1")]),
        ((use("r"), TIME), [given("r", use("s"), unit="hours-1"), given("s", 0.1, unit="years-1")]),
        ((use("r"), TIME), [given("r", tag("div", 1, use("t")), unit="fit"), given("t", 10, unit="years")]),
        ((tag("div", 1, use("t")), TIME), [given("t", 10, unit="years")]),
    ],
)
def test_units_are_converted_once_wherever_they_are_declared(read, arguments, parameters):
    model = read(define("basic-event", "e", tag("exponential", *arguments)), *parameters, mission_time=100)
    assert model.background["e"].probability == pytest.approx(0.0011409, rel=1e-5)


def test_a_frequency_that_stands_for_a_probability_keeps_its_unit(read):
    model = read(define("basic-event", "e", use("f")), given("f", 0.02, unit="years-1"))
    assert model.background["e"].probability == 0.02


@pytest.mark.parametrize(
    ("arguments", "unit", "cause"),
    [
        ((tag("div", use("r"), 8760), TIME), "years-1", "by hand"),
        ((tag("mul", 1e-9, use("r")), TIME), "fit", "by hand"),
        ((use("r"), tag("div", TIME, 8766)), "years-1", "by hand"),
        ((use("r", unit="fit"), TIME), "years-1", 'another unit than the "years-1" at .*plant.xml:3'),
        ((use("r"), TIME), "days-1", "none of hours"),
        ((use("r"), tag("system-mission-time", unit="fit")), "fit", "none of hours, years$"),
    ],
)
def test_units_that_leave_a_doubt_are_refused(read, arguments, unit, cause):
    with pytest.raises(InputError, match=cause):
        read(define("basic-event", "e", tag("exponential", *arguments)), given("r", 0.1, unit=unit), mission_time=1)


def test_a_histogram_weighs_the_values_of_its_bins_by_their_widths(read):
    rate = given("rate", tag("histogram", 0, tag("bin", 10, 2e-4), tag("bin", 40, 1e-4)))
    model = read(define("basic-event", "e", tag("exponential", use("rate"), TIME)), rate, mission_time=100)
    assert model.background["e"].probability == pytest.approx(0.012422, rel=1e-4)


@pytest.mark.parametrize(("left", "right", "expected"), [(7, 3, 1), (7.5, 2, 1.5), (-1, 3, 2), (1, 0.75, 0.25)])
def test_modulo_keeps_fractions_and_has_the_sign_of_the_divisor(read, left, right, expected):
    model = read(define("basic-event", "e", tag("div", tag("mod", left, right), 10)))
    assert model.background["e"].probability == pytest.approx(expected / 10)


def test_spaces_around_an_attribute_mean_nothing(read):
    top = define("gate", " top ", tag("or", tag("event", name="a", type=" basic-event "), refer("b")), role=" public")
    model = read(define("fault-tree", "FT", top, define("basic-event", "a", 0.1), define("basic-event", "b", 0.2)))
    assert chance(model, "top") == pytest.approx(0.28)


@pytest.mark.parametrize("hours", [-1, math.nan, math.inf])
def test_a_mission_time_is_a_finite_span(read, hours):
    with pytest.raises(InputError, match="mission time"):
        read(events("a"), mission_time=hours)


def test_private_names_are_paths_and_hide_public_ones(read):
    def train(name):
        gate = define("gate", f"{name}-down", tag("or", refer("pump power")), role="public")
        return define("component", name, gate, events("pump"), role="private")

    top = define("gate", "top", tag("and", refer("A-down B.pump plant.A.pump pump")))
    model = read(define("fault-tree", "plant", top, train("A"), train("B")), events("power pump"))
    assert str(model.equations["A-down"]) == "plant.A.pump or power"
    assert str(model.equations["top"]) == "A-down and plant.B.pump and plant.A.pump and pump"


def test_members_of_a_group_share_a_common_cause(read):
    model = read(group("beta-factor", "A B", 0.2))
    assert str(model.equations["A"]) == "Pumps(A) or Pumps(all)"
    found = {atom: background.probability for atom, background in model.background.items()}
    assert found == pytest.approx({"Pumps(A)": 0.08, "Pumps(B)": 0.08, "Pumps(all)": 0.02})
    assert scm.from_text(scm.to_text(model)) == model


@pytest.mark.parametrize(
    ("kind", "factors", "by_level"),
    [
        ("MGL", (0.2, 0.3), (0.08, 0.007, 0.006)),
        ("alpha-factor", (0.7, 0.2, 0.1), (0.07 / 1.4, 0.02 / 1.4, 0.03 / 1.4)),
        ("phi-factor", (0.7, 0.2, 0.1), (0.07, 0.02, 0.01)),
    ],
)
def test_a_group_s_model_divides_the_probability_among_its_causes(read, kind, factors, by_level):
    model = read(group(kind, "A B C", *factors))
    assert str(model.equations["B"]) == "Pumps(B) or Pumps(A, B) or Pumps(B, C) or Pumps(all)"
    found = [model.background[f"Pumps({struck})"].probability for struck in ("A", "A, C", "all")]
    assert found == pytest.approx(by_level)


def test_a_model_may_be_in_several_files(tmp_path):
    tree, data = tmp_path / "tree.xml", tmp_path / "data.xml.gz"
    tree.write_text(tag("opsa-mef", define("gate", "top", tag("or", refer("a b")))), encoding="utf-16")
    data.write_bytes(gzip.compress(tag("opsa-mef", tag("model-data", events("a b"))).encode()))
    assert chance(openpsa.read(tree, data), "top") == pytest.approx(0.19)


def test_long_chains_and_wide_gates_do_not_recurse(read):
    size = 3000
    gates = [define("gate", f"g{n}", refer(f"g{n + 1}")) for n in range(size)]
    parameters = [define("parameter", f"p{n}", refer(f"p{n + 1}", "parameter")) for n in range(size)]
    inputs = " ".join(f"e{n}" for n in range(10_000))
    last = define("gate", f"g{size}", tag("or", refer(inputs))) + define("parameter", f"p{size}", 0.5)
    model = read(*gates, *parameters, last, events(inputs), define("basic-event", "x", refer("p0", "parameter")))
    assert len(model.parents(f"g{size}")) == 10_000
    assert model.background["x"].probability == 0.5


REFUSED = {
    "event trees": define("event-tree", "t"),
    "substitutions": define("substitution", "s"),
    "alignments": define("alignment", "s"),
    "external libraries": define("extern-library", "s"),
    "<include> is not supported": '<include file="other.xml"/>',
    "<define-gait> is not supported": define("gait", "g"),
    "<majority> is not supported": define("gate", "g", tag("majority", refer("pump"))),
    "<extern-function> is not supported": define("basic-event", "e", refer("f", "extern-function")),
    'unknown event "pumps". Did you mean "pump"': define("gate", "g", refer("pumps")),
    'unknown parameter "p"': define("basic-event", "e", refer("p", "parameter")),
    "defined twice; the first time is at .*plant.xml:2": events("pump"),
    '"pump" is defined twice': group("beta-factor", "pump B", 0.1),
    "which is a <basic-event>": define("gate", "g", refer("pump", "gate")),
    "is private": define("component", "c", events("x"), role="private") + define("gate", "g", refer("x")),
    "in a cycle: g -> g": define("gate", "g", refer("g")),
    "parameters depend on each other": define("parameter", "p", refer("p", "parameter"))
    + define("basic-event", "e", refer("p", "parameter")),
    "takes 1 element": define("gate", "g", refer("pump pump")),
    "can never hold": define("gate", "g", tag("atleast", refer("pump"), min=2)),
    "between 0 and 1": define("basic-event", "e", 1.5),
    "needs a number": define("basic-event", "e", '<float value="0,1"/>'),
    "bare text": define("basic-event", "e", "0.1"),
    "divides by zero": define("basic-event", "e", tag("div", 1, 0)),
    "too large": define("basic-event", "e", tag("exp", 1000)),
    "cannot be negative": define("basic-event", "e", tag("exponential", -1, 1)),
    "must sum to 1": group("phi-factor", "A B", 0.5, 0.1),
    "has level 3": group("MGL", "A B", 0.5, 0.1),
    "common causes": group("MGL", " ".join(f"m{n}" for n in range(40)), *[0.1] * 39),
    "nests more than 100": define("gate", "g", "<not>" * 100_000),
    "parts gates of their own": define("gate", "g", "<nor>" * 60, refer("pump") + (refer("pump") + "</nor>") * 60),
    "not well-formed": "<a></b>",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_model_is_refused_with_its_line(read, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(events("pump"), REFUSED[cause])
    assert caught.value.place.source.endswith("plant.xml")
    assert caught.value.place.line == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE opsa-mef [<!ENTITY a "text">]><opsa-mef><label>&a;</label></opsa-mef>', "not expanded"),
        ('<!DOCTYPE opsa-mef SYSTEM "mef.dtd"><opsa-mef><label>&a;</label></opsa-mef>', "not expanded"),
        ('<?xml version="1.0" encoding="runes"?><opsa-mef/>', "encoding"),
        ("<BIF/>", "not the root"),
        ("<opsa-mef/>", "no event"),
        ("", "not well-formed"),
    ],
)
def test_a_file_that_holds_no_plain_model_is_refused(tmp_path, text, cause):
    (path := tmp_path / "plant.xml").write_text(text)
    with pytest.raises(InputError, match=f"plant.xml:1.*{cause}"):
        openpsa.read(path)
