"""The mutants of a source file.

mutmut's own runner passes over decorated functions and classes, so only its operators are used.
"""

import ast
import re
from typing import NamedTuple

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators


class Mutant(NamedTuple):
    function: str
    """The qualified name of the outermost function that holds it."""
    line: int
    statement: range
    """The lines of the statement that holds it. A test that reaches none of them cannot kill it."""
    start: int
    end: int
    text: str

    def applied_to(self, source):
        return source[: self.start] + self.text + source[self.end :]

    def shown_in(self, source):
        start = source.rfind("\n", 0, self.start) + 1
        end = source.find("\n", self.end)
        sides = source[start:end], source[start : self.start] + self.text + source[self.end : end]
        return [" ".join(side.split()) for side in sides]


def mutants_of(source):
    wrapper = MetadataWrapper(cst.parse_module(source))
    finder = _Finder(source, wrapper.module)
    wrapper.visit(finder)
    return finder.mutants


class _Finder(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, source, module):
        self.mutants = []
        self._module, self._holders = module, []
        self._line_starts = [0, 0, *(found.end() for found in re.finditer("\n", source))]
        self._statements = [
            range(node.lineno, node.end_lineno + 1)
            for node in ast.walk(ast.parse(source))
            if isinstance(node, ast.stmt)
        ]

    def on_visit(self, node):
        if isinstance(node, cst.ClassDef | cst.FunctionDef):
            self._holders.append(node)
        if isinstance(node, cst.Annotation | cst.Decorator | cst.Parameters):
            return False
        # mutmut leaves these two alone as well: their mutants only raise.
        if isinstance(node, cst.Call) and getattr(node.func, "value", None) in ("len", "isinstance"):
            return False
        if function := self._function():
            for kind, _, operator in mutation_operators:
                if isinstance(node, kind):
                    self.mutants += (self._mutant(function, node, changed) for changed in operator(node))
        return True

    def on_leave(self, original_node):
        if self._holders and self._holders[-1] is original_node:
            self._holders.pop()

    def _function(self):
        for depth, holder in enumerate(self._holders, start=1):
            if isinstance(holder, cst.FunctionDef):
                return ".".join(node.name.value for node in self._holders[:depth])
        return None

    def _mutant(self, function, node, changed):
        span = self.get_metadata(PositionProvider, node)
        start, end = (self._line_starts[place.line] + place.column for place in (span.start, span.end))
        text = self._module.code_for_node(changed)
        if isinstance(node, cst.Match):
            text = text.strip().replace("\n", "\n" + " " * span.start.column)
        statement = min((lines for lines in self._statements if span.start.line in lines), key=len)
        return Mutant(function, span.start.line, statement, start, end, text)
