"""Everything public has a docstring, every public function has an example, and the examples run."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import get_args

import pytest

import payload_fx as fx
import tests.integrations.conftest  # noqa: F401 (it turns tracing off before an example loads a framework)
from payload_fx.problems import FailureCode
from tests.public_surface import INNER, MODULES, is_ours, records_inside

ROOT = Path(__file__).parent.parent
WITH_EXAMPLES = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted((ROOT / "payload_fx").rglob("*.py"))
    if b">>> " in file.read_bytes()
]


def is_function(value):
    return inspect.isfunction(inspect.unwrap(value)) and value.__module__.startswith("payload_fx")


def members_of(kind):
    """The methods and properties that the library gives a class, as plain functions."""
    for name in dir(kind):
        member = inspect.getattr_static(kind, name, None)
        function = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
        if name[0] != "_" and name not in INNER and is_function(function):
            yield function


def public(module_name):
    """A module's functions and classes, the records inside those classes, and the members of both."""
    module = import_module(module_name)
    exported = [getattr(module, name) for name in module.__all__]
    functions, classes = list(filter(is_function, exported)), list(filter(is_ours, exported))
    for kind in classes:
        classes += [record for record in records_inside(kind) if record not in classes]
    return functions, classes, [member for kind in classes for member in members_of(kind)]


def own_docstring(value):
    """A class does not inherit `__doc__`, but a named tuple makes one up from its fields."""
    text = value.__doc__ or ""
    return "" if text.startswith(f"{value.__name__}(") else text.strip()


def examples_in(module_name):
    return doctest.DocTestFinder().find(import_module(module_name), extraglobs={"fx": fx})


@pytest.mark.parametrize("module_name", MODULES)
def test_everything_public_has_a_docstring_of_its_own(module_name):
    functions, classes, members = public(module_name)
    assert functions or classes
    assert {
        value.__qualname__ for value in (*functions, *classes, *members) if not own_docstring(value)
    } == set()


@pytest.mark.parametrize("module_name", MODULES)
def test_every_public_function_has_an_example_that_uses_it(module_name):
    def is_shown(function):
        examples = doctest.DocTestParser().get_examples(own_docstring(function))
        return any(re.search(rf"\b{function.__name__}\b", example.source) for example in examples)

    functions, _, _ = public(module_name)
    assert [function.__name__ for function in functions if not is_shown(function)] == []


@pytest.mark.parametrize("module_name", MODULES)
def test_doctest_finds_every_public_example(module_name):
    """It passes over, in silence, a function whose decorator hides the module that it came from."""
    shown = [value for group in public(module_name) for value in group if ">>> " in own_docstring(value)]
    homes = {value.__module__ for value in shown}.intersection(WITH_EXAMPLES)
    found = {test.name for home in homes for test in examples_in(home) if test.examples}
    assert {f"{value.__module__}.{value.__qualname__}" for value in shown} - found == set()


@pytest.mark.parametrize("module_name", MODULES)
def test_the_failures_that_docstrings_name_are_problem_codes(module_name):
    text = " ".join(
        " ".join(own_docstring(value).split()) for group in public(module_name) for value in group
    )
    sentences = " ".join(re.findall(r"\bfails [^.]+", text))
    lists = re.findall(r"\bwith ((?:`\w+`(?:, | or )?)+)", sentences)
    assert set(re.findall(r"\w+_\w+", " ".join(lists))) - set(get_args(FailureCode)) == set()


@pytest.mark.parametrize("module_name", WITH_EXAMPLES)
def test_the_examples_run(module_name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tests = examples_in(module_name)
    runner = doctest.DocTestRunner(verbose=False)
    results = [runner.run(test) for test in tests]
    assert sum(result.attempted for result in results) == sum(len(test.examples) for test in tests) > 0
    assert not any(result.failed for result in results)
