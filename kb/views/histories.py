"""The results of `explain`, `predict`, `trace` and `ground` on a causal logic model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kb.clm.quality import Quality
from kb.clm.queries.explain import Explanation
from kb.clm.queries.steps import Edge, Step
from kb.errors import option
from kb.graph import Graph
from kb.logic.words import counted, listing
from kb.views.answer import Answer
from kb.views.pictures.tree import tree
from kb.views.text import figure, in_json, number, table

_MOST_ROWS = 40


def _literal(step: Step) -> str:
    return step.text if step.holds or step.status == "predicted" else f"not {step.text}"


def _step_row(step: Step) -> dict[str, Any]:
    chances: dict[str, Any] = {"posterior": step.posterior, "exact": step.exact, "before": step.before}
    chances["interval"] = step.interval and list(step.interval)
    return {"event": step.text, "world": step.world, "holds": step.holds, "status": step.status, **chances}


def _edge_rows(steps: Sequence[Step], edges: Sequence[Edge]) -> list[dict[str, Any]]:
    return [
        {
            "cause": _literal(steps[edge.cause]),
            "effect": _literal(steps[edge.effect]),
            "formula": edge.formula,
            "world": steps[edge.effect].world,
            "probability": edge.probability,
            "inhibits": edge.inhibits,
        }
        for edge in edges
    ]


def _about_figures(figures: Sequence[tuple[float | None, bool, tuple[float, float] | None]], other: str) -> list[str]:
    """What to know of some probabilities, each with whether it is exact and its interval. `other` explains a bare ~."""
    sentences = {
        "A probability marked ~ with an interval is an estimate, and the interval holds 19 times in 20.": any(
            interval for _, _, interval in figures
        ),
        f"A probability marked ~ alone is approximate: {other}.": any(
            value is not None and not (exact or interval) for value, exact, interval in figures
        ),
        f"Some probabilities are past the budget and left out: ask for one with {option('estimate', True)}.": any(
            value is None and not exact for value, exact, _ in figures
        ),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _trust(quality: Quality) -> dict[str, Any]:
    return {"optimal": quality.proven, "quality": quality.kind, "reason": quality.reason or None}


def add_steps(graph: Graph, steps: Sequence[Step], edges: Sequence[Edge]) -> range:
    """Add an explanation graph, and give the positions of its steps."""
    first = len(graph.nodes)
    for step in steps:
        predicate, args, tick = step.event
        caption = _literal(step) + (f" (in world {step.world})" if step.world else "")
        row = {key: value for key, value in _step_row(step).items() if key != "status"}
        graph.add(
            "Step", step.status.capitalize(), text=caption, predicate=predicate, args=list(args), tick=tick, **row
        )
    for edge in edges:
        kind = "INHIBITS" if edge.inhibits else "CAUSES"
        graph.join(first + edge.cause, kind, first + edge.effect, formula=edge.formula, probability=edge.probability)
    return range(first, len(graph.nodes))


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanations(Answer):
    """`optimal` says that the first is proven the likeliest. `after` is the graph of the last hypothetical world."""

    command = "explain"

    explanations: tuple[Explanation, ...]
    quality: Quality
    complete: bool
    scope: Mapping[str, Any]
    after: tuple[Step, ...] = ()
    after_edges: tuple[Edge, ...] = ()
    likelihood: float | None = None

    @property
    def optimal(self) -> bool:
        return self.quality.proven

    @property
    def best(self) -> Explanation:
        return self.explanations[0]

    def _with_after(self) -> tuple[list[Step], list[Edge]]:
        """The best explanation's graph and the one after it, in which an event of one world is one step."""
        steps = list(self.best.steps)
        position = {(step.event, step.world): at for at, step in enumerate(steps)}
        moved = []
        for step in self.after:
            moved.append(position.setdefault((step.event, step.world), len(steps)))
            if moved[-1] == len(steps):
                steps.append(step)
            else:
                steps[moved[-1]] = replace(steps[moved[-1]], before=step.before)
        edges = (replace(edge, cause=moved[edge.cause], effect=moved[edge.effect]) for edge in self.after_edges)
        return steps, list(dict.fromkeys([*self.best.edges, *edges]))

    def lines(self) -> list[str]:
        graph = Graph()
        add_steps(graph, self.best.steps, self.best.edges)
        lines = [
            "The likeliest history:"
            if self.optimal
            else f"The best history found (not proven the likeliest: {self.quality.reason}):"
        ]
        lines += [self.best.story, "", tree(graph), ""]
        lines += _about_figures(
            [(step.posterior, step.exact, step.interval) for step in (*self.best.steps, *self.after)],
            f"it is that within this graph's own network, or {option('since')} was given",
        )
        if self.likelihood is not None:
            lines.append(f"P(evidence | graph) = {number(self.likelihood)}")
        for rank, rival in enumerate(self.explanations[1:], 2):
            own, best = dict.fromkeys(rival.hypothesised), dict.fromkeys(self.best.hypothesised)
            changes = {"without": [e for e in best if e not in own], "with": [e for e in own if e not in best]}
            told = "; ".join(f"{word} {listing(events, 4)}" for word, events in changes.items() if events)
            lines.append(
                f"Rival {rank}, {number(rival.relative)} times as likely: {told or 'the same events in another world'}"
            )
        if self.after:
            rows = [
                (
                    number(s.before),
                    figure(s.posterior, s.exact, s.interval),
                    s.text + " (forced)" * (s.status == "forced"),
                )
                for s in self.after
            ]
            changed = [row for row in rows if row[0] != row[1].lstrip("~") or row[0] == number(None)]
            lines += ["", f"In the hypothetical world ({counted(len(rows) - len(changed), 'other event')} unchanged):"]
            lines.append(table(("before", "after", "event"), changed[:_MOST_ROWS], "  "))
            lines += [f"  ... and {len(changed) - _MOST_ROWS:,} more"] * (len(changed) > _MOST_ROWS)
        return lines

    def fields(self) -> dict[str, Any]:
        explanations = [
            {
                "relative": one.relative,
                "hypothesised": one.hypothesised,
                "posteriors": one.posteriors,
                "posteriors_exact": all(step.exact for step in one.steps),
                "steps": [*map(_step_row, one.steps)],
                "edges": _edge_rows(*(self._with_after() if one is self.best else (one.steps, one.edges))),
                "story": one.story,
            }
            for one in self.explanations
        ]
        after = [
            {"event": s.text, "probability": s.posterior, "before": s.before, "exact": s.exact}
            | {"interval": s.interval and list(s.interval)}
            for s in self.after
        ]
        found = {**_trust(self.quality), "complete": self.complete, "explanations": explanations}
        return {**found, "after": after, "likelihood": self.likelihood, **self.scope}

    def rows(self) -> list[dict[str, Any]]:
        ranked = enumerate(self.explanations, 1)
        return [
            {"rank": rank, "relative": one.relative, **_step_row(step)} for rank, one in ranked for step in one.steps
        ]

    def properties(self) -> dict[str, Any]:
        summary = f"{counted(len(self.best.hypothesised), 'event')} hypothesised"
        return {"summary": summary, "story": self.best.story, "complete": self.complete, "proven": self.optimal}

    def to_graph(self) -> Graph:
        graph = Graph()
        for rank, one in enumerate(self.explanations, 1):
            container = graph.add(
                "Explanation", text=f"explanation {rank}", rank=rank, relative=one.relative, story=one.story
            )
            for step in add_steps(graph, *(self._with_after() if rank == 1 else (one.steps, one.edges))):
                graph.join(container, "CONTAINS", step)
        return graph


