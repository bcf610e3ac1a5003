"""GitHub Copilot CLI and the cloud agent. A pre-tool hook that fails denies the tool."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast

from basecoat import state
from basecoat.events import REFUSED, STEERING, Event
from basecoat.hosts import entries
from basecoat.hosts.entries import Entry
from basecoat.hosts.instructions import Tree, down_to
from basecoat.hosts.record import Host, Json, nested_denial
from basecoat.hosts.tool_calls import stopped, text_of
from basecoat.hosts.transcripts import Reader, Record, home

_EVENTS = {
    "sessionStart": "start",
    "subagentStart": "subagent",
    "userPromptSubmitted": "prompt",
    "preToolUse": "pre-tool",
    "postToolUse": "tool",
    "postToolUseFailure": "tool",
    "preCompact": "compact",
    "agentStop": "stop",
    "sessionEnd": "end",
}
_GUARDED_TOOLS = "bash|powershell|edit|create|apply_patch|str_replace_editor"


def _entries() -> list[Entry]:
    hooks = []
    for event in _EVENTS:
        # Its payloads do not name their event, so the command does.
        command = entries.hook_command("copilot", event)
        powershell = entries.in_any_shell(command)
        handler = {"type": "command", "bash": command, "powershell": powershell, "timeoutSec": entries.SECONDS}
        if event == "preToolUse":
            command = entries.pre_tool_command("copilot", event)
            handler |= {"matcher": _GUARDED_TOOLS, "bash": command, "powershell": entries.never_failing(command)}
            handler["timeoutSec"] = entries.PRE_TOOL_SECONDS
        hooks.append(entries.hook(".github/hooks/basecoat.json", event, handler, version=1))
    return [*hooks, entries.mcp_json()]


def deny(reason: str) -> Json:
    """Return the denial in the CLI's form and in VS Code's, since each also runs the other's hooks."""
    return {"permissionDecision": "deny", "permissionDecisionReason": reason} | nested_denial(reason)


def sent_by_either(route: str, payload: Json) -> bool:
    """Return whether the CLI or VS Code sent a payload. Each also runs the other's hooks, and Claude Code's."""
    return route in ("claude", "copilot", "vscode") and "timestamp" in payload and "cursor_version" not in payload


def sent_by_cli(route: str, payload: Json) -> bool:
    if not sent_by_either(route, payload):
        return False
    if os.environ.get("COPILOT_CLI"):
        return True
    return route != "vscode" and ("transcript_path" not in payload or "stop_reason" in payload)


def loads(tree: Tree, folder: str) -> tuple[str, ...]:
    own = (".github/copilot-instructions.md", ".github/instructions/")
    claudes = (".claude/rules/", *tree.with_imports(down_to(folder, "CLAUDE.md")))
    return (*own, *claudes, *down_to(folder, "AGENTS.md"))


def rule_header(scope: str, description: str) -> list[str]:
    return [f"description: {description}", f"applyTo: {json.dumps(scope, ensure_ascii=False)}"]


class Transcript(Reader):
    """Reads the transcripts of the CLI and of VS Code. Both write records of `{type, data, id, timestamp}`."""

    host = "copilot"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._told: Counter[str] = Counter()
        self._refused: set[str] = set()
        if path.parent.parent.name == "GitHub.copilot-chat":
            from urllib.parse import unquote, urlparse  # Slow to import, and no hook needs it.

            self.host, self.is_resumable = "vscode", False
            with suppress(OSError, ValueError, LookupError, TypeError):
                folder = json.loads((path.parents[2] / "workspace.json").read_bytes())["folder"]
                self.enter(re.sub(r"^/(?=\w:)", "", unquote(urlparse(folder).path)))

    @staticmethod
    def recognises(record: Record) -> bool:
        return "data" in record and "." in str(record.get("type"))

    def feed(self, record: Record) -> Iterator[Event]:
        kind, data = record.get("type"), record.get("data") or {}
        self.subagent = bool(record.get("agentId"))
        if kind in ("session.start", "session.resume"):
            self.session = data.get("sessionId") or self.session
            if "vscodeVersion" in data:
                self.host, self.is_resumable = "vscode", False
            context = data.get("context") or {}
            self.enter(context.get("cwd"), context.get("gitRoot"))
        elif kind == "abort" and "user" in str(data.get("reason")):
            yield from self.interrupted(self._id(record, kind), record["timestamp"])
        elif kind == "permission.completed" and str(data["result"].get("kind")).endswith("interactively-by-user"):
            self._refused.add(str(data.get("toolCallId")))
            reason = text_of(data["result"].get("feedback"))
            yield from self.message(self._id(record, reason), record["timestamp"], "user", reason, STEERING)
        elif kind == "user.message" and data.get("source") not in (None, "", "user"):
            return  # From the host, a skill or another agent.
        elif kind in ("user.message", "assistant.message"):
            role, text = kind.removesuffix(".message"), text_of(data.get("content"))
            mark = STEERING if data.get("delivery") == "steering" else ""
            yield from self.message(self._id(record, role + text), record["timestamp"], role, text, mark)
            for request in data.get("toolRequests") or ():
                self.called(request["toolCallId"], request["name"], request.get("arguments", {}))
        elif kind == "tool.execution_start" and data.get("arguments") is not None:
            self.called(data["toolCallId"], data["toolName"], data["arguments"])
        elif kind == "tool.execution_complete":
            yield self._result(record, data)

    def _result(self, record: Record, data: Record) -> Event:
        call = data["toolCallId"]
        code = (data.get("shellExecution") or {}).get("exitCode")
        ok = bool(data["success"]) and not code
        output = data.get("error") or data.get("result")
        event = self.returned(self._id(record, call), record["timestamp"], call, output, ok, sure=code is not None)
        if call in self._refused:
            return stopped(event._replace(text=""), REFUSED)
        # VS Code's success means that the terminal ran a command, and without the output nothing says how it went.
        if event.command and ok and code is None and not output:
            return event._replace(ok=None)
        return event

    def _id(self, record: Record, content: str) -> str:
        """Return a record's id. For VS Code it is made from the content: a resumed chat is rewritten under new ids."""
        if self.host != "vscode":
            return cast(str, record["id"])
        key = state.key(content)
        self._told[key] += 1
        return f"{key}.{self._told[key]}"


HOST = Host(
    name="copilot",
    title="Copilot CLI",
    programs=("copilot",),
    folder=".copilot",
    session_variable="COPILOT_AGENT_SESSION_ID",
    agent_variables=("COPILOT_CLI",),
    entries=_entries,
    approval="trust this folder; until then it skips the hooks and the server without a word",
    adds_server="copilot mcp add",
    loads=loads,
    root_files=(".github/copilot-instructions.md", "CLAUDE.md", "AGENTS.md"),
    agents=(".github/agents/",),
    rules=".github/instructions/",
    rule_suffix=".instructions.md",
    rule_header=rule_header,
    loading_tools=("view", "Read"),
    events=_EVENTS,
    sent=sent_by_cli,
    forgets=("start",),
    context=lambda event, text: {"additionalContext": text},
    deny=deny,
    notifies=False,
    reader=Transcript,
    transcripts=lambda: home("COPILOT_HOME", ".copilot").glob("session-state/*/events.jsonl"),
)
