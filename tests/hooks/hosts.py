"""Each host's side of a conversation: payloads shaped as its client sends them, and answers read as it reads them."""

import json

from basecoat import hosts
from basecoat.hooks.respond import respond

TRACEBACK = (
    "Traceback (most recent call last):\n  File \"<string>\", line 1\nModuleNotFoundError: No module named 'psycopg'"
)
EVENTS = {
    "copilot": {"start": "sessionStart", "prompt": "userPromptSubmitted", "tool": "postToolUse", "stop": "agentStop"},
    "gemini": {"prompt": "BeforeAgent", "tool": "AfterTool", "stop": "AfterAgent"},
    "cursor": {"start": "sessionStart", "prompt": "beforeSubmitPrompt", "tool": "postToolUse", "stop": "stop"},
}
USUAL = {"start": "SessionStart", "prompt": "UserPromptSubmit", "tool": "PostToolUse", "stop": "Stop"}


def memory(project, subject, text, **header):
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in {"subject": subject, **header}.items())
    project.write(f".basecoat/memories/{subject.replace(':', '/')}.md", f"---\n{lines}---\n{text}\n")


def rule(project, name, glob, text, folder="instructions"):
    project.write(f"{folder}/{name}.instructions.md", f'---\napplyTo: "{glob}"\n---\n{text}\n')


class Session:
    def __init__(self, project, host, id="session-1", route=None, **always):
        self.project, self.host, self.id, self.route, self.always = project, host, id, route or host, always
        self.reply = {}

    def payload(self, event, **fields):
        root = str(self.project.root)
        common = {"hook_event_name": event, "session_id": self.id, "cwd": root, "transcript_path": "/nowhere"}
        if self.host == "copilot":
            common = {"sessionId": self.id, "cwd": root, "timestamp": 1}
        elif self.host == "cursor":
            common = {"hook_event_name": event, "conversation_id": self.id, "workspace_roots": [root]}
            common["cursor_version"] = "3"
        elif self.host in ("vscode", "gemini"):
            common["timestamp"] = "2027-01-02T07:11:06.804Z"
        return json.dumps(common | self.always | fields)

    def send(self, event, **fields):
        """The context that the host would add."""
        event = EVENTS.get(self.host, {}).get(event) or USUAL.get(event, event)
        self.reply = json.loads(respond(self.route, event, self.payload(event, **fields).encode()) or "{}")
        if key := {"copilot": "additionalContext", "cursor": "additional_context"}.get(self.host):
            return self.reply.get(key, "")
        nested = self.reply.get("hookSpecificOutput", {})
        assert nested.get("hookEventName", event) == event
        text = nested.get("additionalContext", "")
        # Codex drops an answer that has both forms, and VS Code's two harnesses read one each.
        assert self.reply.get("additionalContext", "") == (text if self.host == "vscode" else "")
        assert len(text.encode()) <= hosts.get(self.host).cap
        return text

    def start(self, source="startup"):
        return self.send("start", source=source)

    def prompt(self, text):
        return self.send("prompt", prompt=text)

    def tool(self, name, arguments, output=""):
        if self.host == "copilot":
            return self.send("tool", toolName=name, toolArgs=arguments, toolResult={"textResultForLlm": output})
        results = {"gemini": {"tool_response": {"llmContent": output}}, "cursor": {"tool_output": output}}
        result = results.get(self.host, {"tool_response": output})
        return self.send("tool", tool_name=name, tool_input=arguments, **result)

    def read(self, path):
        file = self.project.root / path
        if not file.exists():
            self.project.write(path, "")
        if self.host == "codex":
            return self.tool("Bash", {"command": f"sed -n '1,80p' '{path}'"})
        name, key = {"copilot": ("view", "path"), "vscode": ("read_file", "filePath")}.get(
            self.host, ("Read", "file_path")
        )
        return self.tool(name, {key: str(file)})

    def fail(self, command, output):
        arguments = {"command": command}
        if self.host in ("claude", "opencode", "pi"):
            return self.send(
                "PostToolUseFailure", tool_name="Bash", tool_input=arguments, error=f"Exit code 1\n{output}"
            )
        outputs = {
            "copilot": f"{output}\n<shellId: 0 completed with exit code 1>",
            "gemini": f"<untrusted_context>\nOutput: {output}\nExit Code: 1\nPGID: 2\n</untrusted_context>",
            "cursor": json.dumps({"exitCode": 1, "stderr": output}),
        }
        return self.tool("Bash", arguments, outputs.get(self.host, output))
