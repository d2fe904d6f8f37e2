import os

# Before any framework is imported, and for subprocesses too: no test may send a trace anywhere.
for prefix in ("LANGSMITH", "LANGCHAIN"):
    os.environ[f"{prefix}_TRACING"] = os.environ[f"{prefix}_TRACING_V2"] = "false"
os.environ["OTEL_SDK_DISABLED"] = "true"
os.environ["PYDANTIC_AI_NO_BANNER"] = "1"
