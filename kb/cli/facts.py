"""The command that adds facts, lists the loads and takes one back."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import click

from kb.cli import options
from kb.views.text import table

file_layout = options.together(
    click.option("--predicate", metavar="NAME", help="The predicate of every row."),
    click.option(
        "--columns",
        metavar="A,B,TIME",
        help="The columns that hold the arguments, with the time last. For an interval: A,B,start=C,end=D.",
    ),
    click.option(
        "--where",
        multiple=True,
        metavar="COLUMN=VALUE",
        help="Keep only such rows, or with != the others.",
    ),
    click.option("--pattern", metavar="REGEX", help="Read plain text, with the named groups as columns."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook.  [default: the first]"),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How to read a date like 01/02/2026."),
    click.option(
        "--time-unit",
        type=click.Choice(["s", "ms", "us", "ns", "tick"]),
        help="Read numbers as Unix times or ticks.",
    ),
    click.option("--time-format", metavar="FORMAT", help="The spelling of times, in strptime codes."),
    click.option("--time-zone", metavar="NAME", help="The zone of times that carry none.  [default: the model's]"),
    click.option("--year", metavar="YEAR[-MONTH]", help="The year of dates that have none, or their first month."),
    click.option("--separator", metavar="CHARACTER", help="What stands between the cells."),
    click.option(
        "--no-header", "header", is_flag=True, flag_value=False, default=True, help="The first row is a fact."
    ),
    click.option("--encoding", metavar="NAME", help="The text's encoding, if it is not UTF-8."),
)
stated_span = options.together(
    click.option("--from", "first", metavar="TIME", help="When the log starts.  [default: as its times show]"),
    click.option("--to", "last", metavar="TIME", help="When the log ends.  [default: as its times show]"),
)


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int | None], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("reading", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)


@click.command()
@options.together(click.argument("model"), click.argument("files", metavar="[FILE]...", nargs=-1), file_layout)
@stated_span
@click.option("--list", "listing", is_flag=True, help="List the model's loads.")
@click.option("--undo", is_flag=True, help="Take back the latest load.")
@options.as_json
def facts(model: str, files: tuple[str, ...], listing: bool, undo: bool, as_json: bool, **settings: Any) -> None:
    """Add facts from CSV, TSV, JSON, Parquet, .xlsx, plain text or .facts files: all, or none."""
    if bool(files) + listing + undo != 1:
        raise click.UsageError("give fact files, or --list, or --undo.")
    with options.opened(model) as stored:
        if undo:
            load = options.call(stored, "take_back")
            options.tell(f"Took back load {load.number}.", asdict(load), as_json)
        elif listing:
            loads = options.call(stored, "loads")
            rows = [(load.number, load.state, f"{load.added:,}", ", ".join(load.files)) for load in loads]
            options.tell(table(("load", "state", "added", "files"), rows), [*map(asdict, loads)], as_json)
        else:
            with _progress() as progress:
                added = options.call(stored, "add_facts", *files, progress=progress, **settings)
            options.tell(str(added), asdict(added), as_json)
