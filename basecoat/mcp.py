"""The MCP server: six tools over one Workspace. What they recall is fenced, and every failure is a tool error."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from basecoat import __version__, mcp_arguments
from basecoat.delivery.fence import defuse, fence
from basecoat.errors import BasecoatError, UsageError
from basecoat.jobs.agent_requests import Proposed
from basecoat.model import CATEGORIES, SCOPES, TIERS, one_line
from basecoat.ranking import disclosure
from basecoat.workspace import Workspace

# Codex shows a model nothing but these, and only their first 250 characters.
INSTRUCTIONS = (
    "This team's memory: conventions, decisions, known fixes and past sessions. Call memory_search before unfamiliar "
    "work or on a puzzling error, and store_memory when corrected or when you learn something lasting."
)
PAGE = 24_000
_FILE_KINDS = ("memory", "rule", "agent", "skill", "doc")
_FILTERS = {"kind": "kinds", "scope": "scopes", "tier": "tiers", "category": "categories"}
_SCOPES = {"repository": "project", "user": "personal", "project": "project", "personal": "personal"}


class Tool(NamedTuple):
    description: str
    properties: dict[str, dict[str, Any]]
    required: Sequence[str] = ()
    reads_only: bool = False

    @property
    def schema(self) -> dict[str, Any]:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": self.properties, **required}


def _text(description: str = "", choices: Sequence[str] = ()) -> dict[str, Any]:
    described = {"type": "string", "description": description, "enum": list(choices)}
    return {key: value for key, value in described.items() if value}


_INTEGER = {"type": "integer"}
_FILES = {"type": "array", "items": _text(), "description": "Paths in play"}

TOOLS = {
    "memory_search": Tool(
        "Search the team's memories, rules, skills and docs. Use before unfamiliar work, or with an error's text. "
        "With only files, lists what applies to them.",
        {
            "query": _text(),
            "files": _FILES,
            "kind": _text(choices=_FILE_KINDS),
            "scope": _text(choices=SCOPES),
            "tier": _text(choices=[tier for tier in TIERS if tier != "L3"]),
            "category": _text(),
            "limit": _INTEGER,
        },
        reads_only=True,
    ),
    "session_search": Tool(
        "Search this user's past agent sessions: what was said, tried or decided.",
        {"query": _text(), "files": _FILES, "since": _text("Like 7d or 2027-01-31"), "limit": _INTEGER},
        ["query"],
        reads_only=True,
    ),
    "memory_get": Tool(
        "Read one search result whole, by id. A turn comes with those around it.",
        {"id": _text(), "offset": _INTEGER},
        ["id"],
        reads_only=True,
    ),
    "store_memory": Tool(
        "Save one lasting fact that the code does not make plain: a convention, decision, correction or fix. "
        "No secrets or task status.",
        {
            "subject": _text("Topic in a word or two, or domain:key"),
            "fact": _text("A sentence or two"),
            "citations": _text("Evidence, like src/a.py:12-15, b.ts:4"),
            "category": _text(choices=CATEGORIES),
            "scope": _text("user: private to this user", ("repository", "user")),
            "supersedes": _text("Id of a memory that this makes obsolete"),
            "reason": _text(),
        },
        ["subject", "fact"],
    ),
    "memory_update": Tool(
        "Correct a memory, or vote: up if it helped, down if it is wrong. "
        "A change to one that loads into sessions waits for a person.",
        {
            "id": _text(),
            "action": _text(choices=("replace", "remove", "upvote", "downvote")),
            "fact": _text("The new text"),
            "citations": _text(),
            "reason": _text(),
        },
        ["id", "action"],
    ),
    "pulse": Tool(
        "Update this session's note, which comes back after compaction and on resume. With no arguments, read it.",
        {"goal": _text(), "progress": _text(), "next_steps": _text()},
    ),
}


class Tools:
    """One connection's tools, each a method of the same name that returns the text for the model."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.connection = self.session = f"~{os.urandom(8).hex()}"

    @cached_property
    def ws(self) -> Workspace:
        """Opened on first use, so that outside a repository the host still starts, and the agent hears why."""
        return Workspace(self.path, max_age=1)

    def call(self, name: str, arguments: Mapping[str, Any], session: object = None) -> str:
        if name not in TOOLS:
            raise UsageError(f"{name!r} is not a tool; use one of {', '.join(TOOLS)}")
        self.session = session if session and isinstance(session, str) else self.connection
        method: Callable[..., str] = getattr(self, name)
        return method(**mcp_arguments.checked(TOOLS[name].properties, TOOLS[name].required, arguments))

    def memory_search(self, query: str = "", files: Sequence[str] = (), limit: int = 5, **filters: str) -> str:
        if not (query.strip() or files or filters):
            raise UsageError("give a query, files or a filter")
        lists = {_FILTERS[name]: mcp_arguments.listed(value) for name, value in filters.items()}
        return self._search("recalled", query, files=files, limit=limit, **{"kinds": _FILE_KINDS} | lists)

    def session_search(self, query: str, **options: Any) -> str:
        return self._search("session", query, tiers=["L3"], **options)

    def _search(self, fenced_as: str, query: str, files: Sequence[str] = (), **options: Any) -> str:
        paths = mcp_arguments.paths(self.ws.repo.root, files)
        result = self.ws.lookup(query, files=paths, session=self.session, plain=True, advise=False, **options)
        if not result["hits"]:
            return defuse(f"Nothing found.\n{disclosure.render(result)}".strip())
        is_cut = any(hit.get("more") for hit in result["hits"])
        text = fence(disclosure.render(result), fenced_as)
        return f"{text}\nSome are shortened: memory_get reads one." if is_cut else text

    def memory_get(self, id: str, offset: int = 0) -> str:
        shown = self.ws.agent_get(id, session=self.session)
        text = "\n".join(_described(shown))
        end = max(offset, 0) + PAGE
        rest = f"\nThere is more: call again with offset {end}." if len(text) > end else ""
        return fence(text[end - PAGE : end], "session" if shown.get("tier") == "L3" else "recalled") + rest

    def store_memory(
        self, fact: str, citations: str = "", scope: str = "project", supersedes: str = "", **options: str
    ) -> str:
        if scope.lower() not in _SCOPES:
            raise UsageError("`scope` must be repository or user; only a person shares a memory with the org")
        cite, remarks = mcp_arguments.citations(self.ws.repo.root, citations)
        older = mcp_arguments.listed(supersedes)
        result = self.ws.agent_remember(fact, cite=cite, scope=_SCOPES[scope.lower()], supersedes=older, **options)
        return _outcome(result, remarks)

    def memory_update(self, id: str, action: str, fact: str = "", citations: str = "", reason: str = "") -> str:
        if action.lower() != "replace" and (fact or citations):
            raise UsageError("`fact` and `citations` go with the action replace; explain any other in `reason`")
        if action.lower() == "upvote":
            self.ws.count([self.ws.agent_item(id)], session=self.session, how="helpful")
            return f"Counted a use of {id}."
        cite, remarks = mcp_arguments.citations(self.ws.repo.root, citations)
        return _outcome(self.ws.agent_change(id, action.lower(), text=fact, cite=cite, reason=reason), remarks)

    def pulse(self, **note: str) -> str:
        from basecoat.ladder import usage_log

        session = self.session
        if session == self.connection:
            session = os.environ.get("BASECOAT_SESSION") or usage_log.conversation(self.ws.repo, session)
        kept = self.ws.pulse(**note, session=session)
        lines = [f"{name}: {text}" for name, text in kept.items() if name in TOOLS["pulse"].properties and text]
        if not lines:
            return "This session has no pulse."
        return "Saved." if note else fence("\n".join(lines), "session")


