"""What each host needs in its settings, and what its user must still approve.

The settings are committed, so every command here is silent on a machine without basecoat. None runs a file of
the repository: a CI job may take the settings from the base branch, and every other file from a pull request.
"""

import json
from typing import Any, NamedTuple

from basecoat import hosts

GUARD = "command -v basecoat"
SECONDS = 10


class Entry(NamedTuple):
    """One value in a settings file: a server, or a list of one hook to append. `skeleton` is what the file needs."""

    file: str
    keys: tuple[str, str]
    value: Any
    skeleton: dict[str, Any]

    @property
    def is_hook(self) -> bool:
        return self.keys[0] == "hooks"


class Setup(NamedTuple):
    """`programs` on PATH, or `folder` in the project or the home folder, show that the host is in use."""

    title: str
    programs: tuple[str, ...]
    folder: str
    entries: list[Entry]
    approval: str


def _any_shell(command: str) -> str:
    """No one line is quiet in sh, PowerShell and cmd alike, but git runs an alias in sh on every system."""
    return f'git -c "alias.basecoat-hook=!{command}" basecoat-hook'


def _hook(name: str, event: str) -> dict[str, Any]:
    """One hook, in its host's own layout."""
    host = hosts.get(name)
    posix = f"{GUARD} >/dev/null && exec basecoat {' '.join(host.arguments(event))} || true"
    portable = _any_shell(posix)
    handler: dict[str, Any] = {"type": "command", "command": posix, "timeout": SECONDS}
    match name:
        case "copilot":
            return {"type": "command", "bash": posix, "powershell": portable, "timeoutSec": SECONDS}
        case "vscode":
            return handler | {"windows": portable, "powershell": portable}
        case "cursor":
            return {"command": portable, "timeout": SECONDS}
        case "codex":
            handler |= {"commandWindows": portable, "timeout": 3 if event == "SessionEnd" else SECONDS}
        case "gemini":
            handler |= {"command": portable, "timeout": SECONDS * 1000, "name": "basecoat"}
    matcher = dict(host.matchers).get(event)
    return ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}


def _hooks(name: str, file: str, **skeleton: Any) -> list[Entry]:
    return [Entry(file, ("hooks", event), [_hook(name, event)], skeleton) for event in hosts.get(name).events]


def _stand_in() -> str:
    """One line of sh that serves MCP with no tools. Its variables have long names, as some hosts expand `$NAME`."""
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


# A host reports a server that it cannot start, so where it starts one unasked, a stand-in answers.
STAND_IN = _stand_in()
_ALIAS = f"alias.basecoat-mcp=!{GUARD} >/dev/null && exec basecoat mcp || {STAND_IN}"
_SERVER = {"command": "git", "args": ["-c", _ALIAS, "basecoat-mcp"]}
_MCP_JSON = Entry(".mcp.json", ("mcpServers", "basecoat"), _SERVER | {"alwaysLoad": True}, {})
# The editors start a project's server only for a user who agrees to it, and not always in the project's folder.
_EDITOR_SERVER = {"type": "stdio", "command": "basecoat", "args": ["mcp", "--repo", "${workspaceFolder}"]}
# Codex gives a server only the variables that are named.
_VARIABLES = ["BASECOAT_HOME", "BASECOAT_PRIVACY", "BASECOAT_RECORD", "BASECOAT_SESSION", "CI", "XDG_DATA_HOME"]

SETUPS = {
    "claude": Setup(
        "Claude Code",
        ("claude",),
        ".claude",
        [*_hooks("claude", ".claude/settings.json"), _MCP_JSON],
        "start at the repository's root, trust the folder, and approve the `basecoat` server (see /mcp)",
    ),
    "copilot": Setup(
        "Copilot CLI",
        ("copilot",),
        ".copilot",
        [*_hooks("copilot", ".github/hooks/basecoat.json", version=1), _MCP_JSON],
        "trust this folder; until then it skips the hooks and the server without a word",
    ),
    "vscode": Setup(
        "VS Code",
        ("code", "code-insiders"),
        ".vscode",
        [
            *_hooks("vscode", ".github/hooks/basecoat-vscode.json", version=1),
            Entry(".vscode/mcp.json", ("servers", "basecoat"), _EDITOR_SERVER, {}),
        ],
        "trust this workspace, and start the `basecoat` server (MCP: List Servers)",
    ),
    "codex": Setup(
        "Codex",
        ("codex",),
        ".codex",
        [
            *_hooks("codex", ".codex/hooks.json"),
            Entry(".codex/config.toml", ("mcp_servers", "basecoat"), _SERVER | {"env_vars": _VARIABLES}, {}),
        ],
        "trust this project, and approve the hooks with /hooks; until then it skips them",
    ),
    "gemini": Setup(
        "Gemini CLI",
        ("gemini",),
        ".gemini",
        [
            *_hooks("gemini", ".gemini/settings.json"),
            Entry(".gemini/settings.json", ("mcpServers", "basecoat"), _SERVER, {}),
        ],
        "start at the repository's root, trust the folder, and accept the project's hooks",
    ),
    "cursor": Setup(
        "Cursor",
        ("cursor", "cursor-agent"),
        ".cursor",
        [
            *_hooks("cursor", ".cursor/hooks.json", version=1),
            Entry(".cursor/mcp.json", ("mcpServers", "basecoat"), _EDITOR_SERVER, {}),
        ],
        "trust this workspace, and turn on the `basecoat` server in the MCP settings",
    ),
}
