"""The benchmark: `python -m tests.benchmarks`. It is no part of the test run."""
