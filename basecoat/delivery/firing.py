"""Decide which guards an action fires. Nothing here runs a command or keeps state."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from basecoat.delivery import guard_patterns
from basecoat.delivery.changes import Change, Line, from_diff, from_edit, from_patch
from basecoat.errors import FormatError
from basecoat.library import globs
from basecoat.model import Guard, Memory
from basecoat.project.scripts import Script
from basecoat.shell.command import Command
from basecoat.shell.parse import commands
from basecoat.shell.paths import may_patch, may_write, written
from basecoat.shell.phrases import arguments_of, has_word, matches, may_hold
from basecoat.shell.purposes import commands_run, commit_subject, is_commit, pr_title

# Git writes these subjects itself.
_GENERATED_SUBJECTS = ("Merge ", 'Revert "', 'Reapply "', "amend! ", "fixup! ", "squash! ")
# A memory shows what it forbids.
_OWN_FILES = ".basecoat/"
_SHOWN_LENGTH = 160


class Action(NamedTuple):
    """Something that is about to be done: a line of shell, changes to files, a commit, or several of these."""

    line: str = ""
    changes: Sequence[Change] = ()
    subject: str | None = None  # A commit's, for one that no `line` makes.
    root: str = ""  # The repository's absolute path. Without it, only relative paths count as inside.
    cwd: str = ""  # Where relative paths start: absolute, or relative to the root.
    passed: Sequence[str] | None = None  # The lines of shell that succeeded since the last edit, if that is known.
    edited: Sequence[str] = ()  # The files that a commit would hold, if that is known.
    scripts: Sequence[Script] = ()  # With these, a `make all` that passed counts for the `make lint` that it runs.


class Firing(NamedTuple):
    """A guard, and what it found."""

    guard: Guard
    found: str  # The command, path, line or subject.
    path: str | None = None
    number: int | None = None  # The line's number, in a diff.

    def explain(self) -> str:
        """Return one sentence that says what fired the guard."""
        found = " ".join(self.found.split())
        if len(found) > _SHOWN_LENGTH:
            found = f"{found[:_SHOWN_LENGTH]}..."
        pattern = self.guard.pattern
        unless = f" without {' or '.join(self.guard.unless)}" if self.guard.unless else ""
        command = f"`{found}`{unless}" if found == pattern else f"`{found}` is `{pattern}`{unless}, which"
        sentences = {
            "forbid-command": f"{command} is ruled out.",
            "forbid-edit": f"{found} is among the files that are not to be edited (`{pattern}`).",
            "require-command": f"`{pattern}` has not passed since the last edit; run it, with no pipe after it.",
            "commit-format": f'The commit subject "{found}" does not match `{pattern}`.',
            "title-format": f'The pull request\'s title "{found}" does not match `{pattern}`.',
        }
        return sentences.get(self.guard.kind, f"`{found}` in {self.path} matches `{pattern}`, which is ruled out.")


class Breach(NamedTuple):
    """A memory, and each place where an action fires its guards."""

    memory: Memory
    firings: list[Firing]

    @property
    def blocks(self) -> bool:
        return any(found.guard.block for found in self.firings)


def breaches(memories: Iterable[Memory], action: Action, *, deadline: float = float("inf")) -> list[Breach]:
    """Return the memories whose guards an action fires, those that block first."""
    found = []
    for memory in memories:
        firings = fired(memory.guards, action, apply_to=memory.apply_to, deadline=deadline)
        if firings:
            found.append(Breach(memory, firings))
    return sorted(found, key=lambda breach: not breach.blocks)


def fired(
    guards: Sequence[Guard], action: Action, *, apply_to: Sequence[str] = (), deadline: float = float("inf")
) -> list[Firing]:
    """Return each place where an action fires one of a memory's guards. `apply_to` is that memory's globs.

    A guard that `validate` refuses does not fire, and no text is searched once `time.monotonic()` is past `deadline`.
    """
    firings: list[Firing] = []
    for guard in guards:
        try:
            firings += _firings(guard, action, files=guard.files or apply_to, deadline=deadline)
        except FormatError:
            continue
    return list(dict.fromkeys(firings))


def forbids(guard: Guard, command: Command) -> bool:
    """Return whether a `forbid-command` guard rules out a command."""
    # Whoever forbids plain `pytest` or `python` mostly wants `uv run pytest` instead.
    if command.runner and len(guard.pattern.split()) == 1:
        return False
    return matches(guard.pattern, command) and not any(has_word(command, word) for word in guard.unless)


def _firings(guard: Guard, action: Action, *, files: Sequence[str], deadline: float) -> Iterator[Firing]:
    if guard.kind == "forbid-command":
        return _forbidden_commands(guard, action.line)
    if guard.kind == "forbid-edit":
        return _forbidden_edits(guard, action)
    if guard.kind == "require-command":
        return _unchecked_commits(guard, action, files)
    if guard.kind in ("commit-format", "title-format"):
        return _misfit_subjects(guard, action)
    return _forbidden_lines(guard, action, files=files, deadline=deadline)


def _forbidden_commands(guard: Guard, line: str) -> Iterator[Firing]:
    if not may_hold(guard.pattern, line):
        return
    for command in commands(line):
        if forbids(guard, command):
            yield Firing(guard, " ".join(command.words))


def _forbidden_edits(guard: Guard, action: Action) -> Iterator[Firing]:
    for change in _changes(action):
        if globs.match(globs.split(guard.pattern), change.path) and not globs.match(guard.unless, change.path):
            yield Firing(guard, change.path, change.path)


def _forbidden_lines(guard: Guard, action: Action, *, files: Sequence[str], deadline: float) -> Iterator[Firing]:
    for change in _changes(action):
        if change.path.startswith(_OWN_FILES) or (files and not globs.match(files, change.path)):
            continue
        if time.monotonic() > deadline or not any(line.added for line in change.lines):
            continue
        if guard.kind == "forbid-code":
            lines = _lines_with_code(guard.pattern, change)
        else:
            lines = _lines_with_text(guard.pattern, change, deadline)
        for line in lines:
            if not any(word in line.text for word in guard.unless):
                yield Firing(guard, line.text, change.path, line.number)


def _lines_with_text(pattern: str, change: Change, deadline: float) -> Iterator[Line]:
    regex = guard_patterns.compile_regex(pattern)
    for line in change.lines:
        if line.added and time.monotonic() <= deadline and guard_patterns.search(regex, line.text):
            yield line


def _lines_with_code(pattern: str, change: Change) -> Iterator[Line]:
    """Yield the first line of each match, if it is added. Code that was there fails nobody who works inside it."""
    text = "\n".join(line.text for line in change.lines)
    for row in guard_patterns.code_matches(pattern, change.path, text):
        if change.lines[row].added:
            yield change.lines[row]


def _misfit_subjects(guard: Guard, action: Action) -> Iterator[Firing]:
    subjects: list[str | None] = []
    if guard.kind == "commit-format":
        subjects.append(action.subject)
        if may_hold("git commit", action.line):
            subjects += map(commit_subject, _own_commands(action))
    elif may_hold("gh pr", action.line) or may_hold("glab", action.line):
        subjects += map(pr_title, _own_commands(action))
    for subject in subjects:
        if not subject or subject.startswith(_GENERATED_SUBJECTS) or any(word in subject for word in guard.unless):
            continue
        if not guard_patterns.search(guard_patterns.compile_regex(guard.pattern), subject):
            yield Firing(guard, subject)


def _unchecked_commits(guard: Guard, action: Action, files: Sequence[str]) -> Iterator[Firing]:
    if action.passed is None or not (action.subject or may_hold("git commit", action.line)):
        return
    if files and action.edited and not any(globs.match(files, path) for path in action.edited):
        return
    ran = [command for line in action.passed for command in commands(line) if not command.hidden]
    commits = [(action.subject, ran)] if action.subject else []
    own = _own_commands(action)
    first = next((position for position, command in enumerate(own) if is_commit(command)), None)
    if first is not None:
        # In `make lint && git commit`, the commit is only made once the check has passed.
        earlier = [command for command in own[:first] if own[first].hidden or not command.hidden]
        commits.append((" ".join(own[first].words), ran + earlier))
    for commit, before in commits:
        before += [inner for command in before for inner in commands_run(command, action.scripts)]
        if not any(word in commit for word in guard.unless) and not any(matches(guard.pattern, c) for c in before):
            yield Firing(guard, commit)


def _own_commands(action: Action) -> list[Command]:
    """Return the line's commands, without those that it runs outside the repository."""
    own = []
    for command in commands(action.line):
        folders = arguments_of(command).values("-C")[:1] if command.program == "git" else []
        if _inside(action, os.path.join(command.cwd, *folders)):
            own.append(command)
    return own


