"""Fact files as people save them give the same facts, or an error that names the line."""

import gzip
from datetime import UTC, date, datetime

import polars as pl
import pytest

from kb.clm.model import Event
from kb.clm.time import Clock
from kb.errors import InputError, KbWarning
from kb.loaders.clm import from_text
from kb.loaders.facts import Options, Reader, survey
from kb.loaders.facts import files as facts_files
from kb.loaders.facts import literals as facts_literals

TEXT = """
    logged Alert(Service, Kind, Time)
    Fault(Service, Time)
    Calls(Service, Service)
    Critical(Service)
    0.1: Alert(S, K, T)
    0.1: Fault(S, T)
"""
PLAIN, TIMED = from_text(TEXT), from_text("tick 1 minute" + TEXT)
FACTS = ["Alert(db, 007, 4)", "not Fault(7, 5)", "Calls(api, db)"]
CSV = "predicate,a,b,time,holds\nAlert,db,007,4,\nFault,7,,5,false\nCalls,api,db,,true\n"
JSON = """{"predicate": "Alert", "a": "db", "b": "007", "time": 4}

{"holds": false, "time": "5", "predicate": "Fault", "a": 7}
{"predicate": "Calls", "args": ["api", "db"]}"""
FRAME = pl.DataFrame(
    {
        "predicate": pl.Series(["Alert", "Fault", "Calls"], dtype=pl.Categorical),
        "args": [["db", "007"], ["7"], ["api", "db"]],
        "tick": [4.0, 5.0, 0.0],
        "holds": [True, False, None],
    }
)


def literals(source, model=PLAIN, **options):
    rows = (row for chunk in Reader(model, Options(**options)).read(source) for row in chunk.rows())
    return ["not " * (not holds) + model.spell(Event(name, args, tick)) for name, args, tick, holds, _ in rows]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="f.csv"):
        content = content.encode() if isinstance(content, str) else content
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("packed", ["", ".gz"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("f.csv", CSV), ("f.tsv", CSV.replace(",", "\t")), ("f.jsonl", JSON), ("f.facts", "\n# note\n".join(FACTS))],
)
def test_every_text_format_gives_the_same_facts(saved, name, text, packed):
    assert literals(saved(text, name + packed)) == FACTS


def test_parquet_frames_and_iterables_give_the_same_facts(saved, tmp_path):
    FRAME.write_parquet(tmp_path / "f[1].parquet")
    packed = saved((tmp_path / "f[1].parquet").read_bytes(), "f.parquet.gz")
    mixed = iter([FACTS[0], ("Fault", 7.0, 5, False), {"predicate": "Calls", "a": "api", "b": "db"}])
    for source in (tmp_path / "f[1].parquet", packed, FRAME, FRAME.lazy(), FACTS, mixed):
        assert literals(source) == FACTS
    assert literals([("db", datetime(2026, 3, 1, 14, 7))], TIMED, predicate="Fault") == ["Fault(db, 2026-03-01T14:07)"]


def test_a_pandas_frame_gives_the_same_facts():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"predicate": ["Fault", "Critical"], "service": [7, 8]})
    frame.index = pandas.to_datetime(["2026-03-01T15:07+01:00", None]).rename("time")
    assert literals(frame, TIMED) == ["Fault(7, 2026-03-01T14:07)", "Critical(8)"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.replace(",", ";"),
        CSV.replace(",", " | "),
        CSV.replace(",", ", ").replace("db", '"db"'),
        CSV.replace("predicate", " Predicate ").replace("time", "TIME").replace("false", "NO"),
        CSV.replace("\n", ",,\n\n,,,,\n"),
        "Alerts, March\nTime,\n\n" + CSV,
        "sep=;\n" + CSV.replace(",", ";"),
        CSV.replace("Calls", "predicate,a,b,time,holds\nCalls"),
        "".join(f"{at or ''},{line}\n" for at, line in enumerate(CSV.splitlines())),
    ],
)
def test_a_table_is_read_as_people_save_it(saved, text):
    assert literals(saved(text)) == FACTS


