"""How to start each real client against the stub, and what it calls its tools.

A stub answers sooner than any model, so the clients that would not wait for an MCP server to start are told to.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

from tests.e2e.stub_model import URL


class Client(NamedTuple):
    program: str
    """A glob below the client's folder in BASECOAT_HOSTS_DIR."""
    env: dict[str, str]
    home: Callable
    """From the project's path, the files of the scratch home folder."""
    start: Callable
    resume: Callable
    read: Callable
    edit: Callable
    shell: Callable
    mcp: str
    """What goes in front of one of our tools' names."""


CLAUDE = ["--model", "sonnet", "--permission-mode", "default", "--allowedTools", "Read,Edit,Bash,Agent,mcp__basecoat"]
CLAUDE += ["--output-format", "stream-json", "--verbose"]
COPILOT = ["--allow-all-tools", "--no-auto-update"]
# The flags stand for the approvals that a person gives once; the project is a scratch one, with no network.
CODEX = ["exec", "-m", "gpt-5.5", "--dangerously-bypass-hook-trust", "-s", "danger-full-access"]
GEMINI = ["-m", "gemini-2.5-flash", "--yolo"]

CODEX_CONFIG = """\
model_provider = "stub"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 60000
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false }}
model_providers.stub = {{ name = "stub", base_url = "{url}/v1", env_key = "STUB_KEY", wire_api = "responses" }}
projects.{project}.trust_level = "trusted"
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "telemetry": {"enabled": False},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
OPENCODE_SETTINGS = {
    "model": "stub/stub",
    "permission": "allow",
    "agent": {"fixer": {"mode": "subagent"}},
    "provider": {
        "stub": {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{URL}/v1", "apiKey": "dummy"},
            "models": {"stub": {}},
        }
    },
}
PI = ["--approve", "--model", "stub/stub"]
PI_PROVIDER = {"baseUrl": f"{URL}/v1", "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "stub"}]}

CLIENTS = {
    "claude": Client(
        program="node_modules/@anthropic-ai/claude-code-linux-*64/claude",
        env={
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": "dummy",
            "MCP_CONNECT_TIMEOUT_MS": "60000",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
        home=lambda project: {},
        start=lambda prompt: ["-p", prompt, *CLAUDE],
        resume=lambda prompt: ["-p", prompt, "--continue", *CLAUDE],
        read=lambda path: ("Read", {"file_path": path}),
        edit=lambda path, old, new: ("Edit", {"file_path": path, "old_string": old, "new_string": new}),
        shell=lambda command: ("Bash", {"command": command}),
        mcp="mcp__basecoat__",
    ),
    "copilot": Client(
        program="node_modules/@github/copilot-linux-*64/copilot",
        env={
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "stub",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_ALLOW_ALL": "true",
        },
        home=lambda project: {},
        start=lambda prompt: ["-p", prompt, *COPILOT],
        resume=lambda prompt: ["-p", prompt, "--continue", *COPILOT],
        read=lambda path: ("view", {"path": path}),
        edit=lambda path, old, new: ("edit", {"path": path, "old_str": old, "new_str": new}),
        shell=lambda command: ("bash", {"command": command, "description": "Run it"}),
        mcp="basecoat-",
    ),
    "codex": Client(
        program="node_modules/@openai/codex-linux-*64/vendor/*/bin/codex",
        env={"STUB_KEY": "dummy"},
        home=lambda project: {".codex/config.toml": CODEX_CONFIG.format(url=URL, project=json.dumps(project))},
        start=lambda prompt: [*CODEX, prompt],
        resume=lambda prompt: [*CODEX, "resume", "--last", prompt],
        read=lambda path: ("exec_command", {"cmd": f"cat '{path}'"}),
        edit=lambda path, old, new: (
            "apply_patch",
            f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n",
        ),
        shell=lambda command: ("exec_command", {"cmd": command}),
        mcp="mcp__basecoat/",
    ),
    "gemini": Client(
        program="node_modules/@google/gemini-cli/bundle/gemini.js",
        env={"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
        home=lambda project: {".gemini/settings.json": json.dumps(GEMINI_SETTINGS)},
        start=lambda prompt: ["-p", prompt, *GEMINI],
        resume=lambda prompt: ["-p", prompt, "--resume", "latest", *GEMINI],
        read=lambda path: ("read_file", {"file_path": path}),
        edit=lambda path, old, new: (
            "replace",
            {"file_path": path, "old_string": old, "new_string": new, "instruction": "Fix it"},
        ),
        shell=lambda command: ("run_shell_command", {"command": command}),
        mcp="mcp_basecoat_",
    ),
    "opencode": Client(
        program="node_modules/opencode-linux-*64/bin/opencode",
        # It asks npm for its plugin library at each start, and would wait for the network.
        env={"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1", "npm_config_offline": "true"},
        home=lambda project: {".config/opencode/opencode.json": json.dumps(OPENCODE_SETTINGS)},
        start=lambda prompt: ["run", *prompt.split()],
        resume=lambda prompt: ["run", "--continue", *prompt.split()],
        read=lambda path: ("read", {"filePath": path}),
        edit=lambda path, old, new: ("edit", {"filePath": path, "oldString": old, "newString": new}),
        shell=lambda command: ("bash", {"command": command, "description": "Run it"}),
        mcp="basecoat_",
    ),
    "pi": Client(
        program="node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js",
        env={"PI_OFFLINE": "1"},
        home=lambda project: {".pi/agent/models.json": json.dumps({"providers": {"stub": PI_PROVIDER}})},
        start=lambda prompt: [*PI, "-p", prompt],
        resume=lambda prompt: [*PI, "--continue", "-p", prompt],
        read=lambda path: ("read", {"path": path}),
        edit=lambda path, old, new: ("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}),
        shell=lambda command: ("bash", {"command": command}),
        mcp="mcp__basecoat__",
    ),
}
