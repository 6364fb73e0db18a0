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
from kb.api.formats import written
from kb.api.model import unsuited
from kb.api.questions import check_count
from kb.api.store import LONGEST_MODEL_NAME, Store, find_answer, find_model, model_name
from kb.argumentation.framework import Framework
from kb.budget import DEFAULT_SECONDS, Budget
from kb.errors import DatabaseUnavailable, InputError, KbWarning, option, quoted
from kb.files import File, stem
from kb.logic.model import CausalModel
from kb.logic.names import checked
from kb.store import answers, dropping, models, queries, schema
from kb.store.database import Database, Transaction
from kb.store.facts import loads
from kb.store.facts.summary import summary_at
from kb.store.lease import leased
from kb.store.models import Change, Content, ModelRecord
from kb.views.listing import Listing, Rows

if TYPE_CHECKING:
    from kb.api.causal import Causal
    from kb.api.causal_logic import CausalLogic
    from kb.api.frameworks import AbstractFramework
    from kb.views.frameworks import Extensions
    from kb.views.shown import Shown


def connect(uri: str | None = None, auth: tuple[str, str] | None = None, database: str | None = None) -> Base:
    """Open the database at `uri`, or at NEO4J_URI, or else the private one, which is started if need be.

    Args:
        uri: The Bolt address of a Neo4j server.
        auth: The user name and the password, by default those in NEO4J_USERNAME and NEO4J_PASSWORD.
        database: The database on that server, by default NEO4J_DATABASE or the server's own default.

    >>> with kb.connect() as base:
    ...     base.cypher("RETURN 1 AS one")[0]
    {'one': 1}
    """
    if isinstance(auth, str):
        raise InputError(f"{option('auth')} is a pair of the user name and the password")
    environment = os.environ
    if uri := uri or environment.get("NEO4J_URI"):
        if auth is None and (password := environment.get("NEO4J_PASSWORD")):
            auth = environment.get("NEO4J_USERNAME") or "neo4j", password
        return Base(Database(uri, auth, database or environment.get("NEO4J_DATABASE") or None), _private_browser(uri))
    from kb.server.private import ensure_running

    address = ensure_running(pages=browser.pages)
    return Base(Database(address.uri, (address.username, address.password), "neo4j"), address.browser_url)


