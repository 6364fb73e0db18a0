"""The command line: a thin layer over the public API, whose commands are imported only when they are used."""

from __future__ import annotations

import gc
import io
import os
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from kb.api.collector import unhurried_collector
from kb.errors import KbError, KbWarning, command_line

# Each command's module, in the order of the help page.
_COMMANDS = {
    "demo": "demo",
    "load": "models",
    "facts": "facts",
    "ask": "questions",
    "argue": "questions",
    "explain": "questions",
    "causes": "questions",
    "predict": "questions",
    "ground": "questions",
    "trace": "questions",
    "learn": "learning",
    "backtest": "learning",
    "extensions": "questions",
    "cypher": "looking",
    "browse": "looking",
    "show": "looking",
    "list": "models",
    "export": "models",
    "drop": "models",
    "server": "server",
}
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in _COMMANDS:
            from kb.errors import suggestion

            raise click.UsageError(f"there is no command {name!r}.{suggestion(name, _COMMANDS)}", context)
        module = vars(import_module(f"kb.cli.{_COMMANDS[name]}"))
        return next(one for one in module.values() if isinstance(one, click.Command) and one.name == name)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="causal-kb", prog_name="kb")
def commands() -> None:
    """Why did this happen, how likely is it, and what if we had acted otherwise? Start with: kb demo"""


def _say(kind: str, message: object) -> None:
    from kb.views.text import harmless

    click.echo(harmless(f"{kind}{message}"), err=True)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    if issubclass(category, KbWarning):
        _say("warning: ", message)


def main() -> int:
    """Run the command of a process that does nothing else."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # An exact count can have more digits than Python will print by default.
    sys.set_int_max_str_digits(0)
    with unhurried_collector():
        status = run(sys.argv[1:])
        gc.freeze()
    if status == _INTERRUPTED:
        # A thread may still be in native code, which can crash while Python shuts down around it.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
    return status


def run(arguments: list[str]) -> int:
    """Run a command, and give its exit status."""
    with warnings.catch_warnings(), command_line():
        warnings.simplefilter("default", KbWarning)
        warnings.showwarning = _show_warning
        try:
            return int(commands.main(arguments, prog_name="kb", standalone_mode=False) or 0)
        except click.ClickException as error:
            error.show()
            return error.exit_code
        except click.Abort:
            _say("", "interrupted")
            return _INTERRUPTED
        except KbError as error:
            _say("" if getattr(error, "place", None) else "error: ", error)
            return error.exit_status
        except MemoryError:
            _say("error: ", "out of memory. Lower --memory, or ask about a smaller part.")
            return 3
        except Exception as error:
            _say("internal error: ", f"{error!r}. The same call from Python gives a traceback to report.")
            return 1
