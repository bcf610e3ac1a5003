"""The files that commands name, and those that they plainly write.

Paths follow `cd`, so they are relative to the folder in which the line starts, or absolute. No file is looked at.
"""

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from basecoat.shell.command import Command, printed, program_name, split_arguments
from basecoat.shell.phrases import arguments_of, words_in
from basecoat.shell.wrappers import inner_command, inner_script

_GREP = "-A -B -C -e -f -m --exclude --exclude-dir --include --regexp"

# Programs that are given files, each with its options that take a value.
_READERS = {
    "bat": "-l -r",
    "cat": "",
    "head": "-c -n",
    "less": "",
    "nl": "-b -s -v -w",
    "tail": "-c -n",
    "wc": "",
}
# The same for those whose first operand is a pattern or a program, unless `-e` or `-f` gives it.
_FILTERS = {
    "awk": "-F -f -v",
    "egrep": _GREP,
    "grep": _GREP,
    "jq": "",
    "perl": "-E -e",
    "rg": f"{_GREP} -T -g -t --glob --type",
    "sed": "-e -f --expression",
    "yq": "",
}
_POWERSHELL_READERS = ("gc", "get-content", "select-string", "type")
_EDITORS = ("perl", "sed", "yq")


class Write(NamedTuple):
    """A change to a file."""

    path: str
    text: str | None = None  # What goes into it, where the line shows that.


def named(commands: Iterable[Command]) -> list[str]:
    """Return the paths that commands read, write or have as arguments, each once. Some may not exist."""
    paths = []
    for command in commands:
        words = _operand_paths(command) + [redirect.path for redirect in command.redirects]
        paths += [_resolved(command, word) for word in words]
    return [path for path in dict.fromkeys(paths) if path]


def may_write(line: str) -> bool:
    """Return whether a line could hold a plain write. If not, there is no need to load the parser."""
    redirections = line.replace("> ", ">").replace(">/dev/null", "").replace(">&", "")
    if ">" in redirections:
        return True
    programs = set(map(program_name, set(words_in(line))))
    if not programs.isdisjoint(("cp", "mv", "rm", "tee", "truncate")):
        return True
    edits = any(word.startswith("-") and "i" in word for word in programs)
    return edits and not programs.isdisjoint(_EDITORS)


def may_patch(line: str) -> bool:
    """Return whether a line could hold a patch or a diff."""
    return "*** Begin Patch" in line or "\n+++ " in line


def written(commands: Iterable[Command]) -> list[Write]:
    """Return the plain writes: redirections, `tee`, `sed -i`, `cp`, `mv` and `rm`. What a program writes is unknown."""
    writes = []
    for command in commands:
        own = [Write(path, printed(command)) for operator, path in command.redirects if operator != "<"]
        for write in own + _operand_writes(command):
            path = _resolved(command, write.path)
            if path:
                writes.append(write._replace(path=path))
    return writes


def _operand_paths(command: Command) -> list[str]:
    program = command.program
    if program in _READERS:
        return split_arguments(command.words[1:], _READERS[program]).operands
    if program in _FILTERS:
        arguments = split_arguments(command.words[1:], _FILTERS[program])
        operands = [word for word in arguments.operands if word]  # BSD's `sed -i ''`
        has_pattern = arguments.values("-E", "-e", "-f", "--expression", "--regexp") or arguments.has("--files")
        return operands if has_pattern else operands[1:]
    if program in ("cd", "echo", "printf") or inner_script(command) or inner_command(command):
        return []
    words = [command.words[0], *arguments_of(command).operands]
    if program == "git":
        words = [word.rpartition(":")[2] for word in words if "://" not in word]  # `git show HEAD:a.py`
    elif program.lower() in _POWERSHELL_READERS:
        words = [word.replace("\\", "/") for word in command.words[1:]]
    return [word.partition("::")[0] for word in words if _looks_like_path(word)]


def _operand_writes(command: Command) -> list[Write]:
    program = command.program
    arguments = split_arguments(command.words[1:], "-s -t" if program in ("cp", "mv", "truncate") else "")
    operands = arguments.operands
    if program == "tee":
        return [Write(path, command.stdin) for path in operands]
    if program in _EDITORS:
        in_place = split_arguments(command.words[1:], f"{_FILTERS[program]} -M").has("-i", "--in-place", "--inplace")
        return [Write(path) for path in _operand_paths(command)] if in_place else []
    if program == "git" and operands[:1] in (["mv"], ["rm"]) and not arguments.has("--cached"):
        program, operands = operands[0], operands[1:]
    if program in ("rm", "truncate"):
        return [Write(path) for path in operands]
    if program in ("cp", "mv") and operands:
        folders = arguments.values("-t", "--target-directory")
        target = f"{folders[0]}/" if folders else operands.pop()
        targets = [target]
        if target.endswith(("/", ".")) or len(operands) > 1:
            targets = [posixpath.join(target, posixpath.basename(source)) for source in operands]
        return [Write(path) for path in targets + (operands if program == "mv" else [])]
    return []


def _looks_like_path(word: str) -> bool:
    if any(mark in word for mark in (" ", "://", "=", "@", "...")):
        return False
    suffix = word.partition("::")[0].rpartition(".")[2]
    return "/" in word or ("." in word and suffix[:1].isalpha() and suffix.isalnum())


def _resolved(command: Command, word: str) -> str:
    """Return a word as a path, or nothing if it is no file's or only a running shell could tell whose."""
    path = posixpath.normpath(posixpath.join(command.cwd, word))
    is_device = path.startswith("/dev/") and not path.startswith("/dev/shm/")
    if word in ("", "-") or word.startswith("~") or path == "." or path.startswith("~") or is_device:
        return ""
    return "" if any(mark in path for mark in ("$", "\n", "{}")) else path
