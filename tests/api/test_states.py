"""The facts of states and signals: however they are stated, reasoning sees the same runs and changes."""

import random
import re
import warnings
from datetime import datetime, timedelta
from itertools import pairwise

import polars as pl
import pytest

from kb.clm.facts.relation import Patterns
from kb.clm.time import ALWAYS
from kb.errors import InputError, KbWarning
from kb.loaders import clm

DECLARATIONS = """
logged state Down(Host, Time)
state Worn(Time)
context state Calls(Host, Host, Time)
signal Load(Host, Level, Time)
band Load: 0.2..0.8
band Load("big"): ..100
signal Mode(Setting, Time)
logged Page(Host, Time)
0.01: starts Down(H, T)
0.1:  ends Down(H, T)
0.01: starts Worn(T)
0.01: ends Worn(T)
0.01: starts Load(H, L, T)
0.01: starts Mode(M, T)
0.01: Page(H, T)
"""
DATED = "tick 1 minute\n" + DECLARATIONS
ORIGIN = datetime(2026, 3, 1)
FIRST_TICK = (ORIGIN - datetime(1970, 1, 1)) // timedelta(minutes=1)
EVER = ALWAYS[0]


@pytest.fixture
def csv(tmp_path):
    def written(*lines):
        (tmp_path / "rows.csv").write_text("\n".join(lines))
        return tmp_path / "rows.csv"

    return written


def facts_of(model, until=None):
    model._current()
    log = model._log(until)
    return log if hasattr(log, "fetch") else log.table()


def seen(model, until=None, origin=0, false=False):
    """Every row that reasoning gets: its predicate, its arguments, and its first and last tick."""
    facts = facts_of(model, None if until is None else origin + until)
    rows = facts.fetch(Patterns.of_predicates(range(len(facts.numbering.predicates))))[false]
    events = facts.numbering.events(rows.starts(slice(None)))
    return sorted(
        (event.predicate, *event.args, max(EVER, event.tick - origin), last - origin)
        for event, last in zip(events, rows.last.tolist(), strict=True)
    )


def runs(model, **options):
    return [row for row in seen(model, **options) if " " not in row[0]]


def changes(model, **options):
    return [row[:-1] for row in seen(model, **options) if " " in row[0]]


def test_intervals_merge_last_a_tick_at_least_and_hold_on_without_an_end(model_of, csv):
    model = model_of(DECLARATIONS)
    rows = csv("host,raised,cleared", "a,2,6", "a,4,9", "a,9,10", "b,5,5", "c,7,")
    assert model.add_facts(rows, predicate="Down", columns="host,start=raised,end=cleared", last=20).added == 5
    assert runs(model) == [("Down", "a", 2, 9), ("Down", "b", 5, 5), ("Down", "c", 7, 20)]
    assert changes(model) == [
        *[("ends Down", "a", 10), ("ends Down", "b", 6)],
        *[("starts Down", "a", 2), ("starts Down", "b", 5), ("starts Down", "c", 7)],
    ]
    assert runs(model, until=5) == [("Down", "a", 2, 5), ("Down", "b", 5, 5)]
    assert changes(model, until=5) == [("starts Down", "a", 2), ("starts Down", "b", 5)]


def test_a_later_dump_closes_an_open_interval_until_it_is_taken_back(model_of, csv):
    model = model_of(DECLARATIONS)
    model.add_facts(csv("host,start,end", "a,2,", "b,1,3"), predicate="Down", first=0, last=20)
    again = model.add_facts(csv("host,start,end", "a,2,8", "b,1,3"), predicate="Down")
    assert (again.added, again.already_known, again.covered["Down"]) == (1, 1, [(0, 20)])
    assert runs(model) == [("Down", "a", 2, 7), ("Down", "b", 1, 2)]
    model.take_back()
    assert runs(model) == [("Down", "a", 2, 20), ("Down", "b", 1, 2)]


def test_what_holds_as_the_log_begins_is_no_event(in_memory):
    model = in_memory(DECLARATIONS)
    model.add_facts(["Down(a, 3)", "ends Down(b, 6)", "Down(c, 1 until 5)", "starts Down(d, 3)"], first=3, last=9)
    assert runs(model) == [("Down", "a", EVER, 9), ("Down", "b", EVER, 5), ("Down", "c", EVER, 4), ("Down", "d", 3, 9)]
    assert changes(model) == [("ends Down", "b", 6), ("ends Down", "c", 5), ("starts Down", "d", 3)]
    assert facts_of(model).coverage["ends Down"] == [(EVER, 9)]


