import copy
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from payload_fx.problems import Refusal
from payload_fx.values import Limits, digest, dumps, equal, freeze, height, loads, thaw

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**29, 2**29))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from payload_fx.problems import Refusal
from payload_fx.values import Limits, freeze, loads

def doubled(wrap):
    data = 0
    for _ in range(100):
        data = wrap(data)
    return data

def long_cycle():
    data = [0] * 10**6
    data.append(data)
    return data

try:
    {attempt}
except Refusal as refusal:
    print(refusal.problem.code)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
@pytest.mark.parametrize(
    ("attempt", "code"),
    [
        ("loads('[' * 10**6 + ']' * 10**6)", "too_deep"),
        ("sys.setrecursionlimit(10**7); loads('{\"a\":' * 10**6)", "too_deep"),
        ("loads('[' * 129 + ']' * 129)", "too_deep"),
        ("loads('9' * 10**6)", "too_large"),
        ("loads('0.' + '9' * 10**6)", "too_large"),
        ("loads(bytes(2**28 + 1))", "too_large"),
        ("loads('[\"' + '\\\\\"' * (5 * 10**6))", "bad_json"),
        ("loads(\"['\" + ', ' * (5 * 10**6))", "bad_json"),
        ("freeze([1 << 10**7])", "too_large"),
        ("freeze(doubled(lambda it: [it, it]))", "too_large"),
        ("freeze(doubled(lambda it: (it, it)))", "too_large"),
        ("freeze(doubled(lambda it: {'a': it, 'b': it}))", "too_large"),
        ("doubled(lambda it: freeze([it, it]))", "too_large"),
        ("freeze(['é' * 10**7] * 10**6)", "too_large"),
        ("freeze([[0] * 10**5] * 10**5)", "too_large"),
        ("loads('[1, 0.5, ' + '9' * 5000 + ']', Limits(digits=sys.maxsize)); print('read')", "read"),
        ("freeze(long_cycle())", "not_json"),
    ],
)
def test_refusals_fit_under_a_cap_on_memory_and_time(attempt, code):
    command = [sys.executable, "-X", "utf8", "-"]
    script = CAPPED.format(attempt=attempt).encode()
    done = subprocess.run(command, input=script, capture_output=True, cwd=Path(__file__).parents[2])
    assert (done.stdout.decode().strip(), done.stderr) == (code, b"")


@pytest.mark.parametrize(
    "wrap",
    [
        lambda it: [it],
        lambda it: {"a": it},
        lambda it: (it,),
        lambda it: [it, *range(300)],
        lambda it: {"a": it, **dict.fromkeys(map(str, range(300)))},
    ],
)
def test_everything_works_just_inside_the_limits(wrap):
    data = 10**4000 - 1
    for _ in range(128):
        data = wrap(data)
    value = freeze(data)
    unpickled, reread = pickle.loads(pickle.dumps(value)), loads(dumps(value, indent=0))
    assert height(unpickled) == 128
    assert equal(value, unpickled)
    assert value == reread == thaw(value) == copy.deepcopy(value)
    assert hash(value) == hash(reread)
    assert digest(value) == digest(reread)
    assert "9" * 4000 in repr(value)


@pytest.mark.parametrize("depth", [0, -1, "3", None])
def test_a_limit_is_a_positive_integer(depth):
    with pytest.raises((TypeError, ValueError), match="depth"):
        Limits(depth=depth)


@pytest.mark.parametrize("digits", [1, 39, 40, 41, 4000])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_widest_integer_is_taken_and_the_next_is_not(digits, sign):
    widest, limits = sign * (10**digits - 1), Limits(digits=digits)
    assert freeze([widest], limits)[0] == freeze(widest, limits) == widest
    with pytest.raises(Refusal, match="too_large"):
        freeze([widest + sign], limits)
