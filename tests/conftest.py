"""The database that the tests share: a private server by default, a container, or the one that NEO4J_URI names."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import kb
from kb.api import browser
from kb.server import private
from kb.server.private import Address

IMAGE = "neo4j:5.26.30-community"


def pytest_addoption(parser):
    parser.addoption(
        "--neo4j",
        choices=["private", "container"],
        help="the server to test against (default: the one in NEO4J_URI if that is set, or else a private one)",
    )
    parser.addoption("--models", type=int, default=10, help="how many random models each law is tried on")


def pytest_generate_tests(metafunc):
    if metafunc.module.__name__.endswith("clm.test_laws") and not metafunc.definition.get_closest_marker("parametrize"):
        models = metafunc.config.getoption("--models")
        metafunc.parametrize("seed", range(models // 5 if "address" in metafunc.fixturenames else models))


@pytest.fixture(scope="session", autouse=True)
def kb_home(request, tmp_path_factory) -> Iterator[Path]:
    """A KB_HOME for this run alone, so that no test can reach the user's. Whatever starts in it is stopped."""
    home = tmp_path_factory.mktemp("kb-home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KB_HOME", str(home))
        if request.config.getoption("--neo4j"):
            for variable in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"):
                patch.delenv(variable, raising=False)
        yield home
    private.stop(home)


@pytest.fixture(scope="session")
def address(request, kb_home) -> Iterator[Address]:
    """A running Neo4j, which `kb.connect()` and `kb` subprocesses also reach."""
    if request.config.getoption("--neo4j") == "container":
        with _container() as found:
            yield found
    elif uri := os.environ.get("NEO4J_URI"):
        username, password = os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ.get("NEO4J_PASSWORD", "")
        yield Address(uri, username, password, f"http://{urlsplit(uri).hostname}:7474/browser/")
    else:
        yield private.ensure_running(kb_home, pages=browser.pages)


@pytest.fixture
def name() -> str:
    """A model name that no other test, and no other run on the same server, uses."""
    return f"test_{secrets.token_hex(6)}"


@contextmanager
def _container() -> Iterator[Address]:
    from testcontainers.community.neo4j import Neo4jContainer

    password = secrets.token_hex(16)
    container = Neo4jContainer(IMAGE, username="neo4j", password=password).with_exposed_ports(7474)
    with container, pytest.MonkeyPatch.context() as patch:
        browser_url = f"http://{container.get_container_host_ip()}:{container.get_exposed_port(7474)}/browser/"
        found = Address(container.get_connection_url(), "neo4j", password, browser_url)
        patch.setenv("NEO4J_URI", found.uri)
        patch.setenv("NEO4J_USERNAME", found.username)
        patch.setenv("NEO4J_PASSWORD", found.password)
        yield found


@pytest.fixture
def own_names(address) -> Iterator[None]:
    """For a test that stores models under fixed names: it needs a database without any, and leaves it so."""
    with kb.connect() as base:
        before = {model["name"] for model in base.list().models}
        if any(not name.startswith("test_") for name in before):
            pytest.skip("this database holds models that the test could overwrite")
        yield
        for model in base.list().models:
            if model["name"] not in before:
                base.drop(model["name"])