def _described(shown: Mapping[str, Any]) -> list[str]:
    facts = [shown.get(name) for name in ("kind", "category", "time", "path")]
    lines = [f"{shown.get('tier')} {shown['id']} ({', '.join(str(fact) for fact in facts if fact)})"]
    for label, key in (("Cites", "citations"), ("Applies to", "apply_to"), ("Changed since", "stale_citations")):
        if shown.get(key):
            lines.append(f"{label}: {', '.join(shown[key])}")
    if shown.get("disputed"):
        lines.append(f"Disputed: {shown['disputed']}")
    if shown.get("kind") == "turn":
        turns = [*shown.get("before", ()), shown, *shown.get("after", ())]
    else:
        lines, turns = [*lines, "", shown["text"]], shown.get("events", ())
    # Indented, so that no line of a turn can pass for another speaker's.
    return lines + [f"{turn['role']}: " + "\n   ".join((turn["text"] or "").splitlines()) for turn in turns]


def _outcome(result: Proposed, remarks: Sequence[str]) -> str:
    from basecoat.authoring import pending

    said = {"created": "Stored as", "done": "Changed", "updated": "Added the evidence to"}
    outcome = f"{said.get(result['outcome'], 'Already known as')} {result['id']}."
    if result["change"]:
        outcome = pending.notice(result["change"])
    if remarks:
        outcome += f" Only files and URLs can be cited, so this was not kept: {defuse(one_line(', '.join(remarks)))}"
    return outcome


def serve(path: Path) -> None:
    """Answer on standard input and output until the host closes them."""
    import anyio
    from mcp import types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

    tools = Tools(path)

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=types.ToolAnnotations(**hints(name, tool)),
            )
            for name, tool in TOOLS.items()
        ]
        return types.ListToolsResult(tools=listed)

    def hints(name: str, tool: Tool) -> dict[str, Any]:
        if tool.reads_only:
            return {"read_only_hint": True}
        return {"destructive_hint": name == "memory_update", "open_world_hint": False}

    # Calls run one at a time on the event loop: most take less than a hand-over to a thread would.
    async def call_tool(context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            text, failed = tools.call(params.name, params.arguments or {}, (params.meta or {}).get("sessionId")), False
        except (BasecoatError, OSError) as error:
            text, failed = defuse(one_line(str(error), 1000)), True
        text = text.encode(errors="replace").decode()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)

    class Replies(anyio.AsyncFile[str]):
        """The SDK hands each write and each flush to a thread, which takes a fifth of a search's time."""

        async def write(self, text: Any) -> int:
            return self.wrapped.write(text)

        async def flush(self) -> None:
            self.wrapped.flush()

    async def run(replies: Replies) -> None:
        server = Server(
            "basecoat", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
        )
        server.middleware.clear()  # By default the SDK opens a telemetry span for every message.
        async with stdio_server(stdout=replies) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with suppress(KeyboardInterrupt), open(os.dup(1), "w", encoding="utf-8", newline="\n") as wire:
        os.dup2(2, 1)  # Whatever else is printed must miss the wire.
        anyio.run(run, Replies(wire))