def test_columns_map_any_layout(saved):
    path = saved("Kind,Device ID,start,end,what\n11,55,3,9,Alert\n")
    assert literals(path, predicate="Alert", columns="device_id,kind,start") == ["Alert(55, 11, 3)"]
    assert literals(path, columns=["time=end", "predicate=what", "device id", "kind"]) == ["Alert(55, 11, 9)"]
    assert literals(path, predicate="Calls", columns="kind,start") == ["Calls(11, 3)"]
    assert literals(saved("time,a,b\n3,x,y\n"), predicate="Fault", columns="b") == ["Fault(y, 3)"]
    assert literals(saved("Fault,x,3\nCalls,x,y\n"), header=False) == ["Fault(x, 3)", "Calls(x, y)"]
    assert literals(saved("service\ne\u0301\n".encode("utf-16")), predicate="Critical", encoding="utf-16") == [
        "Critical(é)"
    ]


def test_a_first_fact_is_not_silently_taken_for_a_header(saved):
    with pytest.raises(InputError, match=r"f.csv:1: .*header=False"):
        literals(saved("1,2\n3,4\n"), predicate="Calls")
    with pytest.warns(KbWarning, match="header=False"):
        literals(saved("web,api\napi,db\n"), predicate="Calls")


def times(values, **options):
    frame = pl.DataFrame({"service": "db", "time": values})
    return [text[10:-1] for text in literals(frame, TIMED, predicate="Fault", **options)]


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-21T14:07",
        "2026-03-21 14:07:59.999999999",
        "2026-03-21T14:07:30Z",
        "2026-03-21T15:37:00+01:30",
        "2026-03-21 09:07:00 -0500",
        "2026/3/21 14:07 UTC",
        "21.03.2026 14:07",
        "3/21/26 2:07 PM",
        "21 Mar 2026 14:07",
        "21-MAR-26 14:07",
        "March 21st, 2026 at 2:07 p.m.",
        "Sat, 21 Mar 2026 14:07:00 GMT",
        "20260321T140700Z",
        "29568367",
        datetime(2026, 3, 21, 14, 7, 59, tzinfo=UTC),
    ],
)
def test_the_usual_spellings_of_a_time_agree(time):
    assert times([time]) == ["2026-03-21T14:07"]


def test_times_are_floored_and_numbers_can_count_from_the_epoch():
    assert times(["1969-12-31 23:59:59.9995", "1 Jan 1970 12:00 am"]) == ["1969-12-31T23:59", "1970-01-01T00:00"]
    assert times([date(2026, 3, 1)]) == times(["20260301"], date_order="ymd") == ["2026-03-01T00:00"]
    assert times([1774102079.9], time_unit="s") == times([1774102020 * 10**9], time_unit="ns") == ["2026-03-21T14:07"]
    assert literals([("Fault", "db", -0.5)]) == ["Fault(db, -1)"]


def test_numbers_that_are_hardly_ticks_are_doubted(saved):
    with pytest.raises(InputError, match="spreadsheet"):
        literals(saved("a,time\ndb,46082.5861\n"), TIMED, predicate="Fault")
    with pytest.raises(InputError, match="spreadsheet"):
        literals(saved("a,time\ndb,46082\n"), TIMED, predicate="Fault")
    for number, remedy in ((1774102079, 'time_unit="s"'), (1774102079000, 'time_unit="s"'), (20260321, "date_order")):
        with pytest.raises(InputError, match=f"DataFrame:1: .*{remedy}"):
            times([number])
    assert times([20260321], time_unit="tick") == ["2008-07-09T16:01"]


def test_day_and_month_are_never_guessed(saved, monkeypatch):
    for unclear in ("01/02/2026", "24/01/15"):
        with pytest.raises(InputError, match=r"DataFrame:2: .*date_order"):
            times(["03/03/2026", unclear])
    assert times(["01/02/2026"], date_order="mdy") == times(["26/01/02"], date_order="ymd") == ["2026-01-02T00:00"]
    with pytest.raises(InputError, match=r"DataFrame:2: .*dmy order"):
        times(["13/02/2026", "02/13/2026"])
    monkeypatch.setattr(facts_files, "_BLOCK", 60)
    path = saved("service,time\n" + "db,01/02/2026\n" * 20 + "db,13/02/2026\n")
    assert literals(path, TIMED, predicate="Fault")[0] == "Fault(db, 2026-02-01T00:00)"


@pytest.mark.parametrize(
    "time", ["2026-02-30", "2026-03-01T25:00", "2026-03-01 14:07 EST", "13:00", "March 2026", "1,5"]
)
def test_what_is_no_time_is_refused(time):
    with pytest.raises(InputError, match="DataFrame:1: a time is"):
        times([time])


