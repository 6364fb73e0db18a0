import pytest

from kb.clm.model import Predicate, Variable
from kb.errors import InputError, KbWarning
from kb.loaders import clm
from kb.logic.names import spell_atom
from kb.logic.syntax import parse_question

OUTAGE = """tick 1 minute
Fault(Service, Time)
logged Deploy(Service, Time)
logged Alert(Service, Kind, Time)
Calls(Service, Service)
1e-5: Fault(S, T)
1e-3: Deploy(S, T)
1e-4: Alert(S, K, T)
"""


def formula(line):
    model = clm.from_text(OUTAGE + line)
    assert clm.from_text(str(model)) == model
    return model.formulas[-1]


def test_predicates_are_open_logged_or_static():
    model = clm.from_text(OUTAGE)
    assert model.clock.milliseconds == 60_000
    assert model.predicates["Fault"] == Predicate("Fault", ("Service",), "open")
    assert model.predicates["Alert"] == Predicate("Alert", ("Service", "Kind"), "logged")
    assert model.predicates["Calls"] == Predicate("Calls", ("Service", "Service"), "static")


def test_the_paper_s_times_are_one_tick_apart():
    assert formula("0.9: Fault(S, T1) -> Fault(S, T2)") == formula("0.9: Fault(S, T) -> Fault(S, T+1)")


def test_each_cause_has_its_own_offset():
    found = formula("0.9: Deploy(S, T-2) and not Fault(S, T) -> Fault(S, T+1)")
    assert [(cause.lag, cause.positive) for cause in found.causes] == [(3, True), (1, False)]


def test_a_cause_may_share_its_effect_s_tick_if_it_says_so():
    assert formula("0.9: Deploy(S, T) -> Fault(S, T+0)").causes[0].lag == 0


def test_a_window_spreads_a_cause_but_not_an_inhibitor():
    assert formula("0.75: Deploy(S, T) -> Fault(S, T+2..3)").coin == pytest.approx(0.5)
    assert formula("0.75: Deploy(S, T) -> not Fault(S, T+2..3)").coin == 0.75


def test_a_formula_may_hold_constants_static_causes_and_inequalities():
    found = formula('0.6: Alert(B, "errors", T) and Calls(A, B) and A != B -> Alert(A, 7, T+1..3)')
    assert found.causes[0].terms == (Variable("B"), "errors")
    assert found.causes[1].lag is None
    assert found.effect.terms == (Variable("A"), "7")
    assert found.distinct == ((Variable("A"), Variable("B")),)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0.5: Fault(S, T) -> Fault(S, T-1)", "before its cause"),
        ("0.5: Deploy(S, T) -> Fault(S, T)", r"T\+0"),
        ("0.5: Fault(S, T) -> Alert(S, S, T+1)", "two types"),
        ("Crash(Service, Time)", "needs a prior"),
        ("0.9: Fault(S, T) -> Falt(S, T+1)", 'unknown predicate "Falt". Did you mean "Fault"'),
        ("0.5: Fault(S, T) -> Alert(S, errors, T+1)", "a constant is quoted"),
        ("0.5: Fault(S, T) -> Alert(S, T+1)", "takes 3 arguments"),
        ("0.5: Fault(S, T) -> Calls(S, S)", "has no time"),
        ("0.5: Fault(S, T) -> Fault(S, U+1)", "one variable"),
        ("0.5: Fault(S, T) -> Fault(S, T+5..2)", "ends before it starts"),
        ("0.5: Fault(S, T+0..1) -> Fault(S, T+2)", "only the effect"),
        ("0.5: Fault(S, T) and S != B -> Fault(S, T+1)", "!="),
        ("0.5: not Fault(S, T)", "prior cannot be negated"),
        ("1.5: Fault(S, T) -> Fault(S, T+1)", "between 0 and 1"),
        ("Fault(db, 3)", "fact file"),
        ("Calls(api, db)", "fact file"),
        ("Crash(Time, Service)", "last argument"),
        ("logged Owns(Team, Service)", "needs Time"),
        ("tick 1 hour", 'one "tick" line'),
    ],
)
def test_a_line_that_cannot_mean_anything_is_refused_with_its_place(line, cause):
    with pytest.raises(InputError, match=rf"outage.clm:9:\d+: .*{cause}"):
        clm.from_text(OUTAGE + line, "outage.clm")


