"""The commands for the private database."""

from __future__ import annotations

import shlex

import click

from kb.api import browser
from kb.cli.options import as_json, tell
from kb.server import private


@click.group()
def server() -> None:
    """Start, stop or inspect the private database."""


def _tell_status(as_json: bool) -> None:
    found = private.status()
    where = {"uri": found.address.uri, "browser": found.address.browser_url} if found.address else {}
    sentence = f"Running as process {found.pid}" if found.running else "Not running"
    places = " It listens at {uri}, and Browser is at {browser}".format_map(where) if where else ""
    tell(
        f"{sentence}, with its data in {found.home}.{places}",
        {"running": found.running, "pid": found.pid, "home": str(found.home), **where},
        as_json,
    )


@server.command()
@as_json
def start(as_json: bool) -> None:
    """Start it. Any other command that needs it does so too."""
    private.ensure_running(pages=browser.pages)
    _tell_status(as_json)


@server.command()
@as_json
def stop(as_json: bool) -> None:
    """Stop it. Its data stay."""
    stopped = private.stop()
    tell("Stopped." if stopped else "It was not running.", {"running": False, "stopped": stopped}, as_json)


@server.command()
@as_json
def status(as_json: bool) -> None:
    """Say whether it runs, and where."""
    _tell_status(as_json)


@server.command()
@as_json
def env(as_json: bool) -> None:
    """Print its NEO4J_* settings, password included, for Browser and other clients."""
    address = private.ensure_running(pages=browser.pages)
    settings = {"NEO4J_URI": address.uri, "NEO4J_USERNAME": address.username, "NEO4J_PASSWORD": address.password}
    tell("\n".join(f"{name}={shlex.quote(value)}" for name, value in settings.items()), settings, as_json)
