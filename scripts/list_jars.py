"""Rewrite kb/server/jars.txt: every jar that Neo4j and its Browser need, with its size and SHA-256.

    python scripts/list_jars.py 5.26.30 5.24.0

This needs Maven, so that users do not.
"""

from __future__ import annotations

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LIST = Path(__file__).parent.parent / "kb" / "server" / "jars.txt"

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>causal-kb</groupId><artifactId>server</artifactId><version>0</version>
  <dependencies>
    <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{neo4j}</version></dependency>
    <dependency>
      <groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId><version>{browser}</version>
    </dependency>
  </dependencies>
</project>
"""


def resolve(neo4j: str, browser: str) -> list[str]:
    """The lines of the list: SHA-256, size, and path in a Maven repository."""
    maven = shutil.which("mvn") or sys.exit("Install Maven first: mvn is not on the PATH.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "pom.xml").write_text(POM.format(neo4j=neo4j, browser=browser))
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
        # In an empty local repository every jar is fetched afresh and checked, so no damaged copy gets listed.
        options = ["-DincludeScope=runtime", "-Dmdep.outputFile=classpath", f"-Dmaven.repo.local={folder / 'jars'}"]
        subprocess.run([maven, "--batch-mode", "--quiet", "--strict-checksums", goal, *options], cwd=folder, check=True)
        jars = sorted(Path(jar) for jar in (folder / "classpath").read_text().strip().split(os.pathsep))
        return [_line(jar, folder / "jars") for jar in jars]


def _line(jar: Path, repository: Path) -> str:
    content = jar.read_bytes()
    path = jar.resolve().relative_to(repository.resolve()).as_posix()
    return f"{hashlib.sha256(content).hexdigest()} {len(content):>8} {path}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("neo4j", help="version of org.neo4j:neo4j")
    parser.add_argument("browser", help="version of org.neo4j.client:neo4j-browser")
    versions = parser.parse_args()
    lines = resolve(versions.neo4j, versions.browser)
    heading = f"# Made by: python scripts/list_jars.py {versions.neo4j} {versions.browser}"
    LIST.write_text("\n".join([heading, *lines, ""]), newline="\n")
    print(f"{len(lines)} jars in {LIST}")


if __name__ == "__main__":
    main()
