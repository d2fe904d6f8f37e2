"""LangGraph: `guard` gives a node only its view, and `gate` merges the replies."""

from payload_fx.integrations import require_extra

require_extra("langgraph", "langgraph", "langchain_core")

from payload_fx.integrations.langgraph._gate import gate  # noqa: E402
from payload_fx.integrations.langgraph._guard import Brief, guard, send  # noqa: E402
from payload_fx.integrations.langgraph._state import PayloadState, pack, unpack  # noqa: E402

__all__ = ["Brief", "PayloadState", "gate", "guard", "pack", "send", "unpack"]
