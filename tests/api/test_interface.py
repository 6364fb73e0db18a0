"""The shape of the Python interface: its verbs, keywords, messages, examples and imports."""

import doctest
import inspect
import pkgutil
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import click
import grimp
import networkx as nx
import pytest

import kb
import kb.api
from kb.api.formats import ReaderOptions
from kb.cli import commands, run
from kb.loaders.facts import Options

ROOT = Path(__file__).parents[2]
SURFER, BRAWL = ROOT / "examples" / "surfer.scm", ROOT / "examples" / "brawl.clm"
KINDS = (kb.Causal, kb.CausalLogic, kb.AbstractFramework)
PUBLIC = [kb.read, kb.connect, kb.learn] + [
    getattr(kind, name)
    for kind in (*KINDS, kb.Base)
    for name in vars(kind)
    if name[0] != "_" and name not in ("kind", "close")
]
KEYWORDS = {"from": "first", "to": "last", "param": "parameters"}
METHODS = {("facts", "list"): "loads", ("facts", "undo"): "take_back", ("cypher", "list"): "saved_queries"}


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    passed_on = any(one.kind is one.VAR_KEYWORD for one in parameters)
    return {one.name for one in parameters} | (set(ReaderOptions.__annotations__) if passed_on else set())


@pytest.mark.parametrize("command", sorted(set(commands.list_commands(None)) - {"demo", "server"}))
def test_every_option_of_a_command_is_a_keyword(command):
    verb = "add_facts" if command == "facts" else command
    owners = [owner for owner in (*KINDS, kb.Base, kb) if callable(getattr(owner, verb, None))]
    known = {keyword for owner in owners for keyword in keywords(getattr(owner, verb))}
    for option in commands.get_command(None, command).params:
        flag = option.opts[0].removeprefix("--").removeprefix("no-").replace("-", "_")
        if (command, flag) in METHODS:
            assert any(hasattr(owner, METHODS[command, flag]) for owner in owners)
        elif flag in ("coupling", "mission_time"):
            assert flag in keywords(kb.read) & keywords(kb.Base.load)
        elif isinstance(option, click.Option) and flag != "json":
            assert KEYWORDS.get(flag, flag) in known


def test_editors_complete_the_very_keywords_that_the_reader_takes():
    assert {*ReaderOptions.__annotations__, "tick"} == inspect.signature(Options).parameters.keys()


@pytest.mark.parametrize("function", PUBLIC, ids=lambda function: function.__qualname__)
def test_a_public_docstring_lists_the_parameters_and_has_an_example(function):
    text = inspect.getdoc(function)
    listed = {name for names in re.findall(r"^    ([\w, ]+):", text, re.MULTILINE) for name in names.split(", ")}
    assert listed == inspect.signature(function).parameters.keys() - {"self"}
    assert ">>>" in text


def test_the_examples_in_docstrings_run(own_names, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    modules = [import_module(f"kb.api.{module.name}") for module in pkgutil.iter_modules(kb.api.__path__)]
    results = [doctest.testmod(module, extraglobs={"kb": kb}, verbose=False) for module in modules]
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) >= len(PUBLIC)


def test_a_model_has_only_its_own_verbs():
    assert not hasattr(kb.read(SURFER), "predict")
    assert not hasattr(kb.read(BRAWL), "argue")
    with pytest.raises(TypeError, match="since"):
        kb.read(SURFER).ask("cramp", since=3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "@"], "predict needs a causal logic model"),
        (["trace", "@"], "trace needs a causal logic model"),
        (["learn", "@"], "learn needs a causal logic model"),
        (["backtest", "@", "--from", "1"], "backtest needs a causal logic model"),
        (["ground", "@"], "ground needs a causal logic model"),
        (["facts", "@", "--undo"], "taking back a load needs a causal logic model"),
        (["facts", "@", "events.csv"], "adding facts needs a causal logic model"),
        (["export", "@", "--out", "events.csv"], "exporting facts needs a causal logic model"),
        (["explain", "@", "cramp", "--method", "greedy"], "--method needs a causal logic model"),
        (["argue", "@", "Fall(Tom, 1)"], "argue needs a causal model"),
        (["causes", "@", "Fall(Tom, 1)", "--among", "x"], "--among needs a causal model"),
        (["extensions", "@"], "extensions needs a framework"),
    ],
)
def test_a_command_says_which_kind_of_model_it_needs(load, name, capsys, arguments, message):
    load("surfer.scm" if "logic" in message else "brawl.clm")
    assert run([name if word == "@" else word for word in arguments]) == 2
    assert message in capsys.readouterr().err


def test_a_message_names_the_keyword_or_the_flag_and_leaves_the_users_text_alone(load, name, capsys):
    brawl = load("brawl.clm")
    for text in ("--since", "since="):
        with pytest.raises(kb.InputError, match=f'^first=: .*"{text}"'):
            brawl.backtest(text)
        assert run(["backtest", name, f"--from={text}"]) == 2
        assert re.match(f'--from: .*"{text}"', capsys.readouterr().err)


def test_one_text_is_not_a_list_of_its_letters(address):
    surfer = kb.read(SURFER)
    assert surfer.causes("drowning", among="cramp").causes == surfer.causes("drowning", among=["cramp"]).causes
    outage = kb.read(ROOT / "examples" / "outage.clm")
    outage.add_facts(ROOT / "examples" / "outage.facts")
    for keyword, text in {"forbid": "Deploy -> Alert", "require": "Deploy -> Alert", "label": "Kind"}.items():
        alone, listed = (outage.learn(discover=True, **{keyword: value}) for value in (text, [text]))
        assert str(alone) == str(listed)
    with pytest.raises(kb.InputError, match="pair"):
        kb.connect(address.uri, auth="ab")


def test_a_result_is_written_to_out(tmp_path):
    kb.read(SURFER).ask("*", out=tmp_path / "all.csv")
    assert "giant-wave,0.8" in (tmp_path / "all.csv").read_text()


def test_no_module_imports_itself_through_others(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    imports = grimp.build_graph("kb", "loaders", cache_dir=None)
    graph = nx.DiGraph(
        (one, other) for one in imports.modules for other in imports.find_modules_directly_imported_by(one)
    )
    assert "kb.api.base" in graph
    assert [part for part in nx.strongly_connected_components(graph) if len(part) > 1] == []


def test_a_model_in_memory_imports_no_driver_and_no_polars_until_it_has_facts():
    code = f"""
import sys, kb
kb.read({str(SURFER)!r}).argue("cramp")
brawl = kb.read({str(BRAWL)!r})
brawl.explain("given Fall(Tom, 2)"), brawl.trace(), brawl.loads()
assert not {{"polars", "neo4j"}} & set(sys.modules)
brawl.add_facts("Fall(Tom, 2)"), brawl.trace()
assert "neo4j" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
