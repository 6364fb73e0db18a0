"""Where a private server keeps its files, and who may read them."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

APPLICATION = "causal-kb"
_FOLDER = "neo4j"


@dataclass(frozen=True, slots=True)
class Home:
    """The layout of a `KB_HOME`."""

    root: Path

    @property
    def neo4j(self) -> Path:
        """Neo4j's own home, which holds everything else."""
        return self.root / _FOLDER

    @property
    def password(self) -> Path:
        return self.neo4j / "password"

    @property
    def ports(self) -> Path:
        return self.neo4j / "ports.json"

    @property
    def lock(self) -> Path:
        """Held while a server is being prepared, launched or stopped."""
        return self.neo4j / "lock"

    @property
    def pid(self) -> Path:
        """Written only once the server is ready."""
        return self.neo4j / "pid"

    @property
    def output(self) -> Path:
        """What the server has printed since it was last launched."""
        return self.neo4j / "output.log"

    @property
    def conf(self) -> Path:
        return self.neo4j / "conf"


def locate(root: Path | None = None) -> Home:
    """The given folder, or else `KB_HOME`, or else the platform's data folder. Nothing is created."""
    chosen = root or os.environ.get("KB_HOME")
    if not chosen:
        from platformdirs import user_data_path

        chosen = user_data_path(APPLICATION, appauthor=False)
    return Home(Path(chosen).expanduser().resolve())


def create(home: Home) -> None:
    """Make the folders, for their owner's eyes only."""
    home.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.neo4j.mkdir(mode=0o700, exist_ok=True)
    home.neo4j.chmod(0o700)
    # A folder that holds other things too, such as /tmp, is not ours to close.
    if os.listdir(home.root) == [_FOLDER]:
        home.root.chmod(0o700)
