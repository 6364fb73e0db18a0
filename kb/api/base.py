"""The knowledge base: a Neo4j database of models, facts and answers."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from kb.api import browser, formats
from kb.api.collector import unhurried_collector
from kb.api.home import Home
from kb.api.model import Model
from kb.argumentation.framework import Framework
from kb.budget import DEFAULT_SECONDS, Budget
from kb.errors import DatabaseUnavailable, InputError, KbWarning, quoted, unknown
from kb.files import File, stem, suffix
from kb.logic.model import CausalModel
from kb.logic.names import checked
from kb.store import answers, dropping, models, queries, schema
from kb.store.database import Database, Row, Transaction
from kb.store.facts import loads
from kb.store.facts.summary import summary_at
from kb.store.lease import leased
from kb.store.models import Change, Content, ModelRecord
from kb.views.listing import Listing, Rows

if TYPE_CHECKING:
    from kb.views.frameworks import Extensions
    from kb.views.shown import Shown

LONGEST_MODEL_NAME = 200


def connect(uri: str | None = None, auth: tuple[str, str] | None = None, database: str | None = None) -> Base:
    """Open the database at `uri`, or at NEO4J_URI, or else the private one, which is started if need be."""
    environment = os.environ
    if uri := uri or environment.get("NEO4J_URI"):
        if auth is None and (password := environment.get("NEO4J_PASSWORD")):
            auth = environment.get("NEO4J_USERNAME") or "neo4j", password
        return Base(Database(uri, auth, database or environment.get("NEO4J_DATABASE") or None), _private_browser(uri))
    from kb.server.private import ensure_running

    address = ensure_running(pages=browser.pages)
    return Base(Database(address.uri, (address.username, address.password), "neo4j"), address.browser_url)


class Base:
    """Use it in a `with` block, or call `close`. `last_change` says what the latest `load` did."""

    def __init__(self, database: Database, browser_url: str | None) -> None:
        self.database = database
        self.browser_url = browser_url
        self.last_change: Change | None = None
        try:
            schema.prepare(database)
        except BaseException:
            database.close()
            raise

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()

    @unhurried_collector()
    def load(
        self,
        *files: File,
        name: str | None = None,
        replace: bool = False,
        coupling: str | None = None,
        mission_time: float | None = None,
    ) -> Model:
        """Store the model in a file, under the file's stem or `name`. An edited file updates it and keeps its facts.

        A file that is loaded again keeps the `coupling` and `mission_time` that it had, unless others are given.
        """
        chosen = name or (stem(files[0]) if files else "")
        source = ", ".join(str(Path(file).expanduser().resolve()) for file in files)
        earlier = self.database.reading(lambda transaction: models.find(transaction, chosen[:LONGEST_MODEL_NAME]))
        if earlier and earlier.source == source:
            coupling = coupling or earlier.properties.get("chosen_coupling")
            mission_time = earlier.properties.get("mission_time") if mission_time is None else mission_time
        parsed = formats.parse(files, coupling=coupling, mission_time=mission_time)
        name = _model_name(chosen)
        content = _content(name, parsed).with_properties(chosen_coupling=coupling, mission_time=mission_time)
        model = self.store(name, content, source, replace=replace)
        if self.last_change == "updated" and content.kind == "clm":
            model.warn_of_contradictions()  # type: ignore[attr-defined]
        return model

    def store(
        self, name: str, content: Content, source: str, *, replace: bool, grounded_from: str | None = None
    ) -> Model:
        """Store a model that is ready for the graph."""
        self.last_change = models.save(
            self.database, _model_name(name), content, source, replace=replace, grounded_from=grounded_from
        )
        return self.model(name)

    def record(self, name: str) -> ModelRecord:
        return self.database.reading(lambda transaction: models.require(transaction, checked(name)))

    def model(self, name: str) -> Model:
        """The stored model of this name."""
        record = self.record(name)
        home = Home(self, record.name, record.kind)
        if record.kind == "causal":
            from kb.api.stored_causal import StoredCausal

            return StoredCausal(home)
        if record.kind == "framework":
            from kb.api.stored_frameworks import StoredAbstract

            return StoredAbstract(home)
        from kb.api.stored_logical import StoredLogical

        return StoredLogical(home)

    __getitem__ = model

    def find_answer(self, name: str) -> Row | None:
        """The properties of the answer with this id, or None if a model has the name. Anything else is an error."""

        def find(transaction: Transaction) -> Row | None:
            if models.find(transaction, name):
                return None
            if answer := answers.find(transaction, name):
                return answer
            raise unknown("model or answer", name, [record.name for record, _ in models.listed(transaction)])

        name = checked(name)
        return self.database.reading(find)

    def list(self, model: str | None = None, most: int = 20) -> Listing:
        """The stored models and their latest answers, or those of one model."""

        def read(transaction: Transaction) -> Listing:
            name = None if model is None else models.require(transaction, checked(model)).name
            unfinished = loads.unfinished(transaction)
            rows = [
                {key: record.properties.get(key) for key in ("name", "kind", "size", "source", "stale")}
                | {
                    "answers": count,
                    "facts": _fact_count(transaction, record),
                    "unfinished_load": unfinished.get(record.name),
                }
                for record, count in models.listed(transaction)
                if name in (None, record.name)
            ]
            return Listing(rows, answers.listed(transaction, name, most))

        return self.database.reading(read)

    def drop(self, name: str) -> None:
        """Remove a model with its facts and answers, or the one answer with this id."""
        if dropping.finish_drop(self.database, checked(name)):
            return
        answer = self.find_answer(name)
        if answer is None:
            dropping.drop(self.database, checked(name))
        elif answer["command"] == "load":
            raise InputError(f"this answer is the framework {quoted(answer['model'])} itself; drop it by that name.")
        elif answer["command"] == "trace":
            from kb.store import traces

            with leased(self.database, answer["model"]) as lease:
                traces.remove(lease, name)
        else:
            self.database.writing(lambda transaction: answers.delete(transaction, answer["model"], name))

    def extensions(self, name: str, *, top: int | None = None, timeout: float = DEFAULT_SECONDS) -> Extensions:
        """The stable extensions of a stored framework: an imported one by name, or an answer's by id."""
        from kb.api.stored_frameworks import extensions_in

        answer = self.find_answer(name)
        if answer is None:
            return self.model(name).extensions(top=top, timeout=timeout)
        return extensions_in(self.database, answer, top, timeout)

    def export(self, name: str, path: File | None = None) -> str:
        """The text of a stored model, or of an answer's framework, which is also written to `path` if there is one."""
        from kb.api.frameworks import Abstract
        from kb.api.stored_frameworks import framework_in

        answer = self.find_answer(name)
        return (
            self.model(name) if answer is None else Abstract(name, framework_in(self.database, answer).framework)
        ).export(path)

    def cypher(
        self,
        query: str = "",
        parameters: Mapping[str, Any] | None = None,
        *,
        saved: str | None = None,
        write: bool = False,
        timeout: float = DEFAULT_SECONDS,
    ) -> Rows:
        """Run a query, or the `saved` one of that name. It may change the database only with `write`."""
        if saved is not None:
            from kb.api.looking import saved_query

            query, parameters = saved_query(self, saved, parameters or {})
        seconds = Budget.start(timeout).seconds
        for name in self.database.reading(loads.unfinished):
            sentence = f"{quoted(name)} has an unfinished load: skip nodes whose load is above its published_load."
            warnings.warn(sentence, KbWarning, stacklevel=2)
        return Rows(queries.run(self.database, query, parameters or {}, write=write, seconds=seconds))

    def show(self, name: str) -> Shown:
        """The stored answer with this id, or the graph of the model with this name, to print or draw."""
        from kb.api.looking import show

        return show(self, name)

    def browse(self, name: str | None = None, *, open: bool = True) -> str:
        """Open Neo4j Browser on the dashboards, or on an answer, and give the link."""
        import webbrowser

        from kb.api.looking import link

        url = link(self, name)
        if open:
            webbrowser.open(url)
        return url


def _private_browser(uri: str) -> str | None:
    """The private server's Browser, if the address is that server's, as it is after `kb server env`."""
    if not uri.startswith("bolt://127.0.0.1:"):
        return None
    from kb.server.private import status

    with suppress(DatabaseUnavailable):
        address = status().address
        return address.browser_url if address and address.uri == uri else None
    return None


def _fact_count(transaction: Transaction, record: ModelRecord) -> int:
    if not record.published_load:
        return 0
    return sum(extent.facts for extent in summary_at(transaction, record.name, record.published_load).extents.values())


def _model_name(name: str) -> str:
    if len(name) > LONGEST_MODEL_NAME or suffix(name or "x") in formats.LOADERS:
        raise InputError(
            f"a model's name has at most {LONGEST_MODEL_NAME} characters, and does not end like a model file's"
        )
    return checked(name)


def _content(name: str, parsed: Any) -> Content:
    if isinstance(parsed, CausalModel):
        from kb.store import equations

        return equations.content(name, parsed)
    if isinstance(parsed, Framework):
        from kb.store import frameworks
        from kb.views.argument_graph import framework_graph

        return frameworks.content(name, parsed, framework_graph(parsed))
    from kb.store import clms

    return clms.content(name, parsed)
