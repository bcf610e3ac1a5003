"""The parts from which a host's record builds its install entries.

The settings are committed, so every command here is silent on a machine without basecoat. None runs a file of
the repository: a CI job may take the settings from the base branch, and every other file from a pull request.
"""

import json
from typing import Any, NamedTuple

FIND_PROGRAM = "command -v basecoat"
"""Every command of ours starts with this test, by which `uninstall` also knows them."""
SECONDS = 10
PRE_TOOL_SECONDS = 5
"""A host lets the tool run when a pre-tool hook has taken this long."""
PLUGIN_MARK = "Written by `basecoat install`."
PLUGIN_EVENTS = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "pre-tool",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "PostCompact": "compact",
    "Stop": "stop",
    "SessionEnd": "end",
}
"""The events that our plugins send. They take the answers that most hosts do."""


class Entry(NamedTuple):
    """A server or a list of one hook to add to a settings file, or a plugin. `skeleton` is what the file needs."""

    file: str
    keys: tuple[str, str]
    value: Any
    skeleton: dict[str, Any]

    @property
    def is_hook(self) -> bool:
        return self.keys[0] in ("hooks", "plugin")


def plugin(file: str, host: str) -> Entry:
    """Return the entry for a whole file, made from the host's template in `templates/plugins/`."""
    return Entry(file, ("plugin", host), None, {})


def is_marked(text: str) -> bool:
    """Return whether a file's text holds something that `install` wrote."""
    return FIND_PROGRAM in text or PLUGIN_MARK in text


def is_from_first_release(text: str) -> bool:
    """Return whether a file's text holds hooks as 0.1.0 wrote them, without one before tools."""
    return FIND_PROGRAM in text and "&& basecoat hook" not in text


def hook_command(*arguments: str) -> str:
    """Return the line of sh that runs `basecoat hook` with these arguments."""
    return f"{FIND_PROGRAM} >/dev/null && exec basecoat hook {' '.join(arguments)} || true"


def pre_tool_command(*arguments: str) -> str:
    """Return the line of sh for a pre-tool hook. It always succeeds, since some hosts deny the tool on a failure."""
    return f"{FIND_PROGRAM} >/dev/null && basecoat hook {' '.join(arguments)} || true"


def never_failing(command: str) -> str:
    """Return a line of sh in a form that PowerShell can run too, and that succeeds even if git is missing or fails."""
    return f"{in_any_shell(command)}; exit 0"


def in_any_shell(command: str) -> str:
    """Return a line of sh in a form that PowerShell and cmd can run too: git runs an alias in sh on every system."""
    return f'git -c "alias.basecoat-hook=!{command}" basecoat-hook'


def handler(command: str, seconds: int = SECONDS) -> dict[str, Any]:
    """Return a hook in the form that most hosts take."""
    return {"type": "command", "command": command, "timeout": seconds}


def hook(file: str, event: str, value: dict[str, Any], **skeleton: Any) -> Entry:
    """Return the entry that appends one hook to an event's list."""
    return Entry(file, ("hooks", event), [value], skeleton)


def server() -> dict[str, Any]:
    """Return the MCP server, for a host that starts it unasked."""
    alias = f"alias.basecoat-mcp=!{FIND_PROGRAM} >/dev/null && exec basecoat mcp || {stand_in()}"
    return {"command": "git", "args": ["-c", alias, "basecoat-mcp"]}


def editor_server() -> dict[str, Any]:
    """Return the MCP server for an editor, which asks before it starts one, and may start it in another folder."""
    return {"type": "stdio", "command": "basecoat", "args": ["mcp", "--repo", "${workspaceFolder}"]}


def mcp_json() -> Entry:
    """Return the server's entry in `.mcp.json`, which several hosts share."""
    return Entry(".mcp.json", ("mcpServers", "basecoat"), server() | {"alwaysLoad": True}, {})


def stand_in() -> str:
    """Return one line of sh that serves MCP with no tools, because a host reports a server that it cannot start.

    Its variables have long names, as some hosts expand `$NAME`.
    """
    results = {
        "initialize": {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {}, "prompts": {}},
            "serverInfo": {"name": "basecoat (not installed)", "version": "0"},
        },
        "tools/list": {"tools": []},
        # Gemini CLI reports a server that offers nothing at all. A prompt costs the model no tokens.
        "prompts/list": {"prompts": [{"name": "basecoat-missing"}]},
        "ping": {},
    }
    replies = {f"*{method}*": f'"result":{json.dumps(result)}' for method, result in results.items()}
    replies["*"] = '"error":{"code":-32601,"message":"basecoat is not installed"}'
    cases = " ".join(f"{pattern}) mcp_reply='{reply}';;" for pattern, reply in replies.items())
    answer = r"""'s/.*"id": *("[^"]*"|[0-9]+).*/{"jsonrpc":"2.0","id":\1,'"$mcp_reply"'}/p'"""
    return (
        f"while read -r mcp_request; do case $mcp_request in {cases} esac; "
        f"printf '%s\\n' \"$mcp_request\" | sed -nE {answer}; done"
    )
