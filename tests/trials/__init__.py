"""A real model on twenty small tasks, outside CI. `python -m tests.trials --help` says how to run it."""
