"""The options that every suite takes."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

from kb import KbWarning

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"

Options = argparse.Namespace


def our_limit(options: Options) -> float:
    """Longer than the peers', so that a slow answer of ours is still checked. A failure is charged all of it."""
    return 3 * options.limit


def parser(description: str | None, *, needs_data: bool = True) -> argparse.ArgumentParser:
    found = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    folders = "a folder with fault-trees/, bayesian-networks/, cladder/ and frameworks/"
    found.add_argument("data", type=Path, nargs=None if needs_data else "?", help=folders if needs_data else "unused")
    found.add_argument("--quick", action="store_true", help="a few small inputs, to see that it all runs")
    found.add_argument("--limit", type=float, default=10, metavar="SECONDS", help="each peer's cut-off (default 10)")
    return found


def add_database_options(arguments: argparse.ArgumentParser) -> None:
    arguments.add_argument(
        "--facts", type=int, default=100_000, help="the size of the log in which to explain one event"
    )
    arguments.add_argument("--home", type=Path, help="a KB_HOME in which that log is kept, and found again")


def main(run: Callable[[Options], int], arguments: argparse.ArgumentParser) -> None:
    """`run` gives the number of disagreements."""
    warnings.simplefilter("ignore", KbWarning)
    sys.exit(1 if run(arguments.parse_intermixed_args()) else 0)
