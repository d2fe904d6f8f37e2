"""pydantic-ai: a payload that agents change through a toolset, or through their output."""

from payload_fx.integrations import require_extra

require_extra("pydantic-ai", "pydantic_ai")

from payload_fx.integrations.pydantic_ai._output import PayloadOutput  # noqa: E402
from payload_fx.integrations.pydantic_ai._shared import SharedPayload  # noqa: E402
from payload_fx.integrations.pydantic_ai._toolset import PayloadToolset  # noqa: E402

__all__ = ["PayloadOutput", "PayloadToolset", "SharedPayload"]
