"""The commands that store, list, export and drop models."""

from __future__ import annotations

from typing import Any

import click

import kb
from kb.api import formats
from kb.cli import options
from kb.files import suffix
from kb.logic.words import counted


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--name", help="The name to store it under.  [default: the file's stem]")
@options.together(options.replace, options.file_options, options.as_json)
def load(files: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Store a model: .scm, .clm, Open-PSA .xml, .bif, .tweety, .af, .i23, .apx or .tgf."""
    with kb.connect() as base:
        stored = base.list(base.load(*files, **settings).name, top=0).models[0]
        found = {"name": stored["name"], "kind": stored["kind"], "change": base.last_change, "size": stored["size"]}
    options.tell("{name} is {change}: {size}.".format_map(found), found, as_json)


@click.command("list")
@options.together(
    click.argument("model", required=False), options.top("The most answers to list.  [default: 20]"), options.as_json
)
def list_stored(model: str | None, top: int | None, as_json: bool) -> None:
    """The stored models, and their latest answers."""
    with kb.connect() as base:
        options.emit(base.list(model, **options.given({"top": top})), as_json)


@click.command()
@options.together(
    click.argument("name"), click.option("--out", metavar="FILE", help="The file to write."), options.as_json
)
def export(name: str, out: str | None, as_json: bool) -> None:
    """Write a stored model, its facts, or an answer's framework.

    The end of the file's name says which: .scm or .clm for a model; .af, .apx or .tgf for a framework; .csv, .tsv,
    .jsonl, .parquet or .facts for the facts. Without --out the model is printed.
    """
    with kb.connect() as base:
        name = options.stored_name(base, name)
        if out and suffix(out) in formats.FACT_FILES:
            count = options.call(base.model(name), "export_facts", out)
            options.tell(f"Wrote {counted(count, 'fact')} to {out}.", {"file": out, "facts": count}, as_json)
        else:
            text = base.export(name, out)
            options.tell(f"Wrote {out}." if out else text.rstrip("\n"), {"file": out, "text": text}, as_json)


@click.command()
@options.together(click.argument("name"), options.as_json)
def drop(name: str, as_json: bool) -> None:
    """Remove a model with its facts and answers, or one answer by its id."""
    with kb.connect() as base:
        base.drop(name)
    options.tell(f"Dropped {name}.", {"dropped": name}, as_json)
