"""Claude Code."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from basecoat import state
from basecoat.events import STEERING, Event
from basecoat.hosts import entries, prompts
from basecoat.hosts.entries import Entry
from basecoat.hosts.instructions import Tree, down_to, listed_in
from basecoat.hosts.record import Host, Json
from basecoat.hosts.tool_calls import text_of
from basecoat.hosts.transcripts import Reader, Record, blocks, home

_PLAIN_READ = r"""echo .*|(cat( -n)?|nl|(head|tail)( -\d+| -n \d+)?|sed -n ["']?\d+(,\d+)?p["']?) [^\s-]\S*"""
_EVENTS = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "pre-tool",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "Stop": "stop",
    "SessionEnd": "end",
}
_GUARDED_TOOLS = "Bash|PowerShell|Edit|MultiEdit|NotebookEdit|Write"
_SYNTHETIC = "<synthetic>"
"""The model of a reply that the host wrote itself."""
_INTERRUPTED = "[Request interrupted by user]"
_SLASH_COMMAND = r"/[\w:-]+(?:\s|$)"
_REASON = ("the user said:\n", "provided the following reason for the rejection:")


def _entries() -> list[Entry]:
    # On Windows, Copilot and VS Code run this file in PowerShell.
    handler = entries.handler(entries.in_any_shell(entries.hook_command("claude")))
    groups: Json = {event: {"hooks": [handler]} for event in _EVENTS}
    pre_tool = entries.handler(entries.never_failing(entries.pre_tool_command("claude")), entries.PRE_TOOL_SECONDS)
    groups["PreToolUse"] = {"matcher": _GUARDED_TOOLS, "hooks": [pre_tool]}
    hooks = [entries.hook(".claude/settings.json", event, group) for event, group in groups.items()]
    return [*hooks, entries.mcp_json()]


def _sent(route: str, payload: Json) -> bool:
    """Return whether a payload lacks the keys that are added by the other hosts that run Claude Code's hooks."""
    return route == "claude" and "timestamp" not in payload and "cursor_version" not in payload


def _loads(tree: Tree, folder: str) -> tuple[str, ...]:
    own = tree.with_imports([*down_to(folder, "CLAUDE.md"), ".claude/CLAUDE.md", "CLAUDE.local.md"])
    return (*(own or tree.with_imports(down_to(folder, "AGENTS.md"))), ".claude/rules/")


def _excludes(tree: Tree) -> list[str]:
    user = tree.user_text(home("CLAUDE_CONFIG_DIR", ".claude") / "settings.json")
    layers = (user, tree.text(".claude/settings.json"), tree.text(".claude/settings.local.json"))
    return [glob for settings in layers for glob in listed_in(settings, "claudeMdExcludes")]


def _is_plain_read(line: str) -> bool:
    """Return whether Claude Code takes a line for a Read: each command prints lines of one file, or is `echo`."""
    if any(mark in line for mark in "|<>$`*?{\n"):
        return False
    return all(re.fullmatch(_PLAIN_READ, command.strip()) for command in line.replace("&&", ";").split(";"))


def _rule_header(scope: str, description: str) -> list[str]:
    if scope == "**":
        return []
    return ["paths:", *(f"  - {json.dumps(glob, ensure_ascii=False)}" for glob in scope.split(","))]


class Transcript(Reader):
    """Reads Claude Code's transcript: one line for each content block, linked by `uuid`, which a fork keeps."""

    host = "claude"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._queue = _Queue()

    @staticmethod
    def recognises(record: Record) -> bool:
        return "type" in record and ("sessionId" in record or "uuid" in record)

    def feed(self, record: Record) -> Iterator[Event]:
        self.enter(record.get("cwd"))
        self.session = record.get("sessionId") or self.session
        kind = record.get("type")
        if record.get("isMeta") or record.get("isCompactSummary") or record.get("isApiErrorMessage"):
            return
        if kind == "queue-operation":
            self.subagent = False
            yield from self._steering(record, self._queue.apply(record))
        elif kind == "attachment" and record["attachment"].get("type") == "queued_command":
            self.subagent = bool(record.get("isSidechain"))
            attached = record["attachment"]
            if attached.get("commandMode", "prompt") == "prompt" and _is_from_person(attached):
                yield from self._steering(record, self._queue.deliver(text_of(attached.get("prompt"))))
        elif kind in ("user", "assistant"):
            self.subagent = bool(record.get("isSidechain"))
            dequeued = self._queue.take_dequeued()
            if kind == "assistant" and record["message"].get("model") != _SYNTHETIC:
                yield from self._steering(record, self._queue.deliver(dequeued))
            texts = [block["text"] for block in blocks(record["message"]["content"], "text")]
            if kind == "user":
                yield from self._prompt(record, texts)
            else:
                yield from self._reply(record, texts)

    def _reply(self, record: Record, texts: list[str]) -> Iterator[Event]:
        message = record["message"]
        if message.get("model") != _SYNTHETIC:
            yield from self.message(record["uuid"], record["timestamp"], "assistant", text_of(texts))
        for block in blocks(message["content"], "tool_use"):
            self.called(block["id"], block["name"], block["input"])

    def _prompt(self, record: Record, texts: list[str]) -> Iterator[Event]:
        """Yield what a "user" record holds: a prompt, an interruption, or the results of calls."""
        id, time = record["uuid"], record["timestamp"]
        said = list(filter(None, map(prompts.typed, texts))) if _is_from_person(record) else []
        if _INTERRUPTED in texts:
            yield from self.interrupted(f"{id}.stop", time)
        if said:
            self._queue.prompted(text_of(said))
            yield from self.message(id, time, "user", text_of(said))
        for at, block in enumerate(blocks(record["message"]["content"], "tool_result"), len(said)):
            result_id = f"{id}.{at}" if at else id
            output = text_of(block.get("content"))
            call = self.returned(result_id, time, block["tool_use_id"], output, not block.get("is_error"), sure=True)
            yield call
            words = _reason(output) if call.mark else _own_answers(record.get("toolUseResult"))
            yield from self.message(f"{result_id}.said", time, "user", words, STEERING)

    def _steering(self, record: Record, text: str) -> Iterator[Event]:
        if text:
            time = record["timestamp"]
            yield from self.message(state.key(time + text), time, "user", text, STEERING)


class _Queue:
    """The messages typed while the agent works. Each becomes the next prompt, or is `remove`d to join the turn.

    Only newer versions say which one is removed, and repeat it as an attachment. The host's own messages wait in the
    same queue, but behind the user's.
    """

    def __init__(self) -> None:
        self._waiting: list[str] = []
        self._removed: list[str] = []
        self._dequeued = ""

    def apply(self, record: Record) -> str:
        """Follow one operation, and return the message that it gave to the agent, if any."""
        operation, text = record.get("operation"), text_of(record.get("content") or record.get("message"))
        if operation == "enqueue" and prompts.typed(text) and not re.match(_SLASH_COMMAND, text):
            self._waiting.append(text)
        elif operation == "dequeue" and self._waiting:
            self._dequeued = self._waiting[0]
        elif operation == "popAll":  # Taken back to be edited.
            self._waiting.clear()
        elif operation == "remove" and self._waiting:
            text = text or self._waiting[0]
            if text in self._waiting:
                self._waiting.remove(text)
                self._removed.append(text)
                return text
        return ""

    def take_dequeued(self) -> str:
        """Return the message that is to be the next prompt. A compaction at that moment leaves no record of it."""
        text, self._dequeued = self._dequeued, ""
        return text if text in self._waiting else ""

    def deliver(self, text: str) -> str:
        """Return an attached message, unless it has been returned as it left the queue."""
        if text in self._removed:
            self._removed.remove(text)
            return ""
        if text in self._waiting:
            self._waiting.remove(text)
        return text

    def prompted(self, prompt: str) -> None:
        """Drop the messages that have become this prompt."""
        self._waiting = [text for text in self._waiting if prompts.typed(text).strip() not in prompt]
        self._removed.clear()


def _is_from_person(record: Record) -> bool:
    origin = record.get("origin")
    return not isinstance(origin, dict) or str(origin.get("kind")).startswith("human")


def _reason(refusal: str) -> str:
    """Return what the user typed in refusing a call."""
    for lead in _REASON:
        if lead in refusal:
            return refusal.partition(lead)[2].partition("\n\nNote: The user's next message")[0].strip()
    return ""


def _own_answers(result: object) -> str:
    """Return what the user typed in answer to the agent's questions. An option that they chose is the agent's text."""
    if not isinstance(result, dict) or not isinstance(result.get("answers"), dict):
        return ""
    typed = []
    for question in result.get("questions") or ():
        asked = question.get("question")
        answer = text_of(result["answers"].get(asked))
        for option in question.get("options") or ():
            answer = f", {answer}, ".replace(f", {option.get('label')}, ", ", ").removeprefix(", ").removesuffix(", ")
        notes = (result.get("annotations") or {}).get(asked, {}).get("notes")
        typed += [answer.strip(), text_of(notes).strip()]
    return "\n".join(dict.fromkeys(text for text in typed if text not in ("", "(notes only)", "(no option selected)")))


HOST = Host(
    name="claude",
    title="Claude Code",
    programs=("claude",),
    folder=".claude",
    session_variable="CLAUDE_CODE_SESSION_ID",
    shared_variables=("CLAUDECODE",),
    entries=_entries,
    inherits=False,
    approval="start at the root or where you ran `install`, trust the folder, and approve the server (see /mcp)",
    adds_server="claude mcp add --scope local",
    loads=_loads,
    root_files=("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"),
    excludes=_excludes,
    descends=True,
    agents=(".claude/agents/",),
    rules=".claude/rules/",
    spare_rules=(".claude/CLAUDE.md",),
    rule_header=_rule_header,
    loading_tools=("Read", "Write", "Edit"),
    loads_with=_is_plain_read,
    events=_EVENTS,
    sent=_sent,
    reader=Transcript,
    transcripts=lambda: home("CLAUDE_CONFIG_DIR", ".claude").glob("projects/**/*.jsonl"),
)
