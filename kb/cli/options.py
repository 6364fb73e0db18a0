"""The options that commands share, opening what MODEL names, and printing a result."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import click

import kb
from kb.api import formats
from kb.api.model import Model, unsuited
from kb.budget import DEFAULT_MEGABYTES, DEFAULT_SECONDS, LONG_SECONDS
from kb.errors import option
from kb.files import suffix
from kb.logic.model import COUPLINGS

Command = TypeVar("Command", bound=Callable[..., Any])

# What to call a verb that is not a command.
_DOINGS = {
    "add_facts": "adding facts",
    "loads": "listing loads",
    "take_back": "taking back a load",
    "export_facts": "exporting facts",
}
# The kind of model that a verb needs, where that is not a causal logic model.
_NEEDS = {
    "argue": "a causal model, which kb ground can make",
    "causes": "a causal model or a causal logic model",
    "explain": "a causal model or a causal logic model",
}


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
output = together(
    as_json, click.option("--out", metavar="FILE", help="Also write the result as .csv, .tsv, .jsonl or .parquet.")
)
timeout, long_timeout = (
    click.option(
        "--timeout", type=float, metavar="SECONDS", help=f"Stop reasoning after this long.  [default: {usual:g}]"
    )
    for usual in (DEFAULT_SECONDS, LONG_SECONDS)
)
memory = click.option(
    "--memory", type=float, metavar="MB", help=f"The cap on tables and diagrams.  [default: {DEFAULT_MEGABYTES:g}]"
)
budget = together(timeout, memory)
effort = click.option(
    "--effort",
    type=float,
    metavar="TIMES",
    help="Do so many times the usual work before settling for less.  [default: 1]",
)
window = together(
    click.option("--since", metavar="TIME", help="Leave out the earlier history; the answer is then approximate."),
    click.option("--until", metavar="TIME", help="Hide the later facts."),
)
file_options = together(
    click.option("--coupling", type=click.Choice(COUPLINGS), help="How a table's rows relate in a counterfactual."),
    click.option("--mission-time", type=float, metavar="HOURS", help="The time over which failure rates act."),
)
replace = click.option("--replace", is_flag=True, help="Take the name even if a different model has it.")


def top(help: str) -> Callable[[Command], Command]:
    return click.option("--top", type=int, metavar="K", help=help)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave, so that the rest keep the API's defaults."""
    return {name: value for name, value in options.items() if value is not None}


@contextmanager
def opened(
    model: str,
    coupling: str | None = None,
    mission_time: float | None = None,
    *,
    store: bool = True,
    has_facts: bool = False,
) -> Iterator[Model]:
    """The model that a MODEL argument names. A file is loaded first, or only read if it need not be stored.

    A causal logic model is stored even so, for the sake of its facts, unless the command `has_facts` of its own.
    """
    is_file = formats.is_model_file(model)
    if is_file and not store and (has_facts or suffix(model) != ".clm"):
        yield kb.read(model, coupling=coupling, mission_time=mission_time)
        return
    if not is_file and (coupling, mission_time) != (None, None):
        raise kb.InputError(
            "--coupling and --mission-time take effect when a file is loaded: kb load FILE, with the option."
        )
    with kb.connect() as base:
        yield base.load(model, coupling=coupling, mission_time=mission_time) if is_file else base.model(model)


def call(model: Model, verb: str, /, *arguments: Any, **settings: Any) -> Any:
    """Call a verb with the options that the user gave. One that this kind of model lacks is the user's mistake."""
    if not hasattr(model, verb):
        raise unsuited(model, _DOINGS.get(verb, verb), _NEEDS.get(verb, "a causal logic model"))
    method, chosen = getattr(model, verb), given(settings)
    keywords = inspect.signature(method).parameters
    if not any(keyword.kind is keyword.VAR_KEYWORD for keyword in keywords.values()):
        for name in chosen:
            if name not in keywords:
                raise unsuited(model, option(name), "a causal logic model")
    return method(*arguments, **chosen)


def stored_name(base: kb.Base, name: str) -> str:
    """The name of a stored model or answer. A model file is loaded first."""
    return base.load(name).name if formats.is_model_file(name) else name


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, default=str))


def emit(result: Any, as_json: bool) -> None:
    """Print a result, which has `to_json`."""
    if as_json:
        echo_json(result.to_json())
    else:
        click.echo(str(result))


def tell(sentence: str, value: Any, as_json: bool) -> None:
    """Print what a command did."""
    from kb.views.text import harmless

    if as_json:
        echo_json(value)
    else:
        click.echo(harmless(sentence))
