"""The parser's own messages, which quote the arguments that it cannot place."""

from typing import TYPE_CHECKING

from typer.core import TyperGroup

from payload_fx.store.urls import without_password

if TYPE_CHECKING:
    from typer._click import Context


class Commands(TyperGroup):
    """A misplaced argument may be a database's URL, whose password must not reach a log."""

    def invoke(self, ctx: "Context") -> object:
        try:
            return super().invoke(ctx)
        except Exception as error:
            # Which class a usage error has depends on Typer's version.
            if isinstance(message := vars(error).get("message"), str):
                vars(error)["message"] = without_password(message)
            raise
