"""Write docs/cookbook.md from the queries in cypher/saved: `python scripts/write_cookbook.py`."""

from __future__ import annotations

from pathlib import Path

from kb.views.dashboards import saved
from kb.views.dashboards.saved import DASHBOARDS, OPTIONAL, PARAMETERS, SavedQuery

PAGE = Path(__file__).resolve().parent.parent / "docs" / "cookbook.md"
OPENING = """\
<!-- Made from cypher/saved by scripts/write_cookbook.py. Edit those files and run it again. -->
# Cypher cookbook

Questions about [the graph](graph.md), each with its query. The commands run on what `kb demo` stores, and the
[dashboards](browser.md) run the same queries.

    kb cypher --list
    kb cypher --saved root-causes --param model=outage --out roots.csv
    kb cypher 'MATCH (f:Formula {model: $m}) RETURN f.text LIMIT $n' --param m=outage --param n:=3

`--param k=v` passes text, and `k:=v` JSON. In Python:
`base.cypher(saved="root-causes", parameters={"model": "outage"})`.
Every query has a limit, so copy it and raise that for more rows.
"""


def _recipe(query: SavedQuery) -> str:
    settings = "".join(f" --param {key}={value}" for key, value in query.examples.items() if key not in OPTIONAL)
    parts = (
        f"### {query.question}",
        query.note,
        f"    kb cypher --saved {query.name}{settings}",
        f"```cypher\n{query.body}\n```",
    )
    return "\n\n".join(filter(None, parts))


def cookbook() -> str:
    meanings = (f"| `{name}` | {meaning} |" for name, meaning in PARAMETERS.items())
    parts = [OPENING.rstrip(), "\n".join(["| Parameter | Is |", "|---|---|", *meanings])]
    for name, dashboard in DASHBOARDS.items():
        parts += [f"## {dashboard.title}", *map(_recipe, saved.on(name))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(cookbook(), encoding="utf-8")
