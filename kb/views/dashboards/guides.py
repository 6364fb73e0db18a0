"""The dashboards: one guide for Neo4j Browser's sidebar, with a slide for each. It holds nothing of a user's data."""

from __future__ import annotations

from html import escape

from kb.views.dashboards import saved, style
from kb.views.dashboards.saved import DASHBOARDS, OPTIONAL, PARAMETER, PARAMETERS, SavedQuery

_BUTTON = "white-space:pre-wrap;word-break:normal;font-family:inherit;font-size:14px;margin:6px 0;padding:8px"
_START = ("explanation", "undercuts", "root-causes")


def guide() -> str:
    slides = "\n".join(
        f'<slide><div style="padding:0 18px">\n{slide}\n</div></slide>'
        for slide in (_welcome(), *map(_dashboard, DASHBOARDS))
    )
    return f'<article class="guide"><carousel>\n{slides}\n</carousel></article>\n'


def _welcome() -> str:
    start = (saved.query(name) for name in _START)
    contents = (f"<div>{number}. {one.title}</div>" for number, one in enumerate(DASHBOARDS.values(), 2))
    colours = (
        f'<span style="display:inline-block;margin:2px;padding:0 8px;border-radius:10px;color:{style.INK};'
        f'background:{style.PAINTS[status].fill}">{status.lower()}</span>'
        for status in style.STATUSES
    )
    return "\n".join(
        [
            "<h3>Causal dashboards</h3>",
            "<p>Press the play icon beside a question. These three show what <code>kb demo</code> stored.</p>",
            *(_runnable(query, f" ({query.examples['model']})") for query in start),
            f"<p>{''.join(colours)}<br>A thick border marks a root cause.</p>",
            "<p>The next pages are dashboards, for any model:</p>",
            *contents,
        ]
    )


def _dashboard(name: str) -> str:
    dashboard, queries = DASHBOARDS[name], saved.on(name)
    inputs = [
        f'<label style="display:block;margin:4px 0"><span style="display:inline-block;width:60px">{key}</span>'
        f'<input value-for="{key}" value="{dashboard.examples.get(key, "")}" title="{escape(meaning)}" '
        f'placeholder="{"the latest" if key in OPTIONAL else ""}" style="width:70%;padding:2px 6px;color:#222"></label>'
        for key, meaning in PARAMETERS.items()
        if any(key in query.parameters for query in queries)
    ]
    hint = "<p><small>Type a backslash before each ' or \\ in a name.</small></p>"
    return "\n".join([f"<h3>{dashboard.title}</h3><p>{dashboard.about}</p>", *inputs, *map(_runnable, queries), hint])


def _runnable(query: SavedQuery, remark: str = "") -> str:
    """Only the question shows. Browser runs the hidden text too, and copies each input into its `value-key`."""
    # Browser's sanitiser takes text such as ` only = x` for an event handler.
    body = escape(query.text.partition("\n")[2], quote=False).replace("=", "&#61;")
    body = PARAMETER.sub(lambda key: f"'<span value-key=\"{key[1]}\">{query.examples[key[1]]}</span>'", body)
    hidden = '<span style="display:none">{}</span>'.format
    return (
        f'<pre class="pre-scrollable code runnable" style="{_BUTTON}" title="{escape(query.note)}">'
        f"{hidden('// ')}{escape(query.question + remark)}{hidden(chr(10) + body)}</pre>"
    )
