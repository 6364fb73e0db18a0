import subprocess

import pytest

from kb.server import java


def test_a_class_archive_is_used_when_whole_and_written_again_when_cut_short(tmp_path):
    executable = java.locate()
    archive = java.archive(executable, tmp_path)
    writing = java.archive_options(executable, archive, tmp_path)
    if not writing:
        pytest.skip("this Java cannot share classes")
    tool = ["--module", "java.base/sun.security.tools.keytool.Main", "-help"]
    subprocess.run([executable, *java.OPTIONS, *writing, *tool], capture_output=True, check=True)
    assert java.archive_options(executable, archive, tmp_path) == [f"-XX:SharedArchiveFile={archive}"]

    content = archive.read_bytes()
    archive.chmod(0o600)
    archive.write_bytes(content[: len(content) // 2])
    assert java.archive_options(executable, archive, tmp_path) == writing
