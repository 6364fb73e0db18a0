"""Ground formulas as an ordinary causal model, so that one engine answers for both papers.

event <-> (its prior's coin, or some formula for it fires) and no formula against it fires
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from kb.budget import Budget
from kb.clm.grounder import Reading
from kb.clm.model import Event
from kb.clm.region import Region, in_order
from kb.clm.rules import Link, Rule
from kb.clm.worlds import Node, Worlds
from kb.errors import ImpossibleEvidence, OverBudget
from kb.inference.engine import Engine
from kb.inference.part import Number, TooLarge
from kb.logic.formula import Atom, Constant, Formula, Not, all_of, any_of
from kb.logic.model import Background, CausalModel
from kb.logic.question import Question, Statement, World

_MOST_FOR_A_CONFLICT = 50_000


class Network:
    """The causal model of some events' ground formulas. Any other cause is as it is known, or else false."""

    def __init__(self, worlds: Worlds, links: Mapping[Event, Sequence[Link]], nodes: Collection[Node]) -> None:
        self._worlds, self._links, self._nodes = worlds, links, nodes
        setting = worlds.setting
        self._spell = cache(setting.model.spell)
        if worlds.grounder.rules.has_instant:
            in_order(links, self._spell)
        self._atoms = {event: Atom(self._spell(event)) for event in (*links, *setting.events.values())}
        self._coins: dict[str, Link] = {}
        self._background: dict[str, Background] = {}
        equations = {
            atom.name: self._equation(event) if event in links else Constant(bool(setting.known[event]))
            for event, atom in self._atoms.items()
        }
        observed = {
            self._spell(event): value
            for event, world in nodes
            if not world and event in links and (value := setting.known[event]) is not None
        }
        self.model = CausalModel(equations, self._background, observed=observed)

    def _equation(self, event: Event) -> Formula:
        known = self._worlds.setting.known
        firing: dict[bool, list[Formula]] = {True: [], False: []}
        settled: dict[Rule, list[Link]] = {}
        for link in self._links[event]:
            conditions: list[Formula] = []
            for cause, positive in link.timed:
                if cause in self._atoms:
                    conditions.append(self._atoms[cause] if positive else Not(self._atoms[cause]))
                elif bool(known[cause]) != positive:
                    break
            else:
                if link.rule.timed and not conditions:
                    settled.setdefault(link.rule, []).append(link)
                else:
                    firing[link.rule.produces].append(all_of([*conditions, self._coin(link, link.rule.coin)]))
        # Formulas that are active whatever happens need only one coin among them, while that stays far from certain.
        for rule, links in settled.items():
            together = max(1, int(0.5 / max(rule.coin, 1e-9)))
            for first in range(0, len(links), together):
                count = min(together, len(links) - first)
                chance = rule.coin if count == 1 else -math.expm1(count * math.log1p(-rule.coin))
                firing[rule.produces].append(self._coin(links[first], chance))
        return all_of([any_of(firing[True]), *([Not(any_of(firing[False]))] if firing[False] else [])])

    def _coin(self, link: Link, probability: float) -> Atom:
        """The coin of a ground formula, which is assumed to take its likelier value."""
        rule, spell = link.rule, self._spell
        causes = [
            spell(c) if one.positive else f"not {spell(c)}" for c, one in zip(link.causes, rule.causes, strict=True)
        ]
        effect = spell(link.effect) if rule.produces else f"not {spell(link.effect)}"
        name = (
            f"formula {rule.number}: {' and '.join(causes)} -> {effect}" if causes else f"prior {rule.number}: {effect}"
        )
        self._coins[name] = link
        self._background[name] = Background(probability, None if probability == 0.5 else probability > 0.5)
        return Atom(name)

    @property
    def question(self) -> Question:
        """The setting's question without the observations that this network holds, or that do not bear on it."""
        worlds = self._worlds

        def is_needed(observation: Statement) -> bool:
            nodes = worlds.nodes([observation])
            if observation.literal:
                return nodes[0][1] > 0 and nodes[0] in self._nodes
            return all(node in self._nodes or worlds.value(node) is not None for node in nodes)

        asked = worlds.setting.question
        kept = (
            World(world.forced, tuple(one for one in world.observed if is_needed(Statement(one, number))))
            for number, world in enumerate(asked.worlds)
        )
        return replace(asked, worlds=tuple(kept))

    def probabilities(self, statements: Sequence[Statement], budget: Budget) -> list[Number]:
        try:
            return Engine(self.model).probabilities(self.question, statements, budget)
        except ImpossibleEvidence:
            # Known causes are constants here, so the conflict may lack some. A network that keeps them names it whole.
            with suppress(TooLarge, OverBudget):
                region = Region(self._worlds, _MOST_FOR_A_CONFLICT, Reading("all"))
                region.grow(self._nodes)
                whole = Network(self._worlds, region.links, region.opened)
                Engine(whole.model).probabilities(whole.question, [], budget)
            raise

    def chances(self, nodes: Sequence[Node], budget: Budget) -> list[Number]:
        """The probability of each node, given all that is observed."""
        unknown = [node for node in nodes if self._worlds.value(node) is None]
        statements = [Statement(self._atoms[event], world) for event, world in unknown]
        found = dict(zip(unknown, self.probabilities(statements, budget), strict=True))
        return [found[node] if node in found else float(bool(self._worlds.value(node))) for node in nodes]

    def described(self) -> CausalModel:
        """The model, with each atom's event and each coin's formula as attributes for the graph."""
        attributes: dict[str, dict[str, Any]] = {
            atom.name: {"predicate": event.predicate, "args": list(event.args), "tick": event.tick}
            for event, atom in self._atoms.items()
        }
        attributes |= {name: {"formula": str(link.rule.formula)} for name, link in self._coins.items()}
        return replace(self.model, attributes=attributes)
