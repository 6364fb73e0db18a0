"""The commands that learn formulas and score their forecasts."""

from __future__ import annotations

from typing import Any

import click

import kb
from kb.api import formats
from kb.cli import options
from kb.cli.facts import file_layout, stated_span
from kb.logic.words import counted
from kb.views.text import table

_SHOWN = 15
_LAYOUT = {*formats.ReaderOptions.__annotations__, "tick", "first", "last", "signals", "episodes", "graph"}


@click.command()
@click.argument("sources", metavar="MODEL", nargs=-1, required=True)
@click.option("--out", metavar="FILE", help="The .clm file to write. Without it the model is printed.")
@click.option("--signals", is_flag=True, default=None, help="The files are readings: variable,value,time.")
@click.option("--episodes", is_flag=True, default=None, help="Each file of readings is a run of its own.")
@click.option("--graph", metavar="FILE", help="The cause,effect pairs of the signals.  [default: discovered]")
@click.option("--discover", is_flag=True, help="Propose new formulas as well.")
@click.option(
    "--until", metavar="TIME", help="Learn from the facts up to this time, and keep the rest for a back-test."
)
@click.option(
    "--keep", multiple=True, metavar="FORMULA", help="A formula to hold fixed, by number or text; repeatable."
)
@click.option("--require", multiple=True, metavar='"A -> B"', help="A link that must be there; repeat it for more.")
@click.option("--forbid", multiple=True, metavar='"A -> B"', help="A link that must not be there; * is any event.")
@click.option("--label", multiple=True, metavar="TYPE", help="A type whose constants say what happened.")
@click.option("--longest-lag", type=int, metavar="TICKS", help="The longest window to try.")
@click.option("--same-tick/--no-same-tick", default=None, help="Whether a cause may share its effect's tick.")
@click.option("--tentative/--no-tentative", default=None, help="Whether to keep formulas too rare to confirm singly.")
@click.option("--tick", metavar='"1 minute"', help="The tick, for fact files without a model.")
@options.together(file_layout, stated_span, options.long_timeout, options.memory, options.as_json)
def learn(sources: tuple[str, ...], as_json: bool, header: bool, **settings: Any) -> None:
    """Fit a model's probabilities to its facts, and find new formulas.

    MODEL may instead be one or more fact files, whose columns then declare the predicates. With --signals they are
    recordings of normal operation, and the model is one for kb causes.
    """
    chosen = {name: value for name, value in options.given(settings).items() if value != ()}
    has_layout = not header or bool(chosen.keys() & _LAYOUT)
    if all(formats.is_fact_file(source, has_layout) for source in sources):
        if "keep" in chosen:
            raise click.UsageError("--keep holds the formulas of a model, and fact files have none.")
        result = kb.learn(*sources, header=header, **chosen)
    elif len(sources) > 1 or has_layout:
        raise click.UsageError("give one model, or else fact files with their layout. kb facts adds facts to a model.")
    else:
        with options.opened(sources[0]) as model:
            result = options.call(model, "learn", **chosen)
    # The priors of signals explain most changes, and tell a reader least.
    shown = [one for one in result.formulas if not settings["signals"] or (one.formula.causes and not one.kept)]
    strongest = sorted(shown, key=lambda one: -one.explains)[:_SHOWN]
    rows = [(f"{one.explains:,.0f}", f"{one.support:,}", one.formula) for one in strongest]
    events = counted(result.events, "event")
    wrote = f"Wrote {counted(len(result.formulas), 'formula')}, learned from {events}, to {settings['out']}."
    summary = "\n".join([wrote, table(("explains", "support", "formula"), rows), *result.notes])
    options.tell(summary if settings["out"] else str(result), result.to_json(), as_json)


@click.command()
@click.argument("model")
@click.option("--from", "first", metavar="TIME", required=True, help="The first time to forecast.")
@options.together(options.long_timeout, options.memory, options.as_json)
def backtest(model: str, first: str, as_json: bool, **settings: Any) -> None:
    """Score forecasts of the later facts, each from the earlier ones."""
    with options.opened(model) as stored:
        options.emit(options.call(stored, "backtest", first, **settings), as_json)
