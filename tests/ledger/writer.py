"""A writer process, which prints each append once it is acknowledged."""

import resource
import sys
import time
from functools import partial

from returns.result import Failure

from payload_fx.store import LedgerFile
from tests.ledger.support import answer


def main(path, name, count, padding=0, size_limit=None):
    file = LedgerFile(path)
    policy, seen = {"agent": name, "read": ["*"], "write": ["log:add"]}, {"log": []}
    if size_limit is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(size_limit), int(size_limit)))
    print("ready", flush=True)
    sys.stdin.readline()
    for number in range(int(count)):
        reply = {"newElements": {"log": [f"{name}-{number}"]}, "reasoning": "." * int(padding)}
        decide = partial(answer, reply=reply, handed=seen, **policy)
        result = file.append(decide, start={"log": []})
        if isinstance(result, Failure):
            sys.exit(result.failure().code)
        print(f"{name}-{number}", flush=True)
        # It works from what it last saw, so its next reply is stale whenever another writer comes between.
        seen = result.unwrap()[1].payload
        time.sleep(0.002)


if __name__ == "__main__":
    main(*sys.argv[1:])
