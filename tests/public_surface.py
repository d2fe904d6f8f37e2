"""The public surface as lines of text. `python -m tests.public_surface` writes them to the snapshot."""

import importlib
import inspect
import re
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args, get_origin

import attrs
import typer.main

import payload_fx
from payload_fx import ABSENT, cli
from payload_fx.problems import FailureCode, NoteCode

SNAPSHOT = Path(__file__).with_suffix(".txt")
SOURCE = Path(__file__).parent.parent / "payload_fx"
MODULES = [
    "payload_fx",
    "payload_fx.audit",
    "payload_fx.agents",
    "payload_fx.deciders",
    "payload_fx.session",
    "payload_fx.store",
    "payload_fx.testing",
    "payload_fx.integrations.langgraph",
    "payload_fx.integrations.pydantic_ai",
]
# One layer offers these to another, or a base class from elsewhere asks for them. The manual promises none.
INNER = {"derived", "is_on_item", "is_about", "is_loss", "cases", "check", "get_tools", "call_tool"}
PERSISTENT = {"JsonList", "JsonMap"}
MADE_BY_THE_LIBRARY = {"Agent", "Session", "Transaction"}


def is_ours(kind):
    return inspect.isclass(kind) and kind.__module__.startswith("payload_fx")


def within(annotation):
    yield annotation
    for part in get_args(annotation):
        yield from within(part)


def choices(annotation):
    """A type's literal values. The rest of it prints differently from one Python to the next."""
    if annotation in (payload_fx.ProblemCode, NoteCode):
        return ""  # They have sections of their own.
    literals = (part for part in within(annotation) if get_origin(part) is Literal)
    values = [str(value) for literal in literals for value in get_args(literal)]
    return f": {'|'.join(sorted(values))}" if values else ""


def shown(default):
    if default is ABSENT or default is None or isinstance(default, str | int | float | tuple):
        return repr(default)
    return f"{type(default).__name__}()" if attrs.has(type(default)) else "..."


def parameters(function):
    def plain(parameter):
        default = "" if parameter.default is parameter.empty else f"={shown(parameter.default)}"
        if parameter.kind is parameter.VAR_KEYWORD:
            options = (part for part in get_args(parameter.annotation) if is_ours(part))
            return f"**{parameter.name}" + "".join(f"[{' '.join(o.__annotations__)}]" for o in options)
        star = "*" if parameter.kind is parameter.VAR_POSITIONAL else ""
        return f"{star}{parameter.name}{choices(parameter.annotation)}{default}"

    parts = []
    for parameter in inspect.signature(function).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(part[0] == "*" for part in parts):
            parts.append("*")
        if parameter.name not in ("self", "cls"):
            parts += [plain(parameter), *(["/"] if parameter.kind is parameter.POSITIONAL_ONLY else [])]
    return f"({', '.join(parts)})"


def function_line(name, function):
    returned = inspect.signature(function).return_annotation
    gives_result = re.match(r"(returns\.result\.)?Result\b", str(returned))
    prefix = "async " if inspect.iscoroutinefunction(function) else ""
    return f"{prefix}{name}{parameters(function)}{' -> Result' if gives_result else ''}"


def class_lines(name, kind):
    if name in PERSISTENT:
        return [f"{name}{parameters(kind.__new__)}"]
    if issubclass(kind, dict | tuple):
        return [name, *(f"{name}.{key}" for key in kind.__annotations__)]
    fields = {field.name: field.type for field in attrs.fields(kind) if field.init} if attrs.has(kind) else {}
    is_built_by_users = name not in MADE_BY_THE_LIBRARY and not any(f[0] == "_" or f in INNER for f in fields)
    lines = [name + (parameters(kind) if is_built_by_users else "")]
    for member in sorted({*fields, *(key for base in kind.__mro__ if is_ours(base) for key in vars(base))}):
        value = inspect.getattr_static(kind, member, None)
        if member[0] == "_" or member in INNER or (name, member) == ("PayloadToolset", "id"):
            continue
        if member in fields:
            lines += [] if is_built_by_users else [f"{name}.{member}{choices(fields[member])}"]
        elif isinstance(value, property | cached_property) or not callable(getattr(kind, member)):
            lines.append(f"{name}.{member}")
        else:
            lines.append(function_line(f"{name}.{member}", getattr(kind, member)))
    return lines


def module_lines(module_name):
    module = importlib.import_module(module_name)
    exported = {name: getattr(module, name) for name in sorted(module.__all__)}
    pending, lines = list(exported.items()), []
    for name, value in pending:
        if inspect.isfunction(inspect.unwrap(value)):
            lines.append(function_line(name, value))
        elif is_ours(value):
            lines += class_lines(name, value)
            pending += [
                (kind.__name__, kind) for kind in records_inside(value) if kind not in dict(pending).values()
            ]
        else:
            lines.append(name + choices(value))
    return [f"__all__ = {' '.join(exported)}", *lines]


def records_inside(kind):
    """Records that have no public name, and that a user reaches through a field or a property."""
    types = [f.type for f in attrs.fields(kind) if f.name[0] != "_"] if attrs.has(kind) else []
    getters = (
        value.fget for key, value in vars(kind).items() if isinstance(value, property) and key[0] != "_"
    )
    types += [getter.__annotations__.get("return") for getter in getters]
    parts = (part for annotation in types for part in within(annotation))
    records = (part for part in parts if is_ours(part) and hasattr(part, "to_json"))
    return list(dict.fromkeys(record for record in records if record.__name__ not in payload_fx.__all__))


def codes():
    return {"problem codes": sorted(get_args(FailureCode)), "note codes": sorted(get_args(NoteCode))}


def command_lines(command=None, name="payload-fx"):
    command = command or typer.main.get_command(cli.app)
    if hasattr(command, "commands"):
        below = sorted(command.commands.items())
        return [line for word, sub in below for line in command_lines(sub, f"{name} {word}")]

    def usage(parameter):
        if parameter.param_type_name == "argument":
            word = parameter.name.upper() + ("..." if parameter.nargs == -1 else "")
            return word if parameter.required else f"[{word}]"
        flags = "/".join(sorted([*parameter.opts, *parameter.secondary_opts]))
        return flags if parameter.is_flag else f"{flags}="

    return [" ".join([name, *map(usage, command.params)])]


def section(title):
    if title in MODULES:
        return module_lines(title)
    return command_lines() if title == "commands" else codes()[title]


SECTIONS = [*MODULES, "problem codes", "note codes", "commands"]

if __name__ == "__main__":
    text = "\n".join("\n".join([f"# {title}", *section(title), ""]) for title in SECTIONS)
    SNAPSHOT.write_text(text, encoding="utf-8")
