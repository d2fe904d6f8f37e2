"""A second set of bugs and twins, written from the manual alone and committed before it was scored.

Only its witnesses run under pytest. The score means something only while the harness is not tuned to
these cases, and no case is changed to suit it. Score with `python -m tests.bugs --held-out`.
"""

from . import changes, leaks, teams

KINDS = {"leaks": leaks.CASES, "changes": changes.CASES, "teams": teams.CASES}
