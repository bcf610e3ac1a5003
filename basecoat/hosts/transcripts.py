"""What the transcript readers share, and the reader of the neutral format."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from basecoat import events
from basecoat.events import INTERRUPTED, PLAN, SUBAGENT, TRANSCRIPT, Event
from basecoat.hosts import prompts, tool_calls

Record = dict[str, Any]


class Reader:
    """Turns one file's records into events. It is fed them in order, and may raise on one that it cannot read."""

    host = ""
    is_resumable = True
    """Whether, once a file has grown, it is enough to read its start and then on from its last two prompts."""
    stored_prefix = ""
    """How session ids begin, for a host that keeps its sessions in a database. One is named `DATABASE/ID`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # Stands in until a record names the session, in case the line that does is damaged.
        named = re.findall(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", f"{path.parent.name}/{path.name}")
        self.session = named[-1] if named else path.stem
        self.cwd = ""
        self.root = ""
        self.subagent = False
        self.pinned: list[Event] = []
        """Events that begin a pinned unit."""
        self._calls: dict[str, tuple[str, Any]] = {}

    @property
    def session(self) -> str:
        return self._session

    @session.setter
    def session(self, name: object) -> None:
        """Refuse an id that is not text, so that it spoils only the record that gives it."""
        if not isinstance(name, str):
            raise TypeError("the session's id is not text")
        self._session = name

    @staticmethod
    def recognises(record: Record) -> bool:
        raise NotImplementedError

    @staticmethod
    def stored(path: Path) -> Iterator[Record]:
        """Yield the records of a session in a database."""
        raise NotImplementedError

    def feed(self, record: Record) -> Iterable[Event]:
        raise NotImplementedError

    def finish(self) -> Iterable[Event]:
        return ()

    def enter(self, cwd: object, root: object = None) -> None:
        """Note the conversation's folder. The first one is taken as the repository's root, unless that is given."""
        if cwd and isinstance(cwd, str):
            self.cwd = cwd
            self.root = self.root or (root if root and isinstance(root, str) else cwd)

    def message(self, id: str, time: str, role: str, text: str, mark: str = "") -> Iterator[Event]:
        """Yield the event for a reply, or for what a person typed. A subagent's prompt is in its parent's call."""
        if role == "user":
            text = "" if self.subagent else prompts.typed(text)
            if prompts.is_plan(text):
                role, mark = "assistant", PLAN
        if text.strip():
            yield self._stamped(Event(self.session, id, time, role, text, mark=mark))

    def interrupted(self, id: str, time: str) -> Iterator[Event]:
        """Yield the event that says that the user stopped the agent."""
        if not self.subagent:
            yield self._stamped(Event(self.session, id, time, "assistant", mark=INTERRUPTED))

    def called(self, call: str, tool: str, arguments: Any) -> None:
        """Note a call under its id, until its result is `returned`."""
        self._calls[call] = tool, arguments

    def returned(self, id: str, time: str, call: str, output: object, ok: bool | None, *, sure: bool = False) -> Event:
        """Return the event for a result. With `sure`, `ok` stands whatever exit code the output seems to hold."""
        tool, arguments = self._calls.pop(call, ("unknown", None))
        # Without the call, nothing says that the output is not a sensitive file.
        text = "" if arguments is None else tool_calls.text_of(output)
        event = self._stamped(tool_calls.tool_event(self.session, id, time, tool, arguments, text, ok=ok, cwd=self.cwd))
        has_ended = not event.mark and not tool_calls.is_still_running(text)
        return event._replace(ok=ok) if sure and has_ended else event

    def _stamped(self, event: Event) -> Event:
        if not all(isinstance(part, str) and part for part in (event.session, event.id, event.tool or "-")):
            raise TypeError("an id or a tool's name is not text")
        speaker = SUBAGENT if self.subagent else ""
        return event._replace(time=events.utc(event.time), speaker=speaker, host=self.host, source=TRANSCRIPT)


class Neutral(Reader):
    """Reads the neutral format of `events.py`."""

    @staticmethod
    def recognises(record: Record) -> bool:
        return "role" in record and "session" in record

    def feed(self, record: Record) -> Iterable[Event]:
        event = events.parse(record)
        if record.get("pinned") is True:
            self.pinned.append(event)
        return (event,)


def home(variable: str, *default: str) -> Path:
    """Return the folder that a variable names, or else `default` under the home folder."""
    return Path(os.environ.get(variable) or Path.home().joinpath(*default)).expanduser()


def blocks(content: object, kind: str) -> list[Record]:
    """Return the content blocks of one type. Plain text counts as one text block."""
    if isinstance(content, str):
        content = [{"type": "text", "text": content}]
    return [block for block in content if block.get("type") == kind] if isinstance(content, list) else []
