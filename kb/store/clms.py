"""A causal logic model as `Predicate` and `Formula` nodes."""

from __future__ import annotations

import hashlib

from kb.clm.model import CausalLogicModel, noted
from kb.logic.words import counted
from kb.store.database import Transaction
from kb.store.models import Content, ModelRecord
from kb.store.replacing import clear, clock, predicate_of


def content(name: str, model: CausalLogicModel) -> Content:
    predicates = [
        {
            "name": p.name,
            "types": list(p.types),
            "kind": p.kind,
            "form": p.form if p.state else None,
            "state": p.state,
            "context": p.context or None,
            "bands": model.band_lines.get(p.name),
            "text": str(p),
            "number": number,
        }
        for number, p in enumerate(model.predicates.values())
    ]
    formulas = [
        {
            "number": number,
            "text": str(formula),
            "body": formula.body,
            "note": formula.note or None,
            "probability": formula.probability,
            "effect": formula.effect.predicate,
            "inhibits": not formula.effect.positive,
            "conditions": sorted({cause.predicate for cause in formula.causes}),
        }
        for number, formula in enumerate(model.formulas, 1)
    ]

    def write(transaction: Transaction, earlier: ModelRecord | None) -> None:
        clear(transaction, earlier, model)
        transaction.run("models/write_formulas", model=name, predicates=predicates, formulas=formulas)

    declared = sum(not predicate.is_change for predicate in model.predicates.values())
    properties = {
        "tick_milliseconds": model.clock.milliseconds,
        "zone": model.clock.zone,
        "tick_shift": model.clock.shift or None,
        "start": model.start,
        "size": f"{counted(declared, 'predicate')}, {counted(len(formulas), 'formula')}",
    }
    return Content("clm", hashlib.sha256(str(model).encode()).hexdigest(), properties, write)


def text(transaction: Transaction, record: ModelRecord) -> str:
    """The stored model as a .clm file."""
    stored = transaction.run("models/formulas", model=record.name)[0]
    lines = str(CausalLogicModel({}, (), clock(record), record.properties.get("start"))).splitlines()[:-1]
    for row in stored["predicates"]:
        predicate = predicate_of(row)
        lines += [] if predicate.is_change else [str(predicate), *(row["bands"] or ())]
    formulas = (noted(f"{probability!r}: {body}", note) for probability, body, note in stored["formulas"])
    return "\n".join([*lines, "", *formulas, ""])
