import pytest

from payload_fx.store import open_store
from tests.store.places import KINDS, fixture_of

where = fixture_of(KINDS)


@pytest.fixture
def store(where):
    """Sessions on one store share nothing but its lines, as processes do."""
    store = open_store(where).unwrap()
    yield store
    store.close()