PLANT = """logged state Down(Service, Time)
state Worn(Time)
context state Calls(Service, Service, Time)
context Release(Service, Time)
signal Load(Host, Level, Time)
band Load: 0.1..0.8
band Load("db 1"): ..2.5e3
signal "oil (bar)"(Level, Time)
band "oil (bar)": -1..
0.01: starts Down(S, T)
0.2: ends Down(S, T)
0.01: starts Worn(T)
0: ends Worn(T)
0.01: starts Load(H, L, T)
0.01: starts "oil (bar)"(L, T)
0.9: starts Down(B, T) and Calls(A, B, T) and not ends Load(H, "ok", T) -> starts Down(A, T+0..30)
"""


def test_a_state_comes_with_its_start_and_its_end():
    model = clm.from_text(PLANT)
    assert clm.from_text(str(model)) == model
    assert str(model).startswith(PLANT[: PLANT.index("band")])
    assert model.predicates["ends Down"] == Predicate("ends Down", ("Service",), "logged", "ends")
    assert model.predicates["starts Calls"].context
    assert model.predicates["starts Worn"].kind == "open"
    assert [model.predicates[name].state for name in ("Load", "starts Load", "Release")] == ["Load", "Load", None]


def test_a_ground_signal_may_have_a_band_of_its_own():
    model = clm.from_text(PLANT)
    assert [model.band("Load", ("api",)).level(n) for n in (0, 0.1, 0.8, 0.9)] == ["low", "ok", "ok", "high"]
    assert [model.band("Load", ("db 1",)).level(n) for n in (-9, 2501)] == ["ok", "high"]
    assert ("Load", (None, "high")) in model.constants


@pytest.mark.parametrize("text", ["starts Down(db, 5)", 'ends "oil (bar)"(ok, 5)', '"oil (bar)"(ok, 5)'])
def test_a_change_reads_back_in_a_question(text):
    model, atom = clm.from_text(PLANT), parse_question(f"{text} given not {text}").query
    assert model.spell(model.event(atom)) == str(atom) == spell_atom(atom.name) == text


@pytest.mark.parametrize("word", ["state", "signal", "context", "band", "starts", "ends"])
def test_the_words_for_states_are_names_anywhere_else(word):
    for declaration in (f"{word}(Time)", f"logged {word} (Time)"):
        assert list(clm.from_text(f"{declaration}\n0.1: {word}(T)\n1: {word}(T) -> {word}(T+1)").predicates) == [word]
    assert clm.from_text(f"context state {word}(Time)").predicates[f"ends {word}"].state == word
    assert str(parse_question(f"{word} and (a or b) given {word} do (c)")) == f"{word} and (a or b) do c given {word}"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0.5: Worn(T) -> Down(S, T+1)", "write starts Down or ends Down"),
        ("0.5: Down(S, T)", "write starts Down or ends Down"),
        ('0.5: Worn(T) -> ends Load(H, "ok", T+1)', "only starts Load is an effect"),
        ("0.5: Worn(T) -> starts Calls(A, B, T+1)", "only ever a condition"),
        ("0.5: starts Release(S, T) -> starts Worn(T+1)", "no state or signal"),
        ("state Hot(Host, Time)", r"needs a prior, such as 0.01: starts Hot\(X1, T\)"),
        ("state Hot(Host)", "a state needs Time"),
        ("signal Heat(Time)", "has its value"),
        ("starts Down(Service, Time)", "declared already"),
        ("band Lod: 1..2", 'Did you mean "Load"'),
        ("band Down: 1..2", "only a signal"),
        ("band Load: 1..2", "has a band already"),
        ("band Load(a, high): 1..2", "takes 1 argument"),
        ("band Load(a): 2..1", "ends before it starts"),
        ("band Load(a): 1 to 2", "a band looks like"),
    ],
)
def test_a_line_about_states_that_cannot_mean_anything_is_refused(line, cause):
    with pytest.raises(InputError, match=rf"plant.clm:17:\d+: .*{cause}"):
        clm.from_text(PLANT + line, "plant.clm")


@pytest.mark.parametrize("line", ["0.1: ends Load(H, L, T)", "0.1: Release(S, T)"])
def test_a_needless_prior_is_left_out_with_a_warning(line):
    with pytest.warns(KbWarning, match="model:17:1: this prior does nothing"):
        assert clm.from_text(PLANT + line) == clm.from_text(PLANT)
