"""Logs as monitoring tools, spreadsheets and operating systems write them are read rightly, or refused by line."""

import csv
import io
import json
import random
import warnings
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from kb.clm.model import Event
from kb.clm.time import Clock
from kb.errors import InputError, KbWarning, Place
from kb.loaders.clm import from_text
from kb.loaders.facts import Options, Reader, bound, files, survey

LOGS = Path(__file__).with_name("logs")
TEXT = (LOGS / "alarms.clm").read_text()
MODEL = from_text(TEXT)
BOTH = ["Alarm(web1, disk, 2026-03-21T14:07)", "Alarm(db1, cpu, 2026-03-22T09:30)"]
FIRST, SECOND = "2026-03-21 14:07", "2026-03-22 09:30"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="f.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save


def rows(*sources, model=MODEL, predicate="Alarm", **options):
    reader = Reader(model, Options(predicate, **options))
    return [row for source in sources for chunk in reader.read(source) for row in chunk.rows()]


def facts(*sources, model=MODEL, **options):
    return [model.spell(Event(name, args, tick)) for name, args, tick, *_ in rows(*sources, model=model, **options)]


def times(*values, model=MODEL, **options):
    frame = pl.DataFrame({"host": "a", "kind": "b", "time": values})
    return [text[12:-1] for text in facts(frame, model=model, **options)]


def learned_from(*sources, **options):
    found = survey(sources, Options("Alarm", **options, tick=MODEL.clock))
    return [MODEL.spell(Event(name, args, tick)) for name, args, tick, *_ in found.frame.rows()]


@pytest.mark.parametrize("read", [facts, learned_from])
@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("f.csv", f"KIND,Host,time\ndisk,web1,{FIRST}\ncpu,db1,{SECOND}", {"columns": "host,kind"}),
        ("f.csv", "host,kind,time,date\nweb1,disk,2:07 PM,3/21/26\ndb1,cpu,9:30 AM,3/22/26", {}),
        ("f.csv", "a;b;Day;Time\nweb1;disk;21.03.2026;14:07\ndb1;cpu;22.03.2026;09:30", {"columns": "a,b,time"}),
        ("f.csv", "a,b,d,t\nweb1,disk,2026-03-21 00:00:00,14:07\ndb1,cpu,22 Mar 2026,9:30", {"columns": "time=d+t"}),
        ("f.csv", "Date,Time,a,b\n260321,140712,web1,disk\n260322,093040,db1,cpu", {"time_format": "%y%m%d %H%M%S"}),
        ("f.csv", f"a,b,c+d\nweb1,disk,{FIRST}\ndb1,cpu,{SECOND}", {"columns": "a,b,c+d"}),
        ("f.csv", f"a,b,at,time\nweb1,disk,{FIRST},2020-01-01\ndb1,cpu,{SECOND},", {"columns": "a,b,at"}),
        ("f.csv", f",a,b,time,\n,web1,disk,{FIRST},\n,db1,cpu,{SECOND},", {}),
        ("f.csv", f'a,n,b,time\nweb1,3" bay,disk,{FIRST}\ndb1,5" bay,cpu,{SECOND}', {"columns": "a,b"}),
        ("f.csv", f"a,b,time\nweb1,disk,{FIRST}\ndb1,cpu,{SECOND},x,x,x,x,x,x", {"columns": "a,b,time"}),
        ("f.tsv", f'a\tb\ttime\tn\nweb1\tdisk\t{FIRST}\t"x\ndb1\tcpu\t{SECOND}\ty"', {"columns": "a,b"}),
        ("f.tsv", f'n\ta\tb\ttime\n"x" y\tweb1\tdisk\t{FIRST}\n"open\tdb1\tcpu\t{SECOND}', {"columns": "a,b"}),
        ("f.tsv", f'n\ta\tb\ttime\n"x\ty\nz"\t"web1"\tdisk\t{FIRST}\n\tdb1\tcpu\t{SECOND}', {"columns": "a,b"}),
        (
            "f.log",
            f"{FIRST}|web1|disk\r\n\r\nnoise\r\n{SECOND}|db1|cpu",
            {"pattern": r"(?P<time>.+)\|(?P<a>.+)\|(?P<b>.+)$"},
        ),
    ],
)
def test_other_spellings_of_one_log_agree(saved, read, name, text, options):
    assert read(saved(text, name), **options) == BOTH


