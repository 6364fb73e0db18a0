"""The colours, which are the same in Neo4j Browser and in pictures."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple


class Paint(NamedTuple):
    fill: str
    border: str


INK = "#1f2933"
GREY = Paint("#eceff3", "#7b8794")
BLUE = Paint("#cfe4fa", "#2b6cb0")
AMBER = Paint("#fde8b8", "#b7791f")
VIOLET = Paint("#e3d5f7", "#6b46c1")
GREEN = Paint("#c9edd3", "#2f855a")
RED = Paint("#fad0d0", "#c53030")
TEAL = Paint("#c8efec", "#2c7a7b")

# A later label overrides an earlier one, so statuses follow kinds.
PAINTS = {
    **dict.fromkeys(("CausalModel", "Answer", "Load", "Entity", "Formula", "Argument", "Step"), GREY),
    **dict.fromkeys(("Extension", "FrameworkState", "Explanation", "Scenario", "Claim"), TEAL),
    **dict.fromkeys(("Atom", "Variable", "Predicate", "Literal", "Event", "NonEvent"), BLUE),
    **dict.fromkeys(("StaticFact", "StaticNonFact"), BLUE),
    "Background": AMBER,
    "Observed": BLUE,
    "Hypothesised": AMBER,
    "Forced": VIOLET,
    "Predicted": TEAL,
    "Accepted": GREEN,
    "Undecided": GREY,
    "Defeated": RED,
}
STATUSES = ("Observed", "Hypothesised", "Forced", "Predicted", "Accepted", "Undecided", "Defeated")
OPPOSING = ("UNDERCUTS", "INHIBITS")
_NAMED = ("CausalModel", "Entity", "Atom", "Background", "Variable", "Predicate")


def paint(labels: Collection[str]) -> Paint:
    return next((PAINTS[label] for label in reversed(PAINTS) if label in labels), GREY)


def grass() -> str:
    """The style sheet for Browser's `:style`."""
    rules: dict[str, dict[str, str]] = {
        "node": {"diameter": "50px", "color": GREY.fill, "border-color": GREY.border, "border-width": "2px"}
        | {"text-color-internal": INK, "font-size": "10px"},
        "relationship": {"color": GREY.border, "shaft-width": "2px", "font-size": "8px", "padding": "3px"}
        | {"text-color-external": INK, "text-color-internal": "#ffffff", "caption": '"<type>"'},
    }
    for label, (fill, border) in PAINTS.items():
        caption = "name" if label in _NAMED else "number" if label == "Load" else "text"
        rules[f"node.{label}"] = {
            "color": fill,
            "border-color": border,
            "text-color-internal": INK,
            "diameter": "120px" if caption == "text" else "90px",
            "caption": f'"{{{caption}}}"',
        }
    rules["node.Root"] = {"border-width": "6px"}
    rules |= {f"relationship.{kind}": {"color": RED.border} for kind in OPPOSING}
    # Browser draws every edge between the nodes on screen, and these would drown the causes.
    rules["relationship.ROOTED_IN"] = {
        "color": "#e4e7eb",
        "text-color-internal": INK,
        "shaft-width": "1px",
        "caption": '" "',
    }
    return "".join(
        f"{selector} {{\n{''.join(f'  {key}: {value};{chr(10)}' for key, value in rule.items())}}}\n"
        for selector, rule in rules.items()
    )
