import tests.integrations.conftest  # noqa: F401  (it turns the frameworks' tracing off)