def test_a_column_is_its_name(saved):
    assert facts(saved(f"kind,time,HOST\ndisk,{FIRST},web1\ncpu,{SECOND},db1")) == BOTH
    later = [{"time": SECOND, "Alarm": "cpu", "node": "db1"}]
    for other in (LOGS / "tuesday.csv", saved(json.dumps(later), "f.json"), pl.DataFrame(later), later):
        assert facts(LOGS / "monday.csv", other) == learned_from(LOGS / "monday.csv", other) == BOTH
    for sources in (
        [LOGS / "monday.csv", saved(f"alarm,box,time\ncpu,db1,{SECOND}")],
        [[{"kind": 1, "a": 2, "time": 3}]],
    ):
        with pytest.raises(InputError, match="place of another argument"):
            facts(*sources)


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("f.csv", f"a,b,note,time\n,cpu,x,{SECOND}", {}, ':2: column "a" is blank'),
        ("f.csv", f"a,b,at,time\ndb1,cpu,,{SECOND}", {"columns": "a,b,at"}, ':2: column "at" is blank'),
        ("f.csv", f"a,b,at,time\ndb1,,{FIRST},{SECOND}", {"columns": "a,b,at"}, ':2: column "b" is blank'),
        ("f.csv", "a,b,Date,Time\nx,y,2026-03-21,14:07\nx,y,2026-03-21, ", {}, ':3: column "Time" is blank'),
        ("f.csv", "a,b,d,t\nx,y,,14:07", {"columns": "a,b,d+t"}, ':2: column "d" is blank'),
        ("f.csv", "a,b,Date,Time\nx,y,2026-03-21,1407", {"columns": "a,b"}, ':2: .*"2026-03-21 1407"'),
        ("f.csv", "x,y,1\nx,,2", {"header": False}, ':2: column "2" is blank'),
        ("f.csv", "time,note,a,b\n1,x,y,z\n2,x,y,z\n3,x, y,y,z", {"columns": "a,b"}, ":4: .*more cells"),
        ("f.jsonl", '{"a":1,"b":2,"time":3}\n{"b":2,"c":1,"time":3}', {}, ':2: column "a" is blank'),
        ("f.jsonl", '{"a":null,"b":2,"c":1,"time":3}', {}, ':1: column "a" is blank'),
        ("f.jsonl", '{"a":[null,1,2],"time":3}', {}, ':1: column "a 1" is blank'),
        ("f.jsonl", '{"a":1,"b":{"n":2},"time":3}', {}, ':1: column "b" .*"b.n"'),
        ("f.jsonl", '{"a":1,"b":2,"time":3}\n{"a":1,"b":{},"time":3}', {"columns": "a,b"}, ':2: column "b" holds'),
        ("f.jsonl", '{"a":["x","y"],"time":3}\n{"a":["x",{"n":2}],"time":3}', {}, ':2: column "a" holds'),
        ("f.jsonl", '{"a":"x","b":"y","time":3}\n{"a":"x","b":["y","z"],"time":3}', {}, ":2: .*left over"),
        ("f.json", '[{"a":1,"b":2,"time":3},{"a":1,"time":3}]', {}, ':2: column "b" is blank'),
        ("f.json", '[\n{"a":1,"b":2,"time":3},\n', {}, ":2: .*cut short"),
        ("f.json", '[\n{"a":1,"b":2,"time":3},\n7]', {}, ":3: each fact is one JSON object"),
        ("f.log", "x", {"pattern": "(?P<a>x"}, "unclosed group"),
        ("f.log", "x", {"pattern": "(x)"}, "named group"),
        ("f.log", "1 x", {"pattern": r"(?P<time>\d) (?P<a>x)(?P<b>y)?"}, ':1: column "b" is blank'),
        ("f.log", "Mar 21 14:07:12 web1 disk full\n" * 2, {}, ":1: .*pattern="),
        ("f.csv", "a,b,time\nx,y,1", {"where": "state=x"}, 'called "state"'),
        ("f.csv", "a,b,time\nx,y,1", {"where": "a"}, "COLUMN=VALUE"),
    ],
)
def test_what_could_be_misread_is_refused(saved, name, text, options, message):
    with pytest.raises(InputError, match=message):
        facts(saved(text, name), **options)


