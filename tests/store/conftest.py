from tests.store.places import KINDS, fixture_of

where = fixture_of(KINDS)
