"""The examples in the manual, run as a reader would run them."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from kb.cli import run

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|pycon|\w+ file=\S+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples_print_what_the_page_shows(page, own_names, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    python = ""
    for kind, text in BLOCK.findall(page.read_text("utf-8")):
        if "file=" in kind:
            Path(kind.partition("file=")[2]).write_text(text, encoding="utf-8")
        elif kind == "pycon":
            python += text + "\n"
        for example in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:] if kind == "console" else ():
            command, *shown = example.splitlines()
            status = run(shlex.split(command)[1:])
            printed = capsys.readouterr()
            assert status == 0, printed.err
            for line in filter(str.strip, shown):
                assert f" {squeezed(line)} " in f" {squeezed(printed.out)} ", f"{command}\n{printed.out}"
    assert (
        doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(python, {}, page.name, str(page), 0)).failed
        == 0
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