def _changes(action: Action) -> Iterator[Change]:
    """Yield the changes to the repository's files, with paths from its root."""
    for change in (*action.changes, *_shell_changes(action.line)):
        path = _inside(action, change.path)
        if path:
            yield change._replace(path=path)


def _shell_changes(line: str) -> Iterator[Change]:
    if may_write(line):
        for write in written(commands(line)):
            yield from_edit(write.path, "", write.text or "")
    if not may_patch(line):
        return
    for command in commands(line):
        changes = []
        if command.program in ("apply_patch", "applypatch"):
            changes = from_patch(command.stdin or command.words[-1])
        elif command.program == "patch" or (matches("git apply", command) and not has_word(command, "--check")):
            changes = from_diff(command.stdin or "")
        for change in changes:
            yield change._replace(path=os.path.join(command.cwd, change.path))


def _inside(action: Action, path: str) -> str | None:
    """Return a path from the repository's root, or None if it is outside."""
    if path.startswith(("~", "$")) or "\0" in path:
        return None
    full = os.path.normpath(os.path.join(action.root, action.cwd, path))
    if action.root:
        root = os.path.normpath(action.root)
        if not (full + os.sep).startswith(root + os.sep):
            # The host and git may reach the same folder by different links.
            full, root = os.path.realpath(full), os.path.realpath(root)
        full = (full + os.sep).removeprefix(root + os.sep).removesuffix(os.sep) or "."
    if os.path.isabs(full) or full.split(os.sep)[0] == "..":
        return None
    return full.replace(os.sep, "/")
