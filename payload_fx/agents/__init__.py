"""What lets a model work on a payload: its three tools, and the loop that `Agent.run` runs with them."""

from payload_fx.agents.conversation import Run
from payload_fx.agents.tools import ToolResult, Tools, ToolSpec

__all__ = ["Run", "ToolResult", "ToolSpec", "Tools"]
