"""One agent's tools as an MCP server. It needs the `mcp` extra."""

from collections.abc import Callable
from importlib.metadata import version

import anyio
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from payload_fx.agents.tools import CHANGE, Tools, ToolSpec, is_of_the_host
from payload_fx.problems import Problem


def server_for(tools: Tools, report: Callable[[Problem], None]) -> Server[object]:
    """`report` is told of each failure that is not the model's, such as a store that is down."""
    # A client may send calls at once, and an index means what the reads before it showed.
    in_order = anyio.Lock()

    async def list_tools(
        context: ServerRequestContext[object], request: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_tool(spec, tools.instructions) for spec in tools.specs])

    async def call_tool(
        context: ServerRequestContext[object], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        async with in_order:
            # Unlike asyncio's, this thread is waited for even if the client cancels the call.
            result = await anyio.to_thread.run_sync(tools.call, request.name, request.arguments)
        if result.problem and is_of_the_host(result.problem):
            report(result.problem)
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.is_error)

    return Server(
        "payload-fx", version=version("payload-fx"), on_list_tools=list_tools, on_call_tool=call_tool
    )


def _tool(spec: ToolSpec, instructions: str) -> types.Tool:
    """Many clients drop a server's own instructions, so these go with the tool that changes."""
    changes = spec.name == CHANGE
    return types.Tool(
        name=spec.name,
        description=f"{spec.description}\n{instructions}" if changes else spec.description,
        input_schema=spec.schema,
        annotations=types.ToolAnnotations(read_only_hint=not changes, open_world_hint=False),
    )


def serve(tools: Tools, report: Callable[[Problem], None]) -> None:
    """Serve on standard input and output, until the client closes them."""

    async def run() -> None:
        server = server_for(tools, report)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)
