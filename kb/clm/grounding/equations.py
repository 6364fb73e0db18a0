"""A ground network as an ordinary causal model, so that one engine answers for both papers.

    event <-> (its prior's coin, or some formula for it fires) and no formula against it fires

Each node is an atom, and the nodes of one event share their coins. A cycle is unrolled: its events start false, and
each round applies their equations once more.
"""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import numpy as np

from kb.clm.facts.evidence import UNKNOWN
from kb.clm.grounding.cycles import cycles_of
from kb.clm.grounding.network import NO_CAUSE, GroundNetwork
from kb.clm.grounding.noisy_or import chance_of_any
from kb.inference.part import TooLarge
from kb.logic.formula import FALSE, Atom, Constant, Formula, Not, all_of, any_of, substitute
from kb.logic.model import Background, CausalModel, stage_atom
from kb.logic.question import Question, Statement, World


class Equations:
    """`model` is the causal model, in which what is known is observed, and `atoms` has each node's.

    An unknown event without formulas is a fair coin. With `described`, the model is one to keep: each coin is named
    for its ground formula, and atoms carry their events. With `keep_known`, which that implies, known
    causes stay atoms and not constants. More than `most` ground formulas raise TooLarge.
    """

    def __init__(
        self, network: GroundNetwork, most: float, *, described: bool = False, keep_known: bool = False
    ) -> None:
        if (most := most - np.count_nonzero(network.is_loose[network.causes] & (network.causes != NO_CAUSE))) < 0:
            raise TooLarge
        self._network, self._described, self._keep_known = network, described, described or keep_known
        spell, size = network.evidence.model.spell, len(network)
        self._events = network.events_of(range(size))
        self._names = [spell(event) for event in self._events]
        self._values, self._nodes = network.values.ravel().tolist(), network.nodes.tolist()
        self._has_entry, self._starts = network.has_entry.ravel().tolist(), network.starts.tolist()
        self._rows = list(zip(network.formulas.tolist(), network.causes.tolist(), network.signs.tolist(), strict=True))
        nodes = sorted({node for row in self._nodes for node in row})
        self.atoms = {
            node: Atom(
                str(Statement(Atom(self._names[node % size]), node // size)) if node >= size else self._names[node]
            )
            for node in nodes
        }
        self._background: dict[str, Background] = {}
        self._attributes: dict[str, dict[str, Any]] = {}
        cycles = cycles_of(network, is_kept=self._keep_known)
        self._cycle = {event: number for number, members in enumerate(cycles) for event in members}
        equations: dict[str, Formula] = {}
        for node, atom in self.atoms.items():
            predicate, args, tick = self._events[node % size]
            if network.evidence.model.predicates[predicate].kind == "static":
                continue
            self._attributes[atom.name] = {"predicate": predicate, "args": list(args), "tick": tick}
            if self._has_entry[node]:
                equations[atom.name] = self._equation(*divmod(node, size))
            elif self._values[node] == UNKNOWN:
                self._background[atom.name] = Background(0.5)
            else:
                equations[atom.name] = Constant(bool(self._values[node]))
        for members in cycles:
            for world in range(len(self._nodes)):
                own = [world * size + event for event in members if self._has_entry[world * size + event]]
                most -= self._unroll(own, equations, most)
        observed = {
            atom.name: bool(self._values[node])
            for node, atom in self.atoms.items()
            if self._values[node] != UNKNOWN and self._has_entry[node]
        }
        self.model = CausalModel(
            equations, self._background, observed=observed, attributes=self._attributes if described else {}
        )

    @property
    def question(self) -> Question:
        """The observations that the model does not hold itself, since they are no literals."""
        observed = [self.formula(one) for one, _ in self._network.observed_formulas]
        return Question(None, (World(observed=tuple(observed)),))

    def formula(self, statement: Statement) -> Formula:
        """A statement of the question over the model's atoms. An event that the network lacks must be known."""
        network, evidence = self._network, self._network.evidence

        def replacement(atom: Atom) -> Formula:
            if atom.name in network.named:
                return self.atoms[self._nodes[statement.world][network.named[atom.name]]]
            return Constant(bool(evidence.values(evidence.numbering.rows([evidence.events[atom.name]]))[0]))

        return substitute(statement.formula, replacement)

    def _equation(self, world: int, event: int) -> Formula:
        compiled, nodes = self._network.compiled, self._nodes[world]
        firing: dict[bool, list[Formula]] = {True: [], False: []}
        settled: Counter[int] = Counter()
        is_alone = self._nodes[-1][event] == event and not self._described
        for row in range(self._starts[event], self._starts[event + 1]):
            formula, causes, signs = self._rows[row]
            conditions: list[Formula] = []
            for cause, positive in zip(causes, signs, strict=True):
                if cause == NO_CAUSE:
                    continue
                if self._values[nodes[cause]] == UNKNOWN or self._is_kept(nodes[cause], event):
                    conditions.append(self.atoms[nodes[cause]] if positive else Not(self.atoms[nodes[cause]]))
                elif self._values[nodes[cause]] != positive:
                    break
            else:
                if is_alone and not conditions:
                    settled[formula] += 1
                else:
                    coin = self._coin(self._coin_name(row, event), float(compiled.coins[formula]), formula)
                    firing[bool(compiled.produces[formula])].append(all_of([*conditions, coin]))
        # Formulas that are active whatever happens need only one coin among them, while that stays far from certain.
        for formula, number in settled.items():
            together = max(1, math.floor(0.5 / max(chance := float(compiled.coins[formula]), 1e-9)))
            for first in range(0, number, together):
                coin = self._coin(
                    f"coin {event} {formula} {first}", chance_of_any(chance, min(together, number - first)), formula
                )
                firing[bool(compiled.produces[formula])].append(coin)
        return all_of([any_of(firing[True]), *([Not(any_of(firing[False]))] if firing[False] else [])])

    def _is_kept(self, node: int, effect: int) -> bool:
        """Whether a known cause stays an atom: on a cycle, or where it may be forced or doubted later."""
        cause = node % len(self._events)
        if self._keep_known:
            return self._network.evidence.model.predicates[self._events[cause].predicate].kind != "static"
        return self._has_entry[node] and self._cycle.get(cause, -1) == self._cycle.get(effect)

    def _coin_name(self, row: int, event: int) -> str:
        if not self._described:
            return f"coin {row}"
        formula, causes, signs = self._rows[row]
        literals = [
            "not " * (not sign) + self._names[c] for c, sign in zip(causes, signs, strict=True) if c != NO_CAUSE
        ]
        effect = "not " * (not self._network.compiled.produces[formula]) + self._names[event]
        return (
            f"formula {formula + 1}: {' and '.join(literals)} -> {effect}"
            if literals
            else f"prior {formula + 1}: {effect}"
        )

    def _coin(self, name: str, probability: float, formula: int) -> Atom:
        """A coin, which is assumed to take its likelier value."""
        self._background[name] = Background(probability, None if probability == 0.5 else probability > 0.5)
        if self._described:
            self._attributes[name] = {"formula": str(self._network.compiled.formulas[formula])}
        return Atom(name)

    def _unroll(self, nodes: list[int], equations: dict[str, Formula], most: float) -> int:
        """Replace the equations of a cycle by rounds of them, and give how many ground formulas those hold."""
        size, place = len(self._network), {node: at for at, node in enumerate(nodes)}
        rows = [
            (node, row) for node in nodes for row in range(self._starts[node % size], self._starts[node % size + 1])
        ]
        edges = (
            (self._nodes[node // size][c], node) for node, row in rows for c in self._rows[row][1] if c != NO_CAUSE
        )
        backward = [(cause, effect) for cause, effect in edges if place.get(cause, -1) >= place[effect]]
        # A chain of causes needs one more round for each step against the order, and visits no event twice.
        rounds = 1 + min(len({cause for cause, _ in backward}), len({effect for _, effect in backward}))
        if rounds * len(rows) > most:
            raise TooLarge
        own = {self.atoms[node].name: equations[self.atoms[node].name] for node in nodes}
        latest: dict[str, Formula] = dict.fromkeys(own, FALSE)
        for round_ in range(1, rounds + 1):
            for name, equation in own.items():
                stage = name if round_ == rounds else stage_atom(name, round_)
                equations[stage] = substitute(equation, lambda atom: latest.get(atom.name, atom))
                latest[name] = Atom(stage)
        return rounds * len(rows)
