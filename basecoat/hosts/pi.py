"""pi. An extension of ours passes its events on, and registers the MCP server."""

from collections.abc import Iterator

from basecoat import state
from basecoat.events import INTERRUPTED, Event
from basecoat.hosts import entries
from basecoat.hosts.instructions import Tree, down_to
from basecoat.hosts.record import Host
from basecoat.hosts.tool_calls import stopped, text_of
from basecoat.hosts.transcripts import Reader, Record, blocks, home

_INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md")


def _loads(tree: Tree, folder: str) -> tuple[str, ...]:
    """Return the first of the instruction files that each folder has."""
    choices = zip(*(down_to(folder, name) for name in _INSTRUCTIONS), strict=True)
    return tuple(next(filter(tree.has, paths), paths[1]) for paths in choices)


class Transcript(Reader):
    """Reads pi's session, a tree of entries. Abandoned branches are kept, since what was tried there did happen."""

    host = "pi"

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") == "session" or (record.get("type") == "message" and "parentId" in record)

    def feed(self, record: Record) -> Iterator[Event]:
        if record.get("type") == "session":
            self.session = record["id"]
            self.enter(record.get("cwd"))
        if record.get("type") != "message":
            return
        time, message = record["timestamp"], record["message"]
        # The first version of the format has no ids, and pi adds random ones when it next opens the file.
        id = state.key(f"{time} {message['role']} {message.get('toolCallId')} {text_of(message)[:200]}")
        role, content = message["role"], message.get("content")
        if role in ("user", "assistant"):
            yield from self.message(id, time, role, text_of(blocks(content, "text")))
            for block in blocks(content, "toolCall"):
                self.called(block["id"], block["name"], block.get("arguments") or {})
            if message.get("stopReason") == "aborted":
                yield from self.interrupted(f"{id}.stop", time)
        elif role == "toolResult":
            yield self.returned(id, time, message["toolCallId"], content, not message.get("isError"), sure=True)
        elif role == "bashExecution":
            self.called(id, "bash", {"command": message["command"]})
            event = self.returned(id, time, id, message.get("output"), message.get("exitCode") == 0, sure=True)
            yield stopped(event, INTERRUPTED) if message.get("cancelled") else event


HOST = Host(
    name="pi",
    title="pi",
    programs=("pi",),
    folder=".pi",
    session_variable="PI_SESSION_ID",
    agent_variables=("PI_CODING_AGENT",),
    entries=lambda: [entries.plugin(".pi/extensions/basecoat.js", "pi")],
    inherits=False,
    approval="trust this project",
    loads=_loads,
    root_files=("AGENTS.md", "CLAUDE.md"),
    overrides={"AGENTS.md": "AGENTS.override.md"},
    rules="AGENTS.md",
    events=entries.PLUGIN_EVENTS,
    reader=Transcript,
    transcripts=lambda: home("PI_CODING_AGENT_DIR", ".pi", "agent").glob("sessions/*/*.jsonl"),
)