@pytest.mark.parametrize(("time", "columns"), [("time", "a,b"), ("at", "a,b,at")])
def test_predicates_of_several_widths_share_the_chosen_columns(saved, time, columns):
    path = saved(f"predicate,a,b,{time}\nUp,x,,1\nAlarm,x,y,2\nNear,x,y,\n")
    model = from_text(TEXT + "Up(Host, Time)\n0.1: Up(H, T)\nNear(Host, Host)")
    expected = [("Up", ["x"], 1), ("Alarm", ["x", "y"], 2), ("Near", ["x", "y"], 0)]
    assert [row[:3] for row in rows(path, model=model, predicate=None, columns=columns)] == expected
    assert [row[:3] for row in survey([path], Options(columns=columns)).frame.rows()] == expected


def test_a_blank_is_refused_without_a_model_too():
    for name, message in (("blank-argument.csv", ':3: column "kind"'), ("never.csv", ":3: .*placeholder")):
        with pytest.raises(InputError, match=message):
            survey([LOGS / name], Options("Alarm"))


def test_nested_keys_are_columns_in_every_source(saved, tmp_path):
    alerts = json.loads((LOGS / "alerts.json").read_text())
    alerts[1]["more"] = [{"a": 1}, "b"]
    frame = pl.DataFrame([{key: one[key] for key in alerts[0]} for one in alerts])
    frame.write_parquet(tmp_path / "f.parquet")
    texts = [
        json.dumps(alerts),
        frame.write_ndjson(),
        *("\n".join(json.dumps(a, indent=n) for a in alerts) for n in (None, 2)),
    ]
    for source in (alerts, frame, tmp_path / "f.parquet", *(saved(text, f"{n}.json") for n, text in enumerate(texts))):
        assert facts(source, columns="labels.instance,labels.alertname,startsAt") == BOTH


def test_a_time_may_be_a_key_within_an_object_called_time():
    row = {"a": "web1", "b": "disk", "time": {"$date": FIRST}}
    assert facts([row], columns="a,b,time.$date") == BOTH[:1]


def test_text_that_looks_like_json_is_a_constant(saved):
    path = saved(json.dumps({"a": '{"n": 1}', "b": "[x]", "time": 3}), "f.jsonl")
    assert rows(path)[0][1] == ['{"n": 1}', "[x]"]


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("is_quoted", [True, False])
def test_quotes_never_move_a_cell_or_a_line(saved, monkeypatch, separator, is_quoted):
    chance = random.Random(1)
    for block in (150, 2**20) * 8:
        monkeypatch.setattr(files, "_BLOCK", block)
        letters = ["x", "y", '"', *(chance.sample([f"x{separator}", "x\n"], 1 if separator == "\t" else 2) * is_quoted)]
        start = "" if is_quoted or separator == "\t" else "x"
        cells = [[start + "".join(chance.choices(letters, k=3)) + "z" for _ in "ab"] for _ in range(20)]
        table = [["a", "b", "time"], *([*pair, str(at)] for at, pair in enumerate(cells))]
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows(table)
        path = saved(text.getvalue() if is_quoted else "\n".join(map(separator.join, table)))
        expected, line = [], 2
        for at, pair in enumerate(cells):
            expected.append(("Alarm", pair, at, True, line))
            line += 1 + "".join(pair).count("\n")
        assert rows(path, separator=separator) == expected


def test_skipped_rows_are_counted_once(saved):
    path = saved("a,b,level,time\nx,y,1,01/02/2026\n\nx,y,2,13/02/2026\nx,z,3,\nx,z,,14/02/2026\n")
    for where, skipped in (
        (["level=1", "level=2"], 2),
        ({"level": [1, 2.0], "B": "y"}, 2),
        ("time!=", 1),
        ("level=", 3),
    ):
        options = Options("Alarm", "a,b", where=where)
        reader = Reader(MODEL, options)
        assert (sum(map(len, reader.read(path))), reader.skipped) == (4 - skipped, skipped)
        assert survey([path], options).skipped == skipped
    with pytest.warns(KbWarning, match="every row was skipped"):
        assert facts(path, columns="a,b", where="level=9") == []


