"""Eight processes add to one ledger while they are killed at random points and started again.

    python -m tests.session.crashes STORE FOLDER [CHANGES_EACH]

A writer notes each change once it is acknowledged, and never sends a noted one again. So a lost change would
be missing at the end, and a retry that landed again would be there twice. Halfway, this prints `halfway`,
for a caller that wants to restart the database, and at the end the number of kills and of failed calls.
"""

import os
import random
import signal
import sys
import time
import traceback
from pathlib import Path

from payload_fx.session import Session
from tests.session.support import agent_of, operation

WRITERS = 8
PASSING = ("io_error", "ledger_busy")


def noted(folder, name):
    return (folder / name).stat().st_size if (folder / name).exists() else 0


def note(folder, name):
    with open(folder / name, "ab") as file:
        file.write(b".")


def until_done(folder, call):
    while (result := call()).value_or(None) is None:
        assert result.failure().code in PASSING, result
        note(folder, "failures")
        time.sleep(0.05)
    return result.unwrap()


def write(store, folder, name, changes):
    agent = agent_of(until_done(folder, lambda: Session.open({"log": []}, store)), name)
    for number in range(noted(folder, name), changes):
        token = f"{name} {number}"
        until_done(folder, agent.hand_off)
        reply = operation("append", "log", token)
        assert until_done(folder, lambda: agent.change(reply, request_id=token)).complete  # noqa: B023
        note(folder, name)


def spawn(*arguments):
    if pid := os.fork():
        return pid
    try:
        write(*arguments)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def main(store, folder, changes):
    # Each writer is forked, and should not spend its short life on imports.
    agent_of(Session.open({"log": []}).unwrap()).change(operation("append", "log", 0)).unwrap()
    if "://" in store:
        Session.open(store=store)
    names = [f"writer{n}" for n in range(WRITERS)]
    running = {name: spawn(store, folder, name, changes) for name in names}
    kills, last_kill, is_halfway, deadline = 0, 0, False, time.monotonic() + 120 + changes
    try:
        while running:
            assert time.monotonic() < deadline, "the writers are stuck"
            time.sleep(random.uniform(0, 0.02))
            done = sum(noted(folder, name) for name in names)
            if not is_halfway and done >= WRITERS * changes // 2:
                is_halfway = True
                print("halfway", flush=True)
            if done >= last_kill + 3:
                os.kill(running[random.choice(list(running))], signal.SIGKILL)
                last_kill = done
            for name, pid in list(running.items()):
                ended, status = os.waitpid(pid, os.WNOHANG)
                if ended:
                    del running[name]
                    assert os.waitstatus_to_exitcode(status) in (0, -signal.SIGKILL)
                if ended and status:
                    kills, running[name] = kills + 1, spawn(store, folder, name, changes)
    finally:
        for pid in running.values():
            os.kill(pid, signal.SIGKILL)
    print(kills, noted(folder, "failures"), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 100)
