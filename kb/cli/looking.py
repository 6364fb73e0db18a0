"""The commands that look at what is stored."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

import click

import kb
from kb.api.formats import written
from kb.cli import options

_PRIVATE = 'Sign in once as neo4j, with the password that "kb server env" prints.'
_OWN = (
    "Sign in as you do to your own server; if its Browser is elsewhere, change the start of the link.\n"
    'That Browser lacks the dashboards: "kb browse --favourites kb.zip" writes their queries for it.'
)


@click.command()
@click.argument("query", required=False)
@click.option("--saved", metavar="NAME", help="Run this saved query instead.")
@click.option("--list", "listing", is_flag=True, help="List the saved queries.")
@click.option("--param", "params", metavar="K=V", multiple=True, help="Set $K to the text V; with K:=V, to the JSON V.")
@click.option("--write", is_flag=True, help="Let the query change the database.")
@options.together(options.timeout, options.output)
def cypher(
    query: str | None,
    saved: str | None,
    listing: bool,
    params: tuple[str, ...],
    write: bool,
    timeout: float | None,
    as_json: bool,
    out: str | None,
) -> None:
    """Run a Cypher query, read-only unless told otherwise."""
    if (query is not None) + (saved is not None) + listing != 1:
        raise click.UsageError("give one of QUERY, --saved NAME and --list.")
    if listing:
        from kb.api.looking import saved_queries

        options.emit(written(saved_queries(), out), as_json)
        return
    parameters = dict(map(_parameter, params))
    with kb.connect() as base:
        rows = base.cypher(
            query or "", parameters, saved=saved, write=write, out=out, **options.given({"timeout": timeout})
        )
    options.emit(rows, as_json)


def _parameter(setting: str) -> tuple[str, Any]:
    key, equals, value = setting.partition("=")
    if not (equals and key.removesuffix(":")):
        raise click.BadParameter(f"{setting!r} is not like model=surfer or most:=10.", param_hint="--param")
    if not key.endswith(":"):
        return key, value
    try:
        return key[:-1], json.loads(value)
    except ValueError:
        raise click.BadParameter(
            f"{value!r} is not JSON; for text, leave out the colon.", param_hint="--param"
        ) from None


@click.command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("--favourites", metavar="FILE", help="Only write the queries for your own Browser (.zip) or Aura (.csv).")
@options.as_json
def browse(name: str | None, favourites: str | None, as_json: bool) -> None:
    """Open Neo4j Browser on the dashboards, or on an answer."""
    if favourites is not None:
        from kb.api.browser import write_favourites

        write_favourites(favourites)
        how = "Import it under Saved Cypher" if favourites.lower().endswith(".csv") else "Drop it on Browser's window"
        options.tell(f"Wrote {favourites}. {how}.", {"file": favourites}, as_json)
        return
    with kb.connect() as base:
        url = base.browse(name, open=False)
        hints = [_PRIVATE if base.browser_url else _OWN]
    if "cmd=edit" in url:
        hints.append("The answer's query waits in the editor: press the play button beside it.")
    options.tell("\n".join([url, *hints]), {"url": url}, as_json)
    if not as_json and _has_screen():
        import webbrowser

        webbrowser.open(url)


def _has_screen() -> bool:
    """Without one a text browser would take over the terminal, and Neo4j Browser cannot run in that."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))


@click.command()
@click.argument("name", metavar="ID|MODEL")
@click.option("--out", metavar="FILE", help="Draw it as .svg, .html, .dot or .graphml.")
@options.as_json
def show(name: str, out: str | None, as_json: bool) -> None:
    """Print or draw a stored answer or a model."""
    with kb.connect() as base:
        shown = base.show(options.stored_name(base, name))
    if out is None:
        options.emit(shown, as_json)
    else:
        omitted = shown.draw(out)
        options.tell(" ".join([f"Wrote {out}.", *omitted]), {"file": out, "omitted": omitted}, as_json)