def test_nothing_is_known_of_a_gap_in_the_log_but_what_an_interval_says(in_memory):
    model = in_memory(DECLARATIONS)
    model.add_facts(["starts Down(a, 2)", "Down(b, 2 until 15)", "Mode(on, 0)"], first=0, last=5)
    model.add_facts(["Down(c, 100)", "Mode(off, 100)", "Mode(on, 103)"], first=100, last=105)
    model.add_facts([("Down", "a", tick % 6) for tick in range(2, 6)] + [("Mode", "on", 1)], first=0, last=5)
    for tick in range(6):
        model.add_facts([("Down", f"x{n}", tick, False) for n in range(3)], first=0, last=5)
    assert facts_of(model).stated_coverage["Down"] == [(0, 5), (100, 105)]
    assert runs(model) == [
        *[("Down", "a", 2, 5), ("Down", "a", 100, 105), ("Down", "b", 2, 14), ("Down", "c", 100, 105)],
        *[("Mode", "off", 100, 102), ("Mode", "on", 0, 5), ("Mode", "on", 103, 105)],
    ]
    assert changes(model) == [
        *[("ends Down", "b", 15), ("ends Mode", "off", 103)],
        *[("starts Down", "a", 2), ("starts Down", "b", 2), ("starts Mode", "on", 103)],
    ]


def test_context_that_is_stated_once_holds_for_the_whole_log(in_memory):
    model = in_memory(DECLARATIONS)
    model.add_facts([("starts Calls", f"h{n}", "db", 0) for n in range(50)])
    assert model.add_facts(["Page(db, 0)", "Page(db, 30)"]).covered["Calls"] == [(0, 30)]


def test_an_open_state_is_known_only_where_a_fact_speaks(model_of):
    model = model_of(DECLARATIONS)
    model.add_facts(["Worn(2 until 5)", "Worn(3 until 7)", "starts Worn(12)", "Worn(20)", "not Worn(30)"])
    assert runs(model) == [("Worn", 2, 6), ("Worn", 12, 12), ("Worn", 20, 20)]
    assert changes(model) == [("ends Worn", 7), ("starts Worn", 2), ("starts Worn", 12)]
    assert seen(model, false=True) == [("Worn", 30, 30)]


def test_numbers_go_through_bands_and_the_last_reading_of_a_tick_holds(model_of, csv):
    model = model_of(DECLARATIONS)
    rows = csv("host,value,time", "a,0.5,0", "a,0.1,2", "a,9e-1,2", "a,NaN,3", "a,,4", "a,0.8,5", "big,50,1")
    assert model.add_facts(rows, predicate="Load").skipped == 2
    assert runs(model) == [
        *[("Load", "a", "high", 2, 4), ("Load", "a", "ok", 0, 1), ("Load", "a", "ok", 5, 5)],
        ("Load", "big", "ok", 1, 5),
    ]
    assert ("starts Load", "a", "ok", 0) not in changes(model)
    model.add_facts("Load(a, 0.1, 2)")
    assert ("Load", "a", "low", 2, 4) in runs(model)


def test_rows_of_variables_and_values_name_signals_and_states(in_memory, csv):
    model = in_memory('signal "oil (bar)"(Level, Time)\nband "oil (bar)": 1..2\ncontext state door(Time)\n'
                      '0.1: starts "oil (bar)"(L, T)')  # fmt: skip
    model.add_facts(csv("variable,value,time", "oil (bar),1.5,0", "door,False,0", "oil (bar),3,4", "door,True,2"))
    assert seen(model) == [
        *[
            ("door", 2, ALWAYS[1]),
            ("ends oil (bar)", "ok", 4, 4),
            ("oil (bar)", "high", 4, 4),
            ("oil (bar)", "ok", 0, 3),
        ],
        *[("starts door", 2, 2), ("starts oil (bar)", "high", 4, 4)],
    ]


