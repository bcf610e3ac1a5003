"""Codex: a rollout tells most things twice, as an item and in an older form. Whichever comes first is taken."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from basecoat.events import Event
from basecoat.hosts.tool_calls import text_of
from basecoat.sessions import layout
from basecoat.sessions.transcripts.base import Reader, Record, home

_ROLES = {"UserMessage": "user", "user_message": "user", "AgentMessage": "assistant", "agent_message": "assistant"}


class Codex(Reader):
    host = "codex"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._turn = ""
        self._said = ("", "")
        self._done: set[str] = set()

    @staticmethod
    def recognises(record: Record) -> bool:
        return "payload" in record and "type" in record

    @staticmethod
    def find() -> Iterator[Path]:
        for folder in ("sessions", "archived_sessions"):
            yield from home("CODEX_HOME", ".codex").glob(f"{folder}/**/rollout-*.jsonl")

    def feed(self, record: Record) -> Iterator[Event]:
        family, payload = record.get("type"), record.get("payload")
        if family not in ("session_meta", "turn_context", "event_msg", "response_item") or not payload:
            return
        self._turn = payload.get("turn_id") or self._turn
        kind = str(payload.get("type"))
        # A fork also holds its parent's header.
        if family == "session_meta" and not self.cwd:
            self.session = payload.get("session_id") or payload["id"]
            self.subagent = isinstance(payload.get("source"), dict) and "subagent" in payload["source"]
        if family in ("session_meta", "turn_context"):
            self.enter(payload.get("cwd"))
        elif kind == "item_completed":
            yield from self._item(payload["item"], record["timestamp"])
        elif kind in _ROLES:
            text, time = payload["message"], record["timestamp"]
            yield from self._message(layout.key(time + text), time, kind, text)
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
        kind, ok = item.get("type"), item.get("status") == "completed" and not item.get("exit_code")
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
        for event in self._result(item["id"], time, output, ok):
            yield event._replace(files=event.files + tuple(os.path.join(self.cwd, path) for path in read))

    def _message(self, id: str, time: str, kind: str, text: str) -> Iterator[Event]:
        (last_kind, last_text), self._said = self._said, (kind, text)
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
        """Some providers number their messages and calls from 1 in every conversation."""
        return id if len(id) >= 32 or not self._turn else f"{self._turn}.{id}"
