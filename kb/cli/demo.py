"""A tour of the examples."""

from __future__ import annotations

import shlex
from importlib.resources import files
from pathlib import Path

import click

import kb
from kb.api import browser
from kb.cli import options

_MODELS = ("surfer.scm", "firing-squad.scm", "brawl.clm", "outage.clm")
_TOUR = (
    ("ask", "surfer", "drowning given drowning had not cramp"),
    ("ask", "firing-squad", "death given death had not a-shoots"),
    ("argue", "surfer", "submersion given drowning"),
    ("explain", "surfer", "submersion given drowning"),
    ("explain", "brawl", "given Punch(Bob, Tom, 1), Fall(Tom, 2), Punch(Tom, Bob, 3)"),
    ("explain", "outage", "Alert(checkout, errors, 2026-03-01T14:07)"),
    ("trace", "outage"),
)


@click.command()
@options.together(options.replace, options.as_json)
def demo(replace: bool, as_json: bool) -> None:
    """Start the database, load the examples, and answer some questions."""
    examples = Path(str(files("kb.examples")))
    with kb.connect() as base:
        models = {model.name: model for model in (base.load(examples / file, replace=replace) for file in _MODELS)}
        if not options.call(models["outage"], "loads"):
            options.call(models["outage"], "add_facts", examples / "outage.facts")
        answers = []
        for verb, name, *question in _TOUR:
            answers.append(getattr(models[name], verb)(*question))
            if not as_json:
                click.secho(f"$ kb {shlex.join([verb, name, *question])}", bold=True)
                click.echo(f"{answers[-1]}\n")
        url = browser.url(base.database.uri, base.browser_url)
    closing = f"The answers are in your database. Its Browser is probably at {url}"
    if base.browser_url:
        closing = (
            f'Open the dashboards in Neo4j Browser: {url}\nSign in as neo4j, with the password from "kb server env".'
        )
    options.tell(closing, {"url": url, "answers": [answer.to_json() for answer in answers]}, as_json)