def test_a_placeholder_for_never_is_no_end(in_memory, csv):
    model = in_memory(DATED)
    rows = csv("host,start,end", "a,2026-03-01T00:01,0001-01-01T00:00:00Z", "b,2026-03-01T00:03,9999-12-31")
    model.add_facts(rows, predicate="Down")
    model.add_facts(csv("host,start,end", "c,2026-03-01T00:02,-", "d,2026-03-01T00:02,NULL"), predicate="Down")
    assert [row[1:] for row in runs(model, origin=FIRST_TICK)] == [("a", 1, 3), ("b", 3, 3), ("c", 2, 3), ("d", 2, 3)]


def test_an_end_may_show_the_order_of_day_and_month(in_memory, csv):
    model = in_memory(DATED)
    model.add_facts(csv("host,start,end", "a,01/03/2026 00:00,14/03/2026 00:00"), predicate="Down")
    assert runs(model, origin=FIRST_TICK) == [("Down", "a", 0, 13 * 24 * 60 - 1)]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Down,a,,2026-03-01T00:05,2026-03-01T00:04,", "ends at 2026-03-01T00:04, before it starts"),
        ("Down,a,,2026-03-01T00:05:30,2026-03-01T00:05:10,", "before it starts"),
        ("Down,a,,2026-03-01T00:05,soon,", '"soon" is not'),
        ("Down,a,,2026-03-01T00:05,2026-03-01T00:06,false", "neither false nor an end"),
        ("Page,a,,2026-03-01T00:05,2026-03-01T00:06,", 'declare it with "logged state"'),
        ("Load,a,ok,2026-03-01T00:05,,false", "is a signal"),
        ("ends Load,a,ok,2026-03-01T00:05,,", "is a signal"),
        ("Load,a,85%,2026-03-01T00:05,,", 'takes a number .* not "85%"'),
        ("Mode,0.5,,2026-03-01T00:05,,", "no band. Add a line .* band Mode: "),
    ],
)
def test_a_row_that_cannot_be_meant_is_refused_by_its_line(in_memory, csv, row, cause):
    model = in_memory(DATED)
    with pytest.raises(InputError, match=f"rows.csv:3: .*{cause}"):
        model.add_facts(csv("predicate,a,b,start,end,holds", "Page,a,,2026-03-01T00:00,,", row))
    assert not model.loads()


def test_columns_called_start_and_end_are_arguments_in_a_model_without_states(in_memory, csv):
    model = in_memory("logged Trip(From, To, Time)\n0.1: Trip(A, B, T)")
    model.add_facts(csv("start,end,time", "a,b,3"), predicate="Trip")
    assert runs(model) == [("Trip", "a", "b", 3, 3)]


TICKS = 14


