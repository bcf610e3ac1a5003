"""Cursor. Its prompt hook cannot add context, so what a prompt recalls follows the next tool call."""

from basecoat.hosts import entries
from basecoat.hosts.entries import Entry
from basecoat.hosts.instructions import down_to
from basecoat.hosts.record import Host

_EVENTS = {
    "sessionStart": "start",
    "beforeSubmitPrompt": "prompt",
    "preToolUse": "pre-tool",
    "postToolUse": "tool",
    "postToolUseFailure": "tool",
    "afterAgentResponse": "reply",
    "preCompact": "compact",
    "stop": "stop",
    "sessionEnd": "end",
}
_GUARDED_TOOLS = "Shell|Write|Delete"


def _entries() -> list[Entry]:
    handler = {"command": entries.in_any_shell(entries.hook_command("cursor")), "timeout": entries.SECONDS}
    handlers = dict.fromkeys(_EVENTS, handler)
    pre_tool = entries.in_any_shell(entries.pre_tool_command("cursor"))
    handlers["preToolUse"] = {"command": pre_tool, "timeout": entries.PRE_TOOL_SECONDS, "matcher": _GUARDED_TOOLS}
    hooks = [entries.hook(".cursor/hooks.json", event, value, version=1) for event, value in handlers.items()]
    return [*hooks, Entry(".cursor/mcp.json", ("mcpServers", "basecoat"), entries.editor_server(), {})]


def _rule_header(scope: str, description: str) -> list[str]:
    # This is not YAML: quotes would become part of a glob.
    return ["alwaysApply: true"] if scope == "**" else [f"globs: {scope}", "alwaysApply: false"]


HOST = Host(
    name="cursor",
    title="Cursor",
    programs=("cursor", "cursor-agent"),
    folder=".cursor",
    agent_variables=("CURSOR_AGENT",),
    entries=_entries,
    approval="trust this workspace, and turn on the `basecoat` server in the MCP settings",
    loads=lambda tree, folder: (".cursor/rules/", *down_to(folder, "AGENTS.md")),
    root_files=("AGENTS.md",),
    descends=True,
    rules=".cursor/rules/",
    rule_suffix=".mdc",
    rule_header=_rule_header,
    loading_tools=("Read",),
    events=_EVENTS,
    sent=lambda route, payload: "cursor_version" in payload,
    injects=("start", "tool"),
    context=lambda event, text: {"additional_context": text},
    hold=lambda event, reason: {"followup_message": reason},
    deny=lambda reason: {"permission": "deny", "agent_message": reason, "user_message": reason},
    notifies=False,
)
