"""What a prompt or a tool call amounts to for cues: the files in play, the commands, and the text of an error."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice

from basecoat.delivery.cues import Step
from basecoat.errors import UnsafeError
from basecoat.events import Event
from basecoat.project import file_kinds
from basecoat.project.scripts import Script, load_scripts
from basecoat.repo import Repo
from basecoat.shell import parse, paths, purposes

MAX_FILES = 200
"""The most files of one step that bring memories."""
_ENDS = 5_000
"""Of a longer prompt or error, this many characters are read at each end."""
_PUNCTUATION = str.maketrans(dict.fromkeys("\"'`,;:#!?<>|*=“”‘’，。：；、（）「」", " "))
_INSTALLED = ("node_modules/", "site-packages/")


def of_prompt(repo: Repo, prompt: str) -> Step:
    """Return the step of a prompt. A path in it counts if it exists, or is for a new file in a folder that does."""
    text = _ends(prompt)
    named = [path for word in _path_words(repo, text) for path in _readings(repo, word) if _is_meant(path, word)]
    return Step("prompt", text, inside(repo, named))


def of_tool(repo: Repo, turn: Event, *, failed: bool, folder: str = "") -> Step:
    """Return the step of a finished tool call. Its line of shell starts in `folder`."""
    if not turn.command:
        return Step("edit" if inside(repo, turn.changed) else "read", paths=inside(repo, turn.files))
    commands = parse.commands(turn.command)
    if folder:
        commands = tuple(command._replace(cwd=os.path.join(folder, command.cwd)) for command in commands)
    named = [file for path in paths.named(commands) for file in _files_at(os.path.join(repo.cwd, path))]
    if failed:
        # What a command was called with says nothing about how it failed, though many errors repeat it.
        error = _ends(turn.text).replace(turn.command, "")
        return Step("error", error, inside(repo, [*named, *_files_in_error(repo, error)]), commands)
    written = inside(repo, [write.path for write in paths.written(commands)])
    # A command that keeps its output in a log has edited nothing.
    if any(map(file_kinds.kinds_of, written)):
        return Step("edit", paths=tuple(dict.fromkeys(written + inside(repo, named))), commands=commands)
    return Step("command", paths=inside(repo, named), commands=commands)


def scripts_for(repo: Repo, step: Step) -> list[Script]:
    """Return the repository's scripts that are needed to tell what kind of commands a step runs."""
    wanted = {
        (os.path.normpath(repo.cwd / command.cwd), runner)
        for command in step.commands
        if not purposes.kinds_of(command)
        for runner, _ in purposes.script_calls(command)
    }
    return [script for folder, runner in sorted(wanted) for script in load_scripts(folder, runner)]


def inside(repo: Repo, named: Iterable[str]) -> tuple[str, ...]:
    """Return the paths that are in the repository, from its root and each once."""
    found = []
    for path in islice(dict.fromkeys(named), MAX_FILES):
        with suppress(UnsafeError, ValueError):
            found.append(repo.relative(path))
    return tuple(path for path in dict.fromkeys(found) if path not in ("", "."))


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]}\n{text[-_ENDS:]}"


def _path_words(repo: Repo, text: str) -> list[str]:
    """Return the words that could be paths, without the punctuation, line number or `@` around them."""
    # A path has spaces only where it is quoted, or in the repository's own place.
    text = text.replace(f"{repo.root}{os.sep}", "./")
    quoted = [part for mark in '`"' for line in text.split("\n") for part in line.split(mark)[1::2] if " " in part]
    words = []
    for word in text.replace("](", " ").translate(_PUNCTUATION).split() + quoted:
        path = word.lstrip("@([").rstrip(".)]").replace("\\", "/")
        if "/" not in path.partition("(")[2]:
            path = path.partition("(")[0]  # `a.ts(3,1)`, but not a folder such as `(admin)`.
        if ("/" in path or "." in path or path.endswith("file")) and path.strip("./") and not path.startswith("//"):
            words.append(path)
    return list(dict.fromkeys(words))[:MAX_FILES]


def _readings(repo: Repo, word: str) -> list[str]:
    """Return where a path may lead: people count from the current folder or from the root."""
    return [os.path.join(folder, word) for folder in dict.fromkeys([repo.cwd, repo.root])]


def _is_meant(path: str, word: str) -> bool:
    if os.path.isfile(path):
        return True
    is_new_file = bool(os.path.splitext(word)[1]) and os.path.isdir(os.path.dirname(path))
    return "/" in word and (is_new_file or os.path.isdir(path))


def _files_in_error(repo: Repo, error: str) -> list[str]:
    named = [path for word in _path_words(repo, error) for path in _readings(repo, word)]
    return [path for path in named if not any(folder in path for folder in _INSTALLED) and os.path.isfile(path)]


def _files_at(path: str) -> Iterator[str]:
    """Yield the file at a path, or those that the shell would find for a `*` in its name."""
    folder, name = os.path.split(path)
    if os.path.isfile(path):
        yield path
    elif "*" in name:
        with suppress(OSError, ValueError):
            found = [entry.path for entry in os.scandir(folder) if fnmatchcase(entry.name, name) and entry.is_file()]
            yield from sorted(found)
