"""A picture as SVG, alone or in a page. Neither loads anything or holds a script."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from html import escape

from kb.views.dashboards import style
from kb.views.pictures.layout import LINE, Arrangement, Curve, Frame, along, layout, route, width_of, wrapped
from kb.views.pictures.picture import Arrow, Box, Picture
from kb.views.text import harmless

_MARGIN = 20
_MUTED = "#52606d"


def xml_safe(text: str) -> str:
    """The text with the characters that XML forbids written out."""
    return re.sub("[\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", harmless(text))


def _escaped(text: str) -> str:
    return escape(xml_safe(text))


def svg(picture: Picture, title: str, summary: str = "") -> str:
    placed = layout(picture)
    frames = placed.frames
    curves = [(arrow, route(frames[arrow.start], frames[arrow.end], frames)) for arrow in _merged(picture.arrows)]
    points = [(0.0, 0.0), *((f.x + f.width, f.y + f.height) for f in frames), *(p for _, c in curves for p in along(c))]
    points += [(centre + 50, 0) for _, centre in placed.times] + [(0, top + tall) for _, top, tall in placed.rows]
    width = max(560, *(x + 10 for x, _ in points))
    heading = wrapped(title, int(width / 8.4), 4)
    remarks = wrapped(summary, int(width / 7), 4) if summary else []
    top = 20 * len(heading) + LINE * len(remarks) + _MARGIN - min(y for _, y in points)
    bottom = top + max(y for _, y in points) + _MARGIN
    parts = [
        *(_text(0, 14 + 20 * n, line, 'font-size="15" font-weight="bold"') for n, line in enumerate(heading)),
        *(_text(0, 20 * len(heading) + 14 + LINE * n, line, f'fill="{_MUTED}"') for n, line in enumerate(remarks)),
        f'<g transform="translate(0 {top:.0f})">',
        *_axes(placed, width),
        *(_arrow(arrow, curve, picture.arrows) for arrow, curve in curves),
        *map(_box, picture.boxes, frames),
        "</g>",
        *_legend(picture, bottom),
        *(_text(0, bottom + 40 + LINE * n, line, f'fill="{_MUTED}"') for n, line in enumerate(picture.omitted)),
    ]
    wide, high = round(width + 2 * _MARGIN), round(bottom + 20 + 20 * len(picture.omitted) + 2 * _MARGIN)
    heads = "".join(
        f'<marker id="kb-{name}" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="6" markerHeight="6" '
        f'orient="auto-start-reverse"><path d="M0 0L10 5L0 10z" fill="{paint.border}"/></marker>'
        for name, paint in (("for", style.GREY), ("against", style.RED))
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{wide}" height="{high}" viewBox="0 0 {wide} {high}" '
        f'role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{style.INK}">\n'
        f'<title>{_escaped(title)}</title><defs>{heads}</defs><rect width="100%" height="100%" fill="white"/>\n'
        f'<g transform="translate({_MARGIN} {_MARGIN})">\n' + "\n".join(parts) + "\n</g></svg>\n"
    )


def fragment(drawing: str, text: str) -> str:
    """HTML with the picture, which scrolls if it is wide, and the answer's text below."""
    return f'<div style="overflow-x:auto">{drawing}</div>\n<pre style="white-space:pre-wrap">{_escaped(text)}</pre>\n'


def page(drawing: str, title: str, text: str) -> str:
    head = f'<meta charset="utf-8"><title>{_escaped(title)}</title>'
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>\n{fragment(drawing, text)}</body></html>\n'


def _merged(arrows: Sequence[Arrow]) -> list[Arrow]:
    """Two opposite arrows are drawn as one with two heads."""
    return [arrow for arrow in arrows if arrow.start <= arrow.end or not _is_mutual(arrow, arrows)]


def _is_mutual(arrow: Arrow, arrows: Sequence[Arrow]) -> bool:
    return arrow.start != arrow.end and any(other[:3] == (arrow.end, arrow.start, arrow.kind) for other in arrows)


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{_escaped(text)}</text>'


def _axes(placed: Arrangement, width: float) -> Iterator[str]:
    for number, (name, top, height) in enumerate(placed.rows):
        shade = "#fbfcfd" if number % 2 else "#f2f4f7"
        yield f'<rect y="{top:.0f}" width="{width:.0f}" height="{height:.0f}" fill="{shade}"/>'
        yield _text(10, top + height / 2 + 4, name, 'font-weight="bold"')
    earlier, small = "", f'font-size="12" fill="{_MUTED}" text-anchor="middle"'
    for time, centre in placed.times:
        day, _, hour = time.rpartition("T")
        if day != earlier:
            yield _text(centre, LINE - 2, day, small)
        yield _text(centre, 2 * LINE - 2, f"t = {hour}" if hour.lstrip("-").isdigit() else hour, small)
        earlier = day


def _stroke(opposes: bool) -> str:
    colour, head = (style.RED.border, "against") if opposes else (style.GREY.border, "for")
    return f'fill="none" stroke="{colour}" stroke-width="1.5" marker-end="url(#kb-{head})"'


def _arrow(arrow: Arrow, curve: Curve, arrows: Sequence[Arrow]) -> str:
    path = "M{} C{} {} {}".format(*(f"{x:.0f} {y:.0f}" for x, y in curve))
    back = f' marker-start="url(#kb-{"against" if arrow.opposes else "for"})"' * _is_mutual(arrow, arrows)
    return f'<path d="{path}" {_stroke(arrow.opposes)}{back}><title>{_escaped(arrow.text or arrow.kind)}</title></path>'


def _outline(box: Box, is_root: bool) -> str:
    """Dashes tell what was not observed without the help of colour."""
    dashes = ' stroke-dasharray="5 3"' * (box.status in ("hypothesised", "predicted", "less likely than not"))
    return f'fill="{box.paint.fill}" stroke="{box.paint.border}" stroke-width="{3 if is_root else 1.2}"{dashes}'


def _box(box: Box, frame: Frame) -> str:
    x, y, width, height, lines, detail = frame
    centred = 'text-anchor="middle"'
    texts = [_text(x + width / 2, y + 19 + LINE * n, line, centred) for n, line in enumerate(lines)]
    if detail:
        texts.append(
            _text(x + width / 2, y + 19 + LINE * len(lines), detail, f'{centred} font-size="11" fill="{_MUTED}"')
        )
    place = f'x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" rx="7"'
    hover = _escaped(f"{box.text}\n{box.detail}".strip())
    return f'<g class="box"><title>{hover}</title><rect {place} {_outline(box, box.is_root)}/>{"".join(texts)}</g>'


def _legend(picture: Picture, y: float) -> Iterator[str]:
    swatches = {box.status: _outline(box, False) for box in picture.boxes if box.status}
    if any(box.is_root for box in picture.boxes):
        swatches["root cause"] = f'fill="white" stroke="{style.GREY.border}" stroke-width="3"'
    x = 0.0
    for word, outline in swatches.items():
        yield f'<rect x="{x:.0f}" y="{y:.0f}" width="20" height="14" rx="4" {outline}/>'
        yield _text(x + 26, y + 11, word, 'font-size="12"')
        x += 36 + width_of(word)
    for word, opposes in {a.kind: a.opposes for a in picture.arrows if a.kind != "condition of"}.items():
        yield f'<path d="M{x:.0f} {y + 7:.0f}h22" {_stroke(opposes)}/>'
        yield _text(x + 28, y + 11, word, 'font-size="12"')
        x += 38 + width_of(word)