class Base:
    """An open database of models, facts and answers. Get one from `kb.connect`.

    Use it in a `with` block, or call `close`. `last_change` says what the latest `load` did.
    """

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
        """Close the connection. The private server keeps running."""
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
    ) -> Causal | CausalLogic | AbstractFramework:
        """Store the model in a file, under the file's stem or `name`. An edited file updates it and keeps its facts.

        A file that is loaded again keeps the `coupling` and `mission_time` that it had, unless others are given.

        Args:
            files: A model's file, or the several files of one Open-PSA model.
            name: The name to store it under.
            replace: Whether to take the name even if a different model has it.
            coupling: How the rows of a probability table relate in a counterfactual: "independent" or "monotone".
            mission_time: The hours over which failure rates act.

        >>> with kb.connect() as base:
        ...     base.load("examples/surfer.scm")
        <causal model 'surfer'>
        """
        chosen = name or (stem(files[0]) if files else "")
        source = ", ".join(str(Path(file).expanduser().resolve()) for file in files)
        earlier = self.database.reading(lambda transaction: models.find(transaction, chosen[:LONGEST_MODEL_NAME]))
        if earlier and earlier.source == source:
            coupling = coupling or earlier.properties.get("chosen_coupling")
            mission_time = earlier.properties.get("mission_time") if mission_time is None else mission_time
        parsed = formats.parse(files, coupling=coupling, mission_time=mission_time)
        name = model_name(chosen)
        content = _content(name, parsed).with_properties(chosen_coupling=coupling, mission_time=mission_time)
        self.last_change = models.save(self.database, name, content, source, replace=replace)
        model = self.model(name)
        if self.last_change == "updated" and hasattr(model, "_warn_of_contradictions"):
            model._warn_of_contradictions()
        return model

    def model(self, name: str) -> Causal | CausalLogic | AbstractFramework:
        """A model that is stored already. `base[name]` says the same.

        Args:
            name: The name that it is stored under.

        >>> with kb.connect() as base:
        ...     base.model(base.load("examples/brawl.clm").name)
        <causal logic model 'brawl'>
        """
        record = find_model(self.database, name)
        store = Store(self.database, self.browser_url, record.name, record.kind)
        if record.kind == "causal":
            from kb.api.causal import Causal

            return Causal(record.name, store)
        if record.kind == "framework":
            from kb.api.frameworks import AbstractFramework

            return AbstractFramework(record.name, store)
        from kb.api.causal_logic import CausalLogic

        return CausalLogic(record.name, store)

    __getitem__ = model

    def list(self, model: str | None = None, *, top: int = 20) -> Listing:
        """The stored models and their latest answers.

        Args:
            model: The name of the one model to list.
            top: The most answers to list.

        >>> with kb.connect() as base:
        ...     base.list(base.load("examples/surfer.scm").name).models[0]["kind"]
        'causal'
        """
        check_count("top", top, least=0)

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
            return Listing(rows, answers.listed(transaction, name, top))

        return self.database.reading(read)

    def drop(self, name: str) -> None:
        """Remove a model with its facts and answers, or one answer.

        Args:
            name: A model's name, or an answer's id.

        >>> with kb.connect() as base:
        ...     base.drop(base.load("examples/surfer.scm", name="spare").name)
        """
        if dropping.finish_drop(self.database, checked(name)):
            return
        answer = find_answer(self.database, name)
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

    def extensions(
        self,
        name: str,
        *,
        top: int | None = None,
        timeout: float = DEFAULT_SECONDS,
        effort: float = 1.0,
        out: File | None = None,
    ) -> Extensions:
        """The stable extensions of a stored framework.

        Args:
            name: An imported framework's name, the id of an answer from `argue` or `explain`, or a causal model's
                name for its latest answer from `argue`.
            top: The most extensions to list, 1,000 by default.
            timeout: The seconds that reasoning may take.
            effort: How many times the usual work to do before settling for a shorter or less exact answer.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> with kb.connect() as base:
        ...     verdict = base.load("examples/surfer.scm").argue("submersion given drowning")
        ...     len(base.extensions(verdict.id).extensions)
        2
        """
        from kb.api.extensions import extensions_in

        if answer := find_answer(self.database, name):
            return written(extensions_in(self.database, answer, top, Budget.start(timeout, effort=effort)), out)
        model = self.model(name)
        if not hasattr(model, "extensions"):
            raise unsuited(model, "extensions", "a framework, or the id of an answer from argue")
        found: Extensions = model.extensions(top=top, timeout=timeout, effort=effort, out=out)
        return found

    def export(self, name: str, path: File | None = None, *, out: File | None = None) -> str:
        """The text of a stored model, or of an answer's framework. `CausalLogic.export_facts` writes facts.

        Args:
            name: A model's name, or an answer's id.
            path, out: A file to write the text to as well, by either keyword. Its suffix chooses a framework's format.

        >>> with kb.connect() as base:
        ...     "0.8: giant-wave" in base.export(base.load("examples/surfer.scm").name)
        True
        """
        from kb.api.extensions import framework_in
        from kb.api.frameworks import AbstractFramework

        answer = find_answer(self.database, name)
        model = AbstractFramework(name, framework_in(self.database, answer).framework) if answer else self.model(name)
        return model.export(path or out)

    def cypher(
        self,
        query: str = "",
        parameters: Mapping[str, Any] | None = None,
        *,
        saved: str | None = None,
        write: bool = False,
        timeout: float = DEFAULT_SECONDS,
        out: File | None = None,
    ) -> Rows:
        """The rows of a Cypher query, as a list of dictionaries.

        Args:
            query: The query's text.
            parameters: The value of each `$name` in it.
            saved: The name of a saved query, to run instead.
            write: Whether the query may change the database.
            timeout: The seconds that it may take.
            out: A .csv, .tsv, .jsonl or .parquet file to write the result to as well.

        >>> with kb.connect() as base:
        ...     base.cypher("RETURN $n + 1 AS next", {"n": 1})[0]
        {'next': 2}
        """
        if isinstance(parameters, str):
            raise InputError(f"{option('parameters')} is a dictionary of names and values")
        if saved is not None:
            from kb.api.looking import saved_query

            query, parameters = saved_query(self.database, saved, parameters or {})
        seconds = Budget.start(timeout).seconds
        for name in self.database.reading(loads.unfinished):
            sentence = f"{quoted(name)} has an unfinished load: skip nodes whose load is above its published_load."
            warnings.warn(sentence, KbWarning, stacklevel=2)
        rows = Rows(queries.run(self.database, query, parameters or {}, write=write, seconds=seconds))
        return written(rows, out)

    def saved_queries(self) -> Rows:
        """The `name`, `parameters` and `question` of each query that `cypher` takes as `saved`.

        >>> with kb.connect() as base:
        ...     "coverage" in [query["name"] for query in base.saved_queries()]
        True
        """
        from kb.api.looking import saved_queries

        return saved_queries()

    def show(self, name: str, *, out: File | None = None) -> Shown:
        """A stored answer, or the graph of a model, to print or draw.

        Args:
            name: An answer's id, or a model's name.
            out: A .svg, .html, .dot or .graphml file to draw it in. A warning says what the picture leaves out.

        >>> with kb.connect() as base:
        ...     base.show(base.load("examples/surfer.scm").name, out="surfer.svg").model
        'surfer'
        """
        from kb.api.looking import show

        shown = show(self.database, self.browser_url, name)
        for sentence in shown.draw(out) if out else ():
            warnings.warn(sentence, KbWarning, stacklevel=2)
        return shown

    def browse(self, name: str | None = None, *, open: bool = True, favourites: File | None = None) -> str:
        """The link to Neo4j Browser on the dashboards, or on an answer.

        Args:
            name: An answer's id, or a model's name for its latest answer.
            open: Whether to open the link in a web browser.
            favourites: A file to write the saved queries to instead of opening it: .zip for Browser, .csv for Aura.

        >>> with kb.connect() as base:
        ...     "dbms=" in base.browse(open=False)
        True
        """
        import webbrowser

        from kb.api.looking import link

        url = link(self.database, self.browser_url, name)
        if favourites is not None:
            browser.write_favourites(favourites)
        elif open:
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
