import json
import os
import subprocess
import sys
import uuid

import pytest

import payload_fx as fx
from tests.integrations.samples import PAYLOAD, WIDE

pytest.importorskip("langgraph", reason="needs the langgraph extra")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, tmp_path):
    pytest.importorskip(
        f"langgraph.checkpoint.{request.param}", reason=f"needs the {request.param} checkpointer"
    )
    if request.param == "sqlite":
        return str(tmp_path / "threads.db")
    return os.environ.get("PAYLOAD_FX_POSTGRES_URL") or pytest.skip("PAYLOAD_FX_POSTGRES_URL is not set")


def in_a_process(*arguments):
    command = [sys.executable, "-m", "tests.integrations.graphs", *arguments]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=120).stdout)


def test_one_process_pauses_and_another_resumes(database):
    thread = uuid.uuid4().hex
    paused = in_a_process(database, thread)
    [question] = paused["asked"][0]["questions"]
    assert (question["path"], paused["drafted"]) == ("summary", ["editor"])
    assert paused["payload"] == {**PAYLOAD, "id": WIDE}

    done = in_a_process(database, thread, json.dumps({question["id"]: False}))
    assert done["payload"] == {**PAYLOAD, "id": WIDE, "notes": ["edited", [-WIDE, "\0"]]}
    assert done["drafted"] == done["asked"] == done["inbox"] == []
    assert fx.verify(done["ledger"], rejudge=True).unwrap().length == 3
    assert fx.thaw(fx.Ledger.from_json(done["ledger"]).unwrap().payload) == done["payload"]