def random_rows(chance):
    """Rows of predicate, arguments, time in thirds of a tick, end and truth, with no two at odds at one moment."""
    rows = {}
    for _ in range(chance.randint(1, 16)):
        host, time = chance.choice("ab"), chance.randrange(3 * TICKS // chance.choice([1, 1, 4]))
        end = min(3 * TICKS - 1, time + chance.randrange(14))
        row = chance.choice(
            [
                ("Down", (host,), time, end, None),
                ("starts Down", (host,), time, None, None),
                ("ends Down", (host,), time, None, None),
                ("Down", (host,), time, None, chance.random() < 0.5),
                ("Load", (host, chance.choice(["low", "ok", "high"])), time, None, True),
            ]
        )
        rows[row[0], host, time, row[3]] = row
    return list(rows.values())


def frame_of(rows):
    def spelled(time):
        return None if time is None else (ORIGIN + timedelta(seconds=20 * time)).isoformat()

    cells = [(name, list(args), spelled(time), spelled(end), holds) for name, args, time, end, holds in rows]
    schema = {"predicate": str, "args": list[str], "start": str, "end": str, "holds": bool}
    return pl.DataFrame(cells, schema, orient="row")


def down_at_each_tick(rows):
    """The ticks at which one host is down, found by walking through every moment."""
    intervals = [(time, max(end // 3, time // 3 + 1)) for _, _, time, end, _ in rows if end is not None]
    points = [(time, name, holds) for name, _, time, end, holds in rows if end is None]
    points = [one for one in points if one[1] != "starts Down" or one[0] not in dict(intervals)]
    earliest = min((row[2] for row in rows), default=0)
    first = [(name, holds) for time, name, holds in points if time == earliest]
    is_open = ("ends Down", None) in first and not {("starts Down", None), ("Down", True)} & set(first)
    was_read, has_risen, ticks = False, False, {-1} if is_open else set()
    for tick in range(TICKS + 1):
        for time in range(3 * tick, 3 * tick + 3):
            rises = {name for at, name, holds in points if at == time and (name == "starts Down" or holds)}
            falls = any(at == time and (name == "ends Down" or holds is False) for at, name, holds in points)
            if rises and (falls or not has_risen):
                ticks.add(tick)
            if any(tick == stop for _, stop in intervals) and time % 3 == 0:
                was_read = False
            if bool(rises) != falls:
                is_cleared = time % 3 and any(tick == stop for _, stop in intervals)
                is_open = not falls and (is_open or "starts Down" in rises)
                was_read = not falls and (was_read or ("Down" in rises and not is_cleared))
                has_risen = not falls
        if is_open or was_read or any(start // 3 <= tick < stop for start, stop in intervals):
            ticks.add(tick)
    return ticks


def by_brute_force(rows, until):
    """Every event that is true up to a tick, in a log that covers the ticks from 0."""
    rows, true = [row for row in rows if row[2] // 3 <= until], set()
    for host in "ab":
        own = [row for row in rows if row[1][0] == host and row[0] != "Load"]
        down = down_at_each_tick(own)
        if 0 in down and not any(row[2] < 3 and (row[0] == "starts Down" or row[3] is not None) for row in own):
            down.add(-1)
        true |= {("Down", host, tick) for tick in down}
        true |= {("starts Down", host, tick) for tick in down if tick >= 0 and tick - 1 not in down}
        true |= {("ends Down", host, tick + 1) for tick in down if tick + 1 not in down}
        readings = sorted((time, args[1]) for name, args, time, _, _ in rows if name == "Load" and args[0] == host)
        before = None
        for tick in range(TICKS + 1):
            value = [None, *(value for time, value in readings if time // 3 <= tick)][-1]
            true |= {("Load", host, value, tick)} if value else set()
            if before not in (None, value):
                true |= {("starts Load", host, value, tick), ("ends Load", host, before, tick)}
            before = value
    return {event for event in true if event[-1] <= until}


def check_against_brute_force(model, seed, tmp_path, in_memory):
    chance = random.Random(seed)
    rows = random_rows(chance)
    shuffled = chance.sample(rows, len(rows)) + chance.sample(rows, len(rows) // 3)
    cuts = sorted({0, len(shuffled), *chance.choices(range(len(shuffled)), k=2)})
    span = {"first": FIRST_TICK, "last": FIRST_TICK + TICKS}
    for first, stop in pairwise(cuts):
        model.add_facts(frame_of(shuffled[first:stop]), **span)
    model.add_facts(frame_of([("Down", ("a",), 7, 30, None)]), **span)
    model.take_back()
    assert sum(load.added for load in model.loads()) == len(rows)
    for until in (TICKS, chance.randrange(TICKS)):
        found = seen(model, until, FIRST_TICK)
        events = [(*key, tick) for *key, first, last in found for tick in range(max(-1, first), last + 1)]
        assert sorted(events) == sorted(by_brute_force(rows, until))
        assert not {(*key, last + 1) for *key, _, last in found if " " not in key[0]} & {row[:-1] for row in found}
    path = tmp_path / f"export.{['csv', 'facts', 'parquet', 'jsonl'][seed % 4]}"
    with warnings.catch_warnings(action="ignore", category=KbWarning):
        model.export_facts(path)
    copy = in_memory(DATED)
    assert copy.add_facts(path, **span).added == len(rows)
    assert seen(copy) == seen(model)
    assert facts_of(copy, FIRST_TICK + until).span == facts_of(model, FIRST_TICK + until).span


@pytest.mark.parametrize("seed", range(20))
def test_any_order_and_split_of_rows_gives_what_a_walk_through_the_ticks_does(seed, tmp_path, in_memory):
    check_against_brute_force(in_memory(DATED), seed, tmp_path, in_memory)


@pytest.mark.parametrize("seed", range(100, 103))
def test_stored_rows_give_what_a_walk_through_the_ticks_does(seed, tmp_path, in_memory, load):
    check_against_brute_force(load("stored.clm", DATED), seed, tmp_path, in_memory)


def test_a_saved_query_says_what_held_at_a_time(load, base, name):
    model = load("stored.clm", DATED)
    rows = ["Down(a, 2 until 6)", "Down(a, 3 until 4)", "starts Down(a, 2)", "starts Down(a, 8)", "Down(b, 5 until 5)"]
    rows += ["ends Down(c, 3)", "starts Down(c, 7)", "ends Down(c, 7)", "Down(d, 1)", "not Down(d, 4)", "Down(d, 6)"]
    rows += ["Load(a, 0.5, 1)", "Load(a, 0.9, 4)", "starts Load(a, low, 7)", "starts Calls(a, b, 0)"]
    model.add_facts([re.sub(r"(?<= )(\d)\b(?!\.)", r"2026-03-01T00:0\1", row) for row in rows], last="2026-03-01T00:09")
    held = runs(model, origin=FIRST_TICK)
    for tick in range(10):
        found = base.cypher(saved="holding", parameters={"model": name, "time": f"2026-03-01T00:0{tick}"})
        expected = [tuple(key) for *key, first, last in held if first <= tick <= last]
        assert [(row["state"], *row["args"]) for row in found] == expected


def test_a_band_that_stored_readings_used_cannot_change(load):
    load("stored.clm", DECLARATIONS).add_facts(["Load(a, 0.5, 1)", "Mode(on, 1)"])
    for text in (DECLARATIONS.replace("0.2..0.8", "0.2..0.9"), DECLARATIONS + 'band Load("a"): 0..1'):
        with pytest.raises(InputError, match=r'the readings of Load\("a"\) are stored .* by another band'):
            load("stored.clm", text)
    text = DECLARATIONS.replace("..100", "..200") + 'band Load("new"): 0..1\nband Mode: 0..1'
    assert clm.from_text(load("stored.clm", text).export()) == clm.from_text(text)


def test_the_formula_graph_leads_from_a_change_to_its_state(load, base, name, tmp_path):
    for _ in range(2):
        model = load("stored.clm", DECLARATIONS + f'0.{_}5: Load(H, "high", T) -> starts Down(H, T+1)')
    [row] = base.cypher(saved="formula-graph", parameters={"model": name})
    assert [node.get("name") for node in row["path"][::2]] == ["Load", None, "starts Down", "Down"]
    shown = base.show(model.name, out=tmp_path / "model.svg")
    assert "band Load: 0.2..0.8" in str(shown)
    assert "starts Down(Host, Time)" not in str(shown)
    assert "starts Down(Host, Time)" in (tmp_path / "model.svg").read_text()


def test_a_trace_reaches_changes_however_they_were_stated(load, column):
    formulas = """
    0.9: starts Load(H, "high", T) -> starts Down(H, T+1)
    0.9: starts Down(H, T) -> Page(H, T+1)
    0.9: ends Down(H, T) -> Page(H, T+1)
    """
    model = load("stored.clm", re.sub(r".*Worn.*", "", DECLARATIONS) + formulas)
    rows = ["Down(a, 3 until 6)", "Down(a, 3 until 5)", "not Down(b, 0)", "Down(b, 3)", "not Down(b, 6)"]
    rows += ["starts Down(c, 3)", "ends Down(c, 6)", "Load(a, 0.5, 0)", "Load(a, 0.9, 2)", "Mode(on, 0)"]
    model.add_facts([*rows, *(f"Page({host}, {tick})" for host in "abc" for tick in (4, 7))], last=9)
    before = seen(model)
    for _ in range(2):
        model.trace()
        causes = """MATCH (cause:Event {model: $model})-[:CAUSES]->(effect:Event)
        RETURN [effect.text, cause.text] + [(cause)-[:IS]->(fact) | fact.text] AS row ORDER BY row"""
        assert column(causes) == [
            ["Page(a, 4)", "starts Down(a, 3)"],
            ["Page(a, 7)", "ends Down(a, 6)", "starts Down(a, 3)"],
            ["Page(b, 4)", "starts Down(b, 3)", "Down(b, 3)"],
            ["Page(b, 7)", "ends Down(b, 6)", "Down(b, 6)"],
            ["Page(c, 4)", "starts Down(c, 3)"],
            ["Page(c, 7)", "ends Down(c, 6)"],
            ["starts Down(a, 3)", "starts Load(a, high, 2)", "Load(a, high, 2)"],
        ]
    assert seen(model) == before
    assert model.add_facts(rows, last=9).added == 0
