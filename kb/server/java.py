"""Finding a Java, and the options that Neo4j runs with."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from jgo.util.java import JavaLocator

from kb.errors import DatabaseUnavailable

_OLDEST = 17

OPTIONS = (
    "-XX:+UseParallelGC",
    # A share rather than a size, because Java knows a container's limit.
    "-XX:MaxRAMPercentage=30",
    "-Dfile.encoding=UTF-8",
    "-Djava.awt.headless=true",
    "-Dio.netty.tryReflectionSetAccessible=true",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
)


def locate() -> Path:
    """The Java in `JAVA_HOME` or on the `PATH` if it is new enough, or else one that jgo downloads."""
    try:
        return Path(JavaLocator(java_version=_OLDEST).locate()).absolute()
    # jgo passes on the errors of its downloader, which have no common base.
    except Exception as error:
        if _address_space_is_capped():
            raise DatabaseUnavailable(
                f"Neo4j needs Java {_OLDEST} or later, and none would run under this `ulimit -v`: "
                "run `kb server start` once without that limit, or set NEO4J_URI to another server."
            ) from error
        raise DatabaseUnavailable(
            f"Neo4j needs Java {_OLDEST} or later, and none was found or could be downloaded: "
            "install one and put it on the PATH or in JAVA_HOME, or set NEO4J_URI to another server."
        ) from error


def _address_space_is_capped() -> bool:
    """Java reserves gigabytes that it never uses, so under such a cap it fails even to give its version."""
    if sys.platform != "linux":
        return False
    import resource

    return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY


def archive(java: Path, folder: Path) -> Path:
    """Where this Java keeps Neo4j's classes ready parsed, which shortens a start. It suits no other build of Java."""
    build = f"{java.resolve()} {java.stat().st_mtime_ns}"
    return folder / f"classes-{hashlib.sha256(ascii(build).encode()).hexdigest()[:12]}.jsa"


def archive_options(java: Path, file: Path, lib: Path) -> list[str]:
    """Use the archive if it is sound, and otherwise write it when the server stops.

    A trial run decides, because Java 17 crashes on an archive that was cut short, and a Java without an archive of its
    own classes may refuse to start when asked to write one.
    """
    reading = f"-XX:SharedArchiveFile={file}"
    if file.exists() and _shares_classes(java, reading, "-XX:+VerifySharedSpaces", "-cp", str(lib / "*")):
        return [reading]
    if _shares_classes(java) and os.access(file.parent, os.W_OK):
        return [f"-XX:ArchiveClassesAtExit={file}", "-Xlog:cds=off"]
    return []


def _shares_classes(java: Path, *options: str) -> bool:
    quietly = "-XX:+SuppressFatalErrorMessage", "-XX:-CreateCoredumpOnCrash"
    trial = [str(java), *OPTIONS, "-Xshare:on", *quietly, *options, "-version"]
    return subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
