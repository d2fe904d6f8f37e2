"""The release's pickles load in a process that has not imported payload_fx, and can be used."""

import subprocess
import sys

import pytest

from tests.release.stored import FIXTURES

NEEDS = {
    "langgraph": "langgraph",
    "pydantic_ai": "pydantic_ai",
    "names": "hypothesis",
    "doubles": "hypothesis",
    "intent_broken": "hypothesis",
}
LOAD_AND_USE = """
import importlib.util, pathlib, pickle, sys

# A pickled ledger names pyrsistent's C extension, which is not built for every Python.
if not importlib.util.find_spec("pvectorc"):
    sys.modules["pvectorc"] = importlib.import_module("pyrsistent")

file = pathlib.Path(sys.argv[1])
assert "payload_fx" not in sys.modules
loaded = pickle.loads(file.read_bytes())

from tests.release import pickle_uses

getattr(pickle_uses, file.stem)(loaded)
"""


@pytest.mark.parametrize("file", sorted((FIXTURES / "pickles").iterdir()), ids=lambda file: file.stem)
def test_a_pickle_loads_in_a_fresh_process(file, tmp_path):
    if file.stem in NEEDS:
        pytest.importorskip(NEEDS[file.stem])
    done = subprocess.run(
        [sys.executable, "-c", LOAD_AND_USE, file], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
