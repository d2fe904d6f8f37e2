"""`pytest properties` is seeded and quick. Add `--hypothesis-profile=long` for 10,000 examples a law."""

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture.engine import ConjectureRunner

_patient = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.register_profile("quick", _patient, max_examples=100, derandomize=True)
settings.register_profile("identity", _patient, max_examples=100_000, derandomize=False, print_blob=True)
settings.register_profile("long", _patient, max_examples=10_000, derandomize=False, print_blob=True)


def pytest_configure(config):
    settings.load_profile(config.getoption("--hypothesis-profile", None) or "quick")


@pytest.fixture(scope="module")
def independent_examples():
    """Hypothesis spends most examples on near copies of the last one. Some laws need more variety."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ConjectureRunner, "generate_mutations_from", lambda *_: None, raising=False)
        yield
