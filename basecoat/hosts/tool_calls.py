"""What a tool call did, read from its name and arguments. Hooks and importers share this, so their events agree."""

import json
import os
import re
from typing import Any

from basecoat.events import CANCELLED, INTERRUPTED, REFUSED, Event

_READERS = "read view read_file read_many_files notebookread"
_WRITERS = """
edit write create multiedit notebookedit replace write_file edit_file create_file apply_patch str_replace delete
str_replace_editor str_replace_based_edit_tool replace_string_in_file multi_replace_string_in_file insert_edit_into_file
"""
WRITERS = frozenset(_WRITERS.split())
FILE_TOOLS = WRITERS.union(_READERS.split())
PATH_KEYS = ("file_path", "path", "filePath", "absolute_path", "notebook_path", "target_file")
_LIST_KEYS = ("paths", "include")
_FOLDER_KEYS = ("working_directory", "workdir", "dir_path", "directory", "cwd")
_PATCHED = r"(?m)^\*\*\* (?:(?:Update|Add|Delete) File|Move to): (.+?)\r?$"
_EXIT = r"(?m)^(?:Exit [Cc]ode:? |Process exited with code |<(?:shellId: \S+ completed|exited) with exit code )(-?\d+)"
# How hosts begin the result of a call that did not run to its end.
_STOPPED = {
    REFUSED: (
        "The user doesn't want to proceed with this tool use",
        "The user doesn't want to take this action",
        "The user rejected this tool call",
        "exec command rejected by user",
        "patch rejected by user",
        "rejected by user",
        "user rejected MCP tool call",
        "user cancelled MCP tool call",
        "[Operation Cancelled] Reason: User denied",
    ),
    INTERRUPTED: (
        "[Request interrupted by user",
        "aborted by user",
        "Operation aborted",
        "Command was cancelled by user",
        "[Operation Cancelled] User",
    ),
    CANCELLED: (
        "<tool_use_error>Sibling tool call errored",
        "<tool_use_error>Cancelled",
        "<tool_use_error>Blocked",
        "Permission to use ",
        "Permission for this ",
        "PreToolUse:",
        "basecoat stopped this call",
        "Denied by preToolUse hook",
        "Command blocked by PreToolUse hook",
        "Skipped due to queued user message",
        "patch rejected: ",
        "[Operation Cancelled]",
    ),
}
_STILL_RUNNING = ("Command running in background", "Command was manually backgrounded", "Command did not complete in")


def text_of(content: object) -> str:
    """Return the text in a message or a tool's result, however the host nests it. Images and reasoning are left out."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if not isinstance(content, dict) or content.get("thought"):
        return ""
    keys = ("text", "content", "stdout", "stderr", "output", "error", "message", "functionResponse", "response")
    return text_of([content[key] for key in keys if key in content])


def tool_event(
    session: str, id: str, time: str, tool: str, arguments: Any, output: str, *, ok: bool | None = None, cwd: str = ""
) -> Event:
    """Return a call's event. An exit code in a command's output outranks `ok`: some hosts call every run a success.

    What was read from a file or written to it is not kept, since the repository has it.
    """
    arguments = decoded(arguments)
    tool = tool.removeprefix("mcp__acp__")  # Editors such as Zed stand in for the host's own tools.
    mark = "" if ok else _how_stopped(output)
    if mark:
        return stopped(tool_event(session, id, time, tool, arguments, "", ok=False, cwd=cwd), mark)
    kind = "view" if arguments.get("command") == "view" else tool.lower()
    if kind in FILE_TOOLS:
        files = tuple(os.path.join(cwd, path) for path in _paths(arguments))
        changed = files if kind in WRITERS and ok is not False else ()
        # A refused edit quotes the text that it could not find, so only the first line is kept.
        reason = output.strip().partition("\n")[0] if ok is False else ""
        return Event(session, id, time, "tool", reason, tool=tool, ok=ok, files=files, changed=changed)
    command = command_of(arguments)
    if command:
        own = output.partition("<hook_context>")[0]
        codes = [] if ok is False else re.findall(_EXIT, own[:300] + "\n" + own[-300:])
        if is_still_running(output):
            ok = None
        elif codes:
            ok = codes[-1] == "0"
        return Event(session, id, time, "tool", output, tool=tool, ok=ok, command=command)
    # Paths come first, where the check for sensitive files looks.
    values = dict.fromkeys(_paths(arguments) + [value for value in arguments.values() if isinstance(value, str)])
    asked = " ".join(" ".join(values).split())
    return Event(session, id, time, "tool", f"{asked}\n{output}".strip(), tool=tool, ok=ok)


def stopped(call: Event, mark: str) -> Event:
    """Return a call as one that was refused, interrupted or cancelled: it neither failed nor changed anything."""
    return call._replace(mark=mark, ok=None, changed=())


def is_still_running(output: str) -> bool:
    return output.startswith(_STILL_RUNNING)


def _how_stopped(output: str) -> str:
    if output.endswith(("Command aborted", "[Request interrupted by user for tool use]", "\naborted by user")):
        return INTERRUPTED
    return next((mark for mark, openings in _STOPPED.items() if output.startswith(openings)), "")


def decoded(arguments: Any) -> dict[str, Any]:
    """Return a call's arguments, which some hosts give as JSON text."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except ValueError:
            return {"input": arguments}
    return arguments if isinstance(arguments, dict) else {}


def command_of(arguments: dict[str, Any]) -> str:
    """Return the line of shell in a call's arguments, if any."""
    command = arguments.get("command") or arguments.get("cmd")
    if isinstance(command, list):
        words = [str(word) for word in command]
        command = words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else " ".join(words)
    return command.strip() if isinstance(command, str) else ""


def folder_of(arguments: dict[str, Any]) -> str:
    """Return the folder in which a call's line of shell starts, if its arguments name one."""
    return next((arguments[key] for key in _FOLDER_KEYS if isinstance(arguments.get(key), str)), "")


def _paths(arguments: dict[str, Any]) -> list[str]:
    parts = [arguments, *(arguments.get("replacements") or ())]
    paths = [part.get(key) for part in parts if isinstance(part, dict) for key in PATH_KEYS]
    for key in _LIST_KEYS:
        if isinstance(arguments.get(key), list):
            paths += arguments[key]
    if not any(paths):
        paths = [*re.findall(_PATCHED, text_of(list(arguments.values())))]
    return list(dict.fromkeys(path for path in paths if path and isinstance(path, str)))