def test_a_workbook_is_read_by_sheet(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "f.xlsx", {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        one, two = book.add_worksheet("March"), book.add_worksheet("Split")
        one.write("A1", "Alarms")
        one.write_row("B3", ["Host", "Kind", "Time"])
        one.write_row("B4", ["web1", "disk", datetime(2026, 3, 21, 14, 7)])
        one.write_row("B6", ["db1", "cpu", SECOND])
        two.write_row("A1", ["Date", "Time", "Host", "Kind"])
        for at in range(1440):
            two.write_row(at + 1, 0, [date(2026, 3, 21), time(at // 60, at % 60), 7, "007"])
    with pytest.warns(KbWarning, match='first of its 2 sheets is read, "March"'):
        assert facts(path) == BOTH
    start = MODEL.clock.tick("2026-03-21")
    assert rows(path, sheet="Split") == [("Alarm", ["7", "007"], start + at, True, at + 2) for at in range(1440)]
    with pytest.raises(InputError, match='Did you mean "March"'):
        facts(path, sheet="march")


def test_parquet_may_hold_uuids_bytes_and_a_zone_that_is_an_offset():
    path = LOGS / "arrow.parquet"
    assert facts(path, columns="name,kind,time", time_zone="Asia/Tokyo") == BOTH
    found = [args for _, args, *_ in rows(path, columns="id,raw")]
    assert found[0] == ["123e4567-e89b-12d3-a456-426614174000", "ok"]
    assert found[1][1] == "ff00"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("March 21st 2026, 14:07:12.345", {}),
        ("Mar 21, 2026 @ 14:07:12.345", {}),
        ("Sat Mar 21 14:07:12 UTC 2026", {"time_zone": "Asia/Tokyo"}),
        ("Sat Mar 21 02:07:12 PM 2026", {}),
        ("Sat Mar 21 15:07:12 2026 +0100", {}),
        ("Sat Mar 21 15:07:12 +0100 2026", {}),
        ("[Sat Mar 21 14:07:12.123456 2026]", {}),
        ("[21/Mar/2026:07:07:12 -0700]", {"time_zone": "Asia/Tokyo"}),
        ("21/Mar/2026:14:07:12", {}),
        ("2026-03-21 15:07:12.5 +0100 CET", {}),
        ("Sat Mar 21 2026 15:07:12 GMT+0100 (Central European Standard Time)", {}),
        ("3/21/2026 2:07:12\u202fPM", {}),
        ("Mar 21 14:07:12", {"year": 2026}),
        ("21 Mar 14:07", {"year": "2025-04"}),
        ("20260321140712", {"date_order": "ymd"}),
        ("2026-03-21T14:07:12Z", {"time_zone": "Asia/Tokyo"}),
        ("2026-03-21 23:07:12", {"time_zone": "Asia/Tokyo"}),
        (datetime(2026, 3, 21, 23, 7), {"time_zone": "Asia/Tokyo"}),
        (datetime(2026, 3, 21, 14, 7, tzinfo=UTC), {"time_zone": "Asia/Tokyo"}),
        (1774102032, {"time_zone": "Asia/Tokyo", "time_unit": "s"}),
        ("2603211407", {"time_format": "%y%m%d%H%M"}),
        ("2026.080 15h07:12,5 +0100", {"time_format": "%Y.%j %Hh%M:%S,%f %z"}),
        ("2026-21-03 14:07:12 UTC", {"time_format": "%Y-%d-%m %T %Z", "time_zone": "Asia/Tokyo"}),
        ("0321 14:07:12.123456", {"time_format": "%m%d %H:%M:%S.%f", "year": 2026}),
    ],
)
def test_a_time_reads_alike_in_a_column_and_at_the_end_of_a_range(text, options):
    assert times(text, **options) == ["2026-03-21T14:07"]
    for upper in (False, True):
        assert bound(text, MODEL.clock, Options(**options), Place("x"), upper=upper) == MODEL.clock.tick(FIRST)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("21 Mar 2026", {}, "2026-03-21T23:59"),
        (20260321, {"date_order": "ymd"}, "2026-03-21T23:59"),
        ("01|02|2026", {"time_format": "%d|%m|%Y"}, "2026-02-01T23:59"),
        ("2026-03-21", {"time_format": "%d|%m|%Y"}, "2026-03-21T23:59"),
        (date(2026, 3, 21), {"time_zone": "Europe/Berlin", "time_unit": "s"}, "2026-03-21T22:59"),
    ],
)
def test_a_bare_date_ends_a_range_with_its_day(text, options, expected):
    assert MODEL.clock.spell(bound(text, MODEL.clock, Options(**options), Place("x"), upper=True)) == expected


@pytest.mark.parametrize("text", [20260321, "1774102032", "01/02/2026", "Mar 21 14:07:12", "soon", ""])
def test_an_unclear_end_of_a_range_is_refused(text):
    with pytest.raises(InputError, match=r"^x: .*like 2026-03-01T14:07"):
        bound(text, MODEL.clock, Options(), Place("x"))


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["Mar 21 14:07:12"], {}, ":1: .*has no year"),
        (["Feb 29 14:07:12"], {"year": 2026}, ":1: a time is"),
        (["Dec 31 23:59:00", "Jan  1 00:01:00"], {"year": 2025}, 'year="2025-12"'),
        (["Sat Mar 21 14:07:12 EST 2026"], {}, ":1: a time is"),
        (["2026-03-29 02:30"], {"time_zone": "Europe/Berlin"}, ":1: the clocks of Europe/Berlin skip"),
        (["21.3.2026", "21/3/2026"], {"time_format": "%d.%m.%Y"}, ":2: .*format"),
        (["14:07"], {"time_format": "%H:%M"}, "needs a day"),
        (["x"], {"time_format": "%d %m %Q"}, "codes of strptime"),
        (["x"], {"time_zone": "Berlin"}, 'Did you mean "Europe/Berlin"'),
        ([FIRST, "1601-01-01T00:00:00Z"], {}, ":2: .*placeholder"),
        (["1/1/1970 1:00:00 AM", FIRST, "1970-01-09"], {}, ":1: .*placeholder"),
        ([FIRST, "9999-12-31 23:59:59"], {"time_zone": "America/Lima"}, ":2: .*placeholder"),
        ([1774102032, 0], {"time_unit": "s"}, ":2: .*placeholder"),
        ([FIRST, "0000-01-01"], {}, ":2: .*placeholder"),
        (["0001-01-01T00:00:00Z"], {}, ":1: .*placeholder"),
    ],
)
def test_a_time_that_cannot_be_meant_is_refused(values, options, message):
    with pytest.raises(InputError, match=message):
        times(*values, **options)


