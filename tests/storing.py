"""A model for the tests of the store, and ways to look at what it holds."""

import subprocess
import sys
from functools import partial

from kb.api import facts
from kb.loaders.clm import from_text
from kb.store import models
from kb.store.facts import loading
from kb.store.facts.source import StoredFacts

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


def add_facts(database, name, model, *sources, **options):
    return facts.add_facts(partial(loading.add, database, name), model, *sources, **options)


def view(database, name, model=MODEL, until=None):
    return StoredFacts(database, database.reading(lambda transaction: models.require(transaction, name)), model, until)


def cypher(database, text, **parameters):
    with database.session() as session:
        return session.run(text, parameters).values()


def killed_after_a_line(script, address, *words):
    """Run a script that reads the address and these words, and give the line that it printed before it was killed."""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdin.write(f"{address.uri} {address.username} {address.password} {' '.join(words)}\n".encode())
        child.stdin.flush()
        said = child.stdout.readline()
        child.kill()
    return said.strip()
