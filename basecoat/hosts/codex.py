"""Codex CLI. It reads files by shell commands, edits them by patches, and tells a hook no exit status."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from basecoat import state
from basecoat.events import REFUSED, Event
from basecoat.hosts import entries
from basecoat.hosts.entries import Entry
from basecoat.hosts.instructions import Tree, down_to
from basecoat.hosts.record import Host, Json
from basecoat.hosts.tool_calls import stopped, text_of
from basecoat.hosts.transcripts import Reader, Record, home

_EVENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "pre-tool",
    "PostToolUse": "tool",
    "Stop": "stop",
    "SessionEnd": "end",
}
_SECONDS = {"PreToolUse": entries.PRE_TOOL_SECONDS, "SessionEnd": 3}
_GUARDED_TOOLS = "Bash|apply_patch"
# Codex gives a server only the variables that are named.
_VARIABLES = ["BASECOAT_HOME", "BASECOAT_PRIVACY", "BASECOAT_RECORD", "BASECOAT_SESSION", "CI", "XDG_DATA_HOME"]
_ROLES = {"UserMessage": "user", "user_message": "user", "AgentMessage": "assistant", "agent_message": "assistant"}


def _entries() -> list[Entry]:
    hooks = []
    for event in _EVENTS:
        command = entries.hook_command("codex")
        group: Json = {}
        if event == "PreToolUse":
            command = entries.pre_tool_command("codex")
            group["matcher"] = _GUARDED_TOOLS
        handler = entries.handler(command, _SECONDS.get(event, entries.SECONDS))
        handler["commandWindows"] = entries.in_any_shell(command)
        hooks.append(entries.hook(".codex/hooks.json", event, group | {"hooks": [handler]}))
    server = entries.server() | {"env_vars": _VARIABLES}
    return [*hooks, Entry(".codex/config.toml", ("mcp_servers", "basecoat"), server, {})]


def _loads(tree: Tree, folder: str) -> tuple[str, ...]:
    pairs = zip(down_to(folder, "AGENTS.override.md"), down_to(folder, "AGENTS.md"), strict=True)
    return tuple(override if tree.has(override) else plain for override, plain in pairs)


def _transcripts() -> Iterator[Path]:
    for folder in ("sessions", "archived_sessions"):
        yield from home("CODEX_HOME", ".codex").glob(f"{folder}/**/rollout-*.jsonl*")


class Transcript(Reader):
    """Reads a Codex rollout. That tells most things twice, as an item and in an older form; the first is taken."""

    host = "codex"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._turn = ""
        self._is_reviewer = False
        self._said = ("", "")
        self._done: set[str] = set()

    @staticmethod
    def recognises(record: Record) -> bool:
        return "payload" in record and "type" in record

    def feed(self, record: Record) -> Iterator[Event]:
        family, payload = record.get("type"), record.get("payload")
        if family not in ("session_meta", "turn_context", "event_msg", "response_item") or not payload:
            return
        self._turn = payload.get("turn_id") or self._turn
        kind = str(payload.get("type"))
        # A fork also holds its parent's header.
        if family == "session_meta" and not self.cwd:
            self.session = payload.get("session_id") or payload["id"]
            source = payload.get("source")
            self.subagent = isinstance(source, dict) and "subagent" in source
            # The model that approves calls in the user's place only quotes the conversation and rates it.
            self._is_reviewer = self.subagent and "guardian" in str(source)
        if family in ("session_meta", "turn_context"):
            self.enter(payload.get("cwd"))
        elif self._is_reviewer:
            return
        elif kind == "turn_aborted" and payload.get("reason") == "interrupted":
            yield from self.interrupted(state.key(record["timestamp"] + kind), record["timestamp"])
        elif kind == "exec_command_end":
            # For a command that outlasts its call, only this tells how it ended.
            ended = payload | {"type": "CommandExecution", "id": payload["call_id"]}
            yield from self._item(ended, record["timestamp"])
        elif kind == "item_completed":
            yield from self._item(payload["item"], record["timestamp"])
        elif kind in _ROLES and family == "event_msg":
            text, time = payload["message"], record["timestamp"]
            yield from self._message(state.key(time + text), time, kind, text)
        elif kind in ("function_call", "custom_tool_call"):
            name = "__".join(filter(None, (payload.get("namespace"), payload["name"])))
            self.called(payload["call_id"], name, payload.get("arguments") or payload.get("input") or {})
        elif kind in ("function_call_output", "custom_tool_call_output"):
            output, ok = text_of(payload["output"]), None
            if output.startswith('{"output"'):
                wrapped = json.loads(output)
                output, ok = wrapped["output"], not wrapped.get("metadata", {}).get("exit_code")
            if "Process running with" not in output[:300]:
                yield from self._result(payload["call_id"], record["timestamp"], output, ok)

    def _item(self, item: Record, time: str) -> Iterator[Event]:
        kind = item.get("type")
        ok = item.get("status", "completed") == "completed" and not item.get("exit_code")
        if kind in _ROLES:
            yield from self._message(item["id"], time, kind, text_of(item["content"]))
            return
        if kind == "CommandExecution":
            tool, arguments, output = "exec_command", {"command": item["command"]}, item.get("aggregated_output")
        elif kind == "FileChange":
            tool, arguments, output = "apply_patch", {"paths": list(item["changes"])}, item.get("stderr")
        elif kind == "McpToolCall":
            tool, arguments = f"mcp__{item['server']}__{item['tool']}", item.get("arguments") or {}
            output = item.get("error") or item.get("result")
        else:
            return
        self.called(item["id"], tool, arguments)
        read = [part["path"] for part in item.get("parsed_cmd") or () if part.get("type") == "read" and "path" in part]
        folder = item["cwd"] if os.path.isabs(item.get("cwd") or "") else self.cwd
        for event in self._result(item["id"], time, output, ok):
            event = event._replace(files=event.files + tuple(os.path.join(folder, path) for path in read))
            yield stopped(event, REFUSED) if item.get("status") == "declined" else event

    def _message(self, id: str, time: str, kind: str, text: str) -> Iterator[Event]:
        last_kind, last_text = self._said
        self._said = (kind, text)
        if text == last_text and kind != last_kind and _ROLES[kind] == _ROLES.get(last_kind):
            self._said = ("", "")
        else:
            yield from self.message(self._unique(id), time, _ROLES[kind], text)

    def _result(self, call: str, time: str, output: object, ok: bool | None) -> Iterator[Event]:
        event = self.returned(self._unique(call), time, call, output, ok, sure=ok is not None)
        # What `write_stdin` returns is more output of a command that is not named there.
        if event.id not in self._done and event.tool != "write_stdin":
            self._done.add(event.id)
            yield event

    def _unique(self, id: str) -> str:
        """Return an id made unique by its turn, since some providers count from 1 in every conversation."""
        return id if len(id) >= 32 or not self._turn else f"{self._turn}.{id}"


HOST = Host(
    name="codex",
    title="Codex",
    programs=("codex",),
    folder=".codex",
    session_variable="CODEX_THREAD_ID",
    agent_variables=("CODEX_SANDBOX",),
    entries=_entries,
    approval="trust this project, and approve the hooks with /hooks; until then it skips them",
    adds_server="codex mcp add",
    loads=_loads,
    root_files=("AGENTS.md",),
    instruction_bytes=32 * 1024,
    overrides={"AGENTS.md": "AGENTS.override.md"},
    rules="AGENTS.md",
    events=_EVENTS,
    sent=lambda route, payload: route == "codex" and "turn_id" in payload,
    exit_codes=False,
    reader=Transcript,
    transcripts=_transcripts,
)
