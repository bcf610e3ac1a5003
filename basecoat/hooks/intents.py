"""What a tool call is about to do, read from its arguments, in whichever host's spelling."""

import os
from contextlib import suppress
from typing import Any, NamedTuple

from basecoat import files
from basecoat.delivery.changes import Change, from_edit, from_patch
from basecoat.errors import BasecoatError
from basecoat.hosts import Json, tool_calls

SHELLS = ("bash", "powershell", "shell", "shell_command", "exec_command", "run_shell_command", "run_in_terminal")

_OLD_KEYS = ("old_string", "old_str", "oldString", "oldText")
_NEW_KEYS = ("new_string", "new_str", "newString", "newText", "new_source", "insert_text", "code")
_WHOLE_KEYS = ("content", "contents", "file_text")
_LIST_KEYS = ("edits", "replacements")


class Edit(NamedTuple):
    """Text that takes the place of `old` in a file. With None for `old`, it replaces the whole file."""

    path: str
    old: str | None
    new: str


class Intent(NamedTuple):
    """A line of shell, the text of a patch, or edits. Their relative paths start at `cwd`."""

    cwd: str
    line: str = ""
    patch: str = ""
    edits: tuple[Edit, ...] = ()

    def changes(self) -> list[Change]:
        """Return what the patch and the edits would do to their files."""
        return [*from_patch(self.patch), *map(self._change, self.edits)]

    def _change(self, edit: Edit) -> Change:
        """Return the change that an edit makes. It is read within its file, as it may begin in a comment."""
        path, text = os.path.join(self.cwd, edit.path), ""
        with suppress(OSError, ValueError, BasecoatError):
            if os.path.isfile(path):
                text = files.read_text(path).replace("\r\n", "\n")
        if edit.old is None:
            return from_edit(edit.path, text, edit.new)
        if edit.old and edit.old in text:
            return from_edit(edit.path, text, text.replace(edit.old, edit.new, 1))
        return from_edit(edit.path, edit.old, edit.new)


def intent(payload: Json, cwd: str) -> Intent | None:
    """Return what a pre-tool event's call would do, or None if its tool neither runs commands nor edits."""
    tool = (_first(payload, ("tool_name", "toolName")) or "").lower()
    arguments = tool_calls.decoded(payload.get("tool_input") or payload.get("toolArgs"))
    if tool in SHELLS:
        folder = os.path.join(cwd, tool_calls.folder_of(arguments))
        return Intent(os.path.normpath(folder), line=tool_calls.command_of(arguments))
    if tool not in tool_calls.WRITERS or arguments.get("command") == "view":
        return None
    listed = [part for key in _LIST_KEYS if isinstance(arguments.get(key), list) for part in arguments[key]]
    edits = []
    for part in [part for part in listed if isinstance(part, dict)] or [arguments]:
        path = _first(part, tool_calls.PATH_KEYS) or _first(arguments, tool_calls.PATH_KEYS)
        if path:
            edits.append(_edit(path, part))
    if edits:
        return Intent(cwd, edits=tuple(edits))
    return Intent(cwd, patch=tool_calls.text_of(list(arguments.values())))


def _edit(path: str, arguments: Json) -> Edit:
    whole = _first(arguments, _WHOLE_KEYS)
    if whole is not None:
        return Edit(path, None, whole)
    return Edit(path, _first(arguments, _OLD_KEYS) or "", _first(arguments, _NEW_KEYS) or "")


def _first(values: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((values[key] for key in keys if isinstance(values.get(key), str)), None)
