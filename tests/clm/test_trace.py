"""The edges and roots that a trace stores, against their definitions."""

from collections import Counter
from dataclasses import replace

import pytest
from full_grounding import random_case
from pytest import approx

from kb.budget import Budget
from kb.clm.facts.evidence import Evidence
from kb.clm.facts.source import Columns, FactTable
from kb.clm.grounding.templates import CompiledModel
from kb.clm.limits import Limits
from kb.clm.queries import roots, trace
from kb.logic.question import Question


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(trace, "_SHARES_AT_ONCE", 3)
    monkeypatch.setattr(trace, "_FIRST_STRETCH", 2)
    monkeypatch.setattr(roots, "_BLOCK", 4)


def logs(count):
    """Cases with no hidden event."""
    cases = (random_case(seed, hidden=False) for seed in range(count))
    return (case for case in cases if not case.model.states and case.stated and not case.has_negative_cycle)


def traced(case, since=None, **limits):
    facts = FactTable(case.model, Columns.of_facts((e, True) for e in (*case.statics, *case.stated)), case.covered)
    evidence = Evidence(case.model, facts, Question(), since)
    return trace.trace(CompiledModel(case.model), evidence, replace(Limits(Budget.start()), **limits))


def listed(found):
    passed = {event: Counter({None: kept}) for event, kept in zip(found.events, found.unexplained, strict=True)}
    for effect, cause, _, share in zip(*found.shares, strict=True):
        passed[found.events[effect]][found.events[cause]] += share
    return passed


@pytest.mark.parametrize("since", [0, 2])
def test_shares_impacts_and_roots_are_those_of_the_definition(since):
    for case in logs(60):
        found, passed, ends = traced(case, since), case.passed(case.stated), case.ends(case.stated)
        assert listed(found) == {event: approx(passed[event]) for event in found.events}
        impacts = {root: sum(own[root] for event, own in ends.items() if event.tick >= since) for root in ends}
        assert dict.fromkeys(ends, 0) | dict(zip(found.events, found.impact, strict=True)) == approx(impacts)
        assert (found.most_causes, found.roots.error) == (None, 0)
        for at, event in enumerate(found.events):
            first, *others = sorted(ends[event].values(), reverse=True)[:3]
            own, largest = found.roots.event == at, [first, *(share for share in others if share > 0.05 + 1e-9)]
            assert found.roots.share[own][: len(largest)].tolist() == approx(largest)
            assert found.roots.share[own].tolist() == approx(
                [ends[event][found.events[r]] for r in found.roots.root[own]]
            )


def test_with_too_many_causes_the_largest_are_kept_impacts_stay_exact_and_roots_keep_their_bound(monkeypatch):
    monkeypatch.setattr(trace, "_EDGES_AN_EVENT", 1)
    monkeypatch.setattr(roots, "_CARRIED", 3)
    cut = 0
    for case in logs(120):
        found, whole, ends = traced(case, stored_edges=0), traced(case), case.ends(case.stated)
        cut += found.most_causes is not None
        assert found.impact.tolist() == approx(whole.impact.tolist())
        for at, own in enumerate(listed(found).values()):
            assert own.total() + found.unlisted[at] == approx(1)
            kept, every = (sorted(one.shares.share[one.shares.effect == at], reverse=True) for one in (found, whole))
            assert kept == approx(every[: found.most_causes])
        for event, root, share in zip(*found.roots[:3], strict=True):
            assert -1e-9 <= ends[found.events[event]][found.events[root]] - share <= found.roots.error + 1e-9
    assert cut > 4
