"""Tables of timings beside the peers', with ratios, their geometric mean, and whatever went wrong."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean
from typing import Any

from timing import Timing

Agreement = Callable[[Any, Any], bool]

_MARKS = {"time-out": ">{:.3g}", "no memory": "no memory"}


def close(tolerance: float) -> Agreement:
    return lambda ours, theirs: math.isclose(ours, theirs, rel_tol=tolerance, abs_tol=1e-300)


def cell(timing: Timing) -> str:
    return _MARKS.get(timing.failure, "FAILED").format(timing.seconds) if timing.failure else f"{timing.seconds:.4f}"


class Table:
    """Prints each row as it comes. `disagreements` counts the wrong answers.

    `ratios` names each column of ratios, with the peers of which it takes the fastest. A side that fails counts as its
    limit. A ratio is then marked: > if the peer failed, < if we did, and ? if both did.
    """

    def __init__(self, title: str, columns: Sequence[str], ratios: Mapping[str, Sequence[str]] | None = None) -> None:
        self.disagreements = 0
        self._ratios = ratios or {}
        self._found: dict[str, list[tuple[float, str]]] = {name: [] for name in self._ratios}
        self._notes: list[str] = []
        print(f"\n{title}")
        self.line("", [*columns, *self._ratios])

    def line(self, name: str, cells: Sequence[str], remark: str = "") -> None:
        print(f"{name:36}{''.join(f'{one:>12}' for one in cells)}  {remark}".rstrip(), flush=True)

    def check(self, name: str, holds: bool, otherwise: str) -> None:
        if not holds:
            self.disagreements += 1
            self._notes.append(f"DISAGREEMENT on {name}: {otherwise[:300]}")

    def compare(self, name: str, ours: Timing, others: Mapping[str, Any], agree: Agreement) -> None:
        """Check our answer against each of the others that there is."""
        for source, answer in others.items():
            if not ours.failure and answer is not None:
                self.check(name, agree(ours.answer, answer), f"{source} has {answer}, and kb {ours.answer}")

    def note_failures(self, name: str, timings: Mapping[str, Timing]) -> None:
        for side, timing in timings.items():
            if timing.failure and (side.startswith("kb") or timing.failure not in _MARKS):
                self._notes.append(f"{side} failed on {name}: {timing.failure[:300]}")

    def row(self, name: str, ours: Timing, peers: Mapping[str, Timing], remark: str = "", counts: bool = True) -> None:
        """Without `counts`, the row stays out of the mean."""
        cells = [cell(timing) for timing in (ours, *peers.values())]
        self.note_failures(name, {"kb": ours, **peers})
        for column, among in self._ratios.items():
            peer = min((peers[one] for one in among), key=lambda timing: timing.seconds)
            mark = ("?" if peer.failure else "<") if ours.failure else ">" if peer.failure else ""
            ratio = peer.seconds / ours.seconds
            cells.append(f"{mark}{ratio:.2f}x" if counts else f"({mark}{ratio:.2f}x)")
            if counts:
                self._found[column].append((ratio, mark))
        self.line(name, cells, remark)

    def finish(self) -> int:
        for column, found in self._found.items():
            if found:
                marks = [mark for _, mark in found]
                failed, bounded = marks.count("<") + marks.count("?"), marks.count(">") + marks.count("?")
                mark = "about " if failed else "at least " if bounded else ""
                print(
                    f"{column}: kb is {mark}{geometric_mean(ratio for ratio, _ in found):.2f}x as fast, as the "
                    f"geometric mean of {len(found)} (cut off or failed: the peer on {bounded}, kb on {failed})"
                )
        print(*self._notes, sep="\n", end="\n" * bool(self._notes), flush=True)
        return self.disagreements
