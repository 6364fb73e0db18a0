"""The commands that answer questions."""

from __future__ import annotations

from typing import Any

import click

import kb
from kb.api.model import unsuited
from kb.cli import options
from kb.cli.facts import file_layout
from kb.cli.options import call, emit, given, opened
from kb.errors import option

_model = click.argument("model")
_question = click.argument("question", nargs=-1, required=True)
_optional_question = click.argument("question", nargs=-1)


def _answer(verb: str, model: str, question: tuple[str, ...] | None, as_json: bool, **settings: Any) -> None:
    with opened(model, settings.pop("coupling", None), settings.pop("mission_time", None), store=verb != "ask") as it:
        emit(call(it, verb, *([] if question is None else [" ".join(question)]), **settings), as_json)


@click.command()
@options.together(_model, _question)
@click.option("--estimate", is_flag=True, default=None, help="Sample if exact is costly, and give a 95% interval.")
@click.option("--seed", type=int, metavar="N", help="The random numbers of an estimate.  [default: 0]")
@options.together(options.window, options.file_options, options.budget, options.effort, options.output)
def ask(**arguments: Any) -> None:
    """How likely is it? The exact probability, or on request an estimate.

    \b
    kb ask surfer "submersion given drowning"
    kb ask surfer "drowning given drowning had not cramp"
    kb ask surfer "* given drowning"
    """
    _answer("ask", **arguments)


@click.command()
@options.together(_model, _question, options.top("The most arguments to list for each conclusion."))
@options.together(options.file_options, options.budget, options.effort, options.output)
def argue(**arguments: Any) -> None:
    """Do the assumptions entail it? The verdict, with its arguments.

    \b
    kb argue surfer "submersion given drowning"
    kb argue surfer "* given drowning"
    """
    _answer("argue", **arguments)


@click.command()
@options.together(_model, _optional_question, options.top("How many arguments on each side, or how many histories."))
@click.option("--method", type=click.Choice(["exact", "greedy"]), help="greedy is the search of Dash and Voortman.")
@options.together(options.window, options.file_options, options.budget, options.effort, options.output)
def explain(method: str | None, **arguments: Any) -> None:
    """Why did it happen? The likeliest arguments, or histories.

    \b
    kb explain surfer "submersion given drowning"
    kb explain brawl "given Punch(Bob, Tom, 1), Fall(Tom, 2), Punch(Tom, Bob, 3)"
    kb explain outage "Alert(checkout, errors, 2026-03-01T14:07)"
    """
    # Every model that explains does so exactly, but only a causal logic model has a choice.
    _answer("explain", method=None if method == "exact" else method, **arguments)


@click.command()
@options.together(_model, click.argument("question", metavar="EFFECT | TARGET...", nargs=-1, required=True))
@click.option("--among", multiple=True, metavar="ATOM", help="A candidate cause; repeat it for more.")
@click.option("--facts", multiple=True, metavar="FILE", help="Rank on this file's facts alone, and store nothing.")
@options.together(options.top("The most causes to rank."), options.window, file_layout)
@options.together(options.file_options, options.budget, options.effort, options.output)
def causes(model: str, question: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """What caused it? Necessity and sufficiency, or what departed from the model.

    \b
    kb causes surfer "drowning given drowning"
    kb causes normal.clm checkout/latency --facts incident.csv
    """
    coupling, mission_time = settings.pop("coupling"), settings.pop("mission_time")
    settings["header"] = None if settings["header"] else False
    chosen = {name: value for name, value in given(settings).items() if value != ()}
    with opened(model, coupling, mission_time, store=False, has_facts="facts" in chosen) as it:
        if it.kind == "causal logic model" and "among" in chosen:
            raise unsuited(it, option("among"), "a causal model, which kb ground can make")
        asked = question if it.kind == "causal logic model" else [" ".join(question)]
        emit(call(it, "causes", *asked, **chosen), as_json)


@click.command()
@options.together(_model, _optional_question)
@click.option("--steps", type=int, metavar="N", help="How many ticks to look ahead.  [default: 1]")
@click.option(
    "--threshold", type=float, metavar="P", help="Follow chains that are at least this likely.  [default: 0.01]"
)
@options.together(
    options.top("The most events to list.  [default: 50]"),
    options.window,
    options.budget,
    options.effort,
    options.output,
)
def predict(**arguments: Any) -> None:
    """What follows? Events ahead, each with its chain.

    \b
    kb predict brawl "given Punch(Bob, Tom, 2)" --steps 3
    kb predict outage "Alert(?s, errors)" --until 2026-03-01T14:05
    """
    _answer("predict", **arguments)


@click.command()
@options.together(_model, options.top("The most root causes to list.  [default: 1000]"), options.window)
@options.together(options.long_timeout, options.memory, options.effort, options.output)
def trace(**arguments: Any) -> None:
    """Store the causes of every event, and rank the root causes."""
    _answer("trace", question=None, **arguments)


@click.command()
@options.together(_model, _optional_question, click.option("--name", help="The name to store the network under."))
@options.together(options.replace, options.window, options.budget, options.as_json)
def ground(model: str, question: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Store a causal logic model's ground network as a causal model."""
    with opened(model) as source:
        network = call(source, "ground", " ".join(question), **settings)
    options.tell(f"Stored the ground network as {network.name}.", {"name": network.name, "kind": "causal"}, as_json)


@click.command()
@options.together(click.argument("name"), options.top("The most extensions to list.  [default: 1000]"))
@options.together(options.timeout, options.effort, options.output)
def extensions(name: str, as_json: bool, **settings: Any) -> None:
    """The stable extensions of a stored framework.

    NAME is an imported framework, its file, or the id of an answer from argue or explain.
    """
    with kb.connect() as base:
        emit(base.extensions(options.stored_name(base, name), **given(settings)), as_json)
