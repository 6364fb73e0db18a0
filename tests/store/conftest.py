from contextlib import closing

import pytest

from kb.store import clms, models, schema
from kb.store.database import Database
from kb.store.dropping import drop


@pytest.fixture(scope="module")
def database(address):
    with closing(Database(address.uri, (address.username, address.password))) as opened:
        schema.prepare(opened)
        yield opened


@pytest.fixture
def stored(database, name, request):
    """The name under which the test module's MODEL is stored."""
    models.save(database, name, clms.content(name, request.module.MODEL), "test", replace=False)
    yield name
    drop(database, name)
