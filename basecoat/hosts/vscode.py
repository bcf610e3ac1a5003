"""GitHub Copilot in VS Code. It shares its instruction files and its transcripts' format with Copilot CLI.

Its Local harness reads nested answers and its Copilot harness flat ones, so each answer has both forms.
"""

from collections.abc import Iterator
from pathlib import Path

from basecoat.hosts import copilot, entries
from basecoat.hosts.entries import Entry
from basecoat.hosts.record import Host, Json, block, nested_context

_EVENTS = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "pre-tool",
    "PostToolUse": "tool",
    "PreCompact": "compact",
    "Stop": "stop",
}


def _entries() -> list[Entry]:
    hooks = [entries.hook(".github/hooks/basecoat-vscode.json", event, _handler(event), version=1) for event in _EVENTS]
    return [*hooks, entries.mcp_json()]


def _handler(event: str) -> Json:
    if event == "PreToolUse":
        command = entries.pre_tool_command("vscode")
        portable = entries.never_failing(command)
        # VS Code ignores matchers, so this runs before every tool.
        handler = entries.handler(command, entries.PRE_TOOL_SECONDS)
    else:
        command = entries.hook_command("vscode")
        portable = entries.in_any_shell(command)
        handler = entries.handler(command)
    return handler | {"windows": portable, "powershell": portable}


def _sent(route: str, payload: Json) -> bool:
    return copilot.sent_by_either(route, payload) and not copilot.sent_by_cli(route, payload)


def _context(event: str, text: str) -> Json:
    return {"additionalContext": text} | nested_context(event, text)


def _hold(event: str, reason: str) -> Json:
    return block(event, reason) | {"hookSpecificOutput": {"hookEventName": event} | block(event, reason)}


def _transcripts() -> Iterator[Path]:
    from platformdirs import user_config_path  # Slow to import, and no hook needs it.

    editors = [user_config_path(name, appauthor=False, roaming=True) for name in ("Code", "Code - Insiders")]
    for editor in (*editors, Path.home() / ".vscode-server" / "data"):
        yield from editor.glob("User/workspaceStorage/*/GitHub.copilot-chat/transcripts/*.jsonl")


HOST = Host(
    name="vscode",
    title="VS Code",
    programs=("code", "code-insiders"),
    folder=".vscode",
    agent_variables=("COPILOT_AGENT",),
    entries=_entries,
    retired=lambda: [Entry(".vscode/mcp.json", ("servers", "basecoat"), entries.editor_server(), {})],
    approval="trust this workspace",
    loads=lambda tree, folder: (*copilot.loads(tree, folder), ".claude/CLAUDE.md"),
    agents=(".github/agents/", ".claude/agents/"),
    # It attaches a scoped rule only for files in the request, so no tool is sure to load one.
    rules=".github/instructions/",
    rule_suffix=".instructions.md",
    rule_header=copilot.rule_header,
    events=_EVENTS,
    sent=_sent,
    context=_context,
    hold=_hold,
    deny=copilot.deny,
    exit_codes=False,
    reader=copilot.Transcript,
    transcripts=_transcripts,
)
