"""The commands that look at what is stored."""

from __future__ import annotations

import click

import kb
from kb.cli import options


@click.command()
@click.argument("query")
@click.option("--write", is_flag=True, help="Let the query change the database.")
@options.together(options.timeout, options.output)
def cypher(query: str, write: bool, timeout: float | None, as_json: bool, out: str | None) -> None:
    """Run a Cypher query, read-only unless told otherwise."""
    with kb.connect() as base:
        options.emit(base.cypher(query, write=write, **options.given({"timeout": timeout})), as_json, out)
