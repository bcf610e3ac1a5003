"""The MCP server: the tools and the `learn` prompt, on standard input and output."""

import asyncio
import os
import stat
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from basecoat import __version__
from basecoat.delivery.fence import defuse
from basecoat.errors import BasecoatError
from basecoat.mcp import BATCHES, Tools
from basecoat.mcp_tools import INSTRUCTIONS, listing
from basecoat.model import one_line


def serve(path: Path) -> None:
    """Answer on standard input and output until the host closes them."""
    tools = Tools(path)

    # Calls run one at a time on the event loop: most take less than a hand-over to a thread would.
    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text = tools.call(params.name, params.arguments or {}, (params.meta or {}).get("sessionId"))
            failed = False
        except (BasecoatError, OSError) as error:
            text = defuse(one_line(str(error), 1000))
            failed = True
        text = text.encode(errors="replace").decode()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    async def run(requests: anyio.AsyncFile[str] | None, replies: anyio.AsyncFile[str]) -> None:
        server = Server(
            "basecoat",
            version=__version__,
            instructions=INSTRUCTIONS,
            on_list_tools=_list_tools,
            on_call_tool=call_tool,
            on_list_prompts=_list_prompts,
            on_get_prompt=_get_prompt,
        )
        server.middleware.clear()  # By default the SDK opens a telemetry span for every message.
        async with stdio_server(stdin=requests, stdout=replies) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with suppress(KeyboardInterrupt), open(os.dup(1), "w", encoding="utf-8", newline="\n") as wire:
        os.dup2(2, 1)  # Whatever else is printed must miss the wire.
        anyio.run(run, _piped_requests(wire.fileno()), _Replies(wire))


async def _list_tools(context: object, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in listing()])


async def _list_prompts(context: object, params: object) -> types.ListPromptsResult:
    source = types.PromptArgument(name="source", description="sessions, reviews or history")
    about = "Propose lessons from past sessions, code review or git history."
    return types.ListPromptsResult(prompts=[types.Prompt(name="learn", description=about, arguments=[source])])


async def _get_prompt(context: object, params: types.GetPromptRequestParams) -> types.GetPromptResult:
    id = f"learn/{(params.arguments or {}).get('source', '').strip().lower()}"
    text = f"Call basecoat's memory_get with the id `{id if id in BATCHES else 'learn'}`, and do as it says."
    content = types.TextContent(type="text", text=text)
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])


def _piped_requests(output: int) -> anyio.AsyncFile[str] | None:
    """Take over standard input if the event loop can watch it. With None, the SDK reads it in a thread."""
    mode = os.fstat(0).st_mode
    is_pipe = stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)
    # Watching makes it non-blocking, which would cut long replies short if they left by the same socket.
    if sys.platform == "win32" or not is_pipe or os.path.sameopenfile(0, output):
        return None
    wire = os.fdopen(os.dup(0), encoding="utf-8")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)  # No child process may read a request.
    return _Requests(wire)


class _Requests(anyio.AsyncFile[str]):
    """Reads on the event loop. The SDK reads each line in a thread, which takes a tenth of a search's time."""

    async def __aiter__(self) -> AsyncIterator[str]:
        reader = asyncio.StreamReader(limit=sys.maxsize)
        await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), self.wrapped)
        async for line in reader:
            yield line.decode(errors="replace")
        await anyio.wait_all_tasks_blocked()  # At the end of input the SDK drops the replies that are on their way.


class _Replies(anyio.AsyncFile[str]):
    """Writes at once. The SDK hands each write and flush to a thread, which takes a fifth of a search's time."""

    async def write(self, text: Any) -> int:
        return self.wrapped.write(text)

    async def flush(self) -> None:
        self.wrapped.flush()
