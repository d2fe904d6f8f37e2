import importlib
import sys

import pytest


@pytest.mark.parametrize(("package", "extra"), [("langgraph", "langgraph"), ("pydantic_ai", "pydantic-ai")])
def test_a_missing_extra_names_the_command_that_installs_it(monkeypatch, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"payload_fx.integrations.{package}", raising=False)
    with pytest.raises(ModuleNotFoundError) as raised:
        importlib.import_module(f"payload_fx.integrations.{package}")
    assert f"pip install '.[{extra}]'" in str(raised.value)
