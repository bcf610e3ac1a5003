"""OpenCode. A plugin of ours passes its events on, and registers the MCP server."""

import json
import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from basecoat import state
from basecoat.errors import FormatError
from basecoat.events import CANCELLED, INTERRUPTED, REFUSED, STEERING, Event
from basecoat.hosts import entries
from basecoat.hosts.instructions import Tree, down_to, listed_in
from basecoat.hosts.record import Host
from basecoat.hosts.tool_calls import stopped
from basecoat.hosts.transcripts import Reader, Record, home

_STOPPED = {
    "The user rejected permission": REFUSED,
    "The user has specified a rule": CANCELLED,
    "Tool execution aborted": INTERRUPTED,
}
_SESSION = "SELECT coalesce(parent_id, id), parent_id IS NOT NULL, directory, time_created FROM session WHERE id = ?"
_PARTS = """
SELECT json_extract(message.data, '$.role'), json_extract(message.data, '$.time.created'), part.data
FROM message JOIN part ON part.message_id = message.id
WHERE message.session_id = ? AND json_extract(message.data, '$.summary') IS NOT 1
AND json_extract(part.data, '$.type') IN ('text', 'tool')
ORDER BY message.time_created, message.id, part.id
"""


def _loads(tree: Tree, folder: str) -> tuple[str, ...]:
    """Return each AGENTS.md, or if there is none, each CLAUDE.md; and the files that its settings name."""
    agents, claudes = down_to(folder, "AGENTS.md"), down_to(folder, "CLAUDE.md")
    named = listed_in(tree.text("opencode.json"), "instructions")
    return (*(agents if any(map(tree.has, agents)) else claudes), *filter(tree.has, named))


def _query(database: Path, sql: str, *values: str) -> Iterator[Any]:
    import sqlite3  # Slow to import, and no hook needs it.

    try:
        with closing(sqlite3.connect(f"{database.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            yield from connection.execute(sql, values)
    except sqlite3.Error as error:
        raise FormatError(f"cannot be read: {error}") from None


def _transcripts() -> list[Path]:
    """Return a path for each session, as if the database were a folder and the session a file in it."""
    database = home("XDG_DATA_HOME", ".local", "share") / "opencode" / (os.environ.get("OPENCODE_DB") or "opencode.db")
    if not database.is_file():
        return []
    try:
        return [database / id for (id,) in _query(database, "SELECT id FROM session")]
    except FormatError:
        return [database / "ses_"]  # Reading this one gives the user the reason.


def _iso(milliseconds: int) -> str:
    from datetime import UTC, datetime  # Slow to import, and no hook needs it.

    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds")


class Transcript(Reader):
    """Reads one session in OpenCode's database: its row, and then the texts and tool calls of its messages."""

    host = "opencode"
    stored_prefix = "ses_"

    @staticmethod
    def stored(path: Path) -> Iterator[Record]:
        for id, is_subagent, folder, began in _query(path.parent, _SESSION, path.name):
            yield {"opencode": id, "subagent": is_subagent, "cwd": folder, "timestamp": _iso(began)}
        for role, created, part in _query(path.parent, _PARTS, path.name):
            yield {"role": role, "created": created, "part": json.loads(part)}

    @staticmethod
    def recognises(record: Record) -> bool:
        return "opencode" in record

    def feed(self, record: Record) -> Iterator[Event]:
        if "opencode" in record:
            self.session, self.subagent = record["opencode"], bool(record["subagent"])
            self.enter(record["cwd"])
            return
        part, created = record["part"], record["created"]
        # A fork copies the history under new ids.
        id = state.key(f"{created} {part.get('callID') or part['text'][:200]}")
        if part["type"] == "tool":
            yield from self._call(id, part["tool"], part["state"])
        elif not part.get("synthetic"):
            yield from self.message(id, _iso(part.get("time", {}).get("end", created)), record["role"], part["text"])

    def _call(self, id: str, tool: str, call: Record) -> Iterator[Event]:
        if call["status"] not in ("completed", "error"):
            return
        time, error = _iso(call["time"]["end"]), call.get("error", "")
        ok = not error and not call.get("metadata", {}).get("exit")
        self.called(id, tool, call["input"])
        event = self.returned(id, time, id, error or call["output"], ok, sure=True)
        mark = next((mark for opening, mark in _STOPPED.items() if error.startswith(opening)), "")
        yield stopped(event._replace(text=""), mark) if mark else event
        if mark == REFUSED:
            yield from self.message(f"{id}.why", time, "user", error.partition("following feedback: ")[2], STEERING)


HOST = Host(
    name="opencode",
    title="OpenCode",
    programs=("opencode",),
    folder=".opencode",
    shared_variables=("OPENCODE",),
    entries=lambda: [entries.plugin(".opencode/plugins/basecoat.js", "opencode")],
    approval="start anew, since it loads plugins only then",
    loads=_loads,
    root_files=("AGENTS.md", "CLAUDE.md"),
    descends=True,
    rules="AGENTS.md",
    loading_tools=("read",),
    events=entries.PLUGIN_EVENTS,
    hold=None,
    reader=Transcript,
    transcripts=_transcripts,
)
