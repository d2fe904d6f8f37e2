"""The package loads its parts on first use. Each test that counts modules needs a process of its own."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

import payload_fx as fx


def modules_after(script):
    command = [sys.executable, "-c", f"import sys\nimport payload_fx as fx\n{script}\nprint(*sys.modules)"]
    return set(subprocess.check_output(command, text=True).split())


def test_the_public_names_load_no_edge_package():
    loaded = modules_after("from payload_fx import *")
    assert "payload_fx.ledger" in loaded
    assert loaded.isdisjoint(
        ["cattrs", "filelock", "hypothesis", "jinja2", "jsonschema", "pydantic", "rich", "typer", "yaml"]
    )
    assert loaded.isdisjoint(["pydantic_core", "regex"])


def test_a_step_loads_only_what_it_uses():
    loaded = modules_after("fx.hand_back(fx.hand_off({}, {}).unwrap(), {}).unwrap().receipt")
    assert "payload_fx.access.gate" in loaded
    assert loaded.isdisjoint(f"payload_fx.{part}" for part in ("feedback", "ledger", "policy_tools"))


def test_type_checkers_see_the_names_that_are_there():
    declared = {
        alias.name: getattr(import_module(statement.module), alias.name)
        for statement in ast.walk(ast.parse(Path(fx.__file__).read_text(encoding="utf-8")))
        if isinstance(statement, ast.ImportFrom) and statement.module.startswith("payload_fx.")
        for alias in statement.names
    }
    assert declared == {name: getattr(fx, name) for name in fx.__all__}
    assert [name for name in dir(fx) if not name.startswith("__")] == sorted(declared)


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="module 'payload_fx' has no attribute 'hand_of'"):
        _ = fx.hand_of


def test_threads_can_all_be_first():
    script = """
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
sys.setswitchinterval(1e-5)
start = Barrier(len(fx.__all__))
def load(name):
    start.wait()
    return getattr(fx, name)
list(ThreadPoolExecutor(len(fx.__all__)).map(load, fx.__all__))
"""
    assert "payload_fx.feedback" in modules_after(script)


def test_no_modules_import_each_other():
    grimp = pytest.importorskip("grimp")
    graph = grimp.build_graph("payload_fx", cache_dir=None)
    # The package's own module names every public one for type checkers, and loads none of them.
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules - {"payload_fx"}}
    assert "payload_fx.turns" in TopologicalSorter(imports).static_order()
