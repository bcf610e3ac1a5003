"""What a tool call did, read from its name and arguments. Hooks and importers share this, so their events agree."""

import json
import os
import re
from typing import Any

from basecoat.events import Event

_READERS = "read view read_file read_many_files notebookread"
_WRITERS = """
edit write create multiedit notebookedit replace write_file edit_file create_file apply_patch str_replace delete
str_replace_editor str_replace_based_edit_tool replace_string_in_file multi_replace_string_in_file insert_edit_into_file
"""
WRITERS = frozenset(_WRITERS.split())
FILE_TOOLS = WRITERS.union(_READERS.split())
PATH_KEYS = ("file_path", "path", "filePath", "absolute_path", "notebook_path", "target_file")
_PATCHED = r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+?)\r?$"
_EXIT = r"(?m)^(?:Exit [Cc]ode:? |Process exited with code |<(?:shellId: \S+ completed|exited) with exit code )(-?\d+)"


def text_of(content: object) -> str:
    """The text in a message or a tool's result, however the host nests it. Images and reasoning are left out."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if not isinstance(content, dict) or content.get("thought"):
        return ""
    keys = ("text", "content", "stdout", "stderr", "output", "error", "message", "functionResponse", "response")
    return text_of([content[key] for key in keys if key in content])


def tool_event(
    session: str, id: str, time: str, tool: str, arguments: Any, output: str, ok: bool | None = None, cwd: str = ""
) -> Event:
    """One finished call. An exit code in a command's output outranks `ok`: some hosts call every run a success.

    What was read from a file or written to it is not kept, since the repository has it.
    """
    arguments = decoded(arguments)
    kind = "view" if arguments.get("command") == "view" else tool.lower()
    if kind in FILE_TOOLS:
        files = tuple(os.path.join(cwd, path) for path in _paths(arguments))
        changed = files if kind in WRITERS and ok is not False else ()
        # A refused edit quotes the text that it could not find, so only the first line is kept.
        reason = output.strip().partition("\n")[0] if ok is False else ""
        return Event(session, id, time, "tool", reason, tool=tool, ok=ok, files=files, changed=changed)
    if command := command_of(arguments):
        own = output.partition("<hook_context>")[0]
        if ok is not False and (codes := re.findall(_EXIT, own[:300] + "\n" + own[-300:])):
            ok = codes[-1] == "0"
        return Event(session, id, time, "tool", output, tool=tool, ok=ok, command=command)
    # Paths come first, where the check for sensitive files looks.
    values = dict.fromkeys(_paths(arguments) + [value for value in arguments.values() if isinstance(value, str)])
    asked = " ".join(" ".join(values).split())
    return Event(session, id, time, "tool", f"{asked}\n{output}".strip(), tool=tool, ok=ok)


def decoded(arguments: Any) -> dict[str, Any]:
    """A call's arguments, which some hosts give as JSON text."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except ValueError:
            return {"input": arguments}
    return arguments if isinstance(arguments, dict) else {}


def command_of(arguments: dict[str, Any]) -> str:
    """The line of shell in a call's arguments, if any."""
    command = arguments.get("command") or arguments.get("cmd")
    if isinstance(command, list):
        words = [str(word) for word in command]
        command = words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else " ".join(words)
    return command.strip() if isinstance(command, str) else ""


def _paths(arguments: dict[str, Any]) -> list[str]:
    parts = [arguments, *(arguments.get("replacements") or ())]
    paths = [part.get(key) for part in parts if isinstance(part, dict) for key in PATH_KEYS]
    if isinstance(many := arguments.get("paths"), list):
        paths += many
    if not any(paths):
        paths = [*re.findall(_PATCHED, text_of(list(arguments.values())))]
    return list(dict.fromkeys(path for path in paths if path and isinstance(path, str)))
