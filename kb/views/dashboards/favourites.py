"""The saved queries as files for a Neo4j Browser that does not serve our dashboards."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable
from itertools import count
from zipfile import ZipFile

from kb.views.dashboards import saved, style
from kb.views.dashboards.saved import DASHBOARDS, PARAMETERS

_FOLDER = "causal-kb"
_SETTING = "Set the parameters"


def _parameters() -> str:
    values = ", ".join(f"{name}: '{DASHBOARDS['timeline'].examples.get(name, '')}'" for name in PARAMETERS)
    return f":param {{{values}}}"


def archive() -> bytes:
    """A zip file, which Browser imports as folders of favourites when it is dropped on the window."""
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as packed:
        packed.writestr(f"{_FOLDER}/parameters.cypher", f"// {_SETTING}\n{_parameters()}")
        # Under a comment, Browser would split the style into statements at its semicolons.
        packed.writestr(f"{_FOLDER}/style.cypher", f":style {' '.join(style.grass().split())}")
        for query in saved.queries().values():
            packed.writestr(f"{_FOLDER} {DASHBOARDS[query.dashboard].title}/{query.name}.cypher", query.text)
    return buffer.getvalue()


def table() -> bytes:
    """A CSV file of saved Cypher, for Aura's Query tool."""
    text = io.StringIO()
    rows = csv.writer(text)
    rows.writerow(("name", "description", "query", "id", "parentId", "isFolder"))
    rows.writerow((_SETTING, "", _parameters(), 0, "", "false"))
    ids = count(1)
    for name, dashboard in DASHBOARDS.items():
        folder = next(ids)
        rows.writerow((f"{_FOLDER} {dashboard.title}", dashboard.about, "", folder, "", "true"))
        rows.writerows((one.question, one.note, one.text, next(ids), folder, "false") for one in saved.on(name))
    return text.getvalue().encode()


WRITERS: dict[str, Callable[[], bytes]] = {".zip": archive, ".csv": table, ".grass": lambda: style.grass().encode()}
