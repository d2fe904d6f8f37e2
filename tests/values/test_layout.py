import ast
from graphlib import TopologicalSorter
from pathlib import Path

from payload_fx import values


def test_no_module_imports_itself_through_others():
    """Imports inside functions, and those for type checkers, count too."""

    def imported_by(file):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)

    graph = {
        f"payload_fx.values.{file.stem}".removesuffix(".__init__"): set(imported_by(file))
        for file in Path(values.__file__).parent.glob("*.py")
    }
    TopologicalSorter(graph).prepare()
