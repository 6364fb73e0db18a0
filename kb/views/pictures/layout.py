"""Where a picture's boxes and arrows go. Time, or causation, runs from left to right."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

from kb.views.pictures.picture import Picture
from kb.views.text import harmless

LINE = 16
_LETTER = 7.2
_COLUMNS = 28
_GAP = 20
_TALLEST = 20

Point = tuple[float, float]
Curve = tuple[Point, Point, Point, Point]


class Frame(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    lines: list[str]
    detail: str


@dataclass(frozen=True, slots=True)
class Arrangement:
    """`rows` has each name, top and height, and `times` each time and its centre."""

    frames: list[Frame]
    rows: list[tuple[str, float, float]] = field(default_factory=list)
    times: list[tuple[str, float]] = field(default_factory=list)


def width_of(text: str) -> float:
    return _LETTER * sum(1.8 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def wrapped(text: str, columns: int, most: int) -> list[str]:
    """The text on so many lines at most, with an ellipsis if it is cut."""
    parts = harmless(text[: 2 * columns * most]).split("\n")
    lines = [line for part in parts for line in textwrap.wrap(part, columns, break_on_hyphens=False)] or [""]
    return lines if len(lines) <= most else [*lines[: most - 1], lines[most - 1] + "…"]


def layout(picture: Picture) -> Arrangement:
    frames = []
    for box in picture.boxes:
        lines, [detail] = wrapped(box.caption, _COLUMNS, 5), wrapped(box.detail, _COLUMNS + 8, 1)
        width = max(50, 0.85 * width_of(detail), *map(width_of, lines)) + 20
        frames.append(Frame(0, 0, width, LINE * (len(lines) + bool(detail)) + 14, lines, detail))
    if picture.form == "timeline":
        return _timeline(picture, frames)
    return _columns(picture, frames, _distances(picture) if picture.form == "framework" else _depths(picture))


def _timeline(picture: Picture, frames: list[Frame]) -> Arrangement:
    """A column for each tick that has an event, and a row for each entity in each world."""
    boxes = picture.boxes
    cells: dict[tuple[int, str], dict[int, list[int]]] = {}
    for at in sorted(range(len(boxes)), key=lambda at: (boxes[at].world, boxes[at].tick)):
        cells.setdefault((boxes[at].world, boxes[at].row), {}).setdefault(boxes[at].tick, []).append(at)
    names = [wrapped(row, 20, 1)[0] + f" (world {world})" * bool(world) for world, row in cells]
    times = dict(sorted((box.tick, box.time) for box in boxes))
    widths = [max(90, *(f.width for f, box in zip(frames, boxes, strict=True) if box.tick == tick)) for tick in times]
    lefts = accumulate((width + 40 for width in widths), initial=max(map(width_of, names)) + 40)
    centres = {tick: left + width / 2 for tick, left, width in zip(times, lefts, widths, strict=False)}
    rows, top = [], 2.5 * LINE
    for name, row in zip(names, cells.values(), strict=True):
        heights = {tick: sum(frames[at].height + _GAP for at in cell) + _GAP for tick, cell in row.items()}
        height = max(heights.values())
        for tick, cell in row.items():
            y = top + _GAP + (height - heights[tick]) / 2
            for at in cell:
                frames[at] = frames[at]._replace(x=centres[tick] - frames[at].width / 2, y=y)
                y += frames[at].height + _GAP
        rows.append((name, top, height))
        top += height
    return Arrangement(frames, rows, [(times[tick], centres[tick]) for tick in times])


def _depths(picture: Picture) -> list[int]:
    """Each box goes just left of its nearest effect. The passes are bounded, since an edited graph may have a cycle."""
    depths = [0] * len(picture.boxes)
    if not picture.arrows:
        return [at // _TALLEST for at in range(len(depths))]
    for _ in depths:
        for arrow in picture.arrows:
            depths[arrow.start] = min(depths[arrow.start], depths[arrow.end] - 1)
    joined = {at for arrow in picture.arrows for at in arrow[:2]}
    return [depth if at in joined else min(depths) for at, depth in enumerate(depths)]


def _distances(picture: Picture) -> list[int]:
    """Arguments for the query go left and those against it right. Without a query, each stands near its attackers."""
    if any(box.role for box in picture.boxes):
        foes = {arrow.start for arrow in picture.arrows if picture.boxes[arrow.end].role == "for"}
        sides = {"for": 0, "against": 3}
        return [sides.get(box.role, 1 if at in foes else 2) for at, box in enumerate(picture.boxes)]
    found: dict[int, int] = {}
    for start in range(len(picture.boxes)):
        frontier, distance = {start} - found.keys(), 0
        while frontier:
            found |= dict.fromkeys(frontier, distance)
            near = {at for arrow in picture.arrows if frontier & {*arrow[:2]} for at in arrow[:2]}
            frontier, distance = near - found.keys(), distance + 1
    return [found[at] for at in range(len(found))]


def _columns(picture: Picture, frames: list[Frame], depths: list[int]) -> Arrangement:
    columns = [[at for at, depth in enumerate(depths) if depth == level] for level in sorted(set(depths))]
    neighbours: dict[int, list[int]] = {}
    for start, end, *_ in picture.arrows:
        neighbours.setdefault(start, []).append(end)
        neighbours.setdefault(end, []).append(start)
    place = {at: n - len(column) / 2 for column in columns for n, at in enumerate(column)}
    # Sorting by the neighbours' mean place uncrosses arrows. Arguments keep their ranking instead.
    for column in [*reversed(columns), *columns] * 2 * (picture.form != "framework"):
        column.sort(key=lambda at: fmean(place[other] for other in neighbours.get(at, [at])))
        place |= {at: n - len(column) / 2 for n, at in enumerate(column)}
    heights = [sum(frames[at].height + _GAP for at in column) for column in columns]
    x = 0.0
    for column, height in zip(columns, heights, strict=True):
        y, width = (max(heights) - height) / 2, max(frames[at].width for at in column)
        for at in column:
            frames[at] = frames[at]._replace(x=x, y=y, width=width)
            y += frames[at].height + _GAP
        x += width + min(200, 70 + max(heights) / 12)
    return Arrangement(frames)


def route(start: Frame, end: Frame, frames: Sequence[Frame]) -> Curve:
    """A curve between two boxes, bent as little as keeps it clear of the others."""
    y0, y1 = start.y + start.height / 2, end.y + end.height / 2
    if abs(start.x + start.width / 2 - end.x - end.width / 2) < 1:
        x0, x1, spread = start.x + start.width, end.x + end.width, 8 * (start is end)
        out = max(x0, x1) + min(60, 30 + abs(y1 - y0) / 8)
        return (x0, y0 - spread), (out, y0 - 2 * spread), (out, y1 + 2 * spread), (x1, y1 + spread)
    x0, x1 = (start.x + start.width, end.x) if start.x < end.x else (start.x, end.x + end.width)
    between = [one for one in frames if one is not start and one is not end and min(x0, x1) < one.x < max(x0, x1)]
    reach = (x1 - x0) * (0.15 if between else 0.5)
    curves: list[Curve] = [
        ((x0, y0), (x0 + reach, y0 + bend), (x1 - reach, y1 + bend), (x1, y1))
        for bend in (0, -30, 30, -55, 55, -85, 85, -130, 130)
    ]
    return min(curves, key=lambda curve: _collisions(curve, between))


def along(curve: Curve, steps: int = 24) -> list[Point]:
    weights = (
        ((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3) for t in (n / steps for n in range(steps))
    )
    pairs = ([*zip(four, curve, strict=True)] for four in weights)
    return [(sum(w * x for w, (x, _) in pair), sum(w * y for w, (_, y) in pair)) for pair in pairs]


def _collisions(curve: Curve, frames: Sequence[Frame]) -> int:
    points = along(curve) if frames else []
    return sum(f.x - 4 < x < f.x + f.width + 4 and f.y - 4 < y < f.y + f.height + 4 for x, y in points for f in frames)
