"""The bound on the work of checking one value against a schema."""

from payload_fx.problems import Refusal
from payload_fx.values import Json, JsonList, JsonMap

BASE_STEPS = 500_000
STEPS_PER_VALUE = 100
CHARACTERS_PER_VALUE = 100
"""This many characters of text earn as many steps as one more value does."""


class Budget:
    """Counts steps. The allowance grows with the value, so size alone never fails a check."""

    def __init__(self, value: Json) -> None:
        self.spent = 0
        self._value, self._allowed = value, BASE_STEPS
        self._is_measured = False

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent <= self._allowed:
            return
        # Few checks get this far, so the others are spared a walk of the whole value.
        if not self._is_measured:
            self._is_measured = True
            self._allowed += STEPS_PER_VALUE * _count_values(self._value)
        if self.spent > self._allowed:
            # The allowance itself is not named, since it would tell the size of hidden content.
            bound = f"{BASE_STEPS:,} steps and {STEPS_PER_VALUE} for each value"
            raise too_complex(f"it takes more than {bound}; send less, or simplify the schema")


def too_complex(cause: str) -> Refusal:
    heading = "the reply was not applied, since the result could not be checked against the schema"
    return Refusal("too_complex", f"{heading}: {cause}")


def _count_values(root: Json) -> int:
    values = characters = 0
    waiting = [root]
    while waiting:
        value = waiting.pop()
        values += 1
        if isinstance(value, str):
            characters += len(value)
        elif isinstance(value, JsonMap):
            characters += sum(map(len, value))
            waiting.extend(value.values())
        elif isinstance(value, JsonList):
            waiting.extend(value)
    return values + characters // CHARACTERS_PER_VALUE