def test_a_history_may_hold_any_day():
    assert len(times("1970-01-01", "1975-06-01", "2026-03-21", "1848-03-13")) == 4
    assert times("1970-01-01") == ["1970-01-01T00:00"]


def test_a_log_without_years_may_cross_new_year_in_any_order():
    assert times("Jan  1 00:01:00", "Dec 31 23:59:00", year="2025-12") == ["2026-01-01T00:01", "2025-12-31T23:59"]


def test_the_hour_that_repeats_is_the_earlier_and_is_told():
    with pytest.warns(KbWarning, match="DataFrame:1: .*twice"):
        found = times("2026-10-25 02:30", "2026-10-25 02:30+01:00", time_zone="Europe/Berlin")
    assert found == ["2026-10-25T00:30", "2026-10-25T01:30"]


@pytest.mark.parametrize("tick", ["1 minute", "1 hour", "6 hours", "1 day", "1 week"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Kolkata", "America/Santiago"])
def test_files_and_questions_read_a_zone_alike(tick, zone):
    model = from_text(f"zone {zone}\n" + TEXT.replace("1 minute", tick))
    moments = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=173 * at) for at in range(3000)]
    texts = [*map(datetime.isoformat, moments), *(model.clock.spell(model.clock.tick(one)) for one in moments)]
    texts += [str(one.date()) for one in moments] + ["2024-10-27 02:30"]
    with warnings.catch_warnings(action="ignore"):
        found = rows(pl.DataFrame({"a": "x", "b": "y", "time": texts}), model=model)
    assert [row[2] for row in found] == list(map(model.clock.tick, texts))


def test_a_bare_date_keeps_its_day_whatever_the_zone_of_the_file():
    daily = from_text(TEXT.replace("1 minute", "1 day"))
    assert times("2026-03-21", "2026-03-21 01:00", model=daily, time_zone="Asia/Tokyo") == ["2026-03-21", "2026-03-20"]


def test_a_learned_clock_has_the_zone_of_its_files():
    frame = pl.DataFrame({"a": "x", "time": ["2026-03-21", "2026-04-21"]})
    found = survey([frame], Options("A", time_zone="Europe/Berlin"))
    assert found.clock == Clock(86_400_000, "Europe/Berlin")
    assert [*map(found.clock.spell, found.frame["tick"])] == frame["time"].to_list()


def test_literals_take_the_options_for_times(saved):
    assert facts(saved("Alarm(web1, disk, 2026-03-21T15:07)", "f.facts"), time_zone="Europe/Berlin") == BOTH[:1]


def test_a_fact_before_the_start_is_refused(saved):
    model = from_text(f"start 2026-03-22\n{TEXT}Near(Host, Host)")
    for source, line in ((LOGS / "ctime.csv", 2), (saved("\n".join(["Near(a, b)", *BOTH[::-1]]), "f.facts"), 3)):
        with pytest.raises(InputError, match=f"{source.name}:{line}: 2026-03-21T14:07 is before the model's start"):
            facts(source, model=model)
