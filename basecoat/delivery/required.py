"""Which of the commands that guards require have passed in this working tree since its last edit.

Only the guards' own phrases are kept, so nothing of a conversation is.
"""

import os
import time
from collections.abc import Iterator, Mapping, Sequence

from basecoat import git, state
from basecoat.delivery import steps
from basecoat.delivery.firing import Action
from basecoat.library import globs
from basecoat.model import Memory
from basecoat.project.file_kinds import kinds_of
from basecoat.project.scripts import Script, load_scripts
from basecoat.repo import Repo
from basecoat.shell.parse import commands
from basecoat.shell.paths import written
from basecoat.shell.phrases import matches, may_hold
from basecoat.shell.purposes import commands_run, script_calls

_OWN_FILES = ".basecoat/"
"""Edits there outdate no check, unless it is required for those very files."""


def note_edits(repo: Repo, memories: Sequence[Memory], paths: Sequence[str]) -> None:
    """Forget the checks that edits of these files outdate."""
    _save(repo, dict.fromkeys(_outdated(memories, paths)))


def note_line(repo: Repo, memories: Sequence[Memory], line: str, *, failed: bool) -> None:
    """Take in a line of shell that has run: command by command, the sources that it wrote and the checks."""
    scripts = _scripts(repo, line)
    changes: dict[str, float | None] = {}
    for command in commands(line):
        # A command that keeps its output in a log has edited nothing.
        edited = steps.inside(repo, [write.path for write in written([command])])
        changes |= dict.fromkeys(_outdated(memories, [path for path in edited if kinds_of(path)]))
        if command.hidden:
            continue
        ran = [command, *commands_run(command, scripts)]
        checks = [phrase for phrase, _ in _required(memories) if any(matches(phrase, one) for one in ran)]
        changes |= dict.fromkeys(checks, None if failed else time.time())
    _save(repo, changes)


def with_checks(repo: Repo, memories: Sequence[Memory], action: Action) -> Action:
    """Return an action with what `require-command` guards need to know, if it may be a commit."""
    required = list(_required(memories))
    if not required or not may_hold("git commit", action.line):
        return action
    known = state.CHECKS_PASSED.read(repo)
    changed = []
    if any(scope for _, scope in required):
        changed = _changed_files(repo)
    elif any(phrase in known for phrase, _ in required):
        changed = _changed_files(repo, f":!{_OWN_FILES}")
    # A script or a person may have edited a file, of which no hook hears.
    sources = [path for path in changed if kinds_of(path)]
    passed = []
    for phrase, scope in required:
        when = known.get(phrase)
        edits = [_modified(repo, path) for path in sources if _concerns(scope, path)]
        if isinstance(when, float) and max(edits, default=0) <= when:
            passed.append(phrase)
    return action._replace(passed=passed, edited=changed, scripts=_scripts(repo, action.line))


def _save(repo: Repo, changes: Mapping[str, float | None]) -> None:
    """Set when each of these phrases passed. None says that it has not."""
    if not changes:
        return
    known = state.CHECKS_PASSED.read(repo)
    merged = {phrase: when for phrase, when in (known | dict(changes)).items() if when is not None}
    if merged != known:
        state.CHECKS_PASSED.write(repo, merged, durable=False)


def _required(memories: Sequence[Memory]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each required command, with the globs of the files that it is required for."""
    for memory in memories:
        for guard in memory.guards:
            if guard.kind == "require-command":
                yield guard.pattern, guard.files or memory.apply_to


def _outdated(memories: Sequence[Memory], paths: Sequence[str]) -> list[str]:
    """Return the required commands that edits of these files outdate."""
    return [phrase for phrase, scope in _required(memories) if any(_concerns(scope, path) for path in paths)]


def _concerns(scope: Sequence[str], path: str) -> bool:
    return bool(globs.match(scope, path)) if scope else not path.startswith(_OWN_FILES)


def _scripts(repo: Repo, line: str) -> list[Script]:
    calls = {(command.cwd, runner) for command in commands(line) for runner, _ in script_calls(command)}
    return [script for folder, runner in sorted(calls) for script in load_scripts(repo.cwd / folder, runner)]


def _changed_files(repo: Repo, *pathspecs: str) -> list[str]:
    flags = ("--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=all")
    listing = git.ask(repo.root, "status", *flags, "--", *pathspecs)
    return [entry[3:] for entry in listing.split("\0") if entry]


def _modified(repo: Repo, path: str) -> float:
    try:
        return os.stat(repo.root / path).st_mtime
    except OSError:
        return 0
