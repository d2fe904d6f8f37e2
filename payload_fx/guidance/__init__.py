"""What a model is told about a reply form, and edits in the form that other tools read."""

from payload_fx.guidance.export import to_json_patch
from payload_fx.guidance.prompts import instructions
from payload_fx.guidance.tools import tool_schema

__all__ = ["instructions", "to_json_patch", "tool_schema"]
