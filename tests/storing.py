"""A model for the tests of the store, and ways to look at what it holds."""

from kb.loaders.clm import from_text
from kb.store import models
from kb.store.facts import StoredFacts

MODEL = from_text("""
    logged Alert(Service, Kind, Time)
    logged Deploy(Service, Time)
    Fault(Service, Time)
    Quiet(Time)
    Calls(Service, Service)
    0.1: Alert(S, K, T)
    0.1: Deploy(S, T)
    0.1: Fault(S, T)
    0.1: Quiet(T)
""")


def view(database, name, model=MODEL, until=None):
    return StoredFacts(database, database.reading(lambda transaction: models.require(transaction, name)), model, until)


def cypher(database, text, **parameters):
    with database.session() as session:
        return session.run(text, parameters).values()
