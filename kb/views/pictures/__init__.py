"""An answer's graph drawn for a person: as a tree of text, as SVG, or as a page."""
