"""A real server. Starts take seconds, so these tests share one home, and each leaves its server fit for the next."""

import os
import shutil
import signal
import subprocess
import sys
import time
from urllib.parse import urlsplit

import neo4j
import psutil
import pytest
import requests

from kb.server import private
from kb.server.home import locate

PAGES = {"index.html": "<a href='{{BASE}}/more.html'>→</a>"}
START = f"""
import sys, pathlib
from kb.server import private
print(private.ensure_running(pathlib.Path(sys.argv[1]), pages=lambda: {PAGES!a}).uri)
print(*(name for name in ("requests", "jgo", "rich", "filelock") if name in sys.modules))
"""

posix = pytest.mark.skipif(os.name != "posix", reason="process groups and permission bits")


def command(home):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": os.environ | {"LC_ALL": "C"}}
    return subprocess.Popen([sys.executable, "-c", START, home], text=True, start_new_session=True, **options)


def running(home):
    return private.ensure_running(home, pages=PAGES.copy)


def value(address, query):
    with neo4j.GraphDatabase.driver(address.uri, auth=(address.username, address.password)) as driver:
        return driver.execute_query(query).records[0][0]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    home = tmp_path_factory.mktemp("shared") / "kb höme"
    yield home
    private.stop(home)


def test_two_first_runs_at_once_share_one_server_which_holds_none_of_their_pipes(shared):
    outputs = [run.communicate(timeout=300) for run in [command(shared), command(shared)]]
    assert {out.split()[0] for out, _ in outputs} == {running(shared).uri}
    assert sum(err.count("kb server stop") for _, err in outputs) <= 1
    assert value(running(shared), "RETURN 1") == 1


def test_finding_a_running_server_is_silent_and_imports_nothing_heavy(shared):
    uri = running(shared).uri
    assert command(shared).communicate() == (f"{uri}\n\n", "")
    private.ensure_running(shared, pages=pytest.fail, notify=pytest.fail)


def test_the_server_listens_on_its_two_loopback_ports_only(shared):
    address = running(shared)
    sockets = psutil.Process(private.status(shared).pid).net_connections()
    listening = {(s.laddr.ip.removeprefix("::ffff:"), s.laddr.port) for s in sockets if not s.raddr}
    assert listening == {("127.0.0.1", urlsplit(url).port) for url in (address.uri, address.browser_url)}


def test_the_server_refuses_a_client_without_the_password(shared):
    with neo4j.GraphDatabase.driver(running(shared).uri) as driver, pytest.raises(neo4j.exceptions.AuthError):
        driver.verify_connectivity()


@posix
def test_only_the_owner_may_read_the_home(shared):
    running(shared)
    assert shared.stat().st_mode & 0o077 == locate(shared).password.stat().st_mode & 0o077 == 0


def test_browser_is_served_with_our_pages_and_opens_only_those_that_exist(shared):
    address = running(shared)
    base = address.browser_url + "kb"
    assert "connect-src 'self'" in requests.get(address.browser_url).headers["Content-Security-Policy"]
    assert requests.get(f"{base}/index.html").content.decode() == f"<a href='{base}/more.html'>→</a>"
    assert value(address, "SHOW SETTING 'browser.post_connect_cmd' YIELD value") == f"guide {base}/index.html"


def test_a_server_whose_pid_file_is_lost_is_found_again(shared):
    running(shared)
    before = private.status(shared)
    locate(shared).pid.unlink()
    running(shared)
    assert private.status(shared) == before


def test_a_killed_server_comes_back_at_the_same_address_with_its_data(shared):
    address = running(shared)
    value(address, "CREATE (:Kept) RETURN 1")
    server = psutil.Process(private.status(shared).pid)
    server.kill()
    while private.status(shared).running:
        time.sleep(0.01)
    assert running(shared) == address
    assert value(address, "MATCH (n:Kept) RETURN count(n)") == 1


@posix
def test_a_start_interrupted_by_ctrl_c_is_taken_up_by_the_next_run(shared):
    running(shared)
    assert private.stop(shared)
    assert not private.status(shared).running
    interrupted = command(shared)
    while not (launched := private.status(shared)).running:
        assert interrupted.poll() is None
        time.sleep(0.02)
    os.killpg(interrupted.pid, signal.SIGINT)
    assert "KeyboardInterrupt" in interrupted.communicate()[1]
    assert value(running(shared), "RETURN 1") == 1
    assert private.status(shared).pid == launched.pid


@posix
def test_deleting_the_home_under_a_running_server_gives_a_new_database(shared):
    value(running(shared), "CREATE (:Lost) RETURN 1")
    old = private.status(shared).pid
    shutil.rmtree(shared)
    assert private.status(shared).address is None
    assert value(running(shared), "MATCH (n) RETURN count(n)") == 0
    assert private.status(shared).pid != old
