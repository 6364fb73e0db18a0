import pytest

from kb.clm.model import Predicate, Variable
from kb.errors import InputError
from kb.loaders import clm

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
