"""Adding facts, all or nothing, without one huge transaction.

Everything is read and checked before anything is written (`staging`, `sifting`). The new facts then go in under a
load number that questions ignore (`writing`), until one small transaction publishes it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial

from kb.clm.facts.coverage import spanned
from kb.clm.model import CausalLogicModel
from kb.errors import InputError, quoted
from kb.store import replacing
from kb.store.database import Database, Transaction
from kb.store.facts import loads
from kb.store.facts.lookup import stored_near
from kb.store.facts.sifting import Sifted, sift
from kb.store.facts.spool import spool
from kb.store.facts.staging import LoadSource, Progress, Staged, staged
from kb.store.facts.summary import Outcome, Summary, summary_at
from kb.store.facts.writing import write
from kb.store.lease import Lease, leased
from kb.store.models import ModelRecord, require


def add(
    database: Database,
    name: str,
    model: CausalLogicModel,
    sources: Sequence[LoadSource],
    first: int | None,
    last: int | None,
    report: Progress,
) -> Outcome:
    """Add the sources' facts as one load. `first` and `last` state the ends of each source's span."""
    database.reading(lambda transaction: _current(transaction, name, model))
    with (
        staged(name, model, sources, first, last, report) as facts,
        leased(database, name, lambda: report("waiting", 0, None)) as lease,
        spool() as fresh,
    ):
        record = database.reading(lambda transaction: _current(transaction, name, model))
        stored = database.reading(lambda transaction: summary_at(transaction, name, record.published_load))
        near = partial(stored_near, database, record, model, stored)
        sifted = sift(facts, near, fresh, report, f"{record.digest} {record.published_load}")
        number = _begin(lease, record, facts, sifted, report)
        write(lease, model, number, sifted, report)
        total = _publish(lease, number, stored, facts, sifted)
        load = database.reading(lambda transaction: loads.latest(transaction, name))
        assert load is not None
        return Outcome(load, facts.rows - sifted.added - sifted.already_known, total)


def _current(transaction: Transaction, name: str, model: CausalLogicModel) -> ModelRecord:
    """The stored model's record, provided that facts mean the same under it as under the model that read them."""
    record = require(transaction, name)
    if record.kind != "clm":
        raise InputError(f"only a causal logic model (.clm) takes facts, and {quoted(name)} is not one.")
    rows = transaction.run("models/formulas", model=name)[0]["predicates"]
    declared = {row["name"]: replacing.predicate_of(row) for row in rows}
    bands = {row["name"]: row["bands"] for row in rows if row["bands"]}
    if replacing.clock(record) != model.clock or declared != model.predicates or bands != model.band_lines:
        raise InputError(f"{quoted(name)} has been changed since it was read; load it, and add the facts again.")
    return record


def _begin(lease: Lease, record: ModelRecord, facts: Staged, sifted: Sifted, report: Progress) -> int:
    """The number to write under: that of an abandoned load of the very same facts, or else a new one."""
    number: int = record.properties.get("last_load", 0) + 1
    latest = lease.database.reading(lambda transaction: loads.latest(transaction, lease.model))
    if latest and latest.state == "loading" and latest.fingerprint == sifted.fingerprint:
        number = latest.number
    elif latest and latest.state != "published":
        report("tidying", 0, None)
        loads.remove(lease, latest)
    properties = {
        "text": f"load {number}",
        "state": "loading",
        "files": facts.sources,
        "added": sifted.added,
        "already_known": sifted.already_known,
        "fingerprint": sifted.fingerprint,
        "contents": Summary(sifted.extents, {}, spanned(facts.spans)).to_json(),
        "spans": loads.spans_json(facts.spans),
    }
    lease.writing(lambda it: it.run("loads/begin", model=lease.model, load=number, properties=properties))
    return number


def _publish(lease: Lease, number: int, stored: Summary, facts: Staged, sifted: Sifted) -> Summary:
    """Make the load visible, and give the model's new totals."""
    known = {"model": lease.model, "load": number}
    entities = Counter(stored.entities)
    entities.update({row["type"]: row["count"] for row in lease.database.read("loads/count_entities", **known)})
    earlier = lease.database.reading(lambda transaction: loads.file_spans(transaction, lease.model))
    total = stored.after(sifted.extents, dict(entities), [*earlier, *facts.spans], facts.model)

    def publish(transaction: Transaction) -> None:
        if transaction.run("loads/publish", **known, summary=total.to_json()):
            loads.show_coverage(transaction, lease.model, number)
            # Facts that are all known already, with no new coverage, leave every answer up to date.
            if total != stored:
                transaction.run("models/changed", model=lease.model)

    lease.writing(publish)
    return total
