"""GitHub Copilot: the CLI and VS Code write the same envelope, `{type, data, id, timestamp}`."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast
from urllib.parse import unquote, urlparse

from platformdirs import user_config_path

from basecoat.events import Event
from basecoat.hosts.tool_calls import text_of
from basecoat.sessions import layout
from basecoat.sessions.transcripts.base import Reader, Record, home


class Copilot(Reader):
    host = "copilot"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._told: Counter[str] = Counter()
        if path.parent.parent.name == "GitHub.copilot-chat":
            self.host = "vscode"
            with suppress(OSError, ValueError, LookupError, TypeError):
                folder = json.loads((path.parents[2] / "workspace.json").read_bytes())["folder"]
                self.enter(re.sub(r"^/(?=\w:)", "", unquote(urlparse(folder).path)))

    @staticmethod
    def recognises(record: Record) -> bool:
        return "data" in record and "." in str(record.get("type"))

    @staticmethod
    def find() -> Iterator[Path]:
        yield from home("COPILOT_HOME", ".copilot").glob("session-state/*/events.jsonl")
        editors = [user_config_path(name, appauthor=False, roaming=True) for name in ("Code", "Code - Insiders")]
        for editor in (*editors, Path.home() / ".vscode-server" / "data"):
            yield from editor.glob("User/workspaceStorage/*/GitHub.copilot-chat/transcripts/*.jsonl")

    def feed(self, record: Record) -> Iterator[Event]:
        kind, data = record.get("type"), record.get("data") or {}
        self.subagent = bool(record.get("agentId"))
        if kind in ("session.start", "session.resume"):
            self.session = data.get("sessionId") or self.session
            self.host = "vscode" if "vscodeVersion" in data else self.host
            context = data.get("context") or {}
            self.enter(context.get("cwd"), context.get("gitRoot"))
        elif kind in ("user.message", "assistant.message"):
            role, text = kind.removesuffix(".message"), text_of(data.get("content"))
            yield from self.message(self._id(record, role + text), record["timestamp"], role, text)
            for request in data.get("toolRequests") or ():
                self.called(request["toolCallId"], request["name"], request.get("arguments", {}))
        elif kind == "tool.execution_start" and data.get("arguments") is not None:
            self.called(data["toolCallId"], data["toolName"], data["arguments"])
        elif kind == "tool.execution_complete":
            code = (data.get("shellExecution") or {}).get("exitCode")
            ok, output = bool(data["success"]) and not code, data.get("error") or data.get("result")
            call = data["toolCallId"]
            event = self.returned(self._id(record, call), record["timestamp"], call, output, ok, sure=code is not None)
            # VS Code's success means that the terminal ran a command, and without the output nothing says how it went.
            yield event._replace(ok=None) if event.command and ok and code is None and not output else event

    def _id(self, record: Record, content: str) -> str:
        """VS Code keeps 20 transcripts. When an older chat goes on, it writes the history again under new ids."""
        if self.host != "vscode":
            return cast(str, record["id"])
        self._told[key := layout.key(content)] += 1
        return f"{key}.{self._told[key]}"
