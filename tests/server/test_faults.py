"""Starts that fail, and leftovers that must not mislead. None of these needs a working database."""

import json
import os
import socket
import subprocess
import sys
from unittest.mock import Mock

import pytest

from kb.errors import DatabaseUnavailable
from kb.server import java, ports, private
from kb.server.home import create, locate


def test_status_and_stop_create_nothing(home):
    assert private.status(home) == private.Status(running=False, pid=None, home=home.resolve(), address=None)
    assert not private.stop(home)
    assert not home.exists()


def test_the_default_home_is_kb_home(kb_home):
    assert private.status().home == kb_home.resolve()


def test_an_address_does_not_print_its_password():
    assert "secret" not in repr(private.Address("bolt://127.0.0.1:1", "neo4j", "secret", ""))


def test_a_process_that_inherited_the_servers_id_is_left_alone(home):
    layout = locate(home)
    create(layout)
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as other:
        layout.pid.write_text(str(other.pid))
        assert not private.status(home).running
        assert not private.stop(home)
        assert other.poll() is None


@pytest.mark.parametrize("text", ["", "junk", "-1", "0", "9" * 30])
def test_a_damaged_pid_file_means_no_server(home, text):
    create(locate(home))
    locate(home).pid.write_text(text)
    assert not private.status(home).running


def test_a_home_that_cannot_be_made_says_what_to_do(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(DatabaseUnavailable, match="set KB_HOME"):
        private.ensure_running(tmp_path / "file" / "home")


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_a_home_that_holds_other_things_keeps_its_permissions(home):
    home.mkdir()
    home.chmod(0o755)
    (home / "notes.txt").touch()
    create(locate(home))
    assert home.stat().st_mode & 0o777 == 0o755
    assert locate(home).neo4j.stat().st_mode & 0o777 == 0o700


def test_no_java_to_be_had_says_what_to_install(home, mirror, monkeypatch, tmp_path):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CJDK_CACHE_DIR", str(tmp_path / "jdks"))
    monkeypatch.setenv("CJDK_INDEX_URL", f"{mirror.url}/index.json")
    with pytest.raises(DatabaseUnavailable, match=r"needs Java 17 or later.*install one"):
        private.ensure_running(home)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_java_that_cannot_run_under_a_memory_limit_is_not_called_missing(monkeypatch):
    monkeypatch.setattr(java.JavaLocator, "locate", Mock(side_effect=RuntimeError))
    monkeypatch.setattr("resource.getrlimit", lambda _: (4 << 30, 4 << 30))
    with pytest.raises(DatabaseUnavailable, match=r"ulimit -v.*kb server start"):
        java.locate()


def test_a_taken_port_says_how_to_get_new_ones(home):
    layout = locate(home)
    create(layout)
    chosen = ports.claim(layout)
    with socket.create_server((ports.LOOPBACK, chosen.http)):
        with pytest.raises(DatabaseUnavailable, match=rf"port {chosen.http} is taken.*delete .*ports.json"):
            private.ensure_running(home)
        layout.ports.unlink()
        assert ports.claim(layout) != chosen


@pytest.mark.parametrize("text", ["", "[]", json.dumps({"bolt": 1}), json.dumps({"bolt": "1", "http": 70_000})])
def test_a_damaged_ports_file_is_named(home, text):
    create(locate(home))
    locate(home).ports.write_text(text)
    with pytest.raises(DatabaseUnavailable, match=r"ports.json does not hold"):
        ports.claim(locate(home))


def test_a_database_whose_password_is_lost_does_not_get_a_false_one(home):
    (locate(home).neo4j / "data" / "databases" / "system").mkdir(parents=True)
    with pytest.raises(DatabaseUnavailable, match="password is missing"):
        private.ensure_running(home)


def test_a_server_that_dies_while_starting_gives_its_cause_and_its_log(home, monkeypatch):
    monkeypatch.setattr(java, "OPTIONS", ("-XX:+NoSuchOption",))
    with pytest.raises(DatabaseUnavailable, match=r"stopped while starting \(.*NoSuchOption.*output.log"):
        private.ensure_running(home)
    assert not private.status(home).running