@dataclass(frozen=True, slots=True)
class Forecast:
    """`chain` is the likeliest way to the event, from something true.

    An estimate has a 95% `interval`, and `probability` is None if even that was past the budget.
    """

    event: str
    probability: float
    exact: bool
    chain: tuple[str, ...]
    interval: tuple[float, float] | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Predictions(Answer):
    command = "predict"

    predictions: tuple[Forecast, ...]
    complete: bool
    steps: tuple[Step, ...]
    edges: tuple[Edge, ...]
    scope: Mapping[str, Any]

    def lines(self) -> list[str]:
        if not self.predictions:
            return [
                "No chain of formulas reaches any such event. "
                f"A lower {option('threshold')} or more {option('steps')} may."
            ]
        rows = (
            (figure(one.probability, one.exact, one.interval), one.event, " -> ".join(one.chain[:-1]))
            for one in self.predictions
        )
        figures = [(one.probability, one.exact, one.interval) for one in self.predictions]
        cut = [
            "Too many events were reached to follow all, so a likely one may be missing. "
            f"A larger {option('effort')} looks further."
        ]
        return [
            table(("probability", "event", "by way of"), rows),
            *_about_figures(figures, f"past the budget it takes causes as independent, or {option('since')} was given"),
            *cut * (not self.complete),
        ]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"event": p.event, "probability": p.probability, "exact": p.exact, "chain": list(p.chain)}
            | {"interval": p.interval and list(p.interval)}
            for p in self.predictions
        ]

    def fields(self) -> dict[str, Any]:
        return {"predictions": self.rows(), "complete": self.complete, **self.scope}

    def properties(self) -> dict[str, Any]:
        return {
            "summary": counted(len(self.predictions), "prediction"),
            "complete": self.complete,
            "proven": all(p.exact for p in self.predictions),
        }

    def to_graph(self) -> Graph:
        graph = Graph()
        add_steps(graph, self.steps, self.edges)
        return graph


