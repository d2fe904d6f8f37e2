"""The options that several commands share, and short ways to declare one. Plain `typer` does the rest."""

from typing import Annotated, TypeAlias

import typer

from payload_fx.cli.terminal import as_typed
from payload_fx.edits.rebase import OnConflict


def argument(shown_as: str, help: str, *, is_text: bool = False) -> object:
    """`is_text` is for the user's own words, which are UTF-8 in any locale. A file's name is not."""
    return typer.Argument(metavar=shown_as, help=help, parser=as_typed if is_text else None)


def option(usage: str, help: str, *, is_text: bool = False, least: int | None = None) -> object:
    """`usage` is the option as the help shows it, such as `--check` or `--at N`."""
    name, _, shown_as = usage.partition(" ")
    parser = as_typed if is_text else None
    return typer.Option(name, metavar=shown_as or None, help=help, parser=parser, min=least)


_READ = option("--read PATTERN", "What the agent may read, in place of --policy. Repeatable.", is_text=True)
_WRITE = option("--write PATTERN", "What it may write, in place of --policy. Repeatable.", is_text=True)
_SCOPE = option("--scope POINTER", "The place that the agent works in, in place of --policy.", is_text=True)
_AGENT = option("--agent NAME", "The agent. It picks one from a file that holds several.", is_text=True)
_ON_CONFLICT = option("--on-conflict", "What to do where someone else has changed the same place.")
_MERGE_TEXT = option("--merge-text", "Merge changes to different parts of a long text.")

PolicyFile: TypeAlias = Annotated[str | None, option("--policy FILE", "The policy, in JSON, TOML or YAML.")]
Agent: TypeAlias = Annotated[str | None, _AGENT]
Read: TypeAlias = Annotated[list[str] | None, _READ]
Write: TypeAlias = Annotated[list[str] | None, _WRITE]
Scope: TypeAlias = Annotated[str | None, _SCOPE]
Conflicts: TypeAlias = Annotated[OnConflict, _ON_CONFLICT]
MergeText: TypeAlias = Annotated[bool, _MERGE_TEXT]
