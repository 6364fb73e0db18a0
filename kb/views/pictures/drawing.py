"""An answer's picture, in each kind of file."""

from __future__ import annotations

import os
from pathlib import Path

from kb.errors import InputError, Place
from kb.files import write_errors
from kb.graph import Graph
from kb.views import exports
from kb.views.pictures import svg
from kb.views.pictures.picture import picture


def write(path: str | os.PathLike[str], graph: Graph, title: str, summary: str, text: str) -> list[str]:
    """Write the kind of file that the name's end says, and tell what it leaves out. Only SVG and HTML are cut."""
    suffix, omitted = Path(path).suffix.lower(), []
    if suffix == ".graphml":
        content = exports.graphml(graph)
    elif suffix in (".dot", ".gv"):
        content = exports.dot(picture(graph, whole=True), title)
    elif suffix in (".svg", ".html"):
        shown = picture(graph)
        content, omitted = svg.svg(shown, title, summary), shown.omitted
        if suffix == ".html":
            content = svg.page(content, title, text)
    else:
        raise InputError("a picture's name ends in .svg, .html, .dot or .graphml", Place(str(path)))
    with write_errors(path):
        Path(path).expanduser().write_text(content, encoding="utf-8")
    return omitted


def html(graph: Graph, title: str, summary: str, text: str) -> str | None:
    """For a notebook. None if the graph has no structure, since the text then says it all."""
    shown = picture(graph)
    if shown.form == "layers" and not shown.arrows:
        return None
    return svg.fragment(svg.svg(shown, title, summary), text)
