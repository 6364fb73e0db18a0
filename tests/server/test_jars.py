import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kb.errors import DatabaseUnavailable
from kb.server.jars import Jar, Release, fetch, pinned

ROOT = Path(__file__).parents[2]


def quiet(message):
    pass


@pytest.fixture
def release(mirror, tmp_path):
    mirror.files = {f"org/example/{name}-1.jar": name.encode() * 50_000 for name in ("a", "b", "neo4j-browser")}
    jars = [Jar(hashlib.sha256(content).hexdigest(), len(content), path) for path, content in mirror.files.items()]
    return Release(jars, tmp_path / "cache")


def is_whole(release, mirror):
    return all(release.file(jar).read_bytes() == mirror.files[jar.path] for jar in release.jars)


def test_no_two_listed_jars_share_a_file():
    release = pinned()
    assert len({jar.name.casefold() for jar in release.jars}) == len(release.jars)


@pytest.mark.parametrize("file", ["docker-compose.yml", "tests/conftest.py"])
def test_containers_run_the_same_release_as_the_private_server(file):
    [version] = re.findall(r"neo4j:([\d.]+)-community", (ROOT / file).read_text())
    assert f"neo4j-{version}.jar" in {jar.name for jar in pinned().jars}


def test_browser_stays_off_the_class_path(release):
    fetch(release, quiet)
    assert sorted(file.name for file in release.lib.iterdir()) == ["a-1.jar", "b-1.jar"]
    assert release.browser.exists()


def test_only_the_first_use_needs_the_network(release, mirror, capsys):
    said = []
    fetch(release, said.append)
    mirror.online = False
    fetch(release, said.append)
    assert is_whole(release, mirror)
    assert len(said) == 1
    assert capsys.readouterr().out == ""


def test_no_network_on_first_use_says_what_to_do(release, mirror):
    mirror.online = False
    with pytest.raises(DatabaseUnavailable, match=r"check the network.*KB_MAVEN_URL"):
        fetch(release, quiet)


def test_a_mirror_without_a_jar_is_named_but_its_password_is_not(release, mirror, monkeypatch):
    monkeypatch.setenv("KB_MAVEN_URL", mirror.url.replace("//", "//me:secret@") + "/")
    del mirror.files["org/example/a-1.jar"]
    with pytest.raises(DatabaseUnavailable, match=r"a-1.jar from 127.0.0.1:\d+ \(HTTP status 404\)"):
        fetch(release, quiet)


@pytest.mark.parametrize("address", ["mirror", "http://[", "http://"])
def test_a_malformed_mirror_address_is_explained(release, monkeypatch, address):
    monkeypatch.setenv("KB_MAVEN_URL", address)
    with pytest.raises(DatabaseUnavailable, match="KB_MAVEN_URL"):
        fetch(release, quiet)


def test_a_jar_with_the_wrong_hash_is_not_kept(release, mirror):
    mirror.files["org/example/a-1.jar"] = b"x" * 50_000
    with pytest.raises(DatabaseUnavailable, match=r"a-1.jar .* does not match its SHA-256"):
        fetch(release, quiet)
    assert not list(release.lib.glob("a-1*"))


def test_a_download_that_was_cut_off_is_finished_by_the_next_run(release, mirror):
    mirror.cut = {"org/example/a-1.jar"}
    with pytest.raises(DatabaseUnavailable):
        fetch(release, quiet)
    assert not list(release.lib.glob("a-1*"))
    mirror.cut = set()
    fetch(release, quiet)
    assert is_whole(release, mirror)


def test_what_a_killed_download_left_behind_is_no_obstacle(release, mirror):
    release.lib.mkdir(parents=True)
    (release.lib / "a-1.part").write_bytes(b"aaa")
    (release.folder / "lock").write_text("1")
    fetch(release, quiet)
    assert is_whole(release, mirror)
    assert not list(release.lib.glob("*.part"))


def test_only_a_damaged_jar_is_fetched_again(release, mirror):
    fetch(release, quiet)
    mirror.requests.clear()
    (release.lib / "b-1.jar").write_bytes(b"x" * 50_000)
    fetch(release, quiet)
    assert mirror.requests == ["org/example/b-1.jar"]
    assert is_whole(release, mirror)


def test_first_runs_that_share_a_cache_fetch_each_jar_once(release, mirror):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fetch, [release] * 4, [quiet] * 4))
    assert sorted(mirror.requests) == sorted(mirror.files)
    assert is_whole(release, mirror)


def test_a_cache_that_cannot_be_written_is_named(release):
    release.folder.write_text("a file")
    with pytest.raises(DatabaseUnavailable, match=r"cache.*make it writable"):
        fetch(release, quiet)
