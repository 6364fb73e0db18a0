"""The trace against its definition, one ground formula at a time."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from grounding import ground_formulas, inquiry, random_clm
from pytest import approx

from kb.clm import roots, shares, slices, trace
from kb.clm.explanation import search_all
from kb.clm.facts.source import FactTable
from kb.clm.model import Event
from kb.clm.quiet import quiet_predicates
from kb.errors import InputError
from kb.loaders import clm

CONSTANTS = ("a", "b", "c")
STATICS = {Event("Known", (one,)) for one in CONSTANTS} | {Event("Near", ("a", "b")), Event("Near", ("c", "b"))}


def logs(seed, count):
    """Models without hidden events, each with a log, its true events from some tick on, and their shares."""
    chance = random.Random(seed)
    for _ in range(count):
        model = random_clm(chance)
        logged = {name: replace(p, kind="logged") for name, p in model.predicates.items() if p.kind != "static"}
        model = replace(model, predicates=model.predicates | logged)
        formulas = ground_formulas(model, CONSTANTS, STATICS, range(6))
        true = [event for event in formulas if chance.random() < 0.5]
        since = chance.choice([0, 0, 2])
        passed = {event: Counter() for event in true if event.tick >= since}
        for event, own in passed.items():
            active = [f for f in formulas[event] if f[0] and f[1] and all((c in true) == v for c, v in f[2])]
            for coin, _, causes in active:
                sources = [cause for cause, positive in causes if positive and cause in passed] or [event]
                for source in sources:
                    own[source] += coin / sum(one[0] for one in active) / len(sources)
            own[event] += not active
        facts = FactTable(model, [(fact, True) for fact in (*STATICS, *true)], {name: [(0, 5)] for name in logged})
        yield inquiry(model, "", facts, since=since), passed


def ends_of(passed):
    ends = {}
    for event, own in passed.items():
        ends[event] = Counter({event: own[event]})
        for cause in own.keys() - {event}:
            ends[event].update({root: share * own[cause] for root, share in ends[cause].items()})
    return ends


def listed(found):
    passed = {event: Counter({event: kept}) for event, kept in zip(found.events, found.unexplained, strict=True)}
    for effect, cause, _, share in zip(*found.edges, strict=True):
        passed[found.events[effect]][found.events[cause]] += share
    return passed


def test_shares_impacts_and_roots_are_those_of_the_definition(monkeypatch):
    monkeypatch.setattr(shares, "_CAUSES_AT_ONCE", 7)
    for question, passed in logs(1, 150):
        found, ends = trace.trace(question), ends_of(passed)
        assert listed(found) == {event: approx(own) for event, own in passed.items()}
        assert found.impact.tolist() == approx([sum(own[root] for own in ends.values()) for root in found.events])
        assert (found.most_causes, found.roots.error) == (None, 0)
        for at, event in enumerate(found.events):
            first, *others = sorted(ends[event].values(), reverse=True)[:3]
            mine = found.roots.event == at
            largest = [first, *(share for share in others if share > 0.05 + 1e-9)]
            assert found.roots.share[mine][: len(largest)].tolist() == approx(largest)
            assert found.roots.share[mine].tolist() == approx(
                [ends[event][found.events[r]] for r in found.roots.root[mine]]
            )


def test_with_too_many_causes_impacts_stay_exact_and_roots_keep_their_bound(monkeypatch):
    monkeypatch.setattr(trace, "_MOST_EDGES", 0)
    monkeypatch.setattr(trace, "_EDGES_AN_EVENT", 1)
    monkeypatch.setattr(roots, "_CARRIED", 3)
    cut = 0
    for question, passed in logs(2, 200):
        found, ends = trace.trace(question), ends_of(passed)
        cut += found.most_causes is not None
        assert found.impact.tolist() == approx([sum(own[root] for own in ends.values()) for root in found.events])
        for (event, own), unlisted in zip(listed(found).items(), found.unlisted, strict=True):
            assert all(share <= passed[event][cause] + 1e-9 for cause, share in own.items())
            assert own.total() + unlisted == approx(1)
        for event, root, share in zip(*found.roots[:3], strict=True):
            assert -1e-9 <= ends[found.events[event]][found.events[root]] - share <= found.roots.error + 1e-9
    assert cut > 20


def test_the_causes_that_are_stored_of_too_many_are_the_largest(monkeypatch):
    for question, _ in logs(3, 200):
        with monkeypatch.context() as patch:
            patch.setattr(trace, "_most_causes", lambda _: 2)
            cut = trace.trace(question).edges
        whole = trace.trace(question).edges
        shares_ = {edge[:3]: edge[3] for edge in zip(*whole, strict=True)}
        assert cut.share.tolist() == approx([shares_[edge] for edge in zip(*cut[:3], strict=True)])
        for effect in set(whole.effect):
            assert sorted(cut.share[cut.effect == effect]) == approx(sorted(whole.share[whole.effect == effect])[-2:])


def test_events_at_ticks_that_python_hashes_alike_are_both_explained():
    model = clm.from_text("start -9\nH(Time)\nlogged L(Time)\n0.01: H(T)\n1e-4: L(T)\n0.9: H(T) -> L(T+0)")
    facts = FactTable(model, [(Event("L", (), tick), True) for tick in (-2, -1)], {"L": [(-2, -1)]})
    assert trace.trace(inquiry(model, "", facts)).hypothesised == {Event("H", (), -2), Event("H", (), -1)}


def same_tick(formulas):
    model = clm.from_text(
        "logged A(Time)\nlogged B(Time)\nlogged C(Time)\n0.1: A(T)\n0.1: B(T)\n0.1: C(T)\n" + formulas
    )
    facts = FactTable(model, [(Event(name, (), 0), True) for name in "ABC"], {name: [(0, 0)] for name in "ABC"})
    return trace.trace(inquiry(model, "", facts))


def test_a_cause_in_the_same_tick_comes_first():
    found = same_tick("0.4: C(T) -> B(T+0)\n0.9: B(T) -> A(T+0)")
    assert [event.predicate for event in found.events] == ["C", "B", "A"]
    assert found.impact.tolist() == approx([1 + 0.8 + 0.9 * 0.8, 0.2 + 0.9 * 0.2, 0.1])


def test_a_cycle_within_a_tick_is_named():
    with pytest.raises(InputError, match=r"cause each other: A\(0\) -> B\(0\) -> A\(0\)"):
        same_tick("0.4: A(T) -> B(T+0)\n0.9: B(T) -> A(T+0)")


@pytest.mark.parametrize("stirring", [0.05, 0.45])
@pytest.mark.parametrize("margin", [-3, 8])
def test_slices_of_time_hypothesise_what_one_search_does(monkeypatch, stirring, margin):
    model = clm.from_text(f"""
        start 0
        Fault(S, Time)
        logged Push(S, Time)
        logged Alert(S, Time)
        0.011: Fault(S, T)
        0.02: Push(S, T)
        0.003: Alert(S, T)
        {stirring}: Push(S, T) -> Fault(S, T+1)
        0.63: Fault(S, T) -> Fault(S, T+1)
        0.41: Fault(S, T) -> Alert(S, T+1)
    """)
    monkeypatch.setattr(slices, "_FACTS_AT_ONCE", 5)
    monkeypatch.setattr(slices, "reach", lambda _: margin)
    for seed in range(6):
        chance = random.Random(seed)
        events = [Event(name, (s,), t) for t in range(80) for s in "ab" for name in ("Push", "Alert")]
        true = [(event, True) for event in events if chance.random() < 0.12]
        question = inquiry(model, "", FactTable(model, true, {"Push": [(0, 79)], "Alert": [(0, 79)]}))
        assert quiet_predicates(question.rules, question.setting()) == ({"Fault"} if stirring < 0.1 else set())
        whole = search_all(question, 1).run()
        assert whole.ranked[0][0].true
        assert slices.hypothesised_in_all(question) == ({event for event, _ in whole.ranked[0][0].true}, True)