@dataclass(frozen=True, slots=True)
class Root:
    event: str
    impact: float
    hypothesised: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class Traced(Answer):
    """`events` counts the hypothesised ones too. A stored `ROOTED_IN` share may be short by up to `share_error`.

    If the causes are too many to store, `most_causes` says how many of each event's largest were.
    """

    command = "trace"

    events: int
    hypothesised: int
    roots: tuple[Root, ...]
    quality: Quality
    share_error: float
    most_causes: int | None
    scope: Mapping[str, Any]

    @property
    def optimal(self) -> bool:
        """Whether the hypothesised events are proven those of the likeliest history."""
        return self.quality.proven

    def lines(self) -> list[str]:
        rows = [
            (
                f"{root.impact:,.2f}" if root.impact >= 0.1 else f"{root.impact:.2g}",
                root.event + " (hypothesised)" * root.hypothesised,
            )
            for root in self.roots[:_MOST_ROWS]
        ]
        lines = [f"{counted(self.events, 'event')}, {self.hypothesised:,} of them hypothesised. The root causes:"]
        lines.append(table(("impact", "event"), rows, "  "))
        lines += [f"  ... and {len(self.roots) - _MOST_ROWS:,} more; {in_json()}"] * (len(self.roots) > _MOST_ROWS)
        if not self.optimal:
            lines.append(
                f"The hypothesised events are the best found, and not proven the likeliest: {self.quality.reason}."
            )
        if self.most_causes:
            lines.append(
                f"The causes are too many to store, so each event has edges from its {self.most_causes:,} largest."
            )
        if self.share_error > 1e-9:
            lines.append(
                f"Impacts are exact. A stored ROOTED_IN share may be too small by up to {self.share_error:.2g}."
            )
        return lines

    def rows(self) -> list[dict[str, Any]]:
        return [{"event": root.event, "impact": root.impact, "hypothesised": root.hypothesised} for root in self.roots]

    def _totals(self) -> dict[str, Any]:
        limits = {"share_error": self.share_error, "most_causes": self.most_causes}
        return {"events": self.events, "hypothesised": self.hypothesised, **limits}

    def fields(self) -> dict[str, Any]:
        return {**self._totals(), **_trust(self.quality), "roots": self.rows(), **self.scope}

    def properties(self) -> dict[str, Any]:
        return {"summary": f"{counted(self.events, 'event')} traced", "proven": self.optimal, **self._totals()}

    def to_graph(self) -> Graph:
        """Only the root causes: the whole trace lies on the stored events."""
        graph = Graph()
        for root in self.roots:
            graph.add(
                *(("Step", "Hypothesised") if root.hypothesised else ("Event",)),
                "Root",
                text=root.event,
                impact=root.impact,
            )
        return graph
