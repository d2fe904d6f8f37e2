"""Changes to JSON that leave it JSON. Changed bytes alone seldom get past the first reader."""

import copy
import json

_WORDS = [
    "",
    "__DELETE__",
    "-",
    "0",
    "1",
    "a",
    "id",
    "items",
    "tags",
    "/",
    "/items/0",
    "a.b",
    "[0]",
    "\ud800",
]
_VALUES = [None, True, 0, 1, -1, 1.5, 10**30, {}, [], [{}], [[]], *_WORDS]


def reshaped(data, random):
    """Raises `ValueError` if the bytes are not JSON."""
    root = [json.loads(data)]
    places = list(_places(root))
    holder, key = random.choice(places)
    other, other_key = random.choice(places)
    value = copy.deepcopy(random.choice([other[other_key], random.choice(_VALUES)]))
    word = random.choice([str(other_key), random.choice(_WORDS)])
    match random.randrange(5) if holder is not root else 0:
        case 0 | 1:
            holder[key] = value
        case 2:
            del holder[key]
        case 3:
            holder[key] = random.choice([[holder[key]], {word: holder[key]}, json.dumps(holder[key])])
        case _ if isinstance(holder, list):
            holder.insert(key, value)
        case _:
            holder[word] = value
    return json.dumps(root[0]).encode()


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
