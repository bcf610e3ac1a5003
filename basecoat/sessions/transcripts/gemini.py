"""Gemini CLI: a message is written again each time it changes, so the latest ones are held back until the file ends."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from basecoat.events import Event
from basecoat.hosts.tool_calls import text_of
from basecoat.sessions.transcripts.base import Reader, Record, home

_HELD = 100


class Gemini(Reader):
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

    @staticmethod
    def find() -> Iterable[Path]:
        return (home("GEMINI_CLI_HOME") / ".gemini").glob("tmp/*/chats/**/*.json*")

    def feed(self, record: Record) -> Iterable[Event]:
        if "projectHash" in record:
            self.subagent = record.get("kind") == "subagent"
            nested = self.subagent and self.path.parent.parent.name == "chats"
            self.session = self.path.parent.name if nested else record["sessionId"]
        # `$patch` and `$rewindTo` change what the model is shown, not what happened.
        for message in record.get("messages") or (record.get("$set") or {}).get("messages") or (record,):
            if message.get("type") in ("user", "gemini") and (events := list(self._events(message))):
                self._latest[message["id"]] = events
        settled = list(islice(self._latest, max(len(self._latest) - _HELD, 0)))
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
                yield self.returned(f"{id}.{at}", call.get("timestamp") or time, call["id"], call.get("result"), ok)

    def finish(self) -> Iterable[Event]:
        return (event for events in self._latest.values() for event in events)
