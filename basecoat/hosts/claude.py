"""Claude Code."""

import json
from collections.abc import Iterator

from basecoat.events import Event
from basecoat.hosts import entries
from basecoat.hosts.entries import Entry
from basecoat.hosts.instructions import Tree, down_to, listed_in
from basecoat.hosts.record import Host, Json
from basecoat.hosts.tool_calls import text_of
from basecoat.hosts.transcripts import Reader, Record, blocks, home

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
_NOT_TYPED = ("<command-", "<local-command-", "<bash-", "<task-notification>", "<ide_", "[Request interrupted")


def _entries() -> list[Entry]:
    groups: Json = {event: {"hooks": [entries.handler(entries.hook_command("claude"))]} for event in _EVENTS}
    # On Windows, Copilot runs this file in PowerShell.
    guard = entries.handler(entries.never_failing(entries.pre_tool_command("claude")), entries.PRE_TOOL_SECONDS)
    groups["PreToolUse"] = {"matcher": _GUARDED_TOOLS, "hooks": [guard]}
    hooks = [entries.hook(".claude/settings.json", event, group) for event, group in groups.items()]
    return [*hooks, entries.mcp_json()]


def _sent(route: str, payload: Json) -> bool:
    """Whether a payload lacks the keys that are added by the other hosts that run Claude Code's hooks."""
    return route == "claude" and "timestamp" not in payload and "cursor_version" not in payload


def _loads(tree: Tree, folder: str) -> tuple[str, ...]:
    own = tree.with_imports([*down_to(folder, "CLAUDE.md"), ".claude/CLAUDE.md", "CLAUDE.local.md"])
    return (*(own or tree.with_imports(down_to(folder, "AGENTS.md"))), ".claude/rules/")


def _excludes(tree: Tree) -> list[str]:
    user = tree.user_text(home("CLAUDE_CONFIG_DIR", ".claude") / "settings.json")
    layers = (user, tree.text(".claude/settings.json"), tree.text(".claude/settings.local.json"))
    return [glob for settings in layers for glob in listed_in(settings, "claudeMdExcludes")]


def _rule_header(scope: str, description: str) -> list[str]:
    if scope == "**":
        return []
    return ["paths:", *(f"  - {json.dumps(glob, ensure_ascii=False)}" for glob in scope.split(","))]


class Transcript(Reader):
    """One line for each content block, linked by `uuid`, which a fork keeps."""

    host = "claude"

    @staticmethod
    def recognises(record: Record) -> bool:
        return "type" in record and ("sessionId" in record or "uuid" in record)

    def feed(self, record: Record) -> Iterator[Event]:
        self.enter(record.get("cwd"))
        self.session = record.get("sessionId") or self.session
        role = record.get("type")
        is_generated = record.get("isMeta") or record.get("isCompactSummary") or record.get("isApiErrorMessage")
        if role not in ("user", "assistant") or is_generated:
            return
        self.subagent = bool(record.get("isSidechain"))
        id, time, content = record["uuid"], record["timestamp"], record["message"]["content"]
        said = [block for block in blocks(content, "text") if not block["text"].lstrip().startswith(_NOT_TYPED)]
        if record["message"].get("model") != "<synthetic>":
            yield from self.message(id, time, role, text_of(said))
        for block in blocks(content, "tool_use"):
            self.called(block["id"], block["name"], block["input"])
        for at, block in enumerate(blocks(content, "tool_result"), len(said)):
            call, ok = block["tool_use_id"], not block.get("is_error")
            yield self.returned(f"{id}.{at}" if at else id, time, call, block.get("content"), ok, sure=True)


HOST = Host(
    name="claude",
    title="Claude Code",
    programs=("claude",),
    folder=".claude",
    session_variable="CLAUDE_CODE_SESSION_ID",
    shared_variables=("CLAUDECODE",),
    entries=_entries,
    approval="start at the repository's root, trust the folder, and approve the `basecoat` server (see /mcp)",
    loads=_loads,
    root_files=("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"),
    excludes=_excludes,
    descends=True,
    agents=(".claude/agents/",),
    rules=".claude/rules/",
    rule_header=_rule_header,
    loading_tools=("Read", "Write"),
    loading_commands=("cat",),
    reads_before_editing=True,
    events=_EVENTS,
    sent=_sent,
    reader=Transcript,
    transcripts=lambda: home("CLAUDE_CONFIG_DIR", ".claude").glob("projects/**/*.jsonl"),
)
