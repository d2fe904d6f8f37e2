"""`pytest properties` is seeded and quick. Add `--hypothesis-profile=long` for 10,000 examples a law."""

from hypothesis import HealthCheck, settings

_patient = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.register_profile("quick", _patient, max_examples=100, derandomize=True)
settings.register_profile("identity", _patient, max_examples=100_000, derandomize=False, print_blob=True)
settings.register_profile("long", _patient, max_examples=10_000, derandomize=False, print_blob=True)


def pytest_configure(config):
    settings.load_profile(config.getoption("--hypothesis-profile", None) or "quick")
