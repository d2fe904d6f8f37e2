"""Realistic bugs, each with a repaired twin, by which `payload_fx.testing` is scored.

The cases were written from the manual alone, and committed before the harness saw any of the bugs.
The harness has since been improved with them in view, so they now serve as a regression test.
Do not change a case to suit the harness. A call sets only the options that describe its subject
(`form`, `like`, `may_see`), and none that tunes the search. Score with `python -m tests.bugs`.
"""
