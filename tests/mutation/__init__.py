"""Mutation testing: mutmut's operators, swapped into a running test session. `.ci/mutants` runs it."""
