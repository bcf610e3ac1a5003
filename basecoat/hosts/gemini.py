"""Gemini CLI."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from basecoat.events import CANCELLED, Event
from basecoat.hosts import entries
from basecoat.hosts.entries import Entry
from basecoat.hosts.instructions import Tree, down_to, listed_in
from basecoat.hosts.record import Host, Json
from basecoat.hosts.tool_calls import stopped, text_of
from basecoat.hosts.transcripts import Reader, Record, home

_EVENTS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "pre-tool",
    "AfterTool": "tool",
    "PreCompress": "compact",
    "AfterAgent": "stop",
    "SessionEnd": "end",
}
# With the trigger "auto" it fires before every model call, whether or not anything is compressed.
_MATCHERS = {"PreCompress": "manual"}
_GUARDED_TOOLS = "^(run_shell_command|replace|write_file)$"
_SETTINGS = ".gemini/settings.json"
_HELD_MESSAGES = 100


def _entries() -> list[Entry]:
    command = entries.in_any_shell(entries.hook_command("gemini"))
    handler = entries.handler(command) | {"timeout": entries.SECONDS * 1000, "name": "basecoat"}
    groups: Json = {event: {"hooks": [handler]} for event in _EVENTS}
    for event, matcher in _MATCHERS.items():
        groups[event] = {"matcher": matcher, "hooks": [handler]}
    command = entries.never_failing(entries.pre_tool_command("gemini"))
    pre_tool = handler | {"command": command, "timeout": entries.PRE_TOOL_SECONDS * 1000}
    groups["BeforeTool"] = {"matcher": _GUARDED_TOOLS, "hooks": [pre_tool]}
    hooks = [entries.hook(_SETTINGS, event, group) for event, group in groups.items()]
    return [*hooks, Entry(_SETTINGS, ("mcpServers", "basecoat"), entries.server(), {})]


def _loads(tree: Tree, folder: str) -> tuple[str, ...]:
    users = listed_in(tree.user_text(home("GEMINI_CLI_HOME") / _SETTINGS), "context", "fileName")
    names = listed_in(tree.text(_SETTINGS), "context", "fileName") or users or ["GEMINI.md"]
    return tree.with_imports(path for name in names for path in down_to(folder, name))


class Transcript(Reader):
    """Reads Gemini's chats. A message is written again when it changes, so the latest wait until the file ends."""

    host = "gemini"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._latest: dict[str, list[Event]] = {}
        for folder in path.parents[1:3]:
            with suppress(OSError, ValueError):
                self.enter((folder / ".project_root").read_text("utf-8").strip())

    @staticmethod
    def recognises(record: Record) -> bool:
        return "projectHash" in record or "$set" in record or record.get("type") == "gemini"

    def feed(self, record: Record) -> Iterable[Event]:
        if "projectHash" in record:
            self.subagent = record.get("kind") == "subagent"
            nested = self.subagent and self.path.parent.parent.name == "chats"
            self.session = self.path.parent.name if nested else record["sessionId"]
        # `$patch` and `$rewindTo` change what the model is shown, not what happened.
        for message in record.get("messages") or (record.get("$set") or {}).get("messages") or (record,):
            events = list(self._events(message)) if message.get("type") in ("user", "gemini") else []
            if events:
                self._latest[message["id"]] = events
        settled = list(islice(self._latest, max(len(self._latest) - _HELD_MESSAGES, 0)))
        return [event for id in settled for event in self._latest.pop(id)]

    def _events(self, message: Record) -> Iterator[Event]:
        id, time, content = message["id"], message["timestamp"], message.get("content")
        if isinstance(content, list):
            content = [part for part in content if "text" in part]
        yield from self.message(id, time, "user" if message["type"] == "user" else "assistant", text_of(content))
        for at, call in enumerate(message.get("toolCalls") or ()):
            if call.get("status") in ("success", "error", "cancelled"):
                self.called(call["id"], call["name"], call.get("args") or {})
                ok = call["status"] == "success"
                event = self.returned(f"{id}.{at}", call.get("timestamp") or time, call["id"], call.get("result"), ok)
                yield stopped(event, event.mark or CANCELLED) if call["status"] == "cancelled" else event

    def finish(self) -> Iterable[Event]:
        return (event for events in self._latest.values() for event in events)


HOST = Host(
    name="gemini",
    title="Gemini CLI",
    programs=("gemini",),
    folder=".gemini",
    session_variable="GEMINI_SESSION_ID",
    agent_variables=("GEMINI_CLI",),
    entries=_entries,
    inherits=False,
    approval="start at the root or where you ran `install`, trust the folder, and accept the project's hooks",
    loads=_loads,
    root_files=("GEMINI.md",),
    descends=True,
    rules="GEMINI.md",
    events=_EVENTS,
    matchers=tuple(_MATCHERS.items()),
    sent=lambda route, payload: route == "gemini" and "timestamp" in payload,
    forgets=("start", "prompt"),
    hold=lambda event, reason: {"decision": "deny", "reason": reason},
    deny=lambda reason: {"decision": "deny", "reason": reason},
    cap=50_000,
    reader=Transcript,
    transcripts=lambda: (home("GEMINI_CLI_HOME") / ".gemini").glob("tmp/*/chats/**/*.json*"),
)
