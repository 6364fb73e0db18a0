from pathlib import Path

import pytest

import kb

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def base(address):
    with kb.connect() as opened:
        yield opened


@pytest.fixture
def load(base, name, tmp_path):
    """Stores an example, or a file with the given text, under this test's name."""

    def stored(file, text=None, **options):
        if text is not None:
            (tmp_path / file).write_text(text, encoding="utf-8")
        return base.load(EXAMPLES / file if text is None else tmp_path / file, name=name, **options)

    yield stored
    for model in base.list().models:
        if model["name"].startswith(name):
            base.drop(model["name"])


@pytest.fixture
def column(base, name):
    """The first column of a query, in which $model is this test's name."""

    def values(query, write=False, **parameters):
        return [next(iter(row.values())) for row in base.cypher(query, {"model": name, **parameters}, write=write)]

    return values


@pytest.fixture
def in_memory(tmp_path):
    def read(text):
        (tmp_path / "memory.clm").write_text(text)
        return kb.read(tmp_path / "memory.clm")

    return read


@pytest.fixture(params=["in memory", "stored"])
def model_of(request, in_memory):
    if request.param == "in memory":
        return in_memory
    load = request.getfixturevalue("load")
    return lambda text: load("m.clm", text)
