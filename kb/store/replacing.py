"""Making room for a model under a name that another holds, without changing what its stored facts mean."""

from __future__ import annotations

from kb.clm.model import LEVELS, CausalLogicModel, Predicate, spell_signal
from kb.clm.time import Clock
from kb.errors import InputError, option, quoted
from kb.store import answers
from kb.store.database import Row, Transaction
from kb.store.facts.summary import summary_at
from kb.store.models import ModelRecord


def clock(record: ModelRecord) -> Clock:
    return Clock(record.properties.get("tick_milliseconds"), record.properties.get("zone"))


def predicate_of(row: Row) -> Predicate:
    return Predicate(row["name"], tuple(row["types"]), row["kind"], row["form"] or "event", bool(row["context"]))


def _starts_after(successor: CausalLogicModel, tick: int, earlier: ModelRecord) -> bool:
    """Whether a new `start` line leaves out a tick. One that has not moved changes nothing."""
    return successor.start not in (None, earlier.properties.get("start")) and tick < successor.start_of_time(None)


def _changed_band(transaction: Transaction, name: str, used: Row, successor: CausalLogicModel) -> str | None:
    """The ground signal, if any, whose stored readings were put in a band that is no longer its own."""
    signal = predicate_of(used).state or ""
    before, after = (
        dict(line.removeprefix("band ").rsplit(": ", 1) for line in lines or ())
        for lines in (used["bands"], successor.band_lines.get(signal))
    )
    if before and before != after:
        for row in transaction.run("models/banded", model=name, signal=signal, levels=LEVELS):
            own, whole = spell_signal(signal, tuple(row["args"])), spell_signal(signal, ())
            if before.get(own, before.get(whole)) not in (None, after.get(own, after.get(whole))):
                return own
    return None


def clear(transaction: Transaction, earlier: ModelRecord | None, successor: CausalLogicModel | None = None) -> None:
    """Remove the earlier model's definition. Its facts stay, so only a successor that reads them alike is allowed."""
    if earlier is None:
        return
    extents = summary_at(transaction, earlier.name, earlier.published_load).extents
    for row in transaction.run("models/in_use", model=earlier.name):
        used = predicate_of(row)
        if successor is None or successor.predicates.get(used.name) != used:
            change = f"it no longer declares {used}"
        elif used.kind != "static" and successor.clock.zone != clock(earlier).zone:
            change = f"its zone is {successor.clock.zone or 'UTC'}, and theirs {clock(earlier).zone or 'UTC'}"
        elif used.kind != "static" and successor.clock != clock(earlier):
            change = f"its time is in {successor.clock}, and theirs in {clock(earlier)}"
        elif (
            used.kind != "static"
            and used.name in extents
            and _starts_after(successor, extents[used.name].first, earlier)
        ):
            change = f"it starts after the first of them, at {successor.clock.spell(extents[used.name].first)}"
        elif signal := _changed_band(transaction, earlier.name, row, successor):
            change = f"the readings of {signal} are stored as low, ok or high by another band"
        else:
            continue
        raise InputError(
            f"this model would change the meaning of the facts of {quoted(earlier.name)}: {change}. "
            f"Give it another name with {option('name')}, or drop the stored model first."
        )
    transaction.discard("models/clear", model=earlier.name, keep=list(successor.predicates) if successor else [])
    answers.delete(transaction, earlier.name, answers.identifier(earlier.name, "load"))
