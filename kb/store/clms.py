"""A causal logic model as `Predicate` and `Formula` nodes."""

from __future__ import annotations

import hashlib

from kb.clm.clock import Clock
from kb.clm.model import CausalLogicModel, Predicate
from kb.errors import InputError, quoted
from kb.store.database import Row, Transaction
from kb.store.models import Content, ModelRecord


def content(name: str, model: CausalLogicModel) -> Content:
    predicates = [
        {"name": p.name, "types": list(p.types), "kind": p.kind, "text": str(p), "number": number}
        for number, p in enumerate(model.predicates.values())
    ]
    formulas = [
        {
            "number": number,
            "text": str(formula),
            "body": formula.body,
            "probability": formula.probability,
            "effect": formula.effect.predicate,
            "inhibits": not formula.effect.positive,
            "conditions": sorted({cause.predicate for cause in formula.causes}),
        }
        for number, formula in enumerate(model.formulas, 1)
    ]

    def write(transaction: Transaction, earlier: ModelRecord | None) -> None:
        if earlier:
            check_facts_keep_meaning(transaction, earlier, model)
            transaction.run("models/clear", model=name, keep=list(model.predicates))
        transaction.run("models/write_formulas", model=name, predicates=predicates, formulas=formulas)

    properties = {
        "tick_milliseconds": model.clock.milliseconds,
        "start": model.start,
        "size": f"{len(predicates):,} predicates, {len(formulas):,} formulas",
    }
    return Content("clm", hashlib.sha256(str(model).encode()).hexdigest(), properties, write)


def check_facts_keep_meaning(transaction: Transaction, earlier: ModelRecord, model: CausalLogicModel | None) -> None:
    """Refuse a replacement, of any kind, under which the stored facts would mean something else."""
    for row in transaction.run("models/in_use", model=earlier.name):
        used = _predicate(row)
        if model is None or model.predicates.get(used.name) != used:
            change = f"it no longer declares {used}"
        elif used.kind != "static" and model.clock != clock(earlier):
            change = f"its time is in {model.clock}, and theirs in {clock(earlier)}"
        else:
            continue
        raise InputError(
            f"this model would change the meaning of the facts of {quoted(earlier.name)}: {change}. "
            "Load it under another --name, or drop the stored model first."
        )


def clock(record: ModelRecord) -> Clock:
    return Clock(record.properties.get("tick_milliseconds"))


def text(transaction: Transaction, record: ModelRecord) -> str:
    """The stored model as a .clm file."""
    stored = transaction.run("models/formulas", model=record.name)[0]
    predicates = {row["name"]: _predicate(row) for row in stored["predicates"]}
    header = CausalLogicModel(predicates, (), clock(record), record.properties.get("start"))
    return str(header) + "".join(f"{probability!r}: {body}\n" for probability, body in stored["formulas"])


def _predicate(row: Row) -> Predicate:
    return Predicate(row["name"], tuple(row["types"]), row["kind"])