@pytest.mark.parametrize("block", [40, 2**20])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Falt,db,,4,", 'Did you mean "Fault"'),
        (",db,,4,", "no predicate"),
        ("Alert,db,,4,", 'column "b" is blank'),
        ("Fault,db,more,4,", 'takes 1 argument and a time, but this row has "db", "more"'),
        ("Fault,db,,,", "needs a time"),
        ("Calls,a,b,4,", "has no time"),
        ("Fault,db,,soon,", "whole number of ticks"),
        ("Fault,db,,2026-03-01,", "tick 1 minute"),
        ("Fault,db,,1.234,", "thousands"),
        ("Fault,db,,99999999999999999999,", "out of range"),
        ("Fault,db,,4,maybe", "true or false"),
        ("Fault,db,,4,true,more", "more cells"),
        ('Fault,"5" disk,,4,', "quote"),
        ('Fault,"db,,4,', "quote"),
        (f"Fault,{'x' * 1001},,4,", "1,000 characters"),
    ],
)
def test_a_bad_row_is_named_by_its_line(saved, monkeypatch, row, message, block):
    monkeypatch.setattr(facts_files, "_BLOCK", block)
    path = saved(f'Title\n{CSV}\nFault,"two\nlines",,1,\n{row}\nFault,db,,9,\n')
    with pytest.raises(InputError, match=f"f.csv:9: .*{message}"):
        literals(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.facts", "Fault(a, 1)\n" * 7 + "Fault(a)\n", "f.facts:8:1: .*takes 2"),
        ("f.facts", "Fault(a, 1)\n" * 7 + "Fault(a 1\n", "f.facts:8:"),
        ("f.jsonl", JSON + "\n{oops\n", "f.jsonl:5: "),
        ("f.json", '[\n{"predicate": "Fault"}\n]', "f.json:2: "),
        ("f.jsonl", '{"predicate": "Critical", "a": {"b": 1}}', "neither text"),
        ("f.parquet", "text", "as Parquet"),
        ("f.csv", b"predicate,a\nCritical,\xe9\n", "UTF-8"),
        ("f.csv", "a,b\nx,y\n", "predicate="),
        ("f.csv", "predicate,a,when\nFault,x,1\n", '"time" column'),
        ("f.csv", "predicate,a,b,time\nAlert,,y,1\n", 'f.csv:2: column "a" is blank'),
        ("f.xlsx", "", "as a workbook"),
        ("f.zip", "", "CSV"),
    ],
)
def test_a_bad_file_says_what_is_wrong(saved, monkeypatch, name, content, message):
    monkeypatch.setattr(facts_literals, "_LINES", 3)
    with pytest.raises(InputError, match=message):
        literals(saved(content, name))


def test_missing_cut_and_empty_files(saved, tmp_path):
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress(CSV.encode())[:-9])
    for name in ("missing.csv", "missing.parquet", "cut.csv.gz"):
        with pytest.raises(InputError, match="cannot be read"):
            literals(tmp_path / name)
    for name, text in (("f.csv", ""), ("f.csv", "predicate,a,time"), ("f.jsonl", "\n"), ("f.facts", "")):
        assert literals(saved(text, name)) == []


def test_a_survey_declares_predicates_types_and_the_tick(saved):
    rows = "Meets,ann,bo,x,2026-03-01 10:00\nMeets,bo,ann,y,2026-03-01 12:00\nLeaves,bo,,,2026-03-02\nKnows,bo,ann,,\n"
    path = saved("predicate,person,other,room name,time\n" + rows * 2)
    predicates, clock, frame, _ = survey([path])
    declared = ["logged Meets(Person, Person, RoomName, Time)", "logged Leaves(Person, Time)", "Knows(Person, Person)"]
    assert ([*map(str, predicates.values())], str(clock), frame.height) == (declared, "1 hour", 8)
    assert frame.row(0) == ("Meets", ["ann", "bo", "x"], clock.tick("2026-03-01T10:00"), True, 2, 0)
    assert survey([path], Options(tick=Clock.of("1 day"))).frame["tick"].to_list() == [20513, 20513, 20514, 0] * 2


def test_a_survey_keeps_two_numberings_apart(saved):
    path = saved("kind,device,start,end\n" + "".join(f"{at % 3},{at},{at},0\n" for at in range(20)))
    predicates, clock, *_ = survey([path], Options("Alarm", "device,kind,start"))
    assert (str(predicates["Alarm"]), clock) == ("logged Alarm(Device, Kind, Time)", Clock())
    assert [p.kind for p in survey([saved("\n".join(FACTS), "f.facts")]).predicates.values()][::2] == [
        "logged",
        "static",
    ]
