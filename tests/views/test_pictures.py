import itertools
import json
from importlib.resources import files
from xml.etree import ElementTree

import networkx
import pytest

import kb
from kb.graph import Graph
from kb.views.pictures import drawing
from kb.views.pictures.layout import layout
from kb.views.pictures.picture import MOST_BOXES, picture

SVG = "{http://www.w3.org/2000/svg}"
FIGHT = "given Punch(Bob, Tom, 1), Fall(Tom, 2), Punch(Tom, Bob, 3)"


@pytest.fixture(scope="module")
def brawl():
    return kb.read(str(files("kb.examples") / "brawl.clm"))


@pytest.fixture(scope="module")
def surfer():
    return kb.read(str(files("kb.examples") / "surfer.scm"))


def test_time_runs_left_to_right_with_a_row_for_each_entity(brawl):
    shown = picture(brawl.explain(FIGHT).to_graph())
    placed = layout(shown)
    rows = {name: (top, top + height) for name, top, height in placed.rows}
    assert list(rows) == ["Bob", "Tom"]
    assert [time for time, _ in placed.times] == ["0", "1", "2", "3"]
    assert len(shown.boxes) == 5
    for box, frame in zip(shown.boxes, placed.frames, strict=True):
        assert rows[box.row][0] < frame.y < rows[box.row][1]
    for start, end, *_ in shown.arrows:
        assert placed.frames[start].x + placed.frames[start].width < placed.frames[end].x


def test_boxes_never_overlap(brawl, surfer):
    answers = (brawl.explain(f"{FIGHT} had not Punch(Bob, Tom, 1)"), surfer.explain("submersion given drowning"))
    for answer in answers:
        for a, b in itertools.combinations(layout(picture(answer.to_graph())).frames, 2):
            assert a.x + a.width < b.x or b.x + b.width < a.x or a.y + a.height < b.y or b.y + b.height < a.y


def test_a_large_picture_keeps_what_is_nearest_the_effect_and_says_so(tmp_path):
    graph = Graph()
    for at in range(5000):
        graph.add("Atom", name=f"a{at}")
    for at in range(4999):
        graph.join(at, "CAUSES", at + 1)
    [omitted] = drawing.write(tmp_path / "chain.svg", graph, "chain", "", "")
    texts = [text.text for text in ElementTree.parse(tmp_path / "chain.svg").iter(f"{SVG}text")]
    assert f"{5000 - MOST_BOXES:,} nodes" in omitted
    assert {omitted, "a4999"} <= set(texts)
    assert drawing.write(tmp_path / "chain.dot", graph, "chain", "", "") == []
    assert (tmp_path / "chain.dot").read_text().count("->") == 4999


@pytest.mark.parametrize("constant", ["<script>", "a\"b'c`d\\", "&amp;]]>"])
def test_a_constant_stays_text_in_every_format(brawl, tmp_path, constant):
    answer = brawl.explain(f"given Fall({json.dumps(constant)}, 1)")
    for suffix in ("svg", "html", "dot", "graphml"):
        answer.draw(tmp_path / f"x.{suffix}")
    assert constant in [text.text for text in ElementTree.parse(tmp_path / "x.svg").iter(f"{SVG}text")]
    assert "<script" not in (tmp_path / "x.html").read_text(encoding="utf-8") + answer._repr_html_()
    nodes = networkx.read_graphml(tmp_path / "x.graphml").nodes.values()
    assert [constant] in [json.loads(node.get("args", "[]")) for node in nodes]
    label = (tmp_path / "x.dot").read_text(encoding="utf-8").split("n0 [label=")[1]
    assert json.dumps(constant) in json.JSONDecoder().raw_decode(label)[0].replace("&amp;", "&")


def test_characters_that_xml_forbids_are_written_out(tmp_path):
    graph = Graph()
    graph.add("Atom", name="a\x1b\uffff")
    for name in ("x.svg", "x.graphml"):
        drawing.write(tmp_path / name, graph, "\x00", "", "")
        assert "a\\u001b\\uffff" in "".join(ElementTree.parse(tmp_path / name).getroot().itertext())


def test_a_notebook_draws_what_has_a_structure(surfer):
    assert "<svg" in surfer.argue("submersion given drowning")._repr_html_()
    assert surfer.ask("drowning")._repr_html_() is None


@pytest.mark.parametrize(("name", "message"), [("x.png", "ends in .svg"), ("missing/x.svg", "cannot be written")])
def test_a_bad_file_name_is_explained(surfer, tmp_path, name, message):
    with pytest.raises(kb.InputError, match=message):
        surfer.ask("drowning").draw(tmp_path / name)


def test_networkx_and_py2neo_get_the_whole_graph(surfer):
    answer = surfer.argue("submersion given drowning")
    graph = answer.to_networkx()
    assert sum("Argument" in labels for _, labels in graph.nodes(data="labels")) == 4
    assert sum(kind == "UNDERCUTS" for *_, kind in graph.edges(data="type")) == 4
    pytest.importorskip("py2neo")
    subgraph = answer.to_py2neo()
    assert (len(subgraph.nodes), len(subgraph.relationships)) == (len(graph), graph.number_of_edges())


def test_a_signal_without_an_entity_has_a_row_of_its_own(tmp_path):
    lines = [f"signal {name}(Level, Time)\n0.001: starts {name}(L, T)" for name in ("Heat", "Fan")]
    (tmp_path / "m.clm").write_text("\n".join([*lines, '0.9: starts Heat("high", T) -> starts Fan("high", T+1)']))
    model = kb.read(tmp_path / "m.clm")
    model.add_facts(["Heat(ok, 0)", "Fan(ok, 0)", "Heat(high, 3)", "Fan(high, 4)"])
    boxes = picture(model.explain("starts Fan(high, 4)").to_graph()).boxes
    assert {(box.row, box.caption) for box in boxes} == {("Heat", "starts Heat · high"), ("Fan", "starts Fan · high")}
